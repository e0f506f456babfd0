"""Inference: a participant's attribute or label is read off the released record that is most like theirs."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from wearaudit._arrays import Floats, Indices
from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.groups import UNKNOWN
from wearaudit.privacy.assessment._neighbours import Neighbours, nearest
from wearaudit.privacy.usefulness import shared_groups
from wearaudit.stats import Band, Estimate, Limits, Statistic, estimate, ratio_of_sums

SECTION = "privacy.disclosure"

_CONFIDENT = 0.8


def disclosure_rows(
    neighbours: Neighbours, links: pl.DataFrame, original: Cohort, release: Cohort, config: Config, band: Band
) -> Iterator[Estimate]:
    """Yield how much more often the release gives a right guess than another participant's record does.

    What holds of similar people in general is no disclosure, so the nearest other participant is the control.

    References
    ----------
    Giomi et al. (2023), A unified framework for quantifying privacy risk in synthetic data.
    """
    tried = neighbours.real[: neighbours.n_tried]
    control = neighbours.real[neighbours.other_participants(1)[1][:, 0]]
    places = nearest(neighbours.real_points[: len(tried)], neighbours.released_points, 1)[1][:, 0]
    record = np.zeros(original.manifest.n_participants, np.intp)
    record[tried] = neighbours.released[places]
    linked = links.filter(pl.col("confidence") >= _CONFIDENT)
    known = original.participants["participant"].search_sorted(linked["known"])
    record[known] = release.participants["participant"].search_sorted(linked["candidate"])
    # Guesses that are read off one record are right or wrong together, so they count for less.
    sources = record[tried], control
    widening = np.sqrt(np.mean([np.bincount(source)[source].mean() for source in sources]))
    for name, (true, shown) in _secrets(neighbours, original, release, config).items():
        asked = true[tried] >= 0
        truth, guesses = true[tried][asked], (shown[sources[0]][asked], true[control][asked])
        if len(np.unique(truth)) > 1:
            right, usual = (np.mean(guess == truth) for guess in guesses)
            note = f"{right:.0%} are right, and {usual:.0%} in the control."
            by_release, by_control = (_beyond_shuffling(guess, truth) for guess in guesses)
            excess = _widened(
                ratio_of_sums(by_release - by_control, np.ones(len(truth)), scale="real"), widening
            )
            yield estimate(SECTION, "disclosed_share", excess, band=band, attribute=name, note=note)


def _beyond_shuffling(guess: Indices, truth: Indices) -> Floats:
    """Return whether each guess is right, less the chance that another participant's guess would be."""
    shares = np.bincount(guess + 1, minlength=truth.max() + 2) / len(guess)
    return np.asarray((guess == truth) - shares[truth + 1])


def _widened(excess: Statistic, factor: float) -> Limits:
    return excess.limits.through(lambda limit: np.clip(excess.value + factor * (limit - excess.value), -1, 1))


def _secrets(
    neighbours: Neighbours, original: Cohort, release: Cohort, config: Config
) -> dict[str, tuple[Indices, Indices]]:
    """Return a code of each released attribute and label for everyone on both sides, or -1 where unknown."""
    secrets, sides = {}, shared_groups(original, release, config.min_group)
    for attribute, labels in sides[0].groups.items():
        names = sorted(set(labels) - {UNKNOWN})
        true, shown = (np.full(len(side.counted), -1) for side in sides)
        for codes, side in zip((true, shown), sides, strict=True):
            codes[side.counted] = side.groups[attribute].replace_strict(names, range(len(names)), default=-1)
        secrets[attribute] = true, shown
    for key in neighbours.summaries[0]:
        if key[0] == "rate":
            true, shown = (np.where(np.isnan(each[key]), -1, each[key] > 0) for each in neighbours.summaries)
            secrets[f"ever {key[1]}"] = true, shown
    return secrets
