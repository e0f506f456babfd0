"""Evidence that known days are in a release of `protect`, whose noise, rounding and shape are public.

This is the attack by which `protect` judges a defence, for someone who must also find where in a record
the known days lie. Every shift by whole weeks is tried, and weighed by the likelihood of the released
values and gaps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.special import logsumexp

from wearaudit._arrays import Floats, Indices
from wearaudit.cohort import Cohort
from wearaudit.privacy.release._likelihood import KnownNoise

_LISTED = 30
_GRID_POINTS = 61
_FITTED_VALUES = 3000
# Heavy noise makes EM slow, and an error of 1% in a day's density grows to 30% over four weeks.
_EM_STEPS = 400
# Known days may come from another export, which differs from the study's on a few days.
_STRAY_DAY = 0.002
# The prior of a shift at which neither record lies wholly within the other, relative to one at which it does.
_PARTIAL_OVERLAP = 0.01
_LARGEST_LOG_RATIO = 200
_MOST_TOTAL, _LEAST_MEAN_TOTAL = 10, 0.4


@dataclass(frozen=True)
class DailyRecords:
    """A cohort's days that have a value, by person, counted from the Monday of each record's first week."""

    participants: pl.Series
    participant: Indices
    day: Indices
    values: Floats

    @classmethod
    def of(cls, cohort: Cohort, signals: Sequence[str], *, weekdays: bool) -> Self:
        """Read some daily signals. Without `weekdays`, days count from each record's first."""
        columns = pl.selectors.by_name(signals)
        since_monday = (pl.col("weekday") - 1).fill_null(0) if weekdays else 0
        day = pl.col("day") - (pl.col("day") - since_monday).first().over("participant")
        table = pl.concat(
            bucket.daily()
            .filter(pl.any_horizontal(columns.is_not_null()))
            .select("participant", day, columns)
            for bucket in cohort.buckets
        )
        participant, day_number = (
            each.to_numpy().astype(np.intp) for each in (table["participant"].rle_id(), table["day"])
        )
        values = np.column_stack([table[name].cast(pl.Float64).to_numpy() for name in signals])
        return cls(table["participant"].unique(maintain_order=True), participant, day_number, values)


@dataclass(frozen=True)
class DefendedDays:
    """Each known person's likeliest `records`, their likelihood `ratios`, and the sum of the rest."""

    records: Indices
    ratios: Floats
    unlisted: Floats

    def totals(self) -> Floats:
        """Return, in one column, the likelihood ratio of each person's days' being released."""
        return np.asarray((self.ratios.sum(axis=1) + self.unlisted)[:, None])

    def pairs(self, shares: Floats) -> pl.DataFrame:
        """Return `listed` with each pair's ratio as `same`, given each person's prior."""
        return self.listed.with_columns(same=np.ravel(self.ratios * shares))

    @property
    def listed(self) -> pl.DataFrame:
        """The `participant` and `record` of each pair that has a ratio."""
        participant = np.arange(len(self.records)).repeat(self.records.shape[1])
        return pl.DataFrame({"person": participant, "record": self.records.ravel()})


def defended_days_evidence(
    known: Cohort, release: Cohort, signals: Sequence[str], noise: KnownNoise
) -> DefendedDays:
    """Compare every known person with every released record, on the `signals` that `noise` describes."""
    weekdays = known.manifest.has_weekday and release.manifest.has_weekday
    sought, records = (DailyRecords.of(cohort, signals, weekdays=weekdays) for cohort in (known, release))
    # Rounding alone is taken as rounding after a little noise.
    comparison = _RecordComparison(
        records, replace(noise, scale=np.maximum(noise.scale, noise.step / 50)), 7 if weekdays else 1
    )
    found, decoys = (_compared(sought, comparison, direction) for direction in (1, -1))
    # The scaling in `_compared` overshoots, and a small shortfall for everyone would count as proof that the
    # known days are not released. The same values in reverse order are not, so their totals should average 1.
    shortfall = np.clip(np.minimum(decoys.totals(), _MOST_TOTAL).mean(), _LEAST_MEAN_TOTAL, 1)
    return DefendedDays(found.records, found.ratios / shortfall, found.unlisted / shortfall)


def _compared(sought: DailyRecords, comparison: "_RecordComparison", direction: int) -> DefendedDays:
    n_known, n_records = len(sought.participants), len(comparison.records.participants)
    listed = np.zeros((n_known, min(_LISTED, n_records)), np.intp)
    ratios, unlisted, by_record = np.zeros(listed.shape), np.zeros(n_known), np.zeros((2, n_records))
    for participant, rows in enumerate(
        np.split(np.arange(len(sought.day)), np.flatnonzero(np.diff(sought.participant)) + 1)
    ):
        logs = comparison.log_ratios(sought.day[rows], sought.values[rows[::direction]])
        every = np.exp(logs - max(logs.max() - _LARGEST_LOG_RATIO, 0))
        order = np.argsort(-every, kind="stable")
        listed[participant], unlisted[participant] = (
            order[: listed.shape[1]],
            every[order[listed.shape[1] :]].sum(),
        )
        ratios[participant] = every[listed[participant]]
        # Each record's largest ratio, and the sum of its others.
        by_record = np.stack(
            [np.maximum(by_record[0], every), by_record[1] + np.minimum(by_record[0], every)]
        )
    # Days are treated as independent, which flatters a match between steady habits. Chance matches should
    # average a ratio of 1. Where a record's or a person's, but for the best, average more, all are scaled.
    suitors = by_record[1, listed] / max(n_known - 1, 1)
    rivals = (ratios[:, 1:].sum(axis=1) + unlisted) / max(n_records - 1, 1)
    flattery = np.maximum(np.maximum(suitors, rivals[:, None]), 1)
    return DefendedDays(listed, ratios / flattery / n_records, unlisted / np.maximum(rivals, 1) / n_records)


