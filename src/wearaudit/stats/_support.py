"""The people whom a value rests on, in a form that can be compared between rows."""

from __future__ import annotations

from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Sides = tuple[bytes, bytes]


class Support(NamedTuple):
    """The people over whom something was added up.

    Sums of one quantity can be subtracted from each other, which `groups.withhold_exposing` guards against.

    Attributes
    ----------
    members
        One bit a person.
    quantity
        What was added up. None is a quantity that no other row shares.
    study
        The study that numbers the people, if it is not the row's own.
    participants
        Where the bits stand for segments of people, such as their days on one device, whose each segment is.
    weights
        Where some members count more in the sum than others, everyone's weight.
    sides
        Where outcomes were added up, a bit for everyone who has one above the lowest, and a bit for everyone
        who has one below the highest. For a label of yes or no, those are the people with each.
    """

    members: bytes
    quantity: str | None = None
    study: str | None = None
    participants: bytes | None = None
    weights: bytes | None = None
    sides: Sides | None = None

    @classmethod
    def of(cls, participants: NDArray[Any], quantity: str | None = None, study: str | None = None) -> Support:
        """Return the support of the people with these codes."""
        marked = np.zeros(participants.max(initial=-1) + 1, bool)
        marked[participants] = True
        return cls(np.packbits(marked).tobytes(), quantity, study)

    def among(self, everyone: Support) -> Support:
        """Name the quantity after all who have it, which makes the sums over its groups comparable."""
        return self._replace(quantity=blake2b(everyone.members, digest_size=8).hexdigest())

    @property
    def is_unanimous(self) -> bool:
        """Whether at most one member has an outcome that differs from the lowest, or from the highest.

        With none, the sum tells everyone's outcome. The case of one goes with it, so that a reader who sees
        a value hidden for this reason still cannot be sure of anyone's.
        """
        return any(self.within(side).n_participants <= 1 for side in self.sides or ())

    def is_too_small(self, min_group: int) -> bool:
        """Tell whether a value on this support is hidden whatever other rows there are."""
        return min_group > 1 and (0 < self.n_participants < min_group or self.is_unanimous)

    def within(self, bits: bytes) -> Support:
        """Keep the members who are on one of the `sides`."""
        own = np.frombuffer(self.members, np.uint8)
        return self._replace(members=(own & np.frombuffer(bits, np.uint8)[: len(own)]).tobytes())

    @property
    def codes(self) -> NDArray[np.intp]:
        """The codes of the members."""
        return np.flatnonzero(np.unpackbits(np.frombuffer(self.members, np.uint8)))

    @property
    def n_participants(self) -> int:
        """The number of distinct people."""
        if self.participants is None:
            return int.from_bytes(self.members).bit_count()
        return int(np.count_nonzero(np.bincount(np.frombuffer(self.participants, np.intp)[self.codes])))


def sides_of(outcomes: NDArray[Any], member: NDArray[Any], n_members: int) -> Sides | None:
    """Return `Support.sides`, given some outcomes and whose each is.

    An outcome that everyone shares has none, since it says nothing of one person.
    """
    if not len(outcomes) or outcomes.min() == outcomes.max():
        return None
    above, below = np.zeros((2, n_members), bool)
    above[member[outcomes > outcomes.min()]] = True
    below[member[outcomes < outcomes.max()]] = True
    return np.packbits(above).tobytes(), np.packbits(below).tobytes()
