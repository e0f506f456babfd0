"""A stored cohort loses nothing, leaks nothing, and keeps out those who withdrew."""

import json
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pyarrow import parquet

import wearaudit
from wearaudit import InputError
from wearaudit.cohort import DeclaredSignal, FileAccount, Piece, ReleaseRecord, build_cohort, open_cohort

PEOPLE = ["Pia01", "Pia02", "Pia03", "Pia04", "Pia05"]
posix = pytest.mark.skipif(os.name != "posix", reason="Needs POSIX modes and signals.")


def parts():
    yield Piece("participants", pl.DataFrame({"participant": PEOPLE, "age": range(30, 35)}))
    for place, person in enumerate(PEOPLE):
        times = [datetime(2024, 1, day, 9) for day in range(1, place + 2)]
        days = pl.DataFrame({"participant": person, "date": [time.date() for time in times]})
        yield FileAccount(file=f"steps_{person}.csv")
        yield Piece(
            "intraday", pl.DataFrame({"participant": person, "time": times, "value": place + 1}), "steps"
        )
        yield Piece("daily", days.with_columns(puffs=place))
        yield Piece("labels", days.with_columns(ill=place % 2))
    yield DeclaredSignal(name="puffs", unit="puffs", count=True)


def build(out=None, **options):
    return build_cohort(parts(), name="pilot", out=out, **options)


def people(cohort):
    return cohort.participants["participant"].to_list()


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def everything(cohort):
    buckets = [(bucket.wear(), bucket.readings("steps").values.tolist()) for bucket in cohort.buckets]
    frames = [cohort.participants, cohort.daily(), cohort.labels(), cohort.intraday("steps")]
    readings = [value for _, values in buckets for value in values]
    return [frame.rows() for frame in (*frames, pl.concat(wear for wear, _ in buckets))], readings


def test_every_flipped_bit_is_detected(tmp_path):
    build(tmp_path)
    rng = np.random.default_rng(1)
    for file in files(tmp_path):
        good = file.read_bytes()
        for bit in rng.integers(8 * len(good), size=40 if file.name == "cohort.json" else 3):
            bad = bytearray(good)
            bad[bit // 8] ^= 1 << bit % 8
            file.write_bytes(bad)
            with pytest.raises(InputError, match=r"damaged|Upgrade"):
                everything(cohort := open_cohort(tmp_path)), cohort.account
        file.write_bytes(good)
    assert people(open_cohort(tmp_path)) == PEOPLE


def test_a_cohort_that_was_replaced_is_not_read_under_its_old_manifest(tmp_path):
    before = build(tmp_path)
    wearaudit.withdraw(tmp_path, "Pia02")
    with pytest.raises(InputError, match="replaced after it was opened"):
        before.daily()


def test_withdrawals_at_the_same_time_all_take_effect(tmp_path):
    build(tmp_path / "c")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda person: wearaudit.withdraw(tmp_path / "c", person), PEOPLE[:4]))
    assert people(open_cohort(tmp_path / "c")) == ["Pia05"]
    assert [path.name for path in tmp_path.iterdir()] == ["c"]


def test_someone_who_withdrew_stays_out_and_is_named_nowhere(tmp_path):
    build(tmp_path / "a")
    wearaudit.withdraw(tmp_path / "a", "Pia02").save(tmp_path / "copy")
    (tmp_path / "a" / "daily" / "00000.parquet").write_bytes(b"damaged")
    for folder in (tmp_path / "a", tmp_path / "a", tmp_path / "copy"):
        again = build(folder)
        assert people(again) == ["Pia01", "Pia03", "Pia04", "Pia05"]
        assert again.dropped == {"participants left out because they withdrew earlier": 1}
        assert "Pia02" not in repr((everything(again), again.account))
        assert not any(b"Pia02" in file.read_bytes() for file in files(folder))
        assert "withdrawals" not in again.describe()
    assert people(build(tmp_path / "new")) == PEOPLE
    with pytest.raises(InputError, match="1 withdrew earlier"):
        wearaudit.withdraw(tmp_path / "a", "Pia02")


def test_the_withdrawals_of_a_cohort_and_of_the_folder_that_it_is_saved_to_both_hold(tmp_path):
    build(tmp_path / "a", without=frozenset(["Pia01"]))
    build(without=frozenset(["Pia02"])).save(tmp_path / "a")
    assert people(build(tmp_path / "a")) == PEOPLE[2:]


def test_an_import_stops_when_the_record_of_withdrawals_is_damaged(tmp_path):
    build(tmp_path, without=frozenset(["Pia01"]))
    manifest = tmp_path / "cohort.json"
    manifest.write_bytes(manifest.read_bytes()[:-9])
    with pytest.raises(InputError, match="record of who they are"):
        build(tmp_path)


def test_a_refused_withdrawal_says_what_fits_the_case(tmp_path):
    build(tmp_path / "c")
    with pytest.raises(InputError, match="Nobody would be left"):
        wearaudit.withdraw(tmp_path / "c", PEOPLE)
    with pytest.raises(InputError, match=r"not a stored cohort.*--exclude"):
        wearaudit.withdraw(tmp_path / "nothing" / "here", "Pia01")
    (tmp_path / "c" / "report.html").touch()
    with pytest.raises(InputError, match=r"report\.html.*Move them out"):
        wearaudit.withdraw(tmp_path / "c", "Pia01")
    assert people(open_cohort(tmp_path / "c")) == PEOPLE
    assert [path.name for path in tmp_path.iterdir()] == ["c"]


