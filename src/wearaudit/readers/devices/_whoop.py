"""Whoop's download. A cycle runs from one sleep to the next, so it is dated by the waking within it.

It gives daily mean and resting heart rate, sleep with its stages and time in bed, `hrv_rmssd`, respiratory
rate, oxygen saturation and skin temperature.

- `physiological_cycles.csv` and `sleeps.csv` are read. A cycle belongs to the day of its `Wake onset`. A
  cycle without a sleep is left out. Naps count in `sleep_minutes`.
- The columns must have their English names.
"""

from collections.abc import Iterator

import polars as pl

from wearaudit.readers._declarations import FileDeclaration
from wearaudit.readers._saved import header
from wearaudit.readers.devices._recording import Recording
from wearaudit.readers.devices._vendor import Export, Vendor, begins_with

_OWN_NAMES = r"(physiological_cycles|sleeps)( ?\(\d+\))?\.(csv|xlsx)"
_LEVELS = {
    "Resting heart rate (bpm)": "resting_heart_rate",
    "Heart rate variability (ms)": "hrv_rmssd",
    "Skin temp (celsius)": "skin_temperature",
    "Blood oxygen %": "oxygen_saturation",
    "Respiratory rate (rpm)": "respiratory_rate",
    "Average HR (bpm)": "heart_rate",
}
_MAIN_SLEEP = {
    "Asleep duration (min)": "main_sleep_minutes",
    "In bed duration (min)": "in_bed_minutes",
    "Deep (SWS) duration (min)": "deep_sleep_minutes",
    "REM duration (min)": "rem_sleep_minutes",
}


def _by_waking(**signals_by_rule: dict[str, str]) -> FileDeclaration:
    signals = {
        theirs: {"role": "signal", "name": ours, "combine": rule}
        for rule, names in signals_by_rule.items()
        for theirs, ours in names.items()
    }
    return FileDeclaration(table="daily", other_columns="ignore", columns={"Wake onset": "date", **signals})


_CYCLES = _by_waking(mean=_LEVELS, max=_MAIN_SLEEP)
_SLEEPS = _by_waking(sum={"Asleep duration (min)": "sleep_minutes"})


def _read(export: Export) -> Iterator[Recording]:
    recording = Recording(attributes={"device": "Whoop"})
    # Only the table of sleeps has the naps.
    sleeps = [file for file in export.source.files if "nap" in map(str.lower, header(file))]
    for days in export.declared_days(_SLEEPS, sleeps, recording):
        recording.add_days(days)
    for days in export.declared_days(_CYCLES, [f for f in export.source.files if f not in sleeps], recording):
        recording.add_days(days.with_columns(pl.col("^main_sleep_minutes$").alias("sleep_minutes")))
    yield recording


VENDOR = Vendor(
    "Whoop",
    _read,
    claim=lambda source: source.named(r"physiological_cycles\.(csv|xlsx)") and source.named(_OWN_NAMES),
    fits=begins_with(rb"cycle start time\W+cycle end time\W.*wake onset"),
    standalone=lambda file: not file.name.startswith(("physiological_cycles", "sleeps")),
)
