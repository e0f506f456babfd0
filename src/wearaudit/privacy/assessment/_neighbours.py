"""Which real and released records are nearest to each other."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wearaudit._arrays import Floats, Indices
from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.privacy.membership import RecordSpace
from wearaudit.privacy.summaries import Summaries, summarise_shared

_PAIRS = 200_000_000
_FEWEST_TRIED = 2000


@dataclass(frozen=True)
class Neighbours:
    """Each record of the original and of the release as a point, from its means, spreads and daily profile.

    Attributes
    ----------
    real, released
        The rows of `participants` that have days, in random order.
    summaries
        Those of the original and of the release.
    """

    real: Indices
    released: Indices
    real_points: Floats
    released_points: Floats
    summaries: tuple[Summaries, Summaries]

    @classmethod
    def of(cls, original: Cohort, release: Cohort, config: Config, runner: Runner) -> Self:
        """Summarise both on the signals that they share."""
        rng, (own, shown) = np.random.default_rng(config.seed), summarise_shared([original, release], runner)
        real, released = (
            rng.permutation(np.flatnonzero(np.isfinite(each["length",]))) for each in (own, shown)
        )
        # Noise or shuffling changes the correlation between days first, which would hide a copy.
        steady = [{key: each[key] for key in each if key[0] != "lag"} for each in (own, shown)]
        space = RecordSpace.of(steady[0])
        return cls(
            real, released, space.points(steady[0])[real], space.points(steady[1])[released], (own, shown)
        )

    @property
    def n_tried(self) -> int:
        """The most records of either side whose neighbours are sought, which bounds the time."""
        return max(_PAIRS // max(len(self.real), len(self.released)), _FEWEST_TRIED)

    def other_participants(self, count: int) -> tuple[Floats, Indices]:
        """Return the distances and places of each tried participant's nearest others."""
        distances, places = nearest(self.real_points[: self.n_tried], self.real_points, count + 1)
        # Among identical points, a participant's own need not come first.
        others = np.argsort(places == np.arange(len(places))[:, None], axis=1, kind="stable")[:, :count]
        return np.take_along_axis(distances, others, axis=1), np.take_along_axis(places, others, axis=1)


def nearest(points: Floats, others: Floats, count: int) -> tuple[Floats, Indices]:
    """Return the distances and places of the `count` others that are nearest to each point."""
    from sklearn.neighbors import NearestNeighbors

    distances, places = NearestNeighbors(n_neighbors=count).fit(others).kneighbors(points)
    return distances.round(6), places
