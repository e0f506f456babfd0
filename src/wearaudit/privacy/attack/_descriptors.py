"""Numbers that describe one day of an intraday signal.

Nothing here is fitted: each day is described alone, so that buckets can be described apart and
no test person shapes a bin or a scale. NaN marks a descriptor that a day has no readings for.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Array, Matrix

_QUANTILES = np.array([0, 0.02, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.98, 1])
_CELLS_AT_ONCE = 300_000
# Up to so many, adding slices is faster than a reduction.
_FEW_BINS = 8
# Hours show the routine, 5 minutes the bouts, minutes the cadence, and anything finer the pulse.
_SCALES = (24, 288, 1440)
_CADENCES = np.r_[0:12, 12:60:6, 60:181:5]
_GAP_CLASSES = np.searchsorted([1, 2, 3, 4, 8, 16, 64], np.arange(66))
# Intensity runs over 7 states in steps this fine, and a little beyond. One more level is an absent reading.
_LEVELS_A_STATE, _N_LEVELS = 40, 257


def describe(grid: Matrix, *, count: bool) -> Matrix:
    """Return a row of descriptors for each row of `grid`, a day in equal bins with NaN where absent.

    Examples
    --------
    >>> day = np.arange(24, dtype=np.float32)
    >>> first, second = describe(np.stack([day, day]), count=True)
    >>> np.array_equal(first, second, equal_nan=True)
    True
    """
    at_once = max(_CELLS_AT_ONCE // grid.shape[1], 1)
    blank = np.full((1, grid.shape[1]), np.nan, np.float32)
    chunks = [grid[start : start + at_once] for start in range(0, len(grid), at_once)] or [blank]
    with np.errstate(divide="ignore", invalid="ignore"):
        rows = [np.column_stack(list(_descriptors(chunk, count))).astype(np.float32) for chunk in chunks]
    described = np.concatenate(rows)[: len(grid)]
    described[np.isinf(described)] = np.nan
    return described


def coarsen(grid: Matrix, n_bins: int, *, count: bool) -> Matrix:
    """Merge the bins of each day into at most `n_bins`, scaling counts up over absent bins."""
    if grid.shape[1] <= n_bins:
        return grid
    n_bins = max(size for size in range(1, n_bins + 1) if grid.shape[1] % size == 0)
    width = grid.shape[1] // n_bins
    with np.errstate(invalid="ignore"):
        return _mean(grid.reshape(len(grid), n_bins, width)) * np.float32(width if count else 1)


def _descriptors(grid: Matrix, count: bool) -> Iterator[NDArray[np.floating]]:
    if count:
        grid = np.maximum(grid, 0)
    hours = coarsen(grid, 24, count=count)
    yield coarsen(np.isfinite(grid).astype(np.float32), 24, count=False)
    if count:
        filled = np.nan_to_num(hours)
        yield from (np.log1p(filled), np.sqrt(filled), (hours == 0).astype(np.float32))
        yield from _routine(np.fmax(grid, 0))
    else:
        yield hours
    yield from _sampling(np.log1p(grid) if count else grid)
    coarser = [coarsen(grid, n_bins, count=count) for n_bins in _SCALES if n_bins < grid.shape[1]]
    for values in (*coarser, grid):
        n_bins = values.shape[1]
        levels = np.log1p(values) if count else values
        quantiles = _quantiles(np.where(values > 0, levels, np.nan) if count else levels, _QUANTILES)
        yield quantiles
        yield from _changes(levels)
        if n_bins <= 1440:
            yield from _states(levels, quantiles, count)
        else:
            levels = _bridge(levels, 5)
        yield from _texture(levels, quantiles)
        if count and n_bins == 1440:
            yield from _cadence(values)


def _routine(counts: Matrix) -> Iterator[Matrix]:
    """When in the day the activity happens."""
    active = (counts > 0).astype(np.float32)
    for amounts in (counts, active):
        done = amounts.cumsum(axis=1)
        for share in (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99):
            yield _n_true(done < share * done[:, -1:]) / done.shape[1]
    if counts.shape[1] > 48:
        yield np.sqrt(coarsen(active, 48, count=False))


def _sampling(levels: Matrix) -> Iterator[Matrix]:
    """How far apart successive readings lie, in time and in value: the habits of wearer and device."""
    known = np.isfinite(levels)
    cells, n_readings = np.flatnonzero(known), _n_true(known)
    steps = np.diff(levels.take(cells), prepend=np.float32(0))
    octave = np.clip(np.frexp(steps)[1] + 3, 1, 9)
    day = np.repeat(np.arange(len(levels)), n_readings)
    # A day's first reading follows nothing, and is counted in a further day that is dropped.
    day[(n_readings.cumsum() - n_readings)[n_readings > 0]] = len(levels)
    gaps, moves = _GAP_CLASSES.take(np.diff(cells, prepend=0), mode="clip"), 9 + np.sign(steps) * octave
    totals = np.bincount((day * 8 + gaps) * 19 + moves.astype(np.int8), minlength=(len(levels) + 1) * 8 * 19)
    totals = totals.reshape(-1, 8, 19)[:-1]
    yield from (_root_shares(totals.sum(axis=2)), _root_shares(totals.sum(axis=1)))


def _changes(levels: Matrix) -> Iterator[NDArray[np.floating]]:
    """Size, skew and direction of the differences at several lags."""
    spread = np.sqrt(_mean((levels - _mean(levels)[:, None]) ** 2))
    for lag in (1, 2, 4, 8):
        steps = levels[:, lag:] - levels[:, :-lag]
        known = np.isfinite(steps)
        np.copyto(steps, 0, where=~known)
        n_known = _n_true(known)
        size = np.einsum("ij->i", np.abs(steps)) / n_known
        yield from (size, size / spread, np.sqrt(np.vecdot(steps, steps) / n_known))
        yield np.cbrt(np.vecdot(steps * steps, steps) / n_known)
        yield from (_n_true(steps > 0) / n_known, 1 - _n_true(steps != 0) / n_known)


def _states(levels: Matrix, quantiles: Matrix, count: bool) -> Iterator[Matrix]:
    """Time spent at each intensity: in all, by part of the day, and after each other intensity."""
    n_days, n_bins = levels.shape
    if count:
        # A brisk 130 a minute, kept up for at most 40 minutes of a bin, is the top state.
        intensity = levels / np.float32(math.log1p(130 * min(1440 / n_bins, 40)))
        position = np.where(levels > 0, np.maximum(1 + 5 * (intensity - 0.35) / 0.65, 1), levels)
    else:
        low, high = quantiles[:, 1:2], quantiles[:, -2:-1]
        position = 5 * (levels - low) / np.maximum(high - low, np.float32(1e-6))
    level = np.fmin(np.clip(position * _LEVELS_A_STATE + 0.5, 0, _N_LEVELS - 1), _N_LEVELS).astype(np.intp)
    finer = _totals(level, _N_LEVELS + 1).astype(np.float32)[:, None] @ _memberships(
        17, _LEVELS_A_STATE / 2.5
    )
    yield np.sqrt(finer[:, 0, :-1] / _n_true(np.isfinite(levels))[:, None])
    states = _memberships(7, _LEVELS_A_STATE).take(level, axis=0)
    yield np.sqrt(states[:, 1:].transpose(0, 2, 1) @ states[:, :-1] / n_bins).reshape(n_days, -1)
    if n_bins != 288:
        by_part = states.reshape(n_days, math.gcd(n_bins, 8), -1, 8)
        width = by_part.shape[2]
        yield np.sqrt(np.full(width, 1 / width, np.float32) @ by_part).reshape(n_days, -1)


def _texture(levels: Matrix, quantiles: Matrix) -> Iterator[Matrix]:
    """Roughness and rhythm that do not depend on when, or how long, the device was worn."""
    steps, middle = np.diff(levels, axis=1), (levels[:, 1:] + levels[:, :-1]) / 2
    known = np.isfinite(steps)
    steps = np.where(known, steps, 0)
    quarter, size = sum((middle > quantiles[:, [at]]).view(np.int8) for at in (3, 5, 7)), np.abs(steps)
    for at in range(4):
        inside = known & (quarter == at)
        yield np.log(np.einsum("ij,ij->i", size, inside) / _n_true(inside) + 0.01)
    moves = np.sign(steps).astype(np.int8) + 1
    patterns = moves[:, :-2] + 3 * moves[:, 1:-1] + 9 * moves[:, 2:]
    whole = known[:, :-2] & known[:, 1:-1] & known[:, 2:]
    yield _root_shares(_totals((patterns + 1) * whole, 28)[:, 1:])
    if levels.shape[1] > 24:
        energy = np.vecdot(steps, steps)
        for lag in (1, 2, 3, 4, 6, 8, 12):
            yield np.vecdot(steps[:, lag:], steps[:, :-lag]) / energy


def _cadence(minutes: Matrix) -> Iterator[Matrix]:
    """Counts a minute in fine bins: a person's walking pace hardly changes from day to day."""
    cells, size = np.flatnonzero(minutes > 0), len(_CADENCES) + 1
    position = np.interp(minutes.take(cells), _CADENCES, np.arange(len(_CADENCES)))
    # Each reading is shared between the two nearest cadences.
    lower = position.astype(np.intp)
    cells = cells // minutes.shape[1] * size + lower
    passed_on = np.bincount(cells, position - lower, len(minutes) * size)
    totals = np.bincount(cells, minlength=len(passed_on)) - passed_on + np.roll(passed_on, 1)
    yield _root_shares(totals.reshape(-1, size)[:, 1:-1])
    steady = (np.abs(np.diff(minutes, axis=1)) < 0.1 * minutes[:, 1:]) & (minutes[:, 1:] > 60)
    yield _quantiles(np.where(steady, minutes[:, 1:], np.nan), np.array([0.1, 0.5, 0.9]))
    yield np.sort(np.fmax(minutes, 0), axis=1)[:, [-1, -2, -3, -5, -10, -20, -30, -60]]


