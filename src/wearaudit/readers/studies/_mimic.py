"""MIMIC-III: the first 48 hours of an intensive-care stay, and death in that admission.

The stays are those of the in-hospital mortality benchmark (Harutyunyan et al., 2019), but only
a patient's first, because a participant has one record. Time counts from admission to the unit.

It reads `PATIENTS`, `ADMISSIONS`, `ICUSTAYS` and `CHARTEVENTS`, or the in-hospital mortality benchmark's
`listfile.csv` and series. With the benchmark, add its `root/` folder for sex, age and ethnicity, and the
three small tables for insurance, language and religion.

- Stays: Adults with one stay in the admission, of at least 48 hours, in one unit and ward. The benchmark's
  split into training and test people is not kept.
- Time: Days 0 and 1 are the 48 hours from admission to the unit. There is no calendar.
- Signals: Heart rate, three blood pressures, respiratory rate, oxygen saturation and body temperature; from
  the benchmark also the coma scale's total, glucose and pH. A charted temperature above 70 is Fahrenheit.
- Label: `mortality` on day 2: death between admission and discharge.
- Ethnicity: From `ADMISSIONS`, grouped as in the benchmark, with refusals as unknown. Without that table,
  the benchmark's code 0 is unknown, since it pools refusals with other answers.
- Age: At most 90, since older patients' birth dates are shifted.
"""

from collections.abc import Generator, Iterator

import polars as pl

from wearaudit.cohort import DAY_SECONDS, Dropped, Note, Part, Piece
from wearaudit.errors import InputError
from wearaudit.readers._saved import SavedTables, TableLayout, label_values
from wearaudit.readers.studies._declare import study_reader
from wearaudit.readers.studies._mimic_benchmark import LISTS, WINDOW_DAYS, benchmark_parts, benchmark_stays

_PATIENTS = TableLayout("patients", "subject_id gender dob")
_ADMISSIONS = TableLayout("admissions", "hadm_id admittime dischtime deathtime")
_STAYS = TableLayout("icustays", "subject_id hadm_id icustay_id intime los")
_CHART = TableLayout("chartevents", "hadm_id itemid charttime valuenum", renamable=False)
_ITEMS = {
    "heart_rate": (211, 220045),
    "systolic_pressure": (51, 455, 220050, 220179),
    "diastolic_pressure": (8368, 8441, 220051, 220180),
    "mean_pressure": (52, 456, 220052, 220181),
    "respiratory_rate": (618, 220210),
    "oxygen_saturation": (646, 220277),
    "body_temperature": (676, 223762, 678, 223761),
}
# By the first word of the answer. MIDDLE EASTERN and the like are grouped as in the benchmark.
_ETHNICITIES = {
    **dict.fromkeys(("WHITE", "PORTUGUESE", "MIDDLE"), "White"),
    **dict.fromkeys(("BLACK", "CARIBBEAN"), "Black"),
    **dict.fromkeys(("HISPANIC", "SOUTH"), "Hispanic"),
    "ASIAN": "Asian",
    "AMERICAN": "American Indian",
    "NATIVE": "Pacific Islander",
    "MULTI": "Multiple",
    **dict.fromkeys(("UNKNOWN", "UNABLE", "PATIENT"), "unknown"),
}
_SOCIAL = ("insurance", "language", "religion")
_OLDEST = 90
# pandas adds `.0` to the keys of a table in which one is empty.
_KEYS = pl.col("^(admission|stay)$").str.strip_suffix(".0")


def _read(tables: SavedTables) -> Iterator[Part]:
    stays = _stays(tables)
    listed = benchmark_stays(tables)
    if listed.height:
        chosen = yield from benchmark_parts(tables, listed)
        admitted = stays.select("stay", *_SOCIAL, stated="ethnicity")
        chosen = chosen.join(admitted, on="stay", how="left")
        chosen = chosen.with_columns(ethnicity=pl.coalesce("stated", "ethnicity"))
    else:
        chosen = yield from _eligible(stays)
        yield from _chart(tables, chosen)
    # Birth dates of people over 89 are moved to make them about 300.
    age = pl.col("age").floor().clip(upper_bound=_OLDEST)
    yield Piece("participants", chosen.select("participant", "sex", age, "ethnicity", *_SOCIAL))
    yield Piece("labels", chosen.select("participant", label_values(chosen["mortality"]), day=WINDOW_DAYS))
    yield Note(
        "Days 0 and 1 are the first 48 hours in intensive care, and the label on day 2 is death in that "
        f"admission. Ages above {_OLDEST - 1} are given as {_OLDEST}."
    )


