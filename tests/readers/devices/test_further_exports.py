import gzip
import re
from datetime import datetime

import pytest

import wearaudit
from tests.readers.devices.builders import by_day, by_person, stored_text, write
from tests.readers.devices.epoch_files import as_workbook, saved_again
from wearaudit.errors import InputError

CYCLE = "Cycle start time,Cycle end time,Cycle timezone"
WHOOP = {
    "physiological_cycles.csv": f"""\
{CYCLE},Resting heart rate (bpm),Heart rate variability (ms),Blood oxygen %,Sleep onset,Wake onset,\
Asleep duration (min),In bed duration (min)
2024-03-16 00:20:00,,UTC-07:00,,,,,,,
2024-03-14 23:30:00,2024-03-16 00:20:00,UTC-07:00,54,70,96.5,2024-03-14 23:30:00,2024-03-15 07:00:00,410,450
2024-03-14 00:30:00,2024-03-14 23:30:00,UTC-07:00,52,80,97.25,2024-03-14 00:30:00,2024-03-14 07:30:00,390,420
""",
    "sleeps.csv": f"""\
{CYCLE},Sleep onset,Wake onset,Asleep duration (min),Nap
2024-03-14 23:30:00,2024-03-16 00:20:00,UTC-07:00,2024-03-14 23:30:00,2024-03-15 07:00:00,410,false
2024-03-14 00:30:00,2024-03-14 23:30:00,UTC-07:00,2024-03-14 14:00:00,2024-03-14 14:40:00,30,true
2024-03-14 00:30:00,2024-03-14 23:30:00,UTC-07:00,2024-03-14 00:30:00,2024-03-14 07:30:00,390,false
""",
    "journal_entries.csv": f"{CYCLE},Question text,Notes\n2024-03-14 00:30:00,,UTC-07:00,Wine?,with Ada\n",
}
WITHINGS = {
    "aggregates_steps.csv": "date,value\n2024-03-15,0\n2024-03-14,6200\n",
    "raw_tracker_steps.csv": 'start,duration,value\n2024-03-14T09:00:00+01:00,"[60,120,60]","[10,20,30]"\n',
    "raw_tracker_hr.csv": 'start,duration,value\n2024-03-14T23:59:00+01:00,"[60,60]","[60,70]"\n',
    "sleep.csv": "von,bis,leicht (s),tief (s),rem (s),wach (s)\n"
    "2024-03-13T23:00:00+01:00,2024-03-14T07:00:00+01:00,14400,7200,5400,1800\n",
    "user.csv": "name,birth\nAda,1990-06-01\n",
}
HEART, SLEEP = "com.samsung.health.heart_rate.", "com.samsung.health.sleep."
SAMSUNG = {
    f"samsunghealth_ada_20240320/com.samsung.{table}.20240320.csv": (
        f"\ufeffcom.samsung.{table},6302011,4\n{rows}"
    )
    for table, rows in {
        "shealth.step_daily_trend": "update_time,source_type,count,distance,day_time\n"
        "2024-03-14 20:00:00.000,0,3000,2100.5,1710374400000,\n"
        "2024-03-14 20:00:00.000,-2,5000,3500.5,1710374400000,\n"
        "2024-03-14 20:00:00.000,10,4800,3400.5,1710374400000,\n",
        "shealth.tracker.heart_rate": f"source,{HEART}start_time,{HEART}time_offset,{HEART}heart_rate\n"
        ",2024-03-15 02:00:00.000,UTC-0500,66.0,\n",
        "shealth.sleep": f"efficiency,{SLEEP}start_time,{SLEEP}time_offset,{SLEEP}end_time\n"
        "90.0,2024-03-14 04:00:00.000,UTC-0500,2024-03-14 12:00:00.000,\n"
        "90.0,2024-03-15 04:00:00.000,UTC-0500,2024-03-15 09:00:00.000,\n",
        "health.sleep_stage": "start_time,stage,time_offset,end_time\n"
        "2024-03-14 04:00:00.000,40002,UTC-0500,2024-03-14 09:00:00.000,\n"
        "2024-03-14 09:00:00.000,40001,UTC-0500,2024-03-14 09:30:00.000,\n"
        "2024-03-14 09:30:00.000,40003,UTC-0500,2024-03-14 10:30:00.000,\n"
        "2024-03-14 10:30:00.000,40004,UTC-0500,2024-03-14 12:00:00.000,\n",
    }.items()
}
FIT = "Takeout/Fit/Daily activity metrics"
GOOGLE_FIT = {
    f"{FIT}/Daily activity metrics.csv": "Date,Calories (kcal),Distance (m),Low latitude (deg),Step count\n"
    "2024-03-14,2200.5,4000.25,60.1234,5600\n2024-03-15,1700.5,,,\n",
    f"{FIT}/2024-03-16.csv": "Start time,End time,Calories (kcal),Step count\n"
    "00:00:00.000+02:00,00:15:00.000+02:00,18.5,\n23:45:00.000+02:00,00:00:00.000+02:00,30.5,420\n",
}
EXPORTS = {"whoop": WHOOP, "withings": WITHINGS, "samsung-health": SAMSUNG, "google-fit": GOOGLE_FIT}


