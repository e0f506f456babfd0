"""The signals that wearaudit knows, with their units and possible values."""

from dataclasses import dataclass
from math import inf

RESTING = "resting_heart_rate"


@dataclass(frozen=True)
class Signal:
    """What is known of a signal.

    Attributes
    ----------
    low, high
        The possible values of a day, inclusive. A value beyond them is removed and counted.
    count
        Readings add up over time, as steps do. Other signals are levels, and are averaged.
    nightly
        A day's value describes the night before it, so it is known on waking.
    per_minute, per_hour
        For counts, the most that a person can reach in that time.
    zero_is_unworn
        A device that is worn records some of it every day, so a daily value of zero is removed and counted.
    """

    unit: str
    low: float = -inf
    high: float = inf
    count: bool = False
    nightly: bool = False
    per_minute: float = inf
    per_hour: float = inf
    zero_is_unworn: bool = False


_ACTIVITY = Signal("counts", 0, count=True, zero_is_unworn=True)
# Counts depend on the make and on where it is worn, so no two of these may be compared as one signal.
_COUNTS_BY_MAKE = (
    *(f"actigraph{place}_counts" for place in ("", "_wrist", "_ankle", "_thigh")),
    "actiwatch_counts",
    *(f"actical{place}_counts" for place in ("", "_wrist", "_ankle", "_thigh")),
    "empatica_counts",
)

SIGNALS: dict[str, Signal] = {
    "steps": Signal("steps", 0, 150_000, count=True, per_minute=300, per_hour=15_000),
    "activity": _ACTIVITY,
    **dict.fromkeys(_COUNTS_BY_MAKE, _ACTIVITY),
    "acceleration": Signal("mg", 0, 8_000, zero_is_unworn=True),
    "distance_meters": Signal("m", 0, 500_000, count=True),
    "calories": Signal("kcal", 0, 20_000, count=True),
    "active_calories": Signal("kcal", 0, 20_000, count=True),
    "sedentary_minutes": Signal("min", 0, 1_500, count=True),
    "lightly_active_minutes": Signal("min", 0, 1_500, count=True),
    "moderately_active_minutes": Signal("min", 0, 1_500, count=True),
    "very_active_minutes": Signal("min", 0, 1_500, count=True),
    "wear_minutes": Signal("min", 0, 1_500, count=True),
    "nonwear_minutes": Signal("min", 0, 1_500, count=True),
    "heart_rate": Signal("bpm", 20, 250),
    "resting_heart_rate": Signal("bpm", 20, 200, nightly=True),
    "hrv_rmssd": Signal("ms", 1, 500, nightly=True),
    "hrv_sdnn": Signal("ms", 1, 500),
    "respiratory_rate": Signal("breaths/min", 3, 70, nightly=True),
    "oxygen_saturation": Signal("%", 50, 100, nightly=True),
    "skin_temperature": Signal("°C", 15, 45, nightly=True),
    "temperature_deviation": Signal("°C", -10, 10, nightly=True),
    "body_temperature": Signal("°C", 25, 45),
    "systolic_pressure": Signal("mmHg", 20, 300),
    "diastolic_pressure": Signal("mmHg", 5, 250),
    "mean_pressure": Signal("mmHg", 10, 280),
    "coma_scale": Signal("points", 3, 15),
    "blood_ph": Signal("pH", 6.3, 8.4),
    "sleep_minutes": Signal("min", 0, 1_500, count=True, nightly=True),
    "main_sleep_minutes": Signal("min", 0, 1_500, count=True, nightly=True),
    "in_bed_minutes": Signal("min", 0, 1_500, count=True, nightly=True),
    "deep_sleep_minutes": Signal("min", 0, 1_500, count=True, nightly=True),
    "rem_sleep_minutes": Signal("min", 0, 1_500, count=True, nightly=True),
    "sleep_efficiency": Signal("%", 0, 100, nightly=True),
}

#: The signals that say how much a person moved, in order of preference.
MOVEMENT = ("steps", "activity", *_COUNTS_BY_MAKE, "acceleration")

_UNKNOWN = Signal("")


def signal_of(name: str) -> Signal:
    """Return what is known of a signal. An unknown one is a level without limits."""
    return SIGNALS.get(name, _UNKNOWN)
