"""The attacker does not know whether the person is in the release, and may answer "no match"."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Floats, Indices
from wearaudit.privacy.attack import Ranks, over_participants, participant_weights, without_true_match
from wearaudit.stats import Statistic, auroc


@dataclass(frozen=True)
class OpenSet:
    """Each probe tried twice: with its owner in the release, and with the owner taken out."""

    participant: Indices
    credit: Floats
    present: Floats
    absent: Floats

    @classmethod
    def of(cls, scores: NDArray[np.floating], participant: Indices, *, lead: float = 1.0) -> OpenSet:
        """Find the attacker's confidence in both cases: the best score, and `lead` times its margin."""
        without = without_true_match(scores, participant)
        return cls(
            participant,
            Ranks.of(scores, participant).credit(1),
            _confidence(scores, lead),
            _confidence(without, lead),
        )

    def threshold(self, false_match_rate: float) -> float:
        """Return the confidence that absent people's probes exceed at that rate."""
        if not len(self.participant):
            return np.inf
        weights = participant_weights(self.participant)
        return float(np.quantile(self.absent, 1 - false_match_rate, weights=weights, method="inverted_cdf"))


def _confidence(scores: NDArray[np.floating], lead: float) -> Floats:
    ordered = np.sort(scores, axis=1).astype(np.float64)
    return ordered[:, -1] + lead * (ordered[:, -1] - ordered[:, max(scores.shape[1] - 2, 0)])


def open_set_statistics(folds: Sequence[tuple[OpenSet, float]]) -> dict[str, Statistic]:
    """Return the rates of right and false answers, from each fold's test probes and threshold."""
    participant = np.concatenate([fold.participant for fold, _ in folds])
    named = np.concatenate([fold.credit * (fold.present > threshold) for fold, threshold in folds])
    false = np.concatenate([fold.absent > threshold for fold, threshold in folds])
    confidence = np.concatenate([fold.present for fold, _ in folds] + [fold.absent for fold, _ in folds])
    twice = np.tile(participant, 2)
    return {
        "true_match_rate": over_participants(named, participant),
        "false_match_rate": over_participants(false.astype(np.float64), participant),
        "membership_auroc": auroc(
            np.repeat([1, 0], len(participant)), confidence, twice, participant_weights(twice)
        ),
    }
