"""The units that files state, and their size in ours."""

from typing import Literal

import polars as pl

from wearaudit.cohort import SIGNALS

StoredUnit = Literal["kg", "cm", "m", "kcal", "minutes", "count", "count/min", "ms", "%", "mg"]

_FACTORS: dict[StoredUnit, dict[str, float]] = {
    "kg": {"kg": 1, "g": 1e-3, "lb": 0.45359237, "st": 6.35029318},
    "cm": {"cm": 1, "mm": 0.1, "m": 100, "in": 2.54, "ft": 30.48},
    "m": {"m": 1, "km": 1000, "cm": 0.01, "mi": 1609.344, "yd": 0.9144, "ft": 0.3048},
    "kcal": {"kcal": 1, "Cal": 1, "kJ": 1 / 4.184},
    "minutes": {"min": 1, "s": 1 / 60, "ms": 1 / 60_000, "hr": 60},
    "count": {"count": 1},
    "count/min": {"count/min": 1, "count/s": 60},
    "ms": {"ms": 1, "s": 1000},
    "%": {"%": 1, "fraction": 100},
    "mg": {"mg": 1, "g": 1000, "m/s2": 1000 / 9.80665},
}
_QUANTITY_OF_UNIT: dict[str, StoredUnit] = {
    "min": "minutes",
    "m": "m",
    "kcal": "kcal",
    "ms": "ms",
    "%": "%",
    "mg": "mg",
    "steps": "count",
    "counts": "count",
    "bpm": "count/min",
    "breaths/min": "count/min",
}
# How people write units, in lower case.
_SPELLINGS = {
    "hr": "h hrs hour hours",
    "min": "mins minute minutes",
    "s": "sec secs second seconds",
    "ms": "millisecond milliseconds",
    "m": "meters metres",
    "km": "kilometers kilometres",
    "mi": "mile miles",
    "kJ": "kj",
    "%": "percent",
    "count": "counts n steps",
    "count/min": "bpm beats/min breaths/min 1/min rpm",
    "count/s": "hz 1/s",
    "m/s2": "m/s² m/s^2",
    "°c": "c celsius degc",
    "°f": "f fahrenheit degf",
}
_USUAL_SPELLING = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}


def _spelt(unit: str) -> str:
    return _USUAL_SPELLING.get(unit.strip().lower(), unit.strip().lower())


def is_unit_of(unit: str, ours: str) -> bool:
    """Tell whether values in a unit, however it is spelt, can be converted to a known signal's unit."""
    if ours in _QUANTITY_OF_UNIT:
        return _spelt(unit) in _FACTORS[_QUANTITY_OF_UNIT[ours]]
    return _spelt(unit) in (("°c", "°f") if ours == "°C" else (ours.lower(),))


def in_our_unit(value: pl.Expr, unit: str, signal: str) -> pl.Expr:
    """Convert a known signal from a unit that `is_unit_of` its own.

    Examples
    --------
    >>> pl.select(in_our_unit(pl.lit(7.5), "Hours", "sleep_minutes")).item()
    450.0
    """
    ours = SIGNALS[signal].unit
    if ours in _QUANTITY_OF_UNIT:
        return convert(value, _spelt(unit), _QUANTITY_OF_UNIT[ours])
    if _spelt(unit) == "°f":
        return (value - (0 if signal == "temperature_deviation" else 32)) / 1.8
    return value


def convert(value: pl.Expr, unit: pl.Expr | str, to: StoredUnit) -> pl.Expr:
    """Convert values from a named unit, or from each row's own. An unknown unit gives null.

    Examples
    --------
    >>> pl.select(convert(pl.lit(6), "ft", "cm")).item()
    182.88
    """
    factors = _FACTORS[to]
    if isinstance(unit, str):
        return value.cast(pl.Float64) * factors[unit]
    return value.cast(pl.Float64) * unit.replace_strict(
        list(factors), pl.Series(factors.values(), dtype=pl.Float64), default=None
    )


def body_mass_index(weight_kg: pl.Expr, height_cm: pl.Expr) -> pl.Expr:
    """Return kg/m² to one decimal, or null where the height or the weight cannot be a person's."""
    possible = weight_kg.is_between(15, 400) & height_cm.is_between(90, 250)
    return pl.when(possible).then((weight_kg / (height_cm / 100) ** 2).round(1))
