"""The randomness of a release, which cannot be worked out from the release."""

import hashlib
import secrets
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from wearaudit.errors import InputError

_SHORTEST_KEY = 16


@dataclass(frozen=True)
class Secret:
    """A key, from which each person's identifier, dates and run of days follow by a keyed hash.

    The outputs of an ordinary generator would give away its state, and so the original order.
    """

    key: bytes = field(default_factory=secrets.token_bytes, repr=False)

    @classmethod
    def from_key(cls, key: bytes | None) -> Self:
        """Return the secret of the holder's own key, or without one a fresh secret."""
        if key is None:
            return cls()
        if not isinstance(key, bytes) or len(key.strip()) < _SHORTEST_KEY:
            raise InputError(f"The key could be guessed. Give at least {_SHORTEST_KEY} random bytes.")
        return cls(hashlib.sha256(key).digest())

    def draw(self, participants: pl.Series, purpose: bytes) -> pl.Series:
        """Return 64 random bits for each person, unrelated between purposes."""
        digests = (
            hashlib.blake2b(name.encode(), key=self.key, person=purpose, digest_size=8).digest()
            for name in participants
        )
        return pl.Series([int.from_bytes(digest) for digest in digests], dtype=pl.UInt64)

    def pseudonyms(self, participants: pl.Series) -> pl.Series:
        """Return fresh identifiers. A letter leads, so that no spreadsheet takes one for a number."""
        return pl.Series(
            [f"p{bits:016x}" for bits in self.draw(participants, b"identifier")], dtype=pl.String
        )
