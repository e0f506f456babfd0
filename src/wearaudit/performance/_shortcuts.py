"""Whether a score knows more than a few columns that need no wearable, such as age and sex."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from scipy.special import logit, ndtr, ndtri

from wearaudit._arrays import Codes, Floats, Numbers
from wearaudit.groups import parse_band
from wearaudit.models import Examples, FoldSplit, Learner, cross_fit, repeated_folds
from wearaudit.performance._agreement import correlation, r2_limits
from wearaudit.performance._scored import Scored, count_participants, mean_over_classes
from wearaudit.performance._splines import knots_of, spline_terms
from wearaudit.performance._strata import StratumRanks, adjusted_auroc
from wearaudit.stats import Limits, Statistic, linear_combination
from wearaudit.tables import match_column

_N_FOLDS = 5
_CLEAR_RESIDUAL = 0.5
# The share of a score's variance that its rounding can leave, and the people beyond a formula's terms
# that it takes to tell a formula from a coincidence.
_ROUNDING, _SPARE_PARTICIPANTS = 1e-4, 5
_COINCIDENCE = 1e-3
_PARTICIPANTS_FOR_PRODUCTS = 200
_MOST_CATEGORIES = 30
_MOST_CODES = 12
_YEARS_IN_STRATUM = 5
_MOST_STRATA = 20
_PARTICIPANTS_IN_STRATUM = 4


@dataclass(frozen=True)
class Shortcut:
    """The AUROC, or for a number the R2, that some columns reach without the score and with it.

    Attributes
    ----------
    adjusted
        The score among rows that are alike in the columns: its AUROC, or its partial correlation.
    """

    baseline: Limits
    combined: Limits
    added: Limits
    adjusted: Limits


def default_adjust(columns: Sequence[str]) -> list[str]:
    """Return those of some columns that hold age and sex.

    Examples
    --------
    >>> default_adjust(["site", "Gender", "age"])
    ['age', 'Gender']
    """
    return [found for name in ("age", "sex") if (found := match_column(list(columns), name))]


def as_measurement(column: pl.Series) -> pl.Series:
    """Return exact values among which some are given as a band, such as ``90+``, as numbers.

    A word among them, or an infinite number, becomes missing. Any other column stays as it is.
    """
    if column.dtype.is_float():
        return column.set(~column.is_finite().fill_null(True), None)
    labels: list[str] = column.drop_nulls().unique().to_list() if column.dtype == pl.String else []
    spans = {label: span for label in labels if (span := parse_band(label))}
    if len(spans) <= max(_MOST_CODES, len(labels) / 2):
        return column
    middles = {label: np.mean([end for end in span if np.isfinite(end)]) for label, span in spans.items()}
    return column.replace_strict(middles, default=None, return_dtype=pl.Float64)


def shortcut(classes: Sequence[Scored], columns: pl.DataFrame, *, min_group: int, seed: int) -> Shortcut:
    """Cross-fit a model of the columns alone, and one that also reads the score (Pepe et al., 2013).

    Several classes, each against the rest, are averaged. In a small study a cross-fitted model falls short
    of the best one, and a model that is measured where it was fitted exceeds it, so each interval spans both.
    A score that can be computed from the columns adds exactly nothing, however few the participants are.
    """
    columns = pl.DataFrame([as_measurement(column) for column in columns])
    terms, numeric = _terms(columns, count_participants(classes[0].participant)), classes[0].numeric
    fits = [_Models.fit(scored, terms, seed) for scored in classes]

    def measured(models: Iterable[Scored]) -> Statistic:
        measure = Scored.unexplained_share if numeric else Scored.auroc
        return mean_over_classes([measure(model, min_group) for model in models])

    baselines = [measured(models) for models in zip(*(fit.baseline for fit in fits), strict=True)]
    combined = [measured(models) for models in zip(*(fit.combined for fit in fits), strict=True)]
    if numeric:
        adjusted = correlation(fits[0].residuals, n_fitted=terms.shape[1])
        sizes = np.array([adjusted.low[0], adjusted.high[0]])
        sizes = np.array([np.abs(sizes).min() * (sizes.prod() > 0), np.abs(sizes).max()])
        implied = sizes**2 * baselines[0].value
    else:
        within = (
            s.across(partial(adjusted_auroc, stratum=_strata(columns, fit.baseline[0]), min_group=min_group))
            for s, fit in zip(classes, fits, strict=True)
        )
        adjusted = mean_over_classes(list(within)).limits
        # With normal scores, the squared probits of the baseline and the adjusted AUROC add up.
        probit = ndtri(np.clip(baselines[0].value, 0.5, 1 - 1e-9))
        implied = ndtr(np.hypot(probit, ndtri(np.fmax([adjusted.low[0], adjusted.high[0]], 0.5)))) - ndtr(
            probit
        )
    levels = [
        _spanning(r2_limits(x) if numeric else x.limits for x in pair) for pair in (baselines, combined)
    ]
    if all(_is_formula(scored, terms) or _is_lookup(scored, columns) for scored in classes):
        nothing = levels[0].through(lambda level: 0 * np.abs(level))
        return Shortcut(levels[0], levels[0], nothing, adjusted)
    sign = -1 if numeric else 1
    added = _spanning(
        linear_combination((sign, both), (-sign, alone)).limits
        for both, alone in zip(combined, baselines, strict=True)
    )
    # When the score's fitted coefficient is near 0 by chance, the two models agree on everyone, and their
    # difference alone would look certain to be nothing (Demler et al., 2012).
    possible = np.fmax(implied[0], implied[1] * np.mean([fit.unexplained for fit in fits]))
    # A baseline under chance is only noise, and making up for it is no gain.
    noise = float(np.fmax((0 if numeric else 0.5) - levels[0].value, 0))
    added = replace(
        added, value=added.value - noise, low=added.low - noise, high=np.fmax(added.high, possible)
    )
    return Shortcut(levels[0], levels[1], added, adjusted)


def _fit_anything(terms: Floats, scored: Scored) -> bool:
    """Tell whether the terms are so many that they would explain any score of these few participants."""
    return bool(count_participants(scored.participant) <= terms.shape[1] + _SPARE_PARTICIPANTS)


def _is_formula(scored: Scored, terms: Floats) -> bool:
    """Tell whether the score or its log odds is a weighted sum of the terms, as a regression's would be."""
    if _fit_anything(terms, scored):
        return False
    inside = (scored.score > 0) & (scored.score < 1)
    scales = [scored.score, logit(scored.score)] if inside.all() else [scored.score]
    standardised = _standardised(np.column_stack(scales))
    unexplained = _residuals(standardised, terms).var(axis=0)
    # A few far-out scores make any others look exact, so the middle half of the scores sets the scale.
    spread = np.subtract(*np.quantile(standardised, [0.75, 0.25], axis=0))
    return bool((unexplained < _ROUNDING * spread**2).any())


