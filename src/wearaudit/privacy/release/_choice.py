"""Choosing the mildest defence that meets a stated risk."""

from dataclasses import dataclass, field

from wearaudit.privacy.attack import Risk
from wearaudit.privacy.release._ladder import ladders
from wearaudit.privacy.release._plan import Plan
from wearaudit.privacy.release._trial import THREATS, Threat, Trial, upper_limit
from wearaudit.privacy.release._utility import information_kept

# In a small cohort a strong defence can fail by luck, so one failure does not end a series.
_FAILURES_IN_A_ROW = 2


@dataclass(frozen=True)
class Judge:
    """Holds plans to a limit on the top-1 accuracy, under both threats.

    A first draw screens each plan. Its verdict rests on fresh ones, since the first of many plans to look
    good may have been lucky.
    """

    trial: Trial
    limit: float
    _risks: dict[tuple[str, Threat], Risk | None] = field(default_factory=dict)

    def risk(self, plan: Plan, threat: Threat) -> Risk | None:
        """Return the risk that the verdict rests on."""
        if (plan.name, threat) not in self._risks:
            self._risks[plan.name, threat] = self.trial.redrawn(1).risk(plan, threat)
        return self._risks[plan.name, threat]

    def meets(self, plan: Plan) -> bool:
        """Tell whether the whole interval is within the limit, under both threats."""
        return all(upper_limit(self.risk(plan, threat)) <= self.limit for threat in THREATS)

    def _promising(self, plan: Plan) -> bool:
        risks = (self.trial.attack(plan, threat) for threat in THREATS)
        return self.limit >= 1 or all(risk and risk.top1.value <= self.limit for risk in risks)

    def _screened(self, series: list[Plan]) -> list[Plan]:
        """Return the promising plans of a series, mildest first. The search starts at the strong end."""
        promising: list[Plan] = []
        failures = 0
        for plan in reversed(series):
            if self._promising(plan):
                promising, failures = [plan, *promising], 0
            elif (failures := failures + 1) == _FAILURES_IN_A_ROW:
                break
        return promising

    def mildest(self, plan: Plan) -> Plan:
        """Return the passing plan that keeps the most information, or else the strongest, which fails."""
        tried = ladders(plan, self.trial.longest)
        best, most = None, -1.0
        for series in tried:
            better = [candidate for candidate in series if information_kept(self.trial, candidate) > most]
            if found := next(filter(self.meets, self._screened(better)), None):
                best, most = found, information_kept(self.trial, found)
        ends = (series[-1] for series in reversed(tried) if series)
        return best or min(ends, key=lambda end: (len(end.signals), not end.defence.epsilon))
