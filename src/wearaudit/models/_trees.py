"""Histogram gradient boosting. Importing this module imports scikit-learn and LightGBM."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from wearaudit._arrays import Array
from wearaudit.models._examples import BinnedRows

try:
    import lightgbm
except OSError:
    # LightGBM needs the system's OpenMP, which macOS and slim containers lack. scikit-learn brings its own.
    lightgbm = None  # type: ignore[assignment]

_LEAF_PENALTY = 0.2
# In units of deviance, of which a split by chance gains about 1. Most of a small study's splits gain less.
_LEAST_GAIN = 0.5


@dataclass(eq=False, repr=False)
class BoostedTrees(BaseEstimator):  # type: ignore[misc]
    """Trees for a 0/1 label or a number, by default with the settings of Kasl et al. (2024).

    There is no early stopping, which would hold out rows and not people. LightGBM is called directly,
    since its own wrapper takes as long as a small fit.
    """

    numeric: bool = False
    max_iter: int = 100
    learning_rate: float = 0.1
    max_leaf_nodes: int = 31
    min_samples_leaf: int = 20
    max_bins: int = 255
    random_state: int | None = None

    def binned(self, features: Array) -> BinnedRows | None:
        """Sort rows into bins once for several fits. That is half of the work of a few small trees."""
        if lightgbm is None:
            return None
        return BinnedRows(lightgbm.Dataset(features, params=self._binning), np.arange(len(features)))

    def fit(
        self,
        features: Array,
        label: Array,
        sample_weight: Array | None = None,
        binned: BinnedRows | None = None,
    ) -> Self:
        """Grow the trees. `binned` holds the same rows as `features`."""
        self.classes_ = np.array([0, 1])
        if lightgbm is None:
            self.trees_: Any = self._with_scikit_learn(features, label, sample_weight)
        elif binned is None:
            rows = lightgbm.Dataset(features, params=self._binning)
            self.trees_ = self._with_lightgbm(rows, label, sample_weight)
        else:
            self.trees_ = self._with_lightgbm(
                binned.dataset.subset(binned.rows.tolist()), label, sample_weight
            )
        return self

    @property
    def _binning(self) -> dict[str, Any]:
        return {
            "max_bin": self.max_bins,
            # Sorting every row to place the bins would take as long as the boosting.
            "bin_construct_sample_cnt": max(1000, 10 * self.max_bins),
            "feature_pre_filter": False,
            "seed": self.random_state or 0,
            "num_threads": 1,
            "verbosity": -1,
        }

    def _leaf_size(self, n_rows: int) -> int:
        """Shrink the leaves for so few rows that no tree could split them."""
        return min(self.min_samples_leaf, max(n_rows // 8, 3))

    def _with_lightgbm(self, rows: Any, label: Array, weight: Array | None) -> Any:
        mean_weight = 1.0 if weight is None else float(np.mean(weight))
        settings = self._binning | {
            "objective": "regression" if self.numeric else "binary",
            "metric": "none",
            "learning_rate": self.learning_rate,
            "num_leaves": self.max_leaf_nodes,
            "min_data_in_leaf": self._leaf_size(len(label)),
            "lambda_l2": _LEAF_PENALTY,
            "min_gain_to_split": 0 if self.numeric else _LEAST_GAIN * mean_weight,
            "deterministic": True,
            "force_row_wise": True,
        }
        trees = lightgbm.Booster(settings, rows.construct().set_label(label).set_weight(weight))
        for _ in range(self.max_iter):
            # Where one tree finds no split, no later one would.
            if trees.update():
                break
        return trees.free_dataset()

    def _with_scikit_learn(self, features: Array, label: Array, weight: Array | None) -> Any:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        settings = self.get_params() | {"min_samples_leaf": self._leaf_size(len(label))}
        kind = HistGradientBoostingRegressor if settings.pop("numeric") else HistGradientBoostingClassifier
        return kind(**settings, l2_regularization=_LEAF_PENALTY, early_stopping=False).fit(
            features, label, weight
        )

    def _margin(self, features: Array) -> Array:
        if not isinstance(self.trees_, BaseEstimator):
            return np.asarray(self.trees_.predict(features, raw_score=True, num_threads=1))
        return np.asarray((self.trees_.predict if self.numeric else self.trees_.decision_function)(features))

    def predict(self, features: Array) -> Array:
        """Return each row's number, or its likelier label."""
        return self._margin(features) if self.numeric else (self._margin(features) > 0).astype(np.int8)

    @available_if(lambda trees: not trees.numeric)  # type: ignore[untyped-decorator]
    def predict_proba(self, features: Array) -> Array:
        """Return each row's chances of 0 and of 1."""
        return np.asarray(expit(self._margin(features)[:, None] * [-1, 1]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
