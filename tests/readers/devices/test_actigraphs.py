import re
from datetime import datetime, timedelta
from itertools import groupby

import numpy as np
import pytest

import wearaudit
from tests.readers.devices import epoch_files
from tests.readers.devices.builders import by_day, by_person, stored_text, write
from tests.readers.devices.epoch_files import (
    START,
    actilife,
    actiware,
    agd,
    as_workbook,
    awd,
    biobank,
    counts,
    ggir,
    saved_again,
    times,
)
from wearaudit.errors import InputError

COUNTS = counts()
DAYS = ["2023-03-06", "2023-03-07"]
TOTALS = dict(zip(DAYS, COUNTS.reshape(2, -1).sum(axis=1), strict=True))
HOUR = COUNTS[420:480]


@pytest.fixture
def read(tmp_path_factory):
    return lambda files, **options: wearaudit.read(write(tmp_path_factory.mktemp("study"), files), **options)


@pytest.mark.parametrize(
    ("name", "signal", "n_epochs", "seconds", "total", "start"),
    [
        ("actigraph/ActiGraph13.csv", "steps", 990, 15, 1118, "2013-08-26 09:00:00"),
        ("actigraph/ActiGraph13.csv", "actigraph_counts", 990, 15, 50_980, "2013-08-26 09:00:00"),
        ("actigraph/ActiGraph61.csv", "steps", 990, 5, 253, "2016-08-15 21:35:00"),
        ("actigraph/ActiGraph61.csv", "actigraph_counts", 990, 5, 6295, "2016-08-15 21:35:00"),
        ("actigraph/ActiGraph13_timestamps_headers.csv", "steps", 1000, 1, 442, "2017-09-12 15:00:00"),
        ("actiwatch/Actiwatch.AWD", "actiwatch_counts", 329, 60, 108_864, "2009-10-01 17:00:00"),
        ("actiwatch/Actiwatch.csv", "actiwatch_counts", 63, 15, 4589, "2019-11-23 09:19:15"),
        ("actiwatch/Actical.csv", "actical_wrist_counts", 49, 60, 7974, "2021-05-13 00:00:00"),
        ("ukbiobank/ukbiobank.csv", "acceleration", 502, 5, 502 * 1.697, "2014-12-08 10:00:00"),
    ],
)
def test_real_files_give_their_known_answers(shared, name, signal, n_epochs, seconds, total, start):
    cohort = wearaudit.read(shared / "research_formats" / name)
    epochs = cohort.intraday(signal)
    assert (epochs.height, cohort.intraday_signals[signal]) == (n_epochs, seconds)
    assert (epochs["value"].sum(), str(epochs["time"].min())) == (pytest.approx(total, abs=0.1), start)
    assert not re.search("CLE2A|MOS2D|TAS1D|D012345|P66732|B11FFFF|AM2105", stored_text(cohort))


def test_the_imputed_minutes_of_a_real_ggir_file_are_no_readings(shared):
    cohort = wearaudit.read(shared / "research_formats/ggir-ms5", timezone="UTC")
    days = cohort.daily()
    assert days["wear_minutes"].sum() + days["nonwear_minutes"].sum() == 19_965
    assert by_day(cohort, "wear_minutes")["2016-07-22"] == 855
    assert by_day(cohort, "acceleration")["2016-07-22"] == pytest.approx(42.663, abs=1e-3)
    assert "2016-07-20" not in by_day(cohort, "acceleration")
    assert "sleep_minutes" not in cohort.daily_signals


def stamped(values, stamp):
    return [f"{stamp.format(time)},{n},7,8,{n // 10}" for time, n in zip(times(values), values, strict=True)]


ACTIGRAPH = {
    "three axes": ("a.csv", actilife(COUNTS)),
    "one axis": ("a.csv", actilife(COUNTS, mode=1)),
    "day first": ("a.txt", actilife(COUNTS, dates="{0:%d.%m.%Y}")),
    "names": (
        "a.csv",
        actilife(COUNTS, rows=["Date, Time, Axis1,Axis2,Axis3,Steps", *stamped(COUNTS, "{0:%m/%d/%Y,%T}")]),
    ),
    "no header": (
        "a.csv",
        "\n".join(["Date,Time,Axis1,Axis2,Axis3,Steps", *stamped(COUNTS, "{0:%m/%d/%Y,%I:%M %p}")]),
    ),
    "database": ("a.agd", agd(COUNTS)),
}


