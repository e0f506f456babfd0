"""Singling out: a released record that describes one real participant and nobody else."""

import math
from dataclasses import replace

import numpy as np

from wearaudit._arrays import Floats
from wearaudit.privacy.assessment._neighbours import Neighbours, nearest
from wearaudit.stats import Band, Estimate, difference, estimate, ratio_of_sums

SECTION = "privacy.singling_out"

_CHANCE = 0.02


def singling_out_row(neighbours: Neighbours, band: Band) -> Estimate:
    """Return the share of people whom a released record singles out, beyond what strangers' records would.

    A record singles out its nearest participant when the next nearest is much further away. Real participants
    are strangers to each other, so "much" is a ratio of distances that only 2% of them reach.

    References
    ----------
    Giomi et al. (2023), A unified framework for quantifying privacy risk in synthetic data, whose control
    needs a holdout. Here the other participants stand in for one.
    """
    strangers = _ratios(neighbours.other_participants(2)[0])
    threshold = np.sort(strangers)[math.ceil(_CHANCE * len(strangers)) - 1]
    distances, places = nearest(neighbours.released_points[: neighbours.n_tried], neighbours.real_points, 2)
    singles, control = ((ratios <= threshold) & (ratios < 1) for ratios in (_ratios(distances), strangers))
    n_real, n_records = len(neighbours.real), len(singles)
    most, n_found = min(n_real, n_records), len(np.unique(places[singles, 0]))
    # Several records of a large release may single out one participant.
    expected = n_real * -math.expm1(-control.mean() * n_records / n_real) / most
    found = ratio_of_sums(np.arange(most) < n_found, np.ones(most))
    by_chance = ratio_of_sums(
        control * expected / max(control.mean(), 1e-12), np.ones(len(control)), scale="real"
    )
    note = (
        f"Released records single out {found.value:.0%} of participants, and strangers' would {expected:.0%}."
    )
    excess = replace(
        difference(found, by_chance, disjoint=True).through(lambda share: np.clip(share, -1, 1)), bases=()
    )
    return estimate(SECTION, "singled_out_share", excess, band=band, n_participants=most, note=note)


def _ratios(distances: Floats) -> Floats:
    return np.divide(distances[:, 0], distances[:, 1], out=np.ones(len(distances)), where=distances[:, 1] > 0)
