"""What `protect` says of a release or a refusal, in plain sentences."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from wearaudit.cohort import Cohort
from wearaudit.groups import withhold_exposing
from wearaudit.privacy.release._anonymity import class_sizes
from wearaudit.privacy.release._choice import EXPOSURE_FACTOR, MOST_MEAN_ERROR, RiskLimit
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._risk import THREATS, Exposure, upper_limit
from wearaudit.privacy.release._roster import Candidates, Roster
from wearaudit.privacy.release._utility import MeanError
from wearaudit.stats import Estimate, Statistic, estimate, ratio_of_sums

WAYS_FORWARD = (
    "You can write a study of invented people with `wearaudit synthesize`, or share the real one under "
    "controlled access."
)
_MOST_ATTRIBUTES_NAMED = 3


def forbidden(cohort: Cohort) -> str:
    """Say why no risk is measured."""
    return f"The terms of study '{cohort.name}' forbid attempts at identification, so no risk is measured."


def verdict(plan: ReleasePlan, limit: float, *, approved: bool, stated: bool) -> str:
    """Say whether the defence meets the risk."""
    if limit >= 1:
        return f"No limit on the risk was applied. Defence: {plan.name}."
    target = f"a risk of {limit:.1%} under both threats"
    if approved:
        which = "This defence meets" if stated else "The mildest defence found to meet"
        return f"{which} {target}: {plan.name}."
    if stated:
        return f"This defence does not meet {target}: {plan.name}."
    return f"No defence meets {target}. The strongest tried: {plan.name}."


def too_inexact(plan: ReleasePlan, limit: float, error: float) -> str:
    """Say that what meets the risk is of no use."""
    return (
        f"No defence meets a risk of {limit:.1%} and keeps group means within {MOST_MEAN_ERROR:.0%}. "
        f"The nearest that meets the risk puts them about {error:.0%} off: {plan.name}."
    )


def hints(plan: ReleasePlan) -> list[str]:
    """Say what in the request stands in the way."""
    lines = [f"'{name}' needs a range in privacy.release.ranges to be blurred." for name in plan.unscaled[:1]]
    if plan.attributes or plan.labels:
        lines.append("The attacker also knows the kept attributes and labels. Keeping fewer lowers the risk.")
    return lines


def risks(judge: RiskLimit, plan: ReleasePlan) -> list[str]:
    """Give the mean risk under each threat, and the risk of those who are most exposed."""
    lines = []
    for threat in THREATS:
        found = "could not be attacked, as too few people have days to match"
        if risk := judge.risk(plan, threat):
            found = f"{risk.top1.value:.1%} found, at most {upper_limit(risk):.1%} (chance {risk.chance:.1%})"
        lines.append(f"{threat.replace('_', ' ').capitalize()}: {found}.")
    days = judge.config.privacy.probe_days[-1]
    lines.append(f"These attackers hold {days} of a person's days. One who holds more can find more people.")
    ceiling, shown, n_hidden_over = EXPOSURE_FACTOR * judge.limit, [], 0
    for threat in THREATS:
        if risk := judge.risk(plan, threat):
            exposures = judge.exposures(plan, threat)
            parts = [(each.attribute, each.top1) for each in exposures]
            for each, safe in zip(
                exposures, _may_be_shown(risk.top1, parts, judge.config.min_group), strict=True
            ):
                shown += [each] * safe
                n_hidden_over += not safe and each.top1.value > ceiling
    if worst := {each.kind: each for each in sorted(shown, key=lambda each: each.top1.value)}:
        found = "; ".join(_exposed(worst[kind]) for kind in sorted(worst, reverse=True))
        lines.append(f"Most exposed: {found}.{f' None of these may exceed {ceiling:.1%}.' * (ceiling < 1)}")
    if n_hidden_over:
        lines.append(f"Some people's risk is over {ceiling:.1%}. Its value would give away that of a few.")
    return lines


def _may_be_shown(
    whole: Statistic, parts: Sequence[tuple[str | None, Statistic]], min_group: int
) -> list[bool]:
    """Tell which groups' values pass the check that a report's rows get, beside everyone's value."""
    row = partial(estimate, "privacy.release", "group_risk")
    rows = [row(whole.among(whole)), *(row(part, attribute=attribute) for attribute, part in parts)]
    checked = withhold_exposing(rows, min_group)[1:]
    return [each.value is not None and (each.n_participants or 0) >= min_group for each in checked]


def _exposed(exposure: Exposure) -> str:
    kind, attribute, group, top1 = exposure
    return {
        "tenth": f"{top1.value:.1%} of the tenth of people who are easiest to find",
        "label": f"{top1.value:.1%} when the known days include {attribute} = {group}",
        "group": f"{top1.value:.1%} of those with {attribute} {group}",
    }[kind]


def above_the_usual_limit(limit: float) -> str:
    """Say what a release that passed under a laxer limit is."""
    return f"This release does not meet the usual limit of {limit:.1%}. Treat it as personal data."


def mean_error(error: MeanError) -> str:
    """Give the largest error in a released mean."""
    if error.size.value is None or not math.isfinite(error.size.value):
        return "the error in group means is undefined"
    return f"group means are off by up to {error.size.value:.0%} ({error.signal}, {error.who})"


def costs(rows: Sequence[Estimate], error: MeanError) -> str:
    """Give what the defence costs."""
    wording = {
        "information_kept": "{0.value:.1%} of the daily information is kept",
        "daily_value_error": "daily {0.signal} is off by {0.value:.0%}",
        "group_mean_error": "{1}",
        "task_auroc": "the AUROC of {0.task} is {0.value:.2f}",
    }
    defined = (row for row in rows if row.value is not None and math.isfinite(row.value))
    return f"Cost: {'; '.join(wording[row.metric].format(row, mean_error(error)) for row in defined)}."


def contents(
    study: Cohort, candidates: Candidates, plan: ReleasePlan, roster: Roster, written: Cohort, min_group: int
) -> list[str]:
    """Say who and what is in the release, and what its noise guarantees."""
    participants, left_out = roster.participants, roster.left_out(candidates)
    lines = [f"Released: {', '.join([*plan.signals, *plan.labels])}, of {participants.height:,} people."]
    if n_twice := study.manifest.n_participants - len(candidates.participants):
        lines.append(f"Left out, as second records of the same people: {n_twice:,}.")
    if left_out.any():
        groups = candidates.named_groups
        named = [*dict.fromkeys([*plan.attributes, *(attribute for attribute, _ in groups)])][
            :_MOST_ATTRIBUTES_NAMED
        ]
        everyone = ratio_of_sums(left_out, np.ones(len(left_out)))
        parts = [
            (key[0], ratio_of_sums(left_out, who).among(everyone)) for key, who in candidates.groups.items()
        ]
        safe = dict(zip(candidates.groups, _may_be_shown(everyone, parts, min_group), strict=True))
        counts = [
            f"{attribute} {group}: {(left_out & members).sum():,} of {members.sum():,}"
            for (attribute, group), members in groups.items()
            if attribute in named and safe[attribute, group]
        ]
        lines.append(
            f"Left out, as they have no such days: {left_out.sum():,} of {len(left_out):,} people"
            + (f" ({'; '.join(counts)})." if counts else ".")
        )
    if plan.attributes:
        attributes = participants.drop("participant")
        shown = ", ".join(f"{values.name} ({values.null_count()} blank)" for values in attributes)
        lines.append(f"At least {class_sizes(attributes).to_numpy().min()} people share each row of {shown}.")
    return [*lines, written.release.noise] if written.release and written.release.noise else lines
