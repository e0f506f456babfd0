"""Summaries of how a day's readings fall over its hours."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Floats
from wearaudit.privacy.summaries._days import DayRows
from wearaudit.privacy.summaries._sums import Summaries, divide, mean_of_known, products


def summarise_hours(rows: DayRows, grids: dict[str, NDArray[Any]], counts: Collection[str]) -> Summaries:
    """Summarise each participant's hourly values.

    Parameters
    ----------
    grids
        For each signal, 24 values for each of the rows, with NaN for an hour without a reading.
    counts
        The signals that add up over a day. Their hours of 0 do not count as worn.

    Returns
    -------
    Summaries
        For each signal, `hourly` is the share of its days that have hourly values. On those days, `worn` is
        the share of each hour that is worn, `hours` the mean of that, and `zeros` the share of the other
        hours that read 0. `profile` is each hour's share of a count, or a level's mean departure from the
        day's mean. `hour_variance` is the variance about the participant's own profile, and `hour_lag` and
        `hour_pair` hold the `products` of those departures: with the hour before, and with another signal.
    """
    summaries: Summaries = {}
    departures: dict[str, Floats] = {}
    for name, grid in grids.items():
        worn = grid > 0 if name in counts else ~np.isnan(grid)
        used = np.asarray(worn.any(axis=1, keepdims=True))
        n_days = rows.sums(used)
        if name in counts:
            amounts = np.where(worn, grid, 0)
            totals = rows.sums(amounts)
            profile = divide(totals, totals.sum(axis=1, keepdims=True))
            # The root keeps a day's one busy hour from outweighing all the others.
            shape = np.sqrt(24 * divide(amounts, amounts.sum(axis=1, keepdims=True)))
            usual = rows.means(shape)
        else:
            shape = grid - mean_of_known(grid, axis=1)[:, None]
            usual = profile = rows.means(shape)
        departure = np.where(n_days[rows.participant] > 1, shape - usual[rows.participant], np.nan)
        share_worn = divide(rows.sums(worn), n_days)
        summaries |= {
            ("hourly", name): np.minimum(divide(n_days[:, 0], rows.sums(~np.isnan(rows.signals[name]))), 1),
            ("worn", name): share_worn.astype(np.float32),
            ("hours", name): share_worn.mean(axis=1),
            ("zeros", name): divide(
                rows.sums(((grid == 0) & used).sum(axis=1)), rows.sums((~worn & used).sum(axis=1))
            ),
            ("profile", name): profile.astype(np.float32),
            ("hour_variance", name): rows.means(mean_of_known(departure**2, axis=1)),
            ("hour_lag", name): products(rows.participant, departure[:, :-1], departure[:, 1:], rows.size),
        }
        for earlier, other in departures.items():
            summaries["hour_pair", earlier, name] = products(rows.participant, other, departure, rows.size)
        departures[name] = departure
    return summaries
