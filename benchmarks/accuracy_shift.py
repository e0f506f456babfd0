"""Planted shifts: the concept share that is recovered, and how often intervals hold the truth.

python -m benchmarks.accuracy_shift [--quick]
"""

import numpy as np
from sklearn.metrics import roc_auc_score

import wearaudit
from benchmarks.measure import quick, table
from benchmarks.shift_cases import CASES, COLUMNS, pair
from wearaudit.performance import Scored
from wearaudit.transfer import Measure
from wearaudit.transfer._decomposition import drop_row

PARTS = ("auroc_drop", "covariate_part", "concept_part")


def truth(case):
    """A pure shift puts the whole drop in one part. The drop comes from a million days a side."""
    if case in ("prevalence", "nothing"):
        return 0.0, 0.0, 0.0
    source, target = (
        roc_auc_score(side["y"], side["score"]) for side in pair(case, 999, people=10**6, days=1)
    )
    drop = source - target
    return (drop, drop, 0.0) if case == "covariate" else (drop, 0.0, drop)


def measure(case, repeats):
    expected, shares, covered = truth(case), [], []
    for seed in range(repeats):
        found = wearaudit.shift(*pair(case, seed, people=150, days=50), **COLUMNS, seed=seed).estimates
        rows = [found.filter(metric=part).row(0, named=True) for part in PARTS]
        covered.append(
            [row["low"] <= value <= row["high"] for row, value in zip(rows, expected, strict=True)]
        )
        shares += found.filter(metric="concept_share")["value"].drop_nulls().to_list()
    share = f"{np.mean(shares):.2f} (SD {np.std(shares):.2f})" if len(shares) > repeats / 2 else "none"
    held = [f"{count} of {repeats}" for count in np.sum(covered, axis=0)]
    return case, f"{expected[0]:.3f}", f"{len(shares)} of {repeats}", share, *held


def false_drops(case, repeats):
    """Count the drops distinct from 0, each of which gets a share. That needs no weights, so it is cheap."""
    count = 0
    for seed in range(repeats):
        sides = (
            Scored(
                side["id"].to_numpy() % 10**6 + first,
                *map(np.asarray, side["y", "score"]),
                np.ones(len(side)),
            )
            for first, side in zip((0, 150), pair(case, seed, people=150, days=50), strict=True)
        )
        row = drop_row(*sides, Measure(), {"section": "transfer.shift"})
        count += not row.low <= 0 <= row.high
    return case, f"{count} of {repeats:,}"


if __name__ == "__main__":
    header = ["Planted", "True drop", "Share given", "Mean share", *(f"{part} held" for part in PARTS)]
    table(header, (measure(case, 2 if quick() else 100) for case in CASES))
    without_drop = (false_drops(case, 2 if quick() else 1000) for case in ("prevalence", "nothing"))
    table(["Planted", "Drop distinct from 0"], without_drop)
