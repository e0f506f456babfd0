"""From a cohort and a stated risk to a release, or to a refusal."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import numpy as np

from wearaudit._folders import StrPath
from wearaudit.cohort import Cohort, ReleaseRecord, grouped
from wearaudit.config import Config
from wearaudit.errors import InputError
from wearaudit.execution import Runner
from wearaudit.privacy.attack import Attacker
from wearaudit.privacy.release import _account as account
from wearaudit.privacy.release._choice import EXPOSURE_FACTOR, MOST_MEAN_ERROR, RiskLimit
from wearaudit.privacy.release._comparison import risk_rows
from wearaudit.privacy.release._noise import total_epsilon
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._risk import THREATS, upper_limit
from wearaudit.privacy.release._roster import Candidates, Roster, signal_means
from wearaudit.privacy.release._secret import Secret
from wearaudit.privacy.release._utility import MeanError, utility_rows, worst_mean_error
from wearaudit.privacy.release._writing import write_release
from wearaudit.stats import Band, Estimate, Row, Skipped, Statistic, estimate, ratio_of_sums, sample_note

SECTION = "privacy.release"

# Most draws of a plan that the search accepts keep the means, so a few are enough.
_MOST_DRAWS = 5
_EXPOSURE_METRICS = {"tenth": "most_exposed_risk", "group": "group_risk", "label": "label_risk"}


class RiskNotMetError(Exception):
    """No defence was shown to meet the risk and leave the means usable, so nothing was written."""


class _InexactMeansError(Exception):
    """The draw that was about to be released has means too far off."""


@dataclass(frozen=True)
class WrittenRelease:
    """A release, with the evidence for it as rows and as plain sentences."""

    cohort: Cohort
    plan: ReleasePlan
    rows: list[Row]
    sentences: list[str]


def release_cohort(
    cohort: Cohort,
    config: Config,
    runner: Runner,
    attackers: Sequence[Attacker],
    *,
    max_risk: float | None,
    keep: Sequence[str],
    key: bytes | None,
    out: StrPath | None,
    name: str,
) -> WrittenRelease:
    """Attack the configured defence, or without one choose the mildest that meets the risk; then write it."""
    settings = config.privacy.release
    plan = _requested(cohort, config, max_risk, keep)
    candidates = Candidates.of(grouped(cohort, config, runner), runner=runner)
    write = partial(_write, candidates, config, key=key, out=out, name=name)
    if not cohort.allow_linkage:
        roster = Roster.of(candidates, plan, settings.k)
        written, error = write(plan, roster, ReleaseRecord(kind="pseudonymised"))
        reason, remedy = (
            account.forbidden(cohort),
            "Ask the study's custodian to assess this release before you share it.",
        )
        sentences = [f"Defence: {plan.name}.", reason, f"Cost: {account.mean_error(error)}."]
        sentences += account.contents(cohort, candidates, plan, roster, written, config.min_group)
        return WrittenRelease(written, plan, [Skipped(SECTION, reason, remedy, cohort.name)], sentences)

    usual_limit = 1 / len(candidates.participants) + config.privacy.accepted_excess
    judge = RiskLimit(candidates, config, usual_limit if max_risk is None else max_risk, attackers)
    if not settings.defence:
        plan, likely_error = judge.mildest(plan)
        if likely_error is not None:
            _refuse([account.too_inexact(plan, judge.limit, likely_error), *account.risks(judge, plan)])
    approved, trial = judge.meets(plan), judge.trial(plan)
    sentences = [account.verdict(plan, judge.limit, approved=approved, stated=bool(settings.defence))]
    sentences += account.risks(judge, plan)
    if not approved:
        _refuse(sentences + account.hints(plan))
    protected = judge.meets(plan, usual_limit)
    if not protected:
        sentences.append(account.above_the_usual_limit(usual_limit))
    record = _record(judge, plan, protected=protected)
    for _ in range(_MOST_DRAWS):
        try:
            written, error = write(plan, trial.roster, record, exact_means=not settings.defence)
            break
        except _InexactMeansError as inexact:
            (likely_error,) = inexact.args
    else:
        _refuse([account.too_inexact(plan, judge.limit, likely_error or 0), *account.risks(judge, plan)])
    keys = {"study": cohort.name, "condition": plan.name}
    costs = list(utility_rows(trial, plan, error, plan.labels, SECTION, **keys))
    rows: list[Row] = [
        *_risk_rows(judge, plan, keys),
        *costs,
        *_content_rows(candidates, plan, trial.roster, keys),
    ]
    sentences += [
        account.costs(costs, error),
        *account.contents(cohort, candidates, plan, trial.roster, written, config.min_group),
    ]
    return WrittenRelease(written, plan, rows, sentences)


def _requested(cohort: Cohort, config: Config, max_risk: float | None, keep: Sequence[str]) -> ReleasePlan:
    """Return the plan that was asked for, or raise `InputError` if the request cannot be met as it stands."""
    settings = config.privacy.release
    if max_risk is not None and not 0 <= max_risk <= 1:
        raise InputError(f"The risk is a share of people from 0 to 1, such as 0.1; got {max_risk}.")
    plan = ReleasePlan.of(cohort, settings, keep)
    if not plan.offered:
        raise InputError(f"Study '{cohort.name}' has no known signal. Name those to release with --keep.")
    if not cohort.allow_linkage and (not settings.defence or max_risk is not None):
        raise InputError(
            f"{account.forbidden(cohort)} To write an untested release, state a defence and no risk."
        )
    return plan.defended(settings.defence) if settings.defence else plan


def _refuse(sentences: list[str]) -> NoReturn:
    raise RiskNotMetError("\n".join([*sentences, account.WAYS_FORWARD, "Nothing was written."]))


def _record(judge: RiskLimit, plan: ReleasePlan, *, protected: bool) -> ReleaseRecord:
    risk = max((judge.risk(plan, threat) for threat in THREATS), key=upper_limit)
    exposed = [each.top1 for threat in THREATS for each in judge.exposures(plan, threat)]
    large = [top1 for top1 in exposed if top1.n_participants >= judge.config.min_group]
    value, low, high = _rounded(risk.top1) if risk else [None] * 3
    return ReleaseRecord(
        kind="protected" if protected else "pseudonymised",
        risk=value,
        risk_low=low,
        risk_high=high,
        max_risk=round(judge.limit, 3),
        options={"highest_risk": _rounded(max(large, key=lambda top1: top1.value))} if large else {},
    )


def _rounded(share: Statistic) -> Any:
    """Return a share and its interval without the digits that would give away single people."""
    return np.round(np.array(share.interval, float), 3).tolist()


def _write(
    candidates: Candidates,
    config: Config,
    plan: ReleasePlan,
    roster: Roster,
    record: ReleaseRecord,
    *,
    key: bytes | None,
    out: StrPath | None,
    name: str,
    exact_means: bool = False,
) -> tuple[Cohort, MeanError]:
    """Write one draw of the release, and return it with the largest error in its own means."""
    if roster.participants.is_empty():
        raise InputError(
            f"Too few people have days to release under this defence ({plan.name}). Ask for fewer days."
        )
    # The secret and the noise never go to a cluster.
    secret, errors = Secret.from_key(key), []

    def check(written: Cohort) -> None:
        shown = signal_means(written, secret.pseudonyms(candidates.participants))
        errors.append(worst_mean_error(candidates, plan, shown, plan.attributes, config.min_group))
        if exact_means and (errors[0].size.value or 0) > MOST_MEAN_ERROR:
            raise _InexactMeansError(errors[0].size.value)

    written = write_release(candidates, plan, roster, secret, record, out=out, name=name, check=check)
    return written, errors[0]


def _risk_rows(judge: RiskLimit, plan: ReleasePlan, keys: dict[str, Any]) -> Iterator[Estimate]:
    trial, risks = judge.trial(plan), {threat: judge.risk(plan, threat) for threat in THREATS}
    sampled = sample_note(len(trial.participants), trial.roster.participants.height)
    # A limit of 100% is none, and everything would be called within it.
    mean_band, band = (
        Band(None, limit) if limit < 1 else None for limit in (judge.limit, EXPOSURE_FACTOR * judge.limit)
    )
    yield from risk_rows(risks, SECTION, band=mean_band, sampled=sampled, **keys)
    row: Callable[..., Estimate] = partial(estimate, SECTION, band=band, model="best", **keys)
    for threat in THREATS:
        for kind, attribute, group, top1 in judge.exposures(plan, threat):
            yield row(_EXPOSURE_METRICS[kind], top1, variant=threat, attribute=attribute, group=group)


def _content_rows(
    candidates: Candidates, plan: ReleasePlan, roster: Roster, keys: dict[str, Any]
) -> Iterator[Estimate]:
    left_out = roster.left_out(candidates)
    everyone = ratio_of_sums(left_out, np.ones(len(left_out)))
    for (attribute, group), members in [((None, None), np.ones_like(left_out)), *candidates.groups.items()]:
        share, count = ratio_of_sums(left_out, members).among(everyone), int((left_out & members).sum())
        note = f"{count:,} of {members.sum():,} people."
        yield estimate(SECTION, "left_out_share", share, attribute=attribute, group=group, note=note, **keys)
    if total := total_epsilon(plan, candidates.longest):
        yield Estimate(SECTION, "total_epsilon", total, **keys)