def test_the_release_record_and_declarations_survive_withdrawal_and_export(tmp_path):
    record = ReleaseRecord(kind="synthetic", epsilon=2, delta=1e-6, noise="Gaussian.", options={"days": 7})
    build(tmp_path / "c", release=record)
    left = wearaudit.withdraw(tmp_path / "c", "Pia01")
    assert (left.release, left.synthetic) == (record, True)
    assert (left.signal("puffs").count, left.buckets[0].signal("puffs").unit) == (True, "puffs")
    wearaudit.export(left, table="daily", out=tmp_path / "d.csv")
    wearaudit.export(left, table="daily", out=tmp_path / "d.parquet")
    assert wearaudit.read(tmp_path / "d.csv").release == record
    stated = parquet.read_schema(tmp_path / "d.parquet").metadata[b"wearaudit.release"]
    assert ReleaseRecord(**json.loads(stated)) == record
    (tmp_path / "d.parquet.study.toml").unlink()
    assert wearaudit.read(tmp_path / "d.parquet").release == record


def test_a_package_is_a_release_again_unless_other_tables_join_it(tmp_path):
    record = ReleaseRecord(kind="protected", defence="daily", epsilon=float("inf"), options={"k": None})
    build(tmp_path / "c", release=record)
    package = wearaudit.export(tmp_path / "c", package=True, out=tmp_path / "package")
    assert wearaudit.read(package).release == record
    (package / "demographics.csv").write_text("participant,ward\nPia01,north\nPia02,south\n")
    joined = wearaudit.read(package)
    assert joined.release is None
    assert any("not marked" in note for note in joined.notes)


@pytest.mark.parametrize("bucket_rows", [10**6, 15])
def test_a_subset_reads_as_a_cohort_of_those_people_alone(bucket_rows):
    whole = build(bucket_rows=bucket_rows)
    view = pickle.loads(
        pickle.dumps(whole.subset(["Pia05", "Pia02", "Pia03"]).subset(["Pia02", "Pia05", "x"]))
    )
    alone = build(without=frozenset(["Pia01", "Pia03", "Pia04"]))
    assert everything(view) == everything(view.save(None)) == everything(alone)
    assert (view.manifest.n_participants, view.manifest.n_days) == (2, 7)
    assert view.buckets[0].intraday("steps", ["value"]).columns == ["value"]
    assert len({whole.cache_key, view.cache_key, whole.subset(["Pia02"]).cache_key}) == 3
    assert_frame_equal(whole.subset([]).daily(), whole.daily().clear())


@posix
def test_cohorts_and_exports_are_for_their_owner_alone(tmp_path):
    (tmp_path / "made").mkdir(mode=0o755)
    for folder in ("made", "new"):
        wearaudit.export(build(tmp_path / folder), table="daily", out=tmp_path / f"{folder}.csv")
    assert not [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077]


COMMAND = """
import os, resource, sys
import wearaudit.cohort._build as build
from wearaudit.cli import main
{}
main()
"""


def command(setup, *words):
    script = COMMAND.format(setup)
    return subprocess.run(
        [sys.executable, "-B", "-c", script, *map(str, words)], capture_output=True, text=True
    )


@posix
def test_a_full_disk_gives_one_message_and_leaves_the_cohort_whole(tmp_path):
    build(tmp_path / "c")
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))"
    done = command(limit, "withdraw", tmp_path / "c", "--participant", "Pia01")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert done.stderr.startswith("Error: There is no room to write")
    assert people(open_cohort(tmp_path / "c")) == PEOPLE
    assert [path.name for path in tmp_path.iterdir()] == ["c"]


@posix
def test_a_closed_terminal_leaves_no_scratch_data(tmp_path):
    build(tmp_path / "c")
    hang_up = f"build.write_manifest = lambda *_: os.kill(os.getpid(), {signal.SIGHUP:d})"
    done = command(hang_up, "withdraw", tmp_path / "c", "--participant", "Pia01")
    assert done.returncode == 128 + signal.SIGHUP
    assert [path.name for path in tmp_path.iterdir()] == ["c"]


def test_a_cohort_that_fails_its_check_is_not_stored(tmp_path):
    def refuse(cohort):
        raise InputError(f"{cohort.daily().height} days are too few.")

    with pytest.raises(InputError, match="15 days"):
        build(tmp_path / "c", check=refuse)
    assert not any(tmp_path.iterdir())


def test_an_export_with_noise_counts_and_numeric_labels_is_read_back_unchanged(tmp_path):
    days = pl.DataFrame({"participant": ["a", "a", "b", "b"], "day": [1, 2, 1, 2]})
    study = build_cohort(
        [
            Piece(
                "daily",
                days.with_columns(steps=pl.Series([-250.5, 900, 4000, -30]), puffs=pl.Series([1, 2, 0, 5])),
            ),
            Piece("labels", days.with_columns(mood=pl.Series([1.0, 0, 1, 1]))),
            DeclaredSignal(name="steps", noisy=True),
            DeclaredSignal(name="puffs", unit="puffs", count=True),
        ],
        name="release",
    )
    for table in ("daily", "labels"):
        file = wearaudit.export(study, table=table, out=tmp_path / f"{table}.csv")
        again = wearaudit.read(file)
        assert_frame_equal(getattr(again, table)(), getattr(study, table)())
        assert again.signal("puffs").count == (table == "daily")
    file.unlink()
    wearaudit.export(build(), table="labels", out=file)
    assert not (tmp_path / "labels.csv.study.toml").exists()
