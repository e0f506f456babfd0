"""The first answers: how many took part, and which signals and categories are common enough to release."""

import math
from dataclasses import dataclass

import numpy as np

from wearaudit.privacy.summaries import Summaries, n_participants
from wearaudit.privacy.synthesis._categories import Categories, choose_categories, needs_finding
from wearaudit.privacy.synthesis._noise import Noise
from wearaudit.privacy.synthesis._request import MOST_SIGNALS, Request

_SIZE_SHARE = 0.025
_FEWEST_PARTICIPANTS = 10
_PRECISION_A_SIGNAL = 13
_PRECISION_FOR_FINE_BANDS = 600


@dataclass(frozen=True)
class Outline:
    """The shape of a synthetic study. It comes from the request and from noisy answers alone.

    Attributes
    ----------
    size
        The noisy number of participants.
    precision
        The size over the noise. The errors of all estimates fall as it grows.
    """

    request: Request
    size: float
    precision: float
    signals: tuple[str, ...]
    hourly: tuple[str, ...]
    categories: dict[str, Categories]


def find_outline(summaries: Summaries, request: Request, noise: Noise) -> Outline:
    """Spend a part of the budget on the outline. A smaller study needs a larger part."""
    (count,) = noise.sum([np.ones((n_participants(summaries), 1))], _SIZE_SHARE)
    size = max(float(count), _FEWEST_PARTICIPANTS)
    precision = size / noise.scale
    signals, hourly = _common_signals(summaries, request, noise, size)
    return Outline(request, size, precision, signals, hourly, _categories(summaries, request, noise, size))


def _common_signals(
    summaries: Summaries, request: Request, noise: Noise, size: float
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Let each participant vote for their first few signals, and keep those whose votes stand out."""
    offered, precision = list(request.signals), size / noise.scale
    if request.named and not request.hourly:
        return tuple(offered), ()
    most = len(offered) if request.named else max(math.ceil(precision / _PRECISION_A_SIGNAL), 2)
    held = np.column_stack([summaries["days", name] > 0 for name in offered])
    held &= held.cumsum(axis=1) <= most
    by_hour = [held[:, offered.index(name)] & (summaries["hourly", name] > 0) for name in request.hourly]
    votes = np.column_stack([held & (not request.named), *by_hour])
    n_votes = 2 if request.named else min(most, MOST_SIGNALS)
    share = float(np.clip(n_votes * (5.5 / precision) ** 2, 0.03, 0.2))
    tally = noise.sum([votes / np.sqrt(np.maximum(votes.sum(axis=1, keepdims=True), 1))], share)
    # A study that can afford it asks for so many votes that noise alone all but never supplies them.
    scale = noise.scale_at(share)
    # Losing the main signal to noise would cost most, so it needs fewer.
    least = np.where(np.arange(len(tally)) == 0, 1.5, 2.5) * scale
    common = tally > np.maximum(np.clip(size / 8, least, 5 * scale), size / 100)
    signals = offered
    if not request.named:
        signals = [name for name, kept in zip(offered, common, strict=False) if kept][:most]
        signals = signals or [offered[tally[: len(offered)].argmax()]]
    hourly = [name for name, kept in zip(request.hourly, common[len(offered) :], strict=True) if kept]
    return tuple(signals), tuple(name for name in hourly if name in signals)


def _categories(summaries: Summaries, request: Request, noise: Noise, size: float) -> dict[str, Categories]:
    settings, precision = request.settings, size / noise.scale
    unknown = [name for name in request.attributes if name not in (*settings.categories, *settings.bands)]
    found: dict[str, float] = {}
    if unknown:
        columns = []
        for place, name in enumerate(unknown):
            distinct, places = np.unique(summaries["attribute", name], return_inverse=True)
            keys = [f"{place}:{value}" if needs_finding(name, value, settings) else "" for value in distinct]
            columns.append(np.array(keys, object)[places])
        share = float(np.clip(len(set(unknown) - {"sex"}) * (15 / precision) ** 2, 0.03, 0.2))
        held = ([key for key in keys if key] for keys in zip(*columns, strict=True))
        found = noise.common_values(held, len(unknown), share)
    chosen = {}
    for name in request.attributes:
        prefix = f"{unknown.index(name)}:" if name in unknown else "none"
        own = {key.removeprefix(prefix): weight for key, weight in found.items() if key.startswith(prefix)}
        fine = precision > _PRECISION_FOR_FINE_BANDS
        chosen[name] = choose_categories(name, own, settings, size=size, fine=fine)
    return {name: categories for name, categories in chosen.items() if len(categories)}
