"""A model's inputs as numbers, for telling why it does worse somewhere."""

from collections.abc import Sequence

import polars as pl

from wearaudit._arrays import Codes
from wearaudit.errors import InputError
from wearaudit.groups import canonical_values, groups_of

MOST_FEATURES = 200
MOST_CATEGORIES = 30
_LARGEST = 1e29


def encoded(features: Sequence[pl.Series], participant: Codes, min_group: int) -> pl.DataFrame:
    """Return numbers. Text becomes one column a value, with spellings merged and rare values pooled."""
    if not 0 < len(features) <= MOST_FEATURES:
        raise InputError(f"{len(features)} features were named. Name from 1 to {MOST_FEATURES}.")
    columns = []
    for values in features:
        if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null):
            columns.append(values.cast(pl.Float64).fill_nan(None))
            if (columns[-1].abs() > _LARGEST).any():
                raise InputError(
                    f"The feature '{values.name}' holds an infinite or huge value. Blank or cap it."
                )
            continue
        text = canonical_values(values)
        if text.n_unique() > MOST_CATEGORIES:
            raise InputError(
                f"The feature '{values.name}' is text with {text.n_unique()} values, more than "
                f"{MOST_CATEGORIES}. Encode it as numbers, or leave it out."
            )
        groups = groups_of(text, min_group=min_group, participants=pl.Series(participant)).set(
            text.is_null(), None
        )
        for group in groups.drop_nulls().unique().sort():
            columns.append((groups == group).cast(pl.Float64).alias(f"{values.name} is {group}"))
    return pl.DataFrame(columns)
