"""What the seven sources share: a study's groups, weights and criteria, and the rows of a gap."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wearaudit._arrays import Codes, Floats
from wearaudit._lazy import cached_property
from wearaudit.bias._task import choose_task
from wearaudit.bias.metrics import Claim, Criteria
from wearaudit.catalogue import GroupMetric
from wearaudit.cohort import Cohort, GroupedCohort, audited_attributes, is_device
from wearaudit.config import Config
from wearaudit.errors import InputError
from wearaudit.features import Task
from wearaudit.groups import Contrast, Grouping, Standardisation, group_rows, reweighted, usual_attribute
from wearaudit.populations import Match, age_span, reference_populations
from wearaudit.stats import (
    DIFFERENCE_BAND,
    RATIO_BAND,
    Estimate,
    Scale,
    Sides,
    Statistic,
    Support,
    estimate,
    ratio_of_sums,
)

ATTRIBUTES_REMEDY = "Add a participants table with columns such as sex and age."


#: A statistic of some people, given a factor on everyone's weight.
OfParticipants = Callable[[Codes, Floats], Statistic]


class Gap(NamedTuple):
    """A metric of any set of people, and how groups are compared on it. With no claim, it has no verdict."""

    metric: str
    of: OfParticipants
    contrast: Contrast
    claim: Claim | None
    #: For a mean of outcomes, `Support.sides`.
    sides: Sides | None = None


@dataclass(frozen=True)
class Study:
    """One cohort under audit. People are coded by their row in its participants.

    Attributes
    ----------
    matches
        For each reference population, the attributes that it has figures for.
    hidden
        For each population and attribute, the groups that have people who were left out of the run.
    """

    cohort: GroupedCohort
    config: Config
    task: Task | None
    criteria: Criteria
    weight: Floats
    matches: dict[str, dict[str, Match]]
    hidden: dict[tuple[str, str], set[str]]
    own_metrics: tuple[GroupMetric, ...]

    @classmethod
    def of(cls, cohort: GroupedCohort, config: Config, own_metrics: tuple[GroupMetric, ...] = ()) -> "Study":
        """Apply the settings to a cohort."""
        settings, participants = config.bias, cohort.enrolled.participants
        task = choose_task(cohort, config)
        benefit = settings.benefit
        if benefit is None and task:
            benefit = True if task.is_activity else False if task.name == "mortality" else None
        ages = age_span(participants["age"] if "age" in participants.columns else None)
        if settings.ages:
            ages = settings.ages[0], settings.ages[1] + 1
        cuts = settings.cuts.get("age", (65,) if settings.preset else ())
        counted = participants["participant"].is_in(cohort.participants["participant"].implode())
        matches: dict[str, dict[str, Match]] = {}
        hidden = {}
        for population in reference_populations(config.population):
            found = matches[population.name] = {}
            for name in audited_attributes(cohort, config):
                match = population.match(participants[name], ages=ages, cuts=cuts)
                if match and (groups := match.groups.filter(counted)).count():
                    found[name] = replace(match, groups=groups)
                    hidden[population.name, name] = set(match.groups.filter(~counted).drop_nulls())
        references = {name: grouping.reference for name, grouping in cohort.groupings.items()}
        criteria = Criteria(
            config.min_group, references, benefit, standard=Standardisation(age_and_sex(cohort))
        )
        return cls(
            cohort,
            config,
            task,
            criteria,
            survey_weights(cohort, settings.survey_weight),
            matches,
            hidden,
            own_metrics,
        )

    @cached_property
    def everyone(self) -> Codes:
        """Every person's code."""
        return np.arange(len(self.weight))

    @property
    def groupings(self) -> list[Grouping]:
        """The groups of each attribute."""
        return list(self.cohort.groupings.values())

    @property
    def personal(self) -> list[Grouping]:
        """The groupings that describe people rather than their devices."""
        return [grouping for grouping in self.groupings if not is_device(grouping.attribute)]

    def day_weight(self, n_days: Floats) -> Floats:
        """Return the weight of one of each person's days, given how many they have."""
        return self.weight / np.maximum(n_days, 1) if self.config.bias.weigh == "people" else self.weight

    def mean(self, sums: Any, counts: Any, scale: Scale, signal: str | None = None) -> OfParticipants:
        """Return the function that gives a weighted mean over any people, from a sum and a count each.

        Where people weigh alike, the mean of a `signal` is the one that the transfer audit gives too.
        """
        counts = np.asarray(counts, np.float64)
        weight = self.day_weight(counts)
        top, bottom = weight * np.asarray(sums), weight * counts
        alike = signal and bottom.any() and np.allclose(bottom[bottom > 0], bottom.max())

        def of(participants: Codes, factor: Floats) -> Statistic:
            found = ratio_of_sums(
                (top * factor)[participants], (bottom * factor)[participants], participants, scale=scale
            )
            return replace(found, supports=(Support.of(found.participants, signal),)) if alike else found

        return of

    def gap_rows(
        self, section: str, gap: Gap, groupings: Iterable[Grouping], *, overall: bool = True, **keys: Any
    ) -> Iterator[Estimate]:
        """Yield a metric for everyone and for each group, and its gap to the reference."""
        ones, standard = np.ones(len(self.everyone)), self.criteria.standard
        band = RATIO_BAND if gap.contrast == "ratio" else DIFFERENCE_BAND
        whole = gap.of(self.everyone, ones)
        measured = np.isin(self.everyone, whole.participants)

        def statistic(participants: Codes, factor: Floats) -> Statistic:
            found = gap.of(participants, factor)
            found = found if found.supports else found.among(whole)
            of_outcomes = (support._replace(sides=gap.sides) for support in found.supports if gap.sides)
            return replace(found, supports=(*found.supports, *of_outcomes))

        def rows(grouping: Grouping) -> Iterator[Estimate]:
            members = {
                name: participants[measured[participants]] for name, participants in grouping.members.items()
            }
            reference = members[grouping.reference]

            def standardised(group: str) -> Statistic | None:
                participants = members[group], reference
                factor = (
                    standard.weights(grouping.attribute, *participants, grouping.min_group)
                    if standard
                    else None
                )
                return None if factor is None else reweighted(statistic(reference, factor), factor)

            adjusting = standard and standard.applies_to(grouping.attribute) and "condition" not in keys
            return group_rows(
                section,
                gap.metric,
                grouping.counted(lambda participants: int(measured[participants].sum())),
                lambda group: statistic(members[group], ones),
                {gap.contrast: band if gap.claim else None},
                standardised=standardised if adjusting else None,
                wording=gap.claim and gap.claim.wording(self.criteria.benefit),
                **keys,
            )

        if overall:
            yield estimate(section, gap.metric, statistic(self.everyone, ones), **keys)
        for grouping in groupings:
            yield from rows(grouping)


def age_and_sex(cohort: GroupedCohort) -> pl.DataFrame:
    """Return each participant's age, in years where the study gives those, and sex."""
    columns = []
    for name, groups in sorted(cohort.groups.items(), key=lambda item: usual_attribute(item[0])):
        if usual_attribute(name) in ("age", "sex"):
            years = cohort.participants[name].cast(pl.Float64, strict=False)
            exact = usual_attribute(name) == "age" and years.count() > 0.9 * cohort.participants[name].count()
            columns.append(years if exact else groups)
    return pl.DataFrame(columns)


def survey_weights(cohort: Cohort, column: str | None) -> Floats:
    """Return each participant's survey weight, or ones."""
    if column is None or column not in cohort.attributes:
        return np.ones(cohort.participants.height)
    weights = cohort.participants[column].cast(pl.Float64, strict=False).to_numpy()
    n_faulty = np.count_nonzero(~(np.isfinite(weights) & (weights >= 0)))
    if n_faulty or not weights.any():
        raise InputError(
            f"The survey weight '{column}' must be a number from 0 for everyone, and not 0 for all. "
            f"It is missing or negative for {n_faulty} participants."
        )
    return np.asarray(weights / weights.mean(), dtype=np.float64)
