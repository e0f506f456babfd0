"""OpenMHC, the open release of MyHeart Counts: a matrix of channels by minutes for each person and day.

Give the folder that holds `processed/daily_hf` and `labels`.

- Steps and distance: The watch's, and the phone's in hours in which the watch counted no steps.
- Heart rate: By the minute. The files hold beats a second, which are converted.
- Sleep and time in bed: By the day of waking.
- Attributes: Each person's last answer to the labels in `last_labels.json`, but for those that a watch
  measured; `ethnicity`; the latest phone as `device`, and the latest `watch`. Any can be the outcome, as in
  `--task diabetes`.

Flights, workouts and active energy, whose unit is unverified, are not read. A file of labels may have 256
MiB.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Matrix
from wearaudit.cohort import Dropped, Part, Piece
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._file import File
from wearaudit.readers._limits import MIB
from wearaudit.readers._saved import SavedTables
from wearaudit.readers._sleep import daily_sleep, sleep_bouts
from wearaudit.readers._source import Source
from wearaudit.readers.studies._declare import study_reader
from wearaudit.tables import snake_name

_MINUTES = 1440
_PHONE_STEPS, _PHONE_DISTANCE, _WATCH_STEPS, _WATCH_DISTANCE, _HEART_RATE = 0, 1, 3, 4, 5
_SPANS = {"sleep": 7, "in_bed": 8}
_DAYS_A_PIECE = 250
# The study's largest file of labels has 108 MB.
_MAX_LABEL_BYTES = 256 * MIB
_ATTRIBUTES = {"BiologicalSex": "sex", "BMI_values": "bmi", "field_Ethnicity_heartage": "ethnicity"}
_SEX_CODES = {"yes": "male", "1": "male", "no": "female", "0": "female"}


def _matrices(source: Source) -> list[File]:
    files = source.named(r"(?!cache-).*\.arrow")
    return [file for file in files if "daily_hf" in (source.name, *file.path.parts)]


def _read(tables: SavedTables) -> Iterator[Part]:
    source = tables.source
    spans: dict[str, list[pl.DataFrame]] = {name: [] for name in _SPANS}
    recorded: set[str] = set()
    for file in _matrices(source):
        with source.reading(file, "OpenMHC's days"):
            if tables.options.skip_damaged:
                # Damage near the end must not leave the first part of a skipped file in the cohort.
                for _ in _batches(file):
                    pass
            for keys, days in _batches(file):
                recorded.update(keys["participant"])
                yield from _signals(keys, days)
                for name, channel in _SPANS.items():
                    spans[name].append(_spans(keys, days[:, channel] > 0))
    for name, frames in spans.items():
        yield from _nights(frames, name)
    yield Piece("participants", _participants(source, sorted(recorded)))


def _batches(file: File) -> Iterator[tuple[pl.DataFrame, Matrix]]:
    import pyarrow as pa

    try:
        with file.open() as stream:
            opened = pa.ipc.open_file(stream) if file.head(6) == b"ARROW1" else None
            batches = (
                map(opened.get_batch, range(opened.num_record_batches))
                if opened
                else pa.ipc.open_stream(stream)
            )
            for batch in batches:
                for start in range(0, len(batch), _DAYS_A_PIECE):
                    rows = batch.slice(start, _DAYS_A_PIECE)
                    values = getattr(rows["values"], "storage", rows["values"]).flatten().flatten()
                    days = values.to_numpy(zero_copy_only=False).reshape(len(rows), -1, _MINUTES)
                    keys = pl.DataFrame({"participant": rows["user_id"], "date": rows["date"]})
                    date = pl.col("date").cast(pl.String).str.slice(0, 10).str.to_date("%F")
                    yield keys.with_columns(date), np.nan_to_num(days[:, range(max(_SPANS.values()) + 1)])
    except (pa.ArrowException, OSError, LookupError, ValueError, AttributeError):
        raise DamagedFileError("it is not OpenMHC's table of days, or is cut short") from None


def _at(keys: pl.DataFrame, day: NDArray[np.intp], minute: NDArray[np.intp]) -> pl.Series:
    midnight = keys["date"].cast(pl.Datetime("ms")).to_physical().to_numpy()
    return pl.Series(midnight[day] + minute * 60_000).cast(pl.Datetime("ms"))


def _signals(keys: pl.DataFrame, days: Matrix) -> Iterator[Part]:
    def readings(values: Matrix, source: str) -> pl.DataFrame:
        day, minute = np.nonzero(values > 0)
        rows = {"participant": keys["participant"].gather(day), "time": _at(keys, day, minute)}
        return pl.DataFrame(
            {**rows, "value": values[day, minute], "source": pl.repeat(source, len(day), eager=True)}
        )

    # Phone and watch count the same steps, so the phone's count only in an hour in which the watch has none.
    by_watch = np.repeat(days[:, _WATCH_STEPS].reshape(len(days), 24, 60).any(axis=2), 60, axis=1)
    watch = readings(days[:, _WATCH_STEPS], "Apple Watch")
    phone = readings(days[:, _PHONE_STEPS] * ~by_watch, "iPhone")
    yield Piece("intraday", pl.concat([watch, phone]).sort("participant", "time"), "steps")
    n_twice = np.count_nonzero(days[:, _PHONE_STEPS] * by_watch)
    yield Dropped("minutes of a phone's steps in hours that a watch covers", int(n_twice))
    metres = np.where(by_watch, days[:, _WATCH_DISTANCE], days[:, _PHONE_DISTANCE]).sum(axis=1)
    yield Piece("daily", keys.with_columns(distance_meters=metres).filter(pl.col("distance_meters") > 0))
    # The files say bpm but hold beats a second. No heart beats 10 times in either.
    pulse = days[:, _HEART_RATE]
    yield Piece("intraday", readings(np.where(pulse < 10, pulse * 60, pulse), "Apple Watch"), "heart_rate")


def _spans(keys: pl.DataFrame, flags: NDArray[np.bool_]) -> pl.DataFrame:
    """Return the `start` and `end` of each run of marked minutes."""
    changes = np.diff(flags.astype(np.int8), axis=1, prepend=0, append=0)
    (day, start), (_, end) = np.nonzero(changes > 0), np.nonzero(changes < 0)
    participants = keys["participant"].gather(day)
    return pl.DataFrame(
        {"participant": participants, "start": _at(keys, day, start), "end": _at(keys, day, end)}
    )


def _nights(spans: list[pl.DataFrame], name: str) -> Iterator[Piece]:
    participants = pl.concat(spans).partition_by("participant", as_dict=True) if spans else {}
    for (participant,), own in participants.items():
        bouts = sleep_bouts(own.with_columns(source=pl.lit(""))).with_columns(date=pl.col("woke").dt.date())
        nights = daily_sleep(bouts)
        if name == "in_bed":
            nights = nights.select("date", in_bed_minutes="main_sleep_minutes")
        yield Piece("daily", nights.with_columns(participant=pl.lit(participant)))


def _participants(source: Source, participants: list[str]) -> pl.DataFrame:
    answers: dict[str, dict[str, Any]] = {}
    for file in source.named(r"(last|context)_labels\.json"):
        for label, values in _document(source, file).items():
            # What a watch measured is no attribute, and the context has over a hundred survey items.
            wanted = label in _ATTRIBUTES or (file.stem == "last_labels" and not label.startswith("Watch_"))
            if wanted and isinstance(values, dict):
                answers[_ATTRIBUTES.get(label, snake_name(label))] = values
    for file in source.named(r"user_device_info\.json"):
        devices = _document(source, file)
        for name, kind in (("device", "phone"), ("watch", "watch")):
            answers[name] = {
                participant: _latest_model(owned, kind) for participant, owned in devices.items()
            }
    columns = [pl.Series("participant", participants, pl.String)]
    for name, values in answers.items():
        text = pl.Series(name, [_text(values.get(participant)) for participant in participants], pl.String)
        numbers = text.cast(pl.Float64, strict=False)
        if name == "sex":
            columns.append(text.replace(_SEX_CODES))
        else:
            columns.append(numbers if numbers.count() == text.count() else text)
    return pl.DataFrame(columns)


def _document(source: Source, file: File) -> dict[str, Any]:
    """Parse a file of labels, keeping only each person's last value so that it fits in memory."""

    def last_value(node: dict[str, Any]) -> Any:
        match node:
            case {"timestamps": _, "values": list(values)}:
                return next((value for value in reversed(values) if _text(value)), None)
        return node

    with source.reading(file, "OpenMHC's labels"):
        try:
            return dict(json.loads(file.read(_MAX_LABEL_BYTES), object_hook=last_value))
        except (ValueError, TypeError, RecursionError):
            raise DamagedFileError("it is not valid JSON, or is cut short") from None
    return {}


def _latest_model(owned: Any, kind: str) -> Any:
    match owned:
        case dict() if isinstance(periods := owned.get(kind), list):
            return max((p for p in periods if isinstance(p, list) and len(p) == 3), key=str, default=[None])[
                -1
            ]
    return None


def _text(value: Any) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, str | int | float) or str(value).lower() == "nan":
        return None
    return str(value).removesuffix(".0")


READER = study_reader(
    "openmhc",
    "OpenMHC's daily_hf and labels",
    [],
    _read,
    recognise=lambda source: bool(_matrices(source)),
    allow_linkage=False,
)
