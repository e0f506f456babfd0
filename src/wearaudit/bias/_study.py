"""What the seven sources share: a study's groups, weights and criteria, and the rows of a gap."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from wearaudit.bias._attributes import audited_attributes, form_groups, is_device, survey_weights
from wearaudit.bias._task import Task, choose_task
from wearaudit.bias.metrics import (
    Claim,
    Comparison,
    Criteria,
    Grouping,
    Outcomes,
    gap_fields,
    guarded,
    with_padding_notes,
)
from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.populations import Match, age_span, reference_populations
from wearaudit.stats import (
    DIFFERENCE_BAND,
    RATIO_BAND,
    Codes,
    Estimate,
    Floats,
    Scale,
    Skipped,
    Statistic,
    difference,
    ratio,
    ratio_of_sums,
)

ATTRIBUTES_REMEDY = "Add a participants table with columns such as sex and age."


class Gap(NamedTuple):
    """A metric of any set of people, and how groups are compared on it."""

    metric: str
    of: Callable[[Codes], Statistic]
    contrast: Literal["ratio", "difference"]
    claim: Claim


@dataclass(frozen=True)
class Study:
    """One cohort under audit. People are coded by their row in its participants.

    Attributes
    ----------
    matches
        For each reference population, the attributes that it has figures for.
    """

    cohort: Cohort
    config: Config
    task: Task | None
    groups: list[pl.Series]
    criteria: Criteria
    weight: Floats
    matches: dict[str, dict[str, Match]]
    skipped: list[Skipped]
    _guarded: dict[bytes, list[Grouping]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, cohort: Cohort, config: Config) -> "Study":
        """Apply the settings to a cohort."""
        settings, people = config.bias, cohort.participants
        task = choose_task(cohort, settings)
        groups, references, skipped = form_groups(cohort, config)
        benefit = settings.benefit
        if benefit is None and task:
            benefit = True if task.is_activity else False if task.name == "mortality" else None
        ages = age_span(people["age"] if "age" in people.columns else None)
        if settings.ages:
            ages = settings.ages[0], settings.ages[1] + 1
        cuts = settings.cuts.get("age", (65,) if settings.preset else ())
        matches = {
            population.name: {
                name: match
                for name in audited_attributes(cohort, config)
                if (match := population.match(people[name], ages=ages, cuts=cuts))
            }
            for population in reference_populations(config.population)
        }
        criteria = Criteria(config.min_group, references, benefit)
        weight = survey_weights(cohort, settings.survey_weight)
        return cls(cohort, config, task, groups, criteria, weight, matches, skipped)

    @cached_property
    def everyone(self) -> Codes:
        """Every person's code."""
        return np.arange(len(self.weight))

    @cached_property
    def groupings(self) -> list[Grouping]:
        """The groups of each attribute, sized by everyone who enrolled."""
        enrolled = self._rows_of(self.everyone)
        return [Grouping.of(labels, enrolled, self.criteria) for labels in self.groups]

    @property
    def personal(self) -> list[Grouping]:
        """The groupings that describe people rather than their devices."""
        return [grouping for grouping in self.groupings if not is_device(grouping.attribute)]

    def _rows_of(self, people: Codes) -> Outcomes:
        """Return one row for each of some people, by which groups can be sized."""
        return Outcomes(self.everyone, people, np.zeros(len(people)))

    def guarded(self, people: Codes) -> dict[str, Grouping]:
        """Return each attribute's groups among some people, padded to keep the small ones hidden."""
        if (key := people.tobytes()) not in self._guarded:
            rows, criteria = self._rows_of(people), self.criteria
            sized = [
                Grouping.from_members(each.attribute, each.members, rows, criteria) for each in self.groupings
            ]
            self._guarded[key] = guarded(sized, rows, criteria, seed=self.config.seed)
        return {grouping.attribute: grouping for grouping in self._guarded[key]}

    def day_weight(self, n_days: Floats) -> Floats:
        """Return the weight of one of each person's days, given how many they have."""
        return self.weight / np.maximum(n_days, 1) if self.config.bias.weigh == "people" else self.weight

    def mean(self, sums: Any, counts: Any, scale: Scale) -> Callable[[Codes], Statistic]:
        """Return the function that gives a weighted mean over any people, from a sum and a count each."""
        counts = np.asarray(counts, np.float64)
        weight = self.day_weight(counts)
        top, bottom = weight * np.asarray(sums), weight * counts
        return lambda people: ratio_of_sums(top[people], bottom[people], people, scale=scale)

    def gap_rows(
        self, section: str, gap: Gap, groupings: Iterable[Grouping], **keys: Any
    ) -> Iterator[Estimate]:
        """Yield a metric for each group, and its gap to the reference."""
        measured = self.guarded(gap.of(self.everyone).people)
        for grouping in (measured[grouping.attribute] for grouping in groupings):
            yield from with_padding_notes(self._gap_rows(section, gap, grouping, keys), [grouping])

    def _gap_rows(
        self, section: str, gap: Gap, grouping: Grouping, keys: dict[str, Any]
    ) -> Iterator[Estimate]:
        contrast, band = (ratio, RATIO_BAND) if gap.contrast == "ratio" else (difference, DIFFERENCE_BAND)
        levels = {group: gap.of(grouping.members[group]) for group in grouping.shown}
        reference = str(grouping.reference)
        for group, size in grouping.sizes.items():
            row: Callable[..., Estimate] = partial(
                Estimate, section, attribute=grouping.attribute, group=group, n_participants=size, **keys
            )
            obstacle = grouping.withheld.get(group)
            yield row(gap.metric, note=obstacle) if obstacle else row(gap.metric, *levels[group].interval)
            if group == reference:
                continue
            fields: dict[str, Any] = {
                "band": band,
                "note": obstacle or "The reference has too few participants.",
            }
            if group in levels and reference in levels:
                pair = levels[group], levels[reference]
                fields = gap_fields(
                    contrast(*pair, disjoint=True),
                    band,
                    gap.claim,
                    (grouping.attribute, group, reference),
                    pair,
                    n_compared=size + grouping.sizes[reference],
                    benefit=self.criteria.benefit,
                )
            yield row(f"{gap.metric}_{gap.contrast}", reference=reference, **fields)

    def overall_row(self, section: str, gap: Gap, **keys: Any) -> Iterator[Estimate]:
        """Yield a metric for everyone."""
        whole = gap.of(self.everyone)
        yield Estimate(section, gap.metric, *whole.interval, n_participants=whole.n_participants, **keys)

    def undivided(self, outcomes: Outcomes) -> Comparison:
        """Return everyone as one group, which gives a study without attributes its overall rows."""
        grouping = Grouping.from_members("study", {"everyone": self.everyone}, outcomes, self.criteria)
        return Comparison(outcomes, grouping, self.criteria)
