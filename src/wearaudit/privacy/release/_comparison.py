"""The audit's comparison of defences: the risk that each leaves, beside what it costs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from wearaudit.cohort import GroupedCohort
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.privacy.attack import Attacker
from wearaudit.privacy.release._ladder import compared
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._risk import THREATS, Risk, Threat, upper_limit
from wearaudit.privacy.release._roster import Candidates
from wearaudit.privacy.release._trial import Trial
from wearaudit.privacy.release._utility import tried_means, utility_rows, worst_mean_error
from wearaudit.stats import Band, Estimate, Row, Skipped, estimate, sample_note, sample_participants

SECTION = "privacy.defences"

_DRAWS = {"same_period": range(4), "other_period": range(1)}


def defence_rows(
    study: GroupedCohort, config: Config, runner: Runner, attackers: Sequence[Attacker]
) -> list[Row]:
    """Return the risk and the cost of a few defences of the cohort's known signals."""
    settings = config.privacy.release
    plan = ReleasePlan.of(study, settings)
    if not plan.offered:
        remedy = "Map a column to a known signal, such as steps, with --column."
        return [Skipped(SECTION, "Defences apply to known signals, and there is none.", remedy, study.name)]
    sample = sample_participants(study.participants["participant"], settings.max_people, seed=config.seed)
    candidates = Candidates.of(study, sample)
    work = partial(_try, candidates, config, attackers, study.manifest.n_participants)
    plans = compared(plan, candidates.longest)
    # A plan that keeps readings is slow enough for a task of its own.
    layouts = [
        list(alike) for _, alike in groupby(plans, lambda each: each.name if each.intraday else each.layout)
    ]
    return [row for rows in runner.map(work, layouts, title="Trying defences") for row in rows]


def _try(
    candidates: Candidates,
    config: Config,
    attackers: Sequence[Attacker],
    n_participants: int,
    plans: Sequence[ReleasePlan],
) -> list[Row]:
    """Try plans of one layout on the same days."""
    trial = Trial.of(candidates, plans[0], config, attackers)
    sampled = sample_note(len(candidates.participants), n_participants)
    return [row for plan in plans for row in _rows(trial, plan, sampled)]


def _rows(trial: Trial, plan: ReleasePlan, sampled: str | None) -> Iterator[Row]:
    candidates, cohort, config = trial.candidates, trial.candidates.cohort, trial.config
    risks = {threat: trial.risk(plan, threat, _DRAWS[threat]) for threat in THREATS}
    chance = max((risk.chance for risk in risks.values() if risk), default=0)
    band = Band(None, chance + config.privacy.accepted_excess)
    keys = {"study": cohort.name, "condition": plan.name}
    yield from risk_rows(risks, SECTION, band=band, sampled=sampled, **keys)
    if len(trial.participants):
        error = worst_mean_error(
            candidates, plan, tried_means(trial, plan, 0), cohort.attributes, config.min_group
        )
        yield from utility_rows(trial, plan, error, cohort.tasks, SECTION, **keys)


def risk_rows(
    risks: Mapping[Threat, Risk | None], section: str, *, band: Band | None, sampled: str | None, **keys: Any
) -> Iterator[Estimate]:
    """Yield the top-1 accuracy under each threat, and the worse of the two, which alone gets a verdict."""
    rows = [("top1_accuracy", threat, None, risk) for threat, risk in risks.items()]
    for metric, threat, accepted, risk in [
        *rows,
        ("release_risk", None, band, max(risks.values(), key=upper_limit)),
    ]:
        if risk is None:
            note = "Too few people have days to match, which does not show that it is safe."
            yield Estimate(section, metric, model="best", variant=threat, band=accepted, note=note, **keys)
        else:
            note = f"From {risk.draws[0].n_days} known days; chance is {risk.chance:.1%}."
            top1 = risk.top1.among(risk.top1)
            yield estimate(
                section, metric, top1, model="best", variant=threat, band=accepted, note=note, **keys
            ).noted(sampled)
