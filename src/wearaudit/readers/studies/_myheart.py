"""MyHeart Counts: Synapse tables, and the HealthKit files that one of them points to.

Give the Synapse tables, saved under any names, and the cache folder that holds the HealthKit files:

    wearaudit import tables/ ~/.synapseCache --out myheart

- HealthKit files: Steps and heart rate by the minute, with their source. Where sources overlap, a watch
  outranks a phone. An app's daily total counts only on a day without finer samples.
- `phoneInfo`: `device`: the latest phone, with codes such as `iPhone8,1` turned into names.
- Demographics: `sex`, `age`, `bmi`.
- Heart age: `ethnicity`, `diabetes`, `hypertension` (which asks about treatment); sex and age.
- PAR-Q: `heart_condition`, `joint_problem`.
- Risk factors: `ethnicity`, where heart age has none.

Each person's latest answer is kept. Empty files, unreadable times and repeated samples are counted and left
out. The HealthKit files must be as the app wrote them, not saved again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

import polars as pl

from wearaudit.cohort import Dropped, Part, Piece
from wearaudit.errors import InputError
from wearaudit.readers._clocks import as_duration, parse_instant, parse_offset
from wearaudit.readers._file import File
from wearaudit.readers._overlap import MIDDLE, UNUSED_TOTALS, daily_totals, merge_counts, merge_levels
from wearaudit.readers._parallel import in_parallel
from wearaudit.readers._saved import SavedTables
from wearaudit.readers._source import Source
from wearaudit.readers._units import convert
from wearaudit.readers.studies._declare import study_reader
from wearaudit.readers.studies._myheart_surveys import SURVEYS, UPLOADS, participants

_COLUMNS = ("startTime", "endTime", "type", "value", "unit", "source")
_TYPES = {"HKQuantityTypeIdentifierStepCount": "steps", "HKQuantityTypeIdentifierHeartRate": "heart_rate"}


def _read(tables: SavedTables) -> Iterator[Part]:
    uploads = (
        tables.read(UPLOADS, text={"participant": "healthCode", "handle": "data.csv"}).drop_nulls().unique()
    )
    participant_of = dict(uploads.select(pl.col("handle").str.strip_suffix(".0"), "participant").rows())
    files: dict[str, list[File]] = defaultdict(list)
    for file in tables.source.files:
        if participant := participant_of.get(file.path.parent.name) or participant_of.get(file.stem):
            files[participant].append(file)
    if participant_of and not files:
        raise InputError(
            "None of the HealthKit files that the column 'data.csv' points to was found. Add Synapse's "
            "cache folder (~/.synapseCache) as a second source."
        )
    yield Dropped(
        "HealthKit files not downloaded", max(len(participant_of) - sum(map(len, files.values())), 0)
    )
    for parts in in_parallel(partial(_participant, tables.source), sorted(files.items())):
        yield from parts
    yield Piece("participants", participants(tables))


def _participant(source: Source, files: tuple[str, list[File]]) -> list[Part]:
    dropped: Counter[str] = Counter()
    rows = _samples(source, files[1], dropped)
    distinct = rows.unique()
    dropped["repeated HealthKit samples"] = rows.height - distinct.height
    value = pl.col("value").cast(pl.Float64, strict=False)
    samples = distinct.select(
        "source",
        signal=pl.col("type").replace_strict(_TYPES),
        start=parse_instant(pl.col("startTime")),
        end=parse_instant(pl.col("endTime")),
        utc_offset=parse_offset(pl.col("startTime")),
        value=pl.when(pl.col("type").str.ends_with("Rate"))
        .then(convert(value, pl.col("unit"), "count/min"))
        .otherwise(value),
    ).filter(pl.col("end") >= pl.col("start"), pl.col("value").is_between(0, 1e6))
    dropped["HealthKit samples with an unreadable time, value or unit"] = distinct.height - samples.height

    participant = pl.lit(files[0]).alias("participant")
    offset = as_duration(pl.col("utc_offset"))
    columns = participant, (pl.col("instant") + offset).alias("time"), "value", "utc_offset", "source"
    parts: list[Part] = []
    if (steps := samples.filter(signal="steps").drop("signal")).height:
        merged = merge_counts(steps)
        minutes = merged.minutes.select(columns)
        dropped["steps: samples that overlap a better source"] = merged.n_overlapped
        long = merged.totals.with_columns(time=MIDDLE + offset)
        totals = daily_totals(long, minutes["time"].dt.date()).rename({"value": "steps"})
        dropped[f"steps: {UNUSED_TOTALS}"] = long.height - totals.height
        parts += [Piece("intraday", minutes, "steps"), Piece("daily", totals.with_columns(participant))]
    if (pulse := samples.filter(signal="heart_rate")).height:
        levels = merge_levels(pulse.select("value", "source", "utc_offset", instant="start"))
        dropped["heart_rate: samples that overlap a better source"] = pulse.height - levels.height
        parts.append(Piece("intraday", levels.select(columns), "heart_rate"))
    return [*parts, *(Dropped(*entry) for entry in dropped.items())]


def _samples(source: Source, files: list[File], dropped: Counter[str]) -> pl.DataFrame:
    """Read one person's uploads. The release is known to hold empty files and stray bytes."""
    frames = [pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.String))]
    for file in files:
        with source.reading(file, "a HealthKit upload"):
            data = file.read()
            if not all(name.encode() in data[:200] for name in _COLUMNS):
                dropped["HealthKit files that are empty or of another kind"] += 1
                continue
            rows = pl.read_csv(
                data, columns=_COLUMNS, infer_schema=False, encoding="utf8-lossy", truncate_ragged_lines=True
            )
            frames.append(rows.select(_COLUMNS).filter(pl.col("type").is_in(list(_TYPES))))
    return pl.concat(frames)


READER = study_reader(
    "myheart-counts",
    "MyHeart Counts' Synapse tables and HealthKit files",
    [UPLOADS, *SURVEYS],
    _read,
    allow_linkage=None,
)
