"""AUROC and average precision, with intervals that treat people as the independent units."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from wearaudit._arrays import Codes, Floats
from wearaudit.stats._statistic import Statistic, effective_participants, without_each
from wearaudit.stats._support import Support


class _Ranked(NamedTuple):
    """Rows from the highest score down. ``tie`` numbers the distinct scores in that order."""

    participant: Codes
    tie: Codes
    positive: Floats
    negative: Floats

    def by_tie(self, values: Floats) -> Floats:
        return np.bincount(self.tie, values).astype(np.float64, copy=False)

    def by_participant(self, values: Floats) -> Floats:
        return np.bincount(self.participant, values).astype(np.float64, copy=False)

    def totals(self) -> tuple[Floats, Floats, Codes]:
        """Return each person's weight of positive and of negative rows, and the people who have any."""
        positives, negatives = self.by_participant(self.positive), self.by_participant(self.negative)
        return positives, negatives, np.flatnonzero(positives + negatives)


def _rank(label: ArrayLike, score: ArrayLike, participant: ArrayLike, weight: ArrayLike | None) -> _Ranked:
    scores = np.asarray(score, np.float64)
    weights = np.ones(len(scores)) if weight is None else np.asarray(weight, np.float64)
    order = np.flatnonzero(~np.isnan(scores) & (weights > 0))
    if not (scores[1:] <= scores[:-1]).all():
        order = order[np.argsort(-scores[order])]
    scores, weights = scores[order], weights[order]
    tie = np.zeros(len(order), np.intp)
    np.cumsum(scores[1:] != scores[:-1], out=tie[1:])
    positive = weights * (np.asarray(label)[order] == 1)
    return _Ranked(np.asarray(participant, np.intp)[order], tie, positive, weights - positive)


def auroc(
    label: ArrayLike, score: ArrayLike, participant_codes: ArrayLike, weight: ArrayLike | None = None
) -> Statistic:
    """Return the chance that a positive row outscores a negative one, ties counting half.

    It is undefined without both labels. Rows without a score are left out. With one row a person
    the variance is that of DeLong et al. (1988); with several, that of Obuchowski (1997).

    Examples
    --------
    >>> auroc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], [0, 1, 2, 3]).value
    0.75
    """
    rows = _rank(label, score, participant_codes, weight)
    positives, negatives, participants = rows.totals()
    if not positives.any() or not negatives.any():
        return Statistic.undefined(participants)
    hits, alarms = rows.by_tie(rows.positive), rows.by_tie(rows.negative)
    outranks = 1 - (alarms.cumsum() - alarms / 2) / alarms.sum()
    outranked = (hits.cumsum() - hits / 2) / hits.sum()
    value = float(np.clip(hits @ outranks / hits.sum(), 0, 1))
    influence = without_each(
        rows.by_participant(rows.positive * (outranks[rows.tie] - value)), positives
    ) + without_each(rows.by_participant(rows.negative * (outranked[rows.tie] - value)), negatives)
    effective = min(effective_participants(positives), effective_participants(negatives))
    return _share(value, influence[participants], participants, effective, positives, negatives)


def average_precision(
    label: ArrayLike, score: ArrayLike, participant_codes: ArrayLike, weight: ArrayLike | None = None
) -> Statistic:
    """Return the mean, over positive rows, of the precision at that row's score.

    It is undefined without both labels. Rows without a score are left out.

    Examples
    --------
    >>> round(average_precision([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], [0, 1, 2, 3]).value, 3)
    0.833
    """
    rows = _rank(label, score, participant_codes, weight)
    positives, negatives, participants = rows.totals()
    if not positives.any() or not negatives.any():
        return Statistic.undefined(participants)
    hits = rows.by_tie(rows.positive)
    flagged = (hits + rows.by_tie(rows.negative)).cumsum()
    precision = hits.cumsum() / flagged
    value = float(np.clip(hits @ precision / hits.sum(), 0, 1))
    # A row also moves the precision at its own score and at every lower one.
    gain = (hits * (1 - precision) / flagged)[::-1].cumsum()[::-1]
    loss = (hits * precision / flagged)[::-1].cumsum()[::-1]
    moves = rows.positive * (precision - value + gain)[rows.tie] - rows.negative * loss[rows.tie]
    influence = without_each(rows.by_participant(moves), positives)
    return _share(
        value, influence[participants], participants, effective_participants(positives), positives, negatives
    )


def _share(
    value: float, influence: Floats, participants: Codes, effective: float, *by_label: Floats
) -> Statistic:
    # With one person behind a label nobody can be left out, so the variance is unknown, not small.
    if effective < 1 + 1e-9:
        influence = np.zeros(len(participants))
    supports = tuple(Support.of(np.flatnonzero(weights)) for weights in by_label)
    return Statistic(value, influence, participants, effective, "share", supports)
