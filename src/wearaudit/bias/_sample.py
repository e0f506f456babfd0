"""The labelled rows on which data and models are compared, with their folds."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from wearaudit._arrays import Array
from wearaudit._lazy import cached_property
from wearaudit.bias._task import Problem
from wearaudit.cohort import Bucket, Cohort, GroupedCohort
from wearaudit.config import Config, WearRules
from wearaudit.execution import Runner
from wearaudit.features import Task, Windows, participant_rows, record_summaries, windows_of
from wearaudit.models import n_repeats, repeated_folds
from wearaudit.stats import sample_note, sample_participants

# 256 MiB of single precision, however wide a window is.
_MOST_VALUES = 2**26
FEWEST_PARTICIPANTS = 5


@dataclass(frozen=True)
class Sample:
    """Days in the order of participant and day, or for a participant's own outcome one row each.

    Attributes
    ----------
    participant
        Each row's place in `Cohort.participants`.
    folds
        ``[repeat, row]``.
    cuts
        ``[repeat, fold]``: the outcome from which a row is positive. It is set without that fold's people.
    inputs
        Each day's window, or each participant's summaries. None when too few people have any; the rows are
        then all those with an outcome.
    note
        Says so when these are not all the eligible people.
    """

    task: Task
    participant: Array
    outcome: Array
    folds: Array
    cuts: Array
    inputs: Windows | Array | None
    note: str | None

    @cached_property
    def label(self) -> Array:
        """Each row's label. Its cut is the mean of those that were set without its participant."""
        return self.label_from(self.by_row(self.cuts).mean(axis=0))

    def label_from(self, cut: Array | float) -> Array:
        """Return every row's label under some cut. A number is its own label."""
        return self.outcome if self.task.numeric else np.asarray(self.outcome >= cut, dtype=np.int8)

    def by_row(self, by_fold: Array) -> Array:
        """Turn ``[repeat, fold]`` into ``[repeat, row]``."""
        return np.take_along_axis(by_fold, self.folds, axis=1)


def draw_sample(
    cohort: GroupedCohort, problem: Problem, totals: pl.DataFrame, config: Config, runner: Runner
) -> Sample | None:
    """Gather the rows of everyone, or of as many people as the limit on windows allows."""
    task, participants = problem.task, cohort.participants["participant"]
    readable = (totals["windows"] > 0).sum() >= max(config.min_group, FEWEST_PARTICIPANTS)
    counts = totals["windows" if readable else "outcomes"]
    eligible = participants.filter(counts > 0)
    if eligible.is_empty():
        return None
    limit = min(config.bias.max_windows, _MOST_VALUES // max(problem.layout.width, 1))
    n_drawn = max(int(eligible.len() * limit / counts.sum()), 4 * FEWEST_PARTICIPANTS)
    drawn = sample_participants(eligible, n_drawn, seed=config.seed)
    rows, inputs = runner.cached(_gather, cohort, problem, drawn.to_list(), readable, config.wear, runner)
    participant, outcome = participant_rows(rows, participants), rows["outcome"].to_numpy()
    n_folds, strata = (
        min(config.bias.folds, drawn.len()),
        None if task.is_activity or task.numeric else outcome,
    )
    repeats = n_repeats(len(participant), compared=bool(cohort.groups))
    folds = repeated_folds(participant, n_folds, config.repeats or repeats, seed=config.seed, strata=strata)
    cuts = np.ones((len(folds), n_folds))
    if task.is_activity:
        fixed = task.column == "steps" and config.bias.step_threshold
        for repeat, fold in np.ndindex(cuts.shape):
            cuts[repeat, fold] = fixed or np.median(
                outcome[folds[repeat] != fold] if n_folds > 1 else outcome
            )
    return Sample(task, participant, outcome, folds, cuts, inputs, sample_note(drawn.len(), eligible.len()))


def _gather(
    cohort: Cohort,
    problem: Problem,
    participants: list[str],
    readable: bool,
    rules: WearRules,
    runner: Runner,
) -> tuple[pl.DataFrame, Windows | Array | None]:
    read = partial(
        _of_bucket, problem=problem, participants=pl.Series(participants), readable=readable, rules=rules
    )
    parts, inputs = zip(
        *runner.map(read, cohort.joined_buckets, title="Reading the models' inputs"), strict=True
    )
    rows = pl.concat(parts, rechunk=True)
    if not readable:
        return rows, None
    return rows, np.concatenate(inputs) if problem.task.per_participant else Windows.concat(inputs)


def _of_bucket(
    bucket: Bucket, *, problem: Problem, participants: pl.Series, readable: bool, rules: WearRules
) -> tuple[pl.DataFrame, Windows | Array | None]:
    rows, has_inputs = problem.outcomes(bucket, rules)
    rows = rows.filter(
        rows["participant"].is_in(participants.implode()) & pl.Series(has_inputs | (not readable))
    )
    if not readable:
        return rows, None
    layout = problem.layout
    if not problem.task.per_participant:
        return rows, windows_of(bucket, rows, layout, rules)
    summaries = record_summaries(bucket, layout.signals, layout.hourly, rules)
    summaries = summaries.join(rows, on="participant", how="semi", maintain_order="left")
    return rows, summaries.drop("participant").to_numpy()
