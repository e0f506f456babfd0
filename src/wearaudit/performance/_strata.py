"""How well a score orders rows that are alike: those of one stratum, or of one participant."""

import numpy as np

from wearaudit._arrays import Codes, Floats, Numbers
from wearaudit.performance._scored import Scored
from wearaudit.stats import Statistic, effective_participants, ratio_of_sums


class StratumRanks:
    """The place of each row's score among those of its stratum.

    Examples
    --------
    >>> StratumRanks(np.array([3.0, 1.0, 5.0, 5.0]), np.array([0, 0, 1, 1])).share_below(np.ones(4)).tolist()
    [0.75, 0.25, 0.5, 0.5]
    """

    def __init__(self, score: Numbers, stratum: Codes) -> None:
        rank = np.unique(score, return_inverse=True)[1]
        self._stratum = stratum
        levels, self._level = np.unique(stratum.astype(np.int64) * len(score) + rank, return_inverse=True)
        self._stratum_of_level = levels // max(len(score), 1)

    def share_below(self, weight: Numbers) -> Floats:
        """Return the share of its stratum's `weight` that each row outscores, ties counting half, or NaN."""
        at_level, totals = np.bincount(self._level, weight), np.bincount(self._stratum, weight)
        below = at_level.cumsum() - at_level / 2 - (totals.cumsum() - totals)[self._stratum_of_level]
        shares = below / np.where(totals > 0, totals, np.nan)[self._stratum_of_level]
        return np.asarray(np.clip(shares, 0, 1)[self._level], np.float64)


def adjusted_auroc(scored: Scored, stratum: Codes, min_group: int) -> Statistic:
    """Return the chance that a positive row outscores a negative row of its own stratum.

    This is the covariate-adjusted AUROC of Janes and Pepe (2008). Strata with one label do not count.
    """
    in_stratum = [np.bincount(stratum, scored.weight * side) for side in (scored.label, ~scored.label)]
    mixed = ((in_stratum[0] > 0) & (in_stratum[1] > 0))[stratum]
    if not (rows := scored.take(mixed)).supports(min_group):
        return scored.undefined()
    stratum = stratum[mixed]
    positive, negative = rows.weight * rows.label, rows.weight * ~rows.label
    ranks = StratumRanks(rows.score, stratum)
    outranks, outranked = ranks.share_below(negative), 1 - ranks.share_below(positive)
    value = float(np.clip(positive @ outranks / positive.sum(), 0, 1))
    positives, negatives = rows.by_participant(rows.label), rows.by_participant(~rows.label)
    effective = min(effective_participants(positives), effective_participants(negatives))

    # Without a participant, the stratum's other negative rows take the weight of theirs.
    cell = np.unique(stratum.astype(np.int64) * len(positives) + rows.participant, return_inverse=True)[1]
    others = in_stratum[1][stratum] - np.bincount(cell, negative)[cell]
    stratum_auroc = np.bincount(stratum, positive * outranks)[stratum] / in_stratum[0][stratum]
    pull = (outranked - stratum_auroc) * in_stratum[0][stratum] / np.where(others > 1e-9, others, np.inf)
    moves = np.bincount(rows.participant, positive * (outranks - value) + negative * pull)
    rest = positives.sum() - positives
    participants = np.flatnonzero(positives + negatives)
    return Statistic(
        value, (moves / np.where(rest > 0, rest, np.inf))[participants], participants, effective, "share"
    )


def within_person_auroc(scored: Scored) -> Statistic:
    """Return the mean of each participant's own AUROC, over those who have both labels.

    It is 0.5 for a score that tells participants apart but not their days (Saeb et al., 2017).

    Examples
    --------
    >>> days = Scored.of([0, 0, 1, 1], [False, True, False, True], [0.1, 0.2, 0.9, 0.8])
    >>> within_person_auroc(days).value
    0.5
    """
    positives, negatives = scored.by_participant(scored.label), scored.by_participant(~scored.label)
    mixed = (positives > 0) & (negatives > 0)
    if not mixed.any():
        return Statistic.undefined(np.flatnonzero(mixed))
    outranks = StratumRanks(scored.score, scored.participant).share_below(scored.weight * ~scored.label)
    own = scored.by_participant(np.nan_to_num(outranks) * scored.label) / np.where(mixed, positives, np.inf)
    # A score that never moves within anyone gives exactly 0.5, which more participants would not change.
    is_still = np.allclose(outranks[mixed[scored.participant]], 0.5)
    return ratio_of_sums(own, mixed, scale="real" if is_still else "share")
