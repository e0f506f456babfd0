"""What is predicted: a daily label or number, a fact about each participant, or a day of high activity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from wearaudit.cohort import DAY_KEYS, MOVEMENT, SIGNALS, Bucket, Cohort
from wearaudit.config import WearRules
from wearaudit.errors import InputError
from wearaudit.features._wear import valid_days
from wearaudit.tables import as_text, column_key, value_key, yes_no

ACTIVITY = "activity"
# They describe the wearing and not the wearer, so a model would learn from them who takes the device off.
WEAR_SIGNALS = ("wear_minutes", "nonwear_minutes")
_CASE_WORDS = "case|patient|positive|pos|present"
_CONTROL_WORDS = "control|controls|healthy|healthy control|hc|negative|neg|absent|none"
_MOST_CLASSES = 12


@dataclass(frozen=True)
class Task:
    """An outcome, and where a study keeps it.

    Attributes
    ----------
    name
        The `task` of its estimates.
    numeric
        The outcome is a number to predict, and not a yes or no.
    is_activity
        A day is positive if `column`, a signal of movement, reaches a threshold that the audit sets.
    positive
        The value of a participants' column that counts as a yes, where that is not plain.
    """

    name: str
    table: Literal["labels", "daily", "participants"]
    column: str
    numeric: bool = False
    is_activity: bool = False
    positive: str | None = None

    @property
    def per_participant(self) -> bool:
        """Whether each participant has one outcome, and so gets one prediction."""
        return self.table == "participants"

    @property
    def is_recorded(self) -> bool:
        """Whether the device records the outcome, so that the signals of that day would give it away."""
        return self.table == "daily" and self.column in SIGNALS

    def outcomes(self, bucket: Bucket, rules: WearRules) -> pl.DataFrame:
        """Return `participant`, `day` unless it is `per_participant`, and `outcome`, where there is one."""
        if self.per_participant:
            participants = bucket.participants()
            values = (
                participants[self.column]
                if self.numeric
                else _yes_or_no(participants[self.column], self.positive)
            )
            table = participants.select("participant").with_columns(outcome=values)
        else:
            days = bucket.labels() if self.table == "labels" else bucket.daily()
            table = days.select(DAY_KEYS).with_columns(outcome=days[self.column])
        if self.is_recorded:
            worn = valid_days(bucket, self.column, rules)
            table = table.join(worn, on=DAY_KEYS, how="semi", maintain_order="left")
        return table.cast({"outcome": pl.Float64}).filter(pl.col("outcome").is_finite())


def movement_signal(signals: Sequence[str]) -> str | None:
    """Return the signal that best says how much a person moved."""
    return next((name for name in MOVEMENT if name in signals), None)


def known_signals(signals: Sequence[str]) -> list[str]:
    """Return those that a model reads by default. An unknown column could be the label by another name."""
    return [name for name in signals if name in SIGNALS and name not in WEAR_SIGNALS]


def default_tasks(cohort: Cohort) -> list[str]:
    """Return what can be predicted in a study without being named, the default first."""
    return [ACTIVITY, *cohort.tasks] if movement_signal(cohort.daily_signals) else list(cohort.tasks)


def offered_tasks(cohort: Cohort) -> list[str]:
    """Return everything that can be named as a study's task."""
    return list(dict.fromkeys([*default_tasks(cohort), *cohort.attributes, *cohort.daily_signals]))


