"""The memory of who withdrew, which keeps them out of later imports without naming them."""

import hmac
import re
import secrets
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import polars as pl

from wearaudit.cohort._account import FileAccount
from wearaudit.cohort._manifest import Withdrawals
from wearaudit.cohort._parts import Dropped, Note, Part, Piece
from wearaudit.errors import InputError


def remembered(*memories: Withdrawals, adding: Collection[str] = ()) -> Withdrawals:
    """Return several memories as one, with more participants in it."""
    merged: dict[str, set[str]] = {}
    for memory in memories:
        for salt, digests in memory.items():
            merged.setdefault(salt, set()).update(digests)
    if adding:
        salt = next(iter(merged), secrets.token_hex(16))
        merged.setdefault(salt, set()).update(_digest(salt, participant) for participant in adding)
    return {salt: tuple(sorted(digests)) for salt, digests in merged.items()}


def withdrew(participants: Iterable[str], memory: Withdrawals) -> set[str]:
    """Return those of the participants whom the memory holds."""
    salted = {salt: set(digests) for salt, digests in memory.items()}
    return {name for name in participants if any(_digest(salt, name) in salted[salt] for salt in salted)}


def _digest(salt: str, participant: str) -> str:
    # A later export of the study may write the same identifier in another letter case, but then two people
    # of one study may also differ in nothing else. Only the exact spelling is safe to act on.
    return hmac.digest(salt.encode(), participant.encode(errors="replace"), "sha256").hex()


def without_participants(
    parts: Iterable[Part], participants: frozenset[str], earlier: Withdrawals
) -> Iterator[Part]:
    """Remove `participants` and those who withdrew `earlier`. The former must occur, in case of a typo."""
    if not participants and not earlier:
        yield from parts
        return
    identifier = pl.col("participant").cast(pl.String).str.strip_chars()
    seen: set[str] = set()
    leaving: set[str] = set()
    account = []
    for part in parts:
        if isinstance(part, Piece):
            new = set(part.frame.select(identifier.unique().drop_nulls()).to_series()) - seen
            seen |= new
            leaving |= (new & participants) | withdrew(new, earlier)
            leaves = identifier.is_in(sorted(leaving)).fill_null(False) if leaving else pl.lit(False)
            yield replace(part, frame=part.frame.filter(~leaves))
        elif isinstance(part, FileAccount):
            account.append(part)
        else:
            yield part
    if absent := participants - seen - withdrew(participants, earlier):
        raise InputError(
            f"{len(absent)} of the {len(participants)} participants to leave out are not in the files. "
            "Check their spelling, with letter case and leading zeros."
        )
    yield from _masked(account, leaving)
    yield Dropped("participants left out on request", len(leaving & participants))
    if returned := leaving - participants:
        yield Dropped("participants left out because they withdrew earlier", len(returned))
        yield Note(
            "Participants who withdrew from an earlier import into the same folder were left out again."
        )


def _masked(account: list[FileAccount], participants: set[str]) -> list[FileAccount]:
    """Take identifiers out of the names of files, as in `steps_P017.csv`."""
    if not participants:
        return account
    names = "|".join(map(re.escape, sorted(participants, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![0-9])(?:{names})(?![0-9])", re.IGNORECASE)
    return [entry.model_copy(update={"file": pattern.sub("(withdrawn)", entry.file)}) for entry in account]
