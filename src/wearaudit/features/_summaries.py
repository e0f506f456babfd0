"""Summaries of a person's whole record: level, spread, daily profile and rhythm."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Floats
from wearaudit.cohort import DAY_KEYS, Bucket
from wearaudit.config import WearRules
from wearaudit.features._grid import day_grid
from wearaudit.features._wear import valid_days
from wearaudit.features._windows import participant_rows

_HOURS = 24
_HOURS_A_PART = 3


def record_summaries(
    bucket: Bucket, signals: Sequence[str], hourly: Sequence[str], rules: WearRules
) -> pl.DataFrame:
    """Return `participant` and columns named ``<signal>: <measure>``, for the people with a valid day.

    The number of days is left out, as it tells how a study was run. Levels of counts enter as square
    roots, which tames their skew. NaN marks what a record is too thin to show.
    """
    participants, daily = bucket.participants().select("participant"), bucket.daily()
    table, recorded = participants, np.zeros(participants.height, bool)
    for signal in signals:
        worn = valid_days(bucket, signal, rules, step_floor=False)
        count = bucket.signal(signal).count
        value = pl.col(signal).clip(0).sqrt() if count else pl.col(signal)
        levels = {
            "mean": value.mean(),
            "spread": value.std(),
            "low day": value.quantile(0.1, "linear"),
            "high day": value.quantile(0.9, "linear"),
        }
        days = daily.join(worn, on=DAY_KEYS, how="semi", maintain_order="left")
        found = days.group_by("participant").agg(
            **{f"{signal}: {name}": each for name, each in levels.items()}
        )
        table = table.join(found, on="participant", how="left", maintain_order="left")
        recorded[participant_rows(worn, participants["participant"])] = True
        if signal in hourly:
            measures = _hourly_measures(bucket, signal, worn, participants["participant"], count)
            table = table.hstack([pl.Series(f"{signal}: {name}", each) for name, each in measures.items()])
    return table.filter(recorded).with_columns(pl.exclude("participant").cast(pl.Float32).fill_null(np.nan))


def _hourly_measures(
    bucket: Bucket, signal: str, worn: pl.DataFrame, participants: pl.Series, count: bool
) -> dict[str, Floats]:
    grid = day_grid(bucket, signal, seconds=3600)
    days = grid.days.with_row_index().join(worn, on=DAY_KEYS, how="semi", maintain_order="left")
    hours = grid.values[days["index"].to_numpy()].astype(np.float64)
    participant = participant_rows(days, participants)
    levels, rhythm = rhythm_measures(hours, participant, days["day"].to_numpy(), participants.len())
    return {name: np.sqrt(each.clip(0)) if count else each for name, each in levels.items()} | rhythm


def rhythm_measures(
    hours: Floats, participant: NDArray[np.integer], day: NDArray[np.integer], n_participants: int
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """Return each person's levels by time of day, and their rhythm, from ``[day, hour]`` in sorted order.

    Interdaily stability is the share of the hours' variance that the mean day explains, and intradaily
    variability the mean squared step between hours over that variance (Witting et al., 1990). Relative
    amplitude compares the mean day's 10 most and 5 least active successive hours (Van Someren et al., 1999).
    Absent hours are left out.

    Examples
    --------
    >>> day = np.repeat([0.0, 100.0], [8, 16])
    >>> rhythm = rhythm_measures(np.array([day, day]), np.zeros(2, int), np.arange(2), 1)[1]
    >>> rhythm["interdaily stability"].round(6).tolist(), rhythm["relative amplitude"].tolist()
    ([1.0], [1.0])
    """

    def mean(values: Floats) -> Floats:
        known = ~np.isnan(values)
        total = np.bincount(participant, np.where(known, values, 0).sum(axis=1), n_participants)
        return _ratio(total, np.bincount(participant, known.sum(axis=1), n_participants))

    profile = np.column_stack([mean(hours[:, [hour]]) for hour in range(_HOURS)])
    level = mean(hours)[participant, None]
    variance = mean((hours - level) ** 2)
    explained = mean(np.where(np.isnan(hours), np.nan, profile[participant] - level) ** 2)
    follows = (np.diff(participant, prepend=-1) == 0) & (np.diff(day, prepend=0) == 1)
    before_midnight = np.where(follows, np.roll(hours[:, -1], 1), np.nan)
    steps = np.diff(hours, axis=1, prepend=before_midnight[:, None])
    most, least = np.fmax.reduce(_spans(profile, 10), axis=1), np.fmin.reduce(_spans(profile, 5), axis=1)
    parts = _spans(profile, _HOURS_A_PART)
    levels = {f"hours from {hour}": parts[:, hour] for hour in range(0, _HOURS, _HOURS_A_PART)}
    levels |= {"highest hour": mean(np.fmax.reduce(hours, axis=1, keepdims=True)), "M10": most, "L5": least}
    return levels, {
        "interdaily stability": _ratio(explained, variance),
        "intradaily variability": _ratio(mean(steps**2), variance),
        "relative amplitude": _ratio(most - least, most + least),
    }


def _spans(profile: Floats, n_hours: int) -> Floats:
    """Return the mean of `n_hours` from each hour on, going round midnight; NaN unless most are known."""
    spans = profile[:, (np.arange(_HOURS)[:, None] + np.arange(n_hours)) % _HOURS]
    n_known = (~np.isnan(spans)).sum(axis=2)
    return _ratio(np.nansum(spans, axis=2), np.where(n_known > n_hours / 2, n_known, 0))


def _ratio(top: NDArray[np.number], bottom: NDArray[np.number]) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0))
