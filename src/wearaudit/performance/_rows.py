"""The rows that say whether a model works at all, and for the right reason."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from wearaudit._arrays import Codes
from wearaudit.performance._agreement import limits_of_agreement, r2_limits, within_person_correlation
from wearaudit.performance._calibration import calibration_intercept, calibration_ratio, calibration_slope
from wearaudit.performance._scored import Scored, count_participants, mean_over_classes
from wearaudit.performance._shortcuts import shortcut
from wearaudit.performance._strata import within_person_auroc
from wearaudit.stats import RATIO_BAND, Band, Estimate, Limits, Statistic, Support, estimate

OVERALL, SHORTCUTS = "performance.overall", "performance.shortcuts"
AUROC_BAND = Band(0.55, None)
R2_BAND = Band(0.02, None)
ADDED_BAND = Band(0.01, None)
# The correlation that an AUROC of 0.55 amounts to when the labels are balanced.
CORRELATION_BAND = Band(0.09, None)
_MOST_SHORTCUT_ROWS = 200_000


@dataclass(frozen=True)
class Standards:
    """What a model's rows are judged by.

    Attributes
    ----------
    probabilities
        The scores claim to be probabilities, so that calibration applies.
    mean_error, agreement
        For a number, the accepted mean error, and the range in which the limits of agreement must lie.
    """

    min_group: int
    probabilities: bool = False
    mean_error: Band | None = None
    agreement: Band | None = None

    @classmethod
    def of(
        cls, scored: Scored, *, min_group: int, probabilities: bool = True, tolerance: float | None = None
    ) -> "Standards":
        """Accept errors up to `tolerance`, or else a mean error up to a tenth of the label's spread."""
        if not scored.numeric:
            return cls(min_group, probabilities and scored.in_unit_range)
        if tolerance is not None:
            return cls(
                min_group, mean_error=Band(-tolerance, tolerance), agreement=Band(-tolerance, tolerance)
            )
        slack = float(f"{scored.label.std() / 10:.2g}")
        return cls(min_group, mean_error=Band(-slack, slack) if slack else None)

    def too_few(self, scored: Scored) -> str:
        """Say why some rows have no value."""
        if scored.numeric:
            return f"This needs {self.min_group} participants whose labels differ."
        return f"This needs {self.min_group} participants with a positive label and as many with a negative."


def performance_rows(
    scored: Scored,
    *,
    adjust: pl.DataFrame | None = None,
    shortcuts: Mapping[str, pl.DataFrame] | None = None,
    probabilities: bool = True,
    reads_past_labels: bool = False,
    min_group: int,
    seed: int,
    **keys: Any,
) -> Iterator[Estimate]:
    """Yield how well out-of-sample scores work, and what they add to columns that need no wearable.

    Parameters
    ----------
    adjust
        For each row, the columns that a model could use as a shortcut, such as age and sex.
    shortcuts
        Further such sets of columns, ``wear`` or ``device``, whose name becomes the rows' condition.
    probabilities
        False for scores that lie from 0 to 1 but do not claim to be probabilities.
    reads_past_labels
        The model's inputs hold the outcome of earlier days. A positive day then raises the scores of the
        participant's other days and not its own, which pulls a comparison within participants under chance
        in short records (Nickell, 1981). That comparison is left out.
    """
    standards = Standards.of(scored, min_group=min_group, probabilities=probabilities)
    yield from summary_rows(OVERALL, [scored], standards, **keys)
    rows = shortcut_rows([scored], adjust, shortcuts or {}, standards, seed=seed, **keys)
    yield from (row for row in rows if not (reads_past_labels and row.metric.startswith("within_person_")))


def summary_rows(
    section: str,
    classes: Sequence[Scored],
    standards: Standards,
    *,
    support: Support | None = None,
    **keys: Any,
) -> Iterator[Estimate]:
    """Yield discrimination and calibration, or for a number R2 and agreement.

    Parameters
    ----------
    classes
        The rows, once for a binary or numeric label, and otherwise once for each class against the rest.
    support
        Whose the rows are, if they are a group's, so that the group cannot be subtracted down to a few.
    """
    scored = classes[0]
    enough = scored.supports(standards.min_group)
    measured: dict[str, tuple[Statistic | Limits, Band | None]] = {}
    if scored.numeric:
        lower, upper = limits_of_agreement(scored) if enough else (scored.undefined().limits,) * 2
        measured = {
            "r2": (r2_limits(scored.unexplained_share(standards.min_group)), R2_BAND),
            "mean_error": (
                scored.across(lambda rows: rows.mean(rows.score - rows.label)),
                standards.mean_error,
            ),
            "lower_limit_of_agreement": (lower, standards.agreement),
            "upper_limit_of_agreement": (upper, standards.agreement),
        }
    else:
        measured = {"auroc": (discrimination(classes, standards.min_group), AUROC_BAND)}
        for name, function, band in _CALIBRATION if standards.probabilities and len(classes) == 1 else ():
            measured[name] = scored.across(function) if enough else scored.undefined(), band
    notes = {
        "auroc": "The mean over the classes, each against the rest." if len(classes) > 1 else None,
        "calibration_slope": _CERTAIN if np.isin(scored.score, (0, 1)).any() else None,
    }
    why = _ALIKE if enough else standards.too_few(scored)
    for name, (value, band) in measured.items():
        row = estimate(section, name, value, band=band, note=notes.get(name), undefined=why, **keys)
        yield replace(row, supports=(support,) if support else ())


