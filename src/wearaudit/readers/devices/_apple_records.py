"""The records of an Apple Health export that a cohort needs, set aside on disk as they are read."""

import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from wearaudit.cohort import keep
from wearaudit.readers._file import File
from wearaudit.readers._units import StoredUnit, convert
from wearaudit.readers.devices._apple_xml import attribute, instants, tags
from wearaudit.readers.devices._recording import IMPOSSIBLE, UNREADABLE

_QUANTITIES: dict[str, tuple[str, StoredUnit]] = {
    "StepCount": ("steps", "count"),
    "DistanceWalkingRunning": ("distance_meters", "m"),
    "ActiveEnergyBurned": ("active_calories", "kcal"),
    "HeartRate": ("heart_rate", "count/min"),
    "RestingHeartRate": ("resting_heart_rate", "count/min"),
    "RespiratoryRate": ("respiratory_rate", "count/min"),
    "HeartRateVariabilitySDNN": ("hrv_sdnn", "ms"),
    "HeartRateVariabilityRMSSD": ("hrv_rmssd", "ms"),
    "OxygenSaturation": ("oxygen_saturation", "%"),
    "BodyMass": ("weight", "kg"),
    "Height": ("height", "cm"),
}
_SIGNALS = {f"HKQuantityTypeIdentifier{kind}": signal for kind, (signal, _) in _QUANTITIES.items()}
_SIGNALS["HKCategoryTypeIdentifierSleepAnalysis"] = "sleep"
_TAG = pl.col("tag")


@dataclass
class Records:
    """What was taken from one file.

    Attributes
    ----------
    parts
        Parquet files of `signal`, `source`, `start`, `end`, `value` in our unit, and for sleep `stage`.
    sightings
        Frames of `instant` and the IANA `zone` in which a record says that it was made.
    traits
        The attributes of the `Me` element that are of use.
    """

    file: File
    parts: list[Path] = field(default_factory=list)
    sightings: list[pl.DataFrame] = field(default_factory=list)
    traits: dict[str, str | None] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)


def read_records(file: File, scratch: Path) -> Records:
    """Read a file to its end, writing its records under `scratch`."""
    scratch.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    found = Records(file)
    parent = pl.DataFrame(schema={"tag": pl.String, "depth": pl.Int32})
    for number, block in enumerate(tags(file.blocks(end=b"<"))):
        # A record within a Correlation is repeated at the top.
        top = block.filter(pl.col("depth") == 1)
        found.sightings.append(_sightings(pl.concat([parent, block])))
        parent = pl.concat([parent, top]).tail(1)
        found.traits |= _traits(top)
        rows = _records(top, found.dropped)
        if not rows.is_empty():
            found.parts.append(folder / f"{number}.parquet")
            rows.write_parquet(found.parts[-1], compression="lz4")
    return found


def _traits(top: pl.DataFrame) -> dict[str, str | None]:
    names = ("DateOfBirth", "BiologicalSex", "FitzpatrickSkinType")
    me = top.filter(_TAG.str.starts_with("Me")).filter(_TAG.str.contains(r"^Me\s"))
    traits = me.select(attribute(f"HKCharacteristicTypeIdentifier{name}").alias(name) for name in names)
    return traits.row(0, named=True) if len(traits) else {}


def _sightings(block: pl.DataFrame) -> pl.DataFrame:
    owner = pl.when(pl.col("depth") == 1).then(_TAG).forward_fill()
    rows = (
        block.with_columns(owner=owner)
        .filter(pl.col("depth") == 2)
        .filter(_TAG.str.contains('key="HKTimeZone"', literal=True))
        .select(zone=attribute("value"), tag="owner")
        .select("zone", instant=attribute("startDate"))
    )
    return rows.with_columns(instants(rows["instant"]).dt.truncate("15m")).unique()


def _records(top: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    signal = pl.col("signal")
    records = top.filter(_TAG.str.starts_with("Record")).with_columns(
        signal=attribute("type").replace_strict(_SIGNALS, default=None, return_dtype=pl.String)
    )
    rows = keep(
        records, signal.is_not_null(), "Apple Health records of kinds that no audit uses", dropped
    ).select(
        signal,
        # The rest of `device` changes from one record to the next.
        hardware=_TAG.str.extract(r"hardware:((?:Watch|iPhone)[0-9]{1,2},[0-9]{1,2})"),
        name=attribute("source(?:Name)?"),
        start=attribute("startDate"),
        end=attribute("endDate"),
        text=attribute("value"),
        unit=attribute("unit"),
    )
    number = pl.col("text").cast(pl.Float64, strict=False)
    rows = rows.with_columns(instants(rows["start"]), instants(rows["end"]), number=number).select(
        signal,
        "start",
        "end",
        source=pl.concat_str("hardware", "name", separator=" ", ignore_nulls=True),
        value=pl.coalesce(
            pl.when(signal == name).then(convert(pl.col("number"), pl.col("unit"), unit))
            for name, unit in _QUANTITIES.values()
        ),
        stage=pl.when(signal == "sleep").then(
            pl.col("text").str.strip_prefix("HKCategoryValueSleepAnalysis")
        ),
    )
    readable = (pl.col("end") >= pl.col("start")) & (
        pl.col("value").is_finite() | pl.col("stage").is_not_null()
    )
    rows = keep(rows, readable, UNREADABLE, dropped)
    return keep(rows, pl.col("value").fill_null(0).is_between(0, 1e6), IMPOSSIBLE, dropped)
