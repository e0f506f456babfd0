"""Days that a release repeats exactly, in whichever record."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
from scipy.special import bdtrc

from wearaudit.cohort import Bucket, Cohort
from wearaudit.execution import Runner
from wearaudit.privacy.assessment._linkage import SECTION
from wearaudit.stats import Band, Estimate, estimate, ratio_of_sums

_RUN = 3
# Some people's days recur by chance more often than others', and this allows for them.
_CHANCE_FACTOR, _LEAST_CHANCE = 3, 0.01
_FALSE_ALARM = 1e-3


def copied_record_rows(original: Cohort, release: Cohort, runner: Runner) -> Iterator[Estimate]:
    """Yield how many participants have a stretch of their record in the release, beyond any chance.

    A share can be within its limit while a few people are released as they are, so none is accepted here.
    """
    copies, chance = _copies(original, release, _RUN, runner)
    likely = _CHANCE_FACTOR * chance + _LEAST_CHANCE
    if likely < 0.5 and copies.height:
        by_luck = bdtrc(copies["copied"].to_numpy() - 1, copies["own"].to_numpy(), likely)
        count = int((by_luck < _FALSE_ALARM / copies.height).sum())
        yield Estimate(SECTION, "copied_participants", count, count, count, band=Band(None, 0))


def copied_day_rows(original: Cohort, release: Cohort, band: Band, runner: Runner) -> Iterator[Estimate]:
    """Yield the share of a participant's days that are in the release, among those that nobody else has.

    Strangers repeat some by chance. How many follows from how often two participants have the same day.

    References
    ----------
    Good (1953), The population frequencies of species and the estimation of population parameters.
    """
    copies, chance = _copies(original, release, 1, runner)
    if copies.is_empty():
        return
    shares, size = (
        (copies["copied"] / copies["own"]).to_numpy(),
        release.manifest.n_days / original.manifest.n_days,
    )
    # A small release can hold no more than its own days.
    room = max(min(size, 1) * (1 - chance), 1e-9)
    excess = ratio_of_sums(shares - chance, np.ones(len(shares)), scale="real").limits
    note = f"{shares.mean():.0%} of such days are in the release, and chance would put {chance:.0%} there."
    # Where most values recur anyway, a copy shows nothing.
    if chance < 0.5:
        yield estimate(
            SECTION,
            "copied_share",
            excess.through(lambda share: np.clip(share / room, -1, 1)),
            band=band,
            note=note,
        )


def _copies(original: Cohort, release: Cohort, length: int, runner: Runner) -> tuple[pl.DataFrame, float]:
    """Return each participant's count of runs that are their `own` alone, and of those that are `copied`.

    The second result is the chance that strangers repeat such a run.
    """
    signals = [name for name in original.daily_signals if name in release.daily_signals]
    real, released = (
        pl.concat(
            runner.map(partial(_runs, signals, length), cohort.joined_buckets, title="Seeking copied days")
        )
        for cohort in (original, release)
    )
    holders = real.select(pl.len().over("values")).to_series()
    own = real.filter(holders == 1).with_columns(pl.col("values").is_in(released["values"].implode()))
    expected = released.height / max(real.height, 1) * int((holders == 2).sum()) / max(own.height, 1)
    counts = own.group_by("participant", maintain_order=True).agg(own=pl.len(), copied=pl.sum("values"))
    return counts.cast({"own": pl.Int64, "copied": pl.Int64}), -math.expm1(-expected)


def _runs(signals: Sequence[str], length: int, bucket: Bucket) -> pl.DataFrame:
    """Return each `participant` with a hash of the `values` of each of their different runs of days."""
    columns = pl.selectors.by_name(signals).as_expr().cast(pl.Float32)
    day, participant = pl.struct(columns).hash(), pl.col("participant")
    run = pl.struct(day.shift(back).alias(str(back)) for back in range(length)).hash()
    days = bucket.daily().filter(pl.any_horizontal(columns.is_not_null()))
    runs = days.select("participant", values=run).filter(participant == participant.shift(length - 1))
    return runs.unique(maintain_order=True)
