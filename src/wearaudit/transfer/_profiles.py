"""Signals by week of the year, by kind of day and by time of day: means of people's own means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from wearaudit._arrays import Codes, Numbers
from wearaudit.cohort import DAY_KEYS, DAY_SECONDS, RESTING, Bucket, Cohort
from wearaudit.config import Config
from wearaudit.features import day_grid, participant_rows, valid_days
from wearaudit.stats import Estimate, Support, estimate, ratio_of_sums
from wearaudit.transfer._scored import Keys
from wearaudit.transfer._study import EXCLUDED, screened

DAILY_PROFILES = (RESTING, "steps", "sleep_minutes")
_INTRADAY_PROFILES = ("heart_rate", "steps")
_WEEKS = 53
_SATURDAY = 6
_NO_INTERVAL = "From regional means, which say nothing of the spread between people."


@dataclass(frozen=True)
class ProfileTotals:
    """What some people contribute.

    Attributes
    ----------
    participants
        A row a person: their days, excluded days, days with each signal and mean resting heart rate.
    means
        By profile and signal: each person's mean at each position, or NaN.
    """

    participants: pl.DataFrame
    means: dict[tuple[str, str], Numbers]


def summarise(signals: Sequence[str], config: Config, bucket: Bucket) -> ProfileTotals:
    """Reduce one bucket."""
    names = bucket.participants()["participant"]
    daily = screened(bucket, signals, config)
    participant, n_participants = participant_rows(daily, names), len(names)
    counts = {"days": np.bincount(participant, minlength=n_participants)}
    counts["excluded"] = np.bincount(participant[daily[EXCLUDED].to_numpy()], minlength=n_participants)
    periods = {"level": (np.zeros_like(participant), 1)}
    if bucket.manifest.calendar:
        periods["season"] = daily["day"].cast(pl.Date).dt.week().to_numpy() - 1, _WEEKS
    if "weekday" in daily.columns:
        periods["weekend"] = (daily["weekday"] >= _SATURDAY).cast(pl.Int8).fill_null(2).to_numpy(), 3

    means, resting = {}, np.full(n_participants, np.nan)
    for signal in signals:
        values = daily[signal].to_numpy()
        present = ~np.isnan(values)
        whose, values = participant[present], values[present]
        counts[f"with {signal}"] = np.bincount(whose, minlength=n_participants)
        for profile, (when, width) in periods.items() if signal in DAILY_PROFILES else ():
            table = _means(whose * width + when[present], values, n_participants, width)
            if profile == "level" and signal == RESTING:
                resting = table[:, 0]
            means[profile, signal] = table[:, 1:2] - table[:, :1] if profile == "weekend" else table
    for signal in _INTRADAY_PROFILES:
        if bucket.manifest.intraday_signals.get(signal, DAY_SECONDS) <= 3600:
            means["clock", signal] = _by_clock(bucket, signal, names, config)
    return ProfileTotals(pl.DataFrame(counts | {RESTING: resting}, nan_to_null=True), means)


def _means(cell: Codes, values: Numbers, n_participants: int, width: int) -> Numbers:
    count = np.bincount(cell, minlength=n_participants * width)
    total = np.bincount(cell, values, minlength=n_participants * width)
    return np.asarray(total / np.where(count > 0, count, np.nan)).reshape(n_participants, width)


def _by_clock(bucket: Bucket, signal: str, names: pl.Series, config: Config) -> Numbers:
    """Return each person's mean in each slot of their worn days; a count is given per minute."""
    finest = max(60 * config.transfer.profile_minutes, bucket.manifest.intraday_signals[signal])
    seconds = next(width for width in range(finest, 3601) if 3600 % width == 0 and width % 60 == 0)
    grid = day_grid(bucket, signal, seconds=seconds)
    worn = grid.days.with_row_index().join(
        valid_days(bucket, signal, config.wear), on=DAY_KEYS, maintain_order="left"
    )
    values, width = grid.values[worn["index"].to_numpy()], DAY_SECONDS // seconds
    present = ~np.isnan(values)
    cell = participant_rows(worn, names)[:, None] * width + np.arange(width)
    means = _means(cell[present], values[present], len(names), width)
    return means * 60 / seconds if bucket.signal(signal).count else means


def profile_rows(
    profile: str, signal: str, means: Numbers, sets: Sequence[tuple[Keys, Codes]], study: str
) -> Iterator[Estimate]:
    """Yield the mean of each set of people at each position, with a t interval over people."""
    for (whose, participants), at in product(sets, range(means.shape[1])):
        values = means[participants, at]
        mean = ratio_of_sums(values, ~np.isnan(values), participants, scale="real")
        if mean.n_participants:
            # A plain daily mean goes by its signal's name, under which other analyses add it up too.
            quantity = signal if profile == "level" else f"{signal} by {profile}, {at}"
            mean = replace(mean, supports=(Support.of(mean.participants, quantity),))
            yield estimate(
                measured=mean, study=study, signal=signal, **_position(profile, at, means.shape[1]), **whose
            )


def _position(profile: str, at: int, width: int) -> Keys:
    section = {"section": "transfer.profiles"}
    if profile == "season":
        return section | {"metric": "weekly_mean", "condition": f"week {at + 1}", "position": at + 1}
    if profile == "clock":
        minute = at * 24 * 60 // width
        clock = f"{minute // 60:02}:{minute % 60:02}"
        return section | {"metric": "time_of_day_mean", "condition": clock, "position": minute / 60}
    return section | {"metric": "weekend_difference" if profile == "weekend" else "daily_mean"}


def regional_rows(cohort: Cohort) -> Iterator[Estimate]:
    """Yield the season and the weekend of a study that gives regional means, from its widest regions."""
    table = cohort.extra("regional_daily")
    table = table.filter(pl.col("level") == pl.col("level").min())
    for signal in (name for name in DAILY_PROFILES if name in table.columns):
        daily = table.drop_nulls(signal).group_by("date").agg(pl.col(signal).mean()).sort("date")
        if daily.is_empty():
            continue
        values, date = daily[signal].to_numpy(), daily["date"].dt
        weekend = _means((date.weekday() >= _SATURDAY).to_numpy().astype(np.intp), values, 1, 2)[0]
        tables = {
            "level": values.mean(keepdims=True),
            "season": _means(date.week().to_numpy() - 1, values, 1, _WEEKS)[0],
            "weekend": np.diff(weekend),
        }
        for profile, means in tables.items():
            for at in np.flatnonzero(~np.isnan(means)):
                keys: Keys = _position(profile, int(at), len(means)) | {
                    "study": cohort.name,
                    "signal": signal,
                }
                yield Estimate(value=float(means[at]), note=_NO_INTERVAL, **keys)
