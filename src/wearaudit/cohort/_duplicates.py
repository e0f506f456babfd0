"""People who are recorded twice in one study, or who are in two."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl

from wearaudit._arrays import Codes
from wearaudit.cohort._bucket import Bucket
from wearaudit.cohort._cohort import Cohort
from wearaudit.cohort._copies import copies
from wearaudit.cohort._parts import DAY_KEYS
from wearaudit.cohort._signals import SIGNALS
from wearaudit.execution import Runner

# Identifiers whose numbers fill this much of their range were counted out, and repeat between studies.
_COUNTER_DENSITY = 0.01
# Someone may be in every study, and this many times more.
_SPARE_HOLDERS = 3
# In a study with more days than this, each record is compared by its first days alone.
_MOST_DAYS, _FEWEST_DAYS_EACH = 4_000_000, 30


def second_recordings(cohort: Cohort, runner: Runner) -> pl.Series:
    """Return the identifiers of the shorter records of people whose values are in a study twice."""
    days, n_days = _days(cohort, runner)
    pairs = _same_values([days])
    shorter = np.where(n_days[pairs[:, 0]] < n_days[pairs[:, 1]], *pairs.T)
    return cohort.participants["participant"].gather(np.unique(shorter))


def shared_participants(cohorts: Sequence[Cohort], runner: Runner) -> dict[tuple[str, str], pl.Series]:
    """Return, for each source and target, the target's people who are in the source too."""
    if len(cohorts) < 2:
        return {}
    names = [cohort.participants["participant"] for cohort in cohorts]
    starts = np.cumsum([0, *map(len, names)])
    pairs = _same_values(
        [
            _days(cohort, runner)[0].with_columns(pl.col("participant") + int(start))
            for cohort, start in zip(cohorts, starts, strict=False)
        ]
    )
    homes = np.searchsorted(starts, pairs, side="right") - 1
    counted_out = list(map(_is_counter, names))
    found = {}
    for both in combinations(range(len(cohorts)), 2):
        codes = pairs[(homes == both).all(axis=1)]
        for side, (target, source) in enumerate([both, both[::-1]]):
            shared = np.isin(np.arange(starts[target], starts[target + 1]), codes[:, side])
            if not (counted_out[source] or counted_out[target]):
                shared |= names[target].is_in(names[source].implode()).to_numpy()
            found[cohorts[source].name, cohorts[target].name] = names[target].filter(shared)
    return found


def _days(cohort: Cohort, runner: Runner) -> tuple[pl.DataFrame, Codes]:
    """Return the known daily signals, with each participant as a code, and each one's number of days."""
    facts = cohort.manifest
    most = (
        facts.n_days
        if facts.n_days <= _MOST_DAYS
        else max(_MOST_DAYS // facts.n_participants, _FEWEST_DAYS_EACH)
    )
    read = runner.map(
        partial(_first_days, most), cohort.joined_buckets, title="Seeking people recorded twice"
    )
    participants = cohort.participants["participant"]
    code = pl.col("participant").cast(pl.Enum(participants)).to_physical().cast(pl.Int64)
    days, counts = (pl.concat(frames).with_columns(code) for frames in zip(*read, strict=True))
    return days, np.bincount(counts["participant"], counts["len"], len(participants)).astype(np.intp)


def _first_days(most: int, bucket: Bucket) -> tuple[pl.DataFrame, pl.DataFrame]:
    daily = bucket.daily()
    signals = [pl.col(name).cast(pl.Float32) for name in bucket.manifest.daily_signals if name in SIGNALS]
    first = daily.filter(pl.int_range(pl.len()).over("participant") < most).select(*DAY_KEYS, *signals)
    return first, daily.group_by("participant").len()


def _same_values(studies: Sequence[pl.DataFrame]) -> Codes:
    """Return a row with the two codes, in rising order, of each person whose values occur twice."""
    pairs: list[Codes] = [np.empty((0, 2), np.intp)]
    for signal in {name for days in studies for name in days.columns} - set(DAY_KEYS):
        records = [days.select(*DAY_KEYS, signal).drop_nulls() for days in studies if signal in days.columns]
        columns = (column.to_numpy() for column in pl.concat(records))
        pairs.append(copies(*columns, most_holders=len(records) + _SPARE_HOLDERS))
    return np.vstack(pairs)


def _is_counter(identifiers: pl.Series) -> bool:
    """Tell whether identifiers are like p01, p02: a few stems and a number from a crowded or short range."""
    parts = (
        identifiers.str.extract_groups(r"^(?<stem>.*?)(?<number>\d{1,15})\D*$").struct.unnest().drop_nulls()
    )
    if 2 * parts.height <= len(identifiers) or 2 * parts["stem"].n_unique() > parts.height + 1:
        return bool((identifiers.str.len_chars() < 6).all())
    numbers = parts["number"].cast(pl.Int64).to_numpy()
    return bool(np.ptp(numbers) * _COUNTER_DENSITY < len(numbers) or numbers.max() < 10**6)
