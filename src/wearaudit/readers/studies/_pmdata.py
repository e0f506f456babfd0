"""PMData (Thambawita et al., 2020): a folder of Fitbit files for each person.

It reads `p01/fitbit/` and so on: steps, heart rate, resting heart rate, active minutes and sleep, on the
clock as written. `participant-overview.xlsx` gives sex and age, and with the median reported weight, BMI.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from wearaudit.cohort import Dropped, Part, Piece
from wearaudit.readers._file import File
from wearaudit.readers._saved import SavedTables, TableLayout
from wearaudit.readers._sleep import daily_sleep, distinct_bouts
from wearaudit.readers._source import Source
from wearaudit.readers._units import body_mass_index
from wearaudit.readers._worn_days import worn_days
from wearaudit.readers.devices._fitbit_json import all_samples, daily_values, sleep_logs
from wearaudit.readers.studies._declare import study_reader

_FILE = re.compile(r"(?:^|/)(p\d\d)/(?:fitbit|googledocs)/[^/]+$", re.IGNORECASE)
_OVERVIEW = TableLayout("participant-overview", "ParticipantID Age Gender", renamable=False)
_REPORTS = TableLayout(r"p\d\d/googledocs/reporting", "weight", renamable=False)
_INTRADAY = ("heart_rate", "steps")
_DAILY = (
    "resting_heart_rate",
    *(f"{level}_minutes" for level in ("sedentary", "lightly_active", "moderately_active", "very_active")),
)


def _participant(file: File) -> str | None:
    found = _FILE.search(str(file.path))
    return found[1].lower() if found else None


def _recognise(source: Source) -> bool:
    """Tell the study from Fitbit's own exports, whose stamps are in UTC and month first."""
    for file in filter(_participant, source.named(r"(steps|heart_rate)\.json")):
        with source.reading(file, file.name):
            if re.search(rb'"dateTime"\s*:\s*"\d{4}-', file.head()):
                return True
    return False


def _read(tables: SavedTables) -> Iterator[Part]:
    source = tables.source
    days: dict[str, list[pl.DataFrame]] = {}
    for file in source.named(rf"({'|'.join((*_INTRADAY, *_DAILY))}|sleep)\.json"):
        if participant := _participant(file):
            with source.reading(file, file.name):
                if file.stem in _INTRADAY:
                    readings = all_samples(file, file.stem)
                    yield Piece(
                        "intraday",
                        readings.select(participant=pl.lit(participant), time="stamp", value="value"),
                        file.stem,
                    )
                elif file.stem in _DAILY:
                    days.setdefault(participant, []).append(daily_values(file, file.stem))
                else:
                    logs = sleep_logs(file)
                    bouts = distinct_bouts(logs.select("date", "start", "end", "minutes"))
                    yield Dropped("repeated sleep logs", logs.height - bouts.height)
                    days.setdefault(participant, []).append(daily_sleep(bouts))
    for participant, frames in days.items():
        joined = pl.concat([frame.unique() for frame in frames], how="align")
        yield from worn_days(joined.with_columns(participant=pl.lit(participant)))
    yield _participants(tables)


def _participants(tables: SavedTables) -> Piece:
    text = {"participant": "Participant ID", "sex": "Gender", "age": "Age"}
    participants = tables.read(_OVERVIEW, text=text, numbers={"height": "Height"})
    weights = {
        _participant(file): rows["weight"].median()
        for file in _REPORTS.candidates(tables.source)
        for rows in tables.file_batches(file, _REPORTS, numbers={"weight": "weight"})
    }
    participant = pl.col("participant").str.to_lowercase()
    weight = participant.replace_strict(weights, default=None, return_dtype=pl.Float64)
    return Piece(
        "participants",
        participants.select(participant, "sex", "age", bmi=body_mass_index(weight, pl.col("height"))),
    )


# Asked before Fitbit's export, which has files of the same names.
READER = replace(
    study_reader("pmdata", "PMData's folders p01, p02 and so on", (), _read), recognise=_recognise, priority=3
)
