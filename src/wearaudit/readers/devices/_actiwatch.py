"""Philips Respironics: Actiware's export in any language, AWD files, and Actical's list export.

Labels are translated, so each column is known by its place and by what it holds.

- Actiware and AWD files give `actiwatch_counts`, sex and age. Actical gives its own counts and `steps`.
- In Actiware, sleep is what is scored as sleep within a sleep interval (`REST-S`), and epochs that are off
  the wrist or excluded are not worn. The order of day and month is that in which the days follow one
  another.
"""

import csv
import re

import numpy as np
import polars as pl

from wearaudit.groups import SEXES, canonical_values
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._file import File
from wearaudit.readers.devices._epoch_text import local_times, separator_in, table_below, text_of
from wearaudit.readers.devices._epochs import Epochs, epoch_times, epoch_vendor
from wearaudit.readers.devices._placement import placement_in
from wearaudit.readers.devices._vendor import Export
from wearaudit.tables import Table

_TITLE = re.compile(r'^"?=?-{3,} *\w.*?-{3,}.*$', re.MULTILINE)
_FIRST_EPOCH = re.compile(r'^"?\d+"?\s*[,;\t|].*\d:\d\d', re.MULTILINE)
_DATE = re.compile(r"\d+[-/. ]+\w+[-/. ]+\d+|[a-z]+ \d+,? \d+", re.IGNORECASE)
_ACTIVITY = re.compile(r"a[ck]?t+ivi|活[動动]|アクティビティ", re.IGNORECASE)
_NO_VALUE = r"^\p{L}{1,3}$|^\p{L}\W\p{L}\W?$"
_EXCLUDED = "(?i)^(exclu|esclus|ausgeschl|uitgez)"
# The codes of pyActigraphy's reader.
_AWD_SECONDS = {"1": 15, "2": 30, "4": 60, "8": 120, "20": 300, "81": 2, "C1": 5, "C2": 10}


def _parse(export: Export, file: File) -> Epochs:
    text = text_of(export, file)
    if re.search("(?i)actiware|actical", text[:1000]):
        return _export(export, file, text)
    return _awd(export, file, text)


def _export(export: Export, file: File, text: str) -> Epochs:
    make = "Actiwatch" if "actiware" in text[:1000].lower() else "Actical"
    sections = _TITLE.split(text)
    if len(sections) < 3 or not (first := _FIRST_EPOCH.search(sections[-1])):
        raise DamagedFileError("it holds no epochs, or is cut short")
    separator = separator_in(first[0])
    header = next((row for row in _cells(sections[-1][: first.start()], separator) if len(row) > 3), [])
    names = [f"column {n}" for n in range(len(header))]
    if not names:
        raise DamagedFileError("its epochs have no row of names")
    start = len(text) - len(sections[-1]) + first.start()
    cells = table_below(export, file, text, start, names).read(text=names)
    date = next((n for n, cell in enumerate(cells.row(0)) if _DATE.match(cell or "")), len(names))
    if date + 2 >= len(names) or (cells[-1, -1] is None and cells[:, -1].null_count() == 1):
        raise DamagedFileError("it holds no epochs, or is cut short")
    time = local_times(export, file, cells[:, date] + " " + cells[:, date + 1])
    rows = _columns(export, cells[:, date + 2 :], header[date + 2 :], f"{make.lower()}_counts")
    location = re.search(r"(?i)device location:\W*(\w*)", text[:start]) if make == "Actical" else None
    placement = placement_in(location[1]) if location else None
    subject = _subject(_cells(sections[1], separator))
    return Epochs.of(rows.with_columns(time=time), None, placement, device=make, **subject)


def _cells(lines: str, separator: str) -> list[list[str]]:
    """Return the filled cells of each line."""
    rows = csv.reader(lines.splitlines(), delimiter=separator)
    return [[cell.strip() for cell in row if cell.strip()] for row in rows]


def _columns(export: Export, cells: pl.DataFrame, header: list[str], counts: str) -> pl.DataFrame:
    """Read what follows the time: perhaps the off-wrist flag, the counts, and last the interval's kind."""

    def numbers(place: int) -> pl.Series:
        column = cells[:, place]
        column = column.set(column.str.contains(_NO_VALUE).fill_null(False), None)
        return Table(column.to_frame("value"), decimal=export.options.decimal).read(numbers=["value"])[
            "value"
        ]

    place = next((n for n, name in enumerate(header[:2]) if _ACTIVITY.match(name)), None)
    if place is None:
        if len(header) < 3:
            raise DamagedFileError("it holds no epochs, or is cut short")
        place = 0 if (numbers(0) > 1).any() else 1
    rows = pl.DataFrame({counts: numbers(place), "unworn": numbers(0) == 1 if place else False})
    for n, name in enumerate(header):
        if name.lower() == "steps":
            rows = rows.with_columns(steps=numbers(n))
    interval = next((column for column in cells if column.str.contains(r"^\p{L}{4}").any()), None)
    if interval is not None:
        rows = rows.with_columns(pl.col("unworn") | interval.str.contains(_EXCLUDED))
        if scores := [n for n, name in enumerate(header) if "/" in name]:
            # Any still epoch is scored as sleep, but only those of a sleep interval (REST-S) count.
            rows = rows.with_columns(asleep=(numbers(scores[0]) == 0) & interval.str.contains(r"-\w$"))
    return rows


def _subject(settings: list[list[str]]) -> dict[str, str | float | None]:
    """Find sex and age by their values. The first lines hold the identity and initials, which may be `M`."""
    values = [row[1] for row in settings if len(row) == 2 and len(row[1]) > 1]
    years = [row[1] for row in settings if len(row) == 3 and re.match(r"(?i)year|ja[ah]r|an|año", row[2])]
    return {"sex": _sex(values), "age": _age(years[-1]) if years else None}


def _sex(values: list[str]) -> str | None:
    return next((sex for sex in canonical_values(pl.Series("sex", values, pl.String)) if sex in SEXES), None)


def _age(text: str) -> float | None:
    return float(text) if text.isdecimal() and int(text) else None


def _awd(export: Export, file: File, text: str) -> Epochs:
    lines = [line.strip(' ,;\t"') for line in text.rstrip(' ,;\t"\n').split("\n", 7)]
    if len(lines) < 8 or lines[3] not in _AWD_SECONDS:
        raise DamagedFileError("it does not begin with the seven lines of an AWD file")
    _, date, clock, code, age, _, sex, body = lines
    epochs = pl.Series(body.split("\n")).str.strip_chars(' ,;\t"')
    counts = epochs.filter(epochs != "").str.extract(r'^(\d+)(?:$|[ ,;\t"M])').cast(pl.Float32)
    if counts.has_nulls():
        raise DamagedFileError("a line does not begin with a count")
    start = local_times(export, file, pl.Series([f"{date} {clock}"])).dt.epoch("ms").item()
    return Epochs(
        epoch_times(start, _AWD_SECONDS[code], len(counts)),
        _AWD_SECONDS[code],
        {"actiwatch_counts": counts.to_numpy().astype(np.float32)},
        attributes={"device": "Actiwatch", "sex": _sex([sex]), "age": _age(age)},
    )


VENDOR = epoch_vendor(
    "Actiwatch",
    _parse,
    rb"(?:.*\n){0,4}.*(?:actiware|actical)(?s:.*)\n\W*---",
    rb".*\n\W*\d+[-/. ]+(?:[a-z]{3}|\d\d?)[-/. ]\d+\W*\n\W*\d\d?:\d\d.*\n\W*c?\d\d?\W*\n",
    suffix="awd",
)
