"""Long tables and tables with a column a day, brought to a row a day and a column a signal."""

import re
from collections import defaultdict

import polars as pl

from wearaudit.cohort import SIGNALS
from wearaudit.errors import InputError
from wearaudit.readers._declarations import ColumnDeclaration, FileDeclaration, TableKind
from wearaudit.readers.plain._column import Column, key_columns, with_role
from wearaudit.readers.plain._files import subject_of
from wearaudit.readers.plain._table_set import Member, RowCounts, TableSet
from wearaudit.tables import MONTHS, column_key, match_column

_MONTH = f"(?:{'|'.join(MONTHS)})[a-z]*"
# In figures, with the month's name, or as the day number that a spreadsheet makes of a date.
_DATE = (
    r"\d{4}[-/._]\d\d?[-/._]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|20\d\d[01]\d[0-3]\d"
    rf"|\d\d?\W*{_MONTH}\W*\d{{2,4}}|{_MONTH}\W*\d\d?\W+\d{{4}}|^[34]\d{{4}}$"
)
_DAY_IN_HEADER = re.compile(
    rf"(?P<before>.*?)(?:(?<![a-z])day[ _.]?(?P<day>-?\d+)"
    rf"|x?(?P<date>{_DATE})(?:[ T]00:00:00)?)(?P<after>\D*)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?P<before>.*?)(?P<day>\d+)(?P<after>\D*)")
_FEWEST_DAYS = 3
_MAX_CELLS = 200_000_000


def day_in_header(header: str) -> re.Match[str] | None:
    """Find the `day` or `date` in a name such as ``steps_day3``, with the text `before` and `after` it."""
    return _DAY_IN_HEADER.fullmatch(header)


def guess_day_columns(table_set: TableSet, columns: list[Column]) -> None:
    """Find the columns of a table without days that each hold one signal on one day."""
    by_signal, numbered = defaultdict(list), defaultdict(list)
    for column in columns:
        if column.role is None and (match := day_in_header(column.header)):
            by_signal[_stem(match)].append(column)
        elif column.open and (match := _NUMBERED.fullmatch(column.header)):
            numbered[_stem(match)].append(column)
    for days in by_signal.values():
        for column in days if len(days) >= _FEWEST_DAYS else ():
            column.become("signal_on_day")
    for stem, series in numbered.items():
        if len(series) > _FEWEST_DAYS and any(match_column([stem], signal) for signal in SIGNALS):
            pattern = Column(re.sub(r"\d+(?=\D*$)", "*", series[0].header))
            raise InputError(
                f"{table_set.name} has no dates, and {len(series)} numbered columns from "
                f"{series[0].header!r} to {series[-1].header!r}. If it has a column a day, say so in "
                'study.toml. If they are visits, give them the role "attribute" or "ignore".'
                + table_set.advice_on({pattern: 'role = "signal_on_day"'})
            )


def by_day(table_set: TableSet, columns: list[Column], kind: TableKind, counts: RowCounts) -> TableSet:
    """Return a table that has a column a day with a row a day."""
    days = with_role(columns, "signal_on_day")
    matches = [day_in_header(column.header) or _NUMBERED.fullmatch(column.header) for column in days]
    labels, signals, declared = [], [], {}
    for column, match in zip(days, matches, strict=True):
        if match is None:
            raise InputError(f"The name of column {column.header!r} of {table_set.name} has no day or date.")
        labels.append(match["day"] or re.sub("_", "-", match["date"]))
        column.name = column.name or _stem(match) or _subject(table_set, columns, column)
        signals.append(column.name)
        declared[column.name] = column.stated.model_copy(update={"role": None, "name": None})
    key = "day" if all(match and match["day"] for match in matches) else "date"
    others = [c for c in columns if c.role not in ("signal_on_day", "participant")]
    cells = _cells(table_set, [*others, *days], counts)
    heads = {column.header: signal for column, signal in zip(days, signals, strict=True)}
    long = cells.with_columns(pl.col(list(heads)).cast(pl.String)).unpivot(
        list(heads),
        index=[name for name in cells.columns if name not in heads],
        variable_name="#variable",
        value_name="#value",
    )
    header = pl.col("#variable")
    long = long.with_columns(
        header.replace_strict(list(heads), labels).alias(key), header.replace_strict(heads)
    ).drop_nulls("#value")
    declared[key] = ColumnDeclaration.model_validate(key)
    return _spread(table_set, long, declared, "labels" if kind == "labels" else "daily")


