"""From a cohort and a stated risk to a decision on its release."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.errors import InputError
from wearaudit.privacy.release._anonymity import class_sizes, k_anonymous
from wearaudit.privacy.release._choice import Judge
from wearaudit.privacy.release._comparison import risk_rows
from wearaudit.privacy.release._noise import guarantee
from wearaudit.privacy.release._plan import Plan
from wearaudit.privacy.release._trial import THREATS, Trial, upper_limit
from wearaudit.privacy.release._utility import utility_rows
from wearaudit.stats import Band, Estimate, Row, Skipped

SECTION = "privacy.release"


@dataclass(frozen=True)
class Decision:
    """Whether a cohort may be released, how, and on what evidence.

    Attributes
    ----------
    people
        `participant`, still the original, and the generalised attributes.
    account
        The evidence in plain sentences.
    """

    plan: Plan
    people: pl.DataFrame
    approved: bool
    rows: list[Row]
    account: list[str]


def decide(cohort: Cohort, config: Config, *, max_risk: float | None, keep: Sequence[str]) -> Decision:
    """Attack the configured defence, or without one choose the mildest that meets the risk."""
    settings = config.privacy.release
    if max_risk is not None and not 0 <= max_risk <= 1:
        raise InputError(f"The risk is a share of people from 0 to 1, such as 0.1; got {max_risk}.")
    plan = Plan.of(cohort, settings, keep)
    if not plan.offered:
        raise InputError(f"Study '{cohort.name}' has no known signal. Name those to release with --keep.")
    if settings.defence:
        plan = plan.defended(settings.defence)
    people = cohort.participants.select("participant", *map(pl.selectors.by_name, plan.attributes))
    if not cohort.allow_linkage:
        reason = (
            f"The terms of study '{cohort.name}' forbid attempts at identification, so no risk is measured."
        )
        if not settings.defence or max_risk is not None:
            raise InputError(f"{reason} To write an untested release, state a defence and no risk.")
        people = k_anonymous(people, settings.k)
        account = [f"Defence: {plan.name}.", reason, *_contents(plan, people)]
        remedy = "Ask the study's custodian to assess this release before you share it."
        return Decision(plan, people, True, [Skipped(SECTION, reason, remedy, cohort.name)], account)

    limit = 1 / people.height + config.privacy.accepted_excess if max_risk is None else max_risk
    # Guessing within classes finds one person in each, which may use a quarter of the risk. Three
    # classes hold two values and the blanks.
    people = k_anonymous(people, settings.k, most_classes=max(limit * people.height / 4, 3))
    judge = Judge(Trial.of(cohort, config, config.privacy.max_people, people), limit)
    if not settings.defence:
        plan = judge.mildest(plan)
    approved, risks = judge.meets(plan), {threat: judge.risk(plan, threat) for threat in THREATS}
    keys = {"study": cohort.name, "condition": plan.name}
    costs = list(utility_rows(judge.trial, plan, SECTION, **keys))
    account = [_verdict(plan, limit, approved=approved, stated=bool(settings.defence))]
    for threat, risk in risks.items():
        found = "could not be attacked, as too few people have days to match"
        if risk is not None:
            found = f"{risk.top1.value:.1%} found, at most {upper_limit(risk):.1%} (chance {risk.chance:.1%})"
        account.append(f"{threat.replace('_', ' ').capitalize()}: {found}.")
    if approved:
        account += [_costs(costs), *_contents(plan, people)]
    elif plan.attributes or plan.labels:
        account.append(
            "The attacker also knows the kept attributes and labels. Keeping fewer lowers the risk."
        )
    rows: list[Row] = [
        *risk_rows(risks, judge.trial, cohort, SECTION, band=Band(None, limit), **keys),
        *costs,
    ]
    return Decision(plan, people, approved, rows, account)


def _verdict(plan: Plan, limit: float, *, approved: bool, stated: bool) -> str:
    target = f"a risk of {limit:.1%} under both threats"
    if approved:
        which = "This defence meets" if stated else "The mildest defence found to meet"
        return f"{which} {target}: {plan.name}."
    if stated:
        return f"This defence does not meet {target}: {plan.name}."
    hint = (
        f" '{plan.unscaled[0]}' needs a range in privacy.release.ranges to be blurred."
        if plan.unscaled
        else ""
    )
    return f"No defence meets {target}. The strongest tried: {plan.name}.{hint}"


def _costs(rows: list[Estimate]) -> str:
    wording = {
        "information_kept": "{0.value:.1%} of the daily information is kept",
        "daily_value_error": "daily {0.signal} is off by {0.value:.0%}",
        "group_mean_error": "group means by up to {0.value:.0%}",
        "task_auroc": "the AUROC of {0.task} is {0.value:.2f}",
    }
    defined = (row for row in rows if row.value is not None and math.isfinite(row.value))
    return f"Cost: {'; '.join(wording[row.metric].format(row) for row in defined)}."


def _contents(plan: Plan, people: pl.DataFrame) -> list[str]:
    lines = [f"Released: {', '.join([*plan.signals, *plan.labels])}."]
    if plan.attributes:
        attributes = people.drop("participant")
        shown = ", ".join(f"{values.name} ({values.null_count()} blank)" for values in attributes)
        lines.append(f"At least {class_sizes(attributes).to_numpy().min()} people share each row of {shown}.")
    return lines + list(filter(None, [guarantee(plan)]))
