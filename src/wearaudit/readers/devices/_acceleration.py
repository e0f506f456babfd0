"""Epochs of mean acceleration that were computed from raw samples: by GGIR, or by UK Biobank's software.

- GGIR's time series (`ms5.outraw`, as CSV) give `acceleration` in mg. Sleep is class 0, in a night of which
  at most 30% is invalid. Invalid epochs are not worn.
- UK Biobank's `*-timeSeries.csv.gz` give `acceleration` and the column `sleep`; its old layout of two
  columns gives acceleration alone. Imputed or empty epochs are not worn.
"""

import re

import polars as pl

from wearaudit.readers._clocks import Clock, parse_offset, parse_wall_clock
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._file import File
from wearaudit.readers.devices._epoch_text import local_times
from wearaudit.readers.devices._epochs import Epochs, epoch_times, epoch_vendor
from wearaudit.readers.devices._vendor import Export, columns_named, require_columns
from wearaudit.tables import Table

_OLD_HEADER = re.compile(r"acceleration \(mg\) - (.+?) - .+ - sampleRate = (\d+) seconds", re.IGNORECASE)
# GGIR fills in the invalid part of a night, and what is left of it would pass for a short one.
_MOST_INVALID_PERCENT_OF_NIGHT = 30


def _ggir(export: Export, file: File) -> Epochs:
    table = require_columns(export.table(file), "timenum", "ACC", "invalidepoch")
    numbers = {"acceleration": "ACC", "invalid": "invalidepoch"}
    numbers |= table.present(["class_id", "invalid_sleepperiod"])
    rows = table.read(numbers=numbers | {"instant": "timenum"})
    if rows["instant"].has_nulls() or rows["invalid"].has_nulls():
        raise DamagedFileError("an epoch has no time or no 'invalidepoch', or the file is cut short")
    rows = rows.with_columns(Table(rows.select("instant"), name=file.name).read(times=["instant"])["instant"])
    whole_night = pl.coalesce(pl.col("^invalid_sleepperiod$"), 0) <= _MOST_INVALID_PERCENT_OF_NIGHT
    # Whatever the settings, class 0 is sleep within the night's sleep period.
    asleep = (pl.coalesce(pl.col("^class_id$"), -1) == 0) & whole_night
    rows = Clock(export.zone()).localise(rows)
    return Epochs.of(
        rows.select("time", "utc_offset", "acceleration", unworn=pl.col("invalid") > 0, asleep=asleep)
    )


def _biobank(export: Export, file: File) -> Epochs:
    table = export.table(file)
    flags = table.present({"unworn": "imputed", "asleep": "sleep"})
    # A flag is the share of the epoch, where that was made from shorter ones.
    as_flags = [pl.col(name) >= 0.5 for name in flags]
    if old := _OLD_HEADER.match(table.columns[0]):
        rows = table.read(numbers={"acceleration": table.columns[0], **flags}).with_columns(as_flags)
        start = local_times(export, file, pl.Series([old[1]])).dt.epoch("ms").item()
        time = pl.Series(epoch_times(start, int(old[2]), rows.height)).cast(pl.Datetime("ms"))
        return Epochs.of(rows.with_columns(time=time))
    rows = require_columns(table, "time", "acc").read(text=["time"], numbers={"acceleration": "acc", **flags})
    stamp = pl.col("time").str.replace(r"\s*\[.*", "")
    offset = parse_offset(stamp.str.slice(19))
    return Epochs.of(rows.with_columns(*as_flags, time=parse_wall_clock(stamp), utc_offset=offset))


GGIR = epoch_vendor("GGIR", _ggir, columns_named(b"timenum", b"acc"))
UK_BIOBANK = epoch_vendor(
    "UK Biobank",
    _biobank,
    columns_named(b"time", b"acc") + rb".*(?:sedentary|\bmet\b|imputed|\n.* \[\w)",
    rb"acceleration \(mg\) - ",
)
