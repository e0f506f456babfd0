"""How many people are alone in their attributes, with and without their usual signal values."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from wearaudit.cohort import Bucket, Cohort
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.groups import groups_of
from wearaudit.privacy.release._anonymity import class_sizes
from wearaudit.privacy.release._by_participant import by_participant
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.stats import Estimate, Row, Skipped

SECTION = "privacy.uniqueness"


def uniqueness_rows(cohort: Cohort, config: Config, runner: Runner) -> Iterator[Row]:
    """Yield the shares of people who are unique, or in a class under k, for each thing one may know.

    Everyone is counted and nobody is sampled, so the shares have no interval.
    """
    plan, k = ReleasePlan.of(cohort, config.privacy.release), config.privacy.release.k
    views: dict[str, list[pl.Series]] = {}
    if cohort.attributes:
        exact = cohort.participants.get_columns()[1:]
        views["attributes as recorded"] = exact
        views["attributes in bands"] = [groups_of(values, min_group=config.min_group) for values in exact]
    else:
        remedy = "Add a participants table with the attributes that you mean to release."
        yield Skipped(SECTION, "The study has no attributes.", remedy, cohort.name)
    if plan.core:
        levels = _usual(cohort, plan, runner)
        views |= {"usual signals": levels} | {
            f"{name}, with usual signals": [*columns, *levels] for name, columns in views.items()
        }
    for name, columns in views.items():
        sizes = class_sizes(
            pl.DataFrame({str(place): values for place, values in enumerate(columns)})
        ).to_numpy()
        row = partial(Estimate, SECTION, study=cohort.name, variant=name, n_participants=len(sizes))
        known = ", ".join(values.name for values in columns)
        yield row("unique_share", (sizes == 1).mean(), note=f"Nobody else has the same {known}.")
        yield row("rare_share", (sizes < k).mean(), note=f"Fewer than {k} people have the same {known}.")


def _usual(cohort: Cohort, plan: ReleasePlan, runner: Runner) -> list[pl.Series]:
    """Return each person's mean of each signal, to the nearest grain."""
    rounded = [(pl.col(name).mean() / plan.grain(name)).round() for name in plan.core]
    means = by_participant(cohort, Bucket.daily, rounded, runner, title="Counting unique people")
    everyone = cohort.participants.select("participant")
    means = everyone.join(means, on="participant", how="left", maintain_order="left")
    return means.drop("participant").get_columns()
