"""The groups that a study is audited by, their references, and its people's survey weights."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from wearaudit.bias._paper import SPLITS, paper_groups
from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.errors import InputError
from wearaudit.populations import usual_label
from wearaudit.stats import POOLED, UNKNOWN, Floats, Skipped, groups_of, in_display_order, usable_cuts

MOST_ATTRIBUTES = 32
MOST_GROUPS = 30
CHOICE_REMEDY = "List the attributes that matter most in `bias.attributes`."
_DEVICE = re.compile(r"(^|_)(device|phone|watch|tracker|wearable|firmware)(_|$)|^source$")
_SECTION = "bias.representation"


class Attributes(NamedTuple):
    """Each person's group for each attribute that divides the study, and what was left out."""

    groups: list[pl.Series]
    references: dict[str, str]
    skipped: list[Skipped]


def is_device(attribute: str) -> bool:
    """Tell whether an attribute describes the instrument rather than the person."""
    return bool(_DEVICE.search(attribute))


def audited_attributes(cohort: Cohort, config: Config) -> list[str]:
    """Return those of the study's attributes that the settings ask for."""
    settings = config.bias
    usual = [name for name in cohort.attributes if name != settings.survey_weight]
    preset = [name for name in usual if name in SPLITS] if settings.preset else usual
    return [name for name in dict.fromkeys(settings.attributes or preset) if name in cohort.attributes]


def form_groups(cohort: Cohort, config: Config) -> Attributes:
    """Put people in groups, by the preset, the configured cuts or the defaults."""
    settings, found = config.bias, Attributes([], {}, [])
    names = audited_attributes(cohort, config)

    def skip(reason: str, remedy: str) -> None:
        found.skipped.append(Skipped(_SECTION, reason, remedy))

    if len(names) > MOST_ATTRIBUTES:
        skip(f"Only the first {MOST_ATTRIBUTES} of {len(names)} attributes were audited.", CHOICE_REMEDY)
    for name in names[:MOST_ATTRIBUTES]:
        values, cuts = cohort.participants[name], settings.cuts.get(name, ())
        if unusable := sorted(set(cuts) - set(usable_cuts(values, cuts))):
            listed = ", ".join(f"{cut:g}" for cut in unusable)
            skip(
                f"The study's values of {name} cannot express a cut at {listed}.",
                f"Give exact values of {name}, or cut where its bands meet.",
            )
        by_paper = settings.preset is not None and name in SPLITS and not cuts
        groups = paper_groups(values) if by_paper else few_groups(values, config.min_group, cuts)
        if groups is None:
            skip(f"The study's values of {name} cannot express the paper's split.", "Unset `bias.preset`.")
        elif len(set(groups.unique()) - {UNKNOWN}) < 2:
            skip(
                f"No groups of {name} can be compared.",
                f"Merge its values into two or more groups of at least {config.min_group} people.",
            )
        else:
            found.groups.append(groups)
            present = _by_size(groups)
            named = named_group(settings.reference.get(name, ""), present)
            usual = named_group(SPLITS[name].majority, present) if by_paper else None
            found.references[name] = named or usual or present[0]
    return found


def few_groups(values: pl.Series, min_group: int, cuts: tuple[float, ...] = ()) -> pl.Series:
    """Return `groups_of`, pooling all but the `MOST_GROUPS` largest."""
    groups = groups_of(values, min_group=min_group, cuts=cuts)
    largest = _by_size(groups)[:MOST_GROUPS]
    return groups.set(~groups.is_in([*largest, UNKNOWN]), POOLED)


def _by_size(groups: pl.Series) -> list[str]:
    sizes = dict(groups.alias("group").value_counts().iter_rows())
    ordered = reversed(in_display_order(sizes))
    return sorted(ordered, key=lambda name: (name in (UNKNOWN, POOLED), -sizes[name]))


def named_group(name: str, groups: list[str]) -> str | None:
    """Return the group that a name stands for, in any usual spelling."""
    alike = (group for group in groups if usual_label(group) == usual_label(name))
    return name if name in groups else next(alike, None)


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
