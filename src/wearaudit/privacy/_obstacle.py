"""Why a study cannot be audited for privacy."""

from functools import partial

from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.stats import Skipped

FEWEST_PARTICIPANTS = 4


def obstacle(cohort: Cohort, config: Config) -> Skipped | None:
    """Return why no part of the privacy audit can run on a cohort, if that is so."""
    skipped = partial(Skipped, "privacy.risk", study=cohort.name)
    if not cohort.allow_linkage:
        return skipped(
            "The terms of this study forbid attempts at identification, so none was made.",
            "Leave any release to the study's custodian, under its terms.",
        )
    if not cohort.daily_signals:
        return skipped("The study has no signal.", "Add daily or intraday readings.")
    if cohort.manifest.n_participants < FEWEST_PARTICIPANTS:
        return skipped(
            f"The study has fewer than {FEWEST_PARTICIPANTS} participants.", "Audit the whole release."
        )
    return None
