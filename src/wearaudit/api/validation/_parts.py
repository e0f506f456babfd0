"""The five parts of a validation. Each runs when its columns are given, and otherwise says what it needs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit import privacy
from wearaudit._arrays import Codes
from wearaudit._lazy import cached_property
from wearaudit.api.validation._columns import Columns
from wearaudit.api.validation._features import encoded
from wearaudit.api.validation._wear import wear_columns
from wearaudit.bias.metrics import (
    CheckedTable,
    Criteria,
    Outcomes,
    Outputs,
    Segmentation,
    overall_rows,
    prediction_rows,
)
from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.groups import POOLED, UNKNOWN, Grouping, as_labels
from wearaudit.performance import (
    OVERALL,
    SHORTCUTS,
    Scored,
    Standards,
    agreement_rows,
    curve_rows,
    leaked_row,
    sample_size_rows,
    shortcut_rows,
    summary_rows,
)
from wearaudit.stats import Row, Skipped, Support
from wearaudit.transfer import Validation, period_rows, site_rows

SITE, PERIOD = "the site", "the period"
_OF_A_THRESHOLD = (
    "base_rate",
    "true_positive_rate",
    "true_negative_rate",
    "positive_predictive_value",
    "negative_predictive_value",
)
_OF_THE_WHOLE = (
    "error_rate",
    "average_precision",
    "brier_score",
    "mean_absolute_error",
    "root_mean_squared_error",
)
_NO_LABEL = "The true outcomes are not given.", "Name their column with `--label`."


@dataclass(frozen=True)
class WholeTable:
    """The training and the test rows together, for the checks that compare them."""

    checked: CheckedTable
    outputs: Outputs
    training: NDArray[np.bool_]


@dataclass(frozen=True)
class ValidationInputs:
    """A model's test rows, their groups, and all else that the parts read.

    Attributes
    ----------
    segmentation
        The groups, and after them the sites and the periods if those are given.
    usable
        The rows that have a label and an output, or None if all do.
    periods
        The periods in order.
    """

    columns: Columns
    checked: CheckedTable
    outputs: Outputs
    segmentation: Segmentation
    usable: Codes | None
    outcomes: Outcomes
    criteria: Criteria
    periods: list[str]
    whole: WholeTable | None
    study: Cohort | None
    tolerance: float | None
    config: Config

    @cached_property
    def _rows(self) -> Codes:
        """The rows that count: usable, with some weight, and of someone who is not left out."""
        rows, weight = self.segmentation.counted(self.usable), self.outcomes.weight
        return rows if weight is None else rows[weight > 0]

    @cached_property
    def _classes(self) -> list[Scored]:
        weight = self.outcomes.weight
        weight = None if weight is None else weight[weight > 0]
        return self.outputs.take(self._rows).scored(self.checked.participant[self._rows], weight)

    @cached_property
    def _has_scores(self) -> bool:
        return self.outcomes.score is not None or bool(self.outputs.class_scores)

    @cached_property
    def _standards(self) -> Standards:
        return Standards.of(
            self._classes[0],
            min_group=self.config.min_group,
            probabilities=self._has_scores and all(scored.in_unit_range for scored in self._classes),
            tolerance=self.tolerance,
        )

    def _labels(self, attribute: str, rows: Codes) -> pl.Series:
        labels = next(labels for labels in self.segmentation.groups if labels.name == attribute)
        return labels.gather(self.segmentation.segment[rows])

    def _members(self, attribute: str) -> dict[str, Codes]:
        """Return the places, among the rows that count, of each group's rows."""
        return dict(Grouping.of(self._labels(attribute, self._rows), self.config.min_group).members)

    def _support_of(self, places: Codes) -> Support:
        segments = np.flatnonzero(np.bincount(self.segmentation.segment[self._rows[places]]))
        return self.outcomes.support(segments)

    def does_it_work(self) -> Iterator[Row]:
        """Yield discrimination, calibration and use, or for a number its agreement with the label."""
        if self.outputs.label is None:
            yield Skipped(OVERALL, *_NO_LABEL)
            return
        classes, standards, outcomes = self._classes, self._standards, self.outcomes
        numeric = classes[0].numeric
        note = (
            None if numeric or self._has_scores else "From the predictions alone, which a score would exceed."
        )
        yield from (row.noted(note) for row in summary_rows(OVERALL, classes, standards))
        yield from overall_rows(outcomes, OVERALL, (*_OF_A_THRESHOLD, *_OF_THE_WHOLE, *outcomes.own_names))
        if numeric:
            groups = {name: self._members(name) for name in self.columns.groups}
            yield from agreement_rows(classes[0], groups, standards, self._support_of)
            return
        named: dict[str | None, Scored] = {None: classes[0]}
        if len(classes) > 1:
            # The name of a class that only a few people have could point to them.
            named = {
                n: one
                for n, one in zip(self.outputs.classes, classes, strict=True)
                if one.supports(standards.min_group)
            }
            for name, scored in named.items():
                one = outcomes.of_class(self.outputs.classes.index(name))
                yield from summary_rows(OVERALL, [scored], standards, condition=f"class {name}")
                yield from overall_rows(one, OVERALL, _OF_A_THRESHOLD, condition=f"class {name}")
        yield from sample_size_rows(classes, standards.min_group)
        yield from curve_rows(named, standards)
        if not standards.probabilities:
            reason = "Calibration and the decision curve need scores that are probabilities, from 0 to 1."
            yield Skipped("performance.calibration", reason, "Give predicted probabilities with `--score`.")
        if outcomes.prediction is None:
            reason = "Sensitivity, specificity and predictive values need a threshold."
            yield Skipped(OVERALL, reason, "Say from which score you would act, with `--threshold`.")

    def for_the_right_reason(self) -> Iterator[Row]:
        """Yield the people on both sides of the split, and what the score adds to each shortcut."""
        if self.whole is None:
            reason = (
                "It is not known whom the model was trained on, so some of them may be among the test people."
            )
            yield Skipped(SHORTCUTS, reason, "Add the training rows, and mark them with `--split`.")
        else:
            whole = self.whole.checked
            trained = whole.participants.gather(np.unique(whole.participant[self.whole.training]))
            seen = np.flatnonzero(self.checked.participants.is_in(trained.implode()))
            participant = self.checked.participant[self._rows]
            yield leaked_row(seen, participant, section=SHORTCUTS)
            new = ~np.isin(participant, seen)
            if self.outputs.label is not None and new.any() and not new.all():
                others, unjudged = (
                    [scored.take(new) for scored in self._classes],
                    Standards(self.config.min_group),
                )
                first = next(summary_rows(SHORTCUTS, others, unjudged, condition="new people"))
                yield first
        if self.outputs.label is None:
            yield Skipped(SHORTCUTS, *_NO_LABEL)
            return
        checked, columns = self.checked, self.columns
        time = checked.cells(columns.time) if columns.time else None
        shortcuts = {
            "wear": wear_columns(checked, columns.wear, columns.features, self.study, time)[self._rows]
        }
        if columns.device:
            shortcuts["device"] = checked.attribute(columns.device).cast(pl.String).to_frame()[self._rows]
        adjust = pl.DataFrame([checked.attribute(name).gather(self._rows) for name in columns.adjust])
        yield from shortcut_rows(
            self._classes,
            adjust if columns.adjust else None,
            shortcuts,
            self._standards,
            seed=self.config.seed,
        )
        if not columns.adjust:
            reason = "No column is named that the model could use as a shortcut, such as age and sex."
            yield Skipped(SHORTCUTS, reason, "Name them with `--adjust`.")

    def for_whom(self, *, intersections: bool) -> Iterator[Row]:
        """Yield what `fairness` does, with each gap also standardised."""
        columns = self.columns
        searched = [
            name
            for name in columns.features
            if intersections and self.checked.column(name).dtype.is_numeric()
        ]
        can_search = self.outcomes.prediction is not None and intersections
        if not columns.groups:
            yield Skipped(
                "bias.predictions",
                "No groups are named to compare.",
                "Name columns such as sex and age with `--group`.",
            )
        yield from prediction_rows(
            {"": self.outcomes},
            self.segmentation.groups[: len(columns.groups)],
            replace(self.criteria, standard=self.checked.standard(self.segmentation, columns.adjust)),
            seed=self.config.seed,
            classes=self.outputs.classes,
            cross=intersections,
            features=self.checked.search_features(self.segmentation, searched) if can_search else None,
        )
        if columns.groups and self.outcomes.prediction is None:
            reason = (
                "Without a threshold, groups are compared on ranking and calibration but not on their errors."
            )
            yield Skipped(
                "bias.predictions", reason, "Say from which score you would act, with `--threshold`."
            )

    def where_and_when(self) -> Iterator[Row]:
        """Yield the model at each site and in each period."""
        if self.outputs.label is None:
            yield Skipped("transfer.sites", *_NO_LABEL)
            return
        validation = Validation(
            self._classes,
            self.outputs.classes,
            self._standards,
            self.config.transfer.max_drop,
            self._support_of,
        )
        if self.columns.site:
            features = None
            if self.columns.features:
                inputs = [self.checked.column(name).gather(self._rows) for name in self.columns.features]
                features = encoded(inputs, self._classes[0].participant, self.config.min_group)
            yield from site_rows(
                validation,
                self._members(SITE),
                training_sites=self._training_sites,
                features=features,
                seed=self.config.seed,
            )
        else:
            reason = "All test people are taken to be from one place."
            yield Skipped("transfer.sites", reason, "Name the column of sites or studies with `--site`.")
        if self.columns.time:
            members = self._members(PERIOD)
            yield from period_rows(
                validation, {name: members[name] for name in self.periods if name in members}
            )
        else:
            yield Skipped("transfer.periods", "The rows have no dates.", "Name their column with `--time`.")

    @cached_property
    def _training_sites(self) -> set[str]:
        """The sites of test people at which the model was also trained."""
        if self.whole is None or self.columns.site is None:
            return set()
        trained = _site_keys(
            self.whole.checked.column(self.columns.site).filter(self.whole.training).unique()
        )
        sites = self._labels(SITE, self._rows).unique()
        return set(sites.filter(_site_keys(sites).is_in(trained.implode()))) - {POOLED, UNKNOWN}

    def what_it_gives_away(self, *, allow_linkage: bool) -> Iterator[Row]:
        """Yield the attacks on the training set and on the embeddings."""
        if not allow_linkage:
            reason = "The study's terms forbid attempts at identification."
            yield Skipped("privacy", reason, "Ask the data's holder whether such tests are allowed.")
            return
        if self.whole is None or self.outputs.label is None:
            reason = (
                "The attack on the training set needs its rows, with their labels and the model's outputs."
            )
            yield Skipped("privacy.model", reason, "Add the training rows, and mark them with `--split`.")
        else:
            yield from self._membership_rows(self.whole)
        if not self.columns.embeddings:
            yield Skipped("privacy.embeddings", "No embeddings are given.", "Name them with `--embedding`.")
            return
        rows, labels = self._rows, {}
        if self.outputs.label is not None and self.outputs.kind != "regression":
            names = pl.Series(self.outputs.classes or ["the rest", "positive"])
            labels[f"{self.columns.label} (the label)"] = names.gather(self.outputs.label.gather(rows))
        order = (
            self.checked.cells(self.columns.time).to_physical().to_numpy()[rows]
            if self.columns.time
            else rows
        )
        embeddings = privacy.Embeddings(
            self.checked.frame.select(self.columns.embeddings)[rows],
            self._classes[0].participant,
            order,
            {name: self._labels(name, rows) for name in self.columns.groups},
            labels,
        )
        yield from privacy.embedding_rows(embeddings, self.config.privacy, seed=self.config.seed)

    def _membership_rows(self, whole: WholeTable) -> Iterator[Row]:
        left_out = self.checked.participants.gather(self.segmentation.participant[self.segmentation.left_out])
        kept = ~whole.checked.participants.is_in(left_out.implode()).to_numpy()[whole.checked.participant]
        kept &= whole.checked.complete(whole.outputs.columns)
        if self._training_sites:
            # People from other sites would differ from the training people whatever the model remembers.
            sites = _site_keys(whole.checked.column(str(self.columns.site)))
            kept &= (
                sites.is_in(_site_keys(pl.Series(list(self._training_sites))).implode())
                .fill_null(False)
                .to_numpy()
            )
        classes = whole.outputs.take(kept).scored(whole.checked.participant[kept])
        yield from privacy.membership_rows(
            classes,
            whole.training[kept],
            min_group=self.config.min_group,
            other_sites=bool(self.columns.site) and not self._training_sites,
        )


def _site_keys(sites: pl.Series) -> pl.Series:
    return as_labels(sites).str.to_lowercase()