def _n_true(marks: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Count each row's marks. Packing them first is several times as fast as a sum."""
    return np.asarray(np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1, dtype=np.intp))


def _mean(values: Matrix) -> Matrix:
    known = np.isfinite(values)
    if known.all():
        return _sum(values) / np.float32(values.shape[-1])
    return np.asarray(_sum(np.where(known, values, 0)) / _sum(known.astype(np.float32)))


def _sum(values: Matrix) -> Matrix:
    """Sum the last axis. A product with ones would round a day's sum by its place, and so by its bucket."""
    if values.shape[-1] > _FEW_BINS:
        return np.asarray(np.einsum("...i->...", values, dtype=np.float32))
    return np.asarray(sum(np.moveaxis(values, -1, 0)), np.float32)


def _quantiles(values: Matrix, shares: NDArray[np.float64]) -> Matrix:
    at = np.outer(np.maximum(_n_true(np.isfinite(values)) - 1, 0), shares).round().astype(np.intp)
    return np.take_along_axis(np.sort(values, axis=1), at, axis=1)


@cache
def _memberships(n_states: int, levels_a_state: float) -> Matrix:
    """Return ``[level, state]``. A level is shared by two states, and an absent reading has a last one."""
    position = np.append(np.minimum(np.arange(_N_LEVELS) / levels_a_state, n_states - 1), n_states)
    return np.asarray(np.maximum(1 - np.abs(position[:, None] - np.arange(n_states + 1)), 0), np.float32)


def _totals(classes: NDArray[np.integer], n_classes: int) -> NDArray[np.intp]:
    """Count each day's bins of each class."""
    cells = classes + n_classes * np.arange(len(classes))[:, None]
    return np.bincount(cells.ravel(), minlength=n_classes * len(classes)).reshape(-1, n_classes)


def _root_shares(totals: Array) -> Matrix:
    """Square roots of each class's share of a day, whose noise is the same for rare and common classes."""
    return np.asarray(np.sqrt(totals / totals.sum(axis=1, keepdims=True)), np.float32)


def _bridge(levels: Matrix, reach: int) -> Matrix:
    """Hold each reading over the few bins until the next, as devices sample less often than the grid."""
    last = np.maximum.accumulate(np.where(np.isfinite(levels), np.arange(levels.shape[1]), 0), axis=1)
    near = np.arange(levels.shape[1]) - last <= reach
    return np.where(near, np.take_along_axis(levels, last, axis=1), np.nan)
