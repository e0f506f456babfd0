"""No output names a participant or gives away a small group's values."""

import itertools

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit import InputError, bias
from wearaudit.bias.metrics import Comparison
from wearaudit.bias.metrics._cells import covering_cells
from wearaudit.cohort import Piece, build_cohort
from wearaudit.config import load_config
from wearaudit.execution import Runner


@pytest.fixture
def with_a_rare_site(days):
    rare = pl.col("id").is_in(["person-00001", "person-00002"])
    return days.with_columns(site=pl.when(rare).then(pl.lit("Tristan")).otherwise("site"))


def test_outputs_hold_no_identifier_and_no_rare_label(with_a_rare_site, tmp_path):
    options = {"participant": "id", "label": "y", "prediction": "p", "intersections": True}
    wearaudit.fairness(with_a_rare_site, groups=["sex", "site"], **options).save(tmp_path / "out")
    for file in (tmp_path / "out").iterdir():
        text = file.read_text()
        assert "other (pooled)" in text
        assert "person-0" not in text
        assert "Tristan" not in text


@pytest.mark.parametrize("min_group", [1, 5])
@pytest.mark.parametrize(
    "column",
    [
        pl.col("id"),
        pl.col("id").alias("copy"),
        ("Dr " + pl.col("id")).alias("who"),
        pl.col("site").alias("email"),
    ],
)
def test_an_identifier_is_no_group(days, audit, column, min_group):
    with pytest.raises(InputError, match="identifi") as caught:
        audit(days.with_columns(column), groups=column.meta.output_name(), min_group=min_group)
    assert "person-0" not in str(caught.value)


def test_an_identifier_is_no_group_when_rows_are_called_independent(days, audit):
    with pytest.raises(InputError, match="identifi"):
        audit(days, participant=None, independent_rows=True, groups="id")


def test_the_total_is_withheld_beside_a_small_group(with_a_rare_site, audit, pick):
    assert pick(audit(with_a_rare_site, groups="site"), "selection_rate")["value"] is None
    assert pick(audit(with_a_rare_site, groups="sex"), "selection_rate")["value"] is not None


@pytest.mark.parametrize(("several", "alike"), [(False, False), (True, False), (True, True)])
def test_another_attribute_does_not_give_the_total_away(with_a_rare_site, audit, several, alike):
    table = with_a_rare_site if several else with_a_rare_site.unique("id", keep="first")
    found = audit(table, groups=["sex", "site"], weigh_people_alike=alike)
    shown = found.filter(pl.col("value").is_not_null(), metric="base_rate")
    counted = {name: shown.filter(attribute=name)["n_participants"].sum() for name in ("sex", "site")}
    assert counted == {"sex": 120, "site": 115}


def test_a_value_is_exact_unless_its_note_says_whom_it_leaves_out(with_a_rare_site, audit):
    shown, exact = (
        audit(with_a_rare_site, groups=["sex", "site"], intersections=True, min_group=size).drop_nulls(
            "value"
        )
        for size in (5, 1)
    )
    keys = ["section", "metric", "attribute", "group", "reference"]
    both = shown.filter(pl.col("section") != "bias.subgroups").join(exact, on=keys, nulls_equal=True)
    moved = (both["value"] - both["value_right"]).abs() > 1e-9
    noted = both["note"].str.contains("Leaves out").fill_null(False)
    assert moved.any()
    assert (~noted).sum() > 30
    assert not (moved & ~noted).any()


def test_a_small_cell_takes_others_with_it(days, audit):
    lone = pl.col("id") == days.filter(sex="female", site="west")["id"][0]
    table = days.filter(lone | (pl.col("sex") != "female") | (pl.col("site") != "west"))
    cells = audit(table, groups=["sex", "site"], intersections=True)
    cells = cells.filter(metric="selection_rate", attribute="sex & site")
    assert (len(cells), cells["value"].null_count()) == (6, 4)


def test_margins_and_shown_cells_determine_no_sum_over_few_people():
    rng, checked = np.random.default_rng(0), 0
    for _ in range(60):
        sizes = rng.choice([0, 1, 2, 8, 30], (3, 4), p=[0.1, 0.1, 0.1, 0.3, 0.4])
        hidden = covering_cells(sizes, 5) | (sizes < 5)
        cell = np.eye(sizes.size)
        grid = cell.reshape(3, 4, -1)
        margins = np.vstack([grid.sum(axis=0), grid.sum(axis=1), cell[sizes.ravel() == 0]])
        published = np.vstack([margins, cell[~hidden.ravel()]])
        small = np.flatnonzero((sizes > 0) & (sizes < 5))
        for chosen in itertools.chain(*(itertools.combinations(small, k) for k in (1, 2, 3))):
            target = cell[list(chosen)].sum(axis=0)
            known = [
                np.linalg.matrix_rank(np.vstack([rows, target])) == np.linalg.matrix_rank(rows)
                for rows in (margins, published)
            ]
            assert known[0] == known[1]
            checked += 1
    assert checked > 200


