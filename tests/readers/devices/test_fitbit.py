import json
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wearaudit
from tests.readers.devices.builders import (
    CSV,
    JSON,
    PROFILE,
    SLEEPS,
    by_day,
    fitbit,
    fitbit_steps,
    profile,
    stored_text,
    write,
)
from wearaudit.errors import InputError
from wearaudit.readers.devices._fitbit_json import _general
from wearaudit.readers.devices._fitbit_regular import regular_samples

STEPS = f"{JSON}/steps-2024-03-01.json"
PULSE = f"{JSON}/heart_rate-2024-03-01.json"
SLEEP_HEADER = (
    "sleep_id,minutes_asleep,start_utc_offset,sleep_start,end_utc_offset,sleep_end,sleep_last_updated\n"
)


@pytest.fixture
def read(tmp_path):
    return lambda files, timezone="UTC": wearaudit.read(write(tmp_path, files), timezone=timezone)


def test_the_sample_takeout_gives_its_known_values(shared):
    cohort = wearaudit.read(shared / "exports/fitbit_takeout/invented")
    assert by_day(cohort, "steps") == {"2024-03-01": 100}
    assert by_day(cohort, "heart_rate") == {"2024-03-01": 65.5}
    assert by_day(cohort, "resting_heart_rate") == {"2024-03-01": 57.5}
    assert set(cohort.intraday("steps")["source"]) == {"Fitbit Inspire 3"}


def test_real_files_with_a_classic_night_and_no_short_data_are_read(shared):
    cohort = wearaudit.read(shared / "exports/fitbit_takeout/fitbit-to-sqlite", timezone="UTC")
    assert by_day(cohort, "sleep_minutes") == {"2018-02-02": 452, "2018-02-03": 312}
    assert by_day(cohort, "deep_sleep_minutes") == {"2018-02-02": 137}
    assert by_day(cohort, "distance_meters") == {"2017-12-31": pytest.approx(127.9)}


def test_steps_are_in_utc_and_daily_values_are_labels(read):
    files = {
        STEPS: fitbit(("04/15/24 02:00:00", "100")),
        f"{JSON}/resting_heart_rate-2024-03-01.json": fitbit(("04/15/24 00:00:00", {"value": 60})),
        f"{CSV}/daily_respiratory_rate.csv": "timestamp,breaths per minute\n2024-04-15T00:00:00Z,14\n",
    }
    cohort = read(files, "America/Los_Angeles")
    assert by_day(cohort, "steps") == {"2024-04-14": 100}
    assert by_day(cohort, "resting_heart_rate") == {"2024-04-15": 60}
    assert by_day(cohort, "respiratory_rate") == {"2024-04-15": 14}


def test_without_a_zone_the_import_asks(read):
    with pytest.raises(InputError, match="--timezone"):
        read({**fitbit_steps(5), PROFILE: profile("null")}, None)


def test_steps_every_quarter_hour_are_a_fully_worn_day(read):
    rows = [(f"03/01/24 {minute // 60:02}:{minute % 60:02}:00", "50") for minute in range(0, 1440, 15)]
    cohort = read({STEPS: fitbit(*rows)})
    assert cohort.intraday_signals == {"steps": 900}
    assert cohort.buckets[0].wear()["steps"].to_list() == [24]


def test_csv_fills_what_json_lacks_and_sources_are_not_added(read):
    table = """timestamp,steps,data source
2024-03-01T15:00:00Z,40,Charge 6
2024-03-01T18:00:00Z,9,Ada's Phone Health Connect
2024-03-02T10:00:00.123456Z,30,Ada's new band
2024-03-02T10:01:12.250Z,28,Ada's Phone Health Connect
2024-03-02T17:00:00Z,5,Ada's Phone Health Connect
2024-03-02T18:00:00Z,NaN,Charge 6
"""
    cohort = read({**fitbit_steps(40), f"{CSV}/steps_2024-03-01.csv": table, PROFILE: profile()})
    assert cohort.intraday("steps").select("value", "source").rows() == [
        (40, "Fitbit Charge 6"),
        (30, "Fitbit"),
        (5, "phone"),
    ]
    assert cohort.participants.select("sex", "age", "bmi").row(0) == ("female", 33, 22.5)
    assert not any(word in stored_text(cohort) for word in ("Ada", "ada@", "Springfield", "1990"))


@pytest.mark.parametrize(
    "content", ["no data", "timestamp,steps,data source\n", "timestamp,steps\nno data\n"]
)
def test_a_csv_without_data_is_not_damage(read, content):
    cohort = read({**fitbit_steps(40), f"{CSV}/steps_2024-04-01.csv": content})
    assert by_day(cohort, "steps") == {"2024-03-01": 40}


def test_zeros_are_missing_unless_a_pulse_shows_wear(read):
    cohort = read(
        {
            STEPS: fitbit(("03/01/24 10:00:00", "0"), ("03/02/24 10:00:00", "0")),
            PULSE: fitbit(*((f"03/01/24 10:00:0{i}", {"bpm": bpm}) for i, bpm in enumerate((60, 0, 70)))),
            f"{JSON}/sedentary_minutes-2024-03-01.json": fitbit(
                ("03/01/24 00:00:00", "700"), ("03/02/24 00:00:00", "1440")
            ),
            f"{JSON}/very_active_minutes-2024-03-01.json": fitbit(("03/02/24 00:00:00", "0")),
        }
    )
    assert cohort.daily().select("heart_rate", "sedentary_minutes").rows() == [(65, 700)]
    assert cohort.intraday("steps")["time"].dt.day().to_list() == [1]


