"""The other-period threat: held-out people's later days are sought among everyone's earlier days."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from wearaudit._arrays import Flags, Indices, Matrix
from wearaudit.config import Config
from wearaudit.privacy._open_set import OpenSet
from wearaudit.privacy._outcome import BEST, OTHER_PERIOD, TWO_DAYS_ALONE, AttackOutcome
from wearaudit.privacy._pairs import (
    DotProducts,
    PairOutcome,
    Pairs,
    balanced_threshold,
    context_scores,
    distance_scores,
)
from wearaudit.privacy.attack import (
    DENSITY,
    NEAREST_MEAN,
    Attacker,
    FittedAttacker,
    Ranks,
    Recordings,
    TrackMethod,
    TrackScorer,
    TrainedAttackers,
    held_out_folds,
    probe_windows,
    spread_out,
    train_without,
    unit,
    window_means,
    windows_of,
)
from wearaudit.stats import sample_participants

# Pairs grow with the square of the days, and a few days a person settle that person's rates.
_PAIRED_PARTICIPANTS = 200
_PAIRED_DAYS = 800
_PAIRED_DAILY_VALUES = 400
# The threshold of an open set lies in the tail of the scores, which takes more people to find.
_PARTICIPANTS_FOR_A_TAIL = 100


class FoldTask(NamedTuple):
    """One fold of the attack on one set of signals.

    `epochs` is 0 without the Siamese network. `rivals` asks for the attackers that were not chosen,
    and `keep_probes` for what a search beyond the sample needs.
    """

    signal: str
    fold: int
    epochs: int
    rivals: bool
    keep_probes: bool = False


class FoldProbes(NamedTuple):
    """A fold's best attacker and its vector of each known day; by length, each probe's days and own score."""

    attacker: FittedAttacker
    days: Matrix
    probes: dict[int, tuple[Indices, Matrix]]


@dataclass(frozen=True)
class FoldResult:
    """What a task gives. The fields are those of `AttackOutcome`, for one fold."""

    ranks: dict[tuple[str, int], Ranks]
    pairs: dict[tuple[str, str | None], PairOutcome]
    open_sets: dict[int, tuple[OpenSet, float]]
    gaps: Indices
    best: str
    search: FoldProbes | None


def attack_fold(
    task: FoldTask, recordings: Recordings, config: Config, attackers: Sequence[Attacker] = ()
) -> FoldResult:
    """Train without one fold's people, and then seek them."""
    settings = config.privacy
    recordings = recordings.only(task.signal, min_days=settings.min_days)
    held = held_out_folds(recordings, config.seed)[task.fold]
    trained = train_without(recordings, held, attackers, seed=config.seed, epochs=task.epochs)
    n_splits = trained.n_splits_for(_PARTICIPANTS_FOR_A_TAIL) if task.rivals else trained.n_splits_for()
    trained = replace(trained, n_splits=n_splits)
    recordings, best = trained.recordings, trained.best
    names = [*trained.attackers] if task.rivals else [attacker.name for attacker in attackers]
    labels = {BEST: best} | {name: name for name in names}
    later = recordings.take(held[recordings.participant] & ~recordings.earlier)
    gallery = recordings.take(recordings.earlier)
    day_scores = {part: scorer.scores(later, gallery) for part, scorer in trained.scorers.items()}
    windows = {days: probe_windows(later, days) for days in settings.probe_days}
    scores = {
        (label, days): window_means(trained.combine(name, day_scores), rows)
        for label, name in labels.items()
        for days, rows in windows.items()
    }
    participants = {days: later.participant[rows[:, 0]] for days, rows in windows.items()}
    first = windows[settings.probe_days[0]][:, 0]
    last_released = gallery.day[
        np.searchsorted(gallery.participant, later.participant[first], side="right") - 1
    ]
    search = None
    if task.keep_probes:
        attacker = trained.fitted(best)
        own = {
            days: scores[BEST, days][np.arange(len(participant)), participant]
            for days, participant in participants.items()
        }
        search = FoldProbes(
            attacker, attacker.embed(later), {days: (windows[days], own[days]) for days in own}
        )
    return FoldResult(
        {key: Ranks.of(matrix, participants[key[1]]) for key, matrix in scores.items()},
        pair_outcomes(trained, held, labels, seed=config.seed),
        {
            days: (OpenSet.of(scores[BEST, days], participant), _open_threshold(trained, days, config))
            for days, participant in participants.items()
        },
        (later.day[first] - last_released).astype(np.intp),
        best,
        search,
    )


