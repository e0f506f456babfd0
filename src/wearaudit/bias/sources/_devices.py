"""Who uses which device, generation or source."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.bias._study import Gap, Study
from wearaudit.bias.metrics import Claim
from wearaudit.cohort import MOST_GROUPS, is_device
from wearaudit.features import participant_rows
from wearaudit.groups import UNKNOWN, groups_of, in_display_order
from wearaudit.stats import Estimate, Row, Skipped, cramers_v, participant_codes


def device_rows(study: Study, sources: pl.DataFrame, section: str) -> Iterator[Row]:
    """Yield each group's share on each device, and how strongly device and attribute go together."""
    kinds = list(_kinds(study, sources))
    if not kinds:
        reason = "Devices cannot be compared: no device or source column tells people apart."
        remedy = "Add a column `device` to the participants, or a column `source` to the intraday table."
        yield Skipped(section, reason, remedy)
    for main, users in kinds:
        known = (main != UNKNOWN).to_numpy()
        for device, uses in users.items():
            claim = Claim("worse", f"Use of '{device}' is more common")
            gap = Gap("device_share", study.mean(uses, known, "share"), "difference", claim)
            yield from study.gap_rows(
                section, gap, study.personal, overall=False, condition=f"{main.name} {device}"
            )
        codes = participant_codes(main)
        for grouping in study.personal:
            members = [grouping.members[group] for group in grouping.shown if group != UNKNOWN]
            table = [
                np.bincount(codes[participants[known[participants]]], minlength=codes.max() + 1)
                for participants in members
            ]
            interval, p_value = cramers_v(np.array(table, ndmin=2), seed=study.config.seed)
            yield Estimate(
                section,
                "device_association",
                *interval,
                n_participants=int(np.sum(table)),
                attribute=grouping.attribute,
                condition=main.name,
                p_value=p_value,
            )


def _kinds(study: Study, sources: pl.DataFrame) -> Iterator[tuple[pl.Series, dict[str, NDArray[np.bool_]]]]:
    """Yield each person's main device of some kind, and who uses each device of that kind."""
    participants, min_group = study.cohort.participants, study.criteria.min_group
    for name in filter(is_device, study.cohort.attributes):
        main = groups_of(participants[name], min_group=min_group, most_groups=MOST_GROUPS)
        devices = in_display_order(set(main.unique()) - {UNKNOWN})
        if len(devices) > 1:
            # Of two devices, one's share says it all.
            yield main, {device: (main == device).to_numpy() for device in devices[len(devices) == 2 :]}
    names = groups_of(sources["source"], min_group=min_group, participants=sources["participant"])
    if names.n_unique() > 1:
        participant = participant_rows(sources, participants["participant"])
        sources = sources.with_columns(source=names, person=participant)
        most_used = sources.sort("readings", maintain_order=True).unique("person", keep="last")
        main = pl.Series("readings from", [UNKNOWN] * participants.height).scatter(
            most_used["person"], most_used["source"]
        )
        common = names.value_counts().sort("count", "source", descending=True)["source"][:MOST_GROUPS]
        yield (
            main,
            {name: np.isin(study.everyone, participant[(names == name).to_numpy()]) for name in common},
        )
