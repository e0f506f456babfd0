"""Who is in each study, beside the reference populations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import polars as pl

from wearaudit.cohort import Cohort, GroupedCohort
from wearaudit.groups import SEXES, as_labels, parse_band, usual_attribute, usual_label
from wearaudit.populations import Match, Population, age_span
from wearaudit.stats import Estimate, Row, Skipped, wilson_interval
from wearaudit.transfer._scored import Keys

SECTION = "transfer.demographics"
DEMOGRAPHICS = ("age", "sex", "ethnicity")
_DECADES = (30, 40, 50, 60, 70, 80)


def demographic_columns(cohort: Cohort) -> dict[str, str]:
    """Return the study's column for those of age, sex and ethnicity that it records."""
    names = sorted(cohort.attributes, key=lambda name: name in DEMOGRAPHICS)
    columns = {usual_attribute(name): name for name in names if cohort.participants[name].count()}
    return {name: columns[name] for name in DEMOGRAPHICS if name in columns}


def demographic_rows(cohort: GroupedCohort, populations: Sequence[Population]) -> Iterator[Row]:
    """Yield the shares of each age band, sex and ethnicity, and the pyramid of age by sex."""
    enrolled = cohort.enrolled.participants
    participants = {
        name: enrolled[column].alias(name) for name, column in demographic_columns(cohort).items()
    }
    counted = enrolled["participant"].is_in(cohort.participants["participant"].implode())
    if not participants:
        remedy = "Add those columns to its participants table."
        yield Skipped(SECTION, "The study records no age, sex or ethnicity.", remedy, cohort.name)
    ages = age_span(participants.get("age"))
    for attribute, values in participants.items():
        keys: Keys = {"section": SECTION, "study": cohort.name, "attribute": attribute}
        drawn: set[tuple[str, str | None]] = set()
        for population in populations:
            match = population.match(values, ages=ages, cuts=_DECADES)
            if match is None or not match.groups.filter(counted).count():
                continue
            cells = [(group, None, match.groups == group, share) for group, share in match.shares.items()]
            yield from _share_rows(cells, counted, drawn, population.name, keys)
            yield _distance_row(replace(match, groups=match.groups.filter(counted)), population.name, keys)
            if attribute == "age" and "sex" in participants:
                pyramid = _pyramid(match, participants["sex"], population, ages)
                yield from _share_rows(pyramid, counted, drawn, population.name, keys)


# A group, the sex within it if any, who is in it (null where that is unknown), and the population's share.
_Share = tuple[str, str | None, pl.Series, float]


def _pyramid(match: Match, sex: pl.Series, population: Population, ages: tuple[float, float]) -> list[_Share]:
    spans = {group: span for group in match.shares if (span := parse_band(group))}
    if population.pyramid is None or len(spans) < len(match.shares):
        return []
    labels = as_labels(sex)
    labels = labels.replace({label: usual_label(label) for label in labels.drop_nulls().unique()})
    unknown = match.groups.is_null() | ~labels.is_in(SEXES).fill_null(False)
    total = population.pyramid.count(*ages)
    return [
        (
            group,
            name,
            ((match.groups == group) & (labels == name)).set(unknown, None),
            population.pyramid.count(max(low, ages[0]), min(high, ages[1]), name) / total,
        )
        for (group, (low, high)), name in product(spans.items(), SEXES)
    ]


def _share_rows(
    cells: Sequence[_Share],
    counted: pl.Series,
    drawn: set[tuple[str, str | None]],
    population: str,
    keys: Keys,
) -> Iterator[Estimate]:
    for group, sex, member, share in cells:
        named: Keys = keys | {"group": group, "condition": sex}
        count, known = int(member.filter(counted).sum()), member.filter(counted).count()
        if (group, sex) not in drawn:
            drawn.add((group, sex))
            value, low, high = wilson_interval(count, known)
            # That nobody is in a group exposes nobody, and is the very thing to see. A group whose
            # few people were left out of the run is not empty.
            support = count if member.any() else known
            yield Estimate(
                metric="study_share", value=value, low=low, high=high, n_participants=support, **named
            )
        yield Estimate(metric="population_share", value=share, reference=population, **named)


def _distance_row(match: Match, population: str, keys: Keys) -> Estimate:
    known = match.groups.count()
    gaps = [abs(int((match.groups == group).sum()) / known - share) for group, share in match.shares.items()]
    return Estimate(
        metric="population_distance",
        value=sum(gaps) / 2,
        n_participants=known,
        reference=population,
        note=f"Against {match.source}.",
        **keys,
    )
