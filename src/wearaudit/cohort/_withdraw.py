"""Removing participants from a stored cohort."""

from pathlib import Path

from wearaudit._folders import StrPath, locked, other_file_in
from wearaudit.cohort._cohort import Cohort, is_stored, open_cohort, rebuilt
from wearaudit.cohort._store import COHORT_FILES
from wearaudit.cohort._withdrawals import withdrew
from wearaudit.errors import InputError


def withdraw_from(location: StrPath, participants: frozenset[str]) -> Cohort:
    """Remove people from the cohort in a folder, and return what is left."""
    if "://" in str(location):
        raise InputError(f"'{location}' is a URL. Withdraw from a local copy, and put that in its place.")
    # The cohort is opened under the lock, so that it holds what an earlier withdrawal left.
    with locked(location):
        if not is_stored(location):
            raise InputError(
                f"'{location}' is not a stored cohort, so nobody was removed. To leave someone out of a "
                "study's own files, import them with --exclude ID."
            )
        if other := other_file_in(Path(location), COHORT_FILES):
            raise InputError(
                f"The cohort's folder '{location}' holds other files, such as '{other}', which a withdrawal "
                "cannot change. Nobody was removed. Move them out of the folder, and withdraw again."
            )
        cohort = open_cohort(location)
        present = set(cohort.participants["participant"])
        if absent := participants - present:
            n_earlier = len(withdrew(absent, cohort.manifest.withdrawals))
            raise InputError(
                f"{len(absent)} of the {len(participants)} participants to remove are not in the cohort, "
                "so nobody was removed. "
                + (f"Of those, {n_earlier} withdrew earlier. " if n_earlier else "")
                + (
                    "Check their spelling, with letter case and leading zeros."
                    if len(absent) > n_earlier
                    else ""
                )
            )
        if present <= participants and not cohort.extras:
            raise InputError(f"Nobody would be left in the cohort. Delete its folder '{location}' instead.")
        return rebuilt(cohort, location, participants)
