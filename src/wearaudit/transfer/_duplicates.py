"""Finding people who are in two studies, or twice in one, by their recordings or by their identifiers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement

import numpy as np
import polars as pl

from wearaudit.cohort import DAY_KEYS
from wearaudit.stats import Band, Estimate, wilson_interval
from wearaudit.transfer._copies import copies
from wearaudit.transfer._scored import Codes
from wearaudit.transfer._study import Study

# Identifiers whose numbers fill this much of their range were counted out, and repeat between studies.
_COUNTER_DENSITY = 0.01
# Someone may be in every study, and this many times more.
_SPARE_HOLDERS = 3

Duplicates = Mapping[tuple[str, str], Codes]


def find_duplicates(studies: Sequence[Study]) -> Duplicates:
    """Return, for each source and target, the codes of the target's people who are also in the source.

    Where the two are one study, these are the shorter records of people who are in it twice.
    """
    signals = {signal for study in studies for signal in study.signals}
    matches = [_same_values(studies, signal) for signal in signals]
    matches += [_same_identifiers(*pair) for pair in combinations(studies, 2)]
    pairs = np.vstack([np.empty((0, 2), dtype=np.intp), *matches])
    homes = np.searchsorted([study.first_code for study in studies], pairs, side="right") - 1
    found = {}
    for (here, first), (there, second) in combinations_with_replacement(enumerate(studies), 2):
        codes = pairs[(homes == (here, there)).all(axis=1)]
        if first is second:
            n_days = np.bincount(first.days["participant"].to_numpy())[codes]
            found[first.name, first.name] = np.unique(np.where(n_days[:, 0] < n_days[:, 1], *codes.T))
        else:
            found[second.name, first.name], found[first.name, second.name] = map(np.unique, codes.T)
    return found


def without_repeats(study: Study, duplicates: Duplicates) -> Study:
    """Leave out people's second records, which would be tested by a model that has seen the first."""
    repeats = duplicates[study.name, study.name]
    if not len(repeats):
        return study
    kept = ~np.isin(study.days["participant"].to_numpy(), repeats)
    timeline = replace(study.timeline, places=study.timeline.places[kept])
    return replace(study, days=study.days.filter(kept), timeline=timeline)


def _same_values(studies: Sequence[Study], signal: str) -> Codes:
    """Return a row with the two codes, in rising order, of each person whose values occur twice."""
    records = [
        study.days.select(*DAY_KEYS, signal).drop_nulls() for study in studies if signal in study.signals
    ]
    columns = (column.to_numpy() for column in pl.concat(records))
    return copies(*columns, most_holders=len(records) + _SPARE_HOLDERS)


def _same_identifiers(first: Study, second: Study) -> Codes:
    """Return a row for each person named in both studies, with their code in each."""
    names = [study.people["participant"] for study in (first, second)]
    if any(map(_is_counter, names)):
        return np.empty((0, 2), dtype=np.intp)
    _, *rows = np.intersect1d(names[0], names[1], assume_unique=True, return_indices=True)
    return np.column_stack([rows[0] + first.first_code, rows[1] + second.first_code])


def _is_counter(identifiers: pl.Series) -> bool:
    """Tell whether identifiers are like p01, p02: a few stems and a number from a crowded or short range."""
    parts = (
        identifiers.str.extract_groups(r"^(?<stem>.*?)(?<number>\d{1,15})\D*$").struct.unnest().drop_nulls()
    )
    if 2 * parts.height <= len(identifiers) or 2 * parts["stem"].n_unique() > parts.height + 1:
        return bool((identifiers.str.len_chars() < 6).all())
    numbers = parts["number"].cast(pl.Int64).to_numpy()
    return bool(np.ptp(numbers) * _COUNTER_DENSITY < len(numbers) or numbers.max() < 10**6)


def duplicate_rows(studies: Sequence[Study], duplicates: Duplicates) -> Iterator[Estimate]:
    """Yield the share of each target's people who are also in each source, and of any who repeat."""
    by_name = {study.name: study for study in studies}
    for (source, target), codes in sorted(duplicates.items()):
        if source == target and not len(codes):
            continue
        n_participants = by_name[target].people.height
        row = Estimate(
            "transfer.duplicates",
            "duplicate_share",
            *wilson_interval(len(codes), n_participants),
            n_participants=n_participants,
            study=source,
            target=target,
        )
        if len(codes):
            note = (
                f"Some people are in {target} twice. The illness models leave out their shorter records."
                if source == target
                else f"Some people of {target} are also in {source}, and were kept out of its tests."
            )
            row = replace(row, band=Band(None, 0.0), note=note)
        yield row.noted(by_name[source].note).noted(by_name[target].note if target != source else None)