def by_variable(table_set: TableSet, columns: list[Column], kind: TableKind, counts: RowCounts) -> TableSet:
    """Return a long table with a column for each of its variables."""
    keys = key_columns(columns)
    cells = _cells(table_set, [column for column in columns if column.role != "participant"], counts)
    named = [keys[role].header for role in ("variable", "unit") if role in keys]
    long = cells.with_columns(variable_header(*named).alias("#variable"))
    names = long["#variable"].drop_nulls().unique(maintain_order=True)
    spellings = {column_key(name): name for name in reversed(names)}
    long = long.with_columns(
        pl.col("#variable").replace({name: spellings[column_key(name)] for name in names})
    )
    long = long.drop(named).rename({keys["value"].header: "#value"})
    counts.left_out["rows that name no variable"] += long["#variable"].null_count()
    declared = dict(table_set.declaration.variables)
    for column in columns:
        if column.role in keys and column.header in long:
            declared[column.header] = column.stated.model_copy(update={"role": column.role})
    missing = (*keys["value"].missing, *table_set.declaration.missing)
    return _spread(table_set, long.drop_nulls("#variable"), declared, kind, missing)


def variable_header(variable: str, unit: str | None = None) -> pl.Expr:
    """Return each row's variable as the name of a column, with any unit in brackets."""
    name = pl.col(variable).cast(pl.String).str.strip_chars()
    return pl.coalesce(pl.format("{} ({})", name, pl.col(unit)), name) if unit else name


def _stem(match: re.Match[str]) -> str:
    return " ".join(filter(None, (match[side].strip(" _.-") for side in ("before", "after"))))


def _subject(table_set: TableSet, columns: list[Column], column: Column) -> str:
    """Return what the columns of days measure, where their own names do not say."""
    if any(match_column([c.header], name) for c in columns for name in ("variable", "signal", "metric")):
        return "value"
    subject = subject_of(table_set.title, names_participant=table_set.named_by_path)
    if table_set.declaration.table == "labels" or re.search("label", table_set.title):
        return subject or "label"
    if not any(match_column([subject], signal) for signal in SIGNALS):
        pattern = Column(re.sub(rf"(?i){_DATE}|-?\d+", "*", column.header))
        raise InputError(
            f"{table_set.name} has a column a day, such as {column.header!r}, and does not say what they "
            "measure. Say so in study.toml:"
            + table_set.advice_on({pattern: 'role = "signal_on_day", name = "steps"'})
        )
    return subject


def _cells(table_set: TableSet, columns: list[Column], counts: RowCounts) -> pl.DataFrame:
    """Read columns whole and as they are, under their own names."""
    bare = [Column(column.header, f"#{place}") for place, column in enumerate(columns)]
    for copy, column in zip(bare, columns, strict=True):
        copy.stated = ColumnDeclaration(fill_down=column.stated.fill_down)
    cells = table_set.read(counts, raw=bare)
    return cells.select(
        "participant", *(pl.col(c.name).alias(c.header) for c in bare if c.header != "participant")
    )


def _spread(
    table_set: TableSet,
    long: pl.DataFrame,
    declared: dict[str, ColumnDeclaration],
    kind: TableKind,
    missing: tuple[str, ...] | None = None,
) -> TableSet:
    """Give each `#variable` a column. A repeated one gets a further row, so that nothing is lost here."""
    index = [name for name in long.columns if name not in ("#variable", "#value")]
    variable = pl.col("#variable")
    long = long.with_columns(
        pl.when(variable.is_in(index)).then(variable + " 2").otherwise(variable).name.keep()
    )
    long = long.with_columns(pl.int_range(pl.len()).over([*index, "#variable"]).alias("#repeat"))
    n_variables = long["#variable"].n_unique()
    if n_variables * long.select(*index, "#repeat").n_unique() > _MAX_CELLS:
        raise InputError(
            f"With a column for each of its {n_variables:,} variables, {table_set.name} would pass the limit "
            f"of {_MAX_CELLS:,} cells. Choose some of them with keep_rows in study.toml."
        )
    cells = long.pivot("#variable", index=[*index, "#repeat"], values="#value").drop("#repeat")
    outer = table_set.declaration
    declaration = FileDeclaration(
        **outer.model_dump(include={"date_order", "decimal", "local_times", "other_columns"}),
        table=kind,
        missing=outer.missing if missing is None else missing,
        columns=outer.columns | declared | {"participant": ColumnDeclaration(role="participant")},
    )
    table = table_set.as_table(cells, table_set.members[0].table.separator, " with a row a day")
    reshaped = TableSet(table_set.tables, [Member(table, table_set.name)], declaration, table_set.title)
    reshaped.pattern, reshaped.saved_columns = table_set.pattern, table_set.saved_columns
    return reshaped