def find_task(cohort: Cohort, name: str) -> Task | None:
    """Return the task of that name, or None if the study lacks it.

    A name is sought among the labels, then as ``activity``, then among the participants' columns and the
    daily signals. ``diagnosis=bipolar`` says which value of a participants' column is the yes.

    Examples
    --------
    >>> from wearaudit.cohort import Piece, build_cohort
    >>> people = pl.DataFrame({"participant": list("abc"), "arm": ["none", "ill", "ill"], "phq": [3, 9, 20]})
    >>> study = build_cohort([Piece("participants", people)], name="pilot")
    >>> find_task(study, "arm").positive, find_task(study, "PHQ").numeric, find_task(study, "mood")
    ('ill', True, None)
    """
    if column := _named(cohort.tasks, name):
        return Task(column, "labels", column, cohort.buckets[0].labels()[column].dtype.is_float())
    if name == ACTIVITY and (column := movement_signal(cohort.daily_signals)):
        return Task(name, "daily", column, is_activity=True)
    if column := _named(cohort.attributes, name):
        return _participant_task(cohort.participants[column])
    if column := _named(cohort.daily_signals, name):
        binary = all(bucket.daily()[column].is_in([0.0, 1.0]).all() for bucket in cohort.buckets)
        return Task(column, "daily", column, not binary)
    attribute, _, positive = name.partition("=")
    if positive.strip() and (column := _named(cohort.attributes, attribute)):
        return Task(f"{column}={positive.strip()}", "participants", column, positive=positive.strip())
    return None


def check_task(cohorts: Sequence[Cohort], name: str, setting: str = "task") -> None:
    """Refuse a task that no study has, or that is not the same kind of outcome in all that have it."""
    found = [(cohort, task) for cohort in cohorts if (task := find_task(cohort, name))]
    if not found:
        offered = ", ".join(dict.fromkeys(each for cohort in cohorts for each in offered_tasks(cohort)))
        raise InputError(
            f"The setting {setting} names '{name}', which no study has. Found: {offered or 'none'}."
        )
    first = found[0][1]
    for cohort, task in found:
        if (task.per_participant, task.numeric) != (first.per_participant, first.numeric):
            raise InputError(
                f"'{name}' is {_kind(first)} in {found[0][0].name}, but {_kind(task)} in {cohort.name}. "
                "Record it alike in both, or audit them apart."
            )
    if first.positive:
        columns = [cohort.participants[task.column] for cohort, task in found]
        if not any(_yes_or_no(column, first.positive).sum() for column in columns):
            raise InputError(f"Nobody has '{first.positive}' in '{first.column}'. {_holds(columns[0])}")


def _named(columns: Sequence[str], name: str) -> str | None:
    alike = (column for column in columns if column_key(column) == column_key(name) and "=" not in name)
    return name if name in columns else next(alike, None)


def _kind(task: Task) -> str:
    unit = "person" if task.per_participant else "day"
    return f"a {'number' if task.numeric else 'yes or no'} for each {unit}"


def _participant_task(values: pl.Series) -> Task:
    name, distinct = values.name, as_text(values).drop_nulls().unique().sort()
    if yes_no(distinct, yes=_CASE_WORDS, no=_CONTROL_WORDS) is not None or len(distinct) < 2:
        return Task(name, "participants", name)
    if values.dtype.is_numeric() and len(distinct) > 2:
        return Task(name, "participants", name, numeric=True)
    others = distinct.filter(~value_key(distinct).is_in([*_CONTROL_WORDS.split("|"), "no"]))
    if len(others) == 1:
        return Task(name, "participants", name, positive=others[0])
    example = others[-1] if len(distinct) <= _MOST_CLASSES else "VALUE"
    raise InputError(
        f"'{name}' is neither a yes or no nor a score. {_holds(values)} "
        f'Say which value is to be predicted, as in --task "{name}={example}".'
    )


def _holds(values: pl.Series) -> str:
    distinct = as_text(values).drop_nulls().unique().sort()
    return f"It holds {', '.join(distinct) if len(distinct) <= _MOST_CLASSES else 'many different values'}."


def _yes_or_no(values: pl.Series, positive: str | None) -> pl.Series:
    if positive is not None:
        return value_key(values).eq(str(value_key(pl.Series([positive]))[0]))
    answers = yes_no(values, yes=_CASE_WORDS, no=_CONTROL_WORDS)
    # What is left is a study in which everyone has the same value, and that is no control.
    return values.is_not_null().replace(False, None) if answers is None else answers
