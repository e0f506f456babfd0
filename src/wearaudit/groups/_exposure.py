"""Whether sums over some sets of people, added and subtracted in any way, isolate a few of them.

They do exactly when deleting those few people lowers the rank of the table of memberships, which is when
their block of its hat matrix has an eigenvalue of 1. Their leverages then add up to at least 1, so the search
need only follow people of high leverage, of whom a large study has none.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Flags, Floats

_ROUNDING = 1e-7
# A search that has tried this many sets of people takes the sums to be unsafe, which can only hide more.
_MOST_TRIALS = 5_000
_CONSTRAINTS_A_ROUND = 500


def exposed_participants(
    sets: Sequence[Codes],
    min_group: int,
    participant_of: Codes | None = None,
    weights: Sequence[Floats | None] = (),
) -> Codes:
    """Return some people, fewer than `min_group`, whom the sums over the sets isolate; or nobody.

    Parameters
    ----------
    participant_of
        Where the sets hold segments of people, such as their days on one device, whose each segment is.
    weights
        For each set whose sum is weighted, the weight of each of its members.

    Examples
    --------
    >>> exposed_participants([np.arange(41), np.arange(20), np.arange(20, 40)], 5).tolist()
    [40]
    """
    nobody = np.empty(0, np.intp)
    n_segments = max((int(members.max(initial=-1)) + 1 for members in sets), default=0)
    if min_group < 2 or not n_segments:
        return nobody
    participant = np.arange(n_segments) if participant_of is None else participant_of[:n_segments]
    cell, membership = _cells(sets, weights or [None] * len(sets), n_segments)
    # A person with several segments counts as a fraction in each, so that fractions add up to people.
    sizes = np.bincount(cell, 1 / np.bincount(participant)[participant])
    small = np.flatnonzero((sizes < min_group - 1 + _ROUNDING) & membership.any(axis=1))
    if not len(small):
        return nobody
    design = membership * np.sqrt(sizes)[:, None]
    squares, directions = np.linalg.eigh(design.T @ design)
    spanned = squares > squares[-1] * 1e-11
    basis = design[small] @ (directions[:, spanned] / np.sqrt(squares[spanned]))

    def participants_in(chosen: Sequence[int]) -> Codes:
        return np.unique(participant[np.isin(cell, small[list(chosen)])])

    trials = iter(range(_MOST_TRIALS))

    def search(rows: Floats, chosen: list[int], allowed: NDArray[np.bool_], room: float) -> list[int]:
        """Extend the chosen cells, in whose absence `rows` is an orthonormal basis, to an isolated set."""
        leverage = np.einsum("ij,ij->i", rows, rows)
        allowed = allowed & (sizes[small] < room + _ROUNDING)
        for last in np.flatnonzero(allowed & (leverage > 1 - _ROUNDING)).tolist():
            if participant_of is None or len(participants_in([*chosen, last])) < min_group:
                return [*chosen, last]
            allowed[last] = False
        order = np.flatnonzero(allowed)
        order = order[np.argsort(-leverage[order] / sizes[small[order]], kind="stable")]
        n_participants, total = (
            np.append(0, np.cumsum(each)) for each in (sizes[small[order]], leverage[order])
        )
        reachable = np.interp(n_participants[:-1] + room, n_participants, total) - total[:-1]
        for at in order[reachable > 1 - _ROUNDING].tolist():
            allowed[at], left = False, room - sizes[small[at]]
            if left < _ROUNDING:
                continue
            if next(trials, None) is None:
                return [*chosen, at]
            stretch = (1 / np.sqrt(1 - leverage[at]) - 1) / max(leverage[at], _ROUNDING)
            if found := search(
                rows + stretch * np.outer(rows @ rows[at], rows[at]), [*chosen, at], allowed, left
            ):
                return found
        return []

    if not (found := search(basis, [], np.ones(len(small), bool), min_group - 1)):
        return nobody
    # The search may pass through cells that the isolating sum does not need.
    loadings = np.linalg.eigh(basis[found] @ basis[found].T)[1][:, -1]
    return participants_in([at for at, weight in zip(found, loadings, strict=True) if abs(weight) > 1e-5])


def tells_outcomes(
    sets: Sequence[Codes], weights: Sequence[Floats | None], above: Flags, below: Flags
) -> bool:
    """Tell whether sums of outcomes over the sets show that someone's is the lowest, or the highest.

    They do when some combination of them is as large as it can be: all whom it adds have the highest outcome,
    and all whom it subtracts the lowest. That is separation in the sense of Albert and Anderson (1984), which
    a linear programme finds (Konis, 2007).

    Parameters
    ----------
    above, below
        Who has an outcome above the lowest, and who has one below the highest.

    Examples
    --------
    >>> ill = np.arange(20) < 3
    >>> tells_outcomes([np.arange(20), np.arange(10)], [None, None], ill, ~ill)
    True
    >>> tells_outcomes([np.arange(20), np.arange(0, 20, 2)], [None, None], ill, ~ill)
    False
    """
    cell, membership = _cells(sets, weights, len(above))
    can_fall, can_rise = (np.bincount(cell, side) > 0 for side in (above, below))
    mixed = membership[can_fall & can_rise]
    if np.linalg.matrix_rank(mixed.T @ mixed) == np.linalg.matrix_rank(membership.T @ membership):
        return False
    from scipy.optimize import linprog

    # A large study has too many constraints to pose at once, so each round adds those that were broken most.
    signed = np.concatenate([membership[can_fall], -membership[can_rise]])
    posed = np.zeros(len(signed), bool)
    posed[:: len(signed) // _CONSTRAINTS_A_ROUND + 1] = True
    while True:
        best = linprog(-signed.sum(axis=0), -signed[posed], np.zeros(posed.sum()), bounds=(-1, 1))
        if not best.success:
            return True
        margins = signed @ best.x
        broken = np.flatnonzero(~posed & (margins < -_ROUNDING))
        if not len(broken):
            return bool(margins.max(initial=0) > 1e-4)
        posed[broken[np.argsort(margins[broken])[:_CONSTRAINTS_A_ROUND]]] = True


def _cells(sets: Sequence[Codes], weights: Sequence[Floats | None], n_segments: int) -> tuple[Codes, Floats]:
    """Number alike those who count alike in every sum, and return what each such cell counts in each."""
    tags = np.random.default_rng(0).integers(2**63, size=len(sets), dtype=np.uint64)
    pattern = np.zeros(n_segments, np.uint64)
    for members, weight, tag in zip(sets, weights, tags, strict=True):
        pattern[members] += tag if weight is None else tag * (weight * 2**30).astype(np.uint64)
    cell = np.unique(pattern, return_inverse=True)[1]
    membership = np.zeros((cell.max() + 1, len(sets)))
    for at, (members, weight) in enumerate(zip(sets, weights, strict=True)):
        membership[cell[members], at] = 1 if weight is None else weight
    return cell, membership
