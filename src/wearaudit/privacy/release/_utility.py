"""What a defence costs: errors in daily values and group means, and the accuracy of the study's own task."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from wearaudit._arrays import Flags, Floats
from wearaudit.cohort import DAY_KEYS
from wearaudit.features import baseline_features, latest_day
from wearaudit.models import Examples, FoldSplit, Learner, cross_fit
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._roster import Candidates
from wearaudit.privacy.release._trial import Trial
from wearaudit.stats import (
    Estimate,
    Interval,
    Statistic,
    assign_folds,
    auroc,
    difference,
    estimate,
    participant_codes,
    ratio_of_sums,
)

_N_FOLDS = 3
_FEWEST_CASES = 10
_NEXT_DAY = "next_day_activity"
_LIKELY = 0.8


def information_kept(trial: Trial, plan: ReleasePlan) -> float:
    """Return the share of daily values released times their squared correlation with the truth.

    It is averaged over the offered signals, so it runs from 0 to 1, and a dropped signal counts 0.
    """
    days, released, kept = trial.chosen(0)[0], trial.released(plan, 0), 0.0
    n_values = {name: count for name in plan.offered if (count := trial.candidates.n_values[name])}
    for name in plan.signals:
        if days[name].count():
            true, shown = days[name].drop_nulls().to_numpy(), released[name].drop_nulls().to_numpy()
            varies = np.ptp(true) > 0 and np.ptp(shown) > 0
            likeness = max(np.corrcoef(true, shown)[0, 1], 0) ** 2 if varies else float(np.ptp(true) == 0)
            kept += likeness * min(
                len(true) * trial.roster.participants.height / len(trial.participants) / n_values[name], 1
            )
    return round(float(kept / max(len(n_values), 1)), 9)


class MeanError(NamedTuple):
    """How far one group's mean of one signal is off in a release, relative to its true mean."""

    who: str
    signal: str
    size: Interval
    n_participants: int


def _groups(candidates: Candidates, attributes: Sequence[str], min_group: int) -> dict[str, Flags]:
    groups = {
        " ".join(key): members for key, members in candidates.named_groups.items() if key[0] in attributes
    }
    large = {who: members for who, members in groups.items() if members.sum() >= min_group}
    return {"everyone together": np.ones(len(candidates.participants), bool), **large}


def _judged_signals(plan: ReleasePlan) -> list[str]:
    """Return the released signals that have a relative error: one that can be negative may average 0."""
    return [name for name in plan.signals if plan.ranges.get(name, (-1, 0))[0] >= 0] or [plan.signals[0]]


def _mean_by_group(values: Floats, groups: Floats) -> Floats:
    """Average `values`, which have a row for each person, over those members of each group who have one."""
    present = ~np.isnan(values)
    return np.asarray(np.ma.divide(groups @ np.where(present, values, 0), groups @ present).filled(np.nan))


def worst_mean_error(
    candidates: Candidates,
    plan: ReleasePlan,
    shown: Mapping[str, Floats],
    attributes: Sequence[str],
    min_group: int,
) -> MeanError:
    """Compare each group's mean of personal means, as `shown` and as recorded, those left out included."""
    groups, signals = _groups(candidates, attributes, min_group), _judged_signals(plan)
    members = np.array(list(groups.values()), np.float64)
    released, true = (
        _mean_by_group(np.column_stack([means[name] for name in signals]), members)
        for means in (shown, candidates.means)
    )
    errors = np.ma.masked_invalid(np.ma.divide(np.abs(released - true), np.abs(true))).filled(-1)
    group, column = np.unravel_index(errors.argmax(), errors.shape)
    signal, size = signals[column], abs(true[group, column]) or np.nan
    means = [
        ratio_of_sums(
            np.nan_to_num(each[signal] / size), members[group] * ~np.isnan(each[signal] / size), scale="real"
        )
        for each in (shown, candidates.means)
    ]
    return MeanError(
        list(groups)[group], signal, _not_negative(difference(*means).interval), means[1].n_participants
    )


def _not_negative(error: Interval) -> Interval:
    """Return the size of a signed error, with an interval that starts at 0 if the sign is in doubt."""
    value, low, high = np.array(error, float) * (-1 if (error.value or 0) < 0 else 1)
    return Interval(*np.maximum([value, min(low, high), max(low, high)], 0).tolist())


def tried_means(trial: Trial, plan: ReleasePlan, draw: int) -> dict[str, Floats]:
    """Return each candidate's mean of every signal in one draw, or NaN for one who is not in it."""
    days, means = (
        trial.chosen(draw)[1],
        np.full((len(trial.candidates.participants), len(plan.signals)), np.nan),
    )
    sums, counts = days.totals(trial.values(trial.released(plan, draw)))
    means[trial.codes[days.participant[days.firsts]]] = np.ma.divide(sums, counts).filled(np.nan)
    return dict(zip(plan.signals, means.T, strict=True))


