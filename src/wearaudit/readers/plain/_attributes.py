"""A table's attributes: one value a person, without the codes that stand for no answer."""

import re
from collections import defaultdict

import polars as pl

from wearaudit.cohort import Note
from wearaudit.errors import InputError
from wearaudit.groups import canonical_values
from wearaudit.readers.plain._column import Column, with_role
from wearaudit.readers.plain._table_set import RowCounts, TableSet
from wearaudit.tables import NO_NUMBER, column_key, identifier_reason, snake_name, yes_no

# REDCap's reasons for a missing value. Two are also places or words, and count only beside a sure one.
_SURE_CODES = ("UNK", "NASK", "ASKU", "NAVU", "MSK")
_LIKELY_CODES = ("NI", "INV")
_NEGATIVE_CODES = ("-7", "-8", "-9", "-77", "-88", "-99", "-777", "-888", "-999", "-9999")


def usual_values(values: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, float]]:
    """Return each person's commonest value of each column, and the share of people in whom it changes.

    `values` is as in `Survey`. Spellings of one answer count as one, and a declined answer as none.
    """
    repeated = values.filter(pl.struct("participant", "name").is_duplicated())["name"].unique()
    is_repeated = pl.col("name").is_in(repeated.implode())
    chosen, changing = [values.filter(~is_repeated).drop("n_rows")], {}
    for (name,), rows in values.filter(is_repeated).partition_by("name", as_dict=True).items():
        text = rows["value"].alias(name)
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.count() and (numbers.is_not_null() | text.is_in(NO_NUMBER)).all():
            key = numbers.fill_nan(None)
        else:
            key = canonical_values(text)
        totals = (
            rows.with_columns(key=key)
            .drop_nulls("key")
            .sort("n_rows", descending=True, maintain_order=True)
            .group_by("participant", "key", maintain_order=True)
            .agg(pl.col("name", "value").first(), pl.col("n_rows").sum())
            .sort("n_rows", descending=True, maintain_order=True)
        )
        n_values = totals["participant"].value_counts()["count"]
        changing[name] = int((n_values > 1).sum()) / max(len(n_values), 1)
        chosen.append(totals.unique("participant", keep="first").select("participant", "name", "value"))
    long = pl.concat(chosen).rename({"name": "#name", "value": "#value"})
    return long.pivot("#name", index="participant", values="#value").sort("participant"), changing


def settle_attributes(
    table_set: TableSet, columns: list[Column], cells: pl.DataFrame, counts: RowCounts
) -> tuple[pl.DataFrame, list[Note]]:
    """Return `participant` and typed attributes from their cells. Identifiers take their role, and go."""
    filled = set(cells.columns)
    columns = [column for column in columns if column.name in filled]
    attributes = with_role(columns, "attribute", "timezone")
    boxes = _folded_boxes(with_role(columns, "checkbox"), cells)
    cells, notes = _without_word_codes(attributes, cells, counts)
    names = [column.name for column in attributes]
    participants = table_set.parse(cells[names], inferred=names) if names else pl.DataFrame()
    for column, n_given in zip(attributes, cells[names].count().row(0) if names else (), strict=True):
        typed = participants[column.name]
        if typed.dtype == pl.String and (n_missing := n_given - typed.count()):
            column.remark = f"{n_missing:,} cells such as NA are missing, unless declared in its values"
            counts.n_codes += n_missing
    onset = column_key(table_set.tables.options.onset or "")
    for column in attributes:
        if column.stated.role == "attribute" or column_key(column.header) == onset:
            continue
        if reason := identifier_reason(participants[column.name]):
            column.become("identifier", reason)
    kept = [participants[column.name] for column in attributes if column.role != "identifier"]
    if lists := sorted({c.header.partition("___")[0] for c in attributes if "___" in c.header}):
        notes.append(
            Note(f"The checkboxes of {', '.join(lists[:10])} are 0 both where unticked and where not asked.")
        )
    return pl.DataFrame([cells["participant"], *kept]).with_columns(boxes), notes


def checkbox_field(column: Column) -> str:
    """Return the attribute that a checkbox is an answer of."""
    return snake_name(column.stated.name or column.header.partition("___")[0])


def _without_word_codes(
    columns: list[Column], cells: pl.DataFrame, counts: RowCounts
) -> tuple[pl.DataFrame, list[Note]]:
    """Remove the codes that cannot be answers: REDCap's, and negative numbers among words."""
    texts = [c for c in columns if cells[c.name].dtype == pl.String and c.stated.missing is None]
    if not texts:
        return cells, []
    # The columns are joined end to end, since an expression for each of thousands would be slow.
    text = pl.concat(cells[column.name] for column in texts).rechunk().str.strip_chars()
    words = (*_SURE_CODES, *_LIKELY_CODES) if text.is_in(_SURE_CODES).any() else ()
    is_suspect = text.is_in([*words, *_NEGATIVE_CODES]).fill_null(False)
    suspects = map(any, is_suspect.to_numpy().reshape(len(texts), cells.height))
    found: dict[str, None] = {}
    for column in (column for column, suspect in zip(texts, suspects, strict=True) if suspect):
        values = set(cells[column.name].drop_nulls().str.strip_chars()) - set(column.stated.values.values())
        wordy = any(re.search(r"[^\W\d_]", value) for value in values - {*words, *NO_NUMBER})
        codes = [code for code in (*words, *(_NEGATIVE_CODES if wordy else ())) if code in values]
        is_code = cells[column.name].str.strip_chars().is_in(codes).fill_null(False)
        counts.n_codes += int(is_code.sum())
        cells = cells.with_columns(cells[column.name].set(is_code, None))
        column.missing += tuple(codes)
        found |= dict.fromkeys(codes)
    return cells, [Note(f"In attributes, {', '.join(found)} were read as missing.")] if found else []


def _folded_boxes(boxes: list[Column], cells: pl.DataFrame) -> list[pl.Series]:
    """Make one attribute of each list of checkboxes. Nobody who ticked none has an answer."""
    by_field = defaultdict(list)
    for box in boxes:
        ticked = yes_no(cells[box.name], yes="checked", no="unchecked")
        if ticked is None:
            raise InputError(f"The checkbox {box.header!r} holds values other than 1 and 0. Recode it.")
        code = box.header.rpartition("___")[2]
        by_field[checkbox_field(box)].append(
            pl.when(ticked == 1).then(pl.lit(box.stated.values.get(code, code)))
        )
    folded = []
    for name, answers in by_field.items():
        several = pl.sum_horizontal(answer.is_not_null() for answer in answers) > 1
        folded.append(pl.when(several).then(pl.lit("Multiple")).otherwise(pl.coalesce(answers)).alias(name))
    return list(cells.select(folded)) if folded else []
