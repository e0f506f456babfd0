"""How often the intervals of `validate` hold the truth, and how often a planted flaw is its first finding.

`--part NAME` runs one table.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtri
from sklearn.ensemble import RandomForestRegressor

import wearaudit
from benchmarks.measure import quick, table
from wearaudit.performance import Scored, Standards, calibration_curve, net_benefit, performance_rows
from wearaudit.privacy import membership_rows
from wearaudit.report._findings import rank_findings
from wearaudit.stats import Support, auroc
from wearaudit.transfer import Validation, new_site_auroc, site_rows

DESIGNS = {"20 people, 30 days": (20, 30), "100 people, 30 days": (100, 30), "100 people, 1 row": (100, 1)}
FLAW_DESIGNS = DESIGNS | {"300 people, 30 days": (300, 30)}
_COLUMNS = ("participant", "label", "score")
_OF_TWO_SETS = (
    "auroc_drop",
    "mean_absolute_error_ratio",
    "training_membership_auroc",
    "training_people_found",
)
# Each planted flaw, with the metric and the condition of the finding that must come first.
FLAWS = {
    "None": None,
    "A tenth of the test people are in training": ("leaked_share", None),
    "A regression on age and sex": ("added_auroc", None),
    "A forest on age and sex": ("added_auroc", None),
    "Age and sex, with noise": ("added_auroc", None),
    "Only the hours worn": ("added_auroc", "wear"),
    "Only the device": ("added_auroc", "device"),
    "The person, and not the day": ("within_person_auroc", None),
    "The person and not the day, with noise": ("within_person_auroc", None),
}


def study(seed: int, n_people: int, n_days: int, *, numeric: bool, signal: float = 1.0):
    """Return a model's rows, with age and sex. People differ in their level and in how the model errs."""
    rng = np.random.default_rng(seed)
    days = rng.integers((n_days + 1) // 2, n_days * 3 // 2 + 1, n_people)
    person = np.repeat(np.arange(n_people), days)
    age, female = rng.uniform(20, 80, n_people)[person], (rng.random(n_people) < 0.5)[person]
    demographic = (age - 50) / 30 - 0.4 * female
    pulse = 0.6 * rng.normal(size=n_people)[person] + 0.8 * rng.normal(size=len(person))
    truth = demographic + pulse + 0.5 * rng.normal(size=n_people)[person] - 0.3
    score = demographic + signal * pulse
    adjust = pl.DataFrame({"age": age, "sex": np.where(female, "f", "m")})
    if numeric:
        return Scored.of(person, truth + 0.7 * rng.normal(size=len(person)), score), adjust
    return Scored.of(person, rng.random(len(person)) < expit(truth), expit(score)), adjust


def intervals(scored: Scored, adjust: pl.DataFrame | None) -> dict:
    rows = performance_rows(scored, adjust=adjust, min_group=5, seed=0)
    found = {row.metric: (row.value, row.low, row.high) for row in rows if row.value is not None}
    if not scored.numeric:
        found["net_benefit"] = net_benefit(scored, 0.3).interval
    return found


def one_study(seed: int, n_people: int, n_days: int, *, numeric: bool) -> dict:
    scored, adjust = study(seed, n_people, n_days, numeric=numeric)
    return intervals(scored, adjust if n_people * n_days < 250_000 else None)


def two_sets(seed: int, n_people: int, n_days: int, *, numeric: bool) -> dict:
    """Compare two sets of people, as sites and as training and test. The model fits the first better."""
    first, second = (
        study(2 * seed + at, n_people, n_days, numeric=numeric, signal=signal)[0]
        for at, signal in enumerate((1, 0.3))
    )
    sides = first, replace(second, participant=second.participant + n_people)
    both = Scored.of(*(np.concatenate([getattr(one, key) for one in sides]) for key in _COLUMNS))
    is_first = both.participant < n_people
    validation = Validation(
        [both], (), Standards(5), 0.05, lambda rows: Support.of(np.unique(both.participant[rows]))
    )
    sites = {"home": np.flatnonzero(is_first), "away": np.flatnonzero(~is_first)}
    rows = [
        *site_rows(validation, sites, training_sites=["home"], features=None, seed=0),
        *membership_rows([both], is_first, min_group=5),
    ]
    return {
        row.metric: (row.value, row.low, row.high)
        for row in rows
        if getattr(row, "metric", None) in _OF_TWO_SETS and row.value is not None and not row.condition
    }


def coverage(measure, n_studies: int, *, numeric: bool) -> Iterator[list]:
    """The truth is from 200,000 people with one row, or from 30,000 with many."""
    held = defaultdict(lambda: defaultdict(list))
    truths = {
        n_days: measure(10**6, n, n_days, numeric=numeric) for n, n_days in ((200_000, 1), (30_000, 30))
    }
    for design, (n_people, n_days) in DESIGNS.items():
        truth = truths[1] | truths[n_days]
        for seed in range(n_studies):
            for metric, (_, low, high) in measure(seed, n_people, n_days, numeric=numeric).items():
                held[metric][design].append(low <= truth[metric][0] <= high)
    for metric, by_design in held.items():
        yield [metric, *(f"{100 * np.mean(by_design[one]):.1f}" if by_design[one] else "" for one in DESIGNS)]


def curve_coverage(n_studies: int) -> Iterator[list]:
    everyone = study(10**6, 200_000, 1, numeric=False)[0]
    scores, rates = zip(*((score, rate.value) for score, rate in calibration_curve(everyone)), strict=True)
    line = ["observed_rate"]
    for n_people, n_days in DESIGNS.values():
        curves = (
            calibration_curve(study(seed, n_people, n_days, numeric=False)[0]) for seed in range(n_studies)
        )
        points = [point for curve in curves for point in list(curve)[2:-2]]
        held = [rate.low[0] <= np.interp(score, scores, rates) <= rate.high[0] for score, rate in points]
        line.append(f"{100 * np.mean(held):.1f}")
    yield line


def new_site(n_studies: int) -> Iterator[list]:
    """Sites have 100 people, and their logit AUROCs vary normally about that of 0.75."""
    rng, label = np.random.default_rng(0), np.arange(100) < 40
    for spread in (0.0, 0.15, 0.3, 0.45, 0.6):
        truths = expit(logit(0.75) + spread * rng.normal(size=4 * n_studies))
        sites = [
            auroc(label, 2**0.5 * ndtri(one) * label + rng.normal(size=100), range(100)) for one in truths
        ]
        line: list = [spread]
        for n_sites in (3, 5, 10, 20):
            draws = (rng.choice(len(sites), n_sites, replace=False) for _ in range(n_studies))
            ranges = (new_site_auroc([sites[at] for at in drawn]).interval for drawn in draws)
            held = [np.mean((low <= truths) & (truths <= high)) for _, low, high in ranges]
            line.append(f"{100 * np.mean(held):.1f}")
        yield line


def flawed(seed: int, n_people: int, n_days: int, flaw: str, forest) -> pl.DataFrame:
    scored, adjust = study(seed, n_people, n_days, numeric=False)
    rng, who = np.random.default_rng([seed, 1]), scored.participant
    age, female = adjust["age"].floor().to_numpy(), (adjust["sex"] == "f").to_numpy()
    level, ring = rng.normal(size=n_people)[who], (rng.random(n_people) < 0.5)[who]
    hours, noise = rng.uniform(10, 24, len(who)), rng.normal(size=len(who))
    label, demographic = scored.label, (age - 50) / 30 - 0.4 * female
    known = {"Only the hours worn": (17 - hours) / 3, "Only the device": 2.5 * ring - 1.25}
    known |= dict.fromkeys((name for name in FLAWS if "not the day" in name), 1.5 * level)
    if flaw in known:
        label = rng.random(len(who)) < expit(known[flaw])
    scores = known | {
        "The person and not the day, with noise": 1.5 * level + noise / 10,
        "A regression on age and sex": demographic,
        "Age and sex, with noise": demographic + noise / 10,
    }
    if flaw == "A forest on age and sex":
        scores[flaw] = forest.predict(np.column_stack([age, female]))
    rows = adjust.with_columns(
        id=who, age=age, ill=label, risk=expit(scores[flaw]) if flaw in scores else scored.score,
        device=np.where(ring, "ring", "watch"), wear_hours=hours, split=pl.lit("test"),
    )  # fmt: skip
    trained = rows.filter(pl.col("id") < n_people // 10).with_columns(split=pl.lit("train"))
    return pl.concat([rows, trained.with_columns(pl.col("id") + n_people * ("training" not in flaw))])


def first_findings(n_studies: int) -> Iterator[list]:
    """For a sound model, count the studies with any finding on a shortcut or a leak."""
    scored, adjust = study(10**6, 2000, 1, numeric=False)
    inputs = np.column_stack([adjust["age"].floor(), adjust["sex"] == "f"])
    forest = RandomForestRegressor(10, min_samples_leaf=30, random_state=0).fit(inputs, scored.label)
    columns = {
        "participant": "id",
        "label": "ill",
        "score": "risk",
        "adjust": ["age", "sex"],
        "split": "split",
    }
    for flaw, wanted in FLAWS.items():
        line = [flaw]
        for n_people, n_days in FLAW_DESIGNS.values():
            hits = []
            for seed in range(n_studies if n_days > 1 or "day" not in flaw else 0):
                result = wearaudit.validate(flawed(seed, n_people, n_days, flaw, forest), **columns)
                rows = [found.row for found in rank_findings(result.records(), result.run)]
                keys = [(row["metric"], row["condition"]) for row in rows]
                hits.append(
                    keys[:1] == [wanted]
                    if wanted
                    else any(row["section"] == "performance.shortcuts" for row in rows)
                )
            line.append(f"{100 * np.mean(hits):.0f}" if hits else "")
        yield line


if __name__ == "__main__":
    n_studies = 20 if quick() else 2000
    held, sites = ["Coverage, %", *DESIGNS], ["SD of logit AUROC", "3 sites", "5", "10", "20"]
    parts = {
        "binary": (held, coverage(one_study, n_studies, numeric=False)),
        "number": (held, coverage(one_study, n_studies, numeric=True)),
        "curve": (held, curve_coverage(n_studies)),
        "binary-sets": (held, coverage(two_sets, n_studies, numeric=False)),
        "number-sets": (held, coverage(two_sets, n_studies, numeric=True)),
        "new-site": (sites, new_site(n_studies // 2)),
        "flaws": (["First finding, %", *FLAW_DESIGNS], first_findings(n_studies // 20)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=parts)
    part = parser.parse_known_args()[0].part
    for name in [part] if part else parts:
        table(*parts[name])
