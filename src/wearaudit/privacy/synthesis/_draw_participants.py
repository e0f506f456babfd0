"""Invented participants: their groups and traits.

The sample is balanced, so that its shares, means and variances are the model's. Plain random draws would add
the sampling error of a second study to the noise.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit.privacy.summaries import Key
from wearaudit.privacy.synthesis._model import StudyModel
from wearaudit.privacy.synthesis._quantities import shares_of
from wearaudit.privacy.synthesis._shapes import correlation_root, skewed
from wearaudit.privacy.synthesis._traits import Trait, groupings_of, traits_of

_FEWEST_CANDIDATES = 5000
_N_RAKINGS = 8
_N_ADJUSTMENTS = 8


@dataclass(frozen=True)
class InventedParticipants:
    """Each person's group in every grouping, and their traits, which are NaN for those who lack one."""

    size: int
    groups: dict[Key, Codes]
    traits: dict[Key, Floats]

    def __getitem__(self, rows: slice) -> "InventedParticipants":
        return InventedParticipants(
            len(range(self.size)[rows]),
            {key: codes[rows] for key, codes in self.groups.items()},
            {key: values[rows] for key, values in self.traits.items()},
        )


def draw_participants(model: StudyModel, size: int, rng: np.random.Generator) -> InventedParticipants:
    """Invent that many participants, in random order."""
    groups = _draw_groups(model, size, rng)
    traits = traits_of(model.outline)
    scores = _draw_scores(model, traits, size, rng)
    # One draw serves every signal, so that those who lack a common signal also lack the rarer ones.
    equipment = (rng.permutation(size) + 0.5) / size
    first = model.outline.signals[0]
    values = {}
    for trait, score in zip(traits, scores.T, strict=True):
        holders = np.ones(size, bool)
        if trait.holders and trait.holders[0] == "cases":
            holders = groups["label", trait.holders[1]] == 1
        elif trait.holders:
            holders = equipment < max(model.parameters[trait.holders][0], 0.5 * (trait.holders[1] == first))
        values[trait.key] = np.full(size, np.nan)
        if holders.any():
            own_groups = {grouping: codes[holders] for grouping, codes in groups.items()}
            values[trait.key][holders] = _match(score[holders], trait, model, own_groups)
    return InventedParticipants(size, groups, values)


def _draw_groups(model: StudyModel, size: int, rng: np.random.Generator) -> dict[Key, Codes]:
    """Weight independent candidates to fit each pair of groupings (raking), and pick among them evenly."""
    shares = {grouping: shares_of(model.parameters, grouping) for grouping in groupings_of(model.outline)}
    if not shares:
        return {}
    n_candidates = max(_FEWEST_CANDIDATES * len(shares), size)
    codes = {grouping: rng.choice(len(share), n_candidates, p=share) for grouping, share in shares.items()}
    margins = []
    for one, other in combinations(shares, 2):
        independent = np.outer(shares[one], shares[other]).ravel()
        joint = np.maximum(independent + model.parameters["association", *one, *other], independent / 1000)
        margins.append((codes[one] * len(shares[other]) + codes[other], joint))
    margins += [(codes[grouping], share) for grouping, share in shares.items()] * 2
    weights = np.full(n_candidates, 1 / n_candidates)
    for cells, wanted in margins * _N_RAKINGS:
        weights *= wanted[cells] / np.bincount(cells, weights)[cells]
    order = np.lexsort(list(codes.values())[::-1])
    ends = np.cumsum(weights[order])
    picked = order[np.searchsorted(ends, (rng.permutation(size) + rng.random()) / size * ends[-1])]
    return {grouping: candidates[picked] for grouping, candidates in codes.items()}


def _draw_scores(model: StudyModel, traits: list[Trait], size: int, rng: np.random.Generator) -> Floats:
    """Draw a standard normal score for each person and trait, with the model's correlations."""
    correlations = np.eye(len(traits))
    for (row, one), (column, other) in combinations(enumerate(trait.key for trait in traits), 2):
        # Someone who often leaves the device off misses days of every signal.
        usual = np.array([0.8 * (one[0] == other[0] == "wear")])
        (found,) = model.parameters.get(("correlation", *one, *other), usual)
        correlations[row, column] = correlations[column, row] = found
    scores = rng.standard_normal((size, len(traits)))
    if size > len(traits) + 1:
        scores = np.linalg.qr(scores - scores.mean(axis=0))[0] * np.sqrt(size)
    return np.asarray(scores @ correlation_root(correlations).T)


def _match(scores: Floats, trait: Trait, model: StudyModel, groups: dict[Key, Codes]) -> Floats:
    """Turn scores into values of a trait that have the model's mean, variance and group means."""
    (mean,), (variance,) = model.parameters[trait.key], model.parameters["between", *trait.key]
    members: list[NDArray[np.bool_]] = [np.ones((len(scores), 1), bool)]
    wanted = [np.array([mean])]
    for grouping, codes in groups.items():
        if (departures := model.parameters.get(("departure", *trait.key, *grouping))) is not None:
            members.append(codes[:, None] == np.arange(len(departures)))
            wanted.append(mean + departures - departures[codes].mean())
    design = np.hstack(members).astype(float)
    inverse = np.linalg.pinv(design.T @ design, 1e-9, hermitian=True)
    effects = inverse @ (np.concatenate(wanted) * design.sum(axis=0))
    expected = np.clip(design @ effects, trait.low, trait.high)
    spread = np.sqrt(max(variance - expected.var(), variance / 10))
    # A trait leans away from the nearer of its limits.
    room = mean - trait.low if mean - trait.low <= trait.high - mean else mean - trait.high
    values = expected + spread * skewed(scores, spread / (room or 1e-9))
    if len(scores) < 2 * np.count_nonzero(design.any(axis=0)):
        return np.asarray(np.clip(values, trait.low, trait.high))
    for _ in range(_N_ADJUSTMENTS):
        rest = values - design @ (inverse @ (design.T @ values))
        values = np.clip(expected + rest * spread / (rest.std() or 1), trait.low, trait.high)
    return np.asarray(values)
