"""Fitted mitigations. Each gives a row's chance of a positive, or a regression's prediction."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from wearaudit._arrays import Codes, Floats
from wearaudit.bias.mitigation._problem import MitigationSettings
from wearaudit.models import positive_scores


@dataclass(frozen=True, eq=False)
class Fitted(ABC):
    """A model that gives the same row the same answer, whenever and with whatever rows it is asked."""

    terms: MitigationSettings

    @abstractmethod
    def expected(self, features: NDArray[Any], group: Codes) -> Floats:
        """Return the chance of a positive prediction, or a regression's prediction."""

    def predict(self, features: NDArray[Any], group: Codes) -> NDArray[Any]:
        """Return predictions. Where parity needs a coin toss, the row's own features toss it."""
        expected = self.expected(features, group)
        if self.terms.regression:
            return expected
        tossed = (expected > 0) & (expected < 1)
        expected[tossed] = _uniform(features[tossed], self.terms.seed) < expected[tossed]
        return expected.astype(np.int8)


def _uniform(features: NDArray[Any], seed: int) -> Floats:
    """Hash each row to a number from 0 up to 1, with the mixing steps of SplitMix64."""
    state = np.full(len(features), seed, np.uint64)
    for column in features.T:
        bits = np.where(np.isnan(column), np.nan, column + 0.0).astype(np.float64).view(np.uint64)
        state = (state ^ bits) + np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        state ^= state >> np.uint64(31)
    return np.asarray((state >> np.uint64(11)) / 2.0**53, np.float64)


@dataclass(frozen=True, eq=False)
class SingleThreshold(Fitted):
    """One estimator, cut at the threshold."""

    estimator: Any

    def expected(self, features: NDArray[Any], group: Codes) -> Floats:
        output = self.terms.output(self.estimator, features)
        return output if self.terms.regression else (output >= self.terms.threshold).astype(np.float64)


@dataclass(frozen=True, eq=False)
class JointChances:
    """Features reduced to the chance of the label and of each group, and their products.

    The most accurate rule under a parity constraint depends on the features only through the joint
    chances of label and group, so a reduction can refit a linear model on these in place of the trees.
    """

    of_label: Any
    of_groups: Sequence[Any]

    def transform(self, features: NDArray[Any]) -> Floats:
        """Return the summary of each row."""
        label = np.clip(positive_scores(self.of_label, features), 1e-6, 1 - 1e-6)[:, None]
        groups = np.column_stack([positive_scores(model, features) for model in self.of_groups])
        return np.hstack([logit(label), groups, label * groups])


@dataclass(frozen=True, eq=False)
class Mixture(Fitted):
    """The weighted estimators of a reduction. They read the ``summary``, if any, and predict in ``unit``."""

    estimators: Sequence[Any]
    weights: Floats
    unit: float = 1.0
    summary: JointChances | None = None

    def expected(self, features: NDArray[Any], group: Codes) -> Floats:
        inputs = self.summary.transform(features) if self.summary else features
        outputs = np.array([estimator.predict(inputs) for estimator in self.estimators], np.float64)
        return np.asarray(self.unit * np.average(outputs, axis=0, weights=self.weights), np.float64)


@dataclass(frozen=True, eq=False)
class Thresholds(Fitted):
    """One estimator, cut differently for each of ``groups``. Other people keep the common threshold."""

    estimator: Any
    optimizer: Any
    groups: Codes

    def expected(self, features: NDArray[Any], group: Codes) -> Floats:
        scores = self.terms.output(self.estimator, features)
        chance = (scores >= self.terms.threshold).astype(np.float64)
        # Fairlearn's own `predict` draws from one stream, so a row's answer would depend on the others.
        for code, rule in self.optimizer.interpolated_thresholder_.interpolation_dict.items():
            seen = self.optimizer.estimator.predict(scores[group == code, None])
            mixed = rule.p0 * rule.operation0(seen) + rule.p1 * rule.operation1(seen)
            ignored = rule.get("p_ignore", 0.0)
            chance[group == code] = (1 - ignored) * mixed + ignored * rule.get("prediction_constant", 0.0)
        return chance
