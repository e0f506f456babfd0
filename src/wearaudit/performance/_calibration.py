"""Whether predicted probabilities can be taken at their word, and what acting on them would gain."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from wearaudit._arrays import Floats, Numbers
from wearaudit.models import logistic_coefficients
from wearaudit.performance._scored import Scored, count_participants
from wearaudit.performance._splines import knots_of, spline_terms
from wearaudit.stats import Limits, Statistic, effective_participants, ratio_of_sums

THRESHOLDS = (0.01, 0.02, 0.03, *(step / 20 for step in range(1, 19)))
_SMALLEST_CHANCE, _FARTHEST_MOVE = 1e-6, 0.01
_CURVE_POINTS = np.linspace(0.025, 0.975, 16)
_CURVE_PENALTY = 1e-3
_MOST_LEVERAGE = 0.75


def calibration_ratio(scored: Scored) -> Statistic:
    """Return the positive rows observed over those that the scores expect (Debray et al., 2017).

    Examples
    --------
    >>> calibration_ratio(Scored.of(range(4), [True, True, False, False], [0.25] * 4)).value
    2.0
    """
    observed, expected = scored.by_participant(scored.label), scored.by_participant(scored.score)
    found = scored.jackknife(np.divide, observed, expected, scale="positive")
    if not found.value > 0:
        # With no positive row every participant agrees, which must not read as certainty.
        return scored.undefined()
    return replace(found, effective=min(found.effective, effective_participants(observed)))


def calibration_intercept(scored: Scored) -> Statistic:
    """Return what must be added to the log odds for the mean risk to be right (Van Calster et al., 2016)."""
    return _Fit(scored, np.ones((len(scored.score), 1)), offset=_log_odds(scored.score)).at(np.ones(1))


def calibration_slope(scored: Scored) -> Statistic:
    """Return the slope of a logistic regression of the label on the log odds (Cox, 1958).

    Under 1, the risks are too extreme. It is undefined when the score separates the labels completely.
    """
    log_odds = _log_odds(scored.score)
    if not _overlaps(scored, log_odds):
        return scored.undefined()
    return _Fit(scored, _with_constant(log_odds - log_odds.mean())).at(np.array([0.0, 1.0]))


def calibration_curve(scored: Scored) -> Iterator[tuple[float, Limits]]:
    """Yield scores, each with the rate observed there on a smooth curve (Van Calster et al., 2016).

    The curve is a logistic regression on a restricted cubic spline of the log odds.
    """
    log_odds = _log_odds(scored.score)
    if not _overlaps(scored, log_odds):
        return
    behind_rarer_label = min(
        count_participants(scored.participant[side]) for side in (scored.label, ~scored.label)
    )
    knots = knots_of(log_odds, behind_rarer_label)
    fit = _Fit(scored, _with_constant(spline_terms(log_odds, knots)), penalty=_CURVE_PENALTY)
    # Rounding keeps a point from quoting one participant's score.
    points = np.unique([float(f"{score:.2g}") for score in np.quantile(scored.score, _CURVE_POINTS)])
    design = _with_constant(spline_terms(_log_odds(points, scored.score), knots))
    for point, terms in zip(points, design, strict=True):
        yield float(point), fit.at(terms).limits.through(expit)


def net_benefit(scored: Scored, threshold: float) -> Limits:
    """Return the true positives a row, less the false ones weighed by the odds of the threshold.

    Scores from the threshold up are acted on (Vickers and Elkin, 2006).

    Examples
    --------
    >>> scored = Scored.of(range(4), [True, True, False, False], [0.9, 0.6, 0.3, 0.1])
    >>> round(net_benefit(scored, 0.2).value, 4)
    0.4375
    """
    odds = threshold / (1 - threshold)

    def gain(rows: Scored) -> Statistic:
        # Each row's gain is put between 0 and 1, so that the interval has width when few are acted on.
        each = ((rows.score >= threshold) * np.where(rows.label, 1.0, -odds) + odds) / (1 + odds)
        return ratio_of_sums(rows.by_participant(each), rows.by_participant(1.0))

    share = scored.across(gain)
    return share.limits_among(*share.extremes).through(lambda mean: mean * (1 + odds) - odds)


class _Fit:
    """A logistic regression, with how far its coefficients would move without each participant."""

    def __init__(
        self, scored: Scored, design: Floats, *, offset: Floats | float = 0.0, penalty: float = 0.0
    ) -> None:
        label, weight = scored.label, scored.weight / scored.weight.mean()
        self._coefficients = logistic_coefficients(
            design, label, weight, penalty, offset=offset, tolerance=1e-12
        )
        chance = expit(design @ self._coefficients + offset)
        curvature = weight * chance * (1 - chance)
        steps = design @ np.linalg.pinv((design.T * curvature) @ design + penalty * np.eye(design.shape[1]))
        self._participants = np.flatnonzero(scored.by_participant(1.0))
        leverage = np.bincount(scored.participant, curvature * np.vecdot(steps, design))
        moves = [np.bincount(scored.participant, step * weight * (label - chance)) for step in steps.T]
        self._influence = (np.array(moves) / (1 - np.minimum(leverage, _MOST_LEVERAGE)))[
            :, self._participants
        ]
        self._effective = min(effective_participants(scored.by_participant(side)) for side in (label, ~label))

    def at(self, terms: Floats) -> Statistic:
        """Return a weighted sum of the coefficients."""
        value = float(terms @ self._coefficients)
        return Statistic(value, terms @ self._influence, self._participants, self._effective)


def _log_odds(chance: Numbers, among: Numbers | None = None) -> Floats:
    """Put a chance of exactly 0 or 1, as a forest gives, halfway to the nearest other of the scores."""
    scores = chance if among is None else among
    inside = scores[(scores > 0) & (scores < 1)]
    room = np.array([inside.min(), 1 - inside.max()]) / 2 if len(inside) else np.zeros(2)
    lowest, highest = np.clip(room, _SMALLEST_CHANCE, _FARTHEST_MOVE)
    return np.asarray(logit(np.clip(chance, lowest, 1 - highest)), np.float64)


def _with_constant(terms: Floats) -> Floats:
    return np.column_stack([np.ones(len(terms)), terms])


def _overlaps(scored: Scored, log_odds: Floats) -> bool:
    """Tell whether some rows of each label outscore some of the other, without which no slope is finite."""
    positive, negative = log_odds[scored.label], log_odds[~scored.label]
    return bool(positive.min() < negative.max() and negative.min() < positive.max())
