"""Every row of an assessment."""

from collections.abc import Iterator
from dataclasses import replace

from wearaudit.cohort import Cohort, grouped
from wearaudit.config import Config
from wearaudit.errors import InputError
from wearaudit.execution import Runner
from wearaudit.privacy.assessment._copied_days import copied_day_rows, copied_record_rows
from wearaudit.privacy.assessment._disclosure import disclosure_rows
from wearaudit.privacy.assessment._linkage import SECTION as LINKAGE
from wearaudit.privacy.assessment._linkage import linkage_rows, linked_records, recorded_risk
from wearaudit.privacy.assessment._neighbours import Neighbours
from wearaudit.privacy.assessment._singling_out import singling_out_row
from wearaudit.privacy.membership import Generator, membership_rows
from wearaudit.privacy.release import counted_once, identifier_rows
from wearaudit.privacy.usefulness import usefulness_rows
from wearaudit.stats import Band, Row, Skipped

_FEWEST_PARTICIPANTS = 10


def run(
    original: Cohort,
    release: Cohort,
    config: Config,
    runner: Runner,
    *,
    holdout: Cohort | None = None,
    generator: Generator | None = None,
) -> Iterator[Row]:
    """Yield the attacks on a release, and what it preserves. No identifier need tie the two cohorts."""
    if not set(original.daily_signals) & set(release.daily_signals):
        raise InputError(
            f"The original ({', '.join(original.daily_signals) or 'no signal'}) and the release "
            f"({', '.join(release.daily_signals) or 'no signal'}) share no signal. Import them under the "
            "same "
            "names, with --column."
        )
    once = counted_once(grouped(original, config, runner))
    rows = [
        *identifier_rows(release),
        *_attacks(once, release, config, runner),
        *membership_rows(once, release, config, runner, holdout=holdout, generator=generator),
        *usefulness_rows(once, release, config, runner),
    ]
    return (replace(row, study=original.name) for row in rows)


def _attacks(original: Cohort, release: Cohort, config: Config, runner: Runner) -> Iterator[Row]:
    if not (original.allow_linkage and release.allow_linkage):
        remedy = "Ask the study's custodian to assess this release before you share it."
        yield Skipped(LINKAGE, "The study's terms forbid attempts at identification.", remedy)
        return
    band = Band(None, config.privacy.accepted_excess)
    yield from recorded_risk(original, release, config)
    yield from copied_record_rows(original, release, runner)
    neighbours = Neighbours.of(original, release, config, runner)
    if min(len(neighbours.real), len(neighbours.released)) < _FEWEST_PARTICIPANTS:
        reason = (
            f"The attacks need {_FEWEST_PARTICIPANTS} people with days in the original and in the release."
        )
        yield Skipped(LINKAGE, reason, "Share so small a study only under controlled access.")
        return
    links = linked_records(original, release, config)
    yield singling_out_row(neighbours, band)
    yield from linkage_rows(links, original, release, config, band)
    yield from copied_day_rows(original, release, band, runner)
    yield from disclosure_rows(neighbours, links, original, release, config, band)
