"""Linear models on standardised features: logistic for a binary label, least squares for a number."""

from dataclasses import dataclass

import numpy as np

from wearaudit._arrays import Array
from wearaudit.models._crossfit import FoldSplit, cross_fit
from wearaudit.models._examples import Examples, Scorer
from wearaudit.models._logistic import derivatives, log_loss, logistic_coefficients, newton, ridge_of
from wearaudit.stats import assign_folds, mean_and_spread

_LARGEST_VALUE = 6.0
_PENALTIES = (1000.0, 100.0, 10.0, 1.0)
_STARTING_PENALTY = 30.0
_INNER_FOLDS = 3


@dataclass(frozen=True)
class Design:
    """Standardises features as the training rows dictate, and adds a constant.

    A missing value takes the mean. Values are capped, as one near-constant baseline gives a huge z-score.
    """

    centre: Array
    scale: Array

    @classmethod
    def of(cls, features: Array) -> "Design":
        """Learn the means and standard deviations."""
        centre, scale = mean_and_spread(features)
        return cls(centre, np.where(scale > 1e-9 * np.abs(centre), scale, 1.0))

    def __call__(self, features: Array) -> Array:
        design = np.ones((len(features), features.shape[1] + 1), order="F")
        standard = design[:, 1:]
        np.subtract(features, self.centre, out=standard)
        standard /= self.scale
        np.clip(standard, -_LARGEST_VALUE, _LARGEST_VALUE, out=standard)
        standard[np.isnan(standard)] = 0
        return design


def fit_linear(examples: Examples, seed: int, *, numeric: bool, penalty: float, scaled: bool) -> Scorer:
    """Fit a model with one given penalty. Features that are already `scaled` are left as they are."""
    standardise = with_constant if scaled else Design.of(examples.features)
    problem = standardise(examples.features), examples.label, examples.weights
    coefficients = _ridge(*problem, [penalty])[:, 0] if numeric else logistic_coefficients(*problem, penalty)
    return lambda new: np.asarray(standardise(new) @ coefficients)


def with_constant(features: Array) -> Array:
    """Return the features after a column of ones, with 0 for what is missing."""
    return np.column_stack([np.ones(len(features)), np.nan_to_num(features)])


def fit_adaptive(examples: Examples, seed: int, *, numeric: bool) -> Scorer:
    """Fit a model of features and their sizes, with the penalty that held-out people prefer.

    Illness unsettles a signal, and not in the same direction in everyone, hence the sizes.
    """
    signed = (examples.features < 0).any(axis=0)

    def with_sizes(rows: Array) -> Array:
        return np.hstack([rows, np.abs(rows[:, signed])])

    two_sided = with_sizes(examples.features)
    standardise = Design.of(two_sided)
    strata = None if numeric else examples.label
    folds = assign_folds(examples.participant, _INNER_FOLDS, seed=seed, strata=strata)
    tuned = _tuned_ridge if numeric else _tuned_logistic
    coefficients = tuned(standardise(two_sided), examples.label, examples.weights, folds)
    return lambda new: np.asarray(standardise(with_sizes(new)) @ coefficients)


def head_change(states: Array, scores: Array, label: Array, *, numeric: bool = False) -> Array:
    """Return the change of a frozen model's last layer that minimises its loss on these rows.

    The refitted score is ``scores + states @ change[1:] + change[0]``. For a label, each weight's change has
    a standard normal prior, which keeps the answer finite for a group with one class.

    Examples
    --------
    >>> label = np.repeat([0, 1], [250, 750])
    >>> head_change(np.empty((1000, 0)), np.zeros(1000), label).round(1).tolist()
    [1.1]
    """
    weight = np.ones(len(label))
    if numeric:
        standardise = Design.of(states)
        found = _ridge(standardise(states), label - scores, weight, [_STARTING_PENALTY])[:, 0]
        slopes = found[1:] / standardise.scale
        return np.append(found[0] - slopes @ standardise.centre, slopes)
    prior = np.ones(states.shape[1] + 1)
    return newton(with_constant(states), label, weight, prior, 0 * prior, scores, 1e-8)


def _tuned_logistic(design: Array, label: Array, weight: Array, folds: Array) -> Array:
    """Cross-validate the penalties, taking one Newton step from a common start in place of each refit."""
    start = logistic_coefficients(design, label, weight, _STARTING_PENALTY)
    parts = [(design[folds == k], label[folds == k], weight[folds == k]) for k in range(_INNER_FOLDS)]
    gradients, hessians = zip(*(derivatives(*part, part[0] @ start) for part in parts), strict=True)
    losses = dict.fromkeys(_PENALTIES, 0.0)
    for (unseen, truth, counts), gradient, hessian in zip(parts, gradients, hessians, strict=True):
        for penalty in _PENALTIES:
            ridge = ridge_of(design, penalty)
            curvature = sum(hessians) - hessian + np.diag(ridge)
            step = np.linalg.solve(curvature, sum(gradients) - gradient + ridge * start)
            losses[penalty] += float(counts @ log_loss(truth, unseen @ (start - step)))
    return logistic_coefficients(design, label, weight, min(losses, key=losses.__getitem__), start)


def _tuned_ridge(design: Array, label: Array, weight: Array, folds: Array) -> Array:
    # Squared error curves about five times as sharply as log loss, so each penalty does less.
    penalties = [10 * _PENALTIES[0], *_PENALTIES]

    def score_fold(split: FoldSplit) -> Array:
        train = split.train if split.train.any() else split.test
        return np.asarray(design[split.test] @ _ridge(design[train], label[train], weight[train], penalties))

    losses = weight @ (cross_fit(score_fold, folds, seed=0) - label[:, None]) ** 2
    return _ridge(design, label, weight, penalties)[:, int(np.argmin(losses))]


def _ridge(design: Array, label: Array, weight: Array, penalties: list[float]) -> Array:
    """Return a column of coefficients for each penalty, the constant's first."""
    from sklearn.linear_model import Ridge

    targets = np.repeat(label[:, None], len(penalties), axis=1)
    model = Ridge(np.array(penalties)).fit(design, targets, sample_weight=weight)
    coefficients = np.array(model.coef_).reshape(len(penalties), -1).T
    coefficients[0] += model.intercept_
    return coefficients