def _is_lookup(scored: Scored, columns: pl.DataFrame) -> bool:
    """Tell whether rows that are the same in the columns always share a score, too often for chance."""
    cell = columns.select(pl.struct(pl.all()).hash()).to_series()
    rows = pl.DataFrame({"cell": cell, "participant": scored.participant, "score": scored.score})
    if rows.n_unique(["cell", "score"]) > (n_cells := cell.n_unique()):
        return False
    scores = rows.unique(["cell", "participant"])["score"]
    commonest = np.max(scores.unique_counts().to_numpy()) / len(scores)
    return bool(commonest ** (len(scores) - n_cells) < _COINCIDENCE)


def _residuals(values: Floats, terms: Floats) -> Floats:
    """Return centred columns less their least-squares fit on the terms."""
    return values - terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ values, rcond=1e-10)[0]


def _spanning(versions: Iterable[Limits]) -> Limits:
    first, second = versions
    return replace(first, low=np.minimum(first.low, second.low), high=np.maximum(first.high, second.high))


@dataclass(frozen=True)
class _Models:
    """Models without and with the part of the score that the columns do not explain.

    Attributes
    ----------
    baseline, combined
        The scores out of fold, and then those of one model of everyone.
    residuals
        The label and the score, less what the columns explain of each.
    unexplained
        The share of the score's variance that the columns do not explain.
    """

    baseline: list[Scored]
    combined: list[Scored]
    residuals: Scored
    unexplained: float

    @classmethod
    def fit(cls, scored: Scored, terms: Floats, seed: int) -> "_Models":
        scores = [scored.score, *scored.repeats]
        if not scored.numeric:
            together, ones = np.zeros(len(terms), np.intp), np.ones(len(terms))
            scores = [ndtri(StratumRanks(score, together).share_below(ones)) for score in scores]
        # Given the whole score, the second model would gain from its knowing the columns' effect more
        # exactly than a small study can show it.
        both = np.column_stack(
            [scored.label - scored.label.mean(), *(_standardised(score[:, None]) for score in scores)]
        )
        label, *residuals = _residuals(both, terms).T
        strata = None if scored.numeric else scored.label
        deals = repeated_folds(scored.participant, _N_FOLDS, len(scores), seed=seed, strata=strata)
        # A slight residual is mostly the spline's own error, so it needs more evidence to count.
        shrunk = (residual * min(residual.std() / _CLEAR_RESIDUAL, 1) for residual in residuals)

        def models(inputs: Iterable[Floats]) -> list[Scored]:
            fits = [_fitted(scored, one, folds, seed) for one, folds in zip(inputs, deals, strict=True)]
            return [
                replace(scored, score=first, repeats=tuple(rest)) for first, *rest in zip(*fits, strict=True)
            ]

        return cls(
            models([terms] * len(deals)),
            models(np.column_stack([terms, residual]) for residual in shrunk),
            replace(scored, label=label, score=residuals[0], repeats=tuple(residuals[1:])),
            1.0 if _fit_anything(terms, scored) else float(np.var(residuals)),
        )


