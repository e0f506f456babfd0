"""Each participant as a point, so that records can be near or far."""

from dataclasses import dataclass

import numpy as np

from wearaudit._arrays import Floats
from wearaudit.privacy.summaries import Summaries, divide, mean_of_known

_BLOCK_CELLS = 4_000_000
# A whole daily profile counts as much as this many single features.
_PROFILE_WORTH = 3


def _features(summaries: Summaries) -> tuple[Floats, Floats]:
    """Return each signal's mean, spread, persistence and daily profile, and the weight of each column."""
    columns: list[Floats] = []
    weights: list[float] = []
    for (kind, *_), values in summaries.items():
        if kind in ("mean", "variance", "lag"):
            if kind == "lag":
                values = divide(values[:, 0], np.sqrt(values[:, 1] * values[:, 2]))
            columns.append(np.sqrt(values) if kind == "variance" else values)
            # A mean survives noise and a shorter record better than the others do.
            weights.append(1 if kind == "mean" else 0.4)
        elif kind == "profile":
            columns.append(values)
            weights += [np.sqrt(_PROFILE_WORTH / 24)] * 24
    return np.column_stack(columns).astype(float), np.array(weights)


@dataclass(frozen=True)
class RecordSpace:
    """Features in standard deviations of a population. A feature that someone lacks lies at the centre."""

    centre: Floats
    unit: Floats

    @classmethod
    def of(cls, *population: Summaries) -> "RecordSpace":
        """Scale the features to these people."""
        parts = [_features(summaries) for summaries in population]
        features = np.concatenate([values for values, _ in parts])
        centre = mean_of_known(features)
        return cls(centre, np.sqrt(mean_of_known((features - centre) ** 2)) / parts[0][1])

    def points(self, summaries: Summaries) -> Floats:
        """Return a row for each participant."""
        return np.nan_to_num(divide(_features(summaries)[0] - self.centre, self.unit))


def nearest_distances(points: Floats, others: Floats) -> Floats:
    """Return each point's distance to the nearest of the others."""
    least = np.full(len(points), np.inf)
    step = max(_BLOCK_CELLS // max(len(points), 1), 1)
    for first in range(0, len(others), step):
        block = others[first : first + step]
        least = np.minimum(least, (np.sum(block**2, axis=1) - 2 * points @ block.T).min(axis=1))
    return np.asarray(np.sqrt(np.maximum(least + np.sum(points**2, axis=1), 0).round(9)))
