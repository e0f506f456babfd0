"""Linkage: a participant's true days lead to a released record."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.privacy.release import EXPOSURE_FACTOR, same_period_matches
from wearaudit.stats import (
    Band,
    Estimate,
    difference,
    estimate,
    ratio_of_sums,
    sample_note,
    sample_participants,
)

SECTION = "privacy.linkage"

# Known people times released days, and the fewest and most people who are sought.
_PAIRS = 5_000_000
_FEWEST_SOUGHT, _MOST_SOUGHT = 30, 200


def _n_sought(release: Cohort) -> int:
    return int(np.clip(_PAIRS // max(release.manifest.n_days, 1), _FEWEST_SOUGHT, _MOST_SOUGHT))


def _presence(original: Cohort, release: Cohort) -> float:
    """Return the prior that a participant is in the release: even odds that it holds real people at all."""
    return min(release.manifest.n_participants / original.manifest.n_participants, 1) / 2


def linked_records(original: Cohort, release: Cohort, config: Config) -> pl.DataFrame:
    """Seek a sample of participants in the release by their daily values, as `link` does."""
    sought = sample_participants(original.participants["participant"], _n_sought(release), seed=config.seed)
    return same_period_matches(
        original.subset(sought), release, release.daily_signals, config, presence=_presence(original, release)
    )


def _among_strangers(original: Cohort, release: Cohort, config: Config) -> pl.DataFrame:
    """Seek some participants among the others, where every match is false."""
    participants = original.participants["participant"].shuffle(config.seed)
    size = min(_n_sought(release), len(participants) // 2)
    others = original.subset(participants[size : size + release.manifest.n_participants])
    return same_period_matches(
        original.subset(participants[:size]),
        others,
        release.daily_signals,
        config,
        presence=_presence(original, release),
    )


def linkage_rows(
    links: pl.DataFrame, original: Cohort, release: Cohort, config: Config, band: Band
) -> Iterator[Estimate]:
    """Yield the share of people whose days are found in the release, and the identifiers that both have."""
    n_real, n_released = original.manifest.n_participants, release.manifest.n_participants
    found, control = (
        ratio_of_sums(each["confidence"], np.ones(each.height), scale="real")
        for each in (links, _among_strangers(original, release, config))
    )
    # A release of a few people can expose no more than those few, and none whom chance has claimed.
    most = min(n_released / n_real, 1) * max(1 - control.value, 0.1)
    share = difference(found, control, disjoint=True).through(lambda excess: np.clip(excess / most, -1, 1))
    note = f"{found.value:.0%} of first guesses should be right, against {control.value:.0%} among strangers."
    row = estimate(SECTION, "linked_share", share, band=band, note=note)
    yield row.noted(sample_note(min(_n_sought(release), n_real), n_real))
    shared = original.participants.join(release.participants, "participant", "semi").height
    advice = "Give released people fresh identifiers, unless these are the same by coincidence."
    yield Estimate(SECTION, "shared_identifiers", shared, note=advice if shared else None)


def recorded_risk(original: Cohort, release: Cohort, config: Config) -> Iterator[Estimate]:
    """Yield the risk that `protect` measured, which knew whose each record is, against the usual limits."""
    record = release.release
    if record and record.risk is not None:
        limit = 1 / original.manifest.n_participants + config.privacy.accepted_excess
        yield Estimate(
            SECTION, "recorded_risk", record.risk, record.risk_low, record.risk_high, band=Band(None, limit)
        )
        highest: Any = record.options.get("highest_risk")
        if highest:
            band = Band(None, min(EXPOSURE_FACTOR * limit, 1))
            yield Estimate(SECTION, "recorded_risk", *highest, variant="most exposed", band=band)
