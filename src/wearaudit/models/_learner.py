"""An unfitted model of any kind, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logit

from wearaudit._arrays import Array
from wearaudit.config import LstmSettings
from wearaudit.models._estimators import boosted_trees, fit_estimator, positive_scores, takes_weights
from wearaudit.models._examples import Examples, Scorer
from wearaudit.models._linear import fit_adaptive, fit_linear, head_change

_SMALLEST_CHANCE = 1e-15


@dataclass(frozen=True)
class Learner:
    """A way to fit a model, which then scores rows: with log odds, or if `numeric` with the number itself.

    Attributes
    ----------
    name
        The `model` of its estimates.
    training
        Turns examples and a seed into a scorer. None scores a row by its first feature, untrained.
    reads
        The kind of features that it takes, where a caller has several.

    Examples
    --------
    >>> features = np.arange(12.0)[:, None]
    >>> examples = Examples(features, features[:, 0] > 5, np.arange(12))
    >>> scores = Learner.linear().fit(examples, seed=0)(features)
    >>> bool(scores[0] < 0 < scores[-1])
    True
    """

    name: str
    training: Callable[[Examples, int], Scorer] | None
    numeric: bool = False
    reads: str = "table"
    gives_probability: bool = True
    takes_weights: bool = True

    @classmethod
    def of(cls, estimator: Any, *, name: str = "custom", numeric: bool = False) -> "Learner":
        """Wrap an unfitted scikit-learn estimator."""
        return cls(
            name,
            partial(_fit_estimator, estimator, numeric),
            numeric,
            gives_probability=hasattr(estimator, "predict_proba"),
            takes_weights=takes_weights(estimator),
        )

    @classmethod
    def boosted(cls, *, numeric: bool = False, **settings: Any) -> "Learner":
        """Return the boosted trees of Kasl et al. (2024), with any of their settings overridden."""
        return cls.of(boosted_trees(numeric=numeric, **settings), name="boosted", numeric=numeric)

    @classmethod
    def shallow_trees(cls, *, numeric: bool = False) -> "Learner":
        """Return boosted trees that are small enough for one row a participant."""
        return cls.boosted(numeric=numeric, max_iter=50, max_leaf_nodes=4, min_samples_leaf=40, max_bins=63)

    @classmethod
    def linear(cls, *, numeric: bool = False, penalty: float = 1.0, standardise: bool = True) -> "Learner":
        """Return logistic regression, or least squares, with a ridge penalty on standardised features."""
        training = partial(fit_linear, numeric=numeric, penalty=penalty, scaled=not standardise)
        return cls("linear" if numeric else "logistic", training, numeric, gives_probability=not numeric)

    @classmethod
    def adaptive(cls, *, numeric: bool = False) -> "Learner":
        """Return a linear model of features and their sizes, with the penalty that held-out people prefer."""
        return cls("adaptive", partial(fit_adaptive, numeric=numeric), numeric, gives_probability=not numeric)

    @classmethod
    def lstm(cls, settings: LstmSettings, *, numeric: bool = False) -> "Learner":
        """Return the LSTM. After each score it gives the state that its last layer read."""
        return cls("lstm", partial(_fit_lstm, settings, numeric), numeric, "sequences", takes_weights=False)

    def fit(self, examples: Examples, *, seed: int) -> Scorer:
        """Return the function that scores new rows.

        A weight that a whole label shares, as when healthy days were sampled, only moves the intercept.
        It is applied afterwards, which is exact, faster, and open to estimators that take no weights.
        """
        if self.training is None:
            return lambda new: new[:, 0].astype(np.float64)
        if self.numeric:
            return self.training(examples._replace(label=examples.label.astype(np.float64)), seed)
        label, weight = examples.label.astype(bool), examples.weight
        if weight is None or label.all() or not label.any():
            return self.training(examples._replace(label=label), seed)
        negative, positive = weight[~label].mean(), weight[label].mean()
        evened = examples._replace(label=label, weight=weight / np.where(label, positive, negative))
        scorer = self.training(evened, seed)
        return lambda new: scorer(new) + np.log(positive / negative)


def _fit_estimator(estimator: Any, numeric: bool, examples: Examples, seed: int) -> Scorer:
    weighted = takes_weights(estimator) and not np.allclose(examples.weights, 1)
    weight = examples.weight if weighted else None
    model = fit_estimator(
        estimator, examples.features, examples.label, seed=seed, weight=weight, numeric=numeric
    )
    if numeric:
        return lambda new: np.asarray(model.predict(new) if len(new) else [], np.float64)
    return lambda new: logit(np.clip(positive_scores(model, new), _SMALLEST_CHANCE, 1 - _SMALLEST_CHANCE))


def _fit_lstm(settings: LstmSettings, numeric: bool, examples: Examples, seed: int) -> Scorer:
    from wearaudit.models.lstm import fit_lstm

    centre, unit = (examples.label.mean(), examples.label.std() or 1.0) if numeric else (0, 1)
    label = (examples.label - centre) / unit
    network, _ = fit_lstm(
        examples.features, label, examples.participant, settings, seed=seed, numeric=numeric
    )
    # The last batches leave the head off by chance, and with it every rate. Its best fit is found exactly.
    scores, states = network.infer(examples.features)
    change = head_change(states, scores, label, numeric=numeric)

    def score(new: Array) -> Array:
        scores, states = network.infer(new)
        return np.column_stack([centre + unit * (scores + change[0] + states @ change[1:]), states])

    return score
