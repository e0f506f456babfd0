"""A table's labels and what each model made of each row, checked and as numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes
from wearaudit.bias.metrics._checked_table import CheckedTable
from wearaudit.bias.metrics._decoding import Value, decode
from wearaudit.bias.metrics._outcomes import OutcomeKind, Outcomes
from wearaudit.bias.metrics._segmentation import Segmentation
from wearaudit.catalogue import GroupMetric
from wearaudit.errors import InputError
from wearaudit.performance import Scored
from wearaudit.tables import as_text


class Output(NamedTuple):
    """One model's predictions, its scores, or both, with the threshold if that made the predictions."""

    prediction: pl.Series | None
    score: pl.Series | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Outputs:
    """The one reading of labels, predictions and scores. Each column is null where it has no value.

    Attributes
    ----------
    classes, class_scores
        For a label with several classes, the name behind each code, and each one's score if any has one.
    """

    kind: OutcomeKind
    label: pl.Series | None
    models: dict[str, Output]
    weights: pl.Series | None = None
    classes: Sequence[str] = ()
    class_scores: Sequence[pl.Series] = ()

    @classmethod
    def read(
        cls,
        checked: CheckedTable,
        *,
        label: str | None,
        predictions: Sequence[str] = (),
        scores: Sequence[str] = (),
        threshold: float | Sequence[float] | None = None,
        class_scores: Mapping[str, str] | None = None,
        positive: Value | None = None,
        kind: OutcomeKind | None = None,
        weight: str | None = None,
    ) -> Self:
        """Decode the named columns. `class_scores` gives the column of each class's score."""
        thresholds = _thresholds(scores, threshold)
        truth = [] if label is None else [checked.column(label)]
        given, scored = list(map(checked.column, predictions)), list(map(checked.column, scores))
        of_class = {name: checked.column(column) for name, column in (class_scores or {}).items()}
        # A -1 that the labels and the predictions share is a class.
        shared = len(truth + given) > 1 and all(c.dtype.is_numeric() and c.min() == -1 for c in truth + given)
        for column in truth + given:
            checked.refuse_codes(column, outcome=not shared and bool(truth))
        for column in (*scored, *of_class.values()):
            checked.refuse_codes(column, outcome=True)
        if of_class:
            truth, given, kind = (
                [as_text(column) for column in truth],
                given or [_likeliest(of_class)],
                "classes",
            )
            given = [as_text(column) for column in given]
        coded, classes, kind = (
            list[pl.Series](),
            list[str](),
            kind or ("binary" if scored and not truth else None),
        )
        if truth or given:
            decoded = decode((truth or given)[0], given, positive=positive, kind=kind)
            kind, coded, classes = decoded.kind, decoded.predictions, list(decoded.classes)
            truth = [decoded.label] if truth else []
        if scored and kind != "binary":
            raise InputError(
                f"A score needs a label with two values, and '{label}' has more. Name the class that it "
                "scores with --positive, or give predicted amounts as --prediction."
            )
        by_key = {name.lower(): column for name, column in of_class.items()}
        absent = pl.zeros(len(checked.participant), eager=True)
        return cls(
            kind or "binary",
            truth[0] if truth else None,
            _models(coded, scored, thresholds),
            checked.weights(weight),
            classes,
            [by_key.get(name.lower(), absent) for name in classes if by_key],
        )

    @property
    def thresholds(self) -> list[float]:
        """The threshold of each score that has one."""
        return [output.threshold for output in self.models.values() if output.threshold is not None]

    @property
    def columns(self) -> list[pl.Series]:
        """Everything that a row needs in order to be used. Models are compared on the same rows."""
        own = (column for output in self.models.values() for column in output[:2])
        return [
            one for one in (self.label, *own, *self.class_scores, self.weights) if isinstance(one, pl.Series)
        ]

    def take(self, rows: NDArray[np.bool_] | Codes) -> Self:
        """Keep some rows."""

        def kept(column: Any) -> Any:
            return (
                None if column is None else column.filter(rows) if rows.dtype == bool else column.gather(rows)
            )

        return replace(
            self,
            label=kept(self.label),
            models={
                name: Output(kept(p), kept(s), threshold) for name, (p, s, threshold) in self.models.items()
            },
            weights=kept(self.weights),
            class_scores=list(map(kept, self.class_scores)),
        )

    def check_thresholds(self) -> None:
        """Refuse a threshold that puts all these complete rows in one class, or is on another scale."""
        for output in self.models.values():
            _check_threshold(output)

    def outcomes(
        self,
        segmentation: Segmentation,
        usable: Codes | None,
        *,
        weigh_people_alike: bool = False,
        own_metrics: tuple[GroupMetric, ...] = (),
    ) -> dict[str, Outcomes]:
        """Return each model's outcomes on the `usable` rows of those who are not left out."""
        excluded = None
        if usable is not None:
            excluded = (
                np.bincount(np.delete(segmentation.segment, usable), minlength=len(segmentation.participant))
                * ~segmentation.left_out
            )
        rows = segmentation.counted(usable)
        used = self if len(rows) == len(segmentation.segment) else self.take(rows)
        segment, weight = segmentation.segment[rows], _values(used.weights)
        if weigh_people_alike:
            participant = segmentation.participant[segment]
            weight = (1 if weight is None else weight) / np.bincount(participant)[participant]
        used.check_thresholds()
        return {
            name: Outcomes(
                segmentation.participant,
                segment,
                _values(prediction if used.label is None else used.label),
                _values(prediction),
                _values(score),
                weight,
                self.kind,
                excluded,
                labelled=used.label is not None,
                own_metrics=own_metrics,
            )
            for name, (prediction, score, _) in used.models.items()
        }

    def scored(self, participant: Codes, weight: NDArray[Any] | None = None) -> list[Scored]:
        """Return the first model's complete rows: once, or once for each class against the rest.

        A model without scores is scored by its predictions. Without labels, every label is false.
        """
        prediction, score, _ = next(iter(self.models.values()))
        label = np.zeros(len(participant)) if self.label is None else self.label.to_numpy()
        if self.kind != "classes":
            label = label == 1 if self.kind == "binary" else label
            return [Scored.of(participant, label, _values(prediction if score is None else score), weight)]
        scores = list(map(_values, self.class_scores)) or [
            _values(prediction) == at for at in range(len(self.classes))
        ]
        return [Scored.of(participant, label == code, own, weight) for code, own in enumerate(scores)]


