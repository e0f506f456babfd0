"""People who are in two studies, or twice in one."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from wearaudit._arrays import Codes
from wearaudit.cohort import RECORDED_TWICE, GroupedCohort
from wearaudit.stats import Band, Estimate, wilson_interval
from wearaudit.transfer._study import StudyDays

#: For each source and target, the target's people who are also in the source.
Shared = Mapping[tuple[str, str], pl.Series]
Duplicates = Mapping[tuple[str, str], Codes]


def as_codes(shared: Shared, studies: Sequence[StudyDays]) -> Duplicates:
    """Return the codes of those of the shared people whom the models read."""
    return {
        (source, target.name): target.first_code
        + np.flatnonzero(target.participants["participant"].is_in(participants.implode()))
        for (source, name), participants in shared.items()
        for target in studies
        if target.name == name
    }


def duplicate_rows(cohorts: Sequence[GroupedCohort], shared: Shared) -> Iterator[Estimate]:
    """Yield the share of each target's people who are also in each source, and of any who repeat."""
    for cohort in cohorts:
        target = cohort.name
        if n_repeats := len(cohort.left_out[RECORDED_TWICE]):
            note = f"Some people are in {target} twice. Every audit leaves out their shorter records."
            yield _row(target, target, n_repeats, cohort.enrolled.manifest.n_participants, note)
        for source in (source for source, name in sorted(shared) if name == target):
            note = f"Some people of {target} are also in {source}, and were kept out of its tests."
            yield _row(
                source, target, len(shared[source, target]), cohort.enrolled.manifest.n_participants, note
            )


def _row(source: str, target: str, count: int, n_participants: int, note: str) -> Estimate:
    return Estimate(
        "transfer.duplicates",
        "duplicate_share",
        *wilson_interval(count, n_participants),
        n_participants=n_participants,
        study=source,
        target=target,
        band=Band(None, 0.0) if count else None,
        note=note if count else None,
    )
