"""Bands of a numeric attribute: reading their labels, writing them, and choosing cuts."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from wearaudit._arrays import Floats

Span = tuple[float, float]

CUSTOMARY_CUTS = {"age": (30.0, 45.0, 65.0), "bmi": (18.5, 25.0, 30.0)}
_NUMBER = r"(-?\d{1,15}(?:\.\d{1,15})?)"
_YEARS = re.compile(r"(?<=[\d+]) ?(?:years?|yrs?)(?: old)?\b")
_EXACT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?")
_OPEN = re.compile(rf"(<=|>=|<|>|≤|≥|under|over) ?{_NUMBER}")
_UPWARDS = re.compile(rf"{_NUMBER} ?(?:\+|(?:and|or) (?:over|older|above|more))")
_CLOSED = re.compile(rf"{_NUMBER} ?(?:-|\u2013|to) ?{_NUMBER}")
_HALF_OPEN = re.compile(rf"\[{_NUMBER} ?[,-] ?{_NUMBER}\)")


def parse_band(label: str) -> Span | None:
    """Return the numbers that a label covers, from the first up to but not including the second.

    An exact value gives that value twice, and any other text gives None. A stated upper end
    covers its last digit: someone aged 39.5 is in ``30-39``.

    Examples
    --------
    >>> parse_band("30-39"), parse_band("<30"), parse_band("65+ years"), parse_band("21.0")
    ((30.0, 40.0), (-inf, 30.0), (65.0, inf), (21.0, 21.0))
    """
    text = _YEARS.sub("", label.strip().lower())
    if _EXACT.fullmatch(text):
        return float(text), float(text)
    if match := _OPEN.fullmatch(text):
        sign, number = match.groups()
        edge = _after(number) if sign in {"<=", "≤", ">", "over"} else float(number)
        return (-math.inf, edge) if sign in {"<", "<=", "≤", "under"} else (edge, math.inf)
    if match := _UPWARDS.fullmatch(text):
        return float(match[1]), math.inf
    if (match := _CLOSED.fullmatch(text)) and float(match[1]) <= float(match[2]):
        return float(match[1]), _after(match[2])
    if match := _HALF_OPEN.fullmatch(text):
        return float(match[1]), float(match[2])
    return None


def _after(number: str) -> float:
    decimals = len(number.partition(".")[2])
    return round(float(number) + 10.0**-decimals, decimals)


def parse_bands(labels: Iterable[str]) -> dict[str, Span] | None:
    """Return the span of every label, or None if one of them is neither a number nor a band."""
    spans = {}
    for label in labels:
        if (span := parse_band(label)) is None:
            return None
        spans[label] = span
    # In "20-30, 30-40" the shared end belongs to the later band.
    starts = {low for low, high in spans.values() if low < high}
    for label, (low, high) in spans.items():
        if (match := _CLOSED.fullmatch(_YEARS.sub("", label.lower()))) and low < float(match[2]) in starts:
            high = float(match[2])
        spans[label] = low, high
    return spans


def band_labels(cuts: Sequence[float], *, whole: bool) -> list[str]:
    """Name the bands that ascending cuts make; ``whole`` says that all values are integers.

    Examples
    --------
    >>> band_labels([30, 65], whole=True), band_labels([18.5, 25], whole=False)
    (['<30', '30-64', '65+'], ['<18.5', '18.5-24.9', '25+'])
    """
    texts = [np.format_float_positional(float(cut) + 0.0, trim="-") for cut in cuts]
    decimals = max(0 if whole else 1, *(len(text.partition(".")[2]) for text in texts))
    inner = []
    for text, (low, high) in zip(texts, pairwise(cuts), strict=False):
        last = round(high - 10.0**-decimals, decimals)
        joint = " to " if low < 0 else "-"
        inner.append(text if whole and last == low else f"{text}{joint}{last:.{decimals}f}")
    return [f"<{texts[0]}", *inner, f"{texts[-1]}+"]


def default_cuts(name: str, values: Floats, *, min_group: int) -> list[float]:
    """Return customary cuts for age and BMI, else round quartiles, leaving no band too small."""
    ordered = np.sort(values)
    for cuts in (CUSTOMARY_CUTS.get(name.lower(), ()), _round_quartiles(ordered)):
        kept, used = [], 0
        for cut in cuts:
            below = int(ordered.searchsorted(cut))
            if min(below - used, len(ordered) - below) >= max(min_group, 1):
                kept.append(cut)
                used = below
        if kept:
            return kept
    return []


def _round_quartiles(ordered: Floats) -> list[float]:
    """Return rounded quartiles, so that a label does not quote one person's exact value."""
    quartiles = np.quantile(ordered, [0.25, 0.5, 0.75])
    if quartiles[0] == quartiles[2]:
        # Most people share one value, such as 0: set them against those on either side.
        higher = ordered[ordered > quartiles[0]]
        quartiles = np.array([quartiles[0], higher[0] if len(higher) else quartiles[0]])
        spread = quartiles[1] - quartiles[0] or abs(quartiles[0]) or 1.0
    else:
        spread = (quartiles[2] - quartiles[0]) / 4
    digits = -math.floor(math.log10(spread))
    return sorted({round(float(cut), digits) for cut in quartiles})
