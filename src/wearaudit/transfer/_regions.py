"""The regions of feature space in which a drop in AUROC gathers."""

from collections.abc import Iterator, Sequence

import numpy as np

from wearaudit._arrays import Flags, Numbers
from wearaudit.performance import Scored, count_participants
from wearaudit.stats import Estimate, assign_folds, estimate, linear_combination
from wearaudit.transfer._domain import Domains
from wearaudit.transfer._scored import Keys, total_of

_MOST_DAYS = 10_000
_SMALLEST_REGION = 0.1
# Missing values sort below all others, so that one cut can set them apart.
_MISSING = -1e30

Bounds = dict[int, tuple[float, float]]


def region_rows(
    source: Scored,
    target: Scored,
    features: Numbers,
    names: Sequence[str],
    domains: Domains | None,
    decomposition: Sequence[Estimate],
    *,
    min_group: int,
    seed: int,
    keys: Keys,
) -> Iterator[Estimate]:
    """Yield up to four regions of feature space for each part of the drop that is distinct from 0.

    AUROC less 0.5 is a sum over days, so each part is too. A small tree finds on half the people where
    those terms gather; the other half measures its leaves, whose values add up to the part on that half.
    `features` holds the source's days, then the target's.
    """
    distinct = {row.metric for row in decomposition if (row.low or 0) > 0 or (row.high or 0) < 0}
    parts = [part for part in ("covariate", "concept") if f"{part}_part" in distinct]
    if domains is None or not parts:
        return
    participant = domains.days.participant
    cases = np.concatenate([source.label, target.label]) * (1 + domains.days.label)
    measuring = assign_folds(participant, 2, seed=seed, strata=cases) == 1
    halves = [_terms(source, target, domains, half, min_group) for half in (~measuring, measuring)]
    if halves[0] is None or halves[1] is None:
        return
    for part in parts:
        regions = _find_regions(features[~measuring], halves[0][part], names, seed)
        for name, bounds in regions.items():
            inside = _inside(features[measuring], bounds)
            terms = halves[1][part] * inside
            yield _total(
                f"region_{part}_part", terms, domains.days.take(measuring), inside, keys | {"group": name}
            )


def _terms(
    source: Scored, target: Scored, domains: Domains, half: Flags, min_group: int
) -> dict[str, Numbers] | None:
    """Return each day's term in the covariate and the concept part, among one half of the people."""
    plain, shared = [], []
    for sign, side, weights, rows in zip(
        (1, -1), (source, target), domains.shared_weights, np.split(half, [len(source.label)]), strict=True
    ):
        days = side.take(rows)
        if not days.supports(min_group):
            return None
        plain.append(sign * _rank_terms(days))
        shared.append(sign * _rank_terms(days.reweighted(weights[rows])))
    concept = np.concatenate(shared)
    return {"covariate": np.concatenate(plain) - concept, "concept": concept}


def _rank_terms(days: Scored) -> Numbers:
    """Return terms of the positive days that add up to AUROC less 0.5, by the rank-sum identity.

    Ranks are among all days. Ranks among the other label alone would move wherever any label changed,
    and so blame regions in which nothing did.
    """
    _, tie = np.unique(days.score, return_inverse=True)
    weight = days.weight / days.weight.sum()
    mass, prevalence = np.bincount(tie, weight), weight[days.label].sum()
    rank = (mass.cumsum() - mass / 2)[tie]
    return np.asarray(days.label * weight * (rank - 0.5) / (prevalence * (1 - prevalence)))


def _find_regions(features: Numbers, terms: Numbers, names: Sequence[str], seed: int) -> dict[str, Bounds]:
    from sklearn.tree import DecisionTreeRegressor

    # Drawing days by the size of their terms leaves only signs to fit, which no single day can dominate.
    size = np.abs(terms)
    if size.sum() < 1e-9:
        return {}
    rows = np.random.default_rng(seed).choice(len(terms), min(len(terms), _MOST_DAYS), p=size / size.sum())
    tree = DecisionTreeRegressor(max_depth=2, min_samples_leaf=_SMALLEST_REGION, random_state=seed)
    sample = _missing_lowest(features[rows])
    nodes = tree.fit(sample, np.sign(terms[rows])).tree_
    gaps = np.isnan(features).sum(axis=0)

    def leaves(node: int, bounds: Bounds) -> Iterator[Bounds]:
        if nodes.children_left[node] < 0:
            yield bounds
            return
        column = int(nodes.feature[node])
        low, high = bounds.get(column, (-np.inf, np.inf))
        cut = _round_cut(float(nodes.threshold[node]), features[rows, column])
        if not low < cut < high:
            yield bounds
            return
        yield from leaves(nodes.children_left[node], bounds | {column: (low, cut)})
        yield from leaves(nodes.children_right[node], bounds | {column: (cut, high)})

    return {
        " and ".join(_describe(names[at], *span, bool(gaps[at])) for at, span in bounds.items()): bounds
        for bounds in leaves(0, {})
        if bounds
    }


def _missing_lowest(features: Numbers) -> Numbers:
    return np.where(np.isnan(features), np.float32(_MISSING), features)


def _round_cut(cut: float, values: Numbers) -> float:
    """Round a cut to about a tenth of the spread, so that it quotes nobody's reading."""
    if cut < _MISSING / 4:
        return _MISSING / 2
    return round(cut, 1 - int(np.floor(np.log10(np.nanstd(values, dtype=np.float64) or 1.0) + 0.5)))


def _inside(features: Numbers, bounds: Bounds) -> Flags:
    inside = np.ones(len(features), dtype=bool)
    for column, (low, high) in bounds.items():
        values = _missing_lowest(features[:, column])
        inside &= (values > low) & (values <= high)
    return inside


def _describe(name: str, low: float, high: float, has_gaps: bool) -> str:
    if high < _MISSING / 4:
        return f"{name} missing"
    if low == -np.inf:
        return f"{name} ≤ {high:.10g}" + (" or missing" if has_gaps else "")
    if low < _MISSING / 4:
        return f"{name} present" if high == np.inf else f"{name} ≤ {high:.10g}"
    return f"{name} > {low:.10g}" if high == np.inf else f"{low:.10g} < {name} ≤ {high:.10g}"


def _total(metric: str, terms: Numbers, days: Scored, inside: Flags, keys: Keys) -> Estimate:
    sides = [(1.0, total_of(terms[side], days.participant[side])) for side in (~days.label, days.label)]
    return estimate(
        metric=metric,
        measured=linear_combination(*sides),
        **keys,
        n_participants=count_participants(days.participant[inside]),
    )
