"""The four mitigations: two that change the data, one the training, and one the thresholds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from fairlearn import reductions
from fairlearn.postprocessing import ThresholdOptimizer
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from wearaudit._arrays import Codes, Floats
from wearaudit._lazy import cached_property
from wearaudit.bias.mitigation._fitted import Fitted, JointChances, Mixture, SingleThreshold, Thresholds
from wearaudit.bias.mitigation._problem import MitigationSettings, TrainingRows
from wearaudit.bias.mitigation._weights import resampled_rows, reweighing_weights
from wearaudit.models import FoldSplit, cross_fit, logistic_coefficients, takes_weights, with_constant
from wearaudit.stats import assign_folds

_MOMENTS = {
    "demographic_parity": reductions.DemographicParity,
    "equalized_odds": reductions.EqualizedOdds,
    "true_positive_rate_parity": reductions.TruePositiveRateParity,
}
_ROUNDS = 8
_INNER_FOLDS = 3
_SUMMARY_PENALTY = 0.01


def obstacle(method: str, terms: MitigationSettings) -> str | None:
    """Return why a method does not suit the task or the estimator, if it does not."""
    if method == "thresholds" and terms.regression:
        return "a regression has no threshold"
    if method in ("reweighing", "reduction") and not takes_weights(terms.learner):
        return f"{type(terms.learner).__name__} takes no sample weights"
    return None


class Mitigator:
    """Fits the plain model and the mitigations on some rows. What no attribute changes is done once."""

    def __init__(self, sample: TrainingRows, terms: MitigationSettings) -> None:
        binned = terms.learner.binned(sample.features) if terms.estimator is None else None
        self.sample, self.terms = sample._replace(binned=binned), terms
        self.plain = _unmitigated(self.sample, terms)

    def fit(self, method: str, group: Codes) -> Fitted | None:
        """Fit one mitigation, or return None if fewer than two groups can be set against each other."""
        label = self.sample.label
        usable = [code for code in np.unique(group[group >= 0]) if np.ptp(label[group == code]) > 0]
        if len(usable) < 2:
            return None
        # A group with one label has no error rates to make equal, and no weight can balance it.
        return _FITS[method](self.sample._replace(group=np.where(np.isin(group, usable), group, -1)), self)

    @cached_property
    def unseen_scores(self) -> Floats:
        """Each row's score from a plain model that never saw its participant."""
        sample, terms = self.sample, self.terms

        def score_fold(split: FoldSplit) -> Floats:
            model = _unmitigated(sample.take(split.train), terms)
            return terms.output(model.estimator, sample.features[split.test])

        fold = assign_folds(sample.participant, _INNER_FOLDS, seed=terms.seed, strata=sample.label)
        return cross_fit(score_fold, fold, seed=terms.seed)


def _unmitigated(sample: TrainingRows, terms: MitigationSettings) -> SingleThreshold:
    if sample.weight is not None and not takes_weights(terms.learner):
        sample = _unweighted(sample, terms)
    return SingleThreshold(terms, terms.fit(sample.features, sample.label, sample.weight, sample.binned))


def _unweighted(sample: TrainingRows, terms: MitigationSettings) -> TrainingRows:
    """Turn weights into repeated rows, for what cannot take weights."""
    if sample.weight is None:
        return sample
    return sample.take(resampled_rows(sample.weight, seed=terms.seed))._replace(weight=None)


def _balanced(sample: TrainingRows, terms: MitigationSettings) -> TrainingRows:
    label = sample.label
    if terms.regression:
        label = np.quantile(label, [0.25, 0.5, 0.75]).searchsorted(label)
    weight = np.ones(len(label)) if sample.weight is None else sample.weight.copy()
    grouped = sample.group >= 0
    weight[grouped] = reweighing_weights(label[grouped], sample.group[grouped], weight[grouped])
    return sample._replace(weight=weight)


def _reweighing(sample: TrainingRows, mitigator: Mitigator) -> Fitted:
    return _unmitigated(_balanced(sample, mitigator.terms), mitigator.terms)


def _resampling(sample: TrainingRows, mitigator: Mitigator) -> Fitted:
    return _unmitigated(_unweighted(_balanced(sample, mitigator.terms), mitigator.terms), mitigator.terms)