@pytest.fixture
def read(tmp_path_factory):
    return lambda files, **options: wearaudit.read(write(tmp_path_factory.mktemp("study"), files), **options)


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def test_whoop_dates_a_cycle_by_its_waking_and_adds_naps(read):
    cohort = read(WHOOP)
    assert by_day(cohort, "resting_heart_rate") == {"2024-03-14": 52, "2024-03-15": 54}
    assert by_day(cohort, "sleep_minutes") == {"2024-03-14": 420, "2024-03-15": 410}
    assert by_day(cohort, "main_sleep_minutes") == {"2024-03-14": 390, "2024-03-15": 410}


def test_whoop_tables_may_be_named_after_their_people(read):
    cohort = read(dict.fromkeys(("p1.csv", "p2.csv"), WHOOP["physiological_cycles.csv"]))
    assert by_person(cohort, "sleep_minutes") == {"p1": 410, "p2": 410}


def test_withings_lists_run_on_from_their_start_and_sleep_is_in_seconds(read):
    cohort = read(WITHINGS)
    assert by_day(cohort, "steps") == {"2024-03-14": 6200}
    assert cohort.intraday("steps")["time"].dt.minute().to_list() == [0, 1, 3]
    assert by_day(cohort, "heart_rate") == {"2024-03-14": 60, "2024-03-15": 70}
    night = cohort.daily().select(
        "sleep_minutes", "in_bed_minutes", "deep_sleep_minutes", "rem_sleep_minutes"
    )
    assert night.row(0) == (450, 480, 120, 90)


def test_samsung_keeps_the_merged_steps_and_moves_times_to_the_local_clock(read):
    cohort = read(SAMSUNG)
    assert by_day(cohort, "steps") == {"2024-03-14": 5000}
    assert cohort.intraday("heart_rate").select("time", "utc_offset").rows() == [
        (datetime(2024, 3, 14, 21), -300)
    ]
    assert by_day(cohort, "sleep_minutes") == {"2024-03-14": 450, "2024-03-15": 270}
    assert by_day(cohort, "deep_sleep_minutes") == {"2024-03-14": 60}


def test_the_six_digits_that_a_spreadsheet_leaves_tell_samsungs_day(read):
    rounded = {path: text.replace("1710374400000", "1.71037E+12") for path, text in SAMSUNG.items()}
    assert by_day(read(rounded), "steps") == {"2024-03-14": 5000}


def test_google_fit_leaves_out_days_that_have_only_calories(read):
    cohort = read(GOOGLE_FIT)
    assert by_day(cohort, "steps") == {"2024-03-14": 5600, "2024-03-16": 420}
    assert by_day(cohort, "calories") == {"2024-03-14": 2200.5, "2024-03-16": 49}
    assert "60.12" not in stored_text(cohort)


