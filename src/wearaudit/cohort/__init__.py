"""The cohort: its tables, how they are validated, and how they are stored."""

from wearaudit.cohort._account import ColumnAccount, FileAccount
from wearaudit.cohort._bucket import Bucket
from wearaudit.cohort._cohort import (
    Cohort,
    build_cohort,
    is_stored,
    open_cohort,
    without_calendar,
)
from wearaudit.cohort._conform import keep
from wearaudit.cohort._derive import summarise_days
from wearaudit.cohort._duplicates import second_recordings, shared_participants
from wearaudit.cohort._grouped import (
    CHOICE_REMEDY,
    MOST_GROUPS,
    RECORDED_TWICE,
    GroupedCohort,
    audited_attributes,
    grouped,
    is_device,
)
from wearaudit.cohort._manifest import DeclaredSignal, ReleaseRecord
from wearaudit.cohort._parts import DAY_KEYS, Dropped, Extra, Identifier, Note, Part, Piece, TableName
from wearaudit.cohort._signals import MOVEMENT, RESTING, SIGNALS, Signal, signal_of
from wearaudit.cohort._slots import DAY_SECONDS, Readings
from wearaudit.cohort._store import COHORT_FILES
from wearaudit.cohort._withdraw import withdraw_from

__all__ = [
    "CHOICE_REMEDY",
    "COHORT_FILES",
    "DAY_KEYS",
    "DAY_SECONDS",
    "MOST_GROUPS",
    "MOVEMENT",
    "RECORDED_TWICE",
    "RESTING",
    "SIGNALS",
    "Bucket",
    "Cohort",
    "ColumnAccount",
    "DeclaredSignal",
    "Dropped",
    "Extra",
    "FileAccount",
    "GroupedCohort",
    "Identifier",
    "Note",
    "Part",
    "Piece",
    "Readings",
    "ReleaseRecord",
    "Signal",
    "TableName",
    "audited_attributes",
    "build_cohort",
    "grouped",
    "is_device",
    "is_stored",
    "keep",
    "open_cohort",
    "second_recordings",
    "shared_participants",
    "signal_of",
    "summarise_days",
    "withdraw_from",
    "without_calendar",
]
