"""The people and groups of someone else's table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes
from wearaudit.errors import InputError
from wearaudit.groups import as_labels, canonical_values, groups_of, named_group, standing_out, usable_cuts
from wearaudit.stats import participant_codes
from wearaudit.tables import NEARLY_UNIQUE, identifier_reason, match_column, read_table

MOST_GROUPS = 200
_FEW = 12


@dataclass(frozen=True, eq=False)
class Segmentation:
    """Rows assigned to segments: people, or the parts of a person's rows that share all their groups.

    Parameters
    ----------
    participant
        Each segment's participant code, ascending.
    segment
        Each row's segment.
    groups
        Each segment's group, a column an attribute. It is null for those who are left out.
    changing
        The attributes whose group differs between some person's rows.
    left_out
        Marks the segments of people who would stand out, whose rows no part of a run may use.
    """

    participant: Codes
    segment: Codes
    groups: list[pl.Series]
    changing: list[str]
    left_out: NDArray[np.bool_]

    def counted(self, usable: Codes | None) -> Codes:
        """Return those of the `usable` rows, or of all rows, whose participant is not left out."""
        rows = np.arange(len(self.segment)) if usable is None else usable
        return rows[~self.left_out[self.segment[rows]]] if self.left_out.any() else rows


def segmentation_of(
    participant: Codes,
    participants: pl.Series,
    attributes: Sequence[pl.Series],
    *,
    min_group: int,
    cuts: Mapping[str, Sequence[float]],
    leave_out: bool = True,
) -> Segmentation:
    """Form each attribute's groups, which may change within a person, and the segments that they make.

    ``participant`` gives each row's place among the identifiers in ``participants``.
    """
    some_row = np.empty(len(participants), np.intp)
    some_row[participant] = np.arange(len(participant))
    of_participant = pl.Series(some_row, dtype=pl.UInt32)
    of_row = of_participant.gather(participant)
    fixed, changing = {}, {}
    for values in attributes:
        name, bands = values.name, cuts.get(values.name)
        # Cells are interpreted only after they are reduced to one a person, which is far cheaper.
        if values.eq_missing(values.gather(of_row)).all():
            fixed[name] = _groups(
                _tidy(values.gather(of_participant), participants, min_group), min_group, bands
            )
            continue
        groups = _groups_by_row(values, participant, participants, min_group, bands)
        if groups.eq(groups.gather(of_row)).all():
            fixed[name] = groups.gather(of_participant)
        else:
            changing[name] = groups
    segment, segment_row = participant, some_row
    for labels in changing.values():
        key = segment * (MOST_GROUPS + 1) + participant_codes(labels)
        _, segment_row, segment = np.unique(key, return_index=True, return_inverse=True)
    segment_participant = participant[segment_row]
    by_name = {name: labels.gather(segment_participant) for name, labels in fixed.items()}
    by_name |= {name: labels.gather(segment_row) for name, labels in changing.items()}
    columns, left_out = (
        [by_name[values.name] for values in attributes],
        np.zeros(len(segment_participant), bool),
    )
    if columns and leave_out:
        left_out = standing_out(columns, min_group, segment_participant if changing else None)
    return Segmentation(
        segment_participant,
        segment,
        [labels.set(pl.Series(left_out), None) for labels in columns],
        list(changing),
        left_out,
    )


def _groups_by_row(
    values: pl.Series,
    participant: Codes,
    participants: pl.Series,
    min_group: int,
    cuts: Sequence[float] | None,
) -> pl.Series:
    rows = pl.DataFrame({"participant": participant, "value": values})
    held = rows.unique().sort("participant", "value")
    held = held.with_columns(tidy=_tidy(held["value"].alias(values.name), participants, min_group))
    known = held.select("participant", "tidy").drop_nulls().unique()
    if known["participant"].is_unique().all():
        # A value given on some of a person's rows holds for the rest.
        each = pl.DataFrame({"participant": np.arange(len(participants))})
        tidy = each.join(known, on="participant", how="left", maintain_order="left")["tidy"]
        return _groups(tidy.alias(values.name), min_group, cuts).gather(participant)
    held = held.with_columns(
        group=_groups(held["tidy"].alias(values.name), min_group, cuts, held["participant"])
    )
    rows = rows.join(held, on=["participant", "value"], how="left", nulls_equal=True, maintain_order="left")
    return rows["group"].alias(values.name)


def _tidy(cells: pl.Series, participants: pl.Series, min_group: int) -> pl.Series:
    counts = cells.alias("cell").value_counts()
    # Whole numbers and flags have one spelling.
    if not (cells.dtype.is_integer() or cells.dtype == pl.Boolean):
        counts = counts.sort("count", "cell", descending=[True, False])
        distinct = read_table(counts.select("cell")).to_series().alias(cells.name)
        distinct = _one_spelling(distinct, counts["count"]) if distinct.dtype == pl.String else distinct
        if not distinct.equals(counts["cell"], check_dtypes=True):
            cells = cells.replace_strict(counts["cell"], distinct, default=None, return_dtype=distinct.dtype)
    # With a few labels, a sample shows what kind of column it is as well as all the rows do.
    step = max(len(cells) // 2000, 1) if len(counts) <= _FEW else 1
    _refuse_identifier(cells.gather_every(step), participants, min_group)
    return cells


def _one_spelling(text: pl.Series, counts: pl.Series) -> pl.Series:
    """Merge the spellings of a group, such as F and Female, under the one that the table uses most."""
    spellings = pl.DataFrame({"text": text, "meaning": canonical_values(text), "count": counts})
    # Case tells short codes apart, as in the genotypes Aa and aa.
    short = (pl.col("meaning").str.len_chars() <= 2) & (pl.col("meaning") != "no")
    spellings = spellings.with_columns(meaning=pl.when(short).then("text").otherwise("meaning"))
    commonest = pl.first("text").over("meaning")
    return (
        spellings.select(pl.when(pl.col("meaning").is_not_null()).then(commonest))
        .to_series()
        .alias(text.name)
    )


def _labels(values: pl.Series) -> list[str]:
    return as_labels(values.unique()).drop_nulls().to_list()


def _refuse_identifier(values: pl.Series, participants: pl.Series, min_group: int) -> None:
    reason = identifier_reason(values)
    # A handful of rare labels is an ordinary small study, and pooling hides them.
    if reason == NEARLY_UNIQUE and min_group > 1 and len(_labels(values)) <= _FEW:
        reason = None
    if values.dtype == participants.dtype == pl.String:
        labels = _labels(values)
        if participants.is_in([label for label in labels if len(label) > 2]).sum() > len(labels) / 2:
            reason = "participants' identifiers"
    if match_column([values.name], "participant"):
        reason = "it is named like one"
    if reason:
        raise InputError(
            f"Column '{values.name}' looks like an identifier ({reason}), and a group's label is shown in "
            "the results. Group by a column whose values people share."
        )


def _groups(
    values: pl.Series, min_group: int, cuts: Sequence[float] | None, participants: pl.Series | None = None
) -> pl.Series:
    if cuts and (lost := sorted(set(cuts) - set(usable_cuts(values, cuts)))):
        raise InputError(
            f"Column '{values.name}' cannot be cut at {lost[0]:g}: it holds text, or bands that span that "
            "number. Cut where its own bands meet, or leave the cut out."
        )
    groups = groups_of(
        values, min_group=min_group, cuts=cuts, participants=participants, codes=cuts is not None and not cuts
    )
    if (count := groups.n_unique()) > MOST_GROUPS:
        raise InputError(
            f"Column '{values.name}' has {count:,} groups; the limit is {MOST_GROUPS}. Merge some."
        )
    return groups


def find_group(groups: pl.Series, wanted: object) -> str:
    """Return the group that a user's value names, in any of its spellings."""
    names = groups.drop_nulls().unique().sort()
    text = str(wanted).strip()
    if group := named_group(text, names.to_list()):
        return group
    raise InputError(
        f"The reference {text!r} is not a group of '{groups.name}', or is too small to be one. "
        f"Its groups are: {', '.join(name[:40] for name in names.head(20))}."
    )
