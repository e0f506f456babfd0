"""Invented days: which are worn, which have a label, and the signals on them."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Floats
from wearaudit.privacy.summaries import (
    DayRows,
    label_phases,
    mean_of_known,
    pooled_correlation,
    summarise_labels,
    summarise_signals,
)
from wearaudit.privacy.synthesis._draw_participants import InventedParticipants
from wearaudit.privacy.synthesis._estimation import Parameters
from wearaudit.privacy.synthesis._model import StudyModel
from wearaudit.privacy.synthesis._shapes import correlation_root, skewed, with_memory

_N_CALIBRATIONS = 4
_CALIBRATED = ("lag", "pair", "weekday", "effect")


@dataclass(frozen=True)
class DaySchedule:
    """Everything about some people's days but the values of the signals.

    Attributes
    ----------
    rows
        Their days and labels. Day 0 is a Monday.
    recorded
        People by days: whether the day lies within the person's record. Its True cells are the rows.
    worn
        For each signal, whether each row has a value.
    innovations
        People by days by signals: independent normal draws.
    """

    participants: InventedParticipants
    rows: DayRows
    recorded: NDArray[np.bool_]
    worn: dict[str, NDArray[np.bool_]]
    innovations: NDArray[np.float32]


def record_lengths(model: StudyModel, participants: InventedParticipants) -> NDArray[np.int64]:
    """Return the days from each person's first to their last."""
    if days := model.outline.request.days:
        return np.full(participants.size, days)
    return np.asarray(np.rint(np.exp(participants.traits["log_length",])), np.int64)


def draw_layout(
    model: StudyModel, participants: InventedParticipants, rng: np.random.Generator
) -> DaySchedule:
    """Lay out the records, their gaps and their labels."""
    lengths = record_lengths(model, participants)
    recorded = np.arange(lengths.max()) < lengths[:, None]
    participant, day = np.nonzero(recorded)
    day = day + rng.integers(7, size=participants.size)[participant]
    # All signals share these draws, so that their gaps coincide as far as their shares allow.
    renewal, chance = rng.random((2, *recorded.shape))
    worn = {}
    for name in model.outline.signals:
        renewed = renewal >= model.parameters["runs", name]
        last = np.maximum.accumulate(np.where(renewed, np.arange(recorded.shape[1]), 0), axis=1)
        order = np.take_along_axis(chance, last, axis=1) + 1e-9 * np.arange(recorded.shape[1])
        if name == model.outline.signals[0]:
            order[:, 0] = order[np.arange(participants.size), lengths - 1] = -1
        worn[name] = _lowest(order, recorded, participants.traits["wear", name], rng)
    labels = {}
    for label in model.outline.request.labels:
        asked = _lowest(rng.random(recorded.shape), recorded, participants.traits["asked", label], rng)
        n_asked = np.bincount(participant[asked], minlength=participants.size)
        (length,) = model.parameters["episode", label]
        labels[label] = np.full(len(day), np.nan)
        labels[label][asked] = _episodes(n_asked, participants.traits["case_rate", label], length, rng)
    rows = DayRows(participants.size, participant, day, (day % 7).astype(float), {}, labels)
    innovations = rng.standard_normal((*recorded.shape, len(worn)), np.float32)
    return DaySchedule(participants, rows, recorded, worn, innovations)


def _rounded(amounts: Floats, rng: np.random.Generator) -> NDArray[np.int64]:
    """Round at random, so that the mean is kept, but to at least 1. NaN gives 0."""
    return np.nan_to_num(np.maximum(np.floor(amounts + rng.random(len(amounts))), 1)).astype(np.int64)


