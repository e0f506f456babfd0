"""What several sites' results say of a site that has not been seen."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit, stdtrit

from wearaudit._arrays import Floats
from wearaudit.stats import LEVELS, Limits, Statistic

FEWEST_SITES = 3
_LEAST_SPREAD = 0.4


def predict_new_site(values: Floats, variances: Floats) -> Limits:
    """Return the random-effects mean, with the limits of the true value at a further site.

    The variance between sites is the REML estimate, that of the mean is Hartung and Knapp's (2001) but no
    less than the usual one, and the limits are Student's on two fewer than the sites (Higgins et al., 2009).
    Small sites often hide their differences, and then give an estimate near 0 and far too narrow a range. So
    the variance between sites is taken to be at least 0.4 of that within a typical site.
    """
    from scipy.optimize import minimize_scalar

    def fitted(between: float) -> tuple[Floats, float, float]:
        weights = 1 / (variances + between)
        mean = float(np.average(values, weights=weights))
        return weights, mean, float(weights @ (values - mean) ** 2)

    def deviance(between: float) -> float:
        weights, _, squares = fitted(between)
        return float(squares - np.log(weights).sum() + np.log(weights.sum()))

    widest = float(np.ptp(values)) ** 2 + 1e-9
    between = minimize_scalar(deviance, bounds=(0, widest), method="bounded", options={"xatol": 1e-10}).x
    weights, mean, squares = fitted(between)
    variance_of_mean = max(squares / (len(values) - 1), 1) / weights.sum()
    between = max(between, _LEAST_SPREAD / np.mean(1 / variances))
    margin = -stdtrit(len(values) - 2, LEVELS / 2) * np.sqrt(between + variance_of_mean)
    return Limits(mean, mean - margin, mean + margin)


def new_site_auroc(sites: Sequence[Statistic]) -> Limits:
    """Pool AUROCs on the logit scale (Snell et al., 2018)."""
    values, variances = [], []
    for site in sites:
        value, variance = site.value, site.variance
        if not variance > 0 or value in (0, 1):
            # Where everyone agrees, each participant counts as one trial, and half a trial goes each way.
            value = (value * site.effective + 0.5) / (site.effective + 1)
            variance = value * (1 - value) / (site.effective + 1)
        values.append(logit(value))
        variances.append(variance / (value * (1 - value)) ** 2)
    return predict_new_site(np.array(values), np.array(variances)).through(expit)


def new_site_r2(unexplained: Sequence[Statistic]) -> Limits:
    """Pool the unexplained shares of variance on the log scale."""
    values = np.maximum([site.value for site in unexplained], 1e-12)
    variances = np.maximum([site.variance for site in unexplained] / values**2, 1e-12)
    pooled = predict_new_site(np.log(values), variances)
    return pooled.through(lambda log_share: 1 - np.exp(np.minimum(log_share, 50)))
