"""Labelled rows with a model's scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wearaudit._arrays import Codes, Flags, Floats, Numbers
from wearaudit._lazy import cached_property
from wearaudit.stats import (
    Scale,
    Statistic,
    across_repeats,
    auroc,
    effective_participants,
    linear_combination,
    ratio_of_sums,
)


@dataclass(frozen=True)
class Scored:
    """Rows with a label, a score and a weight. One `participant` code is one participant in every such table.

    A binary label is boolean. Any other label is a number, which the score predicts in the same unit.
    `repeats` holds the scores from further deals of the participants into folds, if there were any.
    """

    participant: NDArray[np.intp]
    label: NDArray[Any]
    score: Numbers
    weight: Numbers
    repeats: tuple[Numbers, ...] = ()

    @classmethod
    def of(
        cls, participant: ArrayLike, label: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None
    ) -> Self:
        """Gather the rows, which weigh the same unless weights are given."""
        scores = np.asarray(score, np.float64)
        weights = np.ones(len(scores)) if weight is None else np.asarray(weight, np.float64)
        return cls(np.asarray(participant, np.intp), np.asarray(label), scores, weights)

    @property
    def numeric(self) -> bool:
        """Whether the label is a number."""
        return bool(self.label.dtype != np.bool_)

    @property
    def in_unit_range(self) -> bool:
        """Whether the scores could be probabilities."""
        return not self.numeric and bool(((self.score >= 0) & (self.score <= 1)).all())

    def take(self, rows: Flags | Codes) -> Self:
        """Keep some rows."""
        repeats = tuple(score[rows] for score in self.repeats)
        return type(self)(
            self.participant[rows], self.label[rows], self.score[rows], self.weight[rows], repeats
        )

    def across(self, measure: Callable[["Scored"], Statistic]) -> Statistic:
        """Return a statistic of the scores, with the variation between repeats."""
        each = (replace(self, score=score, repeats=()) for score in (self.score, *self.repeats))
        return across_repeats([measure(rows) for rows in each])

    def reweighted(self, factor: Numbers | Flags) -> Self:
        """Multiply each row's weight."""
        return replace(self, weight=self.weight * factor)

    def supports(self, min_group: int) -> bool:
        """Tell whether at least `min_group` participants stand behind each label, or behind a number."""
        counted = (self.weight > 0) & ~np.isnan(self.score)
        sides = [counted] if self.numeric else [counted & self.label, counted & ~self.label]
        return all(count_participants(self.participant[side]) >= max(min_group, 1) for side in sides)

    def undefined(self) -> Statistic:
        """Return the statistic that these rows cannot give."""
        return Statistic.undefined(np.flatnonzero(np.bincount(self.participant)))

    def auroc(self, min_group: int) -> Statistic:
        """Return the AUROC, undefined when too few participants stand behind either label."""
        return self._auroc if self.supports(min_group) else self.undefined()

    @cached_property
    def _auroc(self) -> Statistic:
        return self.across(lambda rows: auroc(rows.label, rows.score, rows.participant, rows.weight))

    def unexplained_share(self, min_group: int) -> Statistic:
        """Return the squared error over that of predicting the mean label, which is 1 less R2."""

        def share(errors: Any, squares: Any, total: Any, count: Any) -> Any:
            return errors / (squares - total**2 / count)

        if not self.supports(min_group) or not np.ptp(self.label):
            return self.undefined()
        label = self.label - self.label.mean()
        sums = [self.by_participant(values) for values in (label**2, label, 1.0)]
        return self.across(
            lambda rows: rows.jackknife(
                share, rows.by_participant((rows.score - rows.label) ** 2), *sums, scale="positive"
            )
        )

    def r2(self, min_group: int) -> Statistic:
        """Return the coefficient of determination against predicting the mean (Kvalseth, 1985, first kind).

        It is 1 for exact predictions, and negative for ones that are worse than the mean.

        Examples
        --------
        >>> Scored.of(range(4), [1.0, 2.0, 3.0, 4.0], [1.0, 2.0, 3.0, 3.0]).r2(1).value
        0.8
        """
        share = self.unexplained_share(min_group)
        return replace(linear_combination((-1, share)), value=1 - share.value)

    def share(self, marked: Flags) -> Statistic:
        """Return the weighted share of rows that are marked."""
        return ratio_of_sums(self.by_participant(marked), self.by_participant(1.0))

    def mean(self, values: Numbers) -> Statistic:
        """Return the weighted mean of a value over rows."""
        return ratio_of_sums(self.by_participant(values), self.by_participant(1.0), scale="real")

    def by_participant(self, values: Numbers | Flags | float) -> Floats:
        """Return each participant's weighted total."""
        return np.bincount(self.participant, self.weight * values).astype(np.float64)

    def jackknife(self, function: Callable[..., Any], *totals: Floats, scale: Scale = "real") -> Statistic:
        """Return a function of sums over participants, leaving out each in turn (Tukey, 1958).

        `totals` are as `by_participant` gives them.
        """
        weights = self.by_participant(1.0)
        participants = np.flatnonzero(weights)
        with np.errstate(divide="ignore", invalid="ignore"):
            value = float(function(*(total.sum() for total in totals)))
            influence = value - function(*(total.sum() - total[participants] for total in totals))
        if len(participants) < 2 or not np.isfinite(influence).all():
            return self.undefined()
        return Statistic(value, influence, participants, effective_participants(weights), scale)


def count_participants(participant: Codes) -> int:
    """Return the number of distinct codes."""
    return int(np.count_nonzero(np.bincount(participant)))


def mean_over_classes(parts: Sequence[Statistic]) -> Statistic:
    """Return the unweighted mean of a statistic over the classes that have it."""
    defined = [part for part in parts if not np.isnan(part.value)]
    if len(defined) < 2:
        return (defined or parts)[0]
    mean = linear_combination(*((1 / len(defined), part) for part in defined))
    return replace(mean, scale=defined[0].scale)
