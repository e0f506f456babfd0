import json
import re

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import wearaudit
from tests.readers.devices.builders import by_day, by_person, stored_text, write
from tests.readers.devices.epoch_files import actilife, saved_again
from wearaudit.errors import InputError


@pytest.fixture
def read(tmp_path_factory):
    return lambda files, **options: wearaudit.read(write(tmp_path_factory.mktemp("study"), files), **options)


def test_the_real_globem_sample_gives_its_known_answers(shared):
    folder = shared / "research_formats/globem"
    cohort = wearaudit.read(folder)
    days = (
        cohort.daily()
        .filter(participant="INS-W_004")
        .select(pl.col("date").cast(str), "steps", "sleep_minutes")
    )
    assert days.head(2).rows() == [("2018-04-30", 23_435, None), ("2018-05-01", 8784, 486)]
    assert set(cohort.daily_signals) == {"steps", "sleep_minutes", "in_bed_minutes"}
    assert list(cohort.tasks) == ["dep"]
    assert cohort.labels()["dep"].sum() == pl.read_csv(folder / "dep_weekly.csv")["dep"].sum()
    assert "ios" in cohort.participants["platform"]


def segments(feature, *rows):
    names = "local_segment,local_segment_label,local_segment_start_datetime,local_segment_end_datetime"
    return f"{names},{feature}\n" + "".join(
        f'"{label}#{day} 00:00:00,{day} 23:59:59",{label},{day} 00:00:00,{day} 23:59:59,{value}\n'
        for label, day, value in rows
    )


STEPS = segments(
    "fitbit_steps_intraday_rapids_sumsteps",
    *(("daily", "2021-05-13", 7000), ("morning", "2021-05-13", 2000)),
    *(("daily", "2021-05-14", "NA"), ("daily", "2021-05-15", 0)),
)


@pytest.mark.parametrize("path", ["{}.csv", "features/{}/fitbit_steps_intraday.csv"])
def test_rapids_keeps_the_daily_segments_of_each_file_or_folder(read, path):
    cohort = read({path.format("ann"): STEPS, path.format("p02"): saved_again(STEPS, ";", "cp1252")})
    assert by_person(cohort) == {"ann": 7000, "p02": 7000}
    assert by_day(cohort, "steps") == {"2021-05-13": 7000}


def test_the_real_redcap_project_is_decoded_and_its_identifiers_go(shared):
    cohort = wearaudit.read(shared / "research_formats/redcap")
    person = cohort.participants.filter(participant="100").row(0, named=True)
    assert (person["sex"], person["age"], person["race"], person["gym"]) == ("male", 31, "White", "Monday")
    assert cohort.participants.height == 3
    assert not re.search("Zharko|Lenox|555-|gmail|1983|earnest|_complete", stored_text(cohort))


def test_a_redcap_export_is_the_same_with_numbers_for_dates_and_points_in_its_codes(read, shared):
    folder = shared / "research_formats/redcap"
    rows = pl.read_csv(folder / "data.csv", try_parse_dates=True)
    saved = rows.with_columns(pl.col(pl.Date).cast(pl.Int32) + 25_569, pl.col("^.*_complete$").cast(float))
    cohort = read({"data.csv": saved.write_csv(), "fields.csv": (folder / "dictionary.csv").read_bytes()})
    assert cohort.participants.equals(wearaudit.read(folder).participants)


@pytest.mark.parametrize("date", ["2 Apr 2015", "02-Apr-15", '"April 2, 2015"', "02-04-2015", "42096"])
def test_a_date_in_any_spelling_is_no_attribute(read, date):
    cohort = read(
        {"participants.csv": f"id,enrolled,income,stage\na,{date},42096,Mar 2\nb,{date},42096,1-2\n"}
    )
    assert (cohort.identifiers, cohort.attributes) == ({"enrolled": "dates"}, ("income", "stage"))


DICTIONARY = """\
field_name,form_name,field_type,select_choices_or_calculations,identifier
code,intake,text,,
nick,intake,text,,y
q1,intake,radio,"1, Female | 2, Male",
race,intake,checkbox,"1, White | 2, Black, or African American",
asthma,intake,yesno,,
"""
EXPORT = """\
code,redcap_event_name,nick,q1,race___1,race___2,asthma,intake_complete
p1,start_arm_1,Quill,1,0,1,1,2
p1,end_arm_1,,,0,0,,0
p2,start_arm_1,Quill,NI,1,1,0,2
p3,start_arm_1,,,0,0,,0
"""


