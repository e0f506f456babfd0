"""Weights that give some people another group's, or a population's, mix of ages, sexes or other traits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from wearaudit._arrays import Codes, Floats
from wearaudit.groups._labels import as_labels
from wearaudit.stats import Statistic, effective_participants

ADJUSTED = "adjusted"
# In standard deviations of a covariate. It is the usual limit for calling two groups balanced.
_MOST_IMBALANCE = 0.1
# Lets the fit end when no weights match the groups exactly.
_RIDGE = 1e-4
_MOST_STEPS = 60
_MOST_SWEEPS = 100


@dataclass(frozen=True, eq=False)
class Standardisation:
    """The covariates for which gaps are standardised, with one row for each person.

    The reference is reweighted by entropy balancing (Hainmueller, 2012): its weights stay as equal as they
    can while matching the group in each category's share, in each number's first three powers, and in the
    first number within each category.
    """

    covariates: pl.DataFrame
    _weights: dict[tuple[str, bytes, bytes], Floats | None] = field(
        default_factory=dict, init=False, repr=False
    )

    def applies_to(self, attribute: str) -> bool:
        """Tell whether there is any covariate besides the attribute itself."""
        return any(name != attribute for name in self.covariates.columns)

    def weights(self, attribute: str, group: Codes, reference: Codes, min_group: int) -> Floats | None:
        """Return a weight for everyone, which is 1 outside the reference.

        There are none if the reference has too few people who resemble the group.
        """
        if (key := (attribute, group.tobytes(), reference.tobytes())) not in self._weights:
            terms = _terms(self.covariates.drop(attribute, strict=False)[np.concatenate([group, reference])])
            own = _balancing(terms[len(group) :] - terms[: len(group)].mean(axis=0))
            self._weights[key] = None
            if own is not None and effective_participants(own) > min_group - 1e-6:
                weights = np.ones(len(self.covariates))
                weights[reference] = own
                # Held as bytes, which the supports of every metric then share.
                self._weights[key] = np.frombuffer(weights.tobytes())
        return self._weights[key]


def reweighted(statistic: Statistic, weights: Floats) -> Statistic:
    """Record in a statistic's supports that its sums are weighted, which makes them new sums."""
    packed = weights.base if isinstance(weights.base, bytes) else weights.tobytes()
    return replace(statistic, supports=tuple(each._replace(weights=packed) for each in statistic.supports))


def _terms(covariates: pl.DataFrame) -> Floats:
    """Return the columns to balance, each with a standard deviation of 1."""
    powers, indicators = [], []
    for values in covariates:
        if values.dtype.is_numeric() and values.n_unique() > 3:
            numbers = values.cast(pl.Float64).fill_nan(None)
            centred = (numbers - numbers.mean()).fill_null(0).to_numpy()
            scaled = np.clip(centred / centred.std(), -3, 3)
            powers += [scaled, scaled**2, scaled**3]
            indicators.append(numbers.is_null().to_numpy())
        else:
            indicators += list(as_labels(values).to_dummies().to_numpy().T)
    within = [first * indicator for first in powers[:1] for indicator in indicators]
    terms = np.column_stack([*powers, *indicators, *within]).astype(np.float64)
    spread = terms.std(axis=0)
    return np.asarray(terms[:, spread > 1e-9] / spread[spread > 1e-9])


def _balancing(excess: Floats) -> Floats | None:
    """Return weights, averaging 1, under which each column's mean is 0; or None if there are none."""

    def tilted(slopes: Floats) -> tuple[Floats, float]:
        logs = excess @ slopes
        masses = np.exp(logs - logs.max())
        return masses / masses.sum(), float(np.log(masses.sum()) + logs.max() + _RIDGE / 2 * slopes @ slopes)

    slopes = np.zeros(excess.shape[1])
    shares, loss = tilted(slopes)
    for _ in range(_MOST_STEPS):
        means = shares @ excess
        curvature = (excess.T * shares) @ excess - np.outer(means, means) + _RIDGE * np.eye(len(slopes))
        step = np.linalg.solve(curvature, means + _RIDGE * slopes)
        if step @ (means + _RIDGE * slopes) < 1e-12:
            break
        while (trial := tilted(slopes - step))[1] > loss:
            step /= 2
        slopes, (shares, loss) = slopes - step, trial
    balanced = np.abs(shares @ excess).max(initial=0) < _MOST_IMBALANCE
    return np.maximum(shares * len(shares), 1e-9) if balanced else None


def rake(weight: Floats, margins: Sequence[tuple[Codes, Floats]]) -> Floats:
    """Scale weights until each margin's groups have their shares, by iterative proportional fitting.

    A margin is each person's group (-1 leaves them as they are) and each group's share.

    Examples
    --------
    >>> rake(np.ones(3), [(np.array([0, 0, 1]), np.array([0.5, 0.5]))]).tolist()
    [0.75, 0.75, 1.5]
    """
    weight = weight.copy()
    for _ in range(_MOST_SWEEPS):
        before = weight.copy()
        for codes, shares in margins:
            held = np.bincount(codes + 1, weight, len(shares) + 1)[1:]
            factors = np.divide(
                held.sum() * shares / shares.sum(), held, out=np.ones(len(held)), where=held > 0
            )
            weight *= np.append(factors, 1)[codes]
        if np.allclose(weight, before, rtol=1e-8, atol=0):
            break
    return weight
