import datetime as dt
import functools

import polars as pl
import pytest

import wearaudit
from tests.readers.studies import layouts
from tests.readers.studies.layouts import DAYS, ILL, N_DAYS, N_PATIENTS, N_PEOPLE

FIRST = DAYS.filter(person=0)
LIGHT = {
    "bias": {
        "models": ["boosted"],
        "folds": 2,
        "mitigation": False,
        "intersections": False,
        "attributes": ["sex"],
    },
    "transfer": {
        "models": ["adaptive"],
        "variants": ["detection"],
        "analyses": [],
        "folds": 2,
        "tasks": ["viral"],
    },
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    @functools.cache
    def read(name):
        folder = tmp_path_factory.mktemp(name)
        getattr(layouts, name)(folder)
        return wearaudit.read(folder)

    return read


def first(cohort, table):
    return table.filter(participant=cohort.participants["participant"][0])


@pytest.mark.parametrize("name", ["homekit", "covid_red", "tempredict"])
def test_illness_is_labelled_on_its_day_and_not_on_a_day_without_a_diary(study, name):
    labels = first(study(name), study(name).labels())
    expected = [(day, *[int(day == ILL)] * 3) for day in range(N_DAYS) if day != 2]
    assert labels.select(pl.col("day") - pl.col("day").min(), "fever", "flu", "viral").rows() == expected


@pytest.mark.parametrize("name", ["homekit", "covid_red", "tempredict", "pmdata"])
def test_nights_are_in_minutes_and_a_pulse_of_zero_is_missing(study, name):
    days = first(study(name), study(name).daily())
    pulses = FIRST["pulse"].to_list()
    if name in ("homekit", "pmdata"):
        pulses[1] = None
    assert days["resting_heart_rate"].to_list() == pulses
    assert days["sleep_minutes"].to_list() == pytest.approx(FIRST["sleep"].to_list())


def test_homekit(study):
    cohort = study("homekit")
    assert cohort.participants[:3].rows() == [
        ("000", "1", 30, "White", 22.1),
        ("001", "0", 70, "Multiple", 22.1),
        ("002", "1", 30, "Hispanic", 22.1),
    ]
    assert any("codes" in note for note in cohort.notes)
    mild_fever_with_cough = cohort.labels().filter(participant="001", viral=1)
    assert mild_fever_with_cough.select("fever", "flu").rows() == [(0, 1)]
    assert cohort.intraday("steps").height == cohort.intraday("heart_rate").height == N_PEOPLE * 2 * 23


def test_homekit_raw_minutes(tmp_path):
    raw = {"id_participant_external": ["a"], "dt": "2020-02-01", "minute_level_str": "0 61 0 63"}
    layouts.save(tmp_path / "minute_level_heart_rate.parquet", raw)
    readings = wearaudit.read(tmp_path).intraday("heart_rate")
    assert readings.select(pl.col("time").dt.minute(), "value").rows() == [(1, 61), (3, 63)]


def test_covid_red(study, tmp_path):
    cohort = study("covid_red")
    people = {
        row[0]: row[1:] for row in cohort.participants.select("participant", "sex", "age", "bmi").rows()
    }
    assert (people["0"], people["5"], people["99"]) == (
        ("female", "<30", "35+"),
        ("male", "70+", None),
        (None,) * 3,
    )
    assert "oxygen_saturation" not in cohort.daily_signals
    layouts.covid_red(tmp_path, sleep_unit=1)
    assert (
        wearaudit.read(tmp_path)
        .daily()["sleep_minutes"]
        .round(6)
        .equals(cohort.daily()["sleep_minutes"].round(6))
    )


def test_all_of_us(study):
    cohort = study("all_of_us")
    assert not cohort.allow_linkage
    people = cohort.participants.filter(pl.col("participant").is_in(["0", "1", "2", "99"]))
    assert people.rows() == [
        ("0", "female", 30, "Black"),
        ("1", "male", 30, None),
        ("2", None, 30, "Hispanic"),
    ]
    day = cohort.daily().select("steps", "sleep_minutes", "main_sleep_minutes", "resting_heart_rate").row(0)
    assert day == (FIRST["steps"][0], FIRST["sleep"][0] + 40, FIRST["sleep"][0], 50)


def test_datenspende_has_regions_and_no_participants(study):
    cohort = study("datenspende")
    assert cohort.participants.is_empty()
    nation = cohort.extra("regional_daily").filter(region="DE", level="NUTS0")
    assert (
        nation.select("date", "resting_heart_rate", "steps", "sleep_minutes").rows()
        == FIRST["date", "pulse", "steps", "sleep"].rows()
    )


def test_myheart_counts(study):
    cohort = study("myheart")
    assert first(cohort, cohort.daily())["steps"].to_list() == [4321, *FIRST["steps"]]
    assert cohort.intraday("steps")["source"].unique().to_list() == ["Apple Watch"]
    assert cohort.intraday("heart_rate").select("time", "value").row(0) == (dt.datetime(2020, 2, 1, 9), 90)
    assert cohort.participants[:2].select(
        "sex", "age", "ethnicity", "bmi", "diabetes", "joint_problem", "device"
    ).rows() == [
        ("female", 30, "White", 22.1, "yes", "yes", "iPhone 6s"),
        ("male", 70, "Asian", None, "no", "no", "iPhone 5s"),
    ]
    assert cohort.dropped["HealthKit samples with an unreadable time, value or unit"] == N_PEOPLE
    assert cohort.dropped["HealthKit files that are empty or of another kind"] == 1


def test_pmdata(study):
    cohort = study("pmdata")
    assert cohort.participants.row(0) == ("p01", "female", 30, 25.0)
    assert first(cohort, cohort.daily())["steps"].to_list() == FIRST["steps"].to_list()


def test_mimic_tables_and_benchmark_files_agree(study):
    tables, benchmark = study("mimic_tables"), study("mimic_benchmark")
    assert not tables.allow_linkage and not benchmark.allow_linkage
    assert tables.dropped["stays shorter than 48 hours"] == tables.dropped["stays of patients under 18"] == 1
    eligible = ~pl.col("participant").is_in(["1", str(N_PATIENTS - 1)])
    assert tables.labels().equals(benchmark.labels().filter(eligible))
    assert tables.labels().row(0) == ("0", 2, 1)
    assert tables.intraday("heart_rate").equals(benchmark.intraday("heart_rate").filter(eligible))
    assert tables.intraday("heart_rate").height == 48 * (N_PATIENTS - 2)
    assert tables.intraday("body_temperature")["value"].to_list() == [37]
    assert tables.participants.row(0) == ("0", "female", 90, "Black", "Medicare", "English")
    assert benchmark.participants.row(0) == ("0", "female", 90, "Black")


@pytest.mark.parametrize(
    ("names", "question", "metric"),
    [
        (["homekit", "covid_red", "tempredict"], "transfer", "auroc"),
        (["myheart"], "bias", "selection_rate"),
        (["pmdata"], "bias", "selection_rate"),
        (["all_of_us"], "bias", "selection_rate"),
        (["mimic_tables"], "bias", "selection_rate"),
        (["mimic_benchmark"], "bias", "selection_rate"),
    ],
)
def test_each_study_reaches_a_finished_audit(study, names, question, metric):
    result = wearaudit.audit(*map(study, names), only=question, config=LIGHT, min_group=2, cache=False)
    found = result.estimates.filter(pl.col("value").is_not_null(), metric=metric)
    assert set(found["study"]) == {study(name).name for name in names}


def test_regional_means_reach_a_finished_audit(study):
    result = wearaudit.audit(study("datenspende"), cache=False)
    assert set(result.estimates.drop_nulls("value")["section"].str.extract(r"^(\w+)")) == {"transfer"}


def test_every_numbered_part_of_a_renamed_table_is_read(tmp_path):
    for part in range(70):
        (tmp_path / f"export_{part:03}.csv").write_text(
            f"person_id,date,steps,fairly_active_minutes\n{part},2020-02-01,5,1\n"
        )
    assert wearaudit.read(tmp_path).participants.height == 70


def test_tables_are_found_below_many_files_of_another_kind(tmp_path):
    for upload in range(70):
        layouts.save(tmp_path / "cache" / str(upload) / "data.csv", {"startTime": [1], "type": "x"})
    layouts.save(tmp_path / "a/b/c/job.csv", {"healthCode": ["a"], "heartAgeDataAge": 30})
    assert wearaudit.read(tmp_path).participants.to_dicts() == [{"participant": "a", "age": 30}]


def test_chart_events_join_their_stay_when_pandas_made_its_key_a_float(study, tmp_path):
    layouts.mimic_tables(tmp_path)
    events = pl.read_csv(tmp_path / "CHARTEVENTS.csv").cast({"HADM_ID": pl.Float64})
    events.write_csv(tmp_path / "CHARTEVENTS.csv")
    assert (
        wearaudit.read(tmp_path).intraday("heart_rate").equals(study("mimic_tables").intraday("heart_rate"))
    )
