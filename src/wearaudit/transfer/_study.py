"""A study's days, screened and held in memory; for a large study, those of a sample of people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from wearaudit._arrays import Numbers
from wearaudit.cohort import DAY_KEYS, RESTING, Bucket, Cohort, GroupedCohort
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.features import (
    Baseline,
    Task,
    Timeline,
    enrolment,
    known_signals,
    record_summaries,
    valid_days,
)
from wearaudit.groups import Grouping
from wearaudit.stats import sample_note, sample_participants

NIGHT_EXCESS = "_night_excess"
EXCLUDED = "_excluded"
_LONGEST_RECORD = 3660


@dataclass(frozen=True)
class StudyDays:
    """Sorted days in which ``participant`` is a code: `first_code` plus the person's row in `participants`.

    Codes do not repeat between studies, so statistics of different studies are never paired by accident.

    Attributes
    ----------
    counts
        The signals that add up over time.
    records
        If a task is an outcome of the participant, a row for each with summaries of their record.
    enrolment
        The first steps of the flow of participants.
    """

    name: str
    calendar: bool
    signals: tuple[str, ...]
    counts: tuple[str, ...]
    tasks: Mapping[str, Task]
    participants: pl.DataFrame
    groupings: list[Grouping]
    first_code: int
    days: pl.DataFrame
    timeline: Timeline
    records: pl.DataFrame
    enrolment: dict[str, int]
    note: str | None

    def table(self, task: Task) -> pl.DataFrame:
        """Return the rows at which a task is predicted."""
        return self.records if task.per_participant else self.days

    def outcomes(self, task: Task) -> pl.Series:
        """Return the outcome of each row of `table`, or null."""
        return self.table(task)[_outcome_column(task.name)]

    def n_answered(self, task: Task) -> int:
        """Count the participants who have an outcome."""
        return self.table(task)["participant"].filter(self.outcomes(task).is_not_null()).n_unique()

    def summaries(self, signals: Sequence[str]) -> list[str]:
        """Return the columns of `records` that summarise some signals."""
        return [name for name in self.records.columns if name.rpartition(": ")[0] in signals]

    def line(self, column: str) -> Numbers:
        """Return a column laid along the timeline."""
        return self.timeline.spread(self.days[column])

    def coverage(self, signal: str) -> float:
        """Return the share of days with any signal that have this one."""
        if signal not in self.signals:
            return 0.0
        recorded = self.days.select(pl.any_horizontal(pl.col(self.signals).is_not_null()).sum()).item()
        return float(self.days[signal].count() / max(recorded, 1))


def model_signals(cohort: Cohort, config: Config) -> list[str]:
    """Return the signals that a model may read. An unknown column could be the label by another name."""
    known = known_signals(cohort.daily_signals)
    return [name for name in cohort.daily_signals if name in known or name in config.transfer.signals]


def screened(bucket: Bucket, signals: Sequence[str], config: Config) -> pl.DataFrame:
    """Return daily rows after the wear rules and the paper's limits, with the excluded days marked."""
    daily = bucket.daily()
    outside = [
        ~pl.col(signal).is_between(*limits).fill_null(True)
        for signal, limits in config.transfer.limits.items()
        if signal in daily.columns
    ]
    weekday = ["weekday"] if "weekday" in daily.columns else []
    daily = daily.select(*DAY_KEYS, *weekday, *signals, pl.any_horizontal(False, *outside).alias(EXCLUDED))
    for signal in sorted(set(signals) & {"steps", *bucket.manifest.intraday_signals}):
        worn = valid_days(bucket, signal, config.wear, step_floor=False).with_columns(_worn=True)
        daily = daily.join(worn, on=DAY_KEYS, how="left", maintain_order="left")
        daily = daily.with_columns(pl.when("_worn").then(signal)).drop("_worn")
    return daily.with_columns(pl.when(~pl.col(EXCLUDED)).then(signal) for signal in signals)


