"""One fixed model at each site and in each period, and what to expect at the next site."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from wearaudit._arrays import Codes
from wearaudit.catalogue import OTHER_SITES
from wearaudit.groups import POOLED, UNKNOWN
from wearaudit.performance import (
    AUROC_BAND,
    R2_BAND,
    Scored,
    Standards,
    StratumRanks,
    count_participants,
    discrimination,
    summary_rows,
)
from wearaudit.stats import (
    RATIO_BAND,
    Band,
    Estimate,
    Row,
    Skipped,
    Statistic,
    Support,
    difference,
    estimate,
    linear_combination,
    ratio,
    sample_note,
    sample_participants,
)
from wearaudit.transfer._decomposition import Measure, drop_row
from wearaudit.transfer._pooling import FEWEST_SITES, new_site_auroc, new_site_r2
from wearaudit.transfer._scored import absolute_error
from wearaudit.transfer._tables import SHIFT, ScoredTable, reason_rows

SITES, PERIODS = "transfer.sites", "transfer.periods"
_TRAINING_SITES = "the training sites"
_MOST_EXPLAINED = 3
_MOST_EXPLAINED_ROWS = 50_000


@dataclass(frozen=True)
class Validation:
    """A model's test rows, and how they are judged.

    Attributes
    ----------
    classes
        The rows, once for a binary or numeric label, and otherwise once for each class against the rest.
    class_names
        The name of each of several classes.
    max_drop
        The accepted loss of AUROC.
    support_of
        Says whose some rows are, in the coding of the run's groups.
    """

    classes: Sequence[Scored]
    class_names: Sequence[str]
    standards: Standards
    max_drop: float
    support_of: Callable[[Codes], Support]

    def take(self, rows: Codes) -> list[Scored]:
        """Keep some rows."""
        return [scored.take(rows) for scored in self.classes]

    def summary_rows(self, section: str, rows: Codes, **keys: Any) -> Iterator[Estimate]:
        """Yield the performance at one place or time."""
        return summary_rows(section, self.take(rows), self.standards, support=self.support_of(rows), **keys)

    def level(self, rows: Codes) -> Statistic:
        """Return what places and times are compared on: the AUROC, or the mean absolute error."""
        part = self.take(rows)
        if not part[0].numeric:
            return discrimination(part, self.standards.min_group)
        if not part[0].supports(self.standards.min_group):
            return part[0].undefined()
        return replace(absolute_error(part[0]), supports=(self.support_of(rows),))

    def loss_row(self, section: str, here: Statistic, reference: Statistic, /, **keys: Any) -> Estimate:
        """Return how much worse the model does here than in the reference."""
        keys["n_participants"] = here.n_participants
        if self.classes[0].numeric:
            keys["outside"] = f"The errors are larger in {keys.get('target') or keys['condition']}."
            band = RATIO_BAND._replace(low=None)
            return estimate(section, "mean_absolute_error_ratio", ratio(here, reference), band=band, **keys)
        metric = "auroc_drop" if section == SITES else "auroc_drop_over_time"
        return estimate(section, metric, difference(reference, here), band=Band(None, self.max_drop), **keys)


def site_rows(
    validation: Validation,
    sites: Mapping[str, Codes],
    *,
    training_sites: Collection[str],
    features: pl.DataFrame | None,
    seed: int,
) -> Iterator[Row]:
    """Yield each site's performance and drop, the range for a new site, and why the largest drops occur.

    A site is set against the test people of the sites that the model was trained at, or without any, against
    the mean of the other sites.
    """
    everyone = validation.classes[0]
    for name, rows in sites.items():
        yield from validation.summary_rows(SITES, rows, target=name)
    levels = {name: validation.level(rows) for name, rows in sites.items()}
    levels = {
        name: level
        for name, level in levels.items()
        if not math.isnan(level.value) and name not in (POOLED, UNKNOWN)
    }
    yield _new_site_row(validation, {name: sites[name] for name in levels}, levels)

    home = [name for name in levels if name in training_sites]
    home = home if len(home) < len(levels) else []
    against = _TRAINING_SITES if home else OTHER_SITES
    counted = everyone.weight * (
        everyone.label if len(validation.classes) == 1 and not everyone.numeric else 1
    )
    sizes = {name: float(counted[sites[name]].sum()) for name in levels}
    losses = []
    for name in levels.keys() - home if len(levels) > 1 else ():
        others = home or [other for other in levels if other != name]
        total = sum(sizes[other] for other in others)
        mean = linear_combination(*((sizes[other] / total, levels[other]) for other in others))
        mean = replace(mean, scale=levels[name].scale)
        keys = {"reference" if everyone.numeric else "study": against, "target": name}
        losses.append((validation.loss_row(SITES, levels[name], mean, **keys), others))
    losses.sort(key=lambda loss: (-(loss[0].value or 0), loss[0].target))
    yield from (row for row, _ in losses)

    clear = [(str(row.target), others) for row, others in losses if (row.low or 0) > everyone.numeric]
    if clear and features is None:
        reason = "The model does worse at some site, and its inputs are needed to say why."
        yield Skipped("transfer.shift", reason, "Name the model's inputs with `--feature`.")
    elif features is not None:
        for name, others in clear[:_MOST_EXPLAINED]:
            sides = {against: [sites[other] for other in others], name: [sites[name]]}
            yield from _explained(validation, sides, features, seed)


def _new_site_row(validation: Validation, sites: Mapping[str, Codes], levels: Mapping[str, Statistic]) -> Row:
    everyone, min_group = validation.classes[0], validation.standards.min_group
    if everyone.numeric:
        levels = {name: everyone.take(rows).unexplained_share(min_group) for name, rows in sites.items()}
    measured = [level for level in levels.values() if not math.isnan(level.value)]
    if len(measured) < FEWEST_SITES:
        reason = (
            f"The range for a new site needs {FEWEST_SITES} sites with a value, and there are "
            f"{len(measured)}."
        )
        return Skipped(SITES, reason, "Validate the model at more sites.")
    return estimate(
        SITES,
        "new_site_r2" if everyone.numeric else "new_site_auroc",
        new_site_r2(measured) if everyone.numeric else new_site_auroc(measured),
        band=R2_BAND if everyone.numeric else AUROC_BAND,
        n_participants=count_participants(np.concatenate([level.participants for level in measured])),
        note=f"The interval predicts one new site from these {len(measured)}. More sites narrow it more than "
        "more people do.",
    )


def _explained(
    validation: Validation, sides: Mapping[str, Sequence[Codes]], features: pl.DataFrame, seed: int
) -> Iterator[Estimate]:
    """Split the drop in AUROC, that of the class which loses most, or the rise in squared error."""
    measure = Measure(min_group=validation.standards.min_group, max_drop=validation.max_drop)
    (source, source_rows), (target, target_rows) = sides.items()
    pairs = [(_pooled(one, source_rows), _pooled(one, target_rows)) for one in validation.classes]
    pair, keys = pairs[0], dict[str, Any]()
    if pair[0].numeric:
        measure = replace(measure, name="r2", variance=float(pair[0].label.var()))
        keys["condition"] = "squared error"
    elif len(pairs) > 1:
        drops = [measure(before).value - measure(after).value for before, after in pairs]
        if np.isnan(drops).all():
            return
        worst = int(np.nanargmax(drops))
        pair, keys["task"] = pairs[worst], f"class {validation.class_names[worst]}"
    tables, counts = [], np.zeros(2, int)
    for (name, parts), scored in zip(sides.items(), pair, strict=True):
        rows, n_participants = np.concatenate(parts), count_participants(scored.participant)
        limit = max(n_participants * _MOST_EXPLAINED_ROWS // len(rows), 100)
        drawn = sample_participants(pl.Series(scored.participant), limit, seed=seed).to_numpy()
        kept = np.isin(scored.participant, drawn)
        counts += len(drawn), n_participants
        tables.append(ScoredTable(name, scored.take(kept), features[rows[kept]].to_numpy()))
    found = list(reason_rows(tables[0], tables[1], features.columns, measure, seed=seed, **keys))
    if keys:
        # The parts add up to this drop. It has no verdict, as the site's own loss has had one.
        named = keys | {"section": SHIFT, "study": source, "target": target}
        whole = drop_row(tables[0].days, tables[1].days, measure, named)
        found.insert(0, replace(whole, band=None, note=None, p_value=None))
    yield from (row.noted(sample_note(*counts)) for row in found)


def _pooled(everyone: Scored, sites: Sequence[Codes]) -> Scored:
    """Join some sites. Scores are ranked within each, so that their pooled AUROC is the mean of their own."""
    scored = everyone.take(np.concatenate(sites))
    if scored.numeric:
        return scored
    site = np.repeat(np.arange(len(sites)), [len(rows) for rows in sites])
    return replace(scored, score=StratumRanks(scored.score, site).share_below(scored.weight * ~scored.label))


def period_rows(validation: Validation, periods: Mapping[str, Codes]) -> Iterator[Row]:
    """Yield the performance in each period, given in order, and its drop from the first that has a value."""
    first: tuple[str, Statistic] | None = None
    for position, (name, rows) in enumerate(periods.items()):
        keys: dict[str, Any] = {"condition": name, "position": position + 1}
        yield from validation.summary_rows(PERIODS, rows, **keys)
        if math.isnan((level := validation.level(rows)).value):
            continue
        if first:
            yield validation.loss_row(PERIODS, level, first[1], reference=first[0], **keys)
        first = first or (name, level)
