"""From someone else's table to checked columns, people, groups and criteria."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes
from wearaudit._names import names_of
from wearaudit.bias.metrics._criteria import Criteria
from wearaudit.bias.metrics._missing import MissingValues
from wearaudit.bias.metrics._participants import number_participants
from wearaudit.bias.metrics._segmentation import Segmentation, find_group, segmentation_of
from wearaudit.errors import InputError
from wearaudit.groups import POSSIBLE, STANDING_OUT, Standardisation, canonical_values, usual_attribute
from wearaudit.performance import as_measurement
from wearaudit.tables import Table, TableSource, find_column, recode

_LARGEST = 1e30
# Up to so many distinct numbers are groups of their own, among which a code does no harm.
_MOST_CODES = 12
_KEY = "\0key"
_SAMPLED_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class CheckedTable:
    """A table's rows that have a participant.

    Parameters
    ----------
    participant
        The code of each row's participant, or the row's number if rows are independent.
    participants
        The identifier behind each code.
    dropped
        How many rows were left out, or cells read as missing, by reason.
    """

    table: Table
    frame: pl.DataFrame
    participant: Codes
    participants: pl.Series
    dropped: dict[str, int]
    declared: MissingValues

    @classmethod
    def read(
        cls,
        source: TableSource,
        *,
        participant: str | None,
        independent_rows: bool,
        inferred: Sequence[str],
        numbers: Sequence[str],
        groups: Sequence[str],
        dates: Sequence[str] = (),
        missing: Iterable[object] = (),
        real_values: Iterable[object] = (),
    ) -> CheckedTable:
        """Read the named columns, which keep the table's own names. ``groups`` stay uninterpreted cells.

        `source` may be an open `Table`. The values in `missing` become null in all but the participant.
        """
        if participant is None and not independent_rows:
            raise InputError(
                "Say which column holds the participant, with --participant: one person's rows are alike, "
                "and treating them as independent makes intervals too narrow. If every row is a different "
                "person, pass --independent-rows."
            )
        table = source if isinstance(source, Table) else Table(source)
        whose, inferred, numbers, groups, dates = (
            names_of([find_column(table.columns, name, table=table.name) for name in names])
            for names in (names_of(participant), inferred, numbers, groups, dates)
        )
        if whose and whose[0] in {*inferred, *numbers, *groups, *dates}:
            raise InputError(
                f"Column '{whose[0]}' identifies the participant, so it cannot also be a group, a label or "
                "a prediction: no output may name a participant."
            )
        raw = [name for name in groups if name not in (*numbers, *dates)]
        inferred = [name for name in inferred if name not in (*numbers, *dates, *raw)]
        frame = table.read(numbers=numbers, dates=dates, inferred=inferred, raw=[*whose, *raw])
        if frame.is_empty():
            raise InputError(f"{table.name} has column names but no rows.")
        dropped, declared = dict(table.left_out), MissingValues.of(missing, real_values)
        for cells in frame.drop(whose):
            kept, counts = declared.applied(cells, is_group=cells.name in raw)
            frame, dropped = frame.with_columns(kept) if counts else frame, dropped | counts
        codes, participants = (
            number_participants(frame[whose[0]]) if whose else (pl.int_range(len(frame), eager=True),) * 2
        )
        dropped["rows with no participant"] = codes.null_count()
        frame = frame.filter(codes.is_not_null()) if codes.has_nulls() else frame
        checked = cls(
            table, frame.drop(whose), codes.drop_nulls().to_numpy(), participants, dropped, declared
        )
        for name in raw:
            sample = frame[name].gather_every(len(frame) // _SAMPLED_ROWS + 1)
            # An impossible age or BMI is unknown, as it is on import.
            if sample.n_unique() > _MOST_CODES and usual_attribute(name) not in POSSIBLE:
                checked.refuse_codes(checked.typed(sample))
        return checked

    @property
    def name(self) -> str:
        """What messages call the table."""
        return self.table.name

    def take(self, rows: NDArray[np.bool_], reason: str | None = None) -> CheckedTable:
        """Keep some rows, numbering their participants afresh, and count the others if there is a reason."""
        if rows.all():
            return self
        present = np.bincount(self.participant[rows], minlength=len(self.participants)) > 0
        return replace(
            self,
            frame=self.frame.filter(rows),
            participant=(np.cumsum(present) - 1)[self.participant[rows]],
            participants=self.participants.filter(present),
            dropped=self.dropped | ({reason: int((~rows).sum())} if reason else {}),
        )

    def with_columns(self, *columns: pl.Series) -> CheckedTable:
        """Add columns that have a value for each row."""
        return replace(self, frame=self.frame.with_columns(*columns))

    def cells(self, name: str) -> pl.Series:
        """Return a column as it was read, by its name in any case or spacing."""
        return self.frame[find_column(self.frame.columns, name, table=self.name)]

    def column(self, name: str) -> pl.Series:
        """Return a column as numbers or booleans if all its values are, and otherwise as text."""
        return self.typed(self.cells(name))

    def typed(self, cells: pl.Series) -> pl.Series:
        """Interpret cells of this table, each distinct one once."""
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            return cells.fill_nan(None) if cells.dtype.is_float() else cells
        distinct = cells.drop_nulls().unique()
        return recode(cells, distinct, self.table.infer(distinct.to_frame()).to_series())

    def attribute(self, name: str) -> pl.Series:
        """Return a column with one spelling of each value, and null for an impossible age or BMI.

        A value that is given on only some of a participant's rows holds for the rest.
        """
        values = self.column(name)
        if values.dtype == pl.String:
            values = canonical_values(values)
        elif values.dtype.is_numeric() and (ends := POSSIBLE.get(usual_attribute(values.name) or "")):
            values = values.set(~values.is_between(*ends).fill_null(True), None)
        if not values.has_nulls():
            return values
        rows = pl.DataFrame({"participant": self.participant, "value": values})
        known = rows.drop_nulls().unique()
        if not known["participant"].is_unique().all():
            return values
        return (
            rows.select("participant")
            .join(known, "participant", "left", maintain_order="left")["value"]
            .alias(values.name)
        )

    def refuse_codes(self, column: pl.Series, *, outcome: bool = False) -> None:
        """Refuse a column that seems to hold a code for a missing value, of which nothing was declared."""
        self.declared.refuse_undeclared(column, self.name.replace("The table", "the table"), outcome=outcome)

    def standard(self, segmentation: Segmentation, names: Sequence[str]) -> Standardisation | None:
        """Return each segment's usual value of the covariates for which gaps are also given standardised."""
        if not names:
            return None
        rows = pl.DataFrame([as_measurement(self.attribute(name)) for name in names])
        usual = (
            pl.col(name).mean() if dtype.is_numeric() else pl.col(name).drop_nulls().mode().min()
            for name, dtype in rows.schema.items()
        )
        return Standardisation(
            rows.group_by(pl.Series(_KEY, segmentation.segment)).agg(usual).sort(_KEY).drop(_KEY)
        )

    def search_features(self, segmentation: Segmentation, names: Sequence[str]) -> pl.DataFrame:
        """Return each segment's participant's mean of some columns, and their rows, which reflect wear."""
        rows = pl.DataFrame(
            [self.column(name).cast(pl.Float64) for name in names] + [pl.Series(_KEY, self.participant)]
        )
        finite = pl.when(pl.exclude(_KEY).is_finite()).then(pl.exclude(_KEY))
        participants = rows.group_by(_KEY).agg(
            finite.mean().name.prefix("mean "), pl.len().alias("number of rows")
        )
        return participants.sort(_KEY).drop(_KEY)[segmentation.participant].fill_null(math.nan)

    def weights(self, name: str | None) -> pl.Series | None:
        """Return a column of weights, checked."""
        if name is None:
            return None
        weight = self.column(name)
        if ((weight < 0) | weight.is_infinite()).any() or not (weight.fill_nan(None) > 0).any():
            raise InputError(f"Column '{weight.name}' must hold finite weights from 0 up, not all of them 0.")
        return weight / weight.fill_nan(None).max()

    def usable(self, columns: Sequence[pl.Series]) -> Codes | None:
        """Return the rows with a finite value in all these columns, or None if that is every row."""
        complete = self.complete(columns)
        return None if complete.all() else np.flatnonzero(complete)

    def complete(self, columns: Sequence[pl.Series]) -> NDArray[np.bool_]:
        """Mark the rows with a finite value in all these columns, of which there must be one."""
        complete = np.ones(len(self.frame), bool)
        for column in columns:
            if column.dtype.is_float():
                values = column.to_numpy()
                complete &= np.isfinite(values)
                if (abs(values[complete]) > _LARGEST).any():
                    raise InputError(
                        f"Column '{column.name}' holds a number beyond {_LARGEST:g}. Rescale it."
                    )
            elif column.has_nulls():
                complete &= column.is_not_null().to_numpy()
        if not complete.any():
            raise InputError(
                f"No row has a value in all of: {', '.join(names_of([c.name for c in columns]))}."
            )
        return complete

    def segmentation(
        self,
        groups: Sequence[str],
        *,
        min_group: int,
        cuts: Mapping[str, Sequence[float]] | None,
        references: Mapping[str, Any] | None,
        benefit: bool | None,
        leave_out: bool = True,
    ) -> tuple[Segmentation, Criteria]:
        """Form the groups, and resolve what the user said about each attribute."""
        attributes = {column.name: column for column in map(self.cells, groups)}

        def by_attribute(given: Mapping[str, Any] | None) -> dict[str, Any]:
            return {
                find_column(list(attributes), key, table="the groups"): v for key, v in (given or {}).items()
            }

        bands = {name: list(row) for name, row in by_attribute(cuts).items()}
        if not all(math.isfinite(cut) for row in bands.values() for cut in row):
            raise InputError("Cuts must be finite numbers.")
        segmentation = segmentation_of(
            self.participant,
            self.participants,
            list(attributes.values()),
            min_group=min_group,
            cuts=bands,
            leave_out=leave_out,
        )
        labels = {column.name: column for column in segmentation.groups}
        named = {name: find_group(labels[name], value) for name, value in by_attribute(references).items()}
        return segmentation, Criteria(min_group, named, benefit)

    def describe(self, segmentation: Segmentation, rows: Codes | None) -> dict[str, Any]:
        """Return what the results say about this table: its size, and every row left out."""
        segment = segmentation.segment if rows is None else segmentation.segment[rows]
        participants = segmentation.participant[segment[~segmentation.left_out[segment]]]
        dropped = self.dropped | {"rows with a missing value": len(self.frame) - len(segment)}
        n_hidden = len(np.unique(segmentation.participant[segmentation.left_out]))
        counts = {why: count for why, count in dropped.items() if count}
        facts = {"dropped": counts, "changing_within_a_person": segmentation.changing}
        facts["left_out"] = {STANDING_OUT: n_hidden} if n_hidden else {}
        size = {
            "name": self.name.replace("The table", "a table"),
            "n_participants": int(np.count_nonzero(np.bincount(participants))),
            "n_enrolled": len(self.participants),
            "n_rows": len(participants),
        }
        return size | {key: value for key, value in facts.items() if value}
