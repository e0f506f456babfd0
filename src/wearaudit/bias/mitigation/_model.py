"""A fitted mitigation as its user holds it: it reads tables, and knows the groups it was fitted on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit.bias.mitigation._fitted import Fitted, Thresholds
from wearaudit.errors import InputError
from wearaudit.groups import UNKNOWN, as_labels, parse_band
from wearaudit.tables import Table, TableSource


def feature_matrix(columns: Sequence[pl.Series]) -> Floats:
    """Return numeric columns side by side, with NaN for whatever is missing or infinite."""
    matrix = np.column_stack([column.cast(pl.Float64).to_numpy() for column in columns])
    return np.where(np.isfinite(matrix), matrix, np.nan)


def known_groups(values: pl.Series, groups: pl.Series) -> dict[str, str]:
    """Return the group of each value seen in training, leaving out numbers that their band places."""
    pairs = pl.DataFrame({"value": as_labels(values), "group": groups}).drop_nulls().unique()
    return {
        value: group
        for value, group in pairs.iter_rows()
        if _band_of(value, [group]) is None or value == group
    }


def _band_of(value: str, groups: Sequence[str]) -> str | None:
    """Return the narrowest of the groups that is a band holding a value."""
    span = parse_band(value)
    holders = {
        band: name
        for name in groups
        if span and (band := parse_band(name)) and band[0] <= span[0] < band[1] >= span[1]
    }
    return holders[max(holders, key=lambda band: (band[0], -band[1]))] if holders else None


@dataclass(frozen=True, eq=False)
class MitigatedModel:
    """A model from `wearaudit.mitigate`. The same row always gets the same prediction.

    Attributes
    ----------
    fitted
        The underlying model: see its ``estimator``, or for a reduction ``estimators`` and ``weights``.
    features, attribute
        The columns that it reads. Only group thresholds read the attribute.
    groups
        The groups that it was fitted to serve alike.
    """

    fitted: Fitted = field(repr=False)
    features: tuple[str, ...]
    attribute: str
    _known: Mapping[str, str] = field(repr=False)
    groups: tuple[str, ...]

    def predict(self, table: TableSource, *, fallback: bool = False) -> NDArray[Any]:
        """Return 1 or 0 for each row of a table, or a regression's amounts.

        Group thresholds refuse a group for which they have no threshold, unless ``fallback`` says to
        give it the unmitigated model's prediction.
        """
        return self.fitted.predict(*self._read(table, fallback))

    def expected(self, table: TableSource, *, fallback: bool = False) -> Floats:
        """Return each row's chance of a positive prediction, before any tie is broken at random."""
        return self.fitted.expected(*self._read(table, fallback))

    def _read(self, source: TableSource, fallback: bool) -> tuple[Floats, Codes]:
        thresholds = self.fitted if isinstance(self.fitted, Thresholds) else None
        frame = Table(source).read(
            numbers={f"x{at}": name for at, name in enumerate(self.features)},
            inferred={"group": self.attribute} if thresholds else {},
        )
        if frame.is_empty():
            raise InputError("The table to predict for has no rows.")
        matrix = feature_matrix(frame.get_columns()[: len(self.features)])
        if thresholds is None:
            return matrix, np.full(len(matrix), -1)
        values = as_labels(frame["group"]).fill_null(UNKNOWN)
        covered = {self.groups[code]: int(code) for code in thresholds.groups}
        codes = {
            value: covered.get(self._known.get(value) or _band_of(value, self.groups) or value, -1)
            for value in values.unique()
        }
        group = values.replace_strict(codes, return_dtype=pl.Int64).to_numpy()
        if not fallback and (count := int((group < 0).sum())):
            raise InputError(
                f"{count:,} rows are in a group of '{self.attribute}' that has no threshold. There is one "
                f"for: {', '.join(covered)}. Pass fallback=True to give such rows the unmitigated prediction."
            )
        return matrix, group