class _RecordComparison:
    """The released records, ready to be compared with one known record at shifts of `stride` days."""

    def __init__(self, records: DailyRecords, noise: KnownNoise, stride: int) -> None:
        self.records, self.noise, self.stride = records, noise, stride
        starts = np.flatnonzero(np.diff(records.participant, prepend=-1))
        self.first, self.last = records.day[starts], np.maximum.reduceat(records.day, starts)
        self.absent = max(1 - len(records.day) / (self.last - self.first + 1).sum(), _STRAY_DAY)
        self.phases = [np.flatnonzero(records.day % stride == phase) for phase in range(stride)]
        self.baseline = np.column_stack(
            [_log_density(column, noise, at) for at, column in enumerate(records.values.T)]
        )

    def _day_ratios(self, values: Floats, rows: Indices) -> Floats:
        """Return the log likelihood ratio of each known day's being each of some released ones."""
        logs = np.zeros((len(values), len(rows)))
        for signal, (true, shown) in enumerate(zip(values.T, self.records.values[rows].T, strict=True)):
            terms = self.noise.log_likelihoods(
                np.nan_to_num(true)[:, None], np.nan_to_num(shown)[:, None], np.array([signal])
            )
            logs += np.where(np.isnan(true[:, None] + shown), 0, terms - self.baseline[rows, signal])
        return np.maximum(logs, np.log(_STRAY_DAY))

    def log_ratios(self, days: Indices, values: Floats) -> Floats:
        """Return the log likelihood ratio of each record's holding some of one person's known days."""
        records, stride = self.records, self.stride
        shifts = stride * np.arange(-(days[-1] // stride), self.last.max() // stride + 1)
        shape = len(self.first), len(shifts)
        logs, met = np.zeros(np.prod(shape)), np.zeros(np.prod(shape))
        for phase, rows in enumerate(self.phases):
            own = days % stride == phase
            shift = (records.day[rows] - days[own, None] - shifts[0]) // stride
            cell = (records.participant[rows] * len(shifts) + shift).ravel()
            logs += np.bincount(cell, self._day_ratios(values[own], rows).ravel(), len(logs))
            met += np.bincount(cell, minlength=len(met))
        first, last, met = self.first[:, None] - shifts, self.last[:, None] - shifts, met.reshape(shape)
        # A release has no day missing that its owner has, within the period that it covers.
        lacking = np.searchsorted(days, last, side="right") - np.searchsorted(days, first) - met
        gaps = met * np.log((1 - _STRAY_DAY) / (1 - self.absent)) + lacking * np.log(_STRAY_DAY / self.absent)
        nested = (first - days[0]) * (last - days[-1]) <= 0
        prior = np.where(nested, 1, _PARTIAL_OVERLAP * ((first <= days[-1]) & (last >= days[0])) + 1e-12)
        prior /= prior.sum(axis=1, keepdims=True)
        return np.asarray(logsumexp(logs.reshape(shape) + gaps + np.log(prior), axis=1))


def _log_density(released: Floats, noise: KnownNoise, signal: int) -> Floats:
    """Return each released value's log likelihood for a stranger, as `KnownNoise.log_likelihoods` scales it.

    The distribution of true values is fitted to the release by EM, on a grid over the signal's range.
    """
    present, column = np.flatnonzero(~np.isnan(released)), np.array([signal])
    logs = np.zeros(len(released))
    if not len(present):
        return logs
    sample = released[present[:: -(-len(present) // _FITTED_VALUES)], None]
    grid = np.linspace(noise.low[signal], noise.high[signal], _GRID_POINTS)[:, None]
    # Noise finer than the grid would leave the values between its points with no density.
    spacing = (noise.high - noise.low) / (_GRID_POINTS - 1)
    wide = replace(
        noise, scale=np.where(noise.step >= 2 * spacing, noise.scale, np.maximum(noise.scale, spacing))
    )
    terms = wide.log_likelihoods(grid, sample, column)
    likelihoods, shares = np.exp(terms - terms.max(axis=0)), np.full(_GRID_POINTS, 1 / _GRID_POINTS)
    for _ in range(_EM_STEPS):
        shares = shares * (likelihoods @ (1 / (shares @ likelihoods))) / len(sample) + 1e-7
    for rows in np.array_split(present, 1 + len(present) // 20_000):
        logs[rows] = logsumexp(
            wide.log_likelihoods(grid, released[rows, None], column), axis=0, b=shares[:, None]
        )
    # Without rounding, the likelihoods leave out a factor of one over the scale.
    return logs + (0 if noise.step.any() else np.log(noise.scale[signal] / wide.scale[signal]))
