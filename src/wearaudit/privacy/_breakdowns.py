"""The best attacker's success by time gap and by group, and when the person may be absent."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from wearaudit import groups
from wearaudit._arrays import Indices
from wearaudit.cohort import GroupedCohort
from wearaudit.config import Config
from wearaudit.privacy._open_set import open_set_statistics
from wearaudit.privacy._outcome import BEST, AttackOutcome, chance
from wearaudit.privacy.attack import Ranks
from wearaudit.stats import Estimate, Support, estimate

_GAP_STARTS = (1, 8, 15, 31, 61, 121, 366)


def time_gap_rows(outcome: AttackOutcome, config: Config) -> Iterator[Estimate]:
    """Yield top-1 accuracy by the days between the end of the released record and the probe."""
    if outcome.gaps is None:
        return
    days = outcome.lengths[0]
    ranks, bins = outcome.ranks[BEST, days], np.searchsorted(_GAP_STARTS, outcome.gaps, side="right") - 1
    unusual = _spread_unusually(ranks.participant, bins, config.min_group)
    for at in np.unique(bins):
        span = f"-{_GAP_STARTS[at + 1] - 1}" if at + 1 < len(_GAP_STARTS) else "+"
        keys: dict[str, Any] = {
            "signal": outcome.signal,
            "days": days,
            "condition": f"gap={_GAP_STARTS[at]}{span} days",
        }
        probes = bins == at
        top1 = replace(ranks.take(probes).top(1), supports=(unusual,))
        shown = top1.n_participants >= config.min_group
        keys["position"] = float(np.median(outcome.gaps[probes]) if shown else _GAP_STARTS[at])
        yield estimate("privacy.time_gap", "top1_accuracy", top1, model=BEST, **keys)
        yield chance("privacy.time_gap", "top1_accuracy", 1 / ranks.n_gallery, top1.n_participants, **keys)


def _spread_unusually(participant: Indices, bins: Indices, min_group: int) -> Support:
    """Return whom the headline less a weighted sum of the bins leaves: those with an unusual mix of gaps."""
    counts = np.zeros((participant.max() + 1, bins.max() + 1))
    np.add.at(counts, (participant, bins), 1)
    unusual = np.zeros(len(counts), bool)
    for shares in (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).T:
        values, sizes = np.unique(shares[shares > 0], return_counts=True)
        usual = values[sizes.argmax()] if sizes.sum() >= min_group else 0
        unusual |= (shares > 0) & (shares != usual)
    return Support.of(np.flatnonzero(unusual))


def open_set_rows(outcome: AttackOutcome, false_match_rate: float) -> Iterator[Estimate]:
    """Yield how often a released person is named, and how often an absent one is taken for another."""
    note = (
        f"Among {outcome.participants.len():,} people, at a threshold that gave {false_match_rate:.0%} "
        "false matches on training people."
    )
    for days in outcome.lengths:
        keys: dict[str, Any] = {
            "signal": outcome.signal,
            "variant": outcome.threat,
            "days": days,
            "condition": "open_set",
        }
        for metric, statistic in open_set_statistics(outcome.open_sets[days]).items():
            noted = note if metric.endswith("rate") else None
            yield estimate("privacy.open_set", metric, statistic, model=BEST, note=noted, **keys)


def group_rows(outcome: AttackOutcome, cohort: GroupedCohort) -> Iterator[Estimate]:
    """Yield each group's top-1 accuracy in the whole gallery, and its difference from the reference's."""
    keys = {"signal": outcome.signal, "variant": outcome.threat, "model": BEST, "condition": "by_group"}
    for grouping in cohort.groupings_of(outcome.participants):
        for days in dict.fromkeys([outcome.lengths[0], outcome.lengths[-1]]):
            yield from _compared(outcome.ranks[BEST, days], grouping, {"days": days, **keys})


def _compared(ranks: Ranks, grouping: groups.Grouping, keys: dict[str, Any]) -> Iterator[Estimate]:
    everyone = ranks.top(1)
    tops = {
        name: ranks.take(np.isin(ranks.participant, participants)).top(1).among(everyone)
        for name, participants in grouping.members.items()
    }
    sought = grouping.counted(lambda participants: int(np.isin(participants, everyone.participants).sum()))
    # The headline is the total of these groups, and is never withheld for their sake.
    total = everyone.among(everyone).supports
    for row in groups.group_rows(
        "privacy.groups", "top1_accuracy", sought, tops.__getitem__, {"difference": None}, **keys
    ):
        yield replace(row, supports=(*total, *row.supports))
