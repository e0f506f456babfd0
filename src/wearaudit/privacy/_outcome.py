"""What one attack on one set of signals came to, and its headline rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from wearaudit._arrays import Indices
from wearaudit.catalogue import SAME_PERIOD
from wearaudit.privacy._open_set import OpenSet
from wearaudit.privacy._pairs import PairOutcome, pair_statistics
from wearaudit.privacy.attack import Ranks
from wearaudit.stats import Band, Estimate, estimate

RISK = "privacy.risk"
BEST = "best"
CHANCE = "chance"
OTHER_PERIOD = "other_period"
TWO_DAYS_ALONE = "two_days_alone"


@dataclass(frozen=True)
class AttackOutcome:
    """The probes of every fold, with people numbered as in `participants`.

    Attributes
    ----------
    ranks
        By attacker and probe length.
    pairs
        By attacker and condition, a list over folds.
    open_sets
        By probe length: each fold's probes, with a threshold from its training people.
    gaps
        For the best attacker's shortest probes, the days since the owner's last released day.
    chosen
        The attackers that were `best` in some fold.
    """

    signal: str
    threat: str
    participants: pl.Series
    ranks: dict[tuple[str, int], Ranks]
    pairs: dict[tuple[str, str | None], list[PairOutcome]]
    open_sets: dict[int, list[tuple[OpenSet, float]]]
    gaps: Indices | None = None
    chosen: Sequence[str] = field(default_factory=tuple)

    @property
    def lengths(self) -> list[int]:
        """The probe lengths that someone has enough days for."""
        return [days for (name, days), ranks in self.ranks.items() if name == BEST and len(ranks.participant)]


def chance(section: str, metric: str, value: float, n_participants: int, **keys: Any) -> Estimate:
    """Return the row of what guessing achieves, which is known exactly."""
    return Estimate(section, metric, value, value, value, n_participants=n_participants, model=CHANCE, **keys)


def risk_rows(
    outcome: AttackOutcome, *, accepted_excess: float, caveat: str | None = None
) -> Iterator[Estimate]:
    """Yield the four metrics of each attacker, beside chance. Only the best one's top-1 has a verdict."""
    threat = SAME_PERIOD if outcome.threat == SAME_PERIOD else None
    for (name, days), ranks in outcome.ranks.items():
        size, whole = ranks.n_gallery, outcome.ranks[BEST, days].n_gallery
        keys: dict[str, Any] = {"signal": outcome.signal, "days": days, "position": days}
        keys["condition"] = threat if size == whole else "sample"
        for k in (1, 5):
            metric, top = f"top{k}_accuracy", ranks.top(k)
            headline = name == BEST and k == 1
            band = Band(None, 1 / size + accepted_excess) if headline else None
            note = _note(outcome, size, caveat) if headline else None
            if not top.n_participants:
                note = f"Nobody has {days} valid days to be sought with."
            yield estimate(RISK, metric, top, band=band, model=name, note=note, undefined=note, **keys)
            if name == BEST:
                yield chance(RISK, metric, min(k / size, 1), outcome.participants.len(), **keys)
    pair_keys: dict[str, Any] = {"signal": outcome.signal, "days": 1}
    for (name, condition), folds in outcome.pairs.items():
        for metric, statistic in pair_statistics(folds).items():
            yield estimate(RISK, metric, statistic, model=name, condition=condition or threat, **pair_keys)
            if name == BEST and condition is None:
                yield chance(RISK, metric, 0.5, outcome.participants.len(), condition=threat, **pair_keys)


def _note(outcome: AttackOutcome, size: int, caveat: str | None) -> str:
    attackers = f"Attacker: {', '.join(outcome.chosen)}." if outcome.chosen else None
    return " ".join(filter(None, (f"Chance is {100 / size:.2g}% among {size:,} people.", attackers, caveat)))
