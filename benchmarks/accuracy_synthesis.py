"""The errors of synthetic studies, and what a model learns from one.

Run as `python -m benchmarks.accuracy_synthesis [--quick]`. Each release is written and read back, as a user's
would be. Only the noise is seeded, and the study's summaries are computed once.
"""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import wearaudit
from benchmarks.measure import quick, table
from wearaudit.cohort import second_recordings
from wearaudit.config import Config, load_config
from wearaudit.execution import Runner
from wearaudit.privacy.membership import membership_rows
from wearaudit.privacy.synthesis import SeededNoise, fit_model, make_request, summarise_for, write_synthetic
from wearaudit.privacy.usefulness import usefulness_rows

DATA = Path(__file__).parents[2] / "shared" / "data"
FIVE = ["steps", "resting_heart_rate", "sleep_minutes", "calories", "lightly_active_minutes"]
ERRORS = {
    "overall_mean_error": "Mean",
    "group_mean_error": "Worst group mean",
    "between_variance_error": "Variance between",
    "within_variance_error": "Variance within",
    "day_before_correlation_error": "Day before",
    "signal_correlation_error": "Between signals",
    "hourly_profile_error": "Hourly profile",
}


def read(folder):
    """Read a study without second records, as `synthesize` and `assess` do."""
    study = wearaudit.read(folder)
    people = study.participants["participant"]
    return study.subset(people.filter(~people.is_in(second_recordings(study, Runner()).implode())))


def releases(study, n_runs, epsilon=4, **options):
    request = make_request(study, load_config({"privacy": {"synthesis": {"epsilon": epsilon}}}), **options)
    summaries = summarise_for(study, request, Runner())
    for seed in range(1000, 1000 + n_runs):
        model = fit_model(summaries, request, SeededNoise(request.guarantee, seed))
        yield write_synthetic(model, study, out=None, name="synthetic")


def median_errors(study, made):
    found = {metric: [] for metric in ERRORS}
    for release in made:
        for row in usefulness_rows(study, release, Config(), Runner()):
            if row.metric in found and row.signal in ("steps", None):
                found[row.metric].append(row.value)
    for metric, values in found.items():
        form = ".1%" if "mean" in metric or "variance" in metric else ".3f"
        yield f"{np.median(values):{form}}" if values else ""


def error_rows(few):
    lifesnaps, groups = read(DATA / "lifesnaps"), ["sex", "age"]
    level = wearaudit.simulate(participants=500, resolution="day", seed=11)
    gap = wearaudit.simulate(
        participants=500, resolution="day", seed=12, effects=wearaudit.Effects(activity_ratio=0.7)
    )
    cases = [
        ("LifeSnaps, five signals; sex, age", lifesnaps, 25, {"signals": FIVE, "keep": groups}),
        ("LifeSnaps, default signals; sex, age", lifesnaps, 25, {"keep": groups}),
        ("LifeSnaps, five signals; sex, age", lifesnaps, 9, {"signals": FIVE, "keep": groups, "epsilon": 1}),
        ("Fitabase", read(DATA / "fitabase"), 9, {}),
        ("Mayer's students; illness", read(DATA / "mayer" / "students"), 9, {"keep": ["illness"]}),
        ("NHANES; sex, age", read(DATA / "nhanes"), 3, {"keep": groups}),
        ("Simulated; sex", level, 9, {"keep": ["sex"], "epsilon": 1}),
        ("Simulated; sex, age", level, 25, {"keep": groups, "epsilon": 1}),
        ("Simulated, women 30% less active; sex", gap, 9, {"keep": ["sex"], "epsilon": 1}),
        ("Simulated, women 30% less active; sex, age", gap, 25, {"keep": groups, "epsilon": 1}),
    ]
    for name, study, n_runs, options in cases[:1] if few else cases:
        n_runs = 1 if few else n_runs
        errors = median_errors(study, releases(study, n_runs, **options))
        yield name, study.manifest.n_participants, options.get("epsilon", 4), n_runs, *errors


def illness_table(study):
    """Return each day's departures from the person's own mean, with those of the two days before."""
    signals = pl.col("steps", "resting_heart_rate", "sleep_minutes")
    days = study.daily().select(
        "participant", "day", ((signals - signals.mean()) / signals.std()).over("participant")
    )
    rows = study.labels()
    for lag in range(3):
        earlier = days.select("participant", pl.col("day") + lag, signals.name.suffix(f" {lag}"))
        rows = rows.join(earlier, on=["participant", "day"], how="left")
    return rows.drop("participant", "day", "illness").to_numpy(), rows["illness"].to_numpy()


def women_over_men(study):
    people = study.daily().group_by("participant").agg(pl.mean("steps"), n_days=pl.len())
    means = people.join(study.participants, on="participant").group_by("sex").agg(pl.mean("steps", "n_days"))
    women, men = (np.array(means.filter(sex=sex).drop("sex").row(0)) for sex in ("female", "male"))
    return (women / men).tolist()


def illness_rows(few):
    effects = wearaudit.Effects(activity_ratio=0.7, wear_gap=0.2)
    study, unseen = (
        wearaudit.simulate(
            participants=size // (10 if few else 1), resolution="day", effects=effects, seed=seed
        )
        for size, seed in [(2000, 21), (1000, 22)]
    )
    features, ill = illness_table(unseen)
    made = list(releases(study, 1 if few else 3, keep=["sex", "illness"]))
    for name, source in [("Real", study), *(("Synthetic", release) for release in made)]:
        model = HistGradientBoostingClassifier(max_iter=40, random_state=0).fit(*illness_table(source))
        yield name, roc_auc_score(ill, model.decision_function(features)), *women_over_men(source)


def shadow_rows(few):
    study = read(DATA / "lifesnaps")
    for epsilon in (4,) if few else (1, 4, 1000):
        (release,) = releases(study, 1, epsilon, signals=FIVE, keep=["sex", "age"])
        row = membership_rows(study, release, Config(), Runner())[1]
        yield epsilon, f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f})"


if __name__ == "__main__":
    table(["Study; columns kept", "People", "Epsilon", "Releases", *ERRORS.values()], error_rows(quick()))
    table(
        ["Trained on", "Illness AUROC", "Steps, women over men", "Days worn, women over men"],
        illness_rows(quick()),
    )
    table(["LifeSnaps: epsilon", "AUROC of the shadow attack"], shadow_rows(quick()))
