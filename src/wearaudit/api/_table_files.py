"""A cohort's tables as files, a bucket at a time."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from wearaudit.cohort import Bucket, Cohort, TableName, without_calendar
from wearaudit.errors import InputError
from wearaudit.report import for_spreadsheet


def table_frames(study: Cohort, table: TableName, signal: str | None = None) -> Iterator[pl.DataFrame]:
    """Yield a table in the form in which it is exported."""
    signals = [signal] if signal else list(study.intraday_signals)
    if table == "intraday" and not signals:
        raise InputError(f"Study '{study.name}' has no intraday signal. Export its daily table.")
    for bucket in study.buckets:
        frame = _readings(bucket, signals) if table == "intraday" else getattr(bucket, table)()
        if table == "labels" and study.calendar:
            frame = frame.insert_column(2, frame["day"].cast(pl.Date).alias("date"))
        yield frame


def _readings(bucket: Bucket, signals: list[str]) -> pl.DataFrame:
    frame = pl.concat(
        (bucket.intraday(signal).rename({"value": signal}) for signal in signals), how="diagonal"
    )
    if bucket.manifest.calendar:
        return frame
    second = pl.col("second")
    clock = {
        "hour": (second // 3600).cast(pl.Int8),
        "minute": (second // 60 % 60).cast(pl.Int8),
        "second": second % 60,
    }
    return (
        without_calendar(frame)
        .select("participant", "day", **clock)
        .hstack(frame.drop("participant", "time"))
    )


def write_csv(frames: Iterator[pl.DataFrame], path: Path) -> None:
    """Write frames as one CSV file, in which no text is a formula."""
    with path.open("wb") as file:
        for place, frame in enumerate(frames):
            if not place:
                for_spreadsheet(pl.DataFrame([frame.columns], orient="row")).write_csv(
                    file, include_header=False
                )
            for_spreadsheet(frame).write_csv(file, include_header=False)


def write_parquet(frames: Iterator[pl.DataFrame], path: Path, record: str | None) -> None:
    """Write frames as one Parquet file, with the record of a release in its metadata."""
    from pyarrow.parquet import ParquetWriter

    first = next(frames)
    schema = first.to_arrow().schema.with_metadata({"wearaudit.release": record} if record else {})
    with ParquetWriter(path, schema, compression="zstd") as writer:
        for frame in chain([first], frames):
            writer.write_table(frame.to_arrow())


def declarations(study: Cohort, file: str, table: TableName, signal: str | None = None) -> dict[str, Any]:
    """Return the entry of `study.toml` under which an exported table is read back as it is."""
    held = {"daily": study.daily_signals, "intraday": [signal] if signal else study.intraday_signals}
    columns: dict[str, Any] = {}
    for name in held.get(table, ()):
        declared = study.manifest.declared_signals.get(name)
        known = declared.model_dump(exclude={"name"}, exclude_none=True) if declared else {}
        columns[name] = {"role": "signal", "missing": [], "running_total": False, **known}
    if table == "labels":
        kinds = study.buckets[0].labels().schema
        columns = {task: "numeric_label" if kinds[task].is_float() else "label" for task in study.tasks}
    record = {"release": study.release.model_dump_json(exclude_defaults=True)} if study.release else {}
    return {"pattern": file, "table": table, **record, "columns": columns}
