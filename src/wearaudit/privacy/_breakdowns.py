"""The best attacker's success by time gap and by group, and when the person may be absent."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from wearaudit.config import Config
from wearaudit.privacy._disclosure import kept_in_bins, kept_in_groups
from wearaudit.privacy._open_set import open_set_statistics
from wearaudit.privacy._outcome import BEST, Outcome, chance, estimate
from wearaudit.stats import UNKNOWN, Estimate, difference, groups_of, in_display_order, person_codes

_GAP_STARTS = (1, 8, 15, 31, 61, 121, 366)


def time_gap_rows(outcome: Outcome, config: Config) -> Iterator[Estimate]:
    """Yield top-1 accuracy by the days between the end of the released record and the probe."""
    if outcome.gaps is None:
        return
    days = outcome.lengths[0]
    ranks, bins = outcome.ranks[BEST, days], np.searchsorted(_GAP_STARTS, outcome.gaps, side="right") - 1
    kept = kept_in_bins(ranks.person, bins, config)
    note = _left_out(len(np.unique(ranks.person[~kept])))
    for at in np.unique(bins):
        span = f"-{_GAP_STARTS[at + 1] - 1}" if at + 1 < len(_GAP_STARTS) else "+"
        keys: dict[str, Any] = {
            "signal": outcome.signal,
            "days": days,
            "condition": f"gap={_GAP_STARTS[at]}{span} days",
        }
        probes = kept & (bins == at)
        top1 = ranks.take(probes).top(1)
        shown = top1.n_participants >= config.min_group
        keys["position"] = float(np.median(outcome.gaps[probes]) if shown else _GAP_STARTS[at])
        yield estimate("privacy.time_gap", "top1_accuracy", top1, model=BEST, note=note, **keys)
        yield chance("privacy.time_gap", "top1_accuracy", 1 / ranks.n_gallery, top1.n_participants, **keys)


def open_set_rows(outcome: Outcome, false_match_rate: float) -> Iterator[Estimate]:
    """Yield how often a released person is named, and how often an absent one is taken for another."""
    note = (
        f"Among {outcome.people.len():,} people, at a threshold that gave {false_match_rate:.0%} "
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


def groups_by_attribute(
    participants: pl.DataFrame, people: pl.Series, min_group: int
) -> dict[str, pl.Series]:
    """Return the group of each of `people`, for every attribute that divides them."""
    table = people.to_frame("participant").join(participants, "participant", "left", maintain_order="left")
    groups = {column.name: groups_of(column, min_group=min_group) for column in table.drop("participant")}
    return {
        name: labels for name, labels in groups.items() if labels.filter(labels != UNKNOWN).n_unique() > 1
    }


def group_rows(outcome: Outcome, participants: pl.DataFrame, config: Config) -> Iterator[Estimate]:
    """Yield each group's top-1 accuracy in the whole gallery, and its difference from the largest group's."""
    attributes = groups_by_attribute(participants, outcome.people, config.min_group)
    if not attributes:
        return
    codes = [person_codes(labels) for labels in attributes.values()]
    for days in dict.fromkeys([outcome.lengths[0], outcome.lengths[-1]]):
        ranks = outcome.ranks[BEST, days]
        sought = np.bincount(ranks.person, minlength=outcome.people.len()) > 0
        measured = kept_in_groups(codes, sought, config)
        row = partial(
            estimate,
            "privacy.groups",
            signal=outcome.signal,
            variant=outcome.threat,
            days=days,
            model=BEST,
            condition="by_group",
            note=_left_out(int(sought.sum() - measured.sum())),
        )
        for attribute, labels in attributes.items():
            reference = labels.filter(labels != UNKNOWN).mode().sort()[0]
            tops = {
                group: ranks.take((measured & (labels == group).to_numpy())[ranks.person]).top(1)
                for group in in_display_order(labels.unique())
            }
            for group, top1 in tops.items():
                own = row("top1_accuracy", top1, attribute=attribute, group=group)
                yield own
                if group != reference:
                    gap = difference(top1, tops[reference]).interval
                    size = min(top1.n_participants, tops[reference].n_participants)
                    changed = {"n_participants": size, "reference": reference, **gap._asdict()}
                    yield replace(own, metric="top1_accuracy_difference", **changed)


def _left_out(n_people: int) -> str | None:
    return f"Leaves out {n_people} of the people, to keep small groups hidden." if n_people else None
