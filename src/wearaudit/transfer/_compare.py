"""How studies differ before any model: their signals' levels and rhythms, and what is missing or excluded."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl

from wearaudit._arrays import Codes
from wearaudit.cohort import RESTING, Cohort, GroupedCohort
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.stats import Estimate, Row, Skipped, Statistic, estimate, ratio_of_sums
from wearaudit.transfer._demographics import demographic_columns
from wearaudit.transfer._drivers import missing_row
from wearaudit.transfer._profiles import DAILY_PROFILES, profile_rows, regional_rows, summarise
from wearaudit.transfer._regression import regression_rows, regressors
from wearaudit.transfer._scored import Keys
from wearaudit.transfer._study import model_signals

COVERAGE = "transfer.coverage"
_NEEDS = {
    "season": ("A profile by season needs dates.", "Give each daily row its date."),
    "weekend": ("A weekend profile needs weekdays.", "Give each daily row its date or weekday."),
    "clock": ("A time-of-day profile needs intraday heart rate or steps.", "Add hourly or finer readings."),
}


def comparison_rows(cohorts: Sequence[GroupedCohort], config: Config, runner: Runner) -> Iterator[Row]:
    """Yield the profiles, exclusions and regressions of every study."""
    tables, missing, first_code = {}, {}, 0
    every_signal = list(
        dict.fromkeys(signal for cohort in cohorts for signal in model_signals(cohort, config))
    )
    for cohort in cohorts:
        if "regional_daily" in cohort.extras:
            yield from regional_rows(cohort)
        if not cohort.manifest.n_days:
            continue
        sets: list[tuple[Keys, Codes]] = [({}, np.arange(cohort.manifest.n_participants))]
        for attribute, column in demographic_columns(cohort).items():
            members = cohort.groupings[column].members if column in cohort.groupings else {}
            sets += [
                ({"attribute": attribute, "group": name}, participants)
                for name, participants in members.items()
            ]
        reduce = partial(summarise, model_signals(cohort, config), config)
        summaries = runner.map(reduce, cohort.joined_buckets, title=f"Profiling {cohort.name}")
        for key in summaries[0].means:
            yield from profile_rows(
                *key, np.vstack([each.means[key] for each in summaries]), sets, cohort.name
            )
        yield from _lacking(cohort, {profile for profile, _ in summaries[0].means})

        participants = pl.concat(summary.participants for summary in summaries)
        days, excluded = participants["days"].to_numpy(), participants["excluded"].to_numpy()
        whole = ratio_of_sums(excluded, days)
        for keys, chosen in sets:
            rate = ratio_of_sums(excluded[chosen], days[chosen], chosen).among(whole)
            yield estimate(COVERAGE, "excluded_day_rate", rate, study=cohort.name, **keys)
        codes = first_code + np.arange(participants.height)
        first_code += participants.height
        for signal in every_signal:
            present = (
                participants[f"with {signal}"].to_numpy() if f"with {signal}" in participants.columns else 0
            )
            missing[cohort.name, signal] = ratio_of_sums(days - present, days, codes)
        if participants[RESTING].count():
            tables[cohort.name] = regressors(cohort, participants[RESTING])
        else:
            remedy = "Add resting_heart_rate, or minute heart rate and steps from which to derive it."
            yield Skipped("transfer.regression", "The study has no resting heart rate.", remedy, cohort.name)
    yield from _missing_rows(missing, {cohort.name: set(cohort.daily_signals) for cohort in cohorts})
    yield from regression_rows(tables, cohorts[0].named_references, config.min_group)


def _lacking(cohort: Cohort, profiles: set[str]) -> Iterator[Skipped]:
    if "level" not in profiles:
        reason = f"The study has none of {', '.join(DAILY_PROFILES)}."
        yield Skipped("transfer.profiles", reason, "Map a column to one of these names.", cohort.name)
        return
    for profile, (reason, remedy) in _NEEDS.items():
        if profile not in profiles:
            yield Skipped("transfer.profiles", reason, remedy, cohort.name)


def _missing_rows(
    missing: Mapping[tuple[str, str], Statistic], columns: Mapping[str, set[str]]
) -> Iterator[Estimate]:
    """Yield each signal's share of missing days, and its difference between studies with that column."""
    for (study, signal), rate in missing.items():
        yield estimate(COVERAGE, "missing_rate", rate, study=study, signal=signal)
    for (source, signal), (target, other) in combinations(missing, 2):
        if signal == other and signal in columns[source] & columns[target]:
            keys = {"section": COVERAGE, "study": source, "target": target, "signal": signal}
            yield missing_row(missing[source, signal], missing[target, signal], keys)
