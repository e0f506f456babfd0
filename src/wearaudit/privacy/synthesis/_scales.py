"""What is assumed of each signal before any data is read. It is public, and the same for every study.

These are round figures for adults. They set the first bounds, and an estimate leans on them only as far as
its noise requires.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SignalScale:
    """A signal's usual mean, and its standard deviations between people and between one person's days.

    Attributes
    ----------
    importance
        Its claim on the privacy budget. The first signal of a release has a claim of 1, whatever it is.
    decimals
        The decimal places of a written value.
    """

    mean: float
    between: float
    within: float
    importance: float = 0.12
    decimals: int = 0

    @classmethod
    def of_range(cls, low: float, high: float) -> "SignalScale":
        """Return the scale of a signal of which only the range is known."""
        width = high - low
        return cls((low + high) / 2, width / 6, width / 6, decimals=max(3 - int(np.log10(width)), 0))


# In the order in which a study that cannot afford them all takes them.
SCALES = {
    "steps": SignalScale(7500, 3000, 3500, 0.3),
    "actigraph_counts": SignalScale(260_000, 130_000, 110_000, 0.3),
    "actigraph_wrist_counts": SignalScale(1_300_000, 450_000, 350_000, 0.3),
    "actiwatch_counts": SignalScale(250_000, 100_000, 70_000, 0.3),
    "acceleration": SignalScale(30, 9, 9, 0.3, decimals=1),
    "resting_heart_rate": SignalScale(65, 8, 2.5, 0.3, decimals=1),
    "sleep_minutes": SignalScale(420, 45, 75, 0.3),
    "heart_rate": SignalScale(78, 8, 6, decimals=1),
    "calories": SignalScale(2300, 500, 400),
    "lightly_active_minutes": SignalScale(200, 70, 80),
    "hrv_rmssd": SignalScale(40, 18, 9, decimals=1),
    "very_active_minutes": SignalScale(20, 18, 22),
    "moderately_active_minutes": SignalScale(18, 13, 20),
    "sedentary_minutes": SignalScale(850, 200, 200),
    "respiratory_rate": SignalScale(15, 2, 1, decimals=1),
    "skin_temperature": SignalScale(33.5, 1, 0.7, decimals=2),
    "oxygen_saturation": SignalScale(96, 1.2, 1, decimals=1),
    "sleep_efficiency": SignalScale(90, 5, 4, decimals=1),
    "in_bed_minutes": SignalScale(470, 50, 85),
    "distance_meters": SignalScale(5500, 2300, 2600),
    "active_calories": SignalScale(600, 300, 300),
    "hrv_sdnn": SignalScale(50, 20, 12, decimals=1),
    "temperature_deviation": SignalScale(0, 0.15, 0.35, decimals=2),
    "main_sleep_minutes": SignalScale(410, 45, 70),
    "deep_sleep_minutes": SignalScale(70, 18, 22),
    "rem_sleep_minutes": SignalScale(90, 20, 28),
    "body_temperature": SignalScale(36.8, 0.4, 0.4, decimals=2),
    "systolic_pressure": SignalScale(122, 14, 9),
    "diastolic_pressure": SignalScale(72, 10, 7),
    "mean_pressure": SignalScale(88, 11, 7),
    "coma_scale": SignalScale(13, 2.5, 1.5),
    "blood_ph": SignalScale(7.4, 0.05, 0.04, decimals=2),
}

# Signals that measure much the same thing: +1 rises with it, and -1 falls.
_FAMILIES = (
    {
        "steps": 1,
        "distance_meters": 1,
        "calories": 1,
        "active_calories": 1,
        "lightly_active_minutes": 1,
        "moderately_active_minutes": 1,
        "very_active_minutes": 1,
        "heart_rate": 1,
        "sedentary_minutes": -1,
    },
    dict.fromkeys(
        ("sleep_minutes", "main_sleep_minutes", "in_bed_minutes", "deep_sleep_minutes", "rem_sleep_minutes"),
        1,
    ),
)


def usual_correlation(one: str, other: str) -> float:
    """Return the correlation that is assumed between two signals on one person's days."""
    return sum(0.5 * family.get(one, 0) * family.get(other, 0) for family in _FAMILIES)


# From 0 at night to 1 by day, for someone who rises at about 7:30 and retires at about 22:30.
_HOUR = np.arange(24) + 0.5
AWAKE = 1 / (1 + np.exp(7.5 - _HOUR)) / (1 + np.exp(_HOUR - 22.5))

# The edges of the bands of a numeric attribute: for most studies, and for those that can afford more.
BANDS = {
    "age": ((2, 18, 30, 45, 65, 85), (2, 6, 12, 18, *range(25, 95, 5))),
    "bmi": ((15, 18.5, 25, 30, 42), (15, 18.5, 20, 22.5, 25, 27.5, 30, 32.5, 35, 40, 50)),
}