def _open_threshold(trained: TrainedAttackers, days: int, config: Config) -> float:
    participant, scores = trained.out_of_fold_scores(trained.best)
    windows = windows_of(participant, days, most=len(participant))
    calibration = OpenSet.of(window_means(scores, windows), participant[windows[:, 0]])
    return calibration.threshold(config.privacy.false_match_rate)


def pair_outcomes(
    trained: TrainedAttackers, held: Flags, labels: Mapping[str, str], *, seed: int
) -> dict[tuple[str, str | None], PairOutcome]:
    """Test pairs of an earlier and a later day of held-out people, at thresholds from calibration splits."""
    days = _paired_days(trained.recordings, seed)
    trainers = trained.inner >= 0
    wanted: dict[tuple[str, str | None], tuple[str, bool]] = {
        (label, None): (name, name != NEAREST_MEAN.name) for label, name in labels.items()
    }
    wanted[BEST, TWO_DAYS_ALONE] = labels[BEST], False
    distinct = set(wanted.values())
    test = _scored(trained, trained.scorers, days, held, distinct)
    splits = trained.calibration_splits[: trained.n_splits_for()]
    calibration = [_scored(trained, split.scorers, days, split.held_out, distinct) for split in splits]
    everyone = np.ones_like(held)
    outcomes = {
        method: PairOutcome.of(
            test[method].among(held, held),
            balanced_threshold([pairs[method].among(everyone, trainers) for pairs in calibration]),
        )
        for method in distinct
    }
    return {key: outcomes[method] for key, method in wanted.items()}


def _paired_days(recordings: Recordings, seed: int) -> Recordings:
    participants = sample_participants(recordings.participants, _PAIRED_PARTICIPANTS, seed=seed + 1)
    sampled = recordings.participants.is_in(participants.implode()).to_numpy()[recordings.participant]
    halves = 2 * recordings.participant + ~recordings.earlier
    one_number = sum(track.values.shape[1] for track in recordings.tracks.values()) == 1
    budget = _PAIRED_DAILY_VALUES if one_number else _PAIRED_DAYS
    return recordings.take(sampled & spread_out(halves, budget // participants.len()))


def _scored(
    trained: TrainedAttackers,
    scorers: Mapping[TrackMethod, TrackScorer],
    days: Recordings,
    known: Flags,
    methods: set[tuple[str, bool]],
) -> dict[tuple[str, bool], Pairs]:
    """Score the later days of the `known` people against all earlier days, by attacker and use of context."""
    days = days.take(days.earlier | known[days.participant])

    @cache
    def embedded(part: TrackMethod) -> Matrix:
        return scorers[part].embed(days)

    @cache
    def products(part: TrackMethod, context: bool, plain: bool) -> DotProducts:
        vectors = _centred(embedded(part), days.earlier) if context else embedded(part)
        return DotProducts.of(vectors if plain else unit(vectors), days.earlier)

    scored = {}
    for name, context in methods:
        votes = zip(trained.parts(name), trained.votes(name), strict=True)
        # A density compares a day with a whole record, and has no say on two single days.
        parts, weights = zip(*((part, vote) for part, vote in votes if part[1] != DENSITY), strict=True)
        plain = name == NEAREST_MEAN.name
        blocks = [products(part, context, plain) for part in parts]
        joined = DotProducts.joined(blocks, [1] * len(parts) if plain else weights)
        scores = (context_scores if context else distance_scores)(joined if plain else joined.cosines())
        scored[name, context] = Pairs(scores, days.participant[~days.earlier], days.participant[days.earlier])
    return scored


def _centred(vectors: Matrix, earlier: Flags) -> Matrix:
    """Remove what all released days share. A day without the track keeps its zeros."""
    present = np.asarray(vectors.any(axis=1))
    centre = vectors[earlier].sum(axis=0) / np.float32(max((earlier & present).sum(), 1))
    return np.where(present[:, None], vectors - centre, 0)


def other_period_outcome(signal: str, participants: pl.Series, folds: Sequence[FoldResult]) -> AttackOutcome:
    """Put the folds together. An attacker that some fold could not train is left out."""
    ranked = [key for key in folds[0].ranks if all(key in fold.ranks for fold in folds)]
    paired = [key for key in folds[0].pairs if all(key in fold.pairs for fold in folds)]
    return AttackOutcome(
        signal,
        OTHER_PERIOD,
        participants,
        {key: Ranks.join([fold.ranks[key] for fold in folds]) for key in ranked},
        {key: [fold.pairs[key] for fold in folds] for key in paired},
        {days: [fold.open_sets[days] for fold in folds] for days in folds[0].open_sets},
        np.concatenate([fold.gaps for fold in folds]),
        sorted({fold.best for fold in folds}),
    )
