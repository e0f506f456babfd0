"""A study as every audit of one run sees it: who counts, and which groups they are in."""

import re
from dataclasses import dataclass, fields
from typing import Any

import polars as pl

from wearaudit.cohort._cohort import Cohort
from wearaudit.cohort._duplicates import second_recordings
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.groups import (
    SPLITS,
    STANDING_OUT,
    UNKNOWN,
    Grouping,
    groups_of,
    named_group,
    paper_groups,
    standing_out,
    usable_cuts,
)

MOST_ATTRIBUTES = 32
MOST_GROUPS = 30
CHOICE_REMEDY = "List the attributes that matter most in `bias.attributes`."
RECORDED_TWICE = "second records of participants who are in the study twice"
_DEVICE = re.compile(r"(^|_)(device|phone|watch|tracker|wearable|firmware)(_|$)|^(source|placement)$")


@dataclass(frozen=True, repr=False, kw_only=True)
class GroupedCohort(Cohort):
    """A cohort without second records, and without the people who would stand out.

    Attributes
    ----------
    enrolled
        The whole study, which is what a release would hold.
    groups
        For each attribute that divides the study, each participant's group.
    groupings
        The same groups as rows of `participants`, with the reference.
    named_references
        The reference groups that the settings ask for, as they spell them.
    left_out
        The identifiers of those who do not count, by the reason.
    ungrouped
        Why an attribute could not be grouped as asked, with the remedy.
    """

    enrolled: Cohort
    groups: dict[str, pl.Series]
    groupings: dict[str, Grouping]
    named_references: dict[str, str]
    left_out: dict[str, pl.Series]
    ungrouped: tuple[tuple[str, str], ...]

    @property
    def cache_key(self) -> str:
        """What stands for this cohort in the cache. The manifest's digest covers who was left out."""
        groups = [(name, each.reference, list(each.sizes.items())) for name, each in self.groupings.items()]
        return f"{super().cache_key}{groups}{self.named_references}{self.ungrouped}"

    def labels_of(self, participants: pl.Series) -> dict[str, pl.Series]:
        """Return the group of each of some participants, for every attribute that divides them."""
        rows = participants.cast(pl.Enum(self.participants["participant"])).to_physical()
        return {name: own for name, groups in self.groups.items() if _divides(own := groups.gather(rows))}

    def groupings_of(self, participants: pl.Series) -> list[Grouping]:
        """Return the groups of some participants, as places among those, with the run's references."""
        return [
            Grouping.of(labels, self.groupings[name].min_group, self.groupings[name].reference)
            for name, labels in self.labels_of(participants).items()
        ]

    def describe(self) -> dict[str, Any]:
        """Return the facts that a report states, with how many people do not count and why."""
        left_out = {
            reason: len(participants) for reason, participants in self.left_out.items() if len(participants)
        }
        return super().describe() | {
            "n_enrolled": self.enrolled.manifest.n_participants,
            "left_out": left_out,
        }


def is_device(attribute: str) -> bool:
    """Tell whether an attribute describes the instrument rather than the person."""
    return bool(_DEVICE.search(attribute))


def audited_attributes(cohort: Cohort, config: Config) -> list[str]:
    """Return those of the study's attributes that the settings ask for."""
    settings = config.bias
    usual = [name for name in cohort.attributes if name != settings.survey_weight]
    preset = [name for name in usual if name in SPLITS] if settings.preset else usual
    named = dict.fromkeys(settings.attributes or preset)
    return [name for name in named if name in cohort.attributes]


def grouped(cohort: Cohort, config: Config, runner: Runner, outcome: str | None = None) -> GroupedCohort:
    """Decide, once for a run, who counts and which groups they are in. A grouped cohort stays as it is.

    A participants' column that is the `outcome` forms no groups, so nobody is left out for their label.
    """
    if isinstance(cohort, GroupedCohort):
        return cohort
    repeats = runner.cached(second_recordings, cohort, runner)
    participants = cohort.participants.filter(~pl.col("participant").is_in(repeats.implode()))
    names = [name for name in audited_attributes(cohort, config) if name != outcome]
    labels, references, ungrouped = _form_groups(participants.select(names[:MOST_ATTRIBUTES]), config)
    if len(names) > MOST_ATTRIBUTES:
        ungrouped.append(
            (f"Only the first {MOST_ATTRIBUTES} of {len(names)} attributes were audited.", CHOICE_REMEDY)
        )
    hidden = pl.Series(
        standing_out(labels, config.min_group) if labels else [False] * len(participants), dtype=pl.Boolean
    )
    kept = {}
    for groups in (each.filter(~hidden) for each in labels):
        if _divides(groups):
            kept[groups.name] = groups
        else:
            ungrouped.append(_undivided(groups.name, config))
    view = cohort.subset(participants["participant"].filter(~hidden))
    return GroupedCohort(
        **{field.name: getattr(view, field.name) for field in fields(view)},
        enrolled=cohort,
        groups=kept,
        groupings={
            name: Grouping.of(each, config.min_group, references[name]) for name, each in kept.items()
        },
        named_references=config.bias.reference,
        left_out={RECORDED_TWICE: repeats, STANDING_OUT: participants["participant"].filter(hidden)},
        ungrouped=tuple(ungrouped),
    )


def _form_groups(
    participants: pl.DataFrame, config: Config
) -> tuple[list[pl.Series], dict[str, str | None], list[tuple[str, str]]]:
    """Put people in groups, by the preset, the configured cuts or the defaults."""
    settings, labels, references, ungrouped = config.bias, [], {}, []
    for values in participants:
        name, cuts = values.name, settings.cuts.get(values.name, ())
        if unusable := sorted(set(cuts) - set(usable_cuts(values, cuts))):
            listed = ", ".join(f"{cut:g}" for cut in unusable)
            reason = f"The study's values of {name} cannot express a cut at {listed}."
            ungrouped.append((reason, f"Give exact values of {name}, or cut where its bands meet."))
        by_paper = settings.preset is not None and name in SPLITS and not cuts
        groups = (
            paper_groups(values)
            if by_paper
            else groups_of(values, min_group=config.min_group, cuts=cuts, most_groups=MOST_GROUPS)
        )
        if groups is None:
            ungrouped.append(
                (f"The study's values of {name} cannot express the paper's split.", "Unset `bias.preset`.")
            )
        elif not _divides(groups):
            ungrouped.append(_undivided(name, config))
        else:
            labels.append(groups)
            wanted = settings.reference.get(name, SPLITS[name].majority if by_paper else "")
            references[name] = named_group(wanted, groups.unique().sort().to_list())
    return labels, references, ungrouped


def _divides(groups: pl.Series) -> bool:
    return len(set(groups.unique()) - {UNKNOWN}) > 1


def _undivided(name: str, config: Config) -> tuple[str, str]:
    remedy = f"Merge its values into two or more groups of at least {config.min_group} people."
    return f"No groups of {name} can be compared.", remedy
