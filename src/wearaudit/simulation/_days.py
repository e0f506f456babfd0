"""What happens on each day: activity, the night's signals, illness and wear."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Flags, Numbers
from wearaudit.simulation._effects import Effects
from wearaudit.simulation._participants import LOG_STEPS_SPREAD, SimulatedParticipants

_EPISODE_DAYS = 6
_CARRY_OVER = 0.3
_HEART_SPREAD = 2.0
_SLEEP_SPREAD = 45.0
_MOST_STEPS = 60_000


@dataclass(frozen=True)
class SimulatedDays:
    """The days of a block of people, as arrays of people by days."""

    dates: NDArray[np.datetime64]
    weekend: Flags
    worn: Flags
    night_worn: Flags
    steps: Numbers
    resting_heart_rate: Numbers
    sleep_minutes: Numbers
    label: Flags
    asked: Flags


def _correlated(rng: np.random.Generator, shape: tuple[int, int], lag: Numbers | float) -> Numbers:
    """Draw unit-variance noise in which each day correlates by `lag` with the one before."""
    noise = rng.standard_normal(shape[::-1])
    carried = np.ravel(lag)
    fresh = np.sqrt(1 - carried**2)
    for day in range(1, shape[1]):
        noise[day] = carried * noise[day - 1] + fresh * noise[day]
    return noise.T


def _episodes(rng: np.random.Generator, shape: tuple[int, int], effects: Effects) -> Flags:
    """Mark ill days. Onsets before the first day count, so prevalence is level in time."""
    length = _EPISODE_DAYS if effects.traits else 1
    chance = 1 - (1 - effects.prevalence) ** (1 / length)
    onsets = rng.random((shape[0], shape[1] + length - 1)) < chance
    return np.asarray(np.any([onsets[:, k : k + shape[1]] for k in range(length)], axis=0))


def _distance_from_baseline(heart: Numbers) -> Numbers:
    """Return 0 where three nights sit on the baseline (days -21 to -12), and 1 far from it."""
    value = pl.col("value").fill_nan(None)
    baseline = value.shift(12)
    z = (value - baseline.rolling_mean(10, min_samples=6)) / baseline.rolling_std(10, min_samples=6)
    participant = np.repeat(np.arange(len(heart)), heart.shape[1])
    recent = pl.DataFrame({"participant": participant, "value": heart.ravel()}).select(
        z.fill_nan(None).rolling_mean(3, min_samples=1).over("participant").fill_null(0)
    )
    return np.asarray(1 - np.exp(-(recent.to_numpy().reshape(heart.shape) ** 2)))


def draw_days(
    rng: np.random.Generator,
    participants: SimulatedParticipants,
    dates: NDArray[np.datetime64],
    effects: Effects,
) -> SimulatedDays:
    """Live each person through the dates."""
    shape = (participants.table.height, len(dates))
    weekend = ~np.is_busday(dates)
    day_of_year = (dates - dates.astype("datetime64[Y]")).astype(float)
    summer = np.cos(2 * np.pi * (day_of_year - 196) / 365.25)
    memory = _CARRY_OVER * bool(effects.traits)

    ill = _episodes(rng, shape, effects)
    response = effects.illness_effect * ill
    carry_over = memory + effects.carry_over_gap * participants.in_group
    steady = participants.activity + LOG_STEPS_SPREAD * _correlated(rng, shape, carry_over)
    fresh = LOG_STEPS_SPREAD * np.hypot(1, effects.traits) * rng.standard_normal(shape)
    erratic = effects.erratic * participants.in_group
    steps = participants.typical_steps * np.exp(
        np.sqrt(1 - erratic) * steady
        + np.sqrt(erratic) * fresh
        - 0.6 * LOG_STEPS_SPREAD * response
        + participants.weekend_steps * weekend
        + 0.06 * summer
    )
    heart = participants.resting_heart_rate + 0.8 * weekend - 0.8 * summer
    heart += _HEART_SPREAD * (_correlated(rng, shape, memory) + response)
    sleep = participants.sleep_minutes + 25 * weekend - 8 * summer
    sleep += _SLEEP_SPREAD * (rng.standard_normal(shape) + 0.4 * response)

    worn = rng.random(shape) >= participants.non_wear
    night_worn = worn & (rng.random(shape) >= effects.non_wear)
    heart = np.clip(heart, 32, 130).round(1)

    unrelated = rng.random((shape[0], 1)) < effects.concept_shift
    label = np.where(unrelated, _episodes(rng, shape, effects), ill)
    # Drawn even when unused, so that planting a shift changes nothing else.
    draws = rng.random(shape)
    asked = np.ones(shape, dtype=bool)
    if effects.covariate_shift:
        asked = draws >= effects.covariate_shift * _distance_from_baseline(
            np.where(night_worn, heart, np.nan)
        )
    return SimulatedDays(
        dates=dates,
        weekend=weekend,
        worn=worn,
        night_worn=night_worn,
        steps=np.minimum(steps, _MOST_STEPS).round(),
        resting_heart_rate=heart,
        sleep_minutes=np.clip(sleep, 120, 780).round(),
        label=label,
        asked=asked,
    )
