import uuid

import numpy as np
import polars as pl
import pytest

from wearaudit.transfer._copies import copies
from wearaudit.transfer._duplicates import _is_counter

AB = {"study": "a", "target": "b"}


def with_copies(study, remade, n_copied, disguise):
    """Return study b, whose first people are replaced by disguised people of study a."""
    source, target = study("a", 1), study("b", 2)
    old, new = (cohort.participants["participant"][:n_copied] for cohort in (source, target))

    def mixed(theirs):
        copied = theirs.filter(pl.col("participant").is_in(old.implode()))
        copied = disguise(copied.with_columns(pl.col("participant").replace(old, new)))
        return lambda own: pl.concat(
            [copied, own.filter(~pl.col("participant").is_in(new.implode()))], how="diagonal"
        )

    labels = source.labels().with_columns(date=pl.col("day").cast(pl.Date)).drop("day")
    return remade(target, daily=mixed(source.daily().drop("day", "weekday")), labels=mixed(labels))


@pytest.mark.parametrize(
    "disguise",
    [
        lambda frame: frame.with_columns(pl.col("date").dt.offset_by("400d")),
        lambda frame: frame.drop("steps", "sleep_minutes", strict=False),
        lambda frame: frame.filter(pl.col("date").dt.month() == 2),
        lambda frame: frame.with_columns(
            pl.col(pl.Float64) * (1.1 + np.random.default_rng(0).normal(0, 0.03, frame.height))
        ),
    ],
    ids=["other dates", "heart rate alone", "part of the record", "rescaled, with noise"],
)
def test_copies_are_found_and_kept_out_of_the_test_side(audit, study, remade, disguise):
    found = audit(study("a", 1), with_copies(study, remade, 15, disguise))
    shared = found.row("duplicates", "duplicate_share", **AB)
    assert (shared["value"], shared["finding"]) == (0.25, True)
    assert found.row("matrix", "auroc", **AB)["n_participants"] == 45
    assert found.row("matrix", "auroc", study="a", target="a")["n_participants"] == 60


def test_a_study_that_is_all_copies_has_no_transfer(audit, study):
    analyses = ["shift", "alerts", "groups", "pooling", "remedies", "tuning"]
    studies = study("a", 1, 20), study("b", 1, 20), study("c", 3, 20)
    found = audit(*studies, analyses=analyses, search_windows=[])
    assert "also in a" in found.row("matrix", "auroc", **AB)["note"]
    assert found.value("matrix", "auroc", **AB) is found.value("pooling", "auroc", target="b") is None


def test_someone_who_is_twice_in_one_study_is_modelled_once(audit, study, remade):
    source = study("a", 1)
    some = pl.col("participant").is_in(source.participants["participant"][:20].implode())

    def with_repeats(frame):
        later = frame.filter(some, pl.col("date").dt.month() > 1 if "date" in frame.columns else True)
        return pl.concat([frame, later.with_columns(participant="again " + pl.col("participant"))])

    found = audit(remade(source, each=with_repeats))
    assert found.value("duplicates", "duplicate_share", study="a", target="a") == 20 / 80
    once = audit(source)
    assert found.row("matrix", "auroc") == once.row("matrix", "auroc")
    assert once.rows("duplicates", "duplicate_share").is_empty()


DAY = np.arange(200)
STRANGERS = {
    "one weekly timetable": lambda rng: 1000.0 * (DAY * 3 % 7) + rng.normal(0, 100, 200),
    "one shift rota": lambda rng: 1000.0 * (DAY * 5 % 12) + rng.normal(0, 300, 200),
    "smooth seasons": lambda rng: 60 + rng.uniform(1, 3) * np.sin(DAY / 20 + rng.normal(0, 0.1)),
    "one huge day": lambda rng: rng.normal(7000, 500, 200) + 60_000 * (DAY == 90),
    "one daily programme": lambda rng: (
        np.random.default_rng(0).normal(9000, 3000, 200) + rng.normal(0, 600, 200)
    ),
}


@pytest.mark.parametrize("draw", STRANGERS.values(), ids=STRANGERS)
def test_strangers_who_rise_and_fall_together_are_not_copies(draw):
    rng = np.random.default_rng(1)
    values = np.concatenate([draw(rng) for _ in range(60)])
    assert not len(copies(np.repeat(np.arange(60), 200), np.tile(DAY, 60), values, most_holders=4))


def test_idle_devices_and_coarse_values_are_not_copies(audit, study, remade):
    def coarse(daily):
        idle = pl.when(pl.col("date").dt.month() == 2).then(0.0).otherwise("steps")
        return daily.with_columns((pl.col("resting_heart_rate") / 5).round() * 5, steps=idle)

    found = audit(*(remade(study(name, seed, 300), daily=coarse) for seed, name in enumerate("ab")))
    assert found.rows("duplicates", "duplicate_share")["value"].to_list() == [0, 0]


@pytest.mark.parametrize(
    ("name", "share"), [(lambda k: f"P{k:03}", 0), (lambda k: str(uuid.uuid5(uuid.NAMESPACE_OID, str(k))), 1)]
)
def test_equal_identifiers_are_one_person_unless_they_were_counted_out(audit, study, remade, name, share):
    def renamed(cohort):
        names = {old: name(k) for k, old in enumerate(cohort.participants["participant"])}
        return remade(cohort, each=lambda frame: frame.with_columns(pl.col("participant").replace(names)))

    assert (
        audit(renamed(study("a", 1)), renamed(study("b", 2))).value("duplicates", "duplicate_share", **AB)
        == share
    )


@pytest.mark.parametrize(
    ("identifiers", "counted"),
    [
        (["1", "2", "3"], True),
        (["ann", "bo", "cy"], True),
        ([f"site{k % 3}-{20230000 + k}" for k in range(30)], True),
        (["1503960366", "1624580081", "8877689391"], False),
        (["2KE5J9MZDQ", "YEJLSRFOW8", "2AMWGOLEIJ", "XRZ83G5IM7"], False),
        ([f"621e{k * 7919**2:x}67b776a240{k * 104729:x}" for k in range(1, 40)], False),
    ],
)
def test_counted_identifiers_are_told_from_drawn_ones(identifiers, counted):
    assert _is_counter(pl.Series(identifiers)) is counted
