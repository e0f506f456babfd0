"""ActiGraph: the epoch files that ActiLife exports, and its .agd databases.

- Both give the counts of axis 1 and `steps`, and the attribute `placement` where they state it. An epoch
  CSV need not have column names. An `.agd` file also gives sex, age, ethnicity and BMI.
- In ActiLife's sleep export, an epoch scored `S` is sleep.
- Times are read as written, also where ActiLife ends them in `Z`. ActiLife can declare the wrong order of
  day and month, so the order must make both dates of the header possible, with the download after the
  start.
"""

import re
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._file import File
from wearaudit.readers._units import body_mass_index
from wearaudit.readers.devices._epoch_text import local_times, separator_in, table_below, text_of
from wearaudit.readers.devices._epochs import Epochs, epoch_times, epoch_vendor
from wearaudit.readers.devices._placement import placement_in
from wearaudit.readers.devices._vendor import Export, columns_named
from wearaudit.tables import Table, decode, match_column

_COUNTS = "actigraph_counts"
_HEAD_BYTES = 4096
_END_OF_SETTINGS = re.compile(r"^\W*-{10,}[^\w\n]*\n(?:[^\w\n]*\n)*", re.MULTILINE)
_MODEL = re.compile(r"\b(w?GT[139][MX](?:-?BT|Plus|\+)?|Link)(?!\w)")
# The bits of `Mode` that say which columns follow the first axis.
_STEPS, _AXIS_2, _AXIS_3 = 1, 4, 8
_TICKS_BEFORE_1970 = 621_355_968_000_000_000
_TICKS_A_MILLISECOND = 10_000


def _parse(export: Export, file: File) -> Epochs:
    data = file.read()
    if file.suffix == ".agd" or data.startswith(b"SQLite"):
        return _database(data)
    head = decode(data[:_HEAD_BYTES], export.options.encoding)
    if "created by" not in head.lower():
        table = export.table(file)
        return Epochs.of(_named_rows(export, file, table, "month-first"), device="ActiGraph")
    if not (end := _END_OF_SETTINGS.search(head)):
        raise DamagedFileError("its header is cut short")
    settings, rows = head[: end.start()], head[end.end() :]
    hours, minutes, seconds = map(int, _setting(settings, "Period (hh:mm:ss)", r"(\d+):(\d+):(\d+)"))
    seconds += 3600 * hours + 60 * minutes
    start, order = _start(settings, export.options.date_order)
    if re.match(r"\W*[A-Za-z]", rows):
        named = _named_rows(export, file, table_below(export, file, text_of(export, file), end.end()), order)
    else:
        places = _places(int(_setting(settings, "Mode", r"(\d+)")[0]))
        named = _as_written(data, head.count("\n", 0, end.end()), places)
        if named.is_empty():
            named = _saved_again(export, file, end.end(), places)
    description = settings[: settings.find("Serial")]
    attributes, placement = _device(description), placement_in(description)
    regular = epoch_times(start, seconds, named.height)
    if "time" in named and not _rounded(named["time"], regular):
        return Epochs.of(named, seconds, placement, **attributes)
    asleep = named["asleep"].fill_null(False).to_numpy() if "asleep" in named else None
    signals = {
        name: named[name].to_numpy().astype(np.float32) for name in (_COUNTS, "steps") if name in named
    }
    return Epochs(regular, seconds, signals, asleep=asleep, placement=placement, attributes=attributes)


