"""How a day's steps and heart rate fall over its hours and minutes."""

from dataclasses import dataclass

import numpy as np

from wearaudit._arrays import Flags, Numbers
from wearaudit.simulation._days import SimulatedDays
from wearaudit.simulation._effects import Effects
from wearaudit.simulation._participants import SimulatedParticipants

AWAKE_BPM = 10.0
_HOURS = np.arange(24) + 0.5
_RHYTHM = 1 + sum(
    height * np.exp(-(((_HOURS - peak) / 1.5) ** 2))
    for peak, height in [(8.5, 0.5), (12.5, 0.6), (18.0, 0.8)]
)
_BOUT_MINUTES = 5
_WALKED_SHARE = 0.6
_LIGHT_ACTIVITY_SHARE = 0.25


@dataclass(frozen=True)
class Hours:
    """Arrays of people by days by 24 hours."""

    worn: Flags
    steps: Numbers
    idle_heart_rate: Numbers


def draw_hours(
    rng: np.random.Generator, participants: SimulatedParticipants, days: SimulatedDays, effects: Effects
) -> Hours:
    """Share each day's steps among its waking hours, and say when the device was on."""
    shape = days.steps.shape
    wake = np.clip(participants.wake_hour + days.weekend + 0.6 * rng.standard_normal(shape), 3, 12)
    since_waking = (_HOURS - wake[..., None]) % 24
    awake = since_waking < 24 - days.sleep_minutes[..., None] / 60
    weight = awake * _RHYTHM * np.exp(participants.habits[:, None, :])
    weight *= rng.standard_gamma(1.2, awake.shape)
    steps = days.steps[..., None] * weight / weight.sum(axis=-1, keepdims=True)

    off_hours = (rng.random(shape) < 0.5) * bool(effects.non_wear)
    off_hours = off_hours + effects.wear_hours_gap * participants.in_group
    taken_off = 19 + participants.charging_hour + 3 * rng.standard_normal(shape)
    worn = days.worn[..., None] & (days.night_worn[..., None] | awake)
    worn &= (_HOURS - taken_off[..., None]) % 24 >= off_hours[..., None]

    idle = days.resting_heart_rate[..., None] + AWAKE_BPM * awake
    idle += (1 + 2 * awake) * rng.standard_normal(awake.shape)
    return Hours(worn=worn, steps=np.minimum(steps, 7000).round(), idle_heart_rate=idle)


def draw_minute_steps(rng: np.random.Generator, participants: SimulatedParticipants, hours: Hours) -> Numbers:
    """Turn each hour's steps into bouts at the person's cadence, and pottering between them."""
    steps = hours.steps[..., None].astype(np.float32)
    cadence = participants.cadence[..., None, None].astype(np.float32)
    bouts = rng.random((*steps.shape[:-1], 60 // _BOUT_MINUTES), dtype=np.float32)
    walking = np.repeat(bouts < _WALKED_SHARE * steps / (60 * cadence), _BOUT_MINUTES, axis=-1)
    # One uniform draw serves both cases, since a minute is either walked or not.
    draws = rng.random(walking.shape, dtype=np.float32)
    most = 2 * (1 - _WALKED_SHARE) * steps / (60 * _LIGHT_ACTIVITY_SHARE)
    light = np.maximum(1 - draws / _LIGHT_ACTIVITY_SHARE, 0) * np.minimum(most, cadence)
    return np.asarray(np.rint(np.where(walking, cadence + 16 * (draws - 0.5), light)))


def heart_rate(
    rng: np.random.Generator, participants: SimulatedParticipants, hours: Hours, steps_a_minute: Numbers
) -> Numbers:
    """Return the heart rate for steps shaped people by days by hours by samples in an hour."""
    rate = steps_a_minute * participants.bpm_per_step[..., None, None].astype(np.float32)
    rate += hours.idle_heart_rate[..., None].astype(np.float32)
    rate += 6 * (rng.random(rate.shape, dtype=np.float32) - 0.5)
    return np.asarray(np.rint(np.clip(rate, 30, 200)))
