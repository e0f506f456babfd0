"""The groups that the original and the release share, and the mean of each."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Floats
from wearaudit.cohort import MOST_GROUPS, Cohort
from wearaudit.groups import POOLED, UNKNOWN, as_labels, groups_of, in_display_order, standing_out
from wearaudit.privacy.synthesis import Categories
from wearaudit.privacy.usefulness._sections import ERRORS, PRESERVED, SIDES, relative_error
from wearaudit.stats import Estimate, Statistic, estimate, ratio_of_sums


@dataclass(frozen=True)
class CohortGroups:
    """Who counts in one of the two cohorts, and for each attribute the group of each of those."""

    counted: NDArray[np.bool_]
    groups: dict[str, pl.Series]


def shared_groups(original: Cohort, release: Cohort, min_group: int) -> list[CohortGroups]:
    """Put both cohorts into the original's groups, made no finer than the release can tell apart.

    People who would stand out count in neither, by the rule that every audit follows.
    """
    labels: tuple[list[pl.Series], list[pl.Series]] = ([], [])
    for attribute in (name for name in original.attributes if name in release.attributes):
        real, shown = original.participants[attribute], release.participants[attribute]
        if not shown.dtype.is_numeric():
            real = _placed(real, set(as_labels(shown).drop_nulls())).fill_null(as_labels(real))
        groups = groups_of(real, min_group=min_group, most_groups=MOST_GROUPS)
        if names := set(groups) - {UNKNOWN, POOLED}:
            labels[0].append(groups.replace(POOLED, UNKNOWN))
            labels[1].append(_placed(shown, names).fill_null(UNKNOWN))
    sides = []
    for cohort, columns in zip((original, release), labels, strict=True):
        counted = ~standing_out(columns, min_group) if columns else np.ones(len(cohort.participants), bool)
        sides.append(CohortGroups(counted, {column.name: column.filter(counted) for column in columns}))
    return sides


def _placed(values: pl.Series, labels: set[str]) -> pl.Series:
    """Return the label that each value has, or the band among the labels in which it lies; otherwise null."""
    codes = Categories(tuple(sorted(labels))).codes(np.array(as_labels(values).fill_null("").to_list(), str))
    return pl.Series(values.name, [*sorted(labels), None], pl.String).gather(codes)


def group_rows(
    signal: str, means: list[Floats], sides: list[CohortGroups], min_group: int, *, each_group: bool
) -> list[Estimate]:
    """Return the largest error in a group's mean and, if asked, each group's means.

    `means` holds each counted participant's mean, in the original and then in the release.
    """
    rows, errors, lost = [], [], []
    for attribute, real_labels in sides[0].groups.items():
        for group in in_display_order(set(real_labels) - {UNKNOWN}):
            members = [(side.groups[attribute] == group).to_numpy() for side in sides]
            real, shown = map(_mean, means, members, SIDES)
            if real.n_participants < min_group:
                continue
            if not shown.n_participants:
                lost.append(f"{attribute} {group}")
                continue
            error = relative_error(real.value, shown.value, float(np.nanstd(means[0][members[0]])))
            errors.append((error, f"{attribute} {group}", real.n_participants))
            keys: dict[str, Any] = {"signal": signal, "attribute": attribute, "group": group}
            if each_group:
                rows.append(estimate(PRESERVED, "signal_mean", real, variant=SIDES[0], **keys))
                rows.append(estimate(PRESERVED, "signal_mean", shown, variant=SIDES[1], **keys))
    if errors:
        error, worst, behind = max(errors)
        note = f"The largest error is for {worst}."
        if lost:
            note += f" The release has nobody with {', '.join(lost)}."
        rows.append(
            Estimate(ERRORS, "group_mean_error", error, n_participants=behind, signal=signal, note=note)
        )
    return rows


def overall_mean(signal: str, means: Floats, side: str) -> Estimate:
    """Return the row of everyone's mean, from which no small group's may follow by subtraction."""
    mean = _mean(means, np.ones(len(means), bool), side)
    return estimate(PRESERVED, "signal_mean", mean, signal=signal, variant=side)


def _mean(means: Floats, members: NDArray[np.bool_], side: str) -> Statistic:
    known = np.isfinite(means)
    part, whole = (ratio_of_sums(np.nan_to_num(means), who, scale="real") for who in (members & known, known))
    # The two cohorts number their people apart, so sums of one cannot be subtracted from the other's.
    return replace(part, supports=tuple(each._replace(study=side) for each in part.among(whole).supports))
