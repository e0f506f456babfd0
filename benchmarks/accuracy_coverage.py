"""How often the 95% intervals of group metrics hold the truth, when people differ and days repeat."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from benchmarks.measure import quick, table
from wearaudit.bias.metrics import ODDS, RATES, Criteria, GroupComparison, Outcomes
from wearaudit.groups import Grouping

BINARY = (*RATES, *ODDS)
SCORED = ("auroc", "average_precision", "calibration_gap")
AMOUNTS = ("mean_error", "mean_absolute_error", "root_mean_squared_error")


class Design(NamedTuple):
    """A study of two groups. `spread` is the SD between people, on the logit scale."""

    sizes: tuple[int, int] = (20, 20)
    lognormal_days: bool = False
    base_rate: float = 0.4
    spread: float = 0.8
    gap: float = 0.5


DESIGNS = {
    "20 and 20 people": Design(),
    "20 and 40": Design((20, 40)),
    "20 and 200": Design((20, 200)),
    "100 and 100": Design((100, 100)),
    "20 and 40, no gap": Design((20, 40), gap=0),
    "20 and 40, people alike": Design((20, 40), spread=0.2),
    "20 and 40, rare label": Design((20, 40), base_rate=0.1),
    "20 and 20, lognormal days": Design(lognormal_days=True),
    "20 and 200, lognormal days": Design((20, 200), lognormal_days=True),
    "20 and 40, rare label, lognormal days": Design((20, 40), lognormal_days=True, base_rate=0.1),
}


def _days(design: Design, n_people: int, rng: np.random.Generator) -> np.ndarray:
    if design.lognormal_days:
        return np.ceil(rng.lognormal(np.log(40), 1, n_people)).astype(int)
    return rng.integers(20, 121, n_people)


def draw(design: Design, metrics: tuple[str, ...], days: np.ndarray, rng: np.random.Generator) -> Outcomes:
    """Draw one study. Each person has their own base rate, and the model its own habits with each."""
    person = np.arange(len(days))
    shift = design.gap * (person < design.sizes[0])
    level, lean, skill = design.spread * rng.standard_normal((3, len(days)))
    chance = expit(np.log(design.base_rate / (1 - design.base_rate)) + level - shift / 2)
    lean, skill = lean - shift, 1.2 + skill / 2 - shift / 2
    if metrics == BINARY:
        hit, alarm = expit(lean + skill), expit(lean - skill)
        cells = np.column_stack(
            [(1 - chance) * (1 - alarm), (1 - chance) * alarm, chance * (1 - hit), chance * hit]
        )
        cell = np.tile(np.arange(4), len(days))
        counts = rng.multinomial(days, cells).ravel() * 1.0
        return Outcomes(person, np.repeat(person, 4), cell // 2, cell % 2, weight=counts)
    unit = np.repeat(person, days)
    if metrics == AMOUNTS:
        label = level[unit] + rng.standard_normal(len(unit))
        error = lean[unit] / 2 + np.exp(-skill[unit] / 2) * rng.standard_normal(len(unit))
        return Outcomes(person, unit, label, label + error, kind="regression")
    label = rng.random(len(unit)) < chance[unit]
    score = expit(lean[unit] + skill[unit] * (2 * label - 1) + rng.logistic(size=len(unit)))
    return Outcomes(person, unit, label, score=score)


def _estimates(design: Design, metrics: tuple[str, ...], outcomes: Outcomes) -> Iterator:
    criteria = Criteria(references={"group": "b"}, ratio_band=None, difference_band=None)
    first, everyone = design.sizes[0], np.arange(sum(design.sizes))
    grouping = Grouping.of(
        ("group", {"a": everyone[:first], "b": everyone[first:]}), 5, "b", outcomes.n_participants
    )
    return (
        row
        for row in GroupComparison(outcomes, grouping, criteria).rows("bias.coverage", metrics)
        if row.group == "a"
    )


def coverage(
    design: Design, metrics: tuple[str, ...], n_simulations: int, *, seed: int = 0
) -> dict[str, float]:
    """Return each estimate's coverage of its value in a very large study of the same kind."""
    rng = np.random.default_rng(seed)
    huge = design._replace(sizes=(150_000, 150_000))
    days = np.full(sum(huge.sizes), 10_000 if metrics == BINARY else 4)
    truth = {row.metric: row.value for row in _estimates(huge, metrics, draw(huge, metrics, days, rng))}
    if not design.gap:
        truth |= {
            name: float(name.endswith("ratio")) for name in truth if name.endswith(("ratio", "difference"))
        }
    held, defined = Counter(), Counter()
    for _ in range(n_simulations):
        outcomes = draw(design, metrics, _days(design, sum(design.sizes), rng), rng)
        for row in _estimates(design, metrics, outcomes):
            if row.value is not None:
                defined[row.metric] += 1
                held[row.metric] += row.low <= truth[row.metric] <= row.high
    return {name: held[name] / count for name, count in defined.items()}


def _span(found: dict[str, float], *endings: str) -> str:
    shares = [100 * share for name, share in found.items() if name.endswith(endings)]
    return f"{min(shares):.1f}-{max(shares):.1f}"


def _rows(n_simulations: int) -> Iterator[list[str]]:
    for name, design in DESIGNS.items():
        rates, scores, amounts = (coverage(design, m, n_simulations) for m in (BINARY, SCORED, AMOUNTS))
        yield [
            name,
            *(_span(rates, ending) for ending in ("rate", "ratio", "rate_difference", "odds_difference")),
            *(_span(found, "") for found in (scores, amounts)),
        ]


if __name__ == "__main__":
    n_simulations = 20 if quick() else 2000
    print(f"Lowest and highest coverage (%) among each kind of estimate, over {n_simulations:,} simulations.")
    table(["Study", "Rates", "Ratios", "Differences", "Odds", "Scores", "Regression"], _rows(n_simulations))
