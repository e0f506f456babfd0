import threading

import pytest

import wearaudit
from tests.readers.devices.builders import (
    CSV,
    JSON,
    PROFILE,
    apple_steps,
    by_day,
    by_person,
    fitbit,
    fitbit_steps,
    garmin_steps,
    oura_steps,
    profile,
    stored_text,
    write,
    zipped,
)
from wearaudit.errors import InputError
from wearaudit.readers import File
from wearaudit.readers._parallel import in_parallel

MIXED = {
    "007.zip": zipped({**fitbit_steps(1), PROFILE: profile()}),
    "b/export.zip": zipped({"apple_health_export/eksport.xml": apple_steps(2)}),
    **garmin_steps(3, "c/"),
    "d/oura_2024-03-01_2024-03-02_trends.csv": oura_steps(4),
    "participants.csv": "ID,Gender,Age\n007,M,\nb,F,41\nc,F,50\nd,M,60\n",
    "labels.csv": "participant,date,ill\nb,2024-03-01,1\nc,2024-03-01,0\n",
}


@pytest.fixture
def read(tmp_path):
    return lambda files, **options: wearaudit.read(
        write(tmp_path / "study", files), **{"timezone": "UTC"} | options
    )


@pytest.mark.parametrize(("packed", "workers"), [(False, "1"), (True, "3")])
def test_mixed_vendors_join_the_tables_beside_them(read, monkeypatch, packed, workers):
    monkeypatch.setenv("WEARAUDIT_WORKERS", workers)
    cohort = read({"all.zip": zipped({f"wave/{k}": v for k, v in MIXED.items()})} if packed else MIXED)
    assert by_person(cohort) == {"007": 1, "b": 2, "c": 3, "d": 4}
    assert cohort.participants.select("sex", "age", "device").rows() == [
        ("male", 33, "Fitbit"),
        ("female", 41, "Apple Watch"),
        ("female", 50, "Garmin"),
        ("male", 60, "Oura"),
    ]
    assert cohort.labels()["ill"].to_list() == [1, 0]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            garmin_steps(1, "north/a/garmin/") | garmin_steps(2, "north/b/") | garmin_steps(3, "south/c/"),
            {"a": 1, "b": 2, "c": 3},
        ),
        (garmin_steps(1, "north/01/") | garmin_steps(2, "south/01/"), {"north/01": 1, "south/01": 2}),
        (garmin_steps(1, "2001/") | garmin_steps(2, "2002/"), {"2001": 1, "2002": 2}),
        (garmin_steps(1, "wave/2001/") | garmin_steps(2, "wave/2002/"), {"2001": 1, "2002": 2}),
        ({"a.xml": apple_steps(1), "b.csv": oura_steps(2)}, {"a": 1, "b": 2}),
        ({"in/a.xml": apple_steps(1), "in/b.csv": oura_steps(2)}, {"a": 1, "b": 2}),
        ({"a/vienti.xml": apple_steps(1), "b/vienti.xml": apple_steps(2)}, {"a": 1, "b": 2}),
        ({"export.xml": apple_steps(1), "export (1).xml": apple_steps(2)}, {"export": 1, "export (1)": 2}),
        (
            {
                "a.zip": zipped(
                    {"AdaQuill/user-site-export/steps-2024-03-01.json": fitbit(("03/01/24 15:00:00", "1"))}
                )
            },
            {"a": 1},
        ),
        (
            {
                "a_export.zip": zipped(garmin_steps(1)),
                **garmin_steps(2, "b/x/"),
                "participants.csv": "id,age\na,30\nb,40\n",
            },
            {"a": 1, "b": 2},
        ),
    ],
)
def test_each_export_goes_to_its_person(read, files, expected):
    assert by_person(read(files)) == expected


def test_the_zips_of_one_takeout_are_one_person(read):
    parts = {
        "takeout-20240601T101010Z-001.zip": zipped(fitbit_steps(1)),
        "takeout-20240601T101010Z-002.zip": zipped({PROFILE: profile()}),
    }
    assert read(parts, timezone=None).intraday("steps")["utc_offset"].to_list() == [-300]


def test_two_devices_of_one_person_are_not_added(read):
    cohort = read(
        {**fitbit_steps(10, "a/fitbit/"), "a/apple/export.xml": apple_steps(900), **garmin_steps(5, "a/")}
    )
    assert by_person(cohort) == {"a": 10}


def test_two_people_in_one_folder_are_refused(read):
    other = PROFILE.replace("Takeout", "Takeout 2")
    with pytest.raises(InputError, match="another date of birth"):
        read({**fitbit_steps(1), PROFILE: profile(), other: profile(born="1950-01-01")})


def test_trends_of_two_people_in_one_folder_are_refused(read):
    files = {
        f"oura_trends ({n}).csv": "date,Steps\n" + "".join(f"2024-03-0{day},{n}00\n" for day in range(1, 6))
        for n in (1, 2)
    }
    with pytest.raises(InputError, match="several people"):
        read(files)


def test_a_folder_inside_a_takeout_is_read_without_its_other_tables(tmp_path):
    write(tmp_path, {**fitbit_steps(1), "Takeout/Fitbit/Temperature/Daily Summary.csv": "a,b\n1,2\n"})
    for folder in ("Takeout", "Takeout/Fitbit", JSON):
        assert by_day(wearaudit.read(tmp_path / folder, timezone="UTC"), "steps") == {"2024-03-01": 1}


