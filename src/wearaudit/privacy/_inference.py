"""Attributes and labels that the signals give away, even if the release leaves them out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import polars as pl
from scipy.linalg import cho_factor, cho_solve

from wearaudit._arrays import Flags, Floats, Indices, Matrix
from wearaudit.cohort import Bucket, GroupedCohort
from wearaudit.config import Config
from wearaudit.execution import IN_TURN, Runner
from wearaudit.features import Task, find_task
from wearaudit.groups import POOLED, UNKNOWN, called, in_display_order
from wearaudit.models import FoldSplit, cross_fit, n_repeats, repeated_folds
from wearaudit.performance import count_participants
from wearaudit.privacy.attack import Recordings, Standardiser, participant_means
from wearaudit.stats import Band, Row, Skipped, Statistic, across_repeats, assign_folds, auroc, estimate

Name = TypeVar("Name")

SECTION = "privacy.inference"
INFERENCE_BAND = Band(None, 0.7)
_N_FOLDS, _INNER_FOLDS = 5, 3
_PENALTIES, _PENALTIES_A_ROW = np.logspace(-2, 2, 9), np.logspace(-4, 0, 5)
_MOST_DAYS = 10_000
# In deciding how often to repeat, a wide row counts as several.
_COLUMNS_A_ROW = 200


def inference_rows(
    signal: str, recordings: Recordings, cohort: GroupedCohort, config: Config, runner: Runner
) -> Iterator[Row]:
    """Yield how well each group and label is told from the rest by a ridge model of other people."""
    recordings = recordings.only(signal)
    days = [track.values if track.columns else track.descriptors for track in recordings.tracks.values()]
    means, everyone = [_means(block, recordings) for block in days], np.arange(recordings.n_participants)
    row = partial(estimate, SECTION, "inference_auroc", band=INFERENCE_BAND, signal=signal)
    secrets = {
        (attribute, group): member
        for attribute, labels in cohort.labels_of(recordings.participants).items()
        for group, member in _memberships(labels).items()
    }
    rows, infer = [], partial(_inferred, seed=config.seed, repeats=config.repeats)
    for (attribute, group), found, smaller in infer(means, secrets, everyone):
        told = f"The signals tell who is in '{called(attribute, group)}', even if the release does not say."
        rows.append(row(found, n_participants=smaller, outside=told, attribute=attribute, group=group))
    tasks = _secret_tasks(cohort, config)
    buckets = cohort.subset(recordings.participants).joined_buckets if tasks else []
    for task in tasks:
        secret = _answers(task, recordings, buckets, config)
        blocks, participant = means, everyone
        usual: list[Matrix] = []
        if not task.per_participant:
            asked = np.flatnonzero(~np.isnan(secret))
            asked = np.sort(np.random.default_rng(config.seed).permutation(asked)[:_MOST_DAYS])
            secret, participant = secret[asked], recordings.participant[asked]
            # An attacker who holds the whole record sees each day against the person's usual one.
            blocks = [block[asked] - mean[participant] for block, mean in zip(days, means, strict=True)]
            usual = means
        told = f"The signals give away {task.name}, even if the release leaves it out."
        note = "For telling values above the median from the others." if task.numeric else None
        for _, found, smaller in infer(blocks, {task.name: secret}, participant, runner=runner, usual=usual):
            rows.append(row(found, n_participants=smaller, note=note, outside=told, task=task.name))
    yield from rows
    if not rows:
        reason = f"No attribute has two groups of at least {_N_FOLDS} people with valid days."
        yield Skipped(SECTION, reason, "Add attributes such as sex and age to the participants table.")


def group_inference(
    blocks: list[Matrix], labels: pl.Series, participant: Indices, seed: int
) -> Iterator[tuple[str, Statistic, int]]:
    """Yield each group, the AUROC of telling its rows from the rest, and the people on the smaller side."""
    return _inferred(blocks, _memberships(labels), participant, seed=seed)


def _memberships(labels: pl.Series) -> dict[str, Floats]:
    """Return 1 for the rows of each group, 0 for the rest, and NaN where the group is not known."""
    known = labels.set(labels == UNKNOWN, None)
    groups = in_display_order(known.drop_nulls().unique())
    # Of two groups, telling one from the rest says it all.
    groups = groups[:1] if len(groups) == 2 else [group for group in groups if group != POOLED]
    return {group: (known == group).cast(pl.Float64).to_numpy() for group in groups}


def _secret_tasks(cohort: GroupedCohort, config: Config) -> list[Task]:
    """Return the labels and the run's outcome, unless that is itself one of the signals."""
    names = [*cohort.tasks, *filter(None, [config.task])]
    tasks = dict.fromkeys(find_task(cohort, name) for name in names)
    return [task for task in tasks if task and task.table != "daily"]


def _answers(task: Task, recordings: Recordings, buckets: Sequence[Bucket], config: Config) -> Floats:
    """Return 1, 0 or NaN for each person, or for each day. A number is split at its median."""
    rows = recordings.participants.to_frame("participant")
    if not task.per_participant:
        rows = rows[recordings.participant].with_columns(day=recordings.day)
    outcomes = pl.concat(task.outcomes(bucket, config.wear) for bucket in buckets)
    answers = rows.join(outcomes, on=rows.columns, how="left", maintain_order="left")["outcome"]
    if task.numeric and answers.count():
        answers = answers > answers.median()
    return answers.cast(pl.Float64).to_numpy()