def test_overlapping_chunks_and_repeated_logs_count_once(read):
    def log(number, start, end, minutes):
        return {
            "logId": number,
            "dateOfSleep": end[:10],
            "startTime": start,
            "endTime": end,
            "minutesAsleep": minutes,
            "type": "new",
        }

    night = log(2**62, "2024-02-29T23:00:00.000", "2024-03-01T07:00:00.000", 480)
    nap = log(2**62 + 1, "2024-03-01T14:00:00.000", "2024-03-01T14:40:00.000", 40)
    cohort = read(
        {
            **fitbit_steps(40),
            f"{JSON}/steps-2024-02-01.json": fitbit(("03/01/24 15:00:00", "40")),
            f"{JSON}/sleep-2024-02-01.json": [night],
            f"{JSON}/sleep-2024-03-01.json": [nap, night],
        }
    )
    assert cohort.daily().select("steps", "sleep_minutes", "main_sleep_minutes").rows() == [(40, 520, 480)]


def test_sleep_offsets_show_travel_and_the_latest_version_of_a_night_counts(read):
    nights = SLEEP_HEADER + (
        "1,400,+09:00,2024-03-01 14:00:00+0000,+09:00,2024-03-01 22:00:00+0000,2024-03-02 00:00:00+0000\n"
        "2,390,+09:00,2024-03-01 14:10:00+0000,+09:00,2024-03-01 22:05:00+0000,2024-04-01 00:00:00+0000\n"
    )
    steps = fitbit(("03/01/24 23:00:00", "10"), ("03/20/24 02:00:00", "20"))
    cohort = read({SLEEPS: nights, STEPS: steps, PROFILE: profile()}, None)
    assert by_day(cohort, "sleep_minutes") == {"2024-03-02": 390}
    assert by_day(cohort, "steps") == {"2024-03-02": 10, "2024-03-19": 20}


def test_every_sample_of_a_long_day_is_kept_once_with_its_tracker(read):
    stamps = [datetime(2024, 3, 1) + timedelta(seconds=5 * i + 2) for i in range(3000)]
    logged = fitbit(*((f"{t:%m/%d/%y %T}", {"bpm": 60 + t.second, "confidence": 2}) for t in stamps[:1440]))
    tabled = "".join(f"{t:%FT%T}Z,{60 + t.second}.0,Sense 2\n" for t in stamps)
    cohort = read(
        {
            PULSE: logged,
            f"{CSV}/heart_rate_2024-03-01.csv": f"timestamp,beats per minute,data source\n{tabled}",
        }
    )
    expected = [(t, 60 + t.second, "Fitbit Sense 2") for t in stamps]
    assert cohort.intraday("heart_rate").select("time", "value", "source").rows() == expected
    assert cohort.intraday_signals == {"heart_rate": 5}


readings = st.lists(
    st.tuples(st.datetimes(datetime(2010, 1, 1), datetime(2060, 1, 1)), st.integers(0, 999)),
    min_size=2,
    max_size=6,
)


@given(readings, st.sampled_from([None, 0]), st.sampled_from(["steps", "heart_rate"]))
def test_both_parsers_recover_what_was_written(rows, indent, metric):
    rows = [(when.replace(microsecond=0), value) for when, value in rows]
    elements = fitbit(
        *(
            (f"{when:%m/%d/%y %H:%M:%S}", str(n) if metric == "steps" else {"bpm": n, "confidence": 1})
            for when, n in rows
        )
    )
    text = json.dumps(elements, indent=indent).encode()
    assert regular_samples(text, metric).rows() == _general(text, metric).rows() == rows


PULSES = json.dumps(
    fitbit(*((f"02/28/23 23:5{n}:59", {"bpm": 98 + n, "confidence": n}) for n in range(3)))
).encode()


@settings(max_examples=300)
@given(
    st.integers(0, len(PULSES) - 1), st.sampled_from([b"", b"9", b"3", b"-", b".", b"T", b",", b"}", b"e1"])
)
def test_the_fast_parser_declines_a_changed_file_or_reads_it_as_the_general_one_does(place, change):
    text = PULSES[:place] + change + PULSES[place + 1 :]
    assert regular_samples(PULSES, "heart_rate") is not None
    if (fast := regular_samples(text, "heart_rate")) is not None:
        assert fast.equals(_general(text, "heart_rate"))


@pytest.mark.parametrize("born", ["1990-01-31", "1/31/1990", "31.01.1990"])
def test_a_profile_that_a_spreadsheet_saved_still_gives_the_age(tmp_path, born):
    files = {STEPS: fitbit(("03/01/24 10:00:00", "5")), PROFILE: f"date_of_birth,gender\n{born},FEMALE\n"}
    assert wearaudit.read(write(tmp_path, files), timezone="UTC").participants["age"].item() == 34
