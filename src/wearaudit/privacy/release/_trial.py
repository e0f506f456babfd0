"""Trying a defence on a sample of people, against an attacker who knows that it was applied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from wearaudit.cohort import DAY_KEYS, Bucket, Cohort, Piece, build_cohort
from wearaudit.config import Config
from wearaudit.privacy.attack import Risk, buckets_with, check_linkage, other_period_risk, same_period_risk
from wearaudit.privacy.release._defences import (
    blurred,
    chosen_days,
    chosen_labels,
    intraday_pieces,
    moved,
)
from wearaudit.privacy.release._noise import seeded_noise
from wearaudit.privacy.release._plan import Plan
from wearaudit.privacy.release._secret import Secret
from wearaudit.stats import linear_combination, sample_people

Threat = Literal["same_period", "other_period"]

THREATS: tuple[Threat, ...] = ("same_period", "other_period")
_FEWEST_A_CLASS = 60
_N_DRAWS = 4


def upper_limit(risk: Risk | None) -> float:
    """Return the most that the top-1 accuracy may be. An attack that could not run rules nothing out."""
    high = None if risk is None else risk.top1.interval.high
    return high if high is not None and high <= 1 else 1.0


@dataclass(frozen=True)
class Trial:
    """Some people's true data, on which defences are tried with repeatable randomness.

    Attributes
    ----------
    classes
        `participant` and `class`, where attributes are released. The attacker knows everyone's.
    """

    buckets: list[Bucket]
    people: pl.DataFrame
    daily: pl.DataFrame
    labels: pl.DataFrame
    config: Config
    classes: pl.DataFrame | None = None

    @classmethod
    def of(cls, cohort: Cohort, config: Config, limit: int, released: pl.DataFrame | None = None) -> Self:
        """Sample at most `limit` people. `released` holds the attributes that a release will show."""
        check_linkage(cohort)
        classes, people = None, sample_people(cohort.participants["participant"], limit, seed=config.seed)
        if released is not None and released.width > 1:
            classes = _smallest_classes(released, limit, config.seed)
            people = classes["participant"]
        wanted, buckets = pl.col("participant").is_in(people.implode()), buckets_with(cohort, people)
        return cls(
            buckets,
            cohort.participants.filter(wanted),
            pl.concat(bucket.daily().filter(wanted) for bucket in buckets),
            pl.concat(bucket.labels().filter(wanted) for bucket in buckets),
            config,
            classes,
        )

    @property
    def longest(self) -> int:
        """The most days that one person has."""
        return int(self.daily["participant"].unique_counts().to_numpy().max(initial=0))

    def redrawn(self, draw: int) -> Self:
        """Return the same people with other noise, runs of days and folds."""
        return replace(self, config=self.config.model_copy(update={"seed": self.config.seed + draw}))

    def chosen(self, plan: Plan) -> pl.DataFrame:
        """Return the true values of the days that the plan releases."""
        return chosen_days(self.daily, plan, Secret(b"%d" % self.config.seed))

    def released(self, plan: Plan, days: pl.DataFrame) -> pl.DataFrame:
        """Return those days as the plan releases them."""
        return blurred(days, plan, seeded_noise(self.config.seed))

    def risk(self, plan: Plan, threat: Threat) -> Risk | None:
        """Return the top-1 accuracy, with each person's success averaged over draws of a random defence.

        None means that too few people could be sought.
        """
        n_draws = _N_DRAWS if plan.defence.epsilon or plan.defence.max_days else 1
        attacks = [self.redrawn(draw).attack(plan, threat) for draw in range(n_draws)]
        risks = [risk for risk in attacks if risk is not None]
        if len(risks) < n_draws:
            return None
        worst = max(risks, key=upper_limit)
        # Draws in which different signals were the most telling may have sought different people.
        if any(risk.chance != worst.chance for risk in risks):
            return worst
        mean = linear_combination(*((1 / n_draws, risk.top1) for risk in risks))
        return replace(worst, top1=replace(mean, value=min(mean.value, 1.0), scale="share"))

    def attack(self, plan: Plan, threat: Threat) -> Risk | None:
        """Attack one draw of the plan's release."""
        return self._same_period(plan) if threat == "same_period" else self._other_period(plan)

    def _same_period(self, plan: Plan) -> Risk | None:
        days = self.chosen(plan)
        if days.is_empty():
            return None
        answers = chosen_labels(self.labels, plan, days)
        release = self._cohort(plan, self._denoised(plan, days), answers)
        known = self._cohort(plan, days, answers) if plan.defence.epsilon else release
        # Where everyone starts together, a record's first day undoes the shift of its dates. Only
        # blurred values leave that anything to add to sliding.
        aligned = bool(plan.defence.epsilon or plan.defence.rounding)
        return same_period_risk(known, release, self.config, classes=self.classes, aligned=aligned)

    def _other_period(self, plan: Plan) -> Risk | None:
        days, known_days = self._periods(plan)
        if days.is_empty():
            return None
        if not plan.defence.epsilon:
            known_days = blurred(known_days, plan, None)
        known, release = (
            self._cohort(plan, period, self.labels.join(period, on=DAY_KEYS, how="semi"))
            for period in (known_days, self._denoised(plan, days))
        )
        return other_period_risk(known, release, self.config, classes=self.classes)

    def _periods(self, plan: Plan) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return released days and other, known ones: those that a run leaves out, or else the later half."""
        whole = self.chosen(plan.varied(max_days=None, unbroken=False, unit="person-day"))
        days = self.chosen(plan)
        rest = whole.join(days, on=DAY_KEYS, how="anti", maintain_order="left")
        if rest.join(days, on="participant", how="semi").height >= days.height:
            return days, rest
        earlier = pl.int_range(pl.len()).over("participant") < pl.len().over("participant") // 2
        return days.filter(earlier), days.filter(~earlier)

    def _denoised(self, plan: Plan, days: pl.DataFrame) -> pl.DataFrame:
        """Replace each noisy value with a linear estimate from it and its owner's mean, as an attacker would.

        The three coefficients need only the noise and the population's spread. Without them the attacker
        would weigh a drowned signal like a clear one, and take a gap for a closer match than a noisy day.
        """
        released = self.released(plan, days)
        for name in plan.signals if plan.defence.epsilon else ():
            value = pl.col(name)
            terms = released.select(one=1.0, own=value, usual=value.mean().over("participant")).to_numpy()
            present = days[name].is_not_null().to_numpy()
            if present.any():
                fitted = terms @ np.linalg.lstsq(terms[present], days[name].drop_nulls().to_numpy())[0]
                estimate = pl.Series(name, fitted.clip(*plan.ranges[name]), nan_to_null=True)
                released = released.with_columns(estimate)
        return released

    def _cohort(self, plan: Plan, days: pl.DataFrame, answers: pl.DataFrame) -> Cohort:
        # A release keeps weekdays, so days count from the Monday on which a record's first week starts.
        since_monday = (pl.col("weekday") - 1).fill_null(0) if "weekday" in days else 0
        moves = days.unique("participant", keep="first").select(
            "participant", name="participant", shift=since_monday - pl.col("day")
        )
        table = days.drop("weekday", strict=False)
        if plan.labels:
            # A run of released answers can be matched like any signal.
            answers = answers.select(*DAY_KEYS, pl.col(plan.labels).name.prefix("label "))
            table = table.join(answers, on=DAY_KEYS, how="full", coalesce=True)

        def pieces() -> Iterator[Piece]:
            yield Piece("daily", table)
            yield from intraday_pieces(self.buckets, plan, days)

        return build_cohort((moved(piece, moves, calendar=False) for piece in pieces()), name="trial")


def _smallest_classes(released: pl.DataFrame, limit: int, seed: int) -> pl.DataFrame:
    """Sample whole classes, the smallest first. A plain sample would leave each person alone in theirs."""
    classes = released.select(
        "participant", pl.struct(pl.exclude("participant")).rank("dense").alias("class")
    )
    if classes.height <= limit:
        return classes
    classes = classes[np.random.default_rng(seed).permutation(classes.height)]
    each = max(_FEWEST_A_CLASS, limit // classes["class"].n_unique())
    classes = classes.sort(pl.len().over("class"), "class", maintain_order=True)
    classes = classes.filter(pl.int_range(pl.len()).over("class") < each)
    cut_short = classes["class"].slice(limit, int(limit >= each)).implode()
    return classes.head(limit).filter(~pl.col("class").is_in(cut_short)).sort("participant")