def isolated(published, n_people):
    """Return a set of under 5 people whose sum follows from the sums of the published sets, if any does."""
    held = np.array([np.isin(np.arange(n_people), people) for people in published], float)
    pieces, sizes = np.unique(held, axis=1, return_counts=True)
    unknown = np.eye(len(sizes)) - np.linalg.pinv(pieces) @ pieces
    for count in range(1, 5):
        for chosen in map(list, itertools.combinations(np.flatnonzero(sizes < 5), count)):
            if sizes[chosen].sum() < 5 and np.allclose(unknown[chosen].sum(axis=0), 0):
                return sizes[chosen].sum()
    return None


def people_behind(audit, attributes, **options):
    """Return the people behind each mean shown. Each has a binary digit of their own, so a mean tells."""
    table = pl.DataFrame({"id": range(46), "y": 2.0 ** np.arange(46), "p": 0.5} | attributes)
    means = audit(table, groups=list(attributes), **options).filter(metric="mean_label")
    totals = (means["value"] * means["n_participants"]).drop_nulls()
    return [[at for at in range(46) if round(total) >> at & 1] for total in totals]


@pytest.mark.parametrize("seed", range(8))
def test_no_sums_and_differences_of_the_values_shown_isolate_a_few_people(audit, seed):
    site = np.random.default_rng(seed).permutation([*"x" * (1 + seed % 4), *"ab" * 24][:46])
    published = people_behind(audit, {"sex": list("fm" * 23), "site": site}, intersections=True, seed=seed)
    assert len(published) >= 5
    assert isolated(published, 46) is None


@pytest.mark.parametrize("skipped", [(6, 7), (7, 6), (12, 14)])
def test_nor_when_nearly_the_same_people_skip_two_questions(audit, skipped):
    answers = {"sex": list("fm" * 23), "site": list("aabb" * 12)[:46]}
    answers = {
        name: [None] * n + given[n:] for (name, given), n in zip(answers.items(), skipped, strict=True)
    }
    published = people_behind(audit, answers)
    assert len(published) >= 6
    assert isolated(published, 46) is None


def test_nor_do_those_of_a_whole_audit(monkeypatch):
    study = wearaudit.simulate(participants=70, days=12, resolution="day", signals=("steps",))
    diabetes = pl.Series("diabetes", ["yes", "no"] * 35).scatter(
        study.participants["sex"].index_of("male"), None
    )
    people = study.participants.select("participant", "sex", diabetes)
    pieces = [Piece("participants", people), Piece("daily", study.daily().drop("day", "weekday"))]
    published, rows = {}, Comparison.rows

    def recorded(self, *arguments, **keys):
        for group in self.grouping.shown:
            members = self.outcomes.people(self.grouping.members[group])
            published[members.tobytes()] = members
        return rows(self, *arguments, **keys)

    monkeypatch.setattr(Comparison, "rows", recorded)
    config = load_config({"bias": {"models": ["boosted"], "folds": 2, "mitigation": False}})
    list(bias.run(build_cohort(pieces, name="own"), config, Runner()))
    assert len(published) >= 8
    assert isolated(published.values(), 70) is None


def test_people_and_not_their_devices_are_left_out(days, audit):
    rare = pl.col("id") == "person-00001"
    device = (
        pl.when(rare)
        .then(pl.lit("ring"))
        .when(pl.col("w") > 0.7)
        .then(pl.lit("watch"))
        .otherwise(pl.lit("phone"))
    )
    table = days.with_columns(device=device, week=(pl.int_range(pl.len()) % 3).cast(str))
    found = audit(table, groups=["device", "week"]).filter(metric="base_rate", attribute="device")
    assert (
        found.filter(group="watch")["n_participants"].item()
        == table.filter(device="watch")["id"].n_unique() - 4
    )


def test_groups_share_the_loss_before_one_is_withheld(audit):
    def shown(n_each):
        site = [*"ab" * n_each, "x"]
        table = pl.DataFrame({"id": range(len(site)), "site": site, "sex": "f", "y": 1, "p": 1})
        found = audit(table, groups=["sex", "site"]).filter(metric="base_rate", attribute="site")
        return found.drop_nulls("value")["n_participants"].to_list()

    assert (shown(7), shown(6)) == ([5, 5], [6])


def test_padding_keeps_those_whose_rows_were_all_left_out(with_a_rare_site, audit, pick):
    table = with_a_rare_site.with_columns(site=pl.col("site").replace(["south", "west"], "north"))
    table = table.with_columns(pl.when(pl.col("id") < "person-00060").then("p"))
    assert pick(audit(table, groups=["sex", "site"]), "excluded_share", "north")["value"] > 0.4


def test_a_rare_class_is_not_named(days, audit):
    stage = pl.when(pl.col("id") == "person-00001").then(pl.lit("narcolepsy")).otherwise("site")
    conditions = set(audit(days.with_columns(y=stage, p="site"))["condition"])
    assert conditions == {None, "class north", "class south", "class west"}