def _values(column: pl.Series | None) -> Any:
    return None if column is None else column.to_numpy()


def _thresholds(scores: Sequence[str], given: float | Sequence[float] | None) -> list[float]:
    thresholds = [] if given is None else np.ravel(np.asarray(given, np.float64)).tolist()
    if thresholds and not scores:
        raise InputError(
            "A threshold applies to the score of a label with two values. Give that column as --score, or "
            "leave out --threshold."
        )
    if len(thresholds) not in (0, 1, len(scores)) or not all(map(math.isfinite, thresholds)):
        raise InputError("Give one finite --threshold, or one for each --score.")
    return thresholds * len(scores) if len(thresholds) == 1 else thresholds


def _models(
    predictions: list[pl.Series], scores: list[pl.Series], thresholds: list[float]
) -> dict[str, Output]:
    """Pair each model's predictions with its scores, if it has both."""
    if scores and predictions and not thresholds:
        return {own.name: Output(own, score) for own, score in zip(predictions, scores, strict=True)}
    models = {column.name: Output(column) for column in predictions}
    for at, score in enumerate(scores):
        models[score.name] = Output(None, score)
        if thresholds:
            models[score.name] = Output((score >= thresholds[at]).cast(pl.Int8), score, thresholds[at])
    return models


def _likeliest(scores: Mapping[str, pl.Series]) -> pl.Series:
    matrix = np.column_stack([column.to_numpy() for column in scores.values()])
    return pl.Series("the likeliest class", list(scores)).gather(matrix.argmax(axis=1))


def _check_threshold(output: Output) -> None:
    if output.score is None or output.threshold is None:
        return
    score, threshold = output.score.to_numpy(), output.threshold
    share = float(np.mean(score >= threshold))
    span = f"'{output.score.name}' runs from about {score.min():.2g} to {float(f'{score.max():.2g}'):g}"
    if share in (0, 1):
        raise InputError(
            f"The threshold {threshold:g} puts every prediction in one class, the "
            f"{'positive' if share else 'negative'} one: {span}. Give a --threshold within that range."
        )
    if 0 < threshold < 1 and score.min() >= 0 and score.max() >= 10 and share > 0.5:
        raise InputError(
            f"The threshold {threshold:g} looks like a probability, but {span}, so that {share:.0%} of rows "
            f"would be positive. For percentages, give --threshold {100 * threshold:g}. If it is meant, add "
            "the predictions as a column and name it with --prediction."
        )
