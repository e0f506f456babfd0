"""One cohort as several studies."""

import polars as pl

from wearaudit.cohort import MOST_GROUPS, Cohort
from wearaudit.errors import InputError
from wearaudit.groups import UNKNOWN, groups_of, in_display_order
from wearaudit.tables import column_key, find_column

_YEAR = "year"


def split_cohort(cohort: Cohort, column: str, min_group: int, *, prefix: str = "") -> list[Cohort]:
    """Return a study for each value of a participants' column. Rare values and blanks make one each.

    Unless a column has that name, ``year`` is the year of each participant's first day.
    """
    participants = cohort.participants
    if cohort.calendar and column_key(column) == _YEAR and _YEAR not in cohort.attributes:
        first = pl.concat(
            bucket.daily().group_by("participant").agg(year=pl.col("date").min().dt.year())
            for bucket in cohort.buckets
        )
        participants = participants.join(first, on="participant", how="left", maintain_order="left")
    values = participants[
        find_column(participants.columns[1:], column, table=f"The participants table of {cohort.name}")
    ]
    parts = groups_of(values, min_group=min_group, codes=values.n_unique() <= MOST_GROUPS)
    names = in_display_order(parts.unique())
    if not 2 <= len(set(names) - {UNKNOWN}) <= MOST_GROUPS:
        raise InputError(
            f"'{values.name}' cannot split {cohort.name}: that needs from 2 to {MOST_GROUPS} values "
            f"with at least {min_group} participants each. Merge its values, or choose another column."
        )
    return [
        cohort.subset(participants["participant"].filter(parts == name)).renamed(f"{prefix}{name}")
        for name in names
    ]