def test_real_files_of_google_fit_and_radar_base_give_their_known_steps(shared):
    assert by_day(wearaudit.read(shared / "research_formats/google-fit"), "steps") == {"2023-11-20": 5627}
    radar = wearaudit.read(shared / "research_formats/radar-base", timezone="UTC")
    assert by_person(radar) == {"072ddb22-82ef-4b81-8460-41ab096b54bb": 5705}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_the_same_after_a_spreadsheet_and_names_nobody(read, name):
    saved = {path: saved_again(text, ";", "cp1252") for path, text in EXPORTS[name].items()}
    workbooks = {path.replace(".csv", ".xlsx"): as_workbook(text) for path, text in EXPORTS[name].items()}
    cohort = read(under("p1", EXPORTS[name]) | under("p2", saved) | under("p3", workbooks), format=name)
    first, second, third = cohort.daily().partition_by("participant", include_key=False)
    assert cohort.participants["participant"].to_list() == ["p1", "p2", "p3"]
    assert first.equals(second)
    assert first.equals(third)
    assert not re.search("Ada|_ada_", stored_text(cohort) + repr(cohort.account))


@pytest.mark.parametrize("name", EXPORTS)
def test_a_cut_file_of_an_export_is_named(read, name):
    path = next(path for path in EXPORTS[name] if "aggregates" not in path)
    whole = EXPORTS[name][path]
    cut = whole[: whole.index(",", whole.rstrip().rindex("\n")) + 2]
    with pytest.raises(InputError, match=f"(?i){path.rpartition('/')[2]}"):
        read(EXPORTS[name] | {path: cut})


def test_a_file_that_is_cut_in_a_first_cell_is_named_in_a_warning(read, caplog):
    read(WITHINGS | {"aggregates_steps.csv": WITHINGS["aggregates_steps.csv"] + "2024-0"})
    read(WITHINGS | {"sleep.csv": WITHINGS["sleep.csv"] + "2024-0"})
    assert re.search(r"(?s)aggregates_steps\.csv.* cut.*sleep\.csv.* cut", caplog.text)


def topic(user, name, column, rows):
    text = f"key.projectId,key.userId,key.sourceId,value.time,value.timeReceived,{column}\n" + "".join(
        f"P,{user},s,{time:.9E},{time:.9E},{value}\n" for time, value in rows
    )
    return {f"P/{user}/{name}/20240301_0000.csv.gz": gzip.compress(text.encode())}


def test_equal_steps_in_one_rounded_second_add_up_and_a_copy_of_their_file_does_not(read):
    [(path, content)] = topic(
        "u1", "android_phone_step_count", "value.steps", [(1_709_334_007, 1)] * 3
    ).items()
    assert by_person(read({path: content, path.replace("_0000", "_0000_1"): content}, timezone="UTC")) == {
        "u1": 3
    }


def test_radar_base_follows_each_persons_zone_and_counts_one_device_a_day(read):
    day = 86_400
    late = 1_709_334_000  # 23:00 UTC on 1 March 2024
    files = (
        topic(
            "u1", "android_phone_step_count", "value.steps", [(late, 5), (late + 9, 6), (late + 5 * day, 7)]
        )
        | topic(
            "u1",
            "connect_fitbit_intraday_steps",
            "value.timeInterval,value.steps",
            [(late + 5 * day, "60,9")],
        )
        | topic("u1", "application_time_zone", "value.offset", [(late - day, 7200)])
        | topic("u1", "android_phone_relative_location", "value.latitude", [(late, 1.5)])
        | topic("u2", "android_phone_step_count", "value.steps", [(late, 40)])
        | topic("u2", "application_time_zone", "value.offset", [(late + 3 * day, -18_000)])
    )
    days = read(files).daily().select("participant", "date", "steps").rows()
    assert [(person, date.day, steps) for person, date, steps in days] == [
        ("u1", 2, 11),
        ("u1", 7, 9),
        ("u2", 1, 40),
    ]


def test_a_file_outside_the_exports_is_named_with_the_reason(read):
    cohort = read(under("p1", WHOOP) | {"shopping.csv": "item,price\nmilk,1\n", "p2.gt3x": "PK"})
    reasons = {entry.file: entry.reason for entry in cohort.account}
    assert "no known export" in reasons["shopping.csv"]
    assert "raw accelerometer" in reasons["p2.gt3x"]
    assert sum(entry.n_files for entry in cohort.account) == len(WHOOP) + 2
