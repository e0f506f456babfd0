"""What a model's alerts would be like to live with."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from wearaudit._arrays import Flags, Indices, Numbers
from wearaudit.models import Learner
from wearaudit.performance import Scored
from wearaudit.stats import Estimate, Limits, estimate, ratio_of_sums
from wearaudit.transfer._learners import RED_ALERT
from wearaudit.transfer._matrix import TransferMatrix
from wearaudit.transfer._scored import Keys

_DAYS_PER_MONTH = 365.25 / 12
# Positive days with a longer gap between them are separate illnesses.
_EPISODE_GAP = 7


def alert_rows(matrix: TransferMatrix) -> Iterator[Estimate]:
    """Yield how often each model alerts in each study, at a threshold fixed in its source."""
    for learner, source, target in product(matrix.learners, matrix.sources, matrix.days):
        keys = matrix.keys("alerts", study=source, target=target, model=learner.name)
        cell = matrix.cell(learner.name, source, target)
        threshold = _threshold(matrix, learner, source, target)
        if np.isnan(cell.score).any() or np.isnan(threshold).any():
            yield estimate(
                metric="alert_rate",
                measured=Limits.unknown(),
                **keys,
                undefined="The source has too few cases.",
            )
            continue
        alerts = cell.score > threshold
        yield estimate(metric="alert_rate", measured=cell.share(alerts), **keys)
        if target in matrix.sources:
            rows = matrix.days[target].rows[matrix.unseen(target, source)]
            yield from episode_rows(cell, matrix.studies[target].days["day"].to_numpy()[rows], alerts, keys)


def _threshold(matrix: TransferMatrix, learner: Learner, source: str, target: str) -> Numbers:
    """Return one threshold, or within a study one a day, set by the people of the other folds."""
    if learner.training is None:
        return np.array(RED_ALERT - 0.5)
    own = matrix.cell(learner.name, source, source)

    def among(rows: Flags) -> float:
        healthy = own.score[rows & ~own.label]
        rate = matrix.config.transfer.false_alert_rate
        return float(np.quantile(healthy, 1 - rate, method="inverted_cdf")) if len(healthy) else np.nan

    folds = matrix.days[source].fold
    if target != source:
        return np.array(among(folds >= 0))
    return np.array([among(folds != fold) for fold in range(folds.max() + 1)])[folds]


def episode_rows(days: Scored, day: Indices, alerts: Flags, keys: Keys) -> Iterator[Estimate]:
    """Yield the false alerts a month, and the episodes caught beside what those alerts catch by chance."""
    healthy = days.take(~days.label)
    share = healthy.share(alerts[~days.label])
    monthly = share.limits.through(lambda rate: rate * _DAYS_PER_MONTH)
    yield estimate(
        metric="false_alerts_per_month", measured=monthly, **keys, n_participants=share.n_participants
    )

    ill = days.take(days.label)
    starts = (np.diff(ill.participant, prepend=-1) != 0) | (
        np.diff(day[days.label], prepend=0) > _EPISODE_GAP
    )
    episode = starts.cumsum() - 1
    episodes = ill.take(starts)
    caught = episodes.share(np.bincount(episode, alerts[days.label]) > 0)
    by_chance = _chance(healthy.participant, alerts[~days.label], np.bincount(episode))
    chance = ratio_of_sums(episodes.by_participant(by_chance), episodes.by_participant(1.0))
    why = "No episode, or no healthy day."
    yield estimate(metric="episodes_caught", measured=caught, **keys, undefined=why)
    # The chance figure rests on all healthy days, so the spread over episodes is not its uncertainty.
    yield estimate(
        metric="episodes_caught_by_chance",
        measured=Limits.unknown(chance.value),
        **keys,
        n_participants=caught.n_participants,
        undefined=why,
    )
    above = caught.limits.through(lambda share: share - chance.value)
    yield estimate(
        metric="episodes_caught_above_chance",
        measured=above,
        **keys,
        n_participants=caught.n_participants,
        undefined=why,
    )


def _chance(participant: Indices, alerts: Flags, lengths: Indices) -> Numbers:
    """Return, for each length, the share of runs of one person's healthy days that hold an alert.

    False alerts come in spells, so this is less than independent days would give.
    """
    if not len(participant):
        return np.full(len(lengths), np.nan)
    at = np.arange(len(participant))
    room = np.searchsorted(participant, participant, side="right") - at
    quiet = np.minimum.accumulate(np.where(alerts, at, len(at))[::-1])[::-1] - at

    def at_least(spans: Indices) -> Indices:
        return np.bincount(spans, minlength=room.max() + 1)[::-1].cumsum()[::-1]

    lengths = np.minimum(lengths, room.max())
    return np.asarray(1 - at_least(np.minimum(room, quiet))[lengths] / at_least(room)[lengths])
