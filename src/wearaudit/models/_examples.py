"""The rows that a model learns from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wearaudit._arrays import Array

Scorer = Callable[[Array], Array]


class Examples(NamedTuple):
    """For each row: its features (NaN where missing), its label, its participant's code and its weight."""

    features: Array
    label: Array
    participant: Array
    weight: Array | None = None

    def take(self, rows: Array) -> "Examples":
        """Keep some rows."""
        weight = None if self.weight is None else self.weight[rows]
        return Examples(self.features[rows], self.label[rows], self.participant[rows], weight)

    @property
    def weights(self) -> Array:
        """Each row's weight, which is 1 where none was given."""
        return np.ones(len(self.label)) if self.weight is None else self.weight


class BinnedRows(NamedTuple):
    """Some `rows` of a LightGBM dataset, in ascending order."""

    dataset: Any
    rows: Array

    def take(self, rows: Array) -> "BinnedRows":
        """Keep some rows."""
        return BinnedRows(self.dataset, self.rows[rows])
