"""Reading a population: one that ships with the package, or the user's own table."""

import tomllib
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

import polars as pl

from wearaudit.errors import InputError
from wearaudit.groups import OTHER, SEXES, as_labels, parse_bands, usual_attribute, usual_label
from wearaudit.populations._population import Figures, Population, Pyramid

_BUILT_IN = ("us", "world")
_WHOLE = {"share": 1.0, "percent": 100.0, "count": None}
# Published shares are rounded, so they add up to a little more or less than the whole.
_ROUNDING = 0.02
_OLDEST = 110.0
_MOST_ROWS = 2_000
_LAYOUTS = (
    "attribute, group and one of share, percent or count; or age (or age_from, age_to), female and male"
)


def reference_populations(setting: str | None) -> list[Population]:
    """Return the population that the configuration names, or else the US and the world."""
    return [load_population(name) for name in (_BUILT_IN if setting is None else (setting,))]


def load_population(source: str | Path) -> Population:
    """Return ``"us"``, ``"world"``, or the population in a table.

    A table has the columns ``attribute``, ``group`` and one of ``share``, ``percent`` or ``count``.
    An age pyramid has ``female``, ``male`` and either ``age`` or ``age_from`` and ``age_to``.

    Examples
    --------
    >>> round(load_population("us").pyramid.count(0, 200, "female"))
    166582199
    """
    if isinstance(source, str) and source.lower() in _BUILT_IN:
        return _built_in(source.lower())
    from wearaudit.tables import read_table

    path = Path(source)
    if not path.is_file():
        raise InputError(f"The population '{source}' is neither us, world nor a file.")
    table = read_table(path).rename(lambda name: name.strip().lower())
    if not 0 < table.height <= _MOST_ROWS:
        raise InputError(f"The population '{path.name}' has {table.height} rows; it needs 1 to {_MOST_ROWS}.")
    columns = set(table.columns)
    unit = next((unit for unit in _WHOLE if unit in columns), None)
    if {"attribute", "group"} <= columns and unit:
        return Population(path.stem, figures=_figures(table, unit, path.name))
    if set(SEXES) <= columns and {"age", "age_from"} & columns:
        return Population(path.stem, _pyramid(table, path.name))
    raise InputError(
        f"The population '{path.name}' has the columns {', '.join(table.columns)}. It needs {_LAYOUTS}."
    )


def _built_in(name: str) -> Population:
    given = tomllib.loads(files("wearaudit.populations").joinpath(f"{name}.toml").read_text(encoding="utf-8"))
    ages = given["ages"]
    edges = (*range(0, len(ages["female"]) * ages["years"], ages["years"]), _OLDEST)
    pyramid = Pyramid(edges, {sex: tuple(ages[sex]) for sex in SEXES}, ages["source"])
    figures = {attribute: Figures(**entry) for attribute, entry in given.get("figures", {}).items()}
    return Population(name, pyramid, figures)


def _numbers(table: pl.DataFrame, column: str, file: str) -> list[float]:
    numbers = table[column].cast(pl.Float64, strict=False)
    if not (numbers.is_finite() & (numbers >= 0)).fill_null(False).all():
        raise InputError(f"In the population '{file}', every '{column}' must be a number from 0.")
    return numbers.to_list()


def _pyramid(table: pl.DataFrame, file: str) -> Pyramid:
    starts = _numbers(table, "age_from" if "age_from" in table.columns else "age", file)
    if any(later <= earlier for earlier, later in pairwise(starts)):
        raise InputError(f"In the population '{file}', the ages must rise from row to row.")
    last = table["age_to"].cast(pl.Float64, strict=False)[-1] if "age_to" in table.columns else None
    end = max(_OLDEST if last is None else last + 1, starts[-1] + 1)
    return Pyramid((*starts, end), {sex: tuple(_numbers(table, sex, file)) for sex in SEXES}, file)


def _figures(table: pl.DataFrame, unit: str, file: str) -> dict[str, Figures]:
    sizes: dict[str, dict[str, float]] = {}
    rows = zip(
        as_labels(table["attribute"]), as_labels(table["group"]), _numbers(table, unit, file), strict=True
    )
    for attribute, group, size in rows:
        if attribute is None or group is None:
            raise InputError(f"In the population '{file}', a row lacks its attribute or group.")
        groups = sizes.setdefault(usual_attribute(attribute), {})
        if usual_label(group) in map(usual_label, groups):
            raise InputError(f"The population '{file}' gives {attribute} '{group}' twice. Keep one row.")
        groups[group] = size
    return {name: Figures(_completed(name, groups, unit, file), file) for name, groups in sizes.items()}


def _completed(attribute: str, sizes: dict[str, float], unit: str, file: str) -> dict[str, float]:
    """Add the group that the listed shares leave, where it is plain what that group is."""
    where = f"In the population '{file}',"
    total = sum(sizes.values())
    whole = _WHOLE[unit] or total
    bands = sorted((parse_bands(sizes) or {}).values())
    if any(later[0] < earlier[1] for earlier, later in pairwise(bands)):
        raise InputError(f"{where} the bands of {attribute} overlap. Give each value one band.")
    short = total < whole * (1 - _ROUNDING)
    if (
        not total
        or total > whole * (1 + _ROUNDING)
        or (short and bands and list(sizes) not in (["0"], ["1"]))
    ):
        raise InputError(
            f"{where} the {unit} of {attribute} adds up to {total:g}. "
            "A share adds up to 1 and a percent to 100; a count may be any positive size."
        )
    if not short:
        return sizes
    opposites = {"yes": "no", "no": "yes", "female": "male", "male": "female"}
    rest = opposites.get(usual_label(next(iter(sizes))), OTHER) if len(sizes) == 1 else OTHER
    rest = next((group for group in sizes if usual_label(group) == rest), rest)
    return sizes | {rest: sizes.get(rest, 0.0) + whole - total}
