"""The files of the MIMIC-III in-hospital mortality benchmark: lists of stays, and a series for each."""

from collections.abc import Generator, Iterator

import polars as pl

from wearaudit.cohort import Dropped, Part, Piece
from wearaudit.errors import InputError
from wearaudit.readers._file import File
from wearaudit.readers._saved import SavedTables, TableLayout, header
from wearaudit.readers._source import Source

WINDOW_DAYS = 2
LISTS = TableLayout("([a-z]+_)?listfile", "stay", renamable=False)

_SERIES = {
    "heart_rate": "Heart Rate",
    "systolic_pressure": "Systolic blood pressure",
    "diastolic_pressure": "Diastolic blood pressure",
    "mean_pressure": "Mean blood pressure",
    "respiratory_rate": "Respiratory rate",
    "oxygen_saturation": "Oxygen saturation",
    "body_temperature": "Temperature",
    "coma_scale": "Glascow coma scale total",
    "glucose": "Glucose",
    "blood_ph": "pH",
}
_EPISODE = {"stay": "Icustay", "sex": "Gender", "age": "Age", "ethnicity": "Ethnicity"}
_SEX_CODES = {"1": "female", "2": "male"}
# Code 0 pools other answers with refusals and blanks, so it forms no group.
_ETHNICITIES = {"1": "Asian", "2": "Black", "3": "Hispanic", "4": "White"}
_STAYS_A_PIECE = 1000


def benchmark_stays(tables: SavedTables) -> pl.DataFrame:
    """Return the listed stays: the `name` of the series, the `folder` of the list, and `mortality`."""
    lists = [pl.DataFrame(schema={"name": pl.String, "mortality": pl.Float64, "folder": pl.String})]
    files = LISTS.candidates(tables.source)
    # The benchmark's other tasks have lists of the same name, with a period for each row.
    for file in [file for file in files if "period_length" not in header(file)]:
        layout = TableLayout(LISTS.name, "stay y_true")
        for rows in tables.file_batches(file, layout, text={"name": "stay"}, numbers={"mortality": "y_true"}):
            lists.append(rows.with_columns(folder=pl.lit(str(file.path.parent))))
    return pl.concat(lists).drop_nulls("name").unique("name", keep="first", maintain_order=True)


def benchmark_parts(tables: SavedTables, listed: pl.DataFrame) -> Generator[Part, None, pl.DataFrame]:
    """Yield the series of each patient's first listed stay, and return those stays with attributes."""
    source = tables.source
    parts = pl.col("name").str.extract_groups(r"^(?<participant>\d+)_episode(?<episode>\d+)_timeseries\.csv$")
    stays = listed.with_columns(parts.struct.unnest()).sort(pl.col("episode").cast(pl.Int64, strict=False))
    series: dict[str, list[File]] = {}
    for file in source.named(r"\d+_episode\d+_timeseries\.csv"):
        series.setdefault(file.name, []).append(file)
    found = {
        name: file
        for name, folder in stays.select("name", "folder").rows()
        for file in series.get(name, ())
        if folder in (str(file.path.parent), str(file.path.parent.parent))
    }
    if len(found) < stays.height:
        raise InputError(
            f"{stays.height - len(found):,} of the {stays.height:,} stays in the benchmark's lists have no "
            "file of their own. Give the folder that holds train/ and test/."
        )
    first = stays.unique("participant", keep="first", maintain_order=True)
    yield Dropped("later stays of a patient", stays.height - first.height)
    for chunk in first.iter_slices(_STAYS_A_PIECE):
        files = {participant: found[name] for participant, name in chunk.select("participant", "name").rows()}
        yield from _series(_read_all(source, files, {"hours": "Hours", **_SERIES}))

    episodes = {f"{file.path.parent.name}/{file.stem}": file for file in source.named(r"episode\d+\.csv")}
    files = {
        participant: episodes[key]
        for participant, episode in first.select("participant", "episode").rows()
        if (key := f"{participant}/episode{episode}") in episodes
    }
    attributes = (
        _read_all(source, files, _EPISODE)
        .unique("participant")
        .with_columns(
            pl.col("stay").str.strip_suffix(".0"),
            pl.col("age").cast(pl.Float64, strict=False),
            pl.col("sex").str.strip_suffix(".0").replace_strict(_SEX_CODES, default=None),
            pl.col("ethnicity").str.strip_suffix(".0").replace_strict(_ETHNICITIES, default=None),
        )
    )
    return first.join(attributes, on="participant", how="left")


def _read_all(source: Source, files: dict[str, File], columns: dict[str, str]) -> pl.DataFrame:
    """Stack one file a participant. A script wrote them, tens of thousands, all in one dialect."""
    frames = [pl.DataFrame(schema=dict.fromkeys([*columns, "participant"], pl.String))]
    for participant, file in files.items():
        with source.reading(file, "a stay of the mortality benchmark"):
            rows = pl.read_csv(file.read(), infer_schema=False, columns=list(columns.values()))
            frames.append(rows.select(**columns, participant=pl.lit(participant)))
    return pl.concat(frames)


def _series(rows: pl.DataFrame) -> Iterator[Piece]:
    hours = pl.col("hours").cast(pl.Float64, strict=False)
    rows = rows.filter(hours.is_between(0, 24 * WINDOW_DAYS, closed="left"))
    for signal in _SERIES:
        value = pl.col(signal).cast(pl.Float64, strict=False)
        readings = rows.drop_nulls(signal).select(
            "participant", day=0, second=(hours * 3600).floor(), value=value
        )
        yield Piece("intraday", readings, signal)