class _ReductionEstimator(BaseEstimator):  # type: ignore[misc]
    """The estimator as a reduction calls it, with our handling of missing values and seeds."""

    def __init__(self, terms: MitigationSettings) -> None:
        self.terms = terms

    def fit(self, features: NDArray[Any], label: Any, sample_weight: Any = None) -> Self:
        self.model_ = self.terms.fit(features, np.asarray(label), np.asarray(sample_weight))
        return self

    def predict(self, features: NDArray[Any]) -> Floats:
        # The costs of the two errors are already in the weights.
        return SingleThreshold(replace(self.terms, threshold=0.5), self.model_).expected(
            features, np.empty(0, int)
        )


class _SummaryEstimator(BaseEstimator):  # type: ignore[misc]
    """The almost unpenalised logistic model that a reduction refits on `JointChances`."""

    def fit(self, features: Floats, label: Any, sample_weight: Any = None) -> Self:
        design, weight = with_constant(features), np.asarray(sample_weight, np.float64)
        self.coefficients_ = logistic_coefficients(design, np.asarray(label, bool), weight, _SUMMARY_PENALTY)
        return self

    def predict(self, features: Floats) -> Floats:
        return np.asarray(features @ self.coefficients_[1:] + self.coefficients_[0] >= 0, np.float64)


def _reduction(sample: TrainingRows, mitigator: Mitigator) -> Fitted:
    plain, terms, unit = mitigator.plain, mitigator.terms, 1.0
    sample = _unweighted(sample.take(sample.group >= 0), terms)
    label, objective = sample.label, None
    if terms.regression:
        # In units of the plain model's error, every group is asked to do as well as the average does now.
        unit = float(np.sqrt(np.mean((plain.expected(sample.features, sample.group) - label) ** 2))) or 1.0
        label = label / unit
        moment = reductions.BoundedGroupLoss(reductions.SquareLoss(label.min(), label.max()), upper_bound=1.0)
    else:
        moment = _MOMENTS[terms.constraint]()
        objective = reductions.ErrorRate(costs={"fp": 2 * terms.threshold, "fn": 2 - 2 * terms.threshold})
    features, oracle, summary = sample.features, _ReductionEstimator(terms), None
    if terms.estimator is None and not terms.regression:
        others = np.unique(sample.group)[1:]
        summary = JointChances(
            plain.estimator,
            [terms.fit(features, sample.group == code, binned=sample.binned) for code in others],
        )
        features = summary.transform(features)
        oracle = _SummaryEstimator()
    search = reductions.ExponentiatedGradient(oracle, moment, objective=objective, max_iter=_ROUNDS)
    search.fit(features, label, sensitive_features=sample.group)
    weights = search.weights_[search.weights_ > 1e-9]
    members = [search.predictors_[at] for at in weights.index]
    return Mixture(terms, members, weights.to_numpy(float), unit, summary)


class _Scores(BaseEstimator):  # type: ignore[misc]
    """Hands ready-made scores to the threshold optimiser."""

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, scores: Floats, label: Any) -> Self:
        return self

    def predict(self, scores: Floats) -> Floats:
        return np.round(np.asarray(scores)[:, 0], 3)


def _thresholds(sample: TrainingRows, mitigator: Mitigator) -> Fitted | None:
    terms = mitigator.terms
    # Scores of people whom the model has seen are too good, and would misplace the thresholds.
    scores = mitigator.unseen_scores[:, None]
    scored = _unweighted(sample._replace(features=scores).take(sample.group >= 0), terms)
    groups: Codes = np.intersect1d(scored.group[scored.label == 0], scored.group[scored.label == 1])
    if len(groups) < 2:
        return None
    scored = scored.take(np.isin(scored.group, groups))
    optimizer = ThresholdOptimizer(
        estimator=_Scores(),
        constraints=terms.constraint,
        objective="accuracy_score" if terms.threshold == 0.5 else "balanced_accuracy_score",
        grid_size=250,
        prefit=True,
        predict_method="predict",
    ).fit(scored.features, scored.label, sensitive_features=scored.group)
    return Thresholds(terms, mitigator.plain.estimator, optimizer, groups)


_FITS: dict[str, Callable[[TrainingRows, Mitigator], Fitted | None]] = {
    "reweighing": _reweighing,
    "resampling": _resampling,
    "reduction": _reduction,
    "thresholds": _thresholds,
}
