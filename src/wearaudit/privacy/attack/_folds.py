"""The protocol of the other-period threat: who trains, who is sought, and with which days."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wearaudit._arrays import Flags, Indices, Matrix
from wearaudit.privacy.attack._attacker import NEAREST_MEAN, Attacker, window_means
from wearaudit.privacy.attack._recordings import Recordings, windows_of
from wearaudit.privacy.attack._training import TrainedAttackers, train
from wearaudit.stats import assign_folds

_PROBES = 6000


def n_folds(n_participants: int) -> int:
    """Return into how many folds people are split."""
    return 3 if n_participants >= 12 else 2


def held_out_folds(recordings: Recordings, seed: int) -> list[Flags]:
    """Return the people of each fold."""
    count = n_folds(recordings.n_participants)
    folds = assign_folds(recordings.participants, count, seed=seed)
    return [folds == fold for fold in range(count)]


def train_without(
    recordings: Recordings, held: Flags, attackers: Sequence[Attacker] = (), *, seed: int, epochs: int = 0
) -> TrainedAttackers:
    """Train on the later days of everyone but the `held` people.

    The gallery holds the training people's earlier days too. A model that had learned from those
    would score them unlike a stranger's, and the risk would be off even where there is none.
    """
    return train(recordings, ~held, ~recordings.earlier, [NEAREST_MEAN, *attackers], seed=seed, epochs=epochs)


def probe_windows(later: Recordings, length: int, n_probes: int = _PROBES) -> Indices:
    """Return the runs of days that serve as probes: all of them, or an even selection of about `n_probes`."""
    return windows_of(later.participant, length, most=int(np.ceil(n_probes / later.n_participants)))


def held_out_scores(
    recordings: Recordings,
    training_days: Flags,
    lengths: Sequence[int],
    attackers: Sequence[Attacker] = (),
    *,
    seed: int,
    n_probes: int = _PROBES,
) -> list[tuple[Matrix, Indices]]:
    """Seek everyone's later days among all earlier ones, by the `training_days` of the other folds.

    Return, for each length of probe, the best attacker's scores and whose each probe is.
    """
    gallery, folds = recordings.take(recordings.earlier), []
    for held in held_out_folds(recordings, seed):
        trained = train(recordings, ~held, training_days, attackers, seed=seed)
        trained = replace(trained, n_splits=trained.n_splits_for())
        attacker = trained.fitted(trained.best)
        later = recordings.take(held[recordings.participant] & ~recordings.earlier)
        embedded, templates = attacker.embed(later), attacker.templates(gallery)
        windows = [probe_windows(later, days, n_probes) for days in lengths]
        folds.append(
            [(window_means(embedded, rows) @ templates.T, later.participant[rows[:, 0]]) for rows in windows]
        )
    by_length = (zip(*trials, strict=True) for trials in zip(*folds, strict=True))
    return [(np.concatenate(scores), np.concatenate(participants)) for scores, participants in by_length]
