"""An attacker who runs the generator again and again, with and without the people sought.

The method is that of Stadler et al. (2022). The attacker knows every other participant, as differential
privacy supposes. Each shadow release has each target with a chance of one half, and yields some clues about
each. A linear discriminant learns from the clues of half of the releases, and is tested on the others.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit.cohort import Cohort
from wearaudit.execution import Runner
from wearaudit.privacy.membership._records import RecordSpace, nearest_distances
from wearaudit.privacy.summaries import n_participants, select, summarise, summarise_shared
from wearaudit.privacy.synthesis import (
    Request,
    SeededNoise,
    find_outline,
    fit_outlined,
    summarise_for,
)
from wearaudit.stats import Statistic, auroc

Generator = Callable[[Cohort], Cohort]

N_TARGETS = 10
N_SHADOWS = 40
# In a larger study one person moves the estimates less, so a sample errs on the side of the attacker.
_MOST_OTHERS = 300


@dataclass(frozen=True)
class ShadowPlan:
    """The `targets` (rows of the study), and whether each is `present` in each shadow release."""

    targets: Codes
    present: NDArray[np.bool_]

    @classmethod
    def of(cls, points: Floats, rng: np.random.Generator) -> "ShadowPlan":
        """Aim at the most unusual participants, who are the most exposed."""
        targets = np.argsort(-np.linalg.norm(points, axis=1))[: min(N_TARGETS, len(points) // 2)]
        halves = np.tile(np.arange(N_SHADOWS // 2) % 2 == 0, (len(targets), 1)).T
        return cls(targets, np.concatenate([rng.permuted(halves, axis=0) for _ in range(2)]))


def shadow_auroc(plan: ShadowPlan, clues: Floats) -> Statistic:
    """Score the attack, given clues shaped releases by targets by kinds.

    The targets are chosen, not sampled, so the interval is about them, and its unit is the shadow release.
    """
    clues = clues - clues.mean(axis=0)
    clues = clues / np.maximum(clues.std(axis=0), 1e-12)
    first_half = np.arange(N_SHADOWS) < N_SHADOWS // 2
    scores = np.zeros(plan.present.shape)
    for learned in (first_half, ~first_half):
        known = clues[learned].reshape(-1, clues.shape[2])
        weights = np.linalg.lstsq(known, plan.present[learned].ravel() - 0.5)[0]
        scores[~learned] = clues[~learned] @ (weights / max(np.linalg.norm(weights), 1e-12))
    return auroc(plan.present.ravel(), scores.ravel(), np.repeat(np.arange(N_SHADOWS), len(plan.targets)))


def clues_from_releases(original: Cohort, generator: Generator, plan: ShadowPlan) -> Floats:
    """Run any generator. The clues are the nearest record, and how far the means and variances lean."""
    # A cluster's workers could not read the shadow releases, which the generator makes on this machine.
    participants, runner = original.participants["participant"], Runner()
    clues, spaces = [], {}
    for present in plan.present:
        absent = participants.gather(plan.targets[~present])
        shadow = generator(original.subset(participants.filter(~participants.is_in(absent.implode()))))
        columns = shadow.daily_signals, tuple(shadow.intraday_signals)
        if columns not in spaces:
            real, _ = summarise_shared([original, shadow], runner)
            spaces[columns] = real, RecordSpace.of(real)
        real, space = spaces[columns]
        signals, hourly = ([key[1] for key in real if key[0] == kind] for kind in ("mean", "profile"))
        made = space.points(summarise(shadow, runner, signals=signals, hourly=hourly, labels=[]))
        targets = space.points(real)[plan.targets]
        nearest = np.log(nearest_distances(targets, made) + 0.01)
        clues.append(np.column_stack([nearest, targets @ made.mean(axis=0), targets**2 @ made.var(axis=0)]))
    return np.array(clues)


def clues_from_models(
    original: Cohort, request: Request, plan: ShadowPlan, runner: Runner, rng: np.random.Generator
) -> Floats:
    """Fit `synthesize`'s model, which tells at least as much as any study drawn from it.

    Two fits with the same noise show which way each target pulls the parameters. The clue is how far a
    shadow's parameters lie that way.
    """
    summaries = summarise_for(original, request, runner)
    others = np.setdiff1d(np.arange(n_participants(summaries)), plan.targets)
    summaries = select(summaries, np.concatenate([plan.targets, rng.permutation(others)[:_MOST_OTHERS]]))
    first_seed, n_targets = int(rng.integers(2**31)), len(plan.targets)
    spent = SeededNoise(request.guarantee, first_seed)
    outline = find_outline(summaries, request, spent)

    def parameters(present: NDArray[np.bool_], seed: int) -> Floats:
        noise = SeededNoise(request.guarantee, first_seed + seed)
        noise.share_left = spent.share_left
        members = np.append(present, np.ones(n_participants(summaries) - n_targets, bool))
        model = fit_outlined(select(summaries, members), outline, noise)
        return np.concatenate(list(model.parameters.values()))

    shadows = np.array([parameters(present, seed) for seed, present in enumerate(plan.present, 2)])
    with_all = parameters(np.ones(n_targets, bool), 1)
    pulls = np.array([with_all - parameters(present, 1) for present in ~np.eye(n_targets, dtype=bool)])
    unit = shadows.std(axis=0)
    varies = unit > 1e-9 * np.abs(shadows).max(axis=0)
    pulls, shadows = (
        (values / np.where(varies, unit, np.inf)) for values in (pulls, shadows - shadows.mean(axis=0))
    )
    # A parameter that jumps, as when a rare group is dropped, says little.
    return np.asarray(np.linalg.lstsq(pulls.clip(-2, 2).T, shadows.T)[0].T[:, :, None])