def test_a_folder_without_an_export_is_mentioned(read):
    cohort = read({**garmin_steps(1, "a/"), **garmin_steps(2, "b/"), "c/summary.pdf": "x"})
    assert any(note.startswith("1 of the folders") for note in cohort.notes)


def test_tables_that_match_no_export_are_refused(read):
    with pytest.raises(InputError, match="leading zeros"):
        read({**garmin_steps(1, "01/"), **garmin_steps(2, "02/"), "participants.csv": "id,age\n1,30\n2,40\n"})


def test_a_zone_in_the_table_beats_the_profile_which_beats_the_option(read):
    files = {
        "participants.csv": "id,timezone\na,Asia/Tokyo\nb,\nc,\n",
        f"a/{PROFILE}": profile(),
        f"b/{PROFILE}": profile(),
    }
    for person in "abc":
        files |= fitbit_steps(1, f"{person}/")
    assert read(files).intraday("steps")["utc_offset"].to_list() == [540, -300, 0]


def test_no_unneeded_file_is_opened(read, monkeypatch):
    private = [
        f"a/{CSV}/gps_location_2024-03-01.csv",
        f"a/{CSV}/UserActivityProbabilities_2024-03-01.csv",
        f"a/{CSV}/daily_readiness.csv",
        "a/Takeout/Fitbit/User Security Data/Account_Access_Events.csv",
        "a/Takeout/Chrome/settings.xml",
        "b/apple_health_export/export_cda.xml",
        "b/apple_health_export/workout-routes/route.gpx",
        "b/apple_health_export/electrocardiograms/ecg.csv",
        "c/DI_CONNECT/DI-Connect-User/user_profile.json",
        "c/DI_CONNECT/DI-Connect-Uploaded-Files/UploadedFiles_0-_Part1.zip",
        "c/customer_data/customer.json",
        "d/App Data/rawlocation.csv",
        "d/App Data/dailystress.csv",
        "d/Subscriptions/contact.csv",
    ]
    needed = {
        **fitbit_steps(1, "a/"),
        "b/apple_health_export/export.xml": apple_steps(2),
        **garmin_steps(3, "c/"),
        "d/App Data/sleepmodel.csv": "day;total_sleep_duration\n2024-03-01;600\n",
    }
    opened, original = set(), File.open
    monkeypatch.setattr(File, "open", lambda file: opened.add(str(file.path)) or original(file))
    assert read(needed | dict.fromkeys(private, "x")).participants.height == 4
    assert opened == set(needed)


def test_the_files_of_someone_left_out_are_not_parsed(read):
    cohort = read(MIXED | {"b/export.zip": zipped({"export.xml": "<HealthData"})}, exclude=["b"])
    assert cohort.participants["participant"].to_list() == ["007", "c", "d"]
    assert cohort.labels()["participant"].to_list() == ["c"]
    with pytest.raises(InputError, match="1 of the 2 participants"):
        read(MIXED, exclude=["b", "7"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("quill.zip", zipped(garmin_steps(1))[:-30]),
        ("quill/export.xml", apple_steps(1)[:-20]),
        ("quill/apple_health_export/vienti.xml", ""),
        ("quill/export.xml", apple_steps(1).replace("Watch", "\xe9").encode("latin-1")),
        (f"quill/{JSON}/steps-2024-03-01.json", '[{"dateTime": "03/01/24 15:00:00", "value": "1"},{"da'),
        (f"quill/{JSON}/sleep-2024-03-01.json", "[" * 100_000),
        (f"quill/{CSV}/steps_2024-03-01.csv", "timestamp,paces\n2024-03-01T15:00:00Z,1\n"),
        ("quill/DI_CONNECT/quill@example.org_sleepData.json", b"\xff\x00\xfe"),
        ("quill/oura_trends.csv", "date,Steps\n2024-03-01,1\n2024-03-02,many\n"),
    ],
    ids=range(9),
)
def test_a_damaged_file_stops_the_import_or_is_listed_without_its_path(read, name, content):
    files = {**garmin_steps(5, "a/"), name: content}
    with pytest.raises(InputError, match="--skip-damaged") as caught:
        read(files)
    assert name in str(caught.value)
    cohort = read(files, skip_damaged=True)
    assert by_day(cohort, "steps") == {"2024-03-01": 5}
    assert sum("Skipped a damaged file" in note for note in cohort.notes) == 1
    assert "quill" not in stored_text(cohort)


def test_a_failed_import_leaves_the_old_cohort(read, tmp_path):
    read(garmin_steps(5, "a/"), out=tmp_path / "out")
    before = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*.*")}
    with pytest.raises(InputError):
        read({"z/export.xml": "<HealthData>"}, out=tmp_path / "out")
    assert before == {path: path.read_bytes() for path in (tmp_path / "out").rglob("*.*")}
    assert {path.name for path in tmp_path.iterdir()} == {"study", "out"}


def test_people_are_read_at_the_same_time_and_in_order(monkeypatch):
    monkeypatch.setenv("WEARAUDIT_WORKERS", "2")
    both = threading.Barrier(2, timeout=20)
    assert list(in_parallel(lambda n: (both.wait(), n)[1], range(6))) == list(range(6))
