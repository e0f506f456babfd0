"""Who is in a release, and how each of them is described."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from wearaudit._arrays import Flags, Floats, Indices
from wearaudit._lazy import cached_property
from wearaudit.cohort import RECORDED_TWICE, Bucket, Cohort, GroupedCohort
from wearaudit.execution import IN_TURN, Runner
from wearaudit.groups import POOLED, UNKNOWN
from wearaudit.privacy.release._anonymity import k_anonymous
from wearaudit.privacy.release._by_participant import by_participant
from wearaudit.privacy.release._defences import releasable_days, run_starts
from wearaudit.privacy.release._plan import ReleasePlan

_RARE_WEEKDAY = 0.05


def counted_once(study: GroupedCohort) -> Cohort:
    """Return everyone who is enrolled, without second records.

    Those would let noise be averaged away, and pass for other people among whom their owner hides.
    """
    participants = study.enrolled.participants["participant"]
    return study.enrolled.subset(
        participants.filter(~participants.is_in(study.left_out[RECORDED_TWICE].implode()))
    )


@dataclass(frozen=True)
class Candidates:
    """The participants who could be released, numbered in sorted order.

    Attributes
    ----------
    groups
        By attribute and group, who is a member.
    runner
        Where their buckets are read.
    """

    cohort: Cohort
    groups: Mapping[tuple[str, str], Flags]
    runner: Runner = IN_TURN

    @classmethod
    def of(
        cls, study: GroupedCohort, participants: pl.Series | None = None, runner: Runner = IN_TURN
    ) -> Self:
        """Take some `participants`, or else everyone."""
        cohort = counted_once(study) if participants is None else study.enrolled.subset(participants)
        everyone, grouped = cohort.participants["participant"], study.participants["participant"]
        groups = {
            (attribute, group): everyone.is_in(grouped.gather(rows).implode()).to_numpy()
            for attribute, grouping in study.groupings.items()
            for group, rows in grouping.members.items()
        }
        return cls(cohort, groups, runner)

    @property
    def participants(self) -> pl.Series:
        """Their identifiers."""
        return self.cohort.participants["participant"]

    @property
    def named_groups(self) -> dict[tuple[str, str], Flags]:
        """The groups that stand for one value or band."""
        return {key: members for key, members in self.groups.items() if key[1] not in (UNKNOWN, POOLED)}

    @cached_property
    def means(self) -> dict[str, Floats]:
        """Each participant's true mean of every signal."""
        return signal_means(self.cohort, self.participants, self.runner)

    @cached_property
    def _counts(self) -> pl.DataFrame:
        """How many days, and how many values of every signal, each participant has."""
        counted = pl.selectors.by_name("day", *self.cohort.daily_signals).count()
        return by_participant(self.cohort, Bucket.daily, counted, self.runner)

    @property
    def longest(self) -> int:
        """The most days that one of them has."""
        return int(self._counts["day"].to_numpy().max(initial=0))

    @cached_property
    def n_values(self) -> dict[str, int]:
        """How many daily values of each signal they have in all."""
        return self._counts.drop("participant").sum().row(0, named=True)

    def codes(self, participants: pl.Series) -> Indices:
        """Return the numbers of some of them."""
        return self.participants.search_sorted(participants).to_numpy().astype(np.intp)


def signal_means(cohort: Cohort, participants: pl.Series, runner: Runner = IN_TURN) -> dict[str, Floats]:
    """Return the mean of every daily signal for each of `participants`, or NaN."""
    signals = pl.selectors.by_name(cohort.daily_signals)
    means = by_participant(cohort, Bucket.daily, signals.mean(), runner)
    means = participants.to_frame("participant").join(means, "participant", "left", maintain_order="left")
    return {name: means[name].cast(pl.Float64).to_numpy() for name in cohort.daily_signals}


@dataclass(frozen=True)
class Roster:
    """The participants who have days under a plan. Nobody else is released, or counts towards k.

    Attributes
    ----------
    people
        `participant`, still the original, and the generalised attributes.
    weekdays
        The weekdays on which an unbroken run may start, in order of preference. Empty allows any.
    """

    participants: pl.DataFrame
    weekdays: tuple[int, ...] = ()

    @classmethod
    def of(cls, candidates: Candidates, plan: ReleasePlan, k: int, *, limit: float = math.inf) -> Self:
        """Find them, and generalise their attributes. `limit` is the accepted risk."""
        cohort, runner = candidates.cohort, candidates.runner
        starts = pl.concat(
            runner.map(partial(_starts, plan), cohort.buckets, title="Finding days to release")
        )
        weekdays = _common_weekdays(starts, k) if plan.defence.unbroken else ()
        if weekdays:
            starts = starts.filter(pl.col("weekday").is_in(weekdays))
        participants = cohort.participants.select("participant", *map(pl.selectors.by_name, plan.attributes))
        participants = participants.filter(pl.col("participant").is_in(starts["participant"].implode()))
        if plan.attributes and participants.height < k <= cohort.manifest.n_participants:
            return cls(participants.clear(), weekdays)
        # Guessing within classes finds one person in each, which may use a quarter of the risk. Three
        # classes hold two values and the blanks.
        most_classes = max(limit * participants.height / 4, 3)
        answers = _highest_answers(candidates, participants, plan.labels) if plan.attributes else []
        return cls(k_anonymous(participants, k, most_classes=most_classes, answers=answers), weekdays)

    def left_out(self, candidates: Candidates) -> Flags:
        """Mark the candidates who are not released."""
        return ~candidates.participants.is_in(self.participants["participant"].implode()).to_numpy()


def _starts(plan: ReleasePlan, bucket: Bucket) -> pl.DataFrame:
    return run_starts(releasable_days(bucket, plan), plan).select("participant", "weekday").unique()


def _highest_answers(
    candidates: Candidates, participants: pl.DataFrame, labels: tuple[str, ...]
) -> list[pl.Series]:
    """Return each participant's highest answer to each label: for yes or no, whether it was ever yes."""
    if not labels:
        return []
    highest = pl.selectors.by_name(labels).max()
    table = by_participant(candidates.cohort, Bucket.labels, highest, candidates.runner)
    table = participants.select("participant").join(table, "participant", "left", maintain_order="left")
    return table.drop("participant").get_columns()


def _common_weekdays(starts: pl.DataFrame, k: int) -> tuple[int, ...]:
    """Take the weekday on which most people can start, and further ones while each adds enough people."""
    fewest, starts = max(k, _RARE_WEEKDAY * starts["participant"].n_unique()), starts.drop_nulls()
    chosen: list[int] = []
    while starts.height:
        counts = np.bincount(starts["weekday"].to_numpy())
        if chosen and counts.max() < fewest:
            break
        chosen.append(int(counts.argmax()))
        starts = starts.join(starts.filter(weekday=chosen[-1]), "participant", "anti")
    return tuple(chosen)
