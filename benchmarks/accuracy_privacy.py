"""Each attacker on real data, as means over splits of the people, and on people without traits.

It takes about five CPU-minutes.
"""

from functools import partial

import numpy as np

import wearaudit
from benchmarks.measure import quick, table
from tests.conftest import DATA
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.privacy._other_period import FoldTask, attack_fold, other_period_outcome
from wearaudit.privacy._outcome import risk_rows
from wearaudit.privacy.attack import n_folds, read_sample, sample_of, signals_of

MODELS = ("chance", "nearest_mean", "siamese", "features", "fusion", "best")
REAL = (
    ("fitabase", "heart_rate", 10, ("pair_accuracy", 1, None), ("pair_accuracy", 1, "two_days_alone")),
    ("fitabase", "steps", 5, ("top1_accuracy", 1, None), ("pair_accuracy", 1, None)),
    ("lifesnaps", "steps", 5, ("top1_accuracy", 7, None), ("top1_accuracy", 1, None)),
)
TRAITLESS = (("top1_accuracy", 1, None), ("top1_accuracy", 7, None), ("pair_accuracy", 1, None))


def figures(cohort, signal, seeds):
    """Return, for each seed, the audit's rows on one signal by metric, days, condition and model."""
    signals = signals_of(cohort)
    recordings = read_sample(cohort, signals, sample_of(cohort, signals, Config()), Config())
    runs = []
    for config in (Config(seed=seed) for seed in seeds):
        people = recordings.participants_with(signal, config.privacy.min_days)
        tasks = [
            FoldTask(signal, fold, config.privacy.siamese_epochs, True)
            for fold in range(n_folds(len(people)))
        ]
        folds = Runner().map(partial(attack_fold, recordings=recordings, config=config), tasks)
        rows = risk_rows(other_period_outcome(signal, people, folds), accepted_excess=0)
        runs.append({(row.metric, row.days, row.condition, row.model): row for row in rows})
    return runs


def line(name, key, runs, spread):
    values = {model: [run[*key, model].value for run in runs if (*key, model) in run] for model in MODELS}
    means = [f"{np.mean(found):.1%}" if found else "" for found in values.values()]
    label = f"{key[0]}, days = {key[1]}" + (f", {key[2]}" if key[2] else "")
    return [name, label, runs[0][*key, "best"].n_participants, len(runs), *means, spread(values["best"])]


def real():
    for study, signal, n_seeds, *keys in REAL:
        runs = figures(wearaudit.read(DATA / study), signal, range(1 if quick() else n_seeds))
        for key in keys:
            yield line(f"{study}, {signal}", key, runs, lambda best: f"{min(best):.1%} to {max(best):.1%}")


def traitless():
    study = partial(wearaudit.simulate, participants=30, days=28, effects=wearaudit.Effects(traits=False))
    runs = [
        figures(study(seed=seed, signals=("steps",)), "steps", [0])[0] for seed in range(2 if quick() else 24)
    ]
    for key in TRAITLESS:
        yield line(
            "no traits, steps", key, runs, lambda best: f"{np.std(best, ddof=1) / len(best) ** 0.5:.1%}"
        )


if __name__ == "__main__":
    table(["Data", "Figure", "People", "Splits", *MODELS, "Range of best"], real())
    table(["Data", "Figure", "People", "Studies", *MODELS, "Standard error of best"], traitless())