def _fitted(scored: Scored, features: Floats, folds: Codes, seed: int) -> tuple[Numbers, Numbers]:
    learner = Learner.linear(numeric=scored.numeric, standardise=False)
    # The penalty is set against participants, however many rows each has.
    weight = scored.weight * count_participants(scored.participant) / scored.weight.sum()
    examples = Examples(features, scored.label, scored.participant, weight)

    def score_fold(split: FoldSplit) -> Floats:
        scores = learner.fit(examples.take(split.train), seed=split.seed)(features)
        # The intercept falls as the held-out fold gains positives, which would pull the AUROC under 0.5.
        return np.asarray(scores[split.test] - (0 if scored.numeric else scores.mean()), np.float64)

    # Rounding keeps rows that are alike in every column tied.
    out_of_fold = cross_fit(score_fold, folds, seed=seed)
    return np.round(out_of_fold, 12), np.round(learner.fit(examples, seed=seed)(features), 12)


def _is_measurement(column: pl.Series) -> bool:
    return column.dtype.is_numeric() and column.drop_nulls().n_unique() > 2


def _numbers(column: pl.Series) -> Floats:
    return column.cast(pl.Float64).to_numpy()


def _categories(column: pl.Series) -> Codes:
    """Number the commonest values from 1, and give 0 to the rest and to missing ones."""
    counts = column.drop_nulls().alias("value").value_counts().sort("count", "value", descending=True)
    if counts.is_empty():
        return np.zeros(len(column), np.intp)
    common = counts["value"].head(_MOST_CATEGORIES)
    return column.replace_strict(common, range(1, len(common) + 1), default=0).to_numpy().astype(np.intp)


def _terms(columns: pl.DataFrame, n_participants: int) -> Floats:
    """Return a spline of each measurement, a mark for each category, and their products if they are few."""
    curves, marks = [], []
    for column in columns:
        if _is_measurement(column):
            values = _numbers(column)
            missing = np.isnan(values)
            values = np.where(missing, np.median(values[~missing]), values)
            knots = knots_of(values, n_participants)
            curves.append(spline_terms(values, knots))
            marks.append(missing[:, None])
        else:
            codes = _categories(column)
            marks.append(codes[:, None] == np.unique(codes)[1:])
    curved, marked = (_standardised(np.hstack([np.empty((len(columns), 0)), *x])) for x in (curves, marks))
    terms = [curved, marked]
    if len(curves) == 1 and marked.shape[1] <= 2 and n_participants >= _PARTICIPANTS_FOR_PRODUCTS:
        terms += [_standardised(curved * mark[:, None]) for mark in marked.T]
    return np.hstack(terms)


def _standardised(matrix: Numbers) -> Floats:
    """Return z-scores of the columns that vary, or one column of zeros if none does."""
    spread = matrix.std(axis=0)
    varies = spread > 1e-9 * np.abs(matrix.mean(axis=0))
    if not varies.any():
        return np.zeros((len(matrix), 1))
    return np.asarray((matrix[:, varies] - matrix[:, varies].mean(axis=0)) / spread[varies], np.float64)


def _strata(columns: pl.DataFrame, baseline: Scored) -> Codes:
    """Number the rows that are alike in every column, or if those are too few, in the baseline's risk."""
    stratum = np.zeros(len(columns), np.intp)
    for column in columns:
        if _is_measurement(column) and column.n_unique() > _MOST_CODES:
            values = _numbers(column)
            is_age = match_column([column.name], "age")
            level = values // _YEARS_IN_STRATUM if is_age else _quantile_of(values, _MOST_STRATA)
            codes = np.unique(np.where(np.isnan(values), -1, level), return_inverse=True)[1]
        else:
            codes = np.asarray(_categories(column), np.intp)
        stratum = np.unique(stratum * (codes.max() + 1) + codes, return_inverse=True)[1]
    n_participants = count_participants(baseline.participant)
    if (stratum.max() + 1) * _PARTICIPANTS_IN_STRATUM <= n_participants:
        return stratum
    return _quantile_of(
        baseline.score, min(max(n_participants // (2 * _PARTICIPANTS_IN_STRATUM), 2), _MOST_STRATA)
    )


def _quantile_of(values: Numbers, n_quantiles: int) -> Codes:
    return np.searchsorted(np.nanquantile(values, np.linspace(0, 1, n_quantiles + 1)[1:-1]), values)
