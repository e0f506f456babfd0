"""Boosted trees, and one way to fit and score any scikit-learn estimator."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wearaudit.errors import InputError
from wearaudit.models._examples import BinnedRows


def boosted_trees(*, seed: int | None = None, **settings: Any) -> Any:
    """Return unfitted `BoostedTrees`, whose libraries are imported only now."""
    from wearaudit.models._trees import BoostedTrees

    return BoostedTrees(random_state=seed, **settings)


def check_estimator(estimator: Any, *, numeric: bool | None = None) -> None:
    """Refuse anything but an unfitted scikit-learn estimator, or one that cannot predict the task's kind."""
    from sklearn.base import is_classifier

    if isinstance(estimator, type) or not all(
        hasattr(estimator, m) for m in ("fit", "predict", "get_params")
    ):
        found = f"the class {estimator.__name__}" if isinstance(estimator, type) else type(estimator).__name__
        raise InputError(
            f"The estimator must be a scikit-learn estimator, such as LogisticRegression(); got {found}. "
            "To judge a model that is already trained, use wearaudit.validate(table, model=...)."
        )
    if _is_fitted(estimator):
        raise InputError(
            f"This {type(estimator).__name__} is already fitted. `estimator=` is a recipe that is fitted "
            "anew on each fold, so the results would not be those of your model. To judge it as it is, use "
            "wearaudit.validate(table, model=..., features=[...]). To audit the recipe, pass "
            "sklearn.base.clone(estimator)."
        )
    if numeric and hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator):
        raise InputError(
            f"The task is a number, which the classifier {type(estimator).__name__} cannot predict. "
            "Pass a regressor, such as Ridge()."
        )


def _is_fitted(estimator: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if not hasattr(estimator, "__sklearn_tags__"):
        return any(name.endswith("_") and not name.startswith("__") for name in vars(estimator))
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    # What needs no fitting counts as fitted from the start.
    return bool(estimator.__sklearn_tags__().requires_fit)


def takes_weights(estimator: Any) -> bool:
    """Tell whether `fit_estimator` can give this estimator sample weights."""
    return _weight_argument(estimator) is not None


def fit_estimator(
    estimator: Any,
    features: NDArray[Any],
    label: ArrayLike,
    *,
    seed: int,
    weight: ArrayLike | None = None,
    numeric: bool = False,
    binned: BinnedRows | None = None,
) -> Any:
    """Fit a copy of any estimator to a 0/1 label, or if `numeric` to a number.

    Unset random states take `seed`. An estimator that cannot read NaN is given training medians and
    indicators of what was missing. A label with one value gives a model that always answers that value.
    `binned` is for `boosted_trees` alone.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> features = np.array([[0.0], [1.0], [np.nan], [8.0], [9.0]])
    >>> model = fit_estimator(LogisticRegression(), features, [0, 0, 0, 1, 1], seed=0)
    >>> (positive_scores(model, features) > 0.5).tolist()
    [False, False, False, True, True]
    """
    from sklearn.base import clone
    from sklearn.dummy import DummyClassifier, DummyRegressor
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import Pipeline

    label = np.asarray(label, dtype=np.float64 if numeric else np.int8)
    constant = DummyRegressor() if numeric else DummyClassifier()
    model = clone(estimator) if label.min() < label.max() else constant
    unseeded = [key for key, state in model.get_params().items() if _is_seed(key) and state is None]
    model.set_params(**dict.fromkeys(unseeded, seed))
    if binned and model is not constant:
        return model.fit(features, label, weight, binned)
    if (empty := np.isnan(features).all(axis=0)).any():
        # Histogram binning fails on a column without a value; a constant one is as uninformative.
        features = np.where(empty, 0, features)
    if not _reads_nan(model):
        model = Pipeline([("fill", SimpleImputer(strategy="median", add_indicator=True)), ("model", model)])
    if weight is None:
        return model.fit(features, label)
    argument = _weight_argument(model)
    if argument is None:
        raise InputError(f"{type(estimator).__name__} takes no sample_weight. Use an estimator that does.")
    return model.fit(features, label, **{argument: weight})


def positive_scores(model: Any, features: NDArray[Any]) -> NDArray[np.float64]:
    """Return each row's score for the positive class, from 0 to 1.

    It is a probability where the model gives one, else the logistic function of its margin, else
    its prediction.
    """
    from scipy.special import expit

    if not len(features):
        return np.empty(0)
    if hasattr(model, "predict_proba"):
        scores = model.predict_proba(features) @ (np.asarray(model.classes_) == 1)
    elif hasattr(model, "decision_function"):
        scores = expit(model.decision_function(features))
    else:
        scores = np.clip(model.predict(features), 0, 1)
    return np.asarray(scores, dtype=np.float64)


def _is_seed(parameter: str) -> bool:
    return parameter.rpartition("__")[2] == "random_state"


def _weight_argument(estimator: Any) -> str | None:
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_argument(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _reads_nan(estimator: Any) -> bool:
    from sklearn.pipeline import Pipeline
    from sklearn.utils import get_tags

    steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    for step in steps:
        if not hasattr(step, "__sklearn_tags__") or not get_tags(step).input_tags.allow_nan:
            return False
        if type(step).__module__.startswith("sklearn.impute"):
            break
    return True