_UNDER_CHANCE = (
    "It is under chance. In short records, that also happens when a model reads the outcomes of earlier days."
)
_CERTAIN = "Some scores are exactly 0 or 1. Each is moved halfway to the next score, by at most 0.01."
_ALIKE = "Undefined: the labels or the scores do not vary, or the score separates the labels completely."
_CALIBRATION = (
    ("calibration_ratio", calibration_ratio, RATIO_BAND),
    ("calibration_slope", calibration_slope, RATIO_BAND),
    ("calibration_intercept", calibration_intercept, None),
)


def leaked_row(training: Codes, test: Codes, **keys: Any) -> Estimate:
    """Return the share of the test people who are also in training, given each row's participant."""
    tested = np.flatnonzero(np.bincount(test))
    n_leaked = int(np.isin(tested, training).sum())
    share = n_leaked / len(tested)
    # It is a count of this split, not an estimate for other people, so its interval has no width.
    return Estimate(
        metric="leaked_share",
        value=share,
        low=share,
        high=share,
        n_participants=len(tested),
        band=Band(None, 0.0),
        note=f"{n_leaked:,} of the {len(tested):,} test people." if n_leaked else None,
        **keys,
    )


def discrimination(classes: Sequence[Scored], min_group: int) -> Statistic:
    """Return the AUROC, which for several classes is the mean of each against the rest."""
    return mean_over_classes([scored.auroc(min_group) for scored in classes])


def shortcut_rows(
    classes: Sequence[Scored],
    adjust: pl.DataFrame | None,
    shortcuts: Mapping[str, pl.DataFrame],
    standards: Standards,
    *,
    seed: int,
    **keys: Any,
) -> Iterator[Estimate]:
    """Yield what the score adds to each set of columns, and whether it tells a participant's rows apart."""
    classes = [scored for scored in classes if scored.supports(standards.min_group)]
    if not classes:
        return
    yield from _within_person_rows(classes, standards.min_group, keys)
    n_rows, sampled = len(classes[0].label), None
    rows = np.arange(n_rows)
    if n_rows > _MOST_SHORTCUT_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, _MOST_SHORTCUT_ROWS, replace=False))
        sampled = f"Measured on a random {len(rows):,} of the {n_rows:,} rows."
    classes = [scored.take(rows) for scored in classes]
    for name, columns in [(None, adjust), *shortcuts.items()]:
        varying = [column for column in (() if columns is None else columns[rows]) if column.n_unique() > 1]
        if varying and count_participants(classes[0].participant) > 2:
            own = keys if name is None else keys | {"condition": name}
            found = _shortcut_rows(classes, pl.DataFrame(varying), name is None, standards, seed, own)
            yield from (row.noted(sampled) for row in found)


def _shortcut_rows(
    classes: Sequence[Scored],
    columns: pl.DataFrame,
    asked_for: bool,
    standards: Standards,
    seed: int,
    keys: dict[str, Any],
) -> Iterator[Estimate]:
    found = shortcut(classes, columns, min_group=standards.min_group, seed=seed)
    metric, adjusted, chance = ("r2", "correlation", 0) if classes[0].numeric else ("auroc", "auroc", 0.5)
    names = [name.replace("_", " ") for name in columns.columns]
    listed = " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
    # Adding nothing to a device or to wear that tells nothing is no shortcut, only a model that fails.
    judged = asked_for or found.baseline.low[0] > chance
    keys = keys | {"reference": listed, "undefined": standards.too_few(classes[0])}
    yield estimate(SHORTCUTS, f"baseline_{metric}", found.baseline, **keys)
    yield estimate(SHORTCUTS, f"combined_{metric}", found.combined, **keys)
    yield estimate(
        SHORTCUTS,
        f"added_{metric}",
        found.added,
        band=ADDED_BAND if judged else None,
        **keys,
    )
    yield estimate(SHORTCUTS, f"adjusted_{adjusted}", found.adjusted, **keys)


def _within_person_rows(
    classes: Sequence[Scored], min_group: int, keys: dict[str, Any]
) -> Iterator[Estimate]:
    """Yield nothing for a label that is constant within participants."""
    if classes[0].numeric:
        metric, band, limits = "correlation", CORRELATION_BAND, within_person_correlation(classes[0])
    else:
        metric, band = "auroc", AUROC_BAND
        limits = mean_over_classes([scored.across(within_person_auroc) for scored in classes]).limits
    under_chance = limits.high[0] < (0 if classes[0].numeric else 0.5)
    note = _UNDER_CHANCE if under_chance else None
    row = estimate(SHORTCUTS, f"within_person_{metric}", limits, band=band, note=note, **keys)
    if (row.n_participants or 0) >= max(min_group, 1):
        yield row
