"""Turning an attribute's values into groups that are large enough to name."""

from __future__ import annotations

import bisect
import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from wearaudit.stats._bands import CUSTOMARY_CUTS, Span, band_labels, default_cuts, parse_band, parse_bands

UNKNOWN = "unknown"
POOLED = "other (pooled)"
# Numbers with no more distinct values than this are codes, as are whole ones under these names.
_MOST_CODES = 12
_CODE_NAMES = r"(^|[ _.])(id|code|site|cent(er|re)|clinic|hospital|region|state|country|ethnicity|race)$"


def groups_of(
    values: pl.Series,
    *,
    min_group: int,
    cuts: Sequence[float] | None = None,
    participants: pl.Series | None = None,
    codes: bool = False,
) -> pl.Series:
    """Return each person's group, as text.

    Measurements are put in bands, and a study's own bands are kept with exact values folded into
    them. Missing values form the group ``unknown``. Labels held by fewer than ``min_group``
    people become ``other (pooled)``.

    Parameters
    ----------
    values
        One value a person. The series is named after the attribute.
    min_group
        The fewest people whose label may be shown.
    cuts
        Where bands start. A cut that falls inside one of the study's own bands is left out; see
        :func:`usable_cuts`.
    participants
        Whose each value is, when a person has several.
    codes
        Each number is a group of its own, however many there are.

    Examples
    --------
    >>> ages = pl.Series("age", [23, 41, 70, None])
    >>> groups_of(ages, min_group=1, cuts=[65]).to_list()
    ['<65', '<65', '65+', 'unknown']
    """
    cuts = usable_cuts(values, cuts or ())
    text = as_labels(values)
    known = text.drop_nulls().unique()
    numbers = text.cast(pl.Float64, strict=False)
    banded = bool(cuts)
    if len(known) and numbers.null_count() == text.null_count():
        finite = numbers.filter(numbers.is_finite()).to_numpy()
        whole = bool((finite == np.round(finite)).all())
        customary = values.name.lower() in CUSTOMARY_CUTS and len(known) > 2 and (finite > 15).any()
        coded = codes or (whole and re.search(_CODE_NAMES, values.name.lower()))
        if not cuts and not coded and len(finite) and (len(known) > _MOST_CODES or customary):
            cuts = default_cuts(values.name, finite, min_group=min_group)
        if banded := bool(cuts):
            names = pl.Series(band_labels(cuts, whole=whole or values.name.lower() == "age"))
            at = np.searchsorted(cuts, numbers.fill_null(0).to_numpy(), side="right")
            text = names.gather(at).set(~numbers.is_finite().fill_null(False), None)
    elif len(known) and (spans := parse_bands(known)):
        text = text.replace(_recut(spans, cuts) if cuts else _fold(spans, text, min_group))
    groups = text.fill_null(UNKNOWN).alias(values.name)
    # A band that we drew says nothing about who is in it, so it keeps its name however small.
    return groups if banded else _pool(groups, participants, min_group)


def usable_cuts(values: pl.Series, cuts: Iterable[float]) -> list[float]:
    """Return those of ``cuts`` that put each person on one side, given the study's own bands.

    Examples
    --------
    >>> usable_cuts(pl.Series(["<30", ">=30"]), [30, 65])
    [30.0]
    """
    wanted = sorted({float(cut) for cut in cuts})
    if not wanted or values.dtype.is_numeric():
        return wanted
    spans = parse_bands(as_labels(values).drop_nulls().unique())
    if not spans:
        return []
    return [cut for cut in wanted if not any(low < cut < high for low, high in spans.values())]


def as_labels(values: pl.Series) -> pl.Series:
    """Return values as trimmed text, with 1.0 as ``1`` and every kind of blank as null."""
    if values.dtype.is_float():
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if values.dtype.is_integer():
        return values.cast(pl.String)
    text = values.cast(pl.String).str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(["", UNKNOWN]).fill_null(False), None)


def in_display_order(groups: Iterable[str]) -> list[str]:
    """Sort groups: bands by their numbers, then names, then the pooled and the unknown."""
    last = (math.inf, math.inf)
    return sorted(groups, key=lambda name: (name == UNKNOWN, name == POOLED, parse_band(name) or last, name))


def _recut(spans: dict[str, Span], cuts: list[float]) -> dict[str, str]:
    whole = all(math.isinf(end) or end == round(end) for span in spans.values() for end in span)
    names = band_labels(cuts, whole=whole)
    return {label: names[bisect.bisect_right(cuts, low)] for label, (low, _) in spans.items()}


def _fold(spans: dict[str, Span], text: pl.Series, min_group: int) -> dict[str, str]:
    """Send exact values, and rare bands, to the narrowest band that holds them."""
    bands = {label: span for label, span in spans.items() if span[0] < span[1]}
    narrowest = sorted(bands, key=lambda label: (-bands[label][0], bands[label][1], label))
    edges = sorted({end for span in bands.values() for end in span if math.isfinite(end)})
    if not edges:
        return {}
    gaps = _recut(spans, edges)
    sizes = dict(text.value_counts(name="").iter_rows())
    folded = {}
    for label, (low, high) in spans.items():
        holders = (
            other
            for other in narrowest
            if other != label and bands[other][0] <= low < bands[other][1] >= high
        )
        if label not in bands:
            folded[label] = next(holders, gaps[label])
        elif sizes[label] < min_group:
            folded[label] = next(holders, label)
    return {label: folded.get(home, home) for label, home in folded.items()}


def _pool(groups: pl.Series, participants: pl.Series | None, min_group: int) -> pl.Series:
    held = groups.alias("group")
    if participants is not None:
        held = pl.DataFrame({"group": held, "participant": participants}).unique()["group"]
    rare = [name for name, size in held.value_counts().iter_rows() if size < min_group and name != UNKNOWN]
    return groups.set(groups.is_in(rare), POOLED) if rare else groups
