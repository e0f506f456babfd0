"""Risk against the number of people released: exact up to the cohort's size, extrapolated beyond it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtri

from wearaudit._arrays import Floats
from wearaudit.privacy._outcome import BEST, AttackOutcome, chance
from wearaudit.privacy.attack import Ranks
from wearaudit.stats import Estimate, Row, Skipped, estimate

SECTION = "privacy.gallery_size"
_FEWEST_PARTICIPANTS = 24
_TOLERANCE = 0.05
_NORMAL_QUANTILES = ndtri((np.arange(2000) + 0.5) / 2000)


def gallery_size_rows(outcome: AttackOutcome) -> Iterator[Row]:
    """Yield the best attacker's top-1 accuracy from its longest probes, in galleries of several sizes."""
    days = outcome.lengths[-1]
    ranks = outcome.ranks[BEST, days]
    total = ranks.n_gallery
    keys: dict[str, Any] = {"signal": outcome.signal, "variant": outcome.threat, "days": days}
    sizes = [size * 10**power for power in range(6) for size in (2, 5, 10)]
    for size in [*(size for size in sizes if size < total), total]:
        point: dict[str, Any] = {**keys, "condition": f"gallery={size}", "position": size}
        yield estimate(SECTION, "top1_accuracy", ranks.top1_among(size), model=BEST, **point)
        yield chance(SECTION, "top1_accuracy", 1 / size, outcome.participants.len(), **point)
    for row in _extrapolated(ranks, outcome):
        yield (
            replace(row, signal=outcome.signal, variant=outcome.threat, days=days)
            if isinstance(row, Estimate)
            else row
        )


def _extrapolated(ranks: Ranks, outcome: AttackOutcome) -> Iterator[Row]:
    """Extend the curve no further than a trial on the cohort itself shows that it can be."""
    total, measured = ranks.n_gallery, ranks.top(1)
    if total < _FEWEST_PARTICIPANTS or measured.value in (0, 1):
        return
    reach = 10 if total >= 200 else 4
    error = float(extrapolate(ranks, total // reach, total)[0] - measured.value)
    trial = f"from {total // reach:,} people to {total:,} it was off by {100 * error:+.1f} points"
    if abs(error) > _TOLERANCE:
        threat = outcome.threat.replace("_", "-")
        reason = f"The {threat} risk of '{outcome.signal}' is not extrapolated: {trial}."
        yield Skipped(SECTION, reason, "Audit a cohort nearer the size of the release.")
        return
    for size in (2 * total, reach * total):
        value, low, high = extrapolate(ranks, total, size)
        yield Estimate(
            SECTION,
            "extrapolated_top1_accuracy",
            value,
            max(low - abs(error), 0),
            min(high + abs(error), 1),
            n_participants=measured.n_participants,
            model=BEST,
            condition=f"gallery={size}",
            position=size,
            note=f"Extrapolated, not measured. Tried on this cohort, {trial}.",
        )


def extrapolate(ranks: Ranks, known: int, size: int) -> Floats:
    """Predict the top-1 accuracy among `size` people, and its limits, from galleries of at most `known`.

    Rivals' scores are taken as standard normal, and the owner's as normal with the mean and spread
    that give the measured accuracy at two sizes. That is exact for an attacker who guesses.
    """
    small = max(known // 4, 2)
    value, low, high = np.array(ranks.top1_among(known).interval, np.float64)
    at_small = ranks.top1_among(small).value

    def mean_for(accuracy: float, spread: float) -> float:
        return _root(lambda mean: _accuracy(mean, spread, known) - accuracy, -30, 30)

    spread = _root(lambda spread: at_small - _accuracy(mean_for(value, spread), spread, small), 0.2, 8)
    return np.array([_accuracy(mean_for(accuracy, spread), spread, size) for accuracy in (value, low, high)])


def _accuracy(mean: float, spread: float, size: int) -> float:
    """Return the probability that the owner's score beats those of all rivals."""
    return float(np.exp((size - 1) * log_ndtr(mean + spread * _NORMAL_QUANTILES)).mean())


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Return where a rising function is 0, or the nearest end of the range."""
    if rising(low) >= 0:
        return low
    return high if rising(high) <= 0 else float(brentq(rising, low, high, xtol=1e-4))
