"""Trying defences on a sample of people, against attackers who know that they were applied."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Floats, Indices
from wearaudit._lazy import cached_property
from wearaudit.cohort import DAY_KEYS, DAY_SECONDS, Bucket, Readings
from wearaudit.config import Config
from wearaudit.privacy.attack import Attacker, check_linkage, participants_who_fit
from wearaudit.privacy.release._defences import (
    blurred,
    chosen_days,
    chosen_labels,
    defended_readings,
    releasable_days,
)
from wearaudit.privacy.release._likelihood import ReleasedDays, same_period_attempts
from wearaudit.privacy.release._noise import noise_of, seeded_noise
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._recognition import other_period_attempts, side_by_side
from wearaudit.privacy.release._risk import Attempts, Risk, Threat
from wearaudit.privacy.release._roster import Candidates, Roster
from wearaudit.privacy.release._secret import Secret
from wearaudit.stats import sample_participants

_FEWEST_A_CLASS = 60


@dataclass(frozen=True)
class Trial:
    """The true data of some released people, on which plans of one layout are tried with repeatable draws.

    Attributes
    ----------
    participants, classes
        The sample, and a number for each one's released attributes, which the attacker knows.
    days
        Their releasable days.
    """

    candidates: Candidates
    plan: ReleasePlan
    roster: Roster
    participants: pl.Series
    classes: Indices
    buckets: list[Bucket]
    days: pl.DataFrame
    labels: pl.DataFrame
    config: Config
    attackers: Sequence[Attacker] = ()
    _draws: dict[int, tuple[pl.DataFrame, ReleasedDays]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        candidates: Candidates,
        plan: ReleasePlan,
        config: Config,
        attackers: Sequence[Attacker] = (),
        *,
        limit: float = math.inf,
    ) -> Self:
        """Find who would be released under a `limit` on the risk, and sample as many as can be attacked."""
        cohort = candidates.cohort
        check_linkage(cohort)
        roster = Roster.of(candidates, plan, config.privacy.release.k, limit=limit)
        size = participants_who_fit(
            cohort, {name: plan.seconds[name] for name in plan.intraday}, plan.signals, config
        )
        if plan.attributes:
            participants, classes = _smallest_classes(roster.participants, size, config.seed).get_columns()
        else:
            participants = sample_participants(roster.participants["participant"], size, seed=config.seed)
            classes = pl.zeros(len(participants), eager=True)
        buckets = cohort.subset(participants).buckets
        days = pl.concat(releasable_days(bucket, plan) for bucket in buckets)
        labels = pl.concat(bucket.labels() for bucket in buckets)
        numbers = classes.to_numpy().astype(np.intp)
        return cls(candidates, plan, roster, participants, numbers, buckets, days, labels, config, attackers)

    @cached_property
    def codes(self) -> Indices:
        """The sample's numbers among the candidates."""
        return self.candidates.codes(self.participants)

    def chosen(self, draw: int) -> tuple[pl.DataFrame, ReleasedDays]:
        """Return the true values of the days that one draw releases, as a table and as arrays."""
        draw = draw if self.plan.defence.max_days else 0
        if draw not in self._draws:
            secret = Secret(b"%d" % (self.config.seed + draw))
            days = chosen_days(self.days, self.plan, self.roster.weekdays, secret)
            self._draws[draw] = days, self._shown(days)
        return self._draws[draw]

    def released(self, plan: ReleasePlan, draw: int) -> pl.DataFrame:
        """Return those days as the plan releases them."""
        return blurred(self.chosen(draw)[0], plan, seeded_noise(self.config.seed + draw))

    def values(self, days: pl.DataFrame) -> Floats:
        """Return the released signals of some days side by side, with NaN for what is missing."""
        return np.column_stack([days[name].to_numpy().astype(np.float64) for name in self.plan.signals])

    def risk(self, plan: ReleasePlan, threat: Threat, draws: Sequence[int]) -> Risk | None:
        """Return the success of the best attack on some draws, or None if too few could be sought."""
        if self.days.is_empty():
            return None
        attack = self._same_period if threat == "same_period" else self._other_period
        attempts = [attack(plan, draw) for draw in (draws if plan.random else draws[:1])]
        return Risk.worst(attempts, len(self.participants), self.config.min_group)

    def _shown(self, days: pl.DataFrame) -> ReleasedDays:
        participant = self.participants.search_sorted(days["participant"]).to_numpy().astype(np.intp)
        day, values = days["day"].to_numpy().astype(np.intp), self.values(days)
        offset = day - day[np.searchsorted(participant, participant)]
        weekday = days.get_column("weekday", default=pl.zeros(len(day), eager=True)).to_numpy()
        shape = _hashes(np.column_stack([self.classes[participant], offset, weekday, np.isnan(values)]))
        answers = {}
        if self.plan.labels:
            labels = chosen_labels(self.labels, self.plan, days)
            labelled = self.participants.search_sorted(labels["participant"]).to_numpy().astype(np.intp)
            # An answer on a day without signals is known with the last day before it that has some.
            rows = np.searchsorted(
                participant * 2**32 + day, labelled * 2**32 + labels["day"].to_numpy(), side="right"
            )
            rows = np.maximum(rows - 1, np.searchsorted(participant, labelled))
            given = labels.drop(DAY_KEYS).cast(pl.Float64).to_numpy()
            np.add.at(
                shape,
                rows,
                _hashes(np.column_stack([labels["day"].to_numpy() - day[rows] + offset[rows], given])),
            )
            for name, column in zip(self.plan.labels, given.T, strict=True):
                for answer, value in {"yes": 1, "no": 0}.items() if labels[name].dtype.is_integer() else ():
                    answers[name, answer] = np.bincount(rows[column == value], minlength=len(day)) > 0
        return ReleasedDays(participant, offset, values, shape, answers)

    def _same_period(self, plan: ReleasePlan, draw: int) -> dict[str, Attempts]:
        (table, days), released = self.chosen(draw), self.values(self.released(plan, draw))
        exact = (
            0
            if plan.defence.epsilon
            else _hashes(np.column_stack([days.offset, released, *self._readings(plan, table)]))
        )
        length, seed = self.config.privacy.probe_days[-1], self.config.seed + draw
        return same_period_attempts(days, released, noise_of(plan), length=length, seed=seed, exact=exact)

    def _readings(self, plan: ReleasePlan, days: pl.DataFrame) -> list[Floats]:
        """Return a hash of each day's released readings."""
        sums = [
            _day_hashes(defended_readings(bucket, signal, plan))
            for bucket in self.buckets
            for signal in plan.intraday
        ]
        if not sums:
            return []
        codes = pl.concat(sums).group_by(DAY_KEYS).sum()
        return [days.select(DAY_KEYS).join(codes, DAY_KEYS, "left", maintain_order="left")["code"].to_numpy()]

    def _other_period(self, plan: ReleasePlan, draw: int) -> dict[str, Attempts]:
        """Release a run and know the days that it leaves out, or else release the earlier half."""
        days, released = self.chosen(draw)[0], self._denoised(plan, draw)
        known = self.days.join(days, DAY_KEYS, "anti", maintain_order="left")
        if known.height < days.height:
            earlier = days.select(
                pl.int_range(pl.len()).over("participant") < pl.len().over("participant") // 2
            )
            released, known = released.filter(earlier.to_series()), days.filter(~earlier.to_series())
        if not plan.defence.epsilon:
            known = blurred(known, plan, None)
        if plan.labels:
            answers = self.labels.select(*DAY_KEYS, pl.selectors.by_name(plan.labels).name.prefix("label "))
            released, known = (
                side.join(answers, DAY_KEYS, "left", maintain_order="left") for side in (released, known)
            )
        both = side_by_side(released, known, self.participants, plan, self.buckets, self.config)
        return other_period_attempts(
            both, self.classes, self.config, self.attackers, seed=self.config.seed + draw
        )

    def _denoised(self, plan: ReleasePlan, draw: int) -> pl.DataFrame:
        """Replace each noisy value with a linear estimate from it and its owner's mean, as an attacker would.

        The three coefficients need only the noise and the population's spread. Without them the attacker
        would weigh a drowned signal like a clear one.
        """
        days, released = self.chosen(draw)[0], self.released(plan, draw)
        for name in plan.signals if plan.defence.epsilon else ():
            value = pl.col(name).clip(*plan.ranges[name])
            terms = released.select(one=1.0, own=value, usual=value.mean().over("participant")).to_numpy()
            present = days[name].is_not_null().to_numpy()
            if present.any():
                fitted = terms @ np.linalg.lstsq(terms[present], days[name].drop_nulls().to_numpy())[0]
                released = released.with_columns(pl.Series(name, fitted, nan_to_null=True))
        return released


