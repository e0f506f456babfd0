"""The categories of an attribute. Each is public, or is a value that many participants share."""

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit.config import SynthesisSettings
from wearaudit.groups import SEXES, parse_band
from wearaudit.privacy.synthesis._request import MOST_CATEGORIES
from wearaudit.privacy.synthesis._scales import BANDS


@dataclass(frozen=True)
class Categories:
    """The `labels` that are released, or the `edges` of numeric bands. One more code stands for the rest."""

    labels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()

    def __len__(self) -> int:
        return len(self.edges) - 1 if self.edges else len(self.labels)

    def codes(self, values: NDArray[np.str_]) -> Codes:
        """Return each value's category, which depends on that value alone."""
        distinct, places = np.unique(values, return_inverse=True)
        return np.array([self._code(str(value)) for value in distinct], np.intp)[places]

    def _code(self, value: str) -> int:
        if value in self.labels:
            return self.labels.index(value)
        if (span := parse_band(value)) is None:
            return len(self)
        if self.edges:
            cuts = [*self.edges[1:-1], math.inf]
            code = bisect_right(cuts, span[0])
            return code if span[1] <= cuts[code] else len(self)
        for code, band in enumerate(map(parse_band, self.labels)):
            if band and band[0] <= span[0] < band[1] and span[1] <= band[1]:
                return code
        return len(self)

    def draw(self, name: str, codes: Codes, rng: np.random.Generator) -> pl.Series:
        """Return a value for each code: its label, or a number spread evenly over its band."""
        if not self.edges:
            labels = pl.Series(name, [*self.labels, None], pl.String)
            numbers = labels.cast(pl.Int64, strict=False)
            return (numbers if numbers.cast(pl.String).equals(labels) else labels).gather(codes)
        edges = np.array([*self.edges, np.nan])
        values = edges[codes] + rng.random(len(codes)) * (edges[codes + 1] - edges[codes])
        decimals = 0 if name == "age" else max(1 - math.floor(math.log10(np.diff(self.edges).min())), 0)
        steps = np.maximum(np.floor(values * 10**decimals), np.ceil(edges[codes] * 10**decimals))
        return pl.Series(name, steps / 10**decimals, nan_to_null=True)

    def evidence_needed(self, name: str) -> Floats:
        """Return, for each code, the standard errors by which its share must exceed 0 for it to be released.

        Children in a study of adults would mislead most, so they need the most.
        """
        needed = np.append(np.full(len(self), 1.5), 2)
        if name == "age" and self.edges:
            needed[:-1][np.array(self.edges[1:]) <= 18] = 3
        return needed


def needs_finding(attribute: str, value: str, settings: SynthesisSettings) -> bool:
    """Tell whether a value could be released only because many participants share it."""
    if not value or attribute in settings.categories or attribute in settings.bands:
        return False
    if attribute in BANDS:
        span = parse_band(value)
        return span is None or span[0] < span[1]
    return not (attribute == "sex" and value in SEXES)


def choose_categories(
    attribute: str, found: dict[str, float], settings: SynthesisSettings, *, size: float, fine: bool
) -> Categories:
    """Return an attribute's categories.

    Parameters
    ----------
    found
        Its common values, with their noisy weights.
    size, fine
        The noisy number of participants, and whether that affords narrow bands.
    """
    if attribute in settings.categories:
        return Categories(tuple(dict.fromkeys(settings.categories[attribute])))
    if attribute in settings.bands:
        return Categories(edges=settings.bands[attribute])
    labels = sorted(sorted(found, key=lambda label: -found[label])[: MOST_CATEGORIES - 2])
    if sum(found.values()) < size / 5:
        if attribute in BANDS:
            return Categories(edges=BANDS[attribute][fine])
        if attribute == "sex":
            labels = [*SEXES, *labels]
    if len(labels) == 1 and (opposite := _opposite(labels[0])):
        labels = sorted([*labels, opposite])
    return Categories(tuple(labels))


def _opposite(label: str) -> str | None:
    """Return the value that a label implies, which tells nothing more about the participants."""
    for one, other in [("yes", "no"), (">=", "<"), ("<=", ">")]:
        for given, implied in [(one, other), (other, one)]:
            rest = label.removeprefix(given)
            if rest != label and (rest[:1].isdigit() if parse_band(label) else not rest):
                return implied + rest
    return None
