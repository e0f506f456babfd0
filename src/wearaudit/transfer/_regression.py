"""Each person's mean resting heart rate, regressed on age, sex, ethnicity and study."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from wearaudit.cohort import RESTING
from wearaudit.populations import census_ethnicity, usual_label
from wearaudit.stats import (
    POOLED,
    UNKNOWN,
    Estimate,
    Row,
    Skipped,
    as_labels,
    groups_of,
    parse_band,
    parse_bands,
)
from wearaudit.transfer._scored import Flags, Floats, Keys

SECTION = "transfer.regression"
_REFERENCES = {"sex": "female", "ethnicity": "white"}
# An open band such as 65+ stands for an age this far beyond its edge.
_OPEN_BAND_YEARS = 5
# With more than this share of people in open or wider bands, a slope per year would rest on guessed ages.
_MOST_VAGUE, _WIDEST_BAND_YEARS = 0.25, 20
_IN_BAND = "_in_band"
_BANDED = f"Age bands stand for their middles, and open ones for {_OPEN_BAND_YEARS} years past their edge."


class _Term(NamedTuple):
    attribute: str | None
    group: str | None
    reference: str | None
    column: Floats


def regressors(people: Mapping[str, pl.Series], mean: pl.Series, kept: Flags) -> pl.DataFrame:
    """Return the kept people who have a mean resting heart rate, with the paper's categories.

    Age is in years, or stays text where its bands are too coarse for that.
    """
    columns = [mean.alias(RESTING)]
    in_band = pl.lit(False)
    for name, values in people.items():
        text = as_labels(values)
        labels = text.drop_nulls().unique().to_list()
        if name == "age":
            spans = parse_bands(label for label in labels if parse_band(label)) or {}
            narrow = [label for label, (low, high) in spans.items() if high - low <= _WIDEST_BAND_YEARS]
            if text.is_in(narrow).sum() < (1 - _MOST_VAGUE) * text.count():
                columns.append(text)
                continue
            years = {label: _middle(*span) for label, span in spans.items()}
            in_band = pl.lit(text.is_in([label for label, (low, high) in spans.items() if low < high]))
            columns.append(text.replace_strict(years, default=None, return_dtype=pl.Float64))
        elif name == "ethnicity" and "white" in map(census_ethnicity, labels):
            columns.append(
                text.replace_strict({label: census_ethnicity(label) for label in labels}, default=None)
            )
        else:
            columns.append(text.replace({label: usual_label(label) for label in labels}))
    table = pl.DataFrame(columns).with_columns(in_band.alias(_IN_BAND)).filter(kept).drop_nulls(RESTING)
    return table.select(name for name in table.columns if name in (RESTING, _IN_BAND) or table[name].count())


def _middle(low: float, high: float) -> float:
    if math.isinf(low) or math.isinf(high):
        return high - _OPEN_BAND_YEARS if math.isinf(low) else low + _OPEN_BAND_YEARS
    return (low + high) / 2


def regression_rows(tables: Mapping[str, pl.DataFrame], min_group: int) -> Iterator[Row]:
    """Yield the coefficients of each study, and of all together on the attributes that all record."""
    for name, table in tables.items():
        if table.width > 2:
            yield from _coefficients(table, min_group, {"section": SECTION, "study": name})
        else:
            reason = "The study records no age, sex or ethnicity to explain resting heart rate by."
            yield Skipped(SECTION, reason, "Add those columns to its participants table.", name)
    tables = {name: table for name, table in tables.items() if table.height >= min_group}
    if len(tables) > 1:
        shared = [
            name for name in next(iter(tables.values())).columns if all(name in t for t in tables.values())
        ]
        if "ethnicity" in shared and not set.intersection(
            *(set(t["ethnicity"].drop_nulls()) for t in tables.values())
        ):
            # Categories that no two studies share would stand in for the study, and hide its term.
            shared.remove("ethnicity")
        if "age" in shared and not all(map(_in_years, tables.values())):
            shared.remove("age")
        together = pl.concat(table.select(*shared, study=pl.lit(name)) for name, table in tables.items())
        yield from _coefficients(together, min_group, {"section": SECTION, "condition": "pooled"})


def _in_years(table: pl.DataFrame) -> bool:
    return table.schema.get("age") == pl.Float64


def _coefficients(table: pl.DataFrame, min_group: int, keys: Keys) -> Iterator[Row]:
    if _in_years(table):
        table = table.drop_nulls("age")
    notes = {"age": _BANDED} if table[_IN_BAND].any() else {}
    table = table.drop(_IN_BAND)
    terms = [_Term(None, None, None, np.ones(table.height))]
    for name in table.columns[1:]:
        terms += (
            [_Term(name, None, None, table[name].to_numpy())]
            if name == "age" and _in_years(table)
            else _dummies(table[name], min_group)
        )
    if table.height <= len(terms):
        yield Skipped(SECTION, "There are no more people than coefficients.", study=keys.get("study"))
        return
    values, errors, freedom = least_squares(
        np.column_stack([t.column for t in terms]), table[RESTING].to_numpy()
    )
    for term, value, error in zip(terms, values, errors, strict=True):
        margin = stdtrit(freedom, 0.975) * error
        yield Estimate(
            metric="coefficient" if term.group else "age_coefficient" if term.attribute else "intercept",
            value=float(value),
            low=float(value - margin),
            high=float(value + margin),
            n_participants=int(term.column.sum()) if term.group else table.height,
            signal=RESTING,
            attribute=term.attribute,
            group=term.group,
            reference=term.reference,
            p_value=float(2 * stdtr(freedom, -abs(value / error))) if error > 0 else None,
            note="It cannot be told apart from the other terms."
            if np.isnan(value)
            else notes.get(term.attribute or ""),
            **keys,
        )


def _dummies(values: pl.Series, min_group: int) -> list[_Term]:
    groups = values if values.name == "study" else groups_of(values, min_group=min_group)
    names, counts = groups.alias("group").value_counts().sort("count", "group")
    if (counts < min_group).any():
        # A term of their own would take a few people out of the others' mean, and so give theirs away.
        merged = names.filter((counts < min_group) | (counts.cum_sum() - counts < min_group))
        groups = groups.set(groups.is_in(merged.implode()), POOLED)
    sizes = dict(groups.value_counts(name="").sort(groups.name).iter_rows())
    usual = _REFERENCES.get(values.name)
    reference = max(
        sizes, key=lambda name: (name == usual, name not in (UNKNOWN, POOLED), sizes[name]), default=None
    )
    return [
        _Term(values.name, name, reference, (groups == name).cast(pl.Float64).to_numpy())
        for name in sizes
        if name != reference
    ]


def least_squares(design: Floats, response: Floats) -> tuple[Floats, Floats, int]:
    """Return coefficients, their standard errors and the residual degrees of freedom.

    A coefficient that the design cannot identify is NaN, where a pseudo-inverse alone would make one up.
    """
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    kept = singular > singular[0] * 1e-10
    inverse = right[kept].T / singular[kept]
    values = inverse @ (left[:, kept].T @ response)
    freedom = len(response) - int(kept.sum())
    residual = response - design @ values
    errors = np.sqrt(residual @ residual / freedom * (inverse**2).sum(axis=1))
    identified = (right[~kept] ** 2).sum(axis=0) < 1e-12
    return np.where(identified, values, np.nan), np.where(identified, errors, np.nan), freedom
