"""Every command and its Python function, at a small size and at 10 and 100 times that.

A command's time includes starting Python. A function is timed in a process that has called it once on the
small input, as in a notebook.
"""

import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import wearaudit
from benchmarks.measure import process, quick, table, timed

COMMAND = Path(sys.executable).with_name("wearaudit")
N_DAYS = 42
COLUMNS = {"participant": "participant", "label": "y"}

# The command's words and the function's call. {0} is the folder of inputs, and {1} a new output.
WORK = {
    "simulate": (
        "--out {1} --participants {2} --days 42",
        lambda _, out, n: wearaudit.simulate(out, participants=n, days=N_DAYS),
    ),
    "import": ("{0}/plain --out {1}", lambda at, out, _: wearaudit.read(at / "plain", out=out)),
    "inspect": ("{0}/a", lambda at, *_: wearaudit.inspect(at / "a")),
    "export": (
        "{0}/a --table intraday --out {1}.csv",
        lambda at, out, _: wearaudit.export(at / "a", table="intraday", out=out.with_suffix(".csv")),
    ),
    "fairness": (
        "{0}/a.csv --participant participant --label y --score s --threshold 0.5 "
        "--group sex --group age --out {1}",
        lambda at, out, _: wearaudit.fairness(
            at / "a.csv", **COLUMNS, score="s", threshold=0.5, groups=["sex", "age"]
        ).save(out),
    ),
    "shift": (
        "{0}/a.csv {0}/b.csv --participant participant --label y --score s --feature x --out {1}",
        lambda at, out, _: wearaudit.shift(
            at / "a.csv", at / "b.csv", **COLUMNS, score="s", features="x", out=out
        ),
    ),
    "validate": (
        "{0}/a.csv --participant participant --label y --score s --group sex --group age --out {1}",
        lambda at, out, _: wearaudit.validate(
            at / "a.csv", **COLUMNS, score="s", groups=["sex", "age"], out=out
        ),
    ),
    "synthesize": ("{0}/a --out {1}", lambda at, out, _: wearaudit.synthesize(at / "a", out)),
    "assess": (
        "{0}/a {0}/synthetic --out {1}",
        lambda at, out, _: wearaudit.assess(at / "a", at / "synthetic", out=out),
    ),
    "link": ("{0}/a {0}/a --out {1}", lambda at, out, _: wearaudit.link(at / "a", at / "a", out)),
    "protect": (
        "{0}/a --max-risk 0.5 --out {1}",
        lambda at, out, _: wearaudit.protect(at / "a", out, max_risk=0.5),
    ),
    "audit": (
        "{0}/a --no-cache --out {1}",
        lambda at, out, _: wearaudit.audit(at / "a", out=out, cache=False),
    ),
    "compare": ("{0}/result {0}/result", lambda at, *_: wearaudit.compare(at / "result", at / "result")),
    "paper": ("{0}/result --out {1}", lambda at, out, _: wearaudit.paper(at / "result", out)),
    "init": (
        "{0}/a --out {1}.toml",
        lambda at, out, _: wearaudit.init(at / "a", out=out.with_suffix(".toml")),
    ),
    "withdraw": (
        "{0}/a --participant {3}",
        lambda at, *_: wearaudit.withdraw(at / "a", _someone(at)),
    ),
}


def _someone(folder):
    return wearaudit.read(folder / "a").participants["participant"][0]


def _inputs(folder, n_participants):
    study = wearaudit.simulate(folder / "a", participants=n_participants, days=N_DAYS, seed=7)
    for name in ("participants", "daily", "labels", "intraday"):
        wearaudit.export(study, table=name, out=folder / "plain" / f"{name}.csv")
    wearaudit.synthesize(study, folder / "synthetic")
    days = study.daily().select("participant").join(study.participants, on="participant")
    rng = np.random.default_rng(0)
    for name, shift in (("a", 0.0), ("b", 1.0)):
        x = rng.normal(shift, 1, days.height)
        score = 1 / (1 + np.exp(-x))
        days.with_columns(
            pl.col("participant") + name, x=x, s=score, y=(rng.random(days.height) < score).astype(int)
        ).write_csv(folder / f"{name}.csv")
    wearaudit.fairness(folder / "a.csv", **COLUMNS, score="s", threshold=0.5, groups="sex").save(
        folder / "result"
    )
    return folder


def rows(scratch, sizes, names):
    folders = {size: _inputs(scratch / str(size), size) for size in sizes}
    outputs = scratch / "outputs"
    for name in names:
        words, call = WORK[name]
        call(folders[sizes[0]], outputs / "warm", sizes[0])
        cells = []
        for size, folder in folders.items():
            filled = [
                word.format(folder, outputs / "c", size, _someone(folder)) for word in shlex.split(words)
            ]
            usage = process(COMMAND, name, *filled)
            seconds, _ = timed(lambda: call(folder, outputs / "f", size))  # noqa: B023
            cells.append(f"{usage.seconds:.1f} / {seconds:.2f} / {usage.peak_mib:,.0f}")
            shutil.rmtree(outputs, ignore_errors=True)
        yield f"`{name}`", *cells


if __name__ == "__main__":
    sizes = [20] if quick() else [20, 200, 2000]
    names = [name for name in WORK if name in sys.argv] or list(WORK)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["WEARAUDIT_LEDGER"] = str(Path(scratch, "ledger.jsonl"))
        print("Seconds for the command / seconds for the function / the command's peak MiB")
        table(["Command", *(f"{size:,} people" for size in sizes)], rows(Path(scratch), sizes, names))
    table(["Command", "Seconds"], [["`--help`", min(process(COMMAND, "--help").seconds for _ in range(5))]])
