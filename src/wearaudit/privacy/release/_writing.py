"""Writing a release: fresh identifiers, shifted dates, and nothing of the input's own records."""

from collections.abc import Iterator

import polars as pl

from wearaudit._folders import StrPath
from wearaudit.cohort import Bucket, Cohort, Note, Part, Piece, build_cohort
from wearaudit.privacy.release._defences import (
    blurred,
    chosen_days,
    chosen_labels,
    first_days,
    intraday_pieces,
    moved,
)
from wearaudit.privacy.release._noise import guarantee, secret_noise
from wearaudit.privacy.release._plan import Plan
from wearaudit.privacy.release._secret import Secret

# Records start in a random week of 1980 to 1989, which no reader will take for their real date.
_FIRST_WEEK, _N_WEEKS = 522, 521
_MARK = "A protected release with fresh identifiers and shifted days."


def is_release(cohort: Cohort) -> bool:
    """Tell whether `write_release` made this cohort."""
    return any(note.startswith(_MARK) for note in cohort.notes)


def write_release(
    cohort: Cohort, plan: Plan, people: pl.DataFrame, secret: Secret, *, out: StrPath | None, name: str
) -> Cohort:
    """Store the cohort as the plan defends it, with the generalised attributes in `people`."""

    def parts() -> Iterator[Part]:
        yield Note(f"{_MARK} Defence: {plan.name}.")
        if stated := guarantee(plan):
            yield Note(stated)
        yield Piece("participants", people.with_columns(participant=secret.pseudonyms(people["participant"])))
        for bucket in cohort.buckets:
            yield from _pieces(bucket, plan, secret)

    return build_cohort(
        parts(), name=name, out=out, allow_linkage=cohort.allow_linkage, simulated=cohort.simulated
    )


def _pieces(bucket: Bucket, plan: Plan, secret: Secret) -> Iterator[Piece]:
    days = chosen_days(bucket.daily(), plan, secret)
    spans, calendar = first_days(days), bucket.manifest.calendar
    # The new first day owes nothing to the old one but its weekday. Day numbers restart, because a
    # study may count them from an event such as a diagnosis.
    shift = -spans["first"]
    if calendar:
        week = (secret.draw(spans["participant"], b"week") % _N_WEEKS).cast(pl.Int32) + _FIRST_WEEK
        shift = 7 * (week - spans["first"] // 7)
    moves = spans.with_columns(name=secret.pseudonyms(spans["participant"]), shift=shift)
    yield moved(Piece("daily", blurred(days, plan, secret_noise)), moves, calendar=calendar)
    for piece in intraday_pieces([bucket], plan, days):
        yield moved(piece, moves, calendar=calendar)
    if plan.labels:
        yield moved(Piece("labels", chosen_labels(bucket.labels(), plan, days)), moves, calendar=calendar)
