"""The audit's comparison of defences: the risk that each leaves, beside what it costs."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.privacy.attack import Risk
from wearaudit.privacy.release._ladder import compared
from wearaudit.privacy.release._plan import Plan
from wearaudit.privacy.release._trial import THREATS, Threat, Trial, upper_limit
from wearaudit.privacy.release._utility import utility_rows
from wearaudit.stats import Band, Estimate, Row, Skipped

SECTION = "privacy.defences"


def defence_rows(cohort: Cohort, config: Config, runner: Runner) -> list[Row]:
    """Return the risk and the cost of a few defences of the cohort's known signals."""
    settings = config.privacy.release
    plan = Plan.of(cohort, settings)
    if not plan.offered:
        remedy = "Map a column to a known signal, such as steps, with --column."
        return [Skipped(SECTION, "Defences apply to known signals, and there is none.", remedy, cohort.name)]
    trial = Trial.of(cohort, config, settings.max_people)
    plans = compared(plan, trial.longest)
    tried = runner.map(partial(_try, trial, cohort), plans, title="Trying defences")
    return [row for rows in tried for row in rows]


def _try(trial: Trial, cohort: Cohort, plan: Plan) -> list[Row]:
    risks = {threat: trial.attack(plan, threat) for threat in THREATS}
    chance = max((risk.chance for risk in risks.values() if risk), default=0)
    band = Band(None, chance + trial.config.privacy.accepted_excess)
    keys = {"study": cohort.name, "condition": plan.name}
    return [
        *risk_rows(risks, trial, cohort, SECTION, band=band, **keys),
        *utility_rows(trial, plan, SECTION, **keys),
    ]


def risk_rows(
    risks: Mapping[Threat, Risk | None],
    trial: Trial,
    cohort: Cohort,
    section: str,
    *,
    band: Band,
    **keys: Any,
) -> Iterator[Estimate]:
    """Yield the top-1 accuracy under each threat, and the worse of the two, which alone gets a verdict."""
    n_tried, n_people = trial.people.height, cohort.manifest.n_participants
    sampled = f" Sought among a sample of {n_tried:,} of {n_people:,} people." if n_tried < n_people else ""
    rows = [("top1_accuracy", threat, None, risk) for threat, risk in risks.items()]
    for metric, variant, accepted, risk in [
        *rows,
        ("release_risk", None, band, max(risks.values(), key=upper_limit)),
    ]:
        row: Callable[..., Estimate] = partial(
            Estimate, section, metric, model="features", variant=variant, band=accepted, **keys
        )
        if risk is None:
            yield row(note="Too few people have days to match, which does not show that it is safe.")
        else:
            note = f"From {risk.days} known days of {risk.signal}; chance is {risk.chance:.1%}.{sampled}"
            yield row(*risk.top1.interval, n_participants=risk.top1.n_participants, note=note)
