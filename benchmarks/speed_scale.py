"""A transfer audit at the size of the largest real studies, through the command."""

import argparse
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.measure import process, python, quick, table

COMMAND = Path(sys.executable).with_name("wearaudit")


def _simulated(folder, name, seed, participants, days, resolution):
    path = folder / f"{name}-{participants}"
    if not path.exists():
        python(
            f"import wearaudit; wearaudit.simulate({str(path)!r}, "
            f"{participants=}, {days=}, {resolution=}, {seed=})"
        )
    return path


def _n_rows(cohorts, pattern):
    files = [file for cohort in cohorts for file in cohort.glob(pattern)]
    return pl.scan_parquet(files).select(pl.len()).collect().item()


def days(folder, participants):
    cohorts = [_simulated(folder, f"days{seed}", seed, participants // 2, 365, "day") for seed in (1, 2)]
    work = f"{participants:,} people in two studies, {_n_rows(cohorts, 'daily/*'):,} days, transfer audit"
    options = ["--only", "transfer", "--no-cache", "--out", folder / f"report-days-{participants}"]
    return work, *process(COMMAND, "audit", *cohorts, *options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--folder", type=Path, help="Keep the simulated cohorts here, and use those it holds."
    )
    kept = parser.parse_known_args()[0].folder
    with tempfile.TemporaryDirectory() as scratch:
        rows = (days(kept or Path(scratch), size) for size in ([100] if quick() else [50_000]))
        table(["Work", "Seconds", "Peak MiB"], rows)
