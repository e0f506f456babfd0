"""Invented hours, which add up (or average) to the invented days."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Floats
from wearaudit.privacy.summaries import DayRows, mean_of_known, pooled_correlation, summarise_hours
from wearaudit.privacy.synthesis._draw_participants import InventedParticipants
from wearaudit.privacy.synthesis._estimation import Parameters
from wearaudit.privacy.synthesis._model import StudyModel
from wearaudit.privacy.synthesis._shapes import with_memory

_N_CALIBRATIONS = 5
# How alike neighbouring hours are in a person's habits, and in whether they are worn.
_HABIT_MEMORY, _WEAR_MEMORY = 0.6, 0.7


@dataclass(frozen=True)
class HourlyDraws:
    """The random draws of one signal: a row of 24 for each day, or for each person's `habits`."""

    has_hours: NDArray[np.bool_]
    habits: NDArray[np.float32]
    wear: NDArray[np.float32]
    zeros: NDArray[np.bool_]
    amounts: NDArray[np.float32]


def hourly_draws(model: StudyModel, rows: DayRows, rng: np.random.Generator) -> dict[str, HourlyDraws]:
    """Draw all that is random about the hours of these days."""
    shape = len(rows.day), 24
    wear = with_memory(rng.standard_normal(shape, np.float32), _WEAR_MEMORY)
    equipment, day_chance = rng.random(rows.size)[rows.participant], rng.random(len(rows.day))
    draws = {}
    for name in model.outline.hourly:
        parameters = model.parameters
        equipped = equipment < parameters["hourly_coverage", name] / (parameters["coverage", name] + 1e-9)
        habits = with_memory(rng.standard_normal((rows.size, 24), np.float32), _HABIT_MEMORY)
        if rows.size > 1:
            habits -= habits.mean(axis=0)
        draws[name] = HourlyDraws(
            has_hours=equipped & (day_chance < parameters["hourly", name]) & ~np.isnan(rows.signals[name]),
            habits=habits,
            wear=wear,
            zeros=rng.random((len(rows.day), 1)) < parameters.get(("zeros", name), 0),
            amounts=rng.standard_normal(shape, np.float32),
        )
    return draws


def calibrate_hours(
    model: StudyModel, participants: InventedParticipants, rows: DayRows, draws: dict[str, HourlyDraws]
) -> Parameters:
    """Return the settings under which these hours show the model's profiles, found as for the days."""
    wanted, signals = model.parameters, model.outline.request.signals
    counts = [name for name in draws if signals[name].count]
    settings = {key: value for key, value in wanted.items() if key[0] in ("hour_lag", "hour_pair")}
    profiles = {}
    for name in draws:
        profile = wanted["profile", name]
        if name in counts:
            profile = np.maximum(profile, 2e-4) / np.maximum(profile, 2e-4).sum()
            settings["profile", name] = np.log(profile / wanted["worn", name])
            settings["habits", name], settings["hour_variance", name] = np.array([0.1]), np.array([0.8])
        else:
            settings["profile", name] = profile
            settings["habits", name] = wanted["habits", name] / 24
            settings["hour_variance", name] = wanted["hour_variance", name]
        profiles[name] = profile
    for _ in range(_N_CALIBRATIONS * bool(draws)):
        seen = summarise_hours(rows, draw_hours(model, participants, rows, draws, settings), counts)
        for name, profile in profiles.items():
            reached = mean_of_known(seen["profile", name])
            step = np.log(profile / (reached + 1e-6)).clip(-2, 2) if name in counts else profile - reached
            settings["profile", name] = settings["profile", name] + np.nan_to_num(step)
            apart = 24 * mean_of_known(mean_of_known((seen["profile", name] - reached) ** 2, axis=1))
            spreads = {"habits": apart, "hour_variance": mean_of_known(seen["hour_variance", name])}
            for kind, spread in spreads.items():
                factor = np.nan_to_num(wanted[kind, name] / (spread + 1e-12), nan=1).clip(0.4, 2.5)
                settings[kind, name] = np.minimum(
                    settings[kind, name] * factor, 9 if name in counts else np.inf
                )
        for key in [key for key in settings if key[0] in ("hour_lag", "hour_pair")]:
            step = np.nan_to_num(wanted[key] - pooled_correlation(seen[key]))
            settings[key] = np.clip(settings[key] + step, -0.95, 0.95)
    return settings


def draw_hours(
    model: StudyModel,
    participants: InventedParticipants,
    rows: DayRows,
    draws: dict[str, HourlyDraws],
    settings: Parameters,
) -> dict[str, NDArray[np.float32]]:
    """Return 24 values for each row and hourly signal, with NaN for an hour without a reading."""
    from scipy.special import ndtri

    grids = {}
    for name, drawn in draws.items():
        first = model.outline.hourly[0]
        signal, daily = model.outline.request.signals[name], rows.signals[name][:, None]
        chances = _chances_worn(model.parameters["worn", name], participants.traits["hours", name])
        margin = ndtri(chances).astype(np.float32)[rows.participant] - drawn.wear
        worn = margin >= np.minimum(margin.max(axis=1, keepdims=True), 0)
        (shared,) = settings.get(("hour_pair", first, name), np.zeros(1))
        scores = float(shared) * draws[first].amounts + float(np.sqrt(1 - shared**2)) * drawn.amounts
        scores = with_memory(scores, float(settings["hour_lag", name][0]))
        usual = settings["profile", name] + np.sqrt(settings["habits", name]) * drawn.habits
        shape = (
            usual.astype(np.float32)[rows.participant]
            + float(np.sqrt(settings["hour_variance", name][0])) * scores
        )
        unit = 10.0 ** -model.outline.request.scales[name].decimals
        if signal.count:
            most = min(signal.per_hour, 60 if signal.unit == "min" else np.inf)
            values = _share_out(daily / unit, np.where(worn, np.exp(shape), 0), most / unit) * unit
            values = np.where((values > 0) | worn | drawn.zeros, values, np.nan)
        else:
            shape = np.where(worn, shape, np.nan)
            values = np.clip(daily + shape - mean_of_known(shape, axis=1)[:, None], signal.low, signal.high)
            values = np.rint(values / unit) * unit
        grids[name] = np.where(drawn.has_hours[:, None], values, np.nan).astype(np.float32)
    return grids


def _chances_worn(by_hour: Floats, by_participant: Floats) -> Floats:
    """Return each person's chance of wearing each hour, which averages to their own share."""
    odds = np.tile(by_hour / (1.001 - by_hour), (len(by_participant), 1))
    wanted = np.nan_to_num(by_participant, nan=0.5).clip(0.01, 0.9999)[:, None]
    for _ in range(6):
        reached = np.mean(odds / (1 + odds), axis=1, keepdims=True)
        odds *= wanted / (1 - wanted) * (1 - reached) / reached
    return np.asarray(odds / (1 + odds))


def _share_out(totals: Floats, weights: Floats, most: float) -> Floats:
    """Split each total into whole numbers by weight. What an hour cannot hold goes to the hours with room."""
    amounts = totals * weights / weights.sum(axis=1, keepdims=True)
    over = np.flatnonzero((amounts > most - 1).any(axis=1))
    if len(over):
        capped = np.minimum(amounts[over], most - 1)
        excess, room = (amounts[over] - capped).sum(axis=1, keepdims=True), most - 1 - capped
        amounts[over] = capped + room * np.minimum(excess / (room.sum(axis=1, keepdims=True) + 1e-9), 1)
    return np.asarray(np.diff(np.rint(np.cumsum(amounts, axis=1)), axis=1, prepend=0))
