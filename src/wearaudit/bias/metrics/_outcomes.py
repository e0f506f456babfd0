"""One model's rows, reduced once to a few sums a person, from which every metric follows."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit._lazy import cached_property
from wearaudit.bias.metrics._catalogue import CURVE, MEASURES
from wearaudit.catalogue import GroupMetric, Summand
from wearaudit.errors import InputError
from wearaudit.stats import (
    Scale,
    Sides,
    Statistic,
    Support,
    across_repeats,
    auroc,
    average_precision,
    ratio_of_sums,
    sides_of,
)

OutcomeKind = Literal["binary", "classes", "regression"]
N_BINS = 5
_RANKINGS = {"auroc": auroc, "average_precision": average_precision}
# Every other metric sets predictions against labels. With these, it gives the predictions for each label.
_OF_ONE_SIDE = ("base_rate", "selection_rate", "calibration_gap")
_WITHOUT_LABELS = ("selection_rate", "mean_prediction", "excluded_share")


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Labels and predictions, with whose they are.

    A *segment* is a row of the table of groups: a participant, or the part of a participant's rows
    that falls in one group when an attribute such as the device changes over time.

    Parameters
    ----------
    participant
        The code of each segment's participant, ascending.
    segment
        The segment of each row.
    label, prediction, score, weight
        One value a row. Binary labels and predictions are 0 or 1; classes are integer codes.
    excluded
        For each segment, how many further rows could not be used.
    labelled
        False where the truth is unknown. `label` then repeats the predictions, and no metric reads it.
    own_metrics
        The user's metrics.
    repeats
        The predictions and scores of further trainings of the model. Statistics are their mean.
    """

    participant: Codes
    segment: Codes
    label: NDArray[Any]
    prediction: NDArray[Any] | None = None
    score: Floats | None = None
    weight: Floats | None = None
    kind: OutcomeKind = "binary"
    excluded: Codes | None = None
    labelled: bool = True
    own_metrics: tuple[GroupMetric, ...] = ()
    repeats: tuple[tuple[NDArray[Any], Floats | None], ...] = ()
    _own_sums: dict[Summand, Floats] = field(default_factory=dict, init=False, repr=False)
    _supports: dict[tuple[bytes, tuple[Summand, ...]], Support] = field(
        default_factory=dict, init=False, repr=False
    )

    @cached_property
    def metrics(self) -> dict[str, GroupMetric]:
        """Every declared metric by its name, with the user's."""
        return MEASURES | {metric.name: metric for metric in self.own_metrics}

    @property
    def own_names(self) -> tuple[str, ...]:
        """The names of the user's metrics."""
        return tuple(metric.name for metric in self.own_metrics)

    def scored(self, scores: Floats, threshold: Floats) -> Outcomes:
        """Attach ``[repeat, row]`` scores, which are positive from `threshold` up or are the numbers."""
        each: list[tuple[NDArray[Any], Floats | None]] = [(numbers, None) for numbers in scores]
        if self.kind == "binary":
            each = list(zip(scores >= threshold, scores, strict=True))
        return replace(self, prediction=each[0][0], score=each[0][1], repeats=tuple(each[1:]))

    @cached_property
    def _others(self) -> list[Outcomes]:
        return [replace(self, prediction=made, score=score, repeats=()) for made, score in self.repeats]

    def of_class(self, code: int) -> Outcomes:
        """Return one class against the rest."""
        prediction = None if self.prediction is None else self.prediction == code
        return replace(self, label=self.label == code, prediction=prediction, kind="binary")

    def _total(self, values: NDArray[Any] | None, cell: NDArray[Any] | None = None, width: int = 1) -> Floats:
        """Add up weighted values by segment, and within a segment by ``cell``."""
        if self.weight is not None:
            values = self.weight if values is None else self.weight * values
        index = self.segment if cell is None else self.segment * width + cell
        totals = np.bincount(index, values, len(self.participant) * width).astype(np.float64, copy=False)
        return totals if cell is None else totals.reshape(-1, width).T

    @cached_property
    def sums(self) -> dict[str, Floats]:
        """Each segment's weighted sums, by the names that the catalogue of metrics uses."""
        label, prediction, score = self.label, self.prediction, self.score
        sums: dict[str, Floats] = {}
        if self.excluded is not None:
            used = np.bincount(self.segment, minlength=len(self.participant))
            sums |= {"excluded": self.excluded * 1.0, "offered": self.excluded + used * 1.0}
        if not self.labelled:
            name = {"binary": "selected", "regression": "prediction"}.get(self.kind)
            return sums | {"weight": self._total(None)} | ({name: self._total(prediction)} if name else {})
        if self.kind == "binary" and prediction is not None:
            tn, fp, fn, tp = self._total(None, 2 * label.astype(np.int8) + prediction.astype(np.int8), 4)
            sums |= {"tn": tn, "fp": fp, "fn": fn, "tp": tp, "label": tp + fn, "wrong": fp + fn}
            sums |= {"weight": tn + fp + fn + tp, "selected": tp + fp}
        else:
            sums["weight"] = self._total(None)
            if self.kind != "classes":
                sums["label"] = self._total(label)
        if self.kind == "binary":
            sums["negative"] = self._total(label == 0)
        if self.kind == "classes":
            sums["wrong"] = self._total(label != prediction)
        if self.kind == "regression" and prediction is not None:
            error = prediction.astype(np.float64) - label
            sums |= {"prediction": self._total(prediction), "error": self._total(error)}
            sums |= {"absolute_error": self._total(abs(error)), "squared_error": self._total(error**2)}
        if score is not None and len(score) and 0 <= score.min() <= score.max() <= 1:
            excess = score.astype(np.float64) - label
            sums |= {"excess_score": self._total(excess), "squared_score_error": self._total(excess**2)}
        return sums

    def _sum(self, summands: tuple[Summand, ...]) -> Floats:
        """Return each segment's total of some named sums, and of a user's functions of the rows."""
        for function in summands:
            if callable(function) and function not in self._own_sums:
                self._own_sums[function] = self._total(self._values_of(function))
        first, *others = (self.sums[one] if isinstance(one, str) else self._own_sums[one] for one in summands)
        return sum(others, first)

    def _values_of(self, function: Callable[[Any, Any, Any], Any]) -> Floats:
        dtype = bool if self.kind == "binary" else None
        columns = (None if one is None else np.array(one, dtype) for one in (self.label, self.prediction))
        try:
            given = function(next(columns), next(columns), None if self.score is None else self.score.copy())
            values = np.asarray(given, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"A metric's function failed ({error}). It takes the arrays label, prediction and score, of "
                "which one that was not given is None."
            ) from error
        if values.shape != self.label.shape or not np.isfinite(values).all():
            raise InputError("A metric's function must give one finite number for each row.")
        return values

    def offers(self, metric: str) -> bool:
        """Tell whether these rows hold what a metric needs."""
        if metric in _RANKINGS:
            return self.labelled and self.score is not None
        if metric in ("base_rate", "mean_label"):
            return self.labelled and self.kind == ("binary" if metric == "base_rate" else "regression")
        if metric == CURVE:
            return "excess_score" in self.sums
        if metric not in self.metrics:
            return False
        top, bottom = self.metrics[metric].summands
        takes_functions = self.labelled and self.kind != "classes"
        return all(takes_functions if callable(one) else one in self.sums for one in (*top, *bottom))

    def fraction(self, metric: str, segments: Codes | slice = slice(None)) -> tuple[Floats, Floats]:
        """Return each segment's numerator and denominator of a metric that is a ratio of sums."""
        top, bottom = (self._sum(summands)[segments] for summands in self.metrics[metric].summands)
        if metric in self.own_names:
            _check_scale(self.metrics[metric], top, bottom)
        return top, bottom

    def statistic(
        self, metric: str, segments: Codes | None = None, factor: Floats | None = None
    ) -> Statistic:
        """Return a metric over some segments, in ascending order, or over everyone.

        `factor` multiplies the weight of each of all the segments.
        """
        segments = np.arange(len(self.participant)) if segments is None else segments
        found = across_repeats([each._measured(metric, segments, factor) for each in (self, *self._others)])
        if metric in _RANKINGS:
            # A ranking is no sum of labels, so nothing follows from subtracting it.
            alone = self._label_support(segments)._replace(quantity=None)
            return replace(found, supports=(self.support(segments), alone, *found.supports))
        of_labels = () if metric in _WITHOUT_LABELS else (self._label_support(segments),)
        counted = [self.metrics[metric].summands[1]]
        if metric != "excluded_share":
            counted += self._counted(by_label=metric not in _OF_ONE_SIDE)
        supports = (*(self.support(segments, sums) for sums in counted), *of_labels)
        return replace(found, supports=tuple(dict.fromkeys(supports)))

    def _measured(self, metric: str, segments: Codes, factor: Floats | None) -> Statistic:
        if metric in _RANKINGS:
            return self._ranking(metric, segments, factor)
        top, bottom = (
            sums if factor is None else sums * factor[segments] for sums in self.fraction(metric, segments)
        )
        found = self._ratio(top, bottom, segments, self.metrics[metric].scale)
        if metric == "root_mean_squared_error" and found.value > 0:
            root = math.sqrt(found.value)
            without = np.sqrt(np.maximum(found.value - found.influence, 0))
            return replace(found, value=root, influence=root - without)
        return found

    def calibration(self, segments: Codes) -> list[tuple[float, Statistic]]:
        """Return the mean score and the observed rate in each of ``N_BINS`` equal ranges of score."""
        points, sides = [], [self.support(segments, sums) for sums in self._counted(by_label=True)]
        sides.append(self._label_support(segments))
        for at in range(N_BINS):
            bins = [[sums[at][segments] for sums in each._bins] for each in (self, *self._others)]
            score, rate = (
                across_repeats([self._ratio(sums[part], sums[0], segments) for sums in bins])
                for part in (1, 2)
            )
            points.append(
                (score.value, replace(rate, supports=(self._support(segments, self._bins[0][at]), *sides)))
            )
        return points

    def support(self, segments: Codes, sums: tuple[Summand, ...] = ("weight",)) -> Support:
        """Return those of some segments in whom any of the named sums is above 0."""
        if (key := (segments.tobytes(), sums)) not in self._supports:
            self._supports[key] = self._support(segments, self._sum(sums))
        return self._supports[key]

    def _label_support(self, segments: Codes) -> Support:
        return self.support(segments)._replace(sides=self._label_sides)

    @cached_property
    def _label_sides(self) -> Sides | None:
        if not self.labelled or self.kind == "classes":
            return None
        rows = slice(None) if self.weight is None else self.weight > 0
        return sides_of(self.label[rows], self.segment[rows], len(self.participant))

    def _support(self, segments: Codes, weight: Floats) -> Support:
        own = Support.of(segments[weight[segments] > 0]).among(Support.of(np.flatnonzero(weight > 0)))
        return own._replace(participants=self._participants)

    @cached_property
    def _participants(self) -> bytes | None:
        return self.participant.astype(np.intp).tobytes() if self.shared else None

    def _counted(self, *, by_label: bool) -> list[tuple[Summand, ...]]:
        """Name the sums that mark everyone, and if asked those with a positive and with a negative label."""
        return (
            [("weight",), ("label",), ("negative",)]
            if by_label and "negative" in self.sums
            else [("weight",)]
        )

    def participants(self, segments: Codes) -> Codes:
        """Return the participants who have rows in some segments, which must be in ascending order."""
        participants = self.participant[segments[self.sums["weight"][segments] > 0]]
        return participants[np.diff(participants, prepend=-1) > 0] if self.shared else participants

    def n_participants(self, segments: Codes) -> int:
        """Count the participants who have rows in some segments."""
        return len(self.participants(segments))

    @cached_property
    def shared(self) -> bool:
        """Whether some participant has several segments, and so may be in several groups."""
        return bool((np.diff(self.participant) == 0).any())

    def _ratio(self, top: Floats, bottom: Floats, segments: Codes, scale: Scale = "share") -> Statistic:
        participants = self.participant[segments]
        if self.shared and len(segments):
            starts = np.flatnonzero(np.diff(participants, prepend=-1))
            top, bottom, participants = (
                np.add.reduceat(top, starts),
                np.add.reduceat(bottom, starts),
                participants[starts],
            )
        return ratio_of_sums(top, bottom, participants, scale=scale)

    @cached_property
    def _bins(self) -> list[Floats]:
        cell = np.minimum((np.asarray(self.score) * N_BINS).astype(np.intp), N_BINS - 1)
        return [self._total(values, cell, N_BINS) for values in (None, self.score, self.label)]

    @cached_property
    def _by_score(self) -> tuple[Codes, NDArray[Any], Floats, Floats | None]:
        """Rows from the highest score down, so that no group has to sort its own."""
        score = np.asarray(self.score, np.float64)
        order = np.argsort(-score)
        weight = None if self.weight is None else self.weight[order]
        return self.segment[order], self.label[order], score[order], weight

    def _ranking(self, metric: str, segments: Codes, factor: Floats | None) -> Statistic:
        segment, label, score, weight = self._by_score
        member = np.zeros(len(self.participant), bool)
        member[segments] = True
        rows = np.flatnonzero(member[segment])
        weight = None if weight is None else weight[rows]
        if factor is not None:
            weight = factor[segment[rows]] * (1 if weight is None else weight)
        return _RANKINGS[metric](label[rows], score[rows], self.participant[segment[rows]], weight)


def _check_scale(metric: GroupMetric, top: Floats, bottom: Floats) -> None:
    """Refuse sums that the metric's kind of interval would clip or leave out."""
    if (bottom < 0).any() or top[bottom == 0].any():
        raise InputError(
            f"The metric '{metric.name}' has a participant who adds to its numerator but not to its "
            "denominator. The denominator must count every row that the numerator does."
        )
    if (metric.scale != "real" and (top < 0).any()) or (
        metric.scale == "share" and (top > bottom * (1 + 1e-9)).any()
    ):
        raise InputError(
            f"The metric '{metric.name}' has values outside its scale, '{metric.scale}'. Declare "
            'scale="positive" for values from 0 up, or scale="real" for values of either sign.'
        )