def _rounded(times: pl.Series, regular: np.ndarray) -> bool:
    """Tell whether the stamps are those that the header implies, but for seconds that may be dropped."""
    return bool((times.dt.epoch("ms").to_numpy() // 60_000 == regular // 60_000).all())


def _setting(settings: str, label: str, value: str) -> tuple[str, ...]:
    if not (found := re.search(rf"{re.escape(label)}\W+{value}", settings, re.IGNORECASE)):
        raise DamagedFileError(f"its header lacks {label!r}")
    return found.groups()


def _start(settings: str, given_order: str | None) -> tuple[int, str]:
    """Return the first epoch's time, and the order of dates. The order that a file declares can be wrong."""
    date = r"(\d+)\D+?(\d+)\D+?(\d+)"
    clock = timedelta(seconds=np.dot([3600.0, 60, 1], [*map(int, _setting(settings, "Start Time", date))]))
    written = [[*map(int, _setting(settings, label, date))] for label in ("Start Date", "Download Date")]
    declared = "day-first" if re.search(r"date format d", settings) else "month-first"
    possible = {}
    for order in [given_order] if given_order else [declared, "day-first", "month-first"]:
        with suppress(ValueError):
            start, download = (_date(parts, order) for parts in written)
            possible[order] = start + clock, download < start
    if not possible:
        raise DamagedFileError("its start date is no date")
    order = min(possible, key=lambda order: possible[order][1])
    return round(possible[order][0].timestamp() * 1000), order


def _date(parts: list[int], order: str) -> datetime:
    if parts[0] > 31 or order == "year-first":
        year, month, day = parts
    elif order == "day-first":
        day, month, year = parts
    else:
        month, day, year = parts
    return datetime(year + 2000 if year < 100 else year, month, day, tzinfo=UTC)


def _places(mode: int) -> dict[str, int]:
    """Return the place of each signal in rows that have no names above them."""
    steps = 1 + bool(mode & _AXIS_2) + bool(mode & _AXIS_3)
    return {_COUNTS: 0, "steps": steps} if mode & _STEPS else {_COUNTS: 0}


def _as_written(data: bytes, n_lines: int, places: dict[str, int]) -> pl.DataFrame:
    """Read the whole numbers that ActiLife itself writes, which need no interpreting, or else nothing."""
    import pyarrow as pa
    from pyarrow import csv

    rows = data.split(b"\n", n_lines)[-1]
    first, last = rows[: rows.find(b"\n")], rows[rows.rfind(b"\n", 0, -1) + 1 :]
    if last.count(b",") == first.count(b",") and last.rstrip()[-1:].isdigit():
        types = {f"f{place}": pa.int32() for place in places.values()}
        with suppress(pa.ArrowException):
            table = csv.read_csv(
                pa.BufferReader(rows),
                csv.ReadOptions(use_threads=False, autogenerate_column_names=True),
                convert_options=csv.ConvertOptions(
                    include_columns=list(types), column_types=types, null_values=[]
                ),
            )
            return pl.DataFrame(table.rename_columns(list(places)))
    return pl.DataFrame()


def _saved_again(export: Export, file: File, start: int, places: dict[str, int]) -> pl.DataFrame:
    text = text_of(export, file)
    if not (first := text[start:].partition("\n")[0]):
        raise DamagedFileError("it holds no epochs, or is cut short")
    separator = separator_in(first)
    names = [f"column {n + 1}" for n in range(first.rstrip(f"{separator} ").count(separator) + 1)]
    if len(names) <= max(places.values()):
        raise DamagedFileError("it has fewer columns than its mode has")
    table = table_below(export, file, text, start, names)
    frame = table.read(numbers={name: names[place] for name, place in places.items()})
    if any(column.has_nulls() for column in frame):
        raise DamagedFileError("an epoch has no value, or the file is cut short")
    return frame


def _named_rows(export: Export, file: File, table: Table, usual_order: str) -> pl.DataFrame:
    def find(*names: str) -> str | None:
        return next(filter(None, (match_column(table.columns, n, synonyms=False) for n in names)), None)

    if not (axis := find("axis1", "activity")):
        raise DamagedFileError("it has no column 'Axis1'")
    stamp = table.present(["timestamp"]) or table.present(["date"]) | table.present(
        {"clock": find("time", "epoch") or "time"}
    )
    text = stamp | table.present({"asleep": "Sleep or Awake?"})
    rows = table.read(text=text, numbers={_COUNTS: axis, **table.present(["steps"])})
    if "asleep" in rows:
        rows = rows.with_columns(pl.col("asleep").str.to_uppercase() == "S")
    if not stamp or rows.is_empty():
        return rows.drop(*stamp)
    # A stamp that ends in Z is on the local clock all the same.
    stamps = rows.select(pl.concat_str(*stamp, separator=" ")).to_series()
    return rows.drop(*stamp).with_columns(time=local_times(export, file, stamps, usual_order))


def _device(description: str) -> dict[str, str | float | None]:
    """Take words from a fixed list only, so that no name or serial number can come along."""
    model = _MODEL.search(description)
    return {"device": "ActiGraph", "device_model": model[1] if model else None}


def _database(data: bytes) -> Epochs:
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(data or b"\0")
            kinds = database.execute("SELECT type FROM sqlite_master WHERE name IN ('data', 'settings')")
            # A view could run without end.
            if kinds.fetchall() != [("table",)] * 2:
                raise sqlite3.DatabaseError
            stated = database.execute("SELECT lower(settingName), settingValue FROM settings")
            settings = {name: str(value) for name, value in stated}
            columns = [row[1].lower() for row in database.execute("PRAGMA table_info(data)")]
            names = {"time": "dataTimestamp", _COUNTS: "axis1"}
            names |= {"steps": "steps"} if "steps" in columns else {}
            # One text a column costs far less than one Python object a value.
            lists = ", ".join(f"group_concat(ifnull(CAST({name} AS INTEGER), -1))" for name in names.values())
            texts = database.execute(f"SELECT {lists} FROM data").fetchone()
    except sqlite3.DatabaseError:
        raise DamagedFileError("it is not an ActiLife database, or is cut short") from None
    ticks, *values = (np.fromstring(text or "", np.int64, sep=",") for text in texts)
    if not (seconds := _number(settings.get("epochlength"))):
        raise DamagedFileError("it does not give the length of an epoch")
    order = np.argsort(ticks, kind="stable")
    signals = {
        name: np.where(column < 0, np.nan, column)[order].astype(np.float32)
        for name, column in zip(list(names)[1:], values, strict=True)
    }
    time = (ticks[order] - _TICKS_BEFORE_1970) // _TICKS_A_MILLISECOND
    placement = placement_in(settings.get("limb", ""))
    return Epochs(time, seconds, signals, placement=placement, attributes=_subject(settings))


def _subject(settings: dict[str, str]) -> dict[str, str | float | None]:
    mass, height = (_number(settings.get(name)) for name in ("mass", "height"))
    sex = settings.get("sex", "").lower()
    race = re.match(
        r"(?i)white|black|asian|hispanic|latin|native|american indian|other", settings.get("race", "")
    )
    return _device(settings.get("devicename", "")) | {
        "sex": sex if sex in ("female", "male") else None,
        "age": _number(settings.get("age")),
        "ethnicity": settings["race"] if race else None,
        "bmi": pl.select(body_mass_index(pl.lit(mass), pl.lit(height))).item() if mass and height else None,
    }


def _number(text: str | None) -> float | None:
    """Read a setting, in which zero stands for one that was not entered."""
    try:
        return float((text or "").replace(",", ".")) or None
    except ValueError:
        return None


VENDOR = epoch_vendor(
    "ActiGraph",
    _parse,
    rb"(?:.*\n){0,4}.*data (?:table )?file created by actigraph",
    rb"sqlite format 3(?s:.*)settingname",
    columns_named(b"date", b"time|epoch", b"axis ?1"),
    columns_named(b"timestamp", b"axis ?1"),
    suffix="agd",
)
