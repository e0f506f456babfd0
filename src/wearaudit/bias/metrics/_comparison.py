"""From outcomes and groups to rows of estimates: each group's values, and its gaps to the reference."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from wearaudit.bias.metrics._catalogue import CURVE, DISAGREEMENT, EVERY_METRIC, ODDS, claim_of
from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._outcomes import N_BINS, Outcomes
from wearaudit.bias.metrics._wording import disagreement
from wearaudit.groups import Grouping, gap_row, group_rows, reweighted
from wearaudit.stats import (
    Band,
    Estimate,
    Limits,
    Statistic,
    change,
    estimate,
    largest_magnitude,
    ratio,
    verdict_of,
    weighted_sums,
)

_ODDS_RATES = ("true_positive_rate", "false_positive_rate")
# A summary that looks acceptable can hide gaps in the kinds of error behind it.
_SUMMARIES = ("error_rate", "selection_rate")
_KINDS_OF_ERROR = ("false_negative_rate", "false_positive_rate", "false_omission_rate")


def overall_rows(
    outcomes: Outcomes, section: str, metrics: Collection[str], **keys: Any
) -> Iterator[Estimate]:
    """Yield those of the metrics that the outcomes allow, for everyone together."""
    for name, measure in outcomes.metrics.items():
        if name in metrics and outcomes.offers(name):
            why = f"Undefined: the study has {measure.undefined}."
            yield estimate(section, name, outcomes.statistic(name), undefined=why, **keys)


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """One model's outcomes across the groups of one attribute."""

    outcomes: Outcomes
    grouping: Grouping
    criteria: Criteria
    _statistics: dict[tuple[str, str], Statistic] = field(default_factory=dict, init=False, repr=False)

    def statistic(self, metric: str, group: str) -> Statistic:
        """Return one group's metric, whether or not it may be shown."""
        if (metric, group) not in self._statistics:
            self._statistics[metric, group] = self.outcomes.statistic(metric, self.grouping.members[group])
        return self._statistics[metric, group]

    @property
    def standardises(self) -> bool:
        """Whether gaps are also given standardised."""
        return bool(self.criteria.standard and self.criteria.standard.applies_to(self.grouping.attribute))

    def standardised(self, metric: str, group: str) -> Statistic | None:
        """Return the reference's metric if it had a group's mix of covariates, where it can be given that."""
        grouping, present = self.grouping, self.outcomes.sums["weight"] > 0
        ours, theirs = (grouping.members[name] for name in (group, grouping.reference))
        standard, segments = self.criteria.standard, (ours[present[ours]], theirs[present[theirs]])
        weights = standard.weights(grouping.attribute, *segments, grouping.min_group) if standard else None
        return (
            None if weights is None else reweighted(self.outcomes.statistic(metric, theirs, weights), weights)
        )

    def has(self, metric: str, *groups: str) -> bool:
        """Tell whether a metric is defined in some groups, and rests on enough people in each."""
        found = (self.statistic(metric, group) for group in groups)
        return set(groups) <= set(self.grouping.shown) and not any(
            math.isnan(each.value) or any(s.is_too_small(self.criteria.min_group) for s in each.supports)
            for each in found
        )

    def rows(self, section: str, metrics: Collection[str] = EVERY_METRIC, **keys: Any) -> Iterator[Estimate]:
        """Yield those of ``metrics`` that the outcomes allow. A rate brings its ratio and difference."""
        grouping, adjusting = self.grouping, self.standardises and not keys.get("condition")
        for name, measure in self.outcomes.metrics.items():
            if name in metrics and self.outcomes.offers(name):
                yield from group_rows(
                    section,
                    name,
                    grouping,
                    partial(self.statistic, name),
                    {contrast: self._band(name, contrast) for contrast in measure.contrasts},
                    standardised=partial(self.standardised, name) if adjusting else None,
                    wording=claim_of(measure).wording(self.criteria.benefit),
                    lacking=measure.undefined,
                    disjoint=not self.outcomes.shared,
                    **keys,
                )
        keys["attribute"] = grouping.attribute
        for group in grouping.shown if CURVE in metrics and self.outcomes.offers(CURVE) else ():
            yield from self._curve(section, group, **keys)
        for group, size in grouping.sizes.items() if self.outcomes.offers("true_positive_rate") else ():
            if group == grouping.reference and len(grouping.sizes) > 1:
                continue
            own = {"group": group, "reference": grouping.reference, "n_participants": size, **keys}
            if any(name in metrics for name in ODDS):
                yield from (row for row in self._odds(section, own) if row.metric in metrics)
            if DISAGREEMENT in metrics:
                yield from self._disagreement(section, own)

    def change_rows(
        self, before: GroupComparison, section: str, metrics: Iterable[str], **keys: Any
    ) -> Iterator[Estimate]:
        """Yield ``<metric>_change`` from another model, for each group in which both have a value."""
        keys["attribute"] = self.grouping.attribute
        for metric in metrics:
            for group in (
                self.grouping.shown if self.outcomes.offers(metric) and before.outcomes.offers(metric) else ()
            ):
                if self.has(metric, group) and before.has(metric, group):
                    moved = change(self.statistic(metric, group), before.statistic(metric, group))
                    yield estimate(section, f"{metric}_change", moved, group=group, **keys)

    def _odds(self, section: str, keys: dict[str, Any]) -> Iterator[Estimate]:
        rates = [self.statistic(rate, keys[role]) for rate in _ODDS_RATES for role in ("group", "reference")]
        together, opposed = weighted_sums(
            rates, [[0.5, -0.5, 0.5, -0.5], [0.5, -0.5, -0.5, 0.5]], n_metrics=2
        )
        # The mean size of two gaps is the larger size of their half sum and their half difference.
        gaps = together, largest_magnitude([together, opposed])
        why = "Undefined: it needs two groups that are large enough, each with both labels."
        if (keys["group"], keys["reference"]) not in self.grouping.pairs:
            gaps = Limits.unknown(), Limits.unknown()
        for (name, measure), gap in zip(ODDS.items(), gaps, strict=True):
            wording = claim_of(measure).wording(self.criteria.benefit)
            yield gap_row(section, name, gap, self.criteria.difference_band, wording, undefined=why, **keys)

    def _band(self, metric: str, contrast: str) -> Band | None:
        band = self.criteria.ratio_band if contrast == "ratio" else self.criteria.difference_band
        if band is None or contrast == "ratio" or self.outcomes.kind != "regression":
            return band
        if metric != "mean_error":
            return band if metric == "excluded_share" else None
        # A difference in the label's own unit is judged in standard deviations of the label.
        spread = float(f"{self.outcomes.label.std():.2g}")
        return Band(band.low and band.low * spread, band.high and band.high * spread) if spread else None

    def _curve(
        self, section: str, group: str, condition: str | None = None, **keys: Any
    ) -> Iterator[Estimate]:
        for at, (score, rate) in enumerate(self.outcomes.calibration(self.grouping.members[group])):
            if rate.n_participants >= self.criteria.min_group:
                span = f"score {at / N_BINS:g} to {(at + 1) / N_BINS:g}"
                keys["condition"] = f"{condition}, {span}" if condition else span
                yield estimate(section, CURVE, rate, group=group, position=score, **keys)

    def _disagreement(self, section: str, keys: dict[str, Any]) -> Iterator[Estimate]:
        band, pair = self.criteria.ratio_band, (keys["group"], keys["reference"])
        ratios = {
            metric: ratio(*(self.statistic(metric, name) for name in pair), disjoint=not self.outcomes.shared)
            for metric in (*_SUMMARIES, *_KINDS_OF_ERROR)
            if self.has(metric, *pair)
        }

        def that_are(metrics: Sequence[str], verdict: str) -> dict[str, float]:
            judged = {name: ratios[name] for name in metrics if name in ratios}
            return {m: r.value for m, r in judged.items() if band and verdict_of(r.interval, band) == verdict}

        if (within := that_are(_SUMMARIES, "within")) and (outside := that_are(_KINDS_OF_ERROR, "outside")):
            supports = tuple(support for name in within | outside for support in ratios[name].supports)
            yield Estimate(
                section,
                DISAGREEMENT,
                len(outside),
                note=disagreement(within, outside),
                supports=supports,
                **keys,
            )
