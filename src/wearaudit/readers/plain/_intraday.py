"""Intraday rows, with a column a signal or with a `value` that something else names."""

import re
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from wearaudit.cohort import SIGNALS, Piece
from wearaudit.errors import InputError
from wearaudit.readers._device_names import OTHER, WATCH, describe_source
from wearaudit.tables import Table, match_column, snake_name

_MAX_SIGNALS = 200
_SHARED_BY = 5


def signal_column(columns: dict[str, str]) -> dict[str, str]:
    """Return the column that says which signal each `value` is, if there is one."""
    names = [name for name in ("signal", "type", "variable", "metric") if name in columns]
    return {"signal": columns[names[0]]} if names and "value" in columns else {}


def source_labels(table: Table, keys: dict[str, str]) -> dict[str, str]:
    """Return what to store for each source. An unknown one may name its owner, unless many share it."""
    columns = {name: keys[name] for name in ("participant", "source")}
    people: dict[str, set[str]] = defaultdict(set)
    for rows in table.batches(text=columns):
        for person, source in rows.drop_nulls().unique().rows():
            people[source].add(person)
    return {source: _label(source, len(owners)) for source, owners in people.items()}


def _label(source: str, n_participants: int) -> str:
    label, rank = describe_source(source)
    if rank == WATCH and "apple" not in source.lower():
        # Only in HealthKit's own files is any watch an Apple Watch.
        label, rank = "watch", OTHER
    return source if rank == OTHER and n_participants >= _SHARED_BY else label


def intraday_pieces(
    rows: pl.DataFrame, signals: list[str], sources: dict[str, str], title: str, name: str
) -> Iterator[Piece]:
    """Yield a piece for each signal of a batch. `title` is the file's name without its extension."""
    if "source" in rows:
        rows = rows.with_columns(
            pl.col("source").replace_strict(sources, default=None, return_dtype=pl.String)
        )
    keys = ["participant", *(["time"] if "time" in rows else ["day", "second"])]
    keys += [column for column in ("utc_offset", "source") if column in rows]
    for signal in signals:
        if signal != "value":
            yield Piece("intraday", rows.select(*keys, value=signal).drop_nulls("value"), signal)
        elif "signal" in rows:
            if rows["signal"].n_unique() > _MAX_SIGNALS:
                raise InputError(f"{name} names more than {_MAX_SIGNALS} signals, which is the limit.")
            for (theirs,), part in rows.drop_nulls("value").partition_by("signal", as_dict=True).items():
                yield Piece("intraday", part.select(*keys, "value"), _signal(theirs or "", name))
        else:
            theirs = re.sub(r"(?i)^.*intraday|[\W_]+\d+$", "", title)
            yield Piece("intraday", rows.select(*keys, "value").drop_nulls("value"), _signal(theirs, name))


def _signal(theirs: str, name: str) -> str:
    if not re.search(r"[^\W_]", theirs):
        raise InputError(f"{name} does not say which signal its values are. Use, say, --column steps=value.")
    return next((ours for ours in SIGNALS if match_column([theirs], ours)), snake_name(theirs))
