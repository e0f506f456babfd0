"""How many more people an inconclusive comparison needs."""

from __future__ import annotations

import math

from wearaudit.stats._estimates import Band, Interval

# A study planned so that its interval just clears the band does so half of the time. This factor
# on the number of people, ((1.96 + 0.84) / 1.96) squared, makes that four times in five.
_POWER = 2.04


def participants_needed(interval: Interval, band: Band, n_participants: int) -> float:
    """Return about how many more people would give a verdict, four times in five.

    It supposes that the estimate is the truth and that the new people are like the present ones,
    in the same groups and shares. It is infinite for an estimate on the edge of the band.

    Examples
    --------
    >>> participants_needed(Interval(0.2, 0.0, 0.4), Band(-0.1, 0.1), 40)
    290.0
    """
    points = [math.nan if x is None else x for x in (*interval, *band.ends)]
    if band.log and all(0 < x < math.inf for x in points):
        points = [math.log(x) for x in points]
    value, low, high, floor, ceiling = points
    sides = [(value - low, value - floor), (high - value, ceiling - value)]
    if value > ceiling:
        sides = [(value - low, value - ceiling)]
    elif value < floor:
        sides = [(high - value, floor - value)]
    if not all(room > 1e-12 and math.isfinite(reach) for reach, room in sides):
        return math.inf
    more = max(n_participants * (_POWER * max(reach / room for reach, room in sides) ** 2 - 1), 1)
    step = 10 ** max(math.floor(math.log10(more)) - 1, 0)
    return float(math.ceil(more / step) * step)


def inconclusive_note(interval: Interval, band: Band, n_participants: int) -> str:
    """Return the sentence that tells a small study what would settle a comparison."""
    more = participants_needed(interval, band, n_participants)
    if more <= 1000 * n_participants:
        return f"Inconclusive: about {more:,.0f} more people would settle it, if the estimate holds."
    if interval.high is None or not math.isfinite(interval.high):
        return "Inconclusive: too few people to say how many more would settle it."
    return "Inconclusive: the estimate is on the edge of the band, so more people may not settle it."
