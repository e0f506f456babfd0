"""The one way from a statistic to a row of the results."""

import math
from typing import Any

import numpy as np

from wearaudit.stats._estimates import Band, Estimate, verdict_of
from wearaudit.stats._limits import Limits
from wearaudit.stats._power import inconclusive_note
from wearaudit.stats._statistic import Statistic


def estimate(
    section: str,
    metric: str,
    measured: Statistic | Limits,
    *,
    band: Band | None = None,
    n_participants: int | None = None,
    note: str | None = None,
    outside: str | None = None,
    undefined: str | None = None,
    **keys: Any,
) -> Estimate:
    """Return the row of a statistic, or of a contrast between statistics.

    Parameters
    ----------
    band
        The accepted range. An inconclusive row says how many more people would settle it.
    n_participants
        By default the people behind the statistic, or behind the first part of a contrast.
    note, outside, undefined
        What the note says of any value, of one whose whole interval is outside the band, and without one.

    Examples
    --------
    >>> from wearaudit.stats import ratio_of_sums
    >>> rate = ratio_of_sums([9, 8, 9, 7, 9, 8], [10] * 6)
    >>> estimate("bias.predictions", "error_rate", rate, band=Band(0, 0.1), outside="It errs often.").note
    'It errs often.'
    """
    limits = measured.limits if isinstance(measured, Statistic) else measured
    if n_participants is None and limits.bases:
        n_participants = len(limits.bases[0].participants)
    keys |= {"n_participants": n_participants, "band": band}
    if not math.isfinite(limits.value):
        return Estimate(section, metric, note=undefined, supports=limits.supports, **keys)
    verdict = verdict_of(limits.interval, band) if band else None
    remark = None
    if band and verdict == "outside":
        keys["p_value"], remark = limits.p_value(band), outside
    elif band and verdict == "inconclusive" and limits.bases:
        everyone = np.concatenate([basis.participants for basis in limits.bases])
        remark = inconclusive_note(limits.interval, band, int(np.count_nonzero(np.bincount(everyone))))
    note = " ".join(filter(None, (note, remark))) or None
    return Estimate(section, metric, *limits.interval, note=note, supports=limits.supports, **keys)
