"""Tell a table's header and data from the titles, units and totals that surround them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from wearaudit.tables._damage import DamagedTableError
from wearaudit.tables._names import match_column

HEAD_ROWS = 100
MAX_COLUMNS = 20_000
#: The limit for the formats that are read whole.
MAX_CELLS = 50_000_000
FOOTER_ROWS = 30

_UNIT = re.compile(
    r"-+|\(.*\)|\[.*\]|%|bpm|count|steps|min|mins|minutes|h|hours|s|ms|years|kg|cm|m|km|kcal"
    r"|kg/m[2²]|°[cf]|1/min|yyyy-mm-dd",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"(grand |sub|overall )?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median"
    r"|s\.?d\.?|st\.? ?d(ev)?\.?|standard deviation|mean \(sd\)|min(imum)?|max(imum)?|range|iqr|count|n",
    re.IGNORECASE,
)
# These are also people's names or initials.
_NAME = re.compile(r"sum|m(ax|in)|sd|n", re.IGNORECASE)
_FIGURE = re.compile(r"[-+(]?\d[\d.,' ]*(e[-+]?\d+)?([%)]| ?[-(±].{1,12})?|-+|na|nan|n/a|#.*", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[*†#].*|\D+: .*|(\S+\s+){4}.*", re.DOTALL)

_Row = Sequence[str | None]


def find_header(rows: Sequence[_Row], name: str) -> tuple[int, int]:
    """Return the position of the header among a table's first rows, and of the first data row.

    The header is the first row that names every column in regular use. The first column may
    go unnamed, because that is how pandas and R write a row index.
    """
    filled = [{i for i, cell in enumerate(row) if cell and cell.strip()} for row in rows]
    if not any(filled):
        raise DamagedTableError(name, "it is empty", "Export it again.")
    check_width(max(map(len, rows)), name)
    body = [cells for cells in filled if len(cells) > 1] or [cells for cells in filled if cells]
    body = body[len(body) // 2 :]
    uses = Counter(i for cells in body for i in cells)
    regular = {i for i, count in uses.items() if 2 * count > len(body)}
    needed = regular - {min(uses)} or regular
    header = next(i for i, cells in enumerate(filled) if cells and needed <= cells)
    if _holds_data(rows[header]):
        raise DamagedTableError(
            name,
            f"no row names all its columns, and row {header + 1} holds numbers or dates",
            "Give every column a name, in one row above the data.",
        )
    below = [cell.strip() for row in rows[header + 1 : header + 2] for cell in row if cell]
    has_units = any(below) and all(_UNIT.fullmatch(cell) for cell in below if cell)
    return header, header + 1 + has_units


def check_width(n_columns: int, name: str) -> None:
    """Refuse a table that is too wide."""
    if n_columns > MAX_COLUMNS:
        raise DamagedTableError(name, f"it has more columns than the limit of {MAX_COLUMNS:,}")


def may_end_in_footer(first_cell: object) -> bool:
    """Tell from the first cell of a table's last row whether `find_footer` could find anything."""
    text = str(first_cell or "").strip(" :")
    return not text or bool(_SUMMARY.fullmatch(text) or _FOOTNOTE.fullmatch(text))


def find_footer(last_rows: Sequence[Sequence[object]]) -> list[str]:
    """Return what each row under a table's data is, from the last one up: a summary or a footnote.

    Examples
    --------
    >>> find_footer([("Sum", 30, "F"), ("Mean", 35, None), ("Note: two left", None, None)])
    ['footnotes', 'summary rows']
    """
    rows = [[text for cell in row if cell is not None and (text := str(cell).strip())] for row in last_rows]
    titles = [row[0].strip(" :") if row else "" for row in rows]
    footer = []
    for row, title in reversed(list(zip(rows, titles, strict=True))[1:]):
        if len(row) == 1 and _FOOTNOTE.fullmatch(title) and len(rows[0]) > 1:
            footer.append("footnotes")
        elif _SUMMARY.fullmatch(title) and titles.count(title) == 1 and all(map(_is_figure, row[1:])):
            footer.append("summary rows")
        else:
            break
    top = len(rows) - len(footer)
    alone = footer.count("summary rows") == 1 and footer[-1] == "summary rows"
    if alone and _NAME.fullmatch(titles[top]) and not _stands_apart(rows[top], rows[:top]):
        footer.pop()
    return footer


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell)) and not re.match(r"\d+([-./])\d+\1\d\d\b|\d{4}-\d\d-", cell)


def _stands_apart(row: list[str], above: list[list[str]]) -> bool:
    """Tell a summary from a participant of that name: it fills fewer cells, or holds a sum of those above."""
    if len(row) < min(map(len, above)):
        return True
    with suppress(ValueError):
        full = [other for other in above if len(other) == len(row)]
        for place in range(1, len(row)):
            total, *values = (float(cells[place].replace(",", ".")) for cells in (row, *full))
            if row[0].lower() == "sum" and total > max(values) and total >= 0.99 * sum(values):
                return True
    return False


def named_columns(header: _Row) -> dict[int, str]:
    """Return the columns that have a name, by position. Row indices have none."""
    names = {i: " ".join((cell or "").strip(' "').split()) for i, cell in enumerate(header)}
    # Polars takes a name between ^ and $ for a pattern.
    return {
        i: name[1:] if re.fullmatch(r"\^.*\$", name) else name
        for i, name in names.items()
        if name and not re.fullmatch(r"Unnamed: \d+|__index_level_\d+__", name)
    }


def _holds_data(row: _Row) -> bool:
    cells = [cell.strip() for cell in row if cell and cell.strip()]
    numbers = [cell for cell in cells if re.fullmatch(r"[-+]?\d[\d.,:/ T-]*", cell)]
    # pandas names the columns of an array 0, 1, 2.
    counted = len(numbers) > 2 and numbers == [str(i) for i in range(len(numbers))]
    # A table with a column a day has dates for names.
    return 2 * len(numbers) >= len(cells) > 1 and not counted and not match_column(cells[:1], "participant")