@pytest.mark.parametrize("layout", ACTIGRAPH)
def test_every_layout_of_actigraph_sums_the_same_counts(read, layout):
    cohort = read(dict([ACTIGRAPH[layout]]))
    assert by_day(cohort, "actigraph_counts") == TOTALS
    assert by_day(cohort, "steps")[DAYS[0]] == (COUNTS[:1440] // 10).sum()
    assert cohort.daily().select("wear_minutes", "nonwear_minutes").rows() == [(1020, 420)] * 2
    assert cohort.intraday("actigraph_counts")["time"][0] == START + timedelta(hours=7)
    assert cohort.dropped == {"epochs of non-wear by Choi's rule": 840}


def test_actilifes_sleep_export_gives_the_night(read):
    minutes = np.r_[[30] * 20, [0] * 400, [30] * 10]
    start = START - timedelta(hours=1)
    rows = "".join(
        f"{time.month}/{time.day}/{time.year},{time:%I:%M %p},{n},0,0,{n},0,0,{'W' if n else 'S'}\n"
        for time, n in zip(times(minutes, start), minutes, strict=True)
    )
    cohort = read({"a.csv": f"Date,Time,Axis1,Axis2,Axis3,VM,Steps,Lux,Sleep or Awake?\n{rows}"})
    assert by_day(cohort, "sleep_minutes") == {DAYS[0]: 400}


def test_a_wrongly_declared_order_of_dates_is_corrected_by_the_download(read):
    text = actilife(HOUR, start=datetime(2023, 2, 27)).replace("M/d/yyyy", "dd/MM/yyyy")
    assert list(by_day(read({"a.csv": text}), "steps")) == ["2023-02-27"]


def test_imputed_epochs_of_uk_biobanks_old_layout_are_no_readings(read):
    names = "acceleration (mg) - 2014-12-08 23:59:50 - 2014-12-09 00:00:05 - sampleRate = 5 seconds,imputed"
    cohort = read({"a.csv": f"{names}\n10,0\n99,1\n,1\n30,0\n"})
    assert by_day(cohort, "acceleration") == {"2014-12-08": 10, "2014-12-09": 30}


def test_a_day_on_which_the_clocks_go_back_has_25_hours(read):
    first = 1_698_530_400  # Midnight in Berlin on 29 October 2023
    rows = "".join(f"{first + 60 * n},20,0\n" for n in range(1500))
    cohort = read({"a.csv": f"timenum,ACC,invalidepoch\n{rows}"}, timezone="Europe/Berlin")
    assert by_day(cohort, "wear_minutes") == {"2023-10-29": 1500}
    assert cohort.intraday("acceleration").height == 1500


def test_a_database_gives_attributes_and_no_identity(read):
    person = {"sex": "Female", "age": "32", "height": "170", "mass": "65", "race": "Asian", "limb": "Waist"}
    cohort = read({"a.agd": agd(HOUR, dateOfBirth="627797952000000000", **person)})
    described = cohort.participants.select("sex", "age", "bmi", "ethnicity", "placement").row(0)
    assert described == ("female", 32, 22.5, "Asian", "hip")
    assert not re.search("Ada|99887766|6277979", stored_text(cohort))


def choi(minutes):
    """The rule as the paper words it, a minute at a time."""
    moving = [count > 0 for count in minutes]
    cleaned, place = [], 0
    for moves, run in groupby(moving):
        length = len(list(run))
        before, after = moving[max(place - 30, 0) : place], moving[place + length : place + length + 30]
        artefact = moves and length <= 2 and before + after == [False] * 60
        cleaned += [moves and not artefact] * length
        place += length
    runs = [(moves, len(list(run))) for moves, run in groupby(cleaned)]
    return [not moves and length >= 90 for moves, length in runs for _ in range(length)]


@pytest.mark.parametrize("seconds", [60, 15])
def test_nonwear_follows_chois_rule_at_its_edges(read, seconds):
    rng = np.random.default_rng(seconds)
    lengths = np.column_stack([rng.choice([1, 29, 30, 44, 45, 58, 89, 90], 150), rng.choice([1, 2, 3], 150)])
    minutes = np.repeat(np.tile([0, 40], 150), lengths.ravel())
    epochs = np.zeros((len(minutes), 60 // seconds), dtype=int)
    epochs[:, -1] = minutes
    cohort = read({"a.csv": actilife(epochs.ravel(), seconds=seconds)})
    worn = [time for time, off in zip(times(minutes), choi(minutes), strict=True) if not off]
    assert 0.2 < len(worn) / len(minutes) < 0.8
    assert cohort.intraday("actigraph_counts")["time"].dt.truncate("1m").unique().sort().to_list() == worn


@pytest.mark.parametrize("language", epoch_files.LANGUAGES)
def test_actiware_is_read_in_any_language(read, language):
    cohort = read({"a.csv": actiware(COUNTS, language)})
    assert by_day(cohort, "actiwatch_counts") == TOTALS | {DAYS[0]: TOTALS[DAYS[0]] - COUNTS[600:630].sum()}
    assert by_day(cohort, "sleep_minutes") == dict.fromkeys(DAYS, 420)
    assert cohort.daily()["nonwear_minutes"].to_list() == [30, 0]
    assert cohort.participants.select("sex", "age").row(0) == ("female", 32)
    assert not re.search("Ada|AQ1|99887766|1990", stored_text(cohort))


def test_a_watch_on_a_shelf_does_not_sleep(read):
    cohort = read({"a.csv": actiware(np.r_[COUNTS[:1440], np.zeros(1440, dtype=int)], off_wrist=())})
    assert by_day(cohort, "sleep_minutes") == {DAYS[0]: 420}


def test_counts_of_two_makes_are_two_signals(read):
    cohort = read({"a.csv": actilife(HOUR), "b.AWD": awd(HOUR)})
    assert by_person(cohort, "actigraph_counts") == {"a": HOUR.sum()}
    assert by_person(cohort, "actiwatch_counts") == {"b": HOUR.sum()}


WRIST = {
    "header": {"b.csv": actilife(HOUR * 3).replace("yyyy", "yyyy Limb: Wrist")},
    "database beside its export": {"b.agd": agd(HOUR * 3, limb="Wrist"), "b.csv": actilife(HOUR * 3)},
    "name": {"b_wrist60sec.csv": actilife(HOUR * 3)},
    "folder": {"Wrist/b.csv": actilife(HOUR * 3)},
    "table": {"b.csv": actilife(HOUR * 3), "participants.csv": "id,Placement\na,right hip\nb,left wrist\n"},
}


@pytest.mark.parametrize("stated_in", WRIST)
def test_counts_of_the_hip_and_of_the_wrist_are_two_signals(read, stated_in):
    cohort = read({"a.csv": actilife(HOUR)} | WRIST[stated_in])
    assert by_person(cohort, "actigraph_counts") == {"a": HOUR.sum()}
    assert by_person(cohort, "actigraph_wrist_counts") == {"b": 3 * HOUR.sum()}
    assert any("separate signals" in note for note in cohort.notes)


def test_two_devices_on_one_person_give_both_counts_and_the_steps_of_the_hip(read):
    cohort = read({"a_wrist.csv": actilife(COUNTS * 2), "a_hip.csv": actilife(COUNTS)})
    first = cohort.daily().select("actigraph_counts", "actigraph_wrist_counts", "steps", "wear_minutes")
    assert cohort.participants["participant"].to_list() == ["a"]
    assert first.row(0) == (TOTALS[DAYS[0]], 2 * TOTALS[DAYS[0]], (COUNTS[:1440] // 10).sum(), 1020)


@pytest.mark.parametrize("written", [ggir, biobank])
def test_acceleration_is_averaged_over_the_epochs_that_were_measured(read, written):
    cohort = read({"a.csv": written(COUNTS)}, timezone="UTC")
    measured = np.delete(COUNTS[:1440], range(600, 720)) / 10
    assert by_day(cohort, "acceleration")[DAYS[0]] == pytest.approx(measured.mean())
    assert cohort.daily().select("sleep_minutes", "nonwear_minutes").rows() == [(420, 120)] * 2


def test_ggir_needs_a_zone_and_uses_it(read):
    with pytest.raises(InputError, match="--timezone"):
        read({"a.csv": ggir(HOUR)})
    cohort = read({"a.csv": ggir(HOUR)}, timezone="America/Chicago")
    assert cohort.intraday("acceleration")["time"][0] == datetime(2023, 3, 5, 18)


def test_embrace_plus_joins_its_measures_under_the_person_without_the_serial_number(read):
    day = COUNTS[:1440]
    files = epoch_files.embrace_plus("P1", day) | epoch_files.embrace_plus(
        "P2", day // 2 + (day > 0), "3YK3J151VJ"
    )
    cohort = read(files, timezone="UTC")
    recorded = np.delete(day, range(600, 720))
    first = (
        cohort.daily().select("participant", "empatica_counts", "steps", "heart_rate", "sleep_minutes").row(0)
    )
    assert first == ("P1", recorded.sum(), (recorded // 10).sum(), 64, 420)
    assert by_person(cohort, "nonwear_minutes") == {"P1": 120, "P2": 120}
    assert "3YK" not in stored_text(cohort) + repr(cohort.account)


SHORT = COUNTS[1300:1700]
TEXTS = {
    "actilife": actilife(SHORT),
    "actiware": actiware(COUNTS[:1500]),
    "awd": awd(SHORT),
    "ggir": ggir(SHORT),
    "biobank": biobank(SHORT),
}


@pytest.mark.parametrize("layout", TEXTS)
def test_a_spreadsheet_changes_nothing(read, layout):
    saves = {"comma": (",", "cp1252"), "semicolon": (";", "utf-8-sig"), "tab": ("\t", "utf-16")}
    files = {f"{name}.csv": saved_again(TEXTS[layout], *how) for name, how in saves.items()}
    files |= {"original.csv": TEXTS[layout], "workbook.xlsx": as_workbook(TEXTS[layout])}
    cohort = read(files, timezone="UTC")
    for table in (cohort.participants, cohort.daily(), *map(cohort.intraday, cohort.intraday_signals)):
        people = table.partition_by("participant", include_key=False)
        assert len(people) == 5
        assert all(person.equals(people[0]) for person in people)


BROKEN = {
    "actilife in its header": ("bad.csv", TEXTS["actilife"][:200]),
    "actilife after its header": ("bad.csv", actilife([])),
    "actilife in a row": ("bad.csv", TEXTS["actilife"] + "512,7"),
    "actilife in a first cell": ("bad.csv", TEXTS["actilife"] + "51"),
    "actiware before its epochs": ("bad.csv", TEXTS["actiware"].partition("-------------------- Epoch")[0]),
    "actiware in a row": ("bad.csv", TEXTS["actiware"][:-30]),
    "ggir in a row": ("bad.csv", TEXTS["ggir"][:-5]),
    "database": ("bad.agd", agd(COUNTS)[:20_000]),
    "foreign database": ("bad.agd", "a shopping list"),
    "empty database": ("bad.agd", ""),
    "foreign awd": ("bad.awd", "a shopping list\n" * 20),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_cut_or_foreign_file_is_named(read, case):
    name, content = BROKEN[case]
    files = {"good.csv": actilife(HOUR), name: content}
    with pytest.raises(InputError, match=name):
        read(files, timezone="UTC")
    assert by_person(read(files, timezone="UTC", skip_damaged=True), "actigraph_counts") == {
        "good": HOUR.sum()
    }


def test_a_file_that_is_cut_in_its_last_cell_is_named_in_a_warning(read, caplog):
    read({"whole.awd": awd(HOUR), "cut.awd": awd(HOUR)[:-10]})
    assert re.findall(r"\w+\.awd", caplog.text) == ["cut.awd"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "raw.csv": actilife(
                [], seconds=0, rows=["Accelerometer X,Accelerometer Y,Accelerometer Z", "0,1,0"]
            )
        },
        {"raw.gt3x": "PK", "participants.csv": "participant,sex\nraw,F\n"},
        {"raw.csv": "time,x,y,z\n2023-03-06 00:00:00.01,0,1,0\n"},
    ],
)
def test_raw_samples_are_refused_with_a_way_forward(read, files):
    with pytest.raises(InputError, match=r"raw\..* raw accelerometer samples.*GGIR.*actipy"):
        read(files)


def test_raw_samples_beside_other_data_are_passed_over(read):
    assert any("actipy" in note for note in read({"a.csv": actilife(HOUR), "a.gt3x": "PK"}).notes)
    days = "participant,date,steps\na,2023-03-06,900\n"
    assert by_person(read({"daily.csv": days, "raw/a.cwa": "MD"})) == {"a": 900}


@pytest.mark.parametrize(
    ("paths", "listed"),
    [
        (["p1/week1.csv", "p1/week2.csv", "p2/week1.csv"], False),
        (["visit1/p1.csv", "visit2/p1.csv", "visit1/p2.csv"], False),
        (["p1/p1_spring.csv", "p1/p1_autumn.csv", "p2/MOS2E99887766.csv"], False),
        (["p1 (2023-03-06)60sec.csv", "p1 (2023-03-13)60sec.csv", "p2_wrist.csv"], True),
        (["p1/spring.csv", "p1/autumn.csv", "p2/spring.csv"], True),
    ],
)
def test_a_person_may_have_several_recordings(read, paths, listed):
    files = {path: actilife(HOUR, start=START + timedelta(weeks=n)) for n, path in enumerate(paths)}
    cohort = read(files | ({"participants.csv": "id,sex\np1,F\np2,M\n"} if listed else {}))
    assert cohort.daily()["participant"].to_list() == ["p1", "p1", "p2"]


def test_folders_that_may_be_people_or_sites_need_the_option(read):
    paths = ["north/a.csv", "north/b.csv", "south/c.csv"]
    files = {path: actilife(HOUR, start=START + timedelta(weeks=n)) for n, path in enumerate(paths)}
    with pytest.raises(InputError, match="--participant-from"):
        read(files)
    assert read(files, participant_from="file").participants["participant"].to_list() == ["a", "b", "c"]
    assert read(files, participant_from="folder").participants["participant"].to_list() == ["north", "south"]


def test_numbered_recordings_in_numbered_folders_are_not_given_to_other_people(read):
    files = {"1/1.csv": actilife(HOUR), "2/1.csv": actilife(HOUR), "participants.csv": "id,sex\n1,F\n2,M\n"}
    with pytest.raises(InputError, match="--participant-from"):
        read(files)


def test_ggirs_own_folder_holds_a_file_a_person(tmp_path):
    write(tmp_path, {f"meta/ms5.outraw/40_100_400/{p}.cwa_T5A5.csv": ggir(HOUR) for p in ("p1", "p2")})
    for folder in (tmp_path, tmp_path / "meta/ms5.outraw"):
        assert wearaudit.read(folder, timezone="UTC").participants["participant"].to_list() == ["p1", "p2"]


def test_a_recording_in_two_files_counts_once_and_two_people_are_not_merged(read):
    cohort = read({"p160sec.agd": agd(COUNTS), "p160secDataTable.csv": actilife(COUNTS)})
    assert cohort.participants["participant"].to_list() == ["p1"]
    assert by_day(cohort, "actigraph_counts") == TOTALS
    assert by_day(cohort, "wear_minutes") == dict.fromkeys(DAYS, 1020)
    with pytest.raises(InputError, match="several people"):
        read({"p1.agd": agd(COUNTS), "p1.csv": actilife(COUNTS // 2)})


def test_the_epoch_length_in_a_name_does_not_eat_the_identifier(read):
    cohort = read({f"{person}5sec.csv": actilife(HOUR, seconds=5) for person in ("P1", "P2", "P11")})
    assert cohort.participants["participant"].to_list() == ["P1", "P11", "P2"]


def test_the_bias_audit_finds_the_group_that_takes_the_device_off(read):
    rng = np.random.default_rng(1)
    files = {"participants.csv": "id,sex\n" + "".join(f"p{n},{'FM'[n % 2]}\n" for n in range(30))}
    for n in range(30):
        bedtime = rng.integers(1300, 1440) - 300 * (n % 2)
        files[f"p{n}.awd"] = awd(np.where(np.arange(2880) % 1440 < bedtime, counts(seed=n), 0))
    light = {"models": ["boosted"], "folds": 2, "mitigation": False, "intersections": False}
    rows = wearaudit.audit(read(files), only="bias", config={"bias": light}).estimates
    gap = rows.filter(metric="nonwear_share_difference", attribute="sex").row(0, named=True)
    assert abs(gap["value"]) == pytest.approx(300 / 1440, abs=0.04)
    assert (gap["verdict"], gap["finding"]) == ("outside", True)


def test_a_group_with_another_make_does_not_seem_to_wear_it_less(read):
    files = {"participants.csv": "id,sex\n" + "".join(f"p{n},{'FM'[n % 2]}\n" for n in range(12))}
    files |= {f"p{n}.csv": (actilife if n % 2 else awd)(counts(seed=n)) for n in range(12)}
    rows = wearaudit.audit(read(files), only="bias", config={"bias": {"models": ["boosted"]}}).estimates
    assert rows.filter(metric="valid_day_share_difference", attribute="sex")["value"].to_list() == [0]
