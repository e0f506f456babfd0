"""Which column of a table plays which part in a validation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._names import names_of
from wearaudit.api.validation._wear import named_for_wear
from wearaudit.bias.metrics import CheckedTable
from wearaudit.cohort import Cohort
from wearaudit.errors import InputError
from wearaudit.performance import default_adjust
from wearaudit.tables import Table, as_text, find_column, match_column

_TRAINING = ("train", "training")
# A larger number is a date written as one, such as 20240131 or seconds since 1970.
_LARGEST_DAY_NUMBER = 19_000_000
# A spreadsheet counts days from 1900, and these are the years from 1982 to 2064.
_SPREADSHEET_DATES = (30_000, 60_000)


@dataclass(frozen=True)
class Columns:
    """The names of the columns, by their part. `joined` lists those that come from the study."""

    participant: str | None
    label: str | None
    prediction: str | None
    scores: list[str]
    weight: str | None
    groups: list[str]
    adjust: list[str]
    site: str | None
    time: str | None
    split: str | None
    features: list[str]
    embeddings: list[str]
    wear: list[str]
    device: str | None
    joined: list[str]

    @classmethod
    def find(
        cls,
        table: Table,
        study: Cohort | None,
        single: dict[str, str | None],
        *,
        scores: list[str],
        groups: list[str],
        adjust: list[str] | None,
        features: list[str],
        embeddings: list[str],
    ) -> "Columns":
        """Spell each name as the table or the study does, expand patterns, and fill in the defaults."""
        joined = [name for name in (study.attributes if study else ()) if not table.has(name)]
        known = [*table.columns, *joined]

        def spelled(names: Sequence[str]) -> list[str]:
            return names_of(find_column(known, name, table=table.name) for name in names)

        one = {part: None if name is None else spelled([name])[0] for part, name in single.items()}
        scores, taken = spelled(scores), [name for name in one.values() if name]
        if repeated := [name for name in taken + scores if (taken + scores).count(name) > 1]:
            raise InputError(
                f"Column '{repeated[0]}' is named for two parts. Each needs a column of its own."
            )
        taken += scores
        groups = spelled(
            groups or [name for name in spelled(study.attributes if study else ()) if name not in taken]
        )
        adjust = default_adjust(groups) if adjust is None else spelled(adjust)
        features = _expanded(features, known, table, taken)
        if one["label"] in (*features, *adjust):
            raise InputError(f"'{one['label']}' is the label, so it cannot be a feature or be adjusted for.")
        others = [name for name in known if name not in taken]
        return cls(
            **one,
            scores=scores,
            groups=groups,
            adjust=adjust,
            features=features,
            embeddings=_expanded(embeddings, table.columns, table, [*taken, *groups, *adjust], numeric=True),
            wear=named_for_wear(others),
            device=match_column(others, "device"),
            joined=joined,
        )

    def read(self, table: Table, **options: object) -> CheckedTable:
        """Read those of the columns that the table has."""

        def own(*names: str | None) -> list[str]:
            return [name for name in names if name and name not in self.joined]

        is_day_number = bool(own(self.time)) and _is_day_number(table, str(self.time))
        return CheckedTable.read(
            table,
            participant=self.participant,
            inferred=own(self.label, self.prediction, self.split, self.device, *self.features, *self.wear),
            numbers=own(*self.scores, self.weight, *self.embeddings, self.time if is_day_number else None),
            groups=own(*self.groups, *self.adjust, self.site),
            dates=own(None if is_day_number else self.time),
            **options,  # type: ignore[arg-type]
        )


def _expanded(
    names: list[str], columns: Sequence[str], table: Table, taken: Sequence[str], *, numeric: bool = False
) -> list[str]:
    """Return the named columns. A pattern stands for those that match it and have no other part."""
    found = []
    for name in names:
        if name in columns or not re.search(r"[*?]|\[.+\]", name):
            found.append(find_column(columns, name, table=table.name))
            continue
        matches = [one for one in columns if fnmatchcase(one.lower(), name.lower()) and one not in taken]
        if numeric and matches:
            matches = [one.name for one in table.infer(table.sample(matches)) if one.dtype.is_numeric()]
        if not matches:
            raise InputError(f"No {'numeric ' * numeric}column of {table.name} matches the pattern {name!r}.")
        found += matches
    return names_of(found)


def _is_day_number(table: Table, column: str) -> bool:
    sample = table.infer(table.sample([column])).to_series()
    if not sample.dtype.is_numeric():
        return False
    return not (sample > _LARGEST_DAY_NUMBER).any() and not sample.is_between(*_SPREADSHEET_DATES).all()


def with_study(checked: CheckedTable, study: Cohort, names: Sequence[str]) -> CheckedTable:
    """Add some of a study's attributes. They are unknown for the participants whom it lacks."""
    participants = checked.participants.cast(pl.String).to_frame("participant")
    n_absent = int((~participants["participant"].is_in(study.participants["participant"].implode())).sum())
    if 2 * n_absent > len(participants):
        raise InputError(
            f"{n_absent:,} of the {len(participants):,} participants of {checked.name} are not in the "
            f"study '{study.name}'. Name the right study, and write the identifiers as it does."
        )
    joined = participants.join(study.participants, on="participant", how="left", maintain_order="left")
    absent = {"participants who are not in the study, and have no attributes from it": n_absent}
    checked = replace(checked, dropped=checked.dropped | absent)
    return checked.with_columns(*(joined[name].gather(checked.participant) for name in names))


def training_rows(split: pl.Series) -> NDArray[np.bool_]:
    """Mark the rows that the model learned from, of which there must be some, and some others."""
    training = as_text(split).str.to_lowercase().is_in(_TRAINING).fill_null(False).to_numpy()
    if training.all():
        raise InputError(
            f"Column '{split.name}' marks every row as 'train', so there are no test rows. Add the rows that "
            "the model did not learn from."
        )
    if not training.any():
        raise InputError(
            f"Column '{split.name}' has no value 'train'. Mark the rows that the model learned from with "
            "that word, or leave out --split if all are test rows."
        )
    return training


def class_columns(label: pl.Series, scores: Sequence[str]) -> dict[str, str]:
    """Return the column of each class's score, whose name ends with the class."""
    classes = as_text(label.unique()).drop_nulls().str.to_lowercase().unique()
    if len(classes) <= 2:
        raise InputError(
            "A validation is of one model, with one --score. To compare several, use `wearaudit fairness`."
        )
    found: dict[str, str] = {}
    for name in sorted(classes, key=lambda name: (-len(name), name)):
        ending = rf"(?<!\d){re.escape(name.replace(' ', '_'))}$"
        free = (column for column in scores if column not in found.values())
        found[name] = next((one for one in free if re.search(ending, one.lower().replace(" ", "_"))), "")
    if not all(found.values()) or len(found) != len(scores):
        raise InputError(
            f"'{label.name}' has {len(classes):,} classes. Give one --score for each, in a column whose name "
            "ends with its class, as p_walking does; or score one class and name it with --positive."
        )
    return found