@pytest.mark.parametrize(
    "readings", [{"daily.csv": "participant,day,steps\np1,1,900\n"}, {"p1.csv": actilife([9])}]
)
def test_a_redcap_export_describes_the_people_of_the_files_beside_it(read, readings):
    cohort = read({"Sleep_DATA_2024.csv": EXPORT, "Sleep_DataDictionary.csv": DICTIONARY} | readings)
    assert cohort.participants.select("participant", "q1", "ethnicity", "asthma").rows() == [
        ("p1", "Female", "Black", "yes"),
        ("p2", None, "Multiple", "no"),
        ("p3", None, None, None),
    ]
    assert "Quill" not in stored_text(cohort)
    assert cohort.daily()["participant"].to_list() == ["p1"]


def test_a_dictionary_that_lacks_fields_of_the_export_brings_a_note(read):
    cohort = read({"export.csv": EXPORT, "dictionary.csv": DICTIONARY.replace("asthma,intake,yesno,,\n", "")})
    assert any("lacks 1 fields" in note for note in cohort.notes)


def test_ggir_summaries_leave_out_imputed_days_and_date_nights_by_waking(read):
    days = """\
ID,filename,calendar_date,N valid hours,N hours,weekday,measurementday,mean_ENMO_mg_0-24hr
7,ada.cwa,2022-06-13T00:00:00+0200,24,24,Monday,1,30.5
7,ada.cwa,2022-06-14T00:00:00+0200,2,24,Tuesday,2,28.1
"""
    nights = """\
ID,sleeponset,wakeup,SleepDurationInSpt,calendar_date,fraction_night_invalid
7,23.5,31,6.5,13/6/2022,0
7,26,33,6,14/6/2022,0.9
"""
    windows = """\
ID,calendar_date,dur_spt_sleep_min,ACC_day_spt_mg,dur_day_total_MOD_min,nonwear_perc_day_spt
7,2022-06-13,380,31,45,0
7,2022-06-15,400,29,50,0
7,2022-06-15,100,20,5,0
"""
    reports = {"part2_daysummary.csv": days, "part4_nightsummary_sleep_cleaned.csv": nights}
    fifth = {"part5_daysummary_WW_L40M100V400_T5A5.csv": windows}
    cohort = read(reports | fifth)
    assert by_day(cohort, "acceleration") == {"2022-06-13": 30.5}
    assert by_day(cohort, "sleep_minutes") == {"2022-06-14": 390}
    assert by_day(cohort, "moderately_active_minutes") == {"2022-06-13": 45}
    assert cohort.dropped["windows of GGIR that share their date with another"] == 2
    assert "ada" not in stored_text(cohort)
    assert by_day(read(fifth), "sleep_minutes") == {"2022-06-14": 380}


def openmhc():
    days = np.zeros((3, 19, 1440), dtype=np.float32)
    days[:, 0, 600:610], days[:, 0, 900:905] = 50, 20
    days[:2, 3, 601:611], days[:2, 5, 600:630], days[2, 3:7] = 52, 1.25, np.nan
    days[0, 7, 1380:], days[1, 7, :360] = 1, 1
    table = pa.table(
        {
            "values": pa.array(days.tolist(), pa.list_(pa.list_(pa.float32()))),
            "user_id": ["a", "a", "b"],
            "date": ["2020-01-01", "2020-01-02", "2020-01-01"],
        }
    )
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table, max_chunksize=1)

    def answers(**people):
        return {person: {"timestamps": ["2020-01-01"] * len(v), "values": v} for person, v in people.items()}

    labels = {
        "age": answers(a=[41], b=[float("nan")], absent=[30]),
        "BiologicalSex": answers(a=["Female"], b=[True]),
        "Diabetes": answers(a=[False, True], b=[False]),
    }
    phones = [["2019-01-01", "2020-06-01", "iPhone 11"], ["2016-01-01", "2019-01-01", "iPhone 6"]]
    return {
        "dataset_version.json": {"version": "xs"},
        "processed/daily_hf/data-00000-of-00001.arrow": sink.getvalue().to_pybytes(),
        "labels/last_labels.json": json.dumps(labels),
        "labels/user_device_info.json": {"a": {"phone": phones, "watch": []}},
    }


def test_openmhc_counts_steps_once_and_heart_beats_by_the_minute(read):
    cohort = read(openmhc())
    assert cohort.daily().select("participant", "steps", "heart_rate", "sleep_minutes").rows() == [
        ("a", 620, 75, None),
        ("a", 620, 75, 420),
        ("b", 600, None, None),
    ]
    assert cohort.participants.select("age", "sex", "diabetes", "device").rows() == [
        (41, "female", "yes", "iPhone 11"),
        (None, "male", "no", None),
    ]
    assert not cohort.allow_linkage


@pytest.mark.parametrize("name", ["processed/daily_hf/data-00000-of-00001.arrow", "labels/last_labels.json"])
def test_a_cut_file_of_openmhc_is_named(read, name):
    files = openmhc()
    with pytest.raises(InputError, match=name):
        read(files | {name: files[name][: len(files[name]) // 2]})
