"""How closely predicted numbers follow the true ones, or a device its reference."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import chdtri

from wearaudit._arrays import Floats, Numbers
from wearaudit.performance._scored import Scored, count_participants
from wearaudit.stats import LEVELS, Limits, Statistic, ratio_of_sums

_NORMAL_RANGE = 1.96
_MOST_RANGES = 8


def r2_limits(unexplained: Statistic) -> Limits:
    """Return R2 with the limits of the unexplained share, which respect its long upper tail."""
    return unexplained.limits.through(lambda share: 1 - share)


def correlation(scored: Scored, n_fitted: int = 0) -> Limits:
    """Return Pearson's correlation of score and label, with limits on the scale of Fisher (1921).

    `n_fitted` counts the terms that were taken out of both, each of which costs a participant's worth.
    """

    def fisher(product: Any, x: Any, y: Any, xx: Any, yy: Any, count: Any) -> Any:
        spreads = np.sqrt((xx - x**2 / count) * (yy - y**2 / count))
        return np.arctanh(np.clip((product - x * y / count) / spreads, -1 + 1e-12, 1 - 1e-12))

    def of_repeat(rows: Scored) -> Statistic:
        x, y = _centred(rows.score, rows), _centred(rows.label, rows)
        return rows.jackknife(
            fisher, *map(rows.by_participant, (x * y, x, y, x**2, y**2)), rows.by_participant(1.0)
        )

    found = scored.across(of_repeat)
    return replace(found, effective=found.effective - n_fitted).limits.through(np.tanh)


def within_person_correlation(scored: Scored) -> Limits:
    """Return the correlation of score and label about each participant's means (Bland and Altman, 1995)."""

    def about_own_mean(values: Numbers) -> Floats:
        means = scored.by_participant(values) / np.maximum(scored.by_participant(1.0), 1e-300)
        deviations = values - means[scored.participant]
        return np.where(np.abs(deviations) > 1e-9 * np.abs(values), deviations, 0.0)

    label, score, *repeats = map(about_own_mean, (scored.label, scored.score, *scored.repeats))
    changes = replace(scored, label=label, score=score, repeats=tuple(repeats))
    changes = changes.take((changes.by_participant(changes.label != 0) > 0)[scored.participant])
    if not len(changes.label):
        return changes.undefined().limits
    if not changes.score.any():
        return changes.mean(changes.score).limits
    return correlation(changes)


def limits_of_agreement(scored: Scored) -> tuple[Limits, Limits]:
    """Return the range that holds 95% of errors, prediction less label, with a participant's rows alike.

    The variance adds that between participants to that within them (Bland and Altman, 2007, for a true
    value that varies). Each limit's interval joins those of the mean and the spread (Zou, 2013).
    """
    scored = scored.reweighted(np.array(1 / scored.weight.mean()))
    errors = scored.score - scored.label
    mean, variance = scored.mean(errors).limits, _variance(scored, _centred(errors, scored))
    spread = variance.through(lambda square: _NORMAL_RANGE * np.sqrt(square))
    if math.isnan(spread.value):
        return spread, spread

    def limit(side: Limits) -> Limits:
        value = mean.value + side.value
        below, above = (
            np.hypot(mean.value - first, side.value - second)
            for first, second in ((mean.low, side.low), (mean.high, side.high))
        )
        return Limits(value, value - below, value + above, mean.bases)

    return limit(spread.through(np.negative)), limit(spread)


def _variance(scored: Scored, errors: Floats) -> Limits:
    """Return the variance of one error, by the one-way analysis of variance."""

    def parts(
        squares: Any, between: Any, total: Any, count: Any, pairs: Any, rows: Any, participants: Any
    ) -> Any:
        usual_count = (count - pairs / count) / (participants - 1)
        among = (between - total**2 / count) / (participants - 1) / usual_count
        within = (squares - between) / np.maximum(rows - participants, 1) * rows / count
        return np.maximum(among, 0), np.maximum(within * (1 - 1 / usual_count), 0)

    total, count = scored.by_participant(errors), scored.by_participant(1.0)
    rows = np.bincount(scored.participant) * 1.0
    between = total**2 / np.maximum(count, 1e-300)
    sums: list[Any] = [
        scored.by_participant(errors**2),
        between,
        total,
        count,
        count**2,
        rows,
        (count > 0) * 1.0,
    ]
    found = scored.jackknife(lambda *totals: sum(parts(*totals)), *sums, scale="positive")
    if not found.value > 0:
        return found.limits
    # A few participants often show too little of their own spread, so normal theory sets a floor.
    among, within = parts(*(each.sum() for each in sums))
    repeats = max(rows.sum() - found.n_participants, 1)
    degrees = max(found.value**2 / (among**2 / max(found.effective - 1, 1) + within**2 / repeats), 1)
    low, high = (found.value * degrees / chdtri(degrees, tail) for tail in (LEVELS / 2, 1 - LEVELS / 2))
    seen = found.limits
    return replace(seen, low=np.minimum(seen.low, low), high=np.maximum(seen.high, high))


def ranges_of_size(scored: Scored, min_group: int) -> Iterator[tuple[float, Scored]]:
    """Divide the rows by the mean of label and prediction, the horizontal axis of a Bland-Altman plot."""
    size = (scored.score + scored.label) / 2
    n_ranges = min(_MOST_RANGES, len(size) // 20)
    place = np.searchsorted(np.quantile(size, np.linspace(0, 1, n_ranges + 1)[1:-1]), size)
    for at in np.unique(place) if n_ranges > 1 else ():
        rows = scored.take(place == at)
        if count_participants(rows.participant) >= min_group:
            yield (
                ratio_of_sums(
                    rows.by_participant(size[place == at]), rows.by_participant(1.0), scale="real"
                ).value,
                rows,
            )


def _centred(values: Numbers, scored: Scored) -> Floats:
    """Remove the mean, so that sums of squares keep their precision."""
    return np.asarray(values - scored.mean(values).value, np.float64)
