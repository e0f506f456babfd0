"""Who uses which device, generation or source."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit.bias._study import Gap, Study
from wearaudit.bias.metrics import Claim
from wearaudit.cohort import MOST_GROUPS, is_device
from wearaudit.features import participant_rows
from wearaudit.groups import UNKNOWN, groups_of, in_display_order
from wearaudit.stats import Estimate, Interval, Row, Skipped, participant_codes

# Below this expected count in a cell the chi-squared tail is unreliable, and tables are drawn instead.
_SPARSE = 5
_DRAWS = 9_999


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


def cramers_v(table: NDArray[Any], *, seed: int) -> tuple[Interval, float | None]:
    """Return Cramér's V of a table of people, from 0 (unrelated) to 1, and the p-value of independence.

    The interval inverts the noncentral chi-squared distribution, and the value is corrected for the
    association that chance alone gives. Both are undefined without two rows and two columns.

    Examples
    --------
    >>> interval, p_value = cramers_v(np.array([[40, 10], [10, 40]]), seed=0)
    >>> round(interval.value, 2), p_value < 0.001
    (0.59, True)
    """
    from scipy.special import chdtr, chndtrinc
    from scipy.stats import MonteCarloMethod, chi2_contingency

    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return Interval(None), None
    test = chi2_contingency(table, correction=False)
    p_value = test.pvalue
    if test.expected_freq.min() < _SPARSE:
        method = MonteCarloMethod(_DRAWS, batch=500, rng=np.random.default_rng(seed))
        p_value = chi2_contingency(table, correction=False, method=method).pvalue
    central = chdtr(test.dof, test.statistic)
    limits = [chndtrinc(test.statistic, test.dof, tail) if central > tail else 0.0 for tail in (0.975, 0.025)]
    excess = np.array([max(test.statistic - test.dof, 0), *limits])
    strength = np.sqrt(np.minimum(excess / table.sum() / (min(table.shape) - 1), 1))
    return Interval(*strength.tolist()), float(p_value)
