"""How many people are alone in their attributes, with and without their usual signal values."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from wearaudit.cohort import Bucket, Cohort
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.groups import groups_of
from wearaudit.privacy.release._anonymity import class_sizes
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
        grains = {name: plan.grain(name) for name in plan.core}
        usual = pl.concat(
            runner.map(partial(_usual, grains), cohort.joined_buckets, title="Counting unique people")
        )
        levels = usual.drop("participant").get_columns()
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


def _usual(grains: dict[str, float], bucket: Bucket) -> pl.DataFrame:
    """Return each person's mean of each signal, to the nearest grain."""
    means = (
        bucket.daily()
        .group_by("participant")
        .agg((pl.col(name).mean() / grain).round() for name, grain in grains.items())
    )
    return (
        bucket.participants()
        .select("participant")
        .join(means, on="participant", how="left", maintain_order="left")
    )
