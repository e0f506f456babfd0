"""From attempts to find people to their risk: on average, and for those who are most exposed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np

from wearaudit._arrays import Flags, Floats, Indices
from wearaudit._lazy import cached_property
from wearaudit.stats import Statistic, ratio_of_sums

Threat = Literal["same_period", "other_period"]

THREATS: tuple[Threat, ...] = ("same_period", "other_period")


@dataclass(frozen=True)
class Attempts:
    """One attack on one draw of a release, with an entry for each window of known days.

    Attributes
    ----------
    found
        The probability that the first guess is the window's `participant`. It is under 1 in a tie.
    answers
        By kept label and answer, which windows hold that answer.
    """

    participant: Indices
    found: Floats
    n_days: int
    n_records: int
    answers: Mapping[tuple[str, str], Flags] = field(default_factory=dict)


@dataclass(frozen=True)
class Risk:
    """An attack's success over several draws of a release. People are numbered below `n_participants`."""

    draws: Sequence[Attempts]
    n_participants: int

    @classmethod
    def worst(
        cls, draws: Sequence[Mapping[str, Attempts]], n_participants: int, min_group: int
    ) -> Self | None:
        """Return the most successful attack that ran on every draw, or None if none sought enough people."""
        names = [name for name in draws[0] if all(name in draw for draw in draws)]
        risks = [cls([draw[name] for draw in draws], n_participants) for name in names]
        shown = [risk for risk in risks if risk.top1.n_participants >= max(min_group, 2)]
        return max(shown, key=lambda risk: risk.top1.value - risk.chance, default=None)

    @property
    def chance(self) -> float:
        """What guessing finds."""
        return 1 / self.draws[0].n_records

    def _rates(self, answer: tuple[str, str] | None = None) -> np.ma.MaskedArray:
        """Return the success by draw and person, in all windows or in those that hold an answer."""
        rates = []
        for draw in self.draws:
            used = slice(None) if answer is None else draw.answers[answer]
            found, tried = (
                np.bincount(draw.participant[used], w, self.n_participants) for w in (draw.found[used], None)
            )
            rates.append(np.ma.divide(found, tried))
        return np.ma.stack(rates)

    @cached_property
    def _by_participant(self) -> np.ma.MaskedArray:
        return np.ma.masked_array(self._rates().mean(axis=0))

    @cached_property
    def top1(self) -> Statistic:
        """The share of people found at the first guess."""
        return _mean(self._by_participant)

    def among(self, members: Flags) -> Statistic:
        """Return the share of some people who are found."""
        return _mean(self._by_participant, members).among(self.top1)

    def by_answer(self) -> dict[tuple[str, str], Statistic]:
        """Return the share found from known days that hold each answer to a kept label."""
        return {answer: _mean(self._rates(answer).mean(axis=0)) for answer in self.draws[0].answers}

    def most_exposed(self, min_group: int) -> Statistic:
        """Return the share found among the most exposed tenth of people, and `min_group` at least.

        Some people are found often by luck. So everyone's rate is first drawn towards the mean, until the
        spread between people is what remains without that luck.

        References
        ----------
        Louis (1984), Estimating a population of parameter values using Bayes and empirical Bayes methods.
        """
        rates, own, mean = self._rates(), self._by_participant, self.top1.value
        if len(rates) > 1 and own.var() > 0:
            luck = np.ma.filled((rates.var(axis=0, ddof=1) / rates.count(axis=0)).mean(), 0)
            own = mean + math.sqrt(max(1 - luck / own.var(), 0)) * (own - mean)
        count = max(math.ceil(own.count() / 10), min_group)
        return _mean(
            own, np.isin(np.arange(self.n_participants), np.argsort(-own.filled(-1), kind="stable")[:count])
        )


def _mean(by_participant: np.ma.MaskedArray, members: Flags | bool = True) -> Statistic:
    return ratio_of_sums(by_participant.filled(0), ~np.ma.getmaskarray(by_participant) & members)


def upper_limit(risk: Risk | None) -> float:
    """Return the most that the top-1 accuracy may be. An attack that could not run rules nothing out."""
    high = None if risk is None else risk.top1.interval.high
    return high if high is not None and high <= 1 else 1.0


class Exposure(NamedTuple):
    """The risk of some of the people: the most exposed tenth, a group, or those with an answer to a label."""

    kind: Literal["tenth", "group", "label"]
    attribute: str | None
    group: str | None
    top1: Statistic


def exposures(risk: Risk, groups: Mapping[tuple[str, str], Flags], min_group: int) -> Iterator[Exposure]:
    """Yield the risk of each kind of people who were sought."""
    everything = [
        Exposure("tenth", None, None, risk.most_exposed(min_group)),
        *(Exposure("label", *answer, top1) for answer, top1 in risk.by_answer().items()),
        *(Exposure("group", *key, risk.among(members)) for key, members in groups.items()),
    ]
    return (exposure for exposure in everything if exposure.top1.n_participants)
