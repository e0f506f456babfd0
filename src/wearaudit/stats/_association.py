"""How strongly two attributes go together."""

import numpy as np

from wearaudit._arrays import Array
from wearaudit.stats._estimates import Interval

# Below this expected count in a cell the chi-squared tail is unreliable, and tables are drawn instead.
_SPARSE = 5
_DRAWS = 9_999


def cramers_v(table: Array, *, seed: int) -> tuple[Interval, float | None]:
    """Return Cramér's V of a table of people, from 0 (unrelated) to 1, and the p-value of independence.

    The interval inverts the noncentral chi-squared distribution, and the value is corrected for the
    association that chance alone gives. Both are undefined without two rows and two columns.

    Examples
    --------
    >>> interval, p_value = cramers_v(np.array([[40, 10], [10, 40]]), seed=0)
    >>> round(interval.value, 2), p_value < 0.001
    (0.59, True)
    """
    from scipy.special import chdtr, chndtrinc
    from scipy.stats import MonteCarloMethod, chi2_contingency

    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return Interval(None), None
    test = chi2_contingency(table, correction=False)
    p_value = test.pvalue
    if test.expected_freq.min() < _SPARSE:
        method = MonteCarloMethod(_DRAWS, batch=500, rng=np.random.default_rng(seed))
        p_value = chi2_contingency(table, correction=False, method=method).pvalue
    central = chdtr(test.dof, test.statistic)
    limits = [chndtrinc(test.statistic, test.dof, tail) if central > tail else 0.0 for tail in (0.975, 0.025)]
    excess = np.array([max(test.statistic - test.dof, 0), *limits])
    strength = np.sqrt(np.minimum(excess / table.sum() / (min(table.shape) - 1), 1))
    return Interval(*strength.tolist()), float(p_value)
