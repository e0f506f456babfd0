"""Read the files of SPSS, Stata and SAS, with their value labels and missing codes."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from wearaudit._lazy import cached_property
from wearaudit.tables._damage import DamagedTableError
from wearaudit.tables._delimited import Opener
from wearaudit.tables._layout import MAX_CELLS, named_columns

READERS = {
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
_MAX_BYTES = 1 << 30
_NO_ANSWER = re.compile(
    r"missing|refus|declined|unknown|skip|invalid|error|n/a|no (answer|response|data)|(n.t|not) know"
    r"|not (appl|answer|ask|avail|collect|measur|record|report|stat|worn)|prefer not",
    re.IGNORECASE,
)


class StatisticalFile:
    """A file of a statistics package, read whole, since whether labels apply depends on all its values."""

    def __init__(self, opener: Opener, name: str, encoding: str | None, path: Path | None) -> None:
        self._opener, self._name, self._encoding, self._path = opener, name, encoding, path
        self._kind = READERS[Path(name).suffix.lower()]
        facts = self._read(metadataonly=True)[1]
        self._most_rows = MAX_CELLS // max(facts.number_columns, 1)
        self._check_size(facts.number_rows or 0)
        self.names = named_columns(facts.column_names)

    def batches(self, positions: Sequence[int], n_cells: int) -> Iterator[pl.DataFrame]:
        """Yield the cells of some columns."""
        yield self._frame[:, list(positions)]

    @cached_property
    def _frame(self) -> pl.DataFrame:
        # The codes that the file declares as missing come back as null.
        frame, facts = self._read(row_limit=self._most_rows + 1)
        self._check_size(frame.height)
        labels = facts.value_labels | self._catalogue()
        return pl.DataFrame(
            [_labelled(column, labels.get(facts.variable_to_label.get(column.name), {})) for column in frame]
        )

    def _catalogue(self) -> dict[str, Any]:
        """SAS keeps its value labels in a file of their own."""
        if self._kind == "sas7bdat" and self._path:
            for path in (self._path.with_suffix(".sas7bcat"), self._path.with_name("formats.sas7bcat")):
                if path.is_file():
                    return dict(self._parse("sas7bcat", path.read_bytes())[1].value_labels)
        return {}

    def _read(self, **options: Any) -> tuple[pl.DataFrame, Any]:
        with self._opener() as stream:
            data = stream.read(_MAX_BYTES + 1)
        self._check_size(0, len(data))
        return self._parse(self._kind, data, **options)

    def _parse(self, kind: str, data: bytes, **options: Any) -> tuple[pl.DataFrame, Any]:
        import pyreadstat

        if self._encoding and kind != "por":
            options["encoding"] = self._encoding
        try:
            frame, facts = getattr(pyreadstat, f"read_{kind}")(
                io.BytesIO(data), output_format="polars", **options
            )
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
            if "encoding" in str(error):
                raise UnicodeError from None
            raise DamagedTableError(self._name, "it is cut short or corrupt", "Export it again.") from None
        return frame, facts

    def _check_size(self, n_rows: int, n_bytes: int = 0) -> None:
        if n_bytes > _MAX_BYTES or (n_rows and n_rows > self._most_rows):
            limits = f"it is past the limits for its kind, {_MAX_BYTES >> 30} GiB and {MAX_CELLS:,} cells"
            raise DamagedTableError(self._name, limits, "Save it as CSV or Parquet.")


def _labelled(values: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """Return the labels of a column of codes. A measurement stays one, without its codes for no answer."""
    if not labels or not (values.dtype.is_numeric() or values.dtype == pl.String):
        return values
    found = values.drop_nulls().unique().to_list()
    unanswered = {code for code in found if _NO_ANSWER.search(labels.get(code, ""))}
    answers = [code for code in found if code not in unanswered]
    if answers and all(code in labels for code in answers):
        return values.replace_strict({code: labels[code] for code in found}, default=None)
    return values.replace(list(unanswered), None) if unanswered else values
