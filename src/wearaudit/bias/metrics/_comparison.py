"""From outcomes and groups to rows of estimates: each group's values, and its gaps to the reference."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from wearaudit.bias.metrics._catalogue import CURVE, DISAGREEMENT, EVERY_METRIC, MEASURES, ODDS
from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._grouping import Grouping
from wearaudit.bias.metrics._outcomes import N_BINS, Outcomes
from wearaudit.bias.metrics._wording import called, disagreement, gap_fields
from wearaudit.stats import (
    Band,
    Estimate,
    Limits,
    Statistic,
    difference,
    largest_magnitude,
    ratio,
    too_few,
    verdict_of,
    weighted_sums,
)

_ODDS_RATES = ("true_positive_rate", "false_positive_rate")
# A summary that looks acceptable can hide gaps in the kinds of error behind it.
_SUMMARIES = ("error_rate", "selection_rate")
_KINDS_OF_ERROR = ("false_negative_rate", "false_positive_rate", "false_omission_rate")


@dataclass(frozen=True, eq=False)
class Comparison:
    """One model's outcomes across the groups of one attribute."""

    outcomes: Outcomes
    grouping: Grouping
    criteria: Criteria
    _statistics: dict[tuple[str, str], Statistic] = field(default_factory=dict, init=False, repr=False)
    _gaps: dict[tuple[str, str, str], Limits] = field(default_factory=dict, init=False, repr=False)

    def statistic(self, metric: str, group: str) -> Statistic:
        """Return one group's metric, whether or not it may be shown."""
        if (metric, group) not in self._statistics:
            self._statistics[metric, group] = self.outcomes.statistic(metric, self.grouping.members[group])
        return self._statistics[metric, group]

    def obstacle(self, metric: str, group: str) -> str | None:
        """Return why a group's metric has no value, if it has none."""
        if group in self.grouping.withheld:
            return self.grouping.withheld[group]
        found = self.statistic(metric, group)
        if math.isnan(found.value):
            return f"Undefined: '{called(self.grouping.attribute, group)}' has {MEASURES[metric].undefined}."
        return too_few(self.criteria.min_group) if found.n_participants < self.criteria.min_group else None

    def rows(self, section: str, metrics: Collection[str] = EVERY_METRIC, **keys: Any) -> Iterator[Estimate]:
        """Yield those of ``metrics`` that the outcomes allow. A rate brings its ratio and difference."""
        levels = [name for name in MEASURES if name in metrics and self.outcomes.offers(name)]
        binary = self.outcomes.offers("true_positive_rate")
        reference = self.grouping.reference
        for group in self.grouping.members:
            row: Callable[..., Estimate] = partial(
                Estimate, section, attribute=self.grouping.attribute, group=group, **keys
            )
            yield from (row(name, **self._level(name, group)) for name in levels)
            if CURVE in metrics and self.outcomes.offers(CURVE) and group not in self.grouping.withheld:
                yield from self._curve(row, group, keys.get("condition"))
            if reference is None or (group == reference and len(self.grouping.members) > 1):
                continue
            row = partial(row, reference=reference)
            for name in levels:
                for contrast in MEASURES[name].contrasts:
                    yield row(f"{name}_{contrast}", **self._gap(name, contrast, group, reference))
            for name in ODDS:
                if binary and name in metrics:
                    yield row(name, **self._gap(name, "difference", group, reference))
            if binary and DISAGREEMENT in metrics:
                yield from self._disagreement(row, group, reference)

    def _support(self, metrics: Sequence[str], group: str) -> int:
        if group in self.grouping.withheld or len(metrics) > 1:
            return self.grouping.sizes[group]
        return self.statistic(metrics[0], group).n_participants or self.grouping.sizes[group]

    def _level(self, metric: str, group: str) -> dict[str, Any]:
        fields = {"n_participants": self._support([metric], group), "note": self.obstacle(metric, group)}
        return fields if fields["note"] else fields | self.statistic(metric, group).interval._asdict()

    def _gap(self, metric: str, contrast: str, group: str, reference: str) -> dict[str, Any]:
        parts = _ODDS_RATES if metric in ODDS else (metric,)
        band = self._band(metric, contrast)
        fields: dict[str, Any] = {"n_participants": self._support(parts, group), "band": band}
        if group == reference:
            return fields | {"note": "Undefined: there is only one group."}
        for name in (group, reference):
            for part in parts:
                if obstacle := self.obstacle(part, name):
                    named = name == group or obstacle.startswith("Undefined")
                    return fields | {"note": obstacle if named else f"The reference has no value. {obstacle}"}
        limits = self._limits(metric, contrast, group, reference)
        if math.isnan(limits.value):
            return fields | {"note": f"Undefined: the value of the reference, '{reference}', is 0."}
        return fields | gap_fields(
            limits,
            band,
            (ODDS.get(metric) or MEASURES[metric]).claim,
            (self.grouping.attribute, group, reference),
            [self.statistic(part, name) for part in parts for name in (group, reference)],
            n_compared=self._pairs[group],
            benefit=self.criteria.benefit,
        )

    @cached_property
    def _pairs(self) -> dict[str, int]:
        """How many people each group and the reference hold together."""
        members, sizes, reference = self.grouping.members, self.grouping.sizes, str(self.grouping.reference)
        if not self.outcomes.shared:
            return {name: size + sizes[reference] for name, size in sizes.items()}
        return {
            name: self.outcomes.n_people(np.union1d(members[name], members[reference])) for name in members
        }

    def _limits(self, metric: str, contrast: str, group: str, reference: str) -> Limits:
        if (metric, contrast, group) in self._gaps:
            return self._gaps[metric, contrast, group]
        if metric in ODDS:
            rates = [self.statistic(rate, name) for rate in _ODDS_RATES for name in (group, reference)]
            signs = [[0.5, -0.5, 0.5, -0.5], [0.5, -0.5, -0.5, 0.5]]
            together, opposed = weighted_sums(rates, signs, n_metrics=2)
            self._gaps["average_odds_difference", contrast, group] = together
            # The mean size of two gaps is the larger size of their half sum and their half difference.
            self._gaps["average_absolute_odds_difference", contrast, group] = largest_magnitude(
                [together, opposed]
            )
        else:
            pair = self.statistic(metric, group), self.statistic(metric, reference)
            compare = ratio if contrast == "ratio" else difference
            self._gaps[metric, contrast, group] = compare(*pair, disjoint=not self.outcomes.shared)
        return self._gaps[metric, contrast, group]

    def _band(self, metric: str, contrast: str) -> Band | None:
        band = self.criteria.ratio_band if contrast == "ratio" else self.criteria.difference_band
        if band is None or contrast == "ratio" or self.outcomes.kind != "regression":
            return band
        if metric != "mean_error":
            return band if metric == "excluded_share" else None
        # A difference in the label's own unit is judged in standard deviations of the label.
        spread = float(f"{self.outcomes.label.std():.2g}")
        return Band(band.low and band.low * spread, band.high and band.high * spread) if spread else None

    def _curve(self, row: Callable[..., Estimate], group: str, condition: str | None) -> Iterator[Estimate]:
        for at, (score, rate) in enumerate(self.outcomes.calibration(self.grouping.members[group])):
            if rate.n_participants >= self.criteria.min_group:
                span = f"score {at / N_BINS:g} to {(at + 1) / N_BINS:g}"
                yield row(
                    CURVE,
                    *rate.interval,
                    n_participants=rate.n_participants,
                    position=score,
                    condition=f"{condition}, {span}" if condition else span,
                )

    def _disagreement(self, row: Callable[..., Estimate], group: str, reference: str) -> Iterator[Estimate]:
        band = self.criteria.ratio_band

        def ratios_that_are(metrics: Sequence[str], verdict: str) -> dict[str, float]:
            usable = [m for m in metrics if not (self.obstacle(m, group) or self.obstacle(m, reference))]
            ratios = {metric: self._limits(metric, "ratio", group, reference) for metric in usable}
            return {m: r.value for m, r in ratios.items() if band and verdict_of(r.interval, band) == verdict}

        if (within := ratios_that_are(_SUMMARIES, "within")) and (
            outside := ratios_that_are(_KINDS_OF_ERROR, "outside")
        ):
            note = disagreement(within, outside)
            yield row(DISAGREEMENT, len(outside), n_participants=self.grouping.sizes[group], note=note)
