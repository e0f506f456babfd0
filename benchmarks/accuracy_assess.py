"""How seldom assess fails strangers, and how often releases that hold the real people.

Each cell counts the verdicts passed, inconclusive and failed.
"""

from collections import Counter, defaultdict

import numpy as np
import polars as pl

import wearaudit
from benchmarks.accuracy_synthesis import read
from benchmarks.measure import quick, table
from tests.conftest import DATA
from wearaudit.cohort import Piece, build_cohort

VERDICTS = ("passed", "inconclusive", "failed")


def halves(study, seed):
    people = study.participants["participant"].shuffle(seed)
    return study.subset(people[::2]), study.subset(people[1::2])


def noisy_steps(study, seed, spread):
    days = study.daily().select("participant", "date" if study.calendar else "day", "steps")
    noise = np.random.default_rng(seed).normal(0, spread, days.height)
    noisy = days.with_columns((pl.col("steps") + noise).clip(0), participant="r" + pl.col("participant"))
    return build_cohort([Piece("daily", noisy)], name="noisy")


def rows(n_seeds):
    studies = [read(DATA / name) for name in ("fitabase", "lifesnaps", "mayer/students")]
    studies.append(wearaudit.simulate(participants=160, days=28, resolution="day", name="simulated"))
    for study in studies[: 1 if quick() else None]:
        verdicts = defaultdict(Counter)
        for seed in range(n_seeds):
            original, strangers = halves(study, seed)
            releases = {"other people": strangers}
            # Strangers are the hard case, so they get the most seeds.
            if seed < 2:
                releases |= {"a copy": original, "noise": noisy_steps(original, seed, 5000)}
            for name, release in releases.items():
                verdicts[name][wearaudit.assess(original, release, seed=seed).verdict] += 1
        cells = (" / ".join(str(each[v]) for v in VERDICTS) for each in verdicts.values())
        yield study.name, original.manifest.n_participants, *cells


if __name__ == "__main__":
    columns = ["Study", "People", "Other people", "A copy", "Daily steps with noise of 5,000"]
    table(columns, rows(1 if quick() else 10))
