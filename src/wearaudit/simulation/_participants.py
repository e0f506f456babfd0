"""Who takes part: attributes and personal traits."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Flags, Numbers
from wearaudit.errors import InputError
from wearaudit.populations import ADULTS, Pyramid, load_population
from wearaudit.simulation._effects import Effects

_Distribution = tuple[NDArray[Any], Numbers]

_OLDER_SHARE = 0.3
# The three bands of the reference figures, closed at both ends.
_BMI_TENTHS = ((180, 250), (250, 300), (300, 430))
# Between people, and again between one person's days.
LOG_STEPS_SPREAD = 0.35


@cache
def _adults() -> dict[str, _Distribution]:
    """Return the values of each attribute, and their weights among US adults."""
    us = load_population("us")
    pyramid = cast(Pyramid, us.pyramid)
    weights: dict[str, Mapping[Any, float]] = {
        "sex": {sex: pyramid.count(*ADULTS, sex) for sex in ("female", "male")},
        "age": {age: pyramid.count(age, age + 1) for age in range(18, 100)},
        "ethnicity": {name.title(): size for name, size in us.figures["ethnicity"].shares.items()},
        "bmi": {
            tenths / 10: share / (high - low)
            for share, (low, high) in zip(us.figures["bmi"].shares.values(), _BMI_TENTHS, strict=True)
            for tenths in range(low, high)
        },
        "diabetes": us.figures["diabetes"].shares,
        "hypertension": us.figures["hypertension"].shares,
    }
    return {name: (np.array(list(sizes)), np.array(list(sizes.values()))) for name, sizes in weights.items()}


@dataclass(frozen=True)
class SimulatedParticipants:
    """A block of people. Every array has one row a person and broadcasts over days."""

    table: pl.DataFrame
    in_group: Flags
    typical_steps: Numbers
    activity: Numbers
    weekend_steps: Numbers
    resting_heart_rate: Numbers
    sleep_minutes: Numbers
    non_wear: Numbers
    wake_hour: Numbers
    habits: Numbers
    cadence: Numbers
    bpm_per_step: Numbers
    charging_hour: Numbers


def _members(values: NDArray[Any], value: str | float) -> Flags:
    return np.asarray(values == value if isinstance(value, str) else values >= value)


def check_group(effects: Effects) -> None:
    """Refuse a group that would hold nobody or everybody."""
    attribute, value = effects.group
    if attribute not in _adults():
        raise InputError(f"group names {attribute!r}. Choose from {', '.join(_adults())}.")
    values = _adults()[attribute][0]
    if values.dtype.kind == "U":
        if value not in values.tolist():
            raise InputError(f"group gives {attribute} {value!r}. Choose from {', '.join(values)}.")
    elif isinstance(value, str) or not values[0] < value <= values[-1]:
        raise InputError(
            f"group gives {attribute} {value!r}. Give a number above {values[0]} and up to {values[-1]}."
        )


def draw_participants(rng: np.random.Generator, names: list[str], effects: Effects) -> SimulatedParticipants:
    """Enrol one person for each name."""
    n_participants = len(names)
    attribute, value = effects.group
    columns = {}
    for name, (values, weights) in _adults().items():
        odds = weights
        if name == attribute:
            odds = weights * np.where(_members(values, value), effects.sampling_ratio, 1)
        columns[name] = rng.choice(values, n_participants, p=odds / odds.sum())[:, None]
    in_group = _members(columns[attribute], value)
    older = rng.random((n_participants, 1)) < _OLDER_SHARE + effects.device_gap * in_group
    columns["device"] = np.where(older, "tracker 1", "tracker 2")

    def trait(spread: float, width: int = 1) -> Numbers:
        return effects.traits * spread * rng.standard_normal((n_participants, width))

    demography = effects.female_bpm * (columns["sex"] == "female")
    demography = demography + effects.bpm_per_decade * (columns["age"] - 48) / 10
    recorded = np.where(in_group, effects.activity_ratio, 1) * (1 - effects.undercount * older)
    heart = 62 + effects.study_bpm + bool(effects.traits) * demography + trait(6)
    missed = np.minimum(effects.non_wear * np.exp(trait(0.6) - (0.6 * effects.traits) ** 2 / 2), 0.9)
    return SimulatedParticipants(
        table=pl.DataFrame({"participant": names} | {k: v[:, 0] for k, v in columns.items()}),
        in_group=in_group,
        typical_steps=7000 * recorded,
        activity=trait(LOG_STEPS_SPREAD),
        weekend_steps=-0.12 + trait(0.12),
        resting_heart_rate=np.clip(heart, 40, 105),
        sleep_minutes=430 + trait(35),
        non_wear=1 - (1 - missed) * (1 - effects.wear_gap * in_group),
        wake_hour=7 + trait(0.7),
        habits=trait(0.3, 24),
        cadence=np.clip(105 + trait(7), 70, 140),
        bpm_per_step=0.35 * np.exp(trait(0.15)),
        charging_hour=trait(5),
    )
