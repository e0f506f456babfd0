"""The search for the worst-served subgroup: found on some people, measured on the others.

Whatever a search picks looks bad on the people that it searched. So those people only propose one
subgroup, and its gap and verdict come from people whom the search never saw.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit.bias.metrics._comparison import GroupComparison
from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._outcomes import Outcomes
from wearaudit.catalogue import SUBGROUP
from wearaudit.groups import POOLED, Grouping, default_cuts
from wearaudit.stats import Band, Row, Skipped

REST = "everyone else"
_SMALLEST = 8
_MOST_SEARCHED = 20_000
_DEPTH, _BEAM = 3, 5
# Standard errors taken off each candidate's gap, so that a small noisy one does not win by luck.
_CAUTION = 3.0


class _Rule(NamedTuple):
    subject: str
    condition: str
    holds: NDArray[np.bool_]


def worst_subgroup(
    outcomes: Outcomes,
    groupings: Sequence[Grouping],
    section: str,
    criteria: Criteria,
    *,
    seed: int,
    features: pl.DataFrame | None = None,
    metric: str = "error_rate",
    **keys: Any,
) -> Iterator[Row]:
    """Yield the gap between the worst-served subgroup and everyone else, on held-out people.

    Parameters
    ----------
    groupings
        Attributes whose groups may define the subgroup. There may be none.
    features
        Numeric columns, one row a segment, such as mean steps or hours worn, which may define it too.
    metric
        A rate or mean error for which higher is worse.
    """
    smallest = max(criteria.min_group, _SMALLEST)
    top, bottom = outcomes.fraction(metric)
    participants = np.random.default_rng(seed).permutation(np.unique(outcomes.participant[bottom > 0]))
    searched = np.isin(outcomes.participant, participants[: min(len(participants) // 2, _MOST_SEARCHED)])
    segments = np.flatnonzero(searched & (bottom > 0))
    rules = list(_rules(groupings, features, searched, smallest)) if len(participants) >= 4 * smallest else []
    chosen = _search(
        rules, segments, outcomes.participant[segments], top[segments], bottom[segments], smallest
    )
    if not chosen:
        reason = (
            f"No worst-served subgroup by {metric.replace('_', ' ')} can be confirmed: nothing divides "
            f"half of the {len(participants):,} people into two parts of at least {smallest} that differ."
        )
        remedy = f"Give at least {4 * smallest} people, with attributes or features that vary among them."
        yield Skipped(section, reason, remedy)
        return
    inside = np.logical_and.reduce([rule.holds for rule in chosen])
    by_subject = groupby(chosen, lambda rule: rule.subject)
    name = " and ".join(
        f"{subject} {' and '.join(rule.condition for rule in own)}" for subject, own in by_subject
    )
    members = {name: np.flatnonzero(inside & ~searched), REST: np.flatnonzero(~inside & ~searched)}
    # Only a subgroup that does worse confirms the search.
    criteria = replace(
        criteria,
        ratio_band=_upper(criteria.ratio_band),
        difference_band=_upper(criteria.difference_band),
    )
    grouping = Grouping.of((SUBGROUP, members), criteria.min_group, REST, outcomes.n_participants)
    origin = f"Found on {outcomes.n_participants(segments):,} people and measured on the others."
    for row in GroupComparison(outcomes, grouping, criteria).rows(section, [metric], **keys):
        yield row.noted(origin)


def _upper(band: Band | None) -> Band | None:
    return band and band._replace(low=None)


def _rules(
    groupings: Sequence[Grouping], features: pl.DataFrame | None, searched: NDArray[np.bool_], smallest: int
) -> Iterator[_Rule]:
    for grouping in groupings:
        for group in grouping.shown:
            if group != POOLED:
                holds = np.zeros(len(searched), bool)
                holds[grouping.members[group]] = True
                yield _Rule(grouping.attribute, group, holds)
    for feature in () if features is None else features:
        values = feature.cast(pl.Float64).to_numpy()
        known = values[searched & np.isfinite(values)]
        for cut in default_cuts(feature.name, known, min_group=smallest) if len(known) else ():
            yield _Rule(feature.name, f"under {cut:,.12g}", values < cut)
            yield _Rule(feature.name, f"at least {cut:,.12g}", values >= cut)


def _search(
    rules: list[_Rule], segments: Codes, participant: Codes, top: Floats, bottom: Floats, smallest: int
) -> list[_Rule]:
    """Return the conjunction of rules with the largest cautious gap, by beam search."""
    if not rules or not len(segments):
        return []
    holds = np.array([rule.holds[segments] for rule in rules], np.float32)
    residual = top - top.sum() / bottom.sum() * bottom
    if not (abs(residual) > 1e-12 * abs(top).max()).any():
        return []
    # A person with several segments counts as a fraction in each, which can only understate a size.
    share = 1 / np.bincount(participant)[participant]
    noise = bottom**2 * (residual @ residual) / (bottom @ bottom)
    columns = np.column_stack([residual, bottom, np.maximum(noise, residual**2 / 2), share])
    totals = columns.sum(axis=0)
    best: tuple[float, tuple[int, ...]] = (-np.inf, ())
    beam: list[tuple[int, ...]] = [()]
    for _ in range(_DEPTH):
        merits: dict[tuple[int, ...], float] = {}
        for parent in beam:
            inside = holds @ (columns * holds[list(parent)].prod(axis=0)[:, None])
            outside = totals - inside
            large = np.minimum(inside[:, 3], outside[:, 3]) > smallest - 1e-6
            for at in set(np.flatnonzero(large).tolist()) - set(parent):
                (gain, weight, spread, _), (loss, other, rest, _) = inside[at], outside[at]
                error = np.sqrt(spread / weight**2 + max(rest, 0) / other**2)
                merits[tuple(sorted((*parent, at)))] = gain / weight - loss / other - _CAUTION * error
        beam = sorted(merits, key=lambda rule: (-round(merits[rule], 12), rule))[:_BEAM]
        if beam and merits[beam[0]] > best[0] + 1e-9:
            best = merits[beam[0]], beam[0]
    return [rules[at] for at in best[1]]