def likely_mean_error(trial: Trial, plan: ReleasePlan, draws: Sequence[int]) -> float:
    """Return what the largest error in a group's mean stays within in most draws of the whole release."""
    candidates, signals = trial.candidates, _judged_signals(plan)
    members = np.array(
        list(_groups(candidates, plan.attributes, trial.config.min_group).values()), np.float64
    )
    true = np.column_stack([candidates.means[name] for name in signals])
    released = members * ~trial.roster.left_out(candidates)
    drawn = [tried_means(trial, plan, draw) for draw in (draws if plan.random else draws[:1])]
    changes = np.array(
        [_mean_by_group(np.column_stack([each[name] for name in signals]) - true, members) for each in drawn]
    )
    # Only a sample is tried, and luck averages out further in the whole release.
    shrinkage = np.sqrt(members[:, trial.codes].sum(axis=1) / np.maximum(released.sum(axis=1), 1))[:, None]
    usual, whole = changes.mean(axis=0), _mean_by_group(true, members)
    errors = _mean_by_group(true, released) - whole + usual + shrinkage * (changes - usual)
    relative = np.ma.masked_invalid(np.ma.divide(np.abs(errors), np.abs(whole))).filled(0)
    return float(np.quantile(relative.max(axis=(1, 2)), _LIKELY))


def utility_rows(
    trial: Trial, plan: ReleasePlan, error: MeanError, labels: Sequence[str], section: str, **keys: Any
) -> Iterator[Estimate]:
    """Yield a plan's costs: to the main signal, to the means, and to the task of one of `labels`."""
    row: Callable[..., Estimate] = partial(Estimate, section, **keys)
    days, released = trial.chosen(0)[0], trial.released(plan, 0)
    yield row("information_kept", information_kept(trial, plan), n_participants=len(trial.participants))
    signal = next((name for name in plan.core if name in plan.signals), plan.signals[0])
    errors = days.select(
        "participant", error=(released[signal] - days[signal]).abs(), size=days[signal].abs()
    )
    sums = errors.group_by("participant", maintain_order=True).sum()
    daily = ratio_of_sums(sums["error"], sums["size"], scale="real")
    yield row(
        "daily_value_error",
        *_not_negative(daily.interval),
        n_participants=daily.n_participants,
        signal=signal,
    )
    note = f"The largest error is for {error.who}."
    yield row(
        "group_mean_error", *error.size, n_participants=error.n_participants, signal=error.signal, note=note
    )
    if task := _Prediction.of(trial, plan, labels):
        yield estimate(
            section, "task_auroc", task.auroc(released, plan, trial.config.seed), task=task.name, **keys
        )


@dataclass(frozen=True)
class _Prediction:
    """The true answer for each `participant` and `day`: a label, or steps that a threshold turns into one."""

    name: str
    answers: pl.DataFrame

    @classmethod
    def of(cls, trial: Trial, plan: ReleasePlan, labels: Sequence[str]) -> Self | None:
        for name in sorted(labels, key=lambda name: name != "illness"):
            answers = trial.labels.select(*DAY_KEYS, answer=trial.labels[name]).drop_nulls()
            answers = answers.join(trial.chosen(0)[0], DAY_KEYS, "semi", maintain_order="left")
            n_cases = min(answers.filter(answer=side)["participant"].n_unique() for side in (0, 1))
            if answers["answer"].dtype.is_integer() and n_cases >= _FEWEST_CASES:
                return cls(name, answers)
        if "steps" in plan.signals:
            return cls(_NEXT_DAY, trial.days.select(*DAY_KEYS, answer="steps").filter(pl.col("answer") > 0))
        return None

    def auroc(self, released: pl.DataFrame, plan: ReleasePlan, seed: int) -> Statistic:
        """Cross-fit boosted trees on released values, and score them against the true answers."""
        signals = [name for name in plan.core if name in plan.signals] or list(plan.signals[:1])
        table = baseline_features(released, signals)
        for number, name in enumerate(signals):
            for lag in range(2):
                later = pl.col("day") + lag - latest_day(name, "prediction")
                values = released.select("participant", later, pl.col(name).alias(f"{number} {lag}"))
                table = table.join(values, on=DAY_KEYS, how="left", maintain_order="left")
        table = self.answers.join(table, on=DAY_KEYS, maintain_order="left")
        if table["participant"].n_unique() < _N_FOLDS:
            return Statistic.undefined(np.empty(0, np.intp))
        features = table.drop(*DAY_KEYS, "answer").cast(pl.Float32).to_numpy()
        answer, participant = table["answer"].to_numpy(), participant_codes(table["participant"])
        trees = Learner.boosted(max_iter=30, max_leaf_nodes=6, max_bins=32)

        def score_fold(split: FoldSplit) -> Floats:
            truth = answer > (np.median(answer[split.train]) if self.name == _NEXT_DAY else 0)
            log_odds = trees.fit(Examples(features, truth, participant).take(split.train), seed=seed)
            # Each fold's model has its own base rate, which pooled scores would rank the folds by.
            rate = np.clip(truth[split.train].mean(), 1e-9, 1 - 1e-9)
            return np.column_stack(
                [truth[split.test], log_odds(features[split.test]) - np.log(rate / (1 - rate))]
            )

        label, score = cross_fit(
            score_fold, assign_folds(table["participant"], _N_FOLDS, seed=seed), seed=seed
        ).T
        return auroc(label.astype(np.int8), score, participant)
