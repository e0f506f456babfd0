"""Writing a release: fresh identifiers, shifted dates, and nothing of the input's own records."""

from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from wearaudit._folders import StrPath
from wearaudit.cohort import Bucket, Cohort, DeclaredSignal, Note, Part, Piece, ReleaseRecord, build_cohort
from wearaudit.privacy.release._defences import (
    blurred,
    chosen_days,
    chosen_labels,
    clock_changes,
    first_days,
    intraday_pieces,
    moved,
    releasable_days,
)
from wearaudit.privacy.release._noise import guarantee, secret_noise, total_epsilon
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._roster import Candidates, Roster
from wearaudit.privacy.release._secret import Secret

# Records start in a random week of 1980 to 1989, which no reader will take for their real date.
_FIRST_WEEK, _N_WEEKS = 522, 521


def write_release(
    candidates: Candidates,
    plan: ReleasePlan,
    roster: Roster,
    secret: Secret,
    record: ReleaseRecord,
    *,
    out: StrPath | None,
    name: str,
    check: Callable[[Cohort], None] | None = None,
) -> Cohort:
    """Store the people of the roster as the plan defends them. `record` holds the measured risk."""
    cohort, participants = candidates.cohort.subset(roster.participants["participant"]), roster.participants
    ranges = {signal: list(plan.ranges[signal]) for signal in plan.signals if signal in plan.ranges}
    public = {"defence": plan.defence.model_dump(mode="json", exclude={"drop_signals"}), "ranges": ranges}
    facts = {
        "defence": plan.name,
        "options": record.options | public,
        "noise": guarantee(plan, candidates.longest),
    }
    record = record.model_copy(update=facts | {"epsilon": total_epsilon(plan, candidates.longest)})
    measured = "Its risk was not measured."
    if record.risk is not None:
        measured = f"An attacker who held some of their true days found {record.risk:.0%} of the people."

    def parts() -> Iterator[Part]:
        yield Note(f"A release with fresh identifiers and shifted days. Defence: {plan.name}. {measured}")
        if record.noise:
            yield Note(record.noise)
        for signal in plan.signals:
            declared = cohort.manifest.declared_signals.get(signal)
            if plan.defence.epsilon:
                declared = (declared or DeclaredSignal(name=signal)).model_copy(update={"noisy": True})
            if declared:
                yield declared
        yield Piece(
            "participants",
            participants.with_columns(participant=secret.pseudonyms(participants["participant"])),
        )
        for bucket in cohort.buckets:
            yield from _pieces(bucket, plan, roster, secret)

    return build_cohort(
        parts(),
        name=name,
        out=out,
        release=record,
        check=check,
        allow_linkage=cohort.allow_linkage,
        simulated=cohort.simulated,
    )


def _pieces(bucket: Bucket, plan: ReleasePlan, roster: Roster, secret: Secret) -> Iterator[Piece]:
    days = chosen_days(releasable_days(bucket, plan), plan, roster.weekdays, secret)
    spans, calendar = first_days(days), bucket.manifest.calendar
    # The new first day owes nothing to the old one but its weekday. Day numbers restart, because a
    # study may count them from an event such as a diagnosis.
    shift = -spans["first"]
    if calendar:
        week = (secret.draw(spans["participant"], b"week") % _N_WEEKS).cast(pl.Int32) + _FIRST_WEEK
        shift = 7 * (week - spans["first"] // 7)
    moves = spans.with_columns(name=secret.pseudonyms(spans["participant"]), shift=shift)
    move = partial(moved, moves=moves, changes=clock_changes(bucket, plan), calendar=calendar)
    yield move(Piece("daily", blurred(days, plan, secret_noise)))
    yield from map(move, intraday_pieces(bucket, plan, days))
    if plan.labels:
        yield move(Piece("labels", chosen_labels(bucket.labels(), plan, days)))
