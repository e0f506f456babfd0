"""Rows as a table of text, which the report and the LaTeX export both print."""

from collections.abc import Sequence
from dataclasses import dataclass

from wearaudit.report._figures import varying_keys, weightiest
from wearaudit.report._lookup import Record, metric_of
from wearaudit.report._wording import (
    MAX_SENTENCE,
    clip,
    interval_of,
    key_text,
    label,
    span,
    value_of,
    verdict_of,
)
from wearaudit.stats import KEYS


@dataclass(frozen=True)
class TextTable:
    """Columns of text under their headings, the keys that every row shares, and the rows left out."""

    columns: dict[str, list[str]]
    setting: str
    n_omitted: int

    @property
    def lines(self) -> list[tuple[str, ...]]:
        """The cells, a row at a time."""
        return list(zip(*self.columns.values(), strict=True))


def table_of(rows: Sequence[Record], limit: int | None = None) -> TextTable:
    """Return a table of at most `limit` rows, the weightiest, labelled by the keys on which they differ."""
    shown = rows if limit is None else [rows[place] for place in weightiest([[row] for row in rows], limit)]
    keys = varying_keys(rows)
    heading = keys[0].capitalize() if len(keys) == 1 else "Estimate"
    columns = {
        heading: [label(row, keys) if len(keys) != 1 else key_text(row, keys[0]) for row in shown],
        "Value": [value_of(row) for row in shown],
        "95% interval": [interval_of(row) for row in shown],
        "Accepted": [span(row["band_low"], row["band_high"], metric_of(row)) for row in shown],
        "People": ["" if row["n_participants"] is None else f"{row['n_participants']:,}" for row in shown],
        "Verdict": [verdict_of(row) for row in shown],
        "Note": [clip(row["note"] or "", MAX_SENTENCE) for row in shown],
    }
    return TextTable(
        {heading: cells for heading, cells in columns.items() if any(cells)},
        label(rows[0], set(KEYS[1:]) - set(keys)),
        len(rows) - len(shown),
    )
