"""The two membership attacks, as rows."""

from dataclasses import replace

import numpy as np

from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.errors import InputError
from wearaudit.execution import Runner
from wearaudit.privacy.membership._records import RecordSpace, nearest_distances
from wearaudit.privacy.membership._shadows import (
    N_SHADOWS,
    Generator,
    ShadowPlan,
    clues_from_models,
    clues_from_releases,
    shadow_auroc,
)
from wearaudit.privacy.summaries import Summaries, select, summarise_shared
from wearaudit.privacy.synthesis import request_behind
from wearaudit.stats import Band, Row, Skipped, auroc, estimate

__all__ = ["Generator", "membership_rows"]

SECTION = "privacy.membership"
_NEAREST_BAND = Band(None, 0.6)
# Against one chosen person, the Gaussian noise of epsilon 4 allows an AUROC of 0.71.
_SHADOW_BAND = Band(None, 0.75)
_MOST_TESTED = 2000
_FEWEST_PARTICIPANTS = 10


def membership_rows(
    original: Cohort,
    release: Cohort,
    config: Config,
    runner: Runner,
    *,
    holdout: Cohort | None = None,
    generator: Generator | None = None,
) -> list[Row]:
    """Try to tell who took part in the original study from a release.

    Parameters
    ----------
    holdout
        People of the same population who had no part in the release. The nearest-record attack needs them.
    generator
        What makes a release from a cohort. The attack with shadow releases needs it, unless `synthesize`
        made the release.
    """
    cohorts = [original, release, *filter(None, [holdout])]
    if not all(cohort.allow_linkage for cohort in cohorts):
        return [Skipped(SECTION, "The study's terms forbid attempts at identification.")]
    if not set(original.daily_signals).intersection(*(cohort.daily_signals for cohort in cohorts)):
        return [Skipped(SECTION, "The cohorts share no signal.", "Name the signals alike.")]
    rng = np.random.default_rng(config.seed)
    members, released, *outside = summarise_shared(cohorts, runner)
    if outside:
        nearest = _nearest_record(members, outside[0], released, rng)
    else:
        reason = "The nearest-record attack needs people who had no part in the release."
        nearest = Skipped(SECTION, reason, "Give such people, from the same population, with --holdout.")
    return [nearest, _shadows(original, release, members, generator, runner, rng)]


def _nearest_record(
    members: Summaries, others: Summaries, released: Summaries, rng: np.random.Generator
) -> Row:
    """Take those who lie nearest to a released record for members (Chen et al., 2020)."""
    members, others, released = (
        select(summaries, np.isfinite(summaries["length",])) for summaries in (members, others, released)
    )
    space = RecordSpace.of(members, others)
    inside, outside, shown = (space.points(summaries) for summaries in (members, others, released))
    if min(len(inside), len(outside)) < _FEWEST_PARTICIPANTS or not len(shown):
        reason = (
            f"The nearest-record attack needs {_FEWEST_PARTICIPANTS} people in the study and in the holdout."
        )
        return Skipped(SECTION, reason, "Give a larger holdout.")
    inside, outside = (rng.permutation(points)[:_MOST_TESTED] for points in (inside, outside))
    if np.mean(nearest_distances(outside, space.points(members)) == 0) > 0.05:
        raise InputError(
            "The holdout has records that are also in the original, which would hide a leak. Give people "
            "who had no part in the release."
        )
    distances = nearest_distances(np.concatenate([inside, outside]), shown)
    is_member = np.arange(len(distances)) < len(inside)
    return estimate(
        SECTION,
        "nearest_record_auroc",
        auroc(is_member, -distances, np.arange(len(distances))),
        band=_NEAREST_BAND,
        note=f"It compares {len(inside):,} participants with {len(outside):,} people of the holdout.",
    )


def _shadows(
    original: Cohort,
    release: Cohort,
    members: Summaries,
    generator: Generator | None,
    runner: Runner,
    rng: np.random.Generator,
) -> Row:
    reason = "The attack with shadow releases needs to run the release's generator again"
    remedy = "In Python, give `assess` the generator, as a function from a cohort to a release."
    if original.manifest.n_participants < _FEWEST_PARTICIPANTS:
        return Skipped(SECTION, f"The attack with shadow releases needs {_FEWEST_PARTICIPANTS} participants.")
    plan = ShadowPlan.of(RecordSpace.of(members).points(members), rng)
    if generator is not None:
        clues = clues_from_releases(original, generator, plan)
    elif release.release and release.synthetic and release.release.options:
        try:
            request = request_behind(release.release, original)
        except InputError as error:
            return Skipped(SECTION, f"{reason}, which fails on this original: {error}", remedy)
        clues = clues_from_models(original, request, plan, runner, rng)
    else:
        return Skipped(SECTION, f"{reason}.", remedy)
    return estimate(
        SECTION,
        "shadow_auroc",
        replace(shadow_auroc(plan, clues).limits, bases=()),
        band=_SHADOW_BAND,
        n_participants=len(plan.targets),
        note=f"It seeks the {len(plan.targets)} most unusual participants in {N_SHADOWS} shadow releases.",
    )