def _means(days: Matrix, recordings: Recordings) -> Matrix:
    known = np.isfinite(days)
    share = participant_means(known, recordings.participant, recordings.n_participants)
    total = participant_means(np.where(known, days, 0), recordings.participant, recordings.n_participants)
    return np.asarray(np.divide(total, share, out=np.full_like(total, np.nan), where=share > 0))


def _inferred(
    blocks: list[Matrix],
    secrets: Mapping[Name, Floats],
    participant: Indices,
    *,
    seed: int,
    repeats: int | None = None,
    runner: Runner = IN_TURN,
    usual: Sequence[Matrix] = (),
) -> Iterator[tuple[Name, Statistic, int]]:
    """Yield the secrets that enough people have and lack. One fit serves them all.

    The model reads the `blocks`, and the `usual` ones, which have a row for each participant.
    """
    sizes = {
        name: min(count_participants(participant[each == side]) for side in (0, 1))
        for name, each in secrets.items()
    }
    names = [name for name, size in sizes.items() if size >= _N_FOLDS]
    if not names:
        return
    truth = np.column_stack([secrets[name] for name in names])
    width = max(sum(block.shape[1] for block in (*blocks, *usual)) // _COLUMNS_A_ROW, 1)
    repeats = repeats or n_repeats(len(participant) * width)
    folds = repeated_folds(participant, _N_FOLDS, repeats, seed=seed)
    scores = cross_fit(
        partial(_score_fold, blocks, usual, truth, participant),
        folds,
        seed=seed,
        runner=runner,
        title="Inferring labels",
    )
    for at, name in enumerate(names):
        known = ~np.isnan(truth[:, at])
        aurocs = [auroc(truth[known, at], score[known, at], participant[known]) for score in scores]
        yield name, across_repeats(aurocs), sizes[name]


def _scaled(blocks: Sequence[Matrix], taught: Flags | Indices) -> Matrix:
    """Standardise as some rows dictate. Each track weighs the same, however many columns it has."""
    scaled = [Standardiser.fit(block[taught])(block, clip=3) for block in blocks]
    return np.hstack([block / max(block.shape[1], 1) ** 0.5 for block in scaled])


def _score_fold(
    blocks: Sequence[Matrix], usual: Sequence[Matrix], truth: Floats, participant: Indices, split: FoldSplit
) -> Floats:
    inputs = _scaled(blocks, split.train)
    if usual:
        trainers = np.unique(participant[split.train])
        own = _scaled(usual, trainers)
        # A ridge model lies in the span of its training rows, which few people make narrow.
        inputs = np.hstack([(own @ np.linalg.qr(own[trainers].T)[0])[participant], inputs])
    if not inputs.size:
        return np.zeros_like(truth[split.test])
    # An unknown answer is given the mean, where it pulls on no coefficient.
    taught = truth[split.train]
    taught = np.nan_to_num(
        taught - np.nansum(taught, axis=0) / np.maximum((~np.isnan(taught)).sum(axis=0), 1)
    )
    # The intercept falls as a fold gains members, which would pull the pooled AUROC under 0.5.
    fitted = inputs @ _ridge(inputs[split.train], taught, participant[split.train], split.seed)
    trained = fitted[split.train]
    return np.asarray((fitted[split.test] - trained.mean(axis=0)) / np.maximum(trained.std(axis=0), 1e-12))


def _ridge(inputs: Matrix, answers: Floats, participant: Indices, seed: int) -> Floats:
    """Return coefficients for each column of answers, with the penalty that held-out people prefer."""
    if len(participant) == count_participants(participant):
        from sklearn.linear_model import RidgeCV

        model = RidgeCV(_PENALTIES, alpha_per_target=True).fit(inputs.astype(np.float64), answers)
        return np.asarray(model.coef_.reshape(answers.shape[1], -1).T)
    # RidgeCV would leave out one day at a time, and keep the same person's other days.
    judged = assign_folds(participant, _INNER_FOLDS, seed=seed) == 0
    sides = [(inputs[rows], answers[rows].astype(inputs.dtype)) for rows in (~judged, judged)]
    (gram, moments), (other_gram, other_moments) = ((x.T @ x, x.T @ y) for x, y in sides)

    def solved(gram: Matrix, moments: Matrix, penalty: float) -> Matrix:
        ridged = gram.T.copy(order="F")
        ridged[np.diag_indices_from(ridged)] += penalty * len(inputs)
        factor = cho_factor(ridged, lower=True, overwrite_a=True, check_finite=False)
        return np.asarray(cho_solve(factor, moments, check_finite=False))

    tried = [solved(gram, moments, penalty) for penalty in _PENALTIES_A_ROW]
    best = np.argmin([((other_gram @ each - 2 * other_moments) * each).sum(axis=0) for each in tried], axis=0)
    refitted = {
        at: solved(gram + other_gram, moments + other_moments, _PENALTIES_A_ROW[at]) for at in set(best)
    }
    return np.column_stack([refitted[at][:, column] for column, at in enumerate(best)]).astype(np.float64)
