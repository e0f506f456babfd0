"""The participant column of a table of predictions."""

import polars as pl

from wearaudit.errors import InputError
from wearaudit.tables import as_text


def refuse_respelled(identifiers: pl.Series, where: str) -> None:
    """Refuse identifiers that would count a participant twice, or that a spreadsheet has rounded."""
    distinct = identifiers.drop_nulls().unique()
    capitals = distinct.filter(distinct != distinct.str.to_lowercase())
    capitals = capitals.filter(capitals == capitals.str.to_uppercase())
    if capitals.str.to_lowercase().is_in(distinct.implode()).any():
        raise InputError(
            f"{where} has identifiers that differ only in letter case, as P01 and p01 do. Write each "
            "participant's in one way."
        )
    if distinct.str.contains(r"^\d([.,]\d{1,5})?E\+\d\d$").any():
        raise InputError(
            f"{where} has identifiers that were rounded, such as 1.5E+09, so that people may share one. "
            "Export the table again with that column as text."
        )


def number_participants(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return each row's code and the sorted identifiers, tidying each distinct cell once."""
    distinct = cells.drop_nulls().unique()
    names = as_text(distinct)
    if not names.count():
        raise InputError(f"Column '{cells.name}' has no values.")
    refuse_respelled(names, f"Column '{cells.name}'")
    codes = names.rank("dense").cast(pl.Int64) - 1
    if cells.dtype == pl.String:
        found = codes.gather(cells.cast(pl.Enum(distinct)).to_physical())
    else:
        found = cells.replace_strict(distinct, codes, default=None, return_dtype=pl.Int64)
    return found, names.drop_nulls().unique().sort()