def _hashes(rows: Floats) -> NDArray[np.uint64]:
    return pl.DataFrame(rows, orient="row").hash_rows().to_numpy(writable=True)


def _day_hashes(readings: Readings) -> pl.DataFrame:
    """Return each `participant` and `day` with a `code`, which sums a hash of each time and value."""
    clock = pl.lit(pl.Series(readings.milliseconds)) % (1000 * DAY_SECONDS)
    # Single precision holds 24 bits exactly.
    codes = pl.select(pl.struct(clock=clock, value=pl.Series(readings.values)).hash() % 2**24).to_series()
    sums = replace(readings, values=codes.cast(pl.Float32).to_numpy()).slots(DAY_SECONDS)
    return sums.days()[0].with_columns(code=sums.total)


def _smallest_classes(released: pl.DataFrame, limit: int, seed: int) -> pl.DataFrame:
    """Sample whole classes, the smallest first. A plain sample would leave each person alone in theirs."""
    classes = released.select(
        "participant", pl.struct(pl.exclude("participant")).rank("dense").alias("class")
    )
    if classes.height <= limit:
        return classes
    classes = classes[np.random.default_rng(seed).permutation(classes.height)]
    each = max(_FEWEST_A_CLASS, limit // classes["class"].n_unique())
    classes = classes.sort(pl.len().over("class"), "class", maintain_order=True)
    classes = classes.filter(pl.int_range(pl.len()).over("class") < each)
    cut_short = classes["class"].slice(limit, int(limit >= each)).implode()
    return classes.head(limit).filter(~pl.col("class").is_in(cut_short)).sort("participant")
