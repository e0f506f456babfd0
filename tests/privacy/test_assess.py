import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import wearaudit
from wearaudit import InputError, assess
from wearaudit.cli import app
from wearaudit.cohort import Piece, build_cohort

DISGUISE = ("r" + pl.col("participant").str.reverse()).alias("participant")


def population(seed, participants=60, days=28, **options):
    return wearaudit.simulate(participants=participants, days=days, resolution="day", seed=seed, **options)


def released(days, people=None, name="release"):
    tables = [Piece("daily", days.drop("date", "weekday").with_columns(DISGUISE, pl.col("day") - 999))]
    if people is not None:
        tables.append(Piece("participants", people.with_columns(DISGUISE)))
    return build_cohort(tables, name=name)


def outside(result):
    return set(result.estimates.filter(verdict="outside")["metric"])


@pytest.fixture(scope="module")
def study():
    return population(0)


def test_a_disguised_copy_fails_every_attack(study):
    result = assess(study, released(study.daily(), study.participants), holdout=population(9))
    assert result.verdict == "failed"
    assert outside(result) == {
        "singled_out_share",
        "linked_share",
        "copied_share",
        "copied_participants",
        "disclosed_share",
        "nearest_record_auroc",
    }
    assert (
        result.estimates.filter(pl.col("metric").is_in(["singled_out_share", "linked_share"]))["value"].min()
        > 0.9
    )


@pytest.mark.parametrize(
    ("seed", "participants", "signals"),
    [(1, 60, None), (3, 25, ["steps"]), (6, 15, ["steps"])],
)
def test_an_independent_sample_passes(study, seed, participants, signals):
    result = assess(study, population(seed, participants, **{"signals": signals} if signals else {}))
    assert result.passed
    assert "With so few people, a leak" in result.summary()


def test_a_handful_of_copies_among_strangers_fails():
    real, strangers = (population(seed, 300, 14, signals=["steps"]).daily() for seed in (1, 2))
    mixed = pl.concat([real.filter(pl.col("participant").rle_id() < 3), strangers])
    result = assess(build_cohort([Piece("daily", real)], name="real"), released(mixed))
    assert outside(result) == {"copied_participants"}
    assert result.estimates.filter(metric="copied_participants")["value"].item() == 3


def test_noise_that_hides_habits_does_not_hide_days(study):
    days = study.daily().select("participant", "day", "date", "weekday", "steps")
    noise = np.random.default_rng(0).normal(0, 1500, days.height)
    assert "linked_share" in outside(
        assess(study, released(days.with_columns((pl.col("steps") + noise).clip(0))))
    )


def test_shuffled_days_still_single_people_out(study):
    days = study.daily().with_columns(pl.col("day").shuffle(0).over("participant"))
    assert "singled_out_share" in outside(assess(study, released(days)))


def test_days_dealt_out_to_other_records_are_still_copies(study):
    days = study.daily().with_columns(pl.struct(study.daily_signals).shuffle(0).struct.unnest())
    assert outside(assess(study, released(days))) == {"copied_share"}


def test_a_few_copied_people_fail_however_large_the_study():
    large = population(0, 400, 14)
    few = large.daily().filter(pl.col("participant").rle_id() < 20)
    assert {"singled_out_share", "linked_share"} <= outside(assess(large, released(few)))


def test_the_command_writes_a_dossier_that_keeps_text_as_text(study, tmp_path):
    copy = released(study.daily(), study.participants, name="<b>[x](y)|").save(tmp_path / "copy")
    words = ["assess", study.store.location, copy.store.location, "--out", str(tmp_path / "out")]
    outcome = CliRunner().invoke(app, [*words, "--fail-on", "outside"])
    assert (outcome.exit_code, "The release failed" in outcome.output) == (1, True)
    dossier = (tmp_path / "out" / "dossier.md").read_text()
    for part in (
        "Singling out",
        "Linkage",
        "Inference",
        "Membership",
        "What the release preserves",
        "Review",
    ):
        assert f"\n## {part}\n" in dossier
    assert not any(text in dossier.lower() for text in ("anonym", "<b>", "[x]", "s0-0"))
    assert wearaudit.load(tmp_path / "out").run["command"] == "assess"


def test_what_cannot_be_attacked_never_passes(study):
    closed = build_cohort(study.parts(), name="closed", allow_linkage=False)
    for pair in [(closed, study), (study, population(1, 5))]:
        result = assess(*pair)
        assert result.verdict == "inconclusive"
        assert "Not tried" in result.dossier()
        assert "privacy.usefulness" in result.estimates["section"]


def test_bad_input_is_refused(study):
    with pytest.raises(InputError, match="share no signal"):
        assess(population(1, signals=["steps"]), population(2, signals=["sleep_minutes"]))
    with pytest.raises(InputError, match="overlaps"):
        assess(study, study, study.store.location)
