"""Removing people from a stored cohort."""

from collections.abc import Iterable

from wearaudit._folders import StrPath
from wearaudit._names import names_of
from wearaudit.cohort import Cohort, withdraw_from
from wearaudit.errors import InputError
from wearaudit.execution import clear_cache


def withdraw(cohort: StrPath, participants: str | Iterable[str]) -> Cohort:
    """Remove people from a stored cohort, with all that was derived from them, and return what is left.

    The cohort remembers that they withdrew, without their identifiers, so that an import into the same
    folder leaves them out again. The cache is cleared too. Reports, exports and releases written earlier
    are not touched.

    Parameters
    ----------
    cohort
        The folder of a stored cohort. It is replaced only once the new one is whole. If another command is
        changing it, this one waits for its turn.
    participants
        Their identifiers. If one is not in the cohort, nothing changes.
    """
    leaving = frozenset(name.strip() for name in names_of(participants))
    if not leaving:
        raise InputError("No participant was named, so there is nobody to remove.")
    left = withdraw_from(cohort, leaving)
    clear_cache()
    return left
