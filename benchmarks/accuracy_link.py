"""Whether link finds the right people, and whether its confidence means what it says.

Half of the people are left out of each release. Everyone is sought with a few known days, or only those who
are in it, or only the others. `link` is not told which.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

import wearaudit
from benchmarks.accuracy_synthesis import read
from benchmarks.measure import quick, table
from tests.conftest import DATA
from wearaudit.cohort import Piece, build_cohort
from wearaudit.privacy.release import Secret

PLACE, N_DAYS = pl.int_range(pl.len()).over("participant"), pl.len().over("participant")
EARLIER = PLACE < N_DAYS // 2
KEY = b"the benchmark's own key"
NOISY, PROTECTED = "same period, noise of 3,000 steps", "same period, protect with epsilon 10"
CASES = [
    ("other period", "all", 7),
    ("same period", "daily steps", 7),
    (NOISY, "daily steps", 7),
    (NOISY, "daily steps", 28),
    (PROTECTED, "daily steps", 7),
    (PROTECTED, "all", 28),
]


def cohort_of(study, days, *, intraday):
    pieces = [Piece("daily", days)]
    for signal in study.intraday_signals if intraday else ():
        readings = study.intraday(signal).with_columns(date=pl.col("time").dt.date())
        pieces.append(Piece("intraday", readings.join(days, on=["participant", "date"], how="semi"), signal))
    return build_cohort(pieces, name=study.name)


def with_linkage(cohort, allowed):
    return replace(cohort, manifest=cohort.manifest.model_copy(update={"allow_linkage": allowed}))


def sought(study, situation, signals, n_known, seed):
    rng = np.random.default_rng(seed)
    daily = study.daily().drop_nulls("steps").filter(N_DAYS >= 14)
    daily = daily if signals == "all" else daily.select("participant", "date", "steps")
    people = daily["participant"].unique().sort()
    present = people.gather(rng.permutation(len(people))[len(people) // 2 :]).implode()
    known = daily.filter(~EARLIER if situation == "other period" else EARLIER).filter(n_known > PLACE)
    released = daily.filter(EARLIER).filter(pl.col("participant").is_in(present))
    if situation == NOISY:
        released = released.with_columns((pl.col("steps") + rng.normal(0, 3000, released.height)).clip(0))
    intraday = signals == "all" and situation != PROTECTED
    known, release = (cohort_of(study, days, intraday=intraday) for days in (known, released))
    if situation == PROTECTED:
        # A study that forbids linkage is written without the attacks, which are not needed here.
        written = wearaudit.protect(with_linkage(release, False), defence={"epsilon": 10}, key=KEY)
        release = with_linkage(written.cohort, True)
    everyone = known.participants["participant"]
    for who, kept in {"half": None, "all": True, "none": False}.items():
        some = known if kept is None else known.subset(everyone.filter(everyone.is_in(present) == kept))
        first = wearaudit.link(some, release, seed=seed).matches.filter(rank=1)
        own = Secret.from_key(KEY).pseudonyms(first["known"]) if situation == PROTECTED else first["known"]
        yield first.select(
            "confidence",
            who=pl.lit(who),
            case=pl.lit(f"{situation}; {signals}; {n_known} days"),
            situation=pl.lit(situation),
            present=pl.col("known").is_in(present),
            right=own == pl.col("candidate"),
            matched=pl.col("decision") == "match",
        )


def by_range(firsts):
    """Yield the mean confidence and the share right in each fifth of the scale that has 20 candidates."""
    for fifth in range(5):
        own = firsts.filter((5 * pl.col("confidence")).floor() == fifth)
        yield f"{own['confidence'].mean():.0%} / {own['right'].mean():.0%}" if own.height >= 20 else ""


def main():
    studies = [read(DATA / name) for name in ("lifesnaps", "fitabase")[: 1 if quick() else 2]]
    studies += [] if quick() else [wearaudit.simulate(participants=150, resolution="day")]
    trials = product(studies, CASES[:2] if quick() else CASES, range(1 if quick() else 6))
    firsts = pl.concat(first for study, case, seed in trials for first in sought(study, *case, seed))
    matched, half = pl.col("matched"), pl.col("who") == "half"
    shares = firsts.group_by("case", maintain_order=True).agg(
        found=(matched & pl.col("right")).filter(half, "present").mean(),
        absent=matched.filter(half, ~pl.col("present")).mean(),
        strangers=matched.filter(pl.col("who") == "none").mean(),
    )
    table(
        ["Known days", "Present and matched rightly", "Absent but matched", "The same if all are absent"],
        ((case, *(f"{share:.0%}" for share in rest)) for case, *rest in shares.rows()),
    )
    parts = firsts.filter(pl.col("who") != "none").group_by("situation", "who", maintain_order=True)
    table(
        ["Known days", "Present", *(f"{low} to {low + 20}%" for low in range(0, 100, 20))],
        ((*key, *by_range(part)) for key, part in parts),
    )


if __name__ == "__main__":
    main()