def _lowest(
    order: Floats, recorded: NDArray[np.bool_], shares: Floats, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark that share of each person's rows which comes first in an order."""
    ranks = np.where(recorded, order, np.inf).argsort(axis=1).argsort(axis=1)
    return np.asarray((ranks < _rounded(shares * recorded.sum(axis=1), rng)[:, None])[recorded])


def _episodes(n_asked: NDArray[np.int64], rates: Floats, length: float, rng: np.random.Generator) -> Floats:
    """Return everyone's answers, one person after another, with the positive ones in runs."""
    n_positive = np.minimum(_rounded(rates * n_asked, rng), n_asked)
    n_episodes = np.where(n_positive > 0, _rounded(n_positive / length, rng), 0)
    episode_participant = np.repeat(np.arange(len(n_asked)), n_episodes)
    number = np.arange(len(episode_participant)) - (np.cumsum(n_episodes) - n_episodes)[episode_participant]
    mean_length = (n_positive / np.maximum(n_episodes, 1))[episode_participant]
    # The positive days that have passed by each episode's start and end.
    passed = np.rint(
        mean_length * np.where(number > 0, number + rng.uniform(-0.3, 0.3, len(episode_participant)), 0)
    )
    passed_after = np.where(
        number + 1 == n_episodes[episode_participant], n_positive[episode_participant], np.roll(passed, -1)
    )
    # Each episode lies after its own number of negative days, with at least one between two episodes.
    n_negative = (n_asked - n_positive)[episode_participant]
    free = np.maximum(n_negative - n_episodes[episode_participant] + 2, 0)
    earlier = np.minimum(
        np.floor(
            (np.sort(episode_participant + rng.random(len(episode_participant))) - episode_participant) * free
        )
        + number,
        n_negative,
    )
    offset = (np.cumsum(n_asked) - n_asked)[episode_participant] + earlier
    starts, ends = (
        np.bincount((offset + days).astype(np.intp), minlength=n_asked.sum() + 1)
        for days in (passed, passed_after)
    )
    return np.cumsum(starts - ends)[:-1].astype(float)


def calibrate_days(model: StudyModel, layout: DaySchedule) -> Parameters:
    """Return the settings under which these days show the model's correlations and effects.

    Skew, gaps and short records all weaken them, so the settings are found by trial (indirect inference,
    Gourieroux et al., 1993). That reads only the model.
    """
    wanted = {key: value for key, value in model.parameters.items() if key[0] in _CALIBRATED}
    settings = dict(wanted)
    for _ in range(_N_CALIBRATIONS):
        rows = draw_signals(model, layout, settings)
        seen = summarise_signals(rows)
        seen |= summarise_labels(rows, seen)
        for key, target in wanted.items():
            if key[0] in ("lag", "pair"):
                reached, limit = np.array(pooled_correlation(seen[key])), 0.98
            elif key[0] == "weekday":
                reached, limit = (
                    mean_of_known(seen[key] / np.sqrt(seen["variance", key[1]] + 1e-12)[:, None]),
                    3,
                )
            else:
                reached, limit = mean_of_known(seen[key]), 8
            settings[key] = np.clip(settings[key] + np.nan_to_num(target - reached), -limit, limit)
    return settings


def draw_signals(model: StudyModel, layout: DaySchedule, settings: Parameters) -> DayRows:
    """Return the layout's rows with their signals. Each person keeps their own mean and variance."""
    names, rows = model.outline.signals, layout.rows
    correlations = np.eye(len(names))
    for (row, one), (column, other) in combinations(enumerate(names), 2):
        correlations[row, column] = correlations[column, row] = settings["pair", one, other][0]
    lags = np.concatenate([settings["lag", name] for name in names])
    scores = with_memory(layout.innovations @ correlation_root(correlations).T, lags)[layout.recorded]
    phases = {label: label_phases(rows, label) for label in rows.labels}
    signals = {}
    for name, score in zip(names, scores.T, strict=True):
        shift = settings.get(("weekday", name), np.zeros(7))[rows.day % 7]
        for label, phase in phases.items():
            shift = shift + phase @ settings["effect", label, name]
        signal = model.outline.request.signals[name]
        mean = layout.participants.traits["mean", name][rows.participant]
        spread = np.sqrt(layout.participants.traits["variance", name])[rows.participant]
        values = np.where(layout.worn[name], score + shift, np.nan)
        if signal.count:
            values = skewed(_standardised(rows, values), spread / np.maximum(mean, 1e-9))
        for _ in range(2):
            values = np.clip(mean + spread * _standardised(rows, values), signal.low, signal.high)
        signals[name] = values.round(model.outline.request.scales[name].decimals)
    return replace(rows, signals=signals)


def _standardised(rows: DayRows, values: Floats) -> Floats:
    departures = values - rows.means(values)[rows.participant]
    n_days = rows.sums(~np.isnan(values))
    variance = rows.means(departures**2) * n_days / np.maximum(n_days - 1, 1)
    return np.asarray(departures / np.sqrt(variance + 1e-18)[rows.participant])
