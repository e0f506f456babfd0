"""Whole commands beside an earlier release, on the real studies and on wide, many and large ones.

    git worktree add ../released b246155
    python -m benchmarks.speed_release --against ../released/src [WORK...]

The earlier release runs in this environment, which must also have its dependencies (duckdb).
"""

import argparse
import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import process, quick, table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OURS = Path(__file__).resolve().parents[1] / "src"
AUDIT = ["audit", "--no-cache", "--out", "{out}"]
STUDIES = {
    "lifesnaps": [DATA / "lifesnaps"],
    "fitabase": [DATA / "fitabase"],
    "mayer": [DATA / "mayer" / name for name in ("interns", "students", "stanford")],
    "nhanes": [DATA / "nhanes"],
}
# A refusal to release, status 1, ends a whole search and is timed like any other answer.
_MAIN = """
import sys
from wearaudit.cli import main
try:
    main()
except SystemExit as end:
    sys.exit(0 if (sys.argv[1], end.code) == ("protect", 1) else end.code)
"""


def run(source, words, **places):
    os.environ["PYTHONPATH"] = str(source)
    return process(sys.executable, "-c", _MAIN, *(str(word).format(**places) for word in words))


def simulated(source, path, participants, days, resolution, seed):
    if not path.exists():
        sizes = ["--participants", participants, "--days", days, "--resolution", resolution]
        run(source, ["simulate", *sizes, "--seed", seed, "--out", path])
    return path


def with_attributes(folder, n_attributes, n_participants=200, n_days=30):
    random = np.random.default_rng(0)
    folder.mkdir(exist_ok=True)
    names = [f"p{number}" for number in range(n_participants)]
    answers = {f"answer{at}": random.choice(list("abc"), n_participants) for at in range(n_attributes)}
    pl.DataFrame({"participant": names, **answers}).write_csv(folder / "participants.csv")
    steps = random.lognormal(random.normal(9, 0.3, (n_participants, 1)), 0.3, (n_participants, n_days))
    dates = np.tile(np.datetime64("2024-01-01") + np.arange(n_days), n_participants)
    days = {"participant": np.repeat(names, n_days), "date": dates, "steps": steps.ravel().round()}
    pl.DataFrame(days).write_csv(folder / "daily.csv")
    return folder


def command(name, against, inputs):
    """Return the words of a piece of work. Simulated cohorts are the earlier release's, which both read."""
    if name.endswith("-once"):
        return [*command(name.removesuffix("-once"), against, inputs), "--config", "{once}"]
    kind, _, size = name.partition("-")
    if kind in STUDIES:
        return [*AUDIT, *STUDIES[kind]]
    if kind == "attributes":
        return [*AUDIT, "--only", "privacy", with_attributes(inputs / name, int(size))]
    if kind == "studies":
        studies = [simulated(against, inputs / f"study{k}", 60, 60, "day", k) for k in range(int(size))]
        return [*AUDIT, "--only", "transfer", *studies]
    if kind == "minutes":
        return [*AUDIT, simulated(against, inputs / name, size, 28, "minute", 1)]
    return {
        "inspect": ["inspect", "{cohort}"],
        "init": ["init", "{cohort}", "--out", "{out}.toml"],
        "protect": ["protect", "{cohort}", "--max-risk", "0.5", "--out", "{out}"],
        "demo": ["demo", "--out", "{out}"],
    }[name]


def rows(against, names, scratch, inputs):
    (scratch / "once.toml").write_text("repeats = 1")

    @cache
    def measured(side, name):
        source, cohort, words = (
            OURS if side == "ours" else against,
            scratch / side,
            command(name, against, inputs),
        )
        if "{cohort}" in words and not cohort.exists():
            run(source, ["import", DATA / "lifesnaps", "--out", cohort])
        return run(source, words, cohort=cohort, out=f"{cohort}-{name}", once=scratch / "once.toml")

    for name in names:
        # The earlier release always cross-fitted once.
        ours, theirs = measured("ours", name), measured("theirs", name.removesuffix("-once"))
        yield name, ours.seconds, ours.peak_mib, theirs.seconds, theirs.seconds / ours.seconds


if __name__ == "__main__":
    everything = [
        *("inspect", "init", "protect", "demo"),
        *(f"{study}{once}" for study in STUDIES for once in ("", "-once")),
        *("attributes-30", "attributes-300", "studies-3", "studies-10", "studies-10-once", "minutes-13735"),
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, default=OURS, help="The src folder of the earlier release.")
    parser.add_argument("--folder", type=Path, help="Keep the simulated inputs here, and use those it holds.")
    parser.add_argument("work", nargs="*", default=["inspect"] if quick() else everything)
    options = parser.parse_known_args()[0]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["WEARAUDIT_CACHE"] = str(scratch / "cache")
        header = ["Work", "Ours (s)", "Peak MiB", "The release (s)", "Times faster"]
        table(header, rows(options.against.resolve(), options.work, scratch, options.folder or scratch))