def _stays(tables: SavedTables) -> pl.DataFrame:
    participant, admission = {"participant": "subject_id"}, {"admission": "hadm_id"}
    places = {name: name for name in ("first_careunit", "last_careunit", "first_wardid", "last_wardid")}
    stays = tables.read(
        _STAYS,
        text=participant | admission | {"stay": "icustay_id"} | places,
        times={"start": "intime"},
        numbers={"days": "los"},
    )
    patients = tables.read(
        _PATIENTS, text=participant | {"sex": "gender"}, dates={"born": "dob", "died": "dod"}
    )
    admissions = tables.read(
        _ADMISSIONS,
        text=admission | {name: name for name in ("ethnicity", *_SOCIAL)},
        times={"admitted": "admittime", "discharged": "dischtime", "death": "deathtime"},
    )
    died = pl.col("died").cast(pl.Datetime("ms"))
    origin = pl.col("ethnicity").str.to_uppercase().str.extract(r"^(\w+)")
    return (
        stays.with_columns(_KEYS)
        .unique()
        .join(patients.unique(), on="participant", how="left")
        .join(admissions.with_columns(_KEYS).unique(), on="admission", how="left")
        .with_columns(
            age=(pl.col("start").dt.date() - pl.col("born")).dt.total_days() / 365.25,
            mortality=pl.any_horizontal(
                moment.is_between("admitted", "discharged").fill_null(False)
                for moment in (pl.col("death"), died)
            ).cast(pl.Int8),
            ethnicity=pl.when(origin.is_not_null()).then(
                origin.replace_strict(_ETHNICITIES, default="Other")
            ),
            language=pl.col("language").replace({"ENGL": "English"}),
            religion=pl.col("religion").replace({"UNOBTAINABLE": None}).str.to_titlecase(),
        )
    )


def _eligible(stays: pl.DataFrame) -> Generator[Dropped, None, pl.DataFrame]:
    if not (stays["born"].count() and stays["admitted"].count()):
        raise InputError("MIMIC-III needs all of PATIENTS, ADMISSIONS and ICUSTAYS. Put them in one folder.")
    same = [pl.col(f"first_{place}").eq_missing(pl.col(f"last_{place}")) for place in ("careunit", "wardid")]
    rules = {
        "stays without a patient or an admission": pl.col("born").is_not_null()
        & pl.col("admitted").is_not_null(),
        "stays with a change of unit or ward": pl.all_horizontal(same),
        "stays that share an admission": pl.len().over("admission") == 1,
        "stays of patients under 18": pl.col("age") >= 18,
        "stays shorter than 48 hours": pl.col("days") >= WINDOW_DAYS,
        "later stays of a patient": pl.col("participant").is_first_distinct(),
    }
    stays = stays.sort("start", "stay")
    for reason, rule in rules.items():
        kept = stays.filter(rule)
        yield Dropped(reason, stays.height - kept.height)
        stays = kept
    return stays


def _chart(tables: SavedTables, stays: pl.DataFrame) -> Iterator[Part]:
    signals = {float(item): signal for signal, items in _ITEMS.items() for item in items}
    numbers = {"item": "itemid", "value": "valuenum", "error": "error"}
    second = (pl.col("time") - pl.col("start")).dt.total_seconds()
    for batch in tables.batches(
        _CHART, text={"admission": "hadm_id"}, times={"time": "charttime"}, numbers=numbers
    ):
        rows = (
            batch.filter(pl.col("item").is_in(list(signals)))
            .with_columns(_KEYS)
            .join(stays.select("participant", "admission", "start"), on="admission")
            .filter(second.is_between(0, WINDOW_DAYS * DAY_SECONDS, closed="left"))
        )
        if "error" in rows:
            yield Dropped("chart events marked as errors", int((rows["error"] == 1).sum()))
            rows = rows.filter(pl.col("error").ne_missing(1))
        for signal, items in _ITEMS.items():
            value = pl.col("value")
            if signal == "body_temperature":
                # Either unit turns up under either item, and no living body is near 70 in both.
                value = pl.when(value > 70).then((value - 32) / 1.8).otherwise(value)
            readings = rows.filter(pl.col("item").cast(pl.Int64).is_in(items))
            yield Piece("intraday", readings.select("participant", day=0, second=second, value=value), signal)


READER = study_reader(
    "mimic-iii",
    "MIMIC-III's tables, or the in-hospital mortality benchmark's files",
    [_STAYS, LISTS],
    _read,
    allow_linkage=False,
)
