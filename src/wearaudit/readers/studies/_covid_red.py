"""COVID-RED: nights measured by the Ava bracelet, a daily diary, and demographics.

It reads `wd_*.csv` and `dm_*.csv`. The unit of `WDSLEEP` is not documented, so it is taken from the size of
the values and noted. `WDOXI` is `perfusion_index`. Sex 0 is female and 1 male; 88 stays a code. The bands
`<29`, `>70` and `>35` are stored as `<30`, `70+` and `35+`. `DMCOB` is `country_of_birth`; `--column
ethnicity=DMCOB` uses it for ethnicity, as Kasl et al. (2024) do.
"""

from collections.abc import Iterator

import polars as pl

from wearaudit.cohort import Note, Part, Piece
from wearaudit.readers._illness import illness_labels, listed_symptoms
from wearaudit.readers._saved import SavedTables, TableLayout
from wearaudit.readers._sleep_unit import SleepColumn
from wearaudit.readers.studies._declare import study_reader
from wearaudit.tables import MISSING, value_key

_NIGHTS = TableLayout(r"wd_\d{8}", "SUBJID WDDT WDPULSE")
_PARTICIPANTS = TableLayout(r"dm_\d{8}", "SUBJID DMAGE DMSEX")
_SIGNALS = {
    "resting_heart_rate": "WDPULSE",
    "heart_rate_variability": "WDPULSEV",
    "respiratory_rate": "WDRESP",
    "skin_temperature": "WDTEMP",
    "perfusion_index": "WDOXI",
    "sleep_minutes": "WDSLEEP",
}
_ATTRIBUTES = {"age": "DMAGE", "sex": "DMSEX", "bmi": "DMBMI", "country_of_birth": "DMCOB", "risk": "DMRISK"}
# The next bands start at 30 and end at 69 and 34.9, so these include their stated ends.
_BANDS = {"<29": "<30", ">70": "70+", ">35": "35+"}


def _read(tables: SavedTables) -> Iterator[Part]:
    sleep = SleepColumn("WDSLEEP")
    for nights in tables.daily(_NIGHTS, "SUBJID", "WDDT", _SIGNALS):
        yield Piece("daily", sleep.in_minutes(nights))
    yield from sleep.notes()
    yield from tables.chosen_labels(_NIGHTS, "SUBJID", "WDDT")

    text = {"participant": "SUBJID", "symptoms": "WDSYMP", "test": "WDDIAG"}
    diary = tables.read(_NIGHTS, text=text, dates={"date": "WDDT"})
    positive = value_key(diary["test"]).replace_strict({"positive": True, "negative": False}, default=None)
    yield from illness_labels(
        [diary.select("participant", "date", *listed_symptoms(diary["symptoms"]), positive=positive)]
    )

    participants = tables.read(
        _PARTICIPANTS, text={"participant": "SUBJID", "ethnicity": "ethnicity", **_ATTRIBUTES}
    )
    sex = pl.col("sex").str.strip_suffix(".0").replace({"0": "female", "1": "male"})
    participants = participants.with_columns(pl.exclude("participant").replace(list(MISSING), None))
    yield Piece("participants", participants.with_columns(pl.col("age", "bmi").replace(_BANDS), sex))
    if (participants["sex"] == "88").any():
        yield Note("The study's code 88 for sex has no documented meaning, and is kept as its own group.")


READER = study_reader("covid-red", "COVID-RED's wd_*.csv and dm_*.csv", [_NIGHTS, _PARTICIPANTS], _read)
