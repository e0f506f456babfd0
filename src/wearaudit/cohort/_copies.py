"""People whose values of one signal are another's, under any identifier and any dates."""

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 100_000

# Two runs this unlikely do not meet by chance, even among millions of runs.
_EQUAL_BITS = 64
_SHORTEST_RUN, _LONGEST_RUN = 4, 60
_LARGEST_CHANGE = 2**15

# Strangers share seasons, weekdays and holidays, so no length of record makes up for a lower correlation.
_LEAST_CORRELATION = 0.9
# Beyond the bits that pay for trying every day against every other: about one false match in a million.
_SPARE_BITS = 20
# A rise or a fall tells a little under a bit, so a run this long meets about one other by chance.
_DAYS_PER_BIT = 1.2
_CHANCE_HOLDERS = 8


def copies(participant: Codes, day: Codes, values: Floats, *, most_holders: int) -> Codes:
    """Return a row with the two codes of each pair whose values are equal, rescaled or slightly disturbed.

    Parameters
    ----------
    participant, day, values
        The days that have the signal, sorted.
    most_holders
        What more people than this share is a device's default or a common timetable, not a copy.
    """
    if not len(values):
        return np.empty((0, 2), dtype=np.intp)
    values = values.clip(-1e15, 1e15)
    equal = _distinct(participant[_equal_runs(participant, values, most_holders)])
    rows = _alike_runs(participant, values, most_holders)
    candidates = _distinct(np.column_stack([participant[rows], np.diff(day[rows])]))
    known = set(map(tuple, equal.tolist()))
    needed_bits = 2 * float(np.log2(len(values))) - 1 + _SPARE_BITS
    first_rows = participant.searchsorted(np.arange(participant[-1] + 2))

    def match(first: int, second: int, shift: int) -> bool:
        one, other = (slice(*first_rows[code : code + 2]) for code in (first, second))
        _, at, other_at = np.intersect1d(day[one] + shift, day[other], return_indices=True)
        return _evidence_bits(values[one][at], values[other][other_at]) >= needed_bits

    found = [tuple(row[:2]) in known or match(*row) for row in candidates.tolist()]
    altered = _distinct(candidates[np.array(found, dtype=bool), :2])
    n_partners = np.bincount(altered.ravel())
    return np.vstack([equal, altered[(n_partners[altered] < most_holders).all(axis=1)]])


def _equal_runs(participant: Codes, values: Floats, most_holders: int) -> Codes:
    """Return the pairs of rows from which two people's whole-number values are equal for a telling run.

    A run of recorded days tells when its day-to-day changes are improbable enough: about a week of steps,
    or a month of resting heart rate.
    """
    whole = np.floor(values + 0.5).astype(np.int64)
    changes = np.minimum(np.abs(np.diff(whole, prepend=whole[0])), _LARGEST_CHANGE).astype(np.uint16)
    counts = np.bincount(changes)
    # One bit is for the sign. No change counts for nothing, since idle devices repeat their last value.
    bits = 1 + np.log2((counts.sum() + 1) / (counts + 1))
    bits[0] = 0
    typical = counts @ bits / counts.sum()
    if typical * _LONGEST_RUN < _EQUAL_BITS:
        return np.empty((0, 2), dtype=np.intp)
    length = int(np.clip(np.ceil(_EQUAL_BITS / typical) + 2, _SHORTEST_RUN, _LONGEST_RUN))
    rows = _meetings(participant, whole, length, most_holders)
    evidence = bits[changes].cumsum()
    return np.asarray(rows[evidence[rows[:, 0] + length - 1] - evidence[rows[:, 0]] >= _EQUAL_BITS])


def _alike_runs(participant: Codes, values: Floats, most_holders: int) -> Codes:
    """Return the pairs of rows from which two people's values rise and fall together, in proportion."""
    length = int(np.ceil(_DAYS_PER_BIT * np.log2(len(values) + 1)))
    # A person's first change is from another's last day, and is left out.
    later = np.flatnonzero(participant[1:] == participant[:-1]) + 1
    changes = values[later] - values[later - 1]
    rows = _meetings(participant[later], changes > 0, length, most_holders + _CHANCE_HOLDERS)

    def close(pairs: Codes) -> NDArray[np.bool_]:
        runs = sliding_window_view(changes, length)[pairs].astype(np.float64)
        sizes = np.sqrt(np.einsum("ijk,ijk->ij", runs, runs)).prod(axis=1)
        return np.asarray(np.einsum("ik,ik->i", runs[:, 0], runs[:, 1]) > _LEAST_CORRELATION * sizes)

    if not len(rows):
        return rows
    return later[np.vstack([pairs[close(pairs)] for pairs in np.array_split(rows, len(rows) // _CHUNK + 1)])]


def _meetings(
    participant: Codes, symbols: NDArray[np.int64 | np.bool_], length: int, most_runs: int
) -> Codes:
    """Return the pairs of rows at which two people start one run of symbols, unless that run is common."""
    n_runs = max(len(symbols) - length + 1, 0)
    run = np.zeros(n_runs, dtype=np.uint64)
    for offset in range(length):
        run += symbols[offset : offset + n_runs].view(f"u{symbols.itemsize}")
        run *= _MIXER
    # Sorting hashes with the row in their lowest bits is several times faster than a join or an argsort.
    row_mask = np.uint64(2 ** n_runs.bit_length() - 1)
    keys = run & ~row_mask | np.arange(n_runs, dtype=np.uint64)
    keys = np.sort(keys[participant[:n_runs] == participant[length - 1 :][:n_runs]])
    edges = np.flatnonzero(np.diff(keys[1:] ^ keys[:-1] <= row_mask, prepend=False, append=False))
    starts, sizes = edges[::2], edges[1::2] - edges[::2] + 1
    places = [
        (starts[sizes == size, None, None] + np.column_stack(np.triu_indices(size, 1))).reshape(-1, 2)
        for size in range(2, most_runs + 1)
    ]
    rows = (keys[np.vstack(places)] & row_mask).astype(np.intp)
    first, second = rows.T
    return np.asarray(rows[(run[first] == run[second]) & (participant[first] != participant[second])])


def _evidence_bits(first: Floats, second: Floats) -> float:
    """Return about how improbable it is, in bits, that two strangers' changes rank as alike as these.

    Ranks keep one extreme day from deciding. Days are not independent: how alike the records are when
    misaligned gives the number of independent days that they are worth, which is small for smooth or
    weekly ones. Coarse records are worth no more days than they have distinct changes.
    """
    ranks, n_distinct = [], []
    for values in (first, second):
        _, tie, counts = np.unique(np.diff(values), return_inverse=True, return_counts=True)
        if len(counts) < _SHORTEST_RUN:
            return 0.0
        centred = (counts.cumsum() - (counts + len(tie)) / 2)[tie]
        ranks.append(centred / np.linalg.norm(centred))
        n_distinct.append(len(counts))
    n_changes = len(ranks[0])
    aligned, *misaligned = np.fft.irfft(np.fft.rfft(ranks[0]) * np.fft.rfft(ranks[1]).conj(), n_changes)
    if aligned < _LEAST_CORRELATION:
        return 0.0
    n_independent = min(1 / np.mean(np.square(misaligned)), *n_distinct)
    # Equal ranks are hardly stronger evidence than ranks with one pair swapped.
    unexplained = max(1 - aligned**2, 24 / n_changes**3)
    return float((n_independent - 2) / 2 * -np.log2(unexplained))


def _distinct(rows: Codes) -> Codes:
    return np.asarray(pl.from_numpy(rows, orient="row").unique().to_numpy(), dtype=np.intp)
