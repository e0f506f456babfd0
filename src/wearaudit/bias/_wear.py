"""One pass over the buckets, which leaves a few numbers a person."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.bias._task import Problem
from wearaudit.cohort import MOVEMENT, Bucket, Cohort
from wearaudit.config import WearRules
from wearaudit.execution import Runner
from wearaudit.features import WEAR_SIGNALS, participant_rows, valid_days


@dataclass(frozen=True)
class WearSummary:
    """How each participant wore the device and what it recorded, in the order of `Cohort.participants`.

    Attributes
    ----------
    totals
        ``span`` (days from the first record to the last) and ``valid`` (days on which the main signal
        meets its wear rule); ``worn``, which is ``valid`` but by their own signal of movement for those
        whose device lacks the main one; ``movement``, and for steps ``steps`` and ``steps_squared``, summed
        over valid days; ``wear_minutes`` and ``nonwear_minutes`` where a study has both; for a task the
        number of ``outcomes``, of those with signals to read (``windows``), and the sums ``outcome`` and
        ``outcome_squared``.
    present
        For each daily signal, the days with a value.
    hours, hour_days
        For each intraday signal, the clock hours with a reading, and the days with any.
    sources
        ``participant``, ``source`` and its ``readings`` of the main signal.
    """

    totals: pl.DataFrame
    present: pl.DataFrame
    hours: pl.DataFrame
    hour_days: pl.DataFrame
    sources: pl.DataFrame

    def behaviour(self) -> pl.DataFrame:
        """Return what can define a subgroup where attributes cannot; NaN or null where it is unknown."""
        valid = pl.col("valid")
        columns = {"valid days": valid, "share of days valid": valid / pl.col("span")}
        if "steps" in self.totals.columns:
            mean = pl.col("steps") / valid
            spread = (pl.col("steps_squared") / valid - mean**2).clip(0).sqrt()
            columns |= {"daily steps": mean, "variation of steps": spread / mean}
        hours = [
            (self.hours[name] / self.hour_days[name]).alias(f"hours with {name}")
            for name in self.hours.columns
        ]
        return self.totals.select(**columns).hstack(hours)


def main_signal(signals: Sequence[str]) -> str | None:
    """Return the signal by which a day counts as worn."""
    return next((name for name in (*MOVEMENT, "heart_rate", *signals) if name in signals), None)


def summarise_wear(cohort: Cohort, problem: Problem | None, rules: WearRules, runner: Runner) -> WearSummary:
    """Summarise every participant."""
    parts = runner.map(
        partial(_of_bucket, problem=problem, rules=rules), cohort.joined_buckets, title="Summarising wear"
    )
    return WearSummary(*(pl.concat(frames, rechunk=True) for frames in zip(*parts, strict=True)))


def _of_bucket(bucket: Bucket, *, problem: Problem | None, rules: WearRules) -> tuple[pl.DataFrame, ...]:
    participants, daily, wear = bucket.participants()["participant"], bucket.daily(), bucket.wear()
    signals, intraday = bucket.manifest.daily_signals, list(bucket.manifest.intraday_signals)

    def total(participant: NDArray[np.int64], values: Any = None) -> NDArray[np.float64]:
        return np.bincount(participant, values, participants.len()).astype(np.float64)

    participant, wearer = participant_rows(daily, participants), participant_rows(wear, participants)
    first, last = np.full(participants.len(), np.inf), np.full(participants.len(), -np.inf)
    np.minimum.at(first, participant, day := daily["day"].to_numpy().astype(np.float64))
    np.maximum.at(last, participant, day)
    totals = {"span": np.maximum(last - first + 1, 0), "valid": np.zeros(participants.len())}
    if signal := main_signal(signals):
        keys = ["participant", "day"]
        valid = daily.join(valid_days(bucket, signal, rules), on=keys, how="semi", maintain_order="left")
        totals["valid"] = total(worn := participant_rows(valid, participants))
        totals["worn"], measured = totals["valid"], total(participant, daily[signal].is_not_null()) > 0
        for other in (name for name in MOVEMENT if name in signals and not measured.all()):
            n_valid = total(participant_rows(valid_days(bucket, other, rules), participants))
            totals["worn"] = np.where(measured, totals["worn"], n_valid)
            measured |= n_valid > 0
        if signal in MOVEMENT:
            totals["movement"] = total(worn, valid[signal].to_numpy())
        if signal == "steps":
            steps = valid["steps"].to_numpy()
            totals |= {"steps": total(worn, steps), "steps_squared": total(worn, steps**2)}
    if set(WEAR_SIGNALS) <= set(signals):
        both = daily.drop_nulls(list(WEAR_SIGNALS))
        totals |= {
            name: total(participant_rows(both, participants), both[name].to_numpy()) for name in WEAR_SIGNALS
        }
    if problem:
        days, windowed = problem.outcomes(bucket, rules)
        whose = participant_rows(days, participants)
        totals |= {"outcomes": total(whose), "windows": total(whose, windowed)}
        outcome = days["outcome"].to_numpy()
        totals |= {"outcome": total(whose, outcome), "outcome_squared": total(whose, outcome**2)}
    hours = {name: wear[name].fill_null(0).to_numpy() for name in intraday}
    return (
        pl.DataFrame(totals),
        pl.DataFrame(
            {name: total(participant, daily[name].is_not_null()).astype(np.int32) for name in signals}
        ),
        pl.DataFrame({name: total(wearer, values) for name, values in hours.items()}),
        pl.DataFrame({name: total(wearer, values > 0) for name, values in hours.items()}),
        _sources(bucket, main_signal(bucket.manifest.sourced_signals)),
    )


def _sources(bucket: Bucket, signal: str | None) -> pl.DataFrame:
    schema = pl.Schema({"participant": pl.String(), "source": pl.String(), "readings": pl.UInt32()})
    if signal is None:
        return pl.DataFrame(schema=schema)
    keys = ["participant", "source"]
    # Only one stored bucket's readings are held at a time.
    counts = (stored.intraday(signal, keys).group_by(keys).len("readings") for stored in bucket.split())
    return pl.concat(each.drop_nulls().cast(schema) for each in counts).sort(keys)