def load_studies(
    cohorts: Sequence[GroupedCohort], tasks: Mapping[str, Mapping[str, Task]], config: Config, runner: Runner
) -> list[StudyDays]:
    """Read each cohort's days. `tasks` has those of each study, by name."""
    studies: list[StudyDays] = []
    summarised = any(task.per_participant for own in tasks.values() for task in own.values())
    for cohort in cohorts:
        first_code = sum(study.participants.height for study in studies)
        studies.append(_load(cohort, tasks[cohort.name], summarised, first_code, config, runner))
    return studies


def _load(
    cohort: GroupedCohort,
    tasks: Mapping[str, Task],
    summarised: bool,
    first_code: int,
    config: Config,
    runner: Runner,
) -> StudyDays:
    settings, everyone = config.transfer, cohort.participants["participant"]
    limit = max(everyone.len() * settings.max_days // cohort.manifest.n_days, 1)
    drawn = everyone.is_in(sample_participants(everyone, limit, seed=config.seed).implode())
    participants = cohort.participants.filter(drawn)
    codes = participants.select("participant", code=pl.int_range(pl.len(), dtype=pl.Int32) + first_code)
    signals = model_signals(cohort, config)
    read = partial(_read, codes, signals, tasks, summarised, config)
    parts = runner.map(read, cohort.joined_buckets, title=f"Reading {cohort.name}")
    days, records = (pl.concat(frames, rechunk=True) for frames in zip(*parts, strict=True))
    widest = Baseline(
        max((settings.window, *settings.search_windows)), max((settings.offset, *settings.search_offsets))
    )
    return StudyDays(
        name=cohort.name,
        calendar=cohort.calendar,
        signals=tuple(signals),
        counts=tuple(name for name in signals if cohort.signal(name).count),
        tasks=tasks,
        participants=participants,
        groupings=cohort.groupings_of(participants["participant"]),
        first_code=first_code,
        days=days,
        timeline=Timeline.of(days, reach=widest.reach),
        records=records,
        enrolment=enrolment(cohort) | {"not sampled": participants.height},
        note=sample_note(participants.height, everyone.len()),
    )


def _read(
    codes: pl.DataFrame,
    signals: list[str],
    tasks: Mapping[str, Task],
    summarised: bool,
    config: Config,
    bucket: Bucket,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    def coded(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.join(codes, on="participant").with_columns(participant="code").drop("code")

    days = coded(screened(bucket, signals, config).drop(EXCLUDED)).cast(dict.fromkeys(signals, pl.Float32))
    records = coded(bucket.participants().select("participant"))
    if summarised:
        summaries = record_summaries(bucket, signals, list(bucket.manifest.intraday_signals), config.wear)
        records = records.join(coded(summaries), on="participant", how="left")
    for name, task in tasks.items():
        outcomes = coded(task.outcomes(bucket, config.wear)).rename({"outcome": _outcome_column(name)})
        if task.per_participant:
            records = records.join(outcomes, on="participant", how="left")
        else:
            days = days.join(outcomes, on=DAY_KEYS, how="full", coalesce=True)
    days = days.sort(DAY_KEYS)
    if "weekday" in days.columns and days["weekday"].has_nulls():
        # A day with a label but no signals still has a weekday, which the person's other days give away.
        phase = ((pl.col("weekday") - pl.col("day")) % 7).max().over("participant")
        counted = ((pl.col("day") + phase - 1) % 7 + 1).cast(days["weekday"].dtype)
        days = days.with_columns(pl.col("weekday").fill_null(counted))
    if RESTING in signals and "nightsignal" in config.transfer.models:
        days = days.with_columns(night_excess(days))
    return days, records.sort("participant")


def night_excess(days: pl.DataFrame) -> pl.Series:
    """Return NightSignal's statistic: a night's whole beats above the person's median night so far."""
    night = pl.col(RESTING).floor()
    median = night.rolling_median(_LONGEST_RECORD, min_samples=1).over("participant").floor()
    return days.select((night - median).alias(NIGHT_EXCESS)).to_series()


def _outcome_column(task: str) -> str:
    """Name a task's column so that it cannot meet a signal's."""
    return f"_label {task}"
