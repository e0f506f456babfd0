"""The people whom a value rests on, in a form that can be compared between rows."""

from __future__ import annotations

from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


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
    """

    members: bytes
    quantity: str | None = None
    study: str | None = None
    participants: bytes | None = None
    weights: bytes | None = None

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
    def codes(self) -> NDArray[np.intp]:
        """The codes of the members."""
        return np.flatnonzero(np.unpackbits(np.frombuffer(self.members, np.uint8)))

    @property
    def n_participants(self) -> int:
        """The number of distinct people."""
        if self.participants is None:
            return int.from_bytes(self.members).bit_count()
        return int(np.count_nonzero(np.bincount(np.frombuffer(self.participants, np.intp)[self.codes])))
