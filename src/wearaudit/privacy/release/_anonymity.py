"""Generalising attributes until every combination is shared by k people."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from wearaudit.errors import InputError
from wearaudit.groups import POOLED, UNKNOWN, as_labels, groups_of, parse_bands

# Coarser bands cost everyone, and blanks cost a few, so bands stop widening once this few need a blank.
_MOST_BLANKED = 0.1
# An answer that this share of everyone has is disclosed by taking part.
_USUAL_ANSWER = 0.9
_BAND_WIDTHS = {"age": (5, 10), "bmi": (5,)}


def class_sizes(attributes: pl.DataFrame) -> pl.Series:
    """Return how many people share each person's values. A blank counts as a value of its own."""
    return attributes.select(pl.len().over(pl.struct(pl.all()))).to_series()


def k_anonymous(
    participants: pl.DataFrame, k: int, *, most_classes: float = math.inf, answers: Sequence[pl.Series] = ()
) -> pl.DataFrame:
    """Return `participant` and the attributes, banded, pooled and blanked so that k people share each row.

    The attribute with the most values is coarsened first, until few people are rare and, if wider bands
    can bring that about, there are at most `most_classes` different rows. Those who remain rare lose one
    attribute after another. So do those who all share one of their `answers` to a label, since their
    attributes would disclose it.

    Examples
    --------
    >>> people = pl.DataFrame({"participant": list("abcd"), "age": [21, 24, 67, 68]})
    >>> k_anonymous(people, 2)["age"].to_list()
    ['<30', '<30', '30+', '30+']
    """
    if participants.width == 1:
        return participants
    if participants.height < k:
        raise InputError(f"{participants.height} people cannot hide in groups of {k}. Keep no attribute.")
    ladders = {values.name: _ladder(values, k) for values in participants.drop("participant")}
    telling = [each.set(class_sizes(each.to_frame()) >= _USUAL_ANSWER * len(each), None) for each in answers]

    def exposed(table: pl.DataFrame) -> pl.Series:
        marked, classes = class_sizes(table) < k, table.select(row=pl.struct(pl.all()))
        for each in telling:
            shared = (pl.col("answer").n_unique().over("row") == 1) & pl.col("answer").is_not_null()
            marked |= classes.with_columns(answer=each).select(shared).to_series()
        return marked

    while True:
        table = pl.DataFrame([ladder[0] for ladder in ladders.values()])
        finest_first = sorted(ladders, key=lambda name: -table[name].n_unique())
        # The last step of a ladder is a blank column, which only exposed people can call for.
        bandable = [name for name in finest_first if len(ladders[name]) > 2]
        if exposed(table).sum() <= _MOST_BLANKED * participants.height:
            for name in finest_first:
                table = table.with_columns(table[name].set(exposed(table), None))
            table = _filled_up(table, k)
            while (marked := exposed(table)).any():
                table = _more_blanked(table, marked)
            if table.n_unique() <= most_classes or not bandable:
                return participants.select("participant").hstack(table)
        ladders[(bandable or [name for name in finest_first if len(ladders[name]) > 1])[0]].pop(0)


def _more_blanked(table: pl.DataFrame, exposed: pl.Series) -> pl.DataFrame:
    """Blank the exposed people, or if they are all blank already, the smallest other class."""
    row, blank = pl.struct(pl.all()), table.select(pl.all_horizontal(pl.all().is_null())).to_series()
    if not (exposed & ~blank).any():
        exposed = table.select(
            row == row.get(pl.lit(class_sizes(table).set(blank, None)).arg_min())
        ).to_series()
    return table.select(pl.when(~exposed).then(pl.all()))


def _filled_up(table: pl.DataFrame, k: int) -> pl.DataFrame:
    """If too few people are wholly blank, blank as many more as their classes can spare."""
    lacking = -int((class_sizes(table) < k).sum()) % k
    spare = table.select(pl.int_range(pl.len()).over(pl.struct(pl.all()))).to_series() >= k
    if spare.sum() < lacking:
        return table
    return table.select(pl.when(~spare | (spare.cum_sum() > lacking)).then(pl.all()))


def _ladder(values: pl.Series, k: int) -> list[pl.Series]:
    """Return ever coarser versions of an attribute, down to a blank column."""
    labels = as_labels(values)
    spans = parse_bands(labels.drop_nulls().unique())
    steps = [groups_of(values, min_group=k)]
    if spans and len(spans) > 2:
        lows = labels.replace_strict({label: low for label, (low, _) in spans.items()}, default=None)
        starts = np.sort(lows.cast(pl.Float64).drop_nulls().to_numpy())
        for width in _BAND_WIDTHS.get(values.name, ()) if len(starts) >= 2 * k else ():
            # The outer bands stay open, so that they do not point at the oldest or the heaviest.
            cuts = [cut for cut in range(0, 90 + 1, width) if starts[k - 1] < cut <= starts[-k]]
            steps.append(groups_of(values, min_group=k, cuts=cuts))
        edges = [low for low, _ in (parse_bands(set(steps[0]) - {UNKNOWN, POOLED}) or {}).values()]
        if edges := [edge for edge in edges if np.isfinite(edge)]:
            middle = min(sorted(edges), key=lambda edge: abs(starts.searchsorted(edge) - len(starts) / 2))
            steps.append(groups_of(values, min_group=k, cuts=[middle]))
    commonest = steps[0].mode().sort()[0]
    if not spans and steps[0].n_unique() > 2:
        steps.append(steps[0].set(~steps[0].is_in([commonest, UNKNOWN]), POOLED))
    ladder = [step.set(step == UNKNOWN, None) for step in steps]
    return [*sorted(ladder, key=lambda step: -step.n_unique()), labels.clear(len(labels))]
