"""Reducing one of a cohort's tables to a row for each participant, bucket by bucket."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from wearaudit.cohort import Bucket, Cohort
from wearaudit.execution import Runner

BucketTable = Callable[[Bucket], pl.DataFrame]
Summary = pl.Expr | Sequence[pl.Expr]


def by_participant(
    cohort: Cohort,
    table: BucketTable,
    summary: Summary,
    runner: Runner,
    *,
    title: str = "Summarising participants",
) -> pl.DataFrame:
    """Return `participant` and the summary of their rows, in any order, for those who have any."""
    return pl.concat(runner.map(partial(_of_bucket, table, summary), cohort.joined_buckets, title=title))


def _of_bucket(table: BucketTable, summary: Summary, bucket: Bucket) -> pl.DataFrame:
    return table(bucket).group_by("participant").agg(summary)
