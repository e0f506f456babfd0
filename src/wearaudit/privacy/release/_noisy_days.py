"""Evidence that known days are in a release, from the likelihood of its noise and its gaps.

This is the attack by which `protect` judges a defence, for someone who must also find where in a record
the known days lie. Every shift by whole weeks is tried. `protect` records its noise, and that of another
tool is estimated.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Self

import numpy as np
import polars as pl
from scipy.special import logsumexp

from wearaudit._arrays import Floats, Indices
from wearaudit.cohort import Cohort
from wearaudit.privacy.release._likelihood import KnownNoise
from wearaudit.privacy.release._strangers import gap_types, value_types

_LISTED = 30
# Known days may come from another export, which differs from the study's on a few days.
_STRAY_DAY = 0.002
# The prior of a shift at which neither record lies wholly within the other, relative to one at which it does.
_PARTIAL_OVERLAP = 0.01
_LARGEST_LOG_RATIO = 200
# Pairs of a known and a released day: for each trial of an unknown noise, for a search with several signals,
# and for one with a single signal.
_TRIED_PAIRS, _SEVERAL_SIGNALS_PAIRS, _SEARCHED_PAIRS = 700_000, 20_000_000, 500_000_000
_FEWEST_TRIED, _MOST_TRIED = 30, 150
_MOST_SIGNALS, _RELATED = 3, 0.3
# The standard deviations of the noise that are tried first, as shares of the released values' own.
_NOISE_SHARES = (0.2, 0.42, 0.8)
_CLEAR_EVIDENCE = 3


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

    def first(self, n_participants: int) -> Self:
        """Return the first records."""
        rows = slice(np.searchsorted(self.participant, n_participants))
        return type(self)(
            self.participants[:n_participants], self.participant[rows], self.day[rows], self.values[rows]
        )


@dataclass(frozen=True)
class NoisyDays:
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
        return pl.DataFrame({"participant": participant, "record": self.records.ravel()})


def noisy_days_evidence(
    known: Cohort, release: Cohort, signals: Sequence[str], noise: KnownNoise | None
) -> list[NoisyDays]:
    """Compare every known person with every released record, on the `signals` that `noise` describes.

    There are two results: if the known records have all their days, and if they have only some. An unknown
    noise is estimated from a few signals, and there is no result if that would take too long.
    """
    weekdays = known.manifest.has_weekday and release.manifest.has_weekday
    stride = 7 if weekdays else 1
    pairs = known.manifest.n_days * release.manifest.n_days / stride
    if not noise and pairs > _SEARCHED_PAIRS:
        return []
    sought, records = (DailyRecords.of(cohort, signals, weekdays=weekdays) for cohort in (known, release))
    if noise:
        # Rounding alone is taken as rounding after a little noise.
        noise = replace(noise, scale=np.maximum(noise.scale, noise.step / 50))
        return _RecordSearch(records, noise, stride).compare(sought)
    columns = _unrelated_columns(sought.values, records.values)
    columns = columns[: _MOST_SIGNALS if pairs < _SEVERAL_SIGNALS_PAIRS else 1]
    sought, records = (replace(side, values=side.values[:, columns]) for side in (sought, records))
    n_known = len(sought.participants)
    n_tried = int(np.clip(n_known * _TRIED_PAIRS / pairs, _FEWEST_TRIED, _MOST_TRIED))
    noise, found = _estimated_noise(sought.first(n_tried), records, stride)
    return found if n_tried >= n_known else _RecordSearch(records, noise, stride).compare(sought)


def _unrelated_columns(*sides: Floats) -> list[int]:
    """Choose signals that say different things. Steps and distance would count the same evidence twice."""
    samples = [np.ma.masked_invalid(values[:: 1 + len(values) // 2000]) for values in sides]
    related = np.max([np.abs(np.ma.filled(_correlations(values), 0)) for values in samples], axis=0)
    chosen: list[int] = []
    coverage = np.prod([values.count(axis=0) for values in samples], axis=0)
    # The columns come with the most telling first.
    for column in np.flatnonzero(coverage >= coverage.max() / 2).tolist():
        if (related[column, chosen] < _RELATED).all():
            chosen.append(column)
    return chosen


def _correlations(values: np.ma.MaskedArray) -> np.ma.MaskedArray:
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    return np.ma.masked_array((scores[:, :, None] * scores[:, None, :]).mean(axis=0))


def _estimated_noise(
    sought: DailyRecords, records: DailyRecords, stride: int
) -> tuple[KnownNoise, list[NoisyDays]]:
    """Return the normal or Laplace noise that best explains the release, and what a search with it finds."""
    values = np.ma.masked_invalid(records.values)
    low, high, spread = (np.ma.filled(each(axis=0), 0) for each in (values.min, values.max, values.std))
    spread = np.where(spread > 0, spread, 1)

    def noise(share: float, normal: bool) -> KnownNoise:
        scale = share * spread / (1 if normal else np.sqrt(2))
        return KnownNoise(scale, low, np.maximum(high, low + spread), 0 * scale, normal)

    @cache
    def found(trial: tuple[float, bool]) -> list[NoisyDays]:
        return _RecordSearch(records, noise(*trial), stride).compare(sought)

    def evidence(trial: tuple[float, bool]) -> float:
        return max(float(np.log((search.totals() + 1) / 2).sum()) for search in found(trial))

    best = max(((share, True) for share in _NOISE_SHARES), key=evidence)
    for factor in (1.3, 1.12) if evidence(best) > _CLEAR_EVIDENCE else ():
        share, normal = max([best, (best[0], not best[1])], key=evidence)
        best = max(((share * step, normal) for step in (1, factor, 1 / factor)), key=evidence)
    return noise(*best), found(best)


class _RecordSearch:
    """The released records, ready to be compared with known ones at shifts of `stride` days."""

    def __init__(self, records: DailyRecords, noise: KnownNoise, stride: int) -> None:
        self.records, self.noise, self.stride = records, noise, stride
        first_rows = np.flatnonzero(np.diff(records.participant, prepend=-1))
        self.first, self.last = records.day[first_rows], np.maximum.reduceat(records.day, first_rows)
        self.phases = [np.flatnonzero(records.day % stride == phase) for phase in range(stride)]
        # Every day from each record's first to its last has a place, one record after another.
        ends = np.cumsum(self.last - self.first + 1)
        self.starts = np.append(0, ends[:-1])
        place = (self.starts - self.first)[records.participant] + records.day
        values = np.full((ends[-1], records.values.shape[1]), np.nan)
        values[place] = records.values
        present = np.isin(np.arange(len(values)), place)
        self.gaps, self.n_before = gap_types(present, self.starts), np.append(0, present.cumsum())
        self.baseline, self.types = np.zeros_like(records.values), {}
        for signal in np.flatnonzero(~np.isnan(values).all(axis=0)).tolist():
            own, self.types[signal] = value_types(values[:, signal], self.starts, noise, signal)
            self.baseline[:, signal] = own[place]

    def compare(self, sought: DailyRecords) -> list[NoisyDays]:
        """Seek every known record, as `noisy_days_evidence` describes."""
        n_records = len(self.first)
        listed = np.zeros((2, len(sought.participants), min(_LISTED, n_records)), np.intp)
        ratios, unlisted = np.zeros(listed.shape), np.zeros(listed.shape[:2])
        rows = np.split(np.arange(len(sought.day)), np.flatnonzero(np.diff(sought.participant)) + 1)
        spans = [tuple(sought.day[own[[0, -1]]].tolist()) for own in rows]
        placements = lru_cache(1)(self._placements)
        for participant in sorted(range(len(rows)), key=spans.__getitem__):
            days, values = sought.day[rows[participant]], sought.values[rows[participant]]
            logs = self._log_ratios(days, values, placements(*spans[participant]))
            logs -= np.maximum(logs.max(axis=1, keepdims=True) - _LARGEST_LOG_RATIO, 0)
            order = np.argsort(-logs, axis=1, kind="stable")
            ranked = np.exp(np.take_along_axis(logs, order, axis=1)) / n_records
            listed[:, participant], ratios[:, participant] = order[:, :_LISTED], ranked[:, :_LISTED]
            unlisted[:, participant] = ranked[:, _LISTED:].sum(axis=1)
        return list(map(NoisyDays, listed, ratios, unlisted))

    def _placements(self, first_known: int, last_known: int) -> "_Placements":
        shifts = self.stride * np.arange(-(last_known // self.stride), self.last.max() // self.stride + 1)
        first, last = self.first[:, None] - shifts, self.last[:, None] - shifts
        begin, end = (
            self.starts[:, None] + np.clip(day, first, last + 1) - first
            for day in (first_known, last_known + 1)
        )
        nested = (first - first_known) * (last - last_known) <= 0
        prior = np.where(nested, 1, _PARTIAL_OVERLAP * (end > begin) + 1e-12)
        by_signal = np.zeros((*begin.shape, self.baseline.shape[1]))
        for signal, types in self.types.items():
            by_signal[..., signal] = types.log_likelihoods(begin, end)
        return _Placements(
            shifts,
            np.log(prior / prior.sum(axis=1, keepdims=True)),
            self.n_before[end] - self.n_before[begin],
            self.gaps.log_likelihoods(begin, end),
            by_signal,
        )

    def _day_ratios(self, values: Floats, rows: Indices) -> Floats:
        """Return the log likelihood ratio of each known day's being each of some released ones."""
        logs = np.zeros((len(values), len(rows)))
        for signal, (true, shown) in enumerate(zip(values.T, self.records.values[rows].T, strict=True)):
            terms = self.noise.log_likelihoods(true[:, None], shown[:, None], np.array([signal]))
            terms -= self.baseline[rows, signal]
            np.add(logs, terms, out=logs, where=~np.isnan(terms))
        return np.maximum(logs, np.log(_STRAY_DAY))

    def _log_ratios(self, days: Indices, values: Floats, places: "_Placements") -> Floats:
        """Return the log likelihood ratio of each record's holding some of one person's known days."""
        records, stride, shifts = self.records, self.stride, places.shifts
        logs, met = np.zeros((2, places.n_present.size))
        for phase in np.unique(days % stride):
            own, rows = days % stride == phase, self.phases[phase]
            column = records.participant[rows] * len(shifts) + (records.day[rows] - shifts[0]) // stride
            cell = (column - days[own, None] // stride).ravel()
            logs += np.bincount(cell, self._day_ratios(values[own], rows).ravel(), len(logs))
            met += np.bincount(cell, minlength=len(met))
        logs, met = logs.reshape(places.n_present.shape), met.reshape(places.n_present.shape)
        first, last = self.first[:, None] - shifts, self.last[:, None] - shifts
        n_known = np.searchsorted(days, last, side="right") - np.searchsorted(days, first)
        habits = places.by_signal @ (~np.isnan(values)).mean(axis=0)
        # A release has the days that its owner has, within the period that it covers.
        logs += places.log_prior + (n_known - met) * np.log(_STRAY_DAY)
        logs -= habits * met / np.maximum(places.n_present, 1)
        if_whole = logs + (places.n_present - met) * np.log(_STRAY_DAY) - places.by_gaps
        return np.asarray(logsumexp([if_whole, logs], axis=2))


@dataclass(frozen=True)
class _Placements:
    """The released days that a known period covers, by record and shift.

    Attributes
    ----------
    n_present
        How many of them have a value.
    by_gaps, by_signal
        The log likelihood for a stranger of their gaps, and of each signal's values beyond each day's own.
    """

    shifts: Indices
    log_prior: Floats
    n_present: Indices
    by_gaps: Floats
    by_signal: Floats
