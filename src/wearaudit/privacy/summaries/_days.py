"""Summaries of daily values and labels."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from wearaudit._arrays import Codes, Floats
from wearaudit._lazy import cached_property
from wearaudit.privacy.summaries._sums import Summaries, divide, participant_means, participant_sums, products

_DAYS_BEFORE, _DAYS_AFTER = 3, 7
# Further apart than any two days, so that no step of a few days leads from one participant to another.
_PARTICIPANT_STRIDE = 2**32


@dataclass(frozen=True)
class DayRows:
    """The days of `size` participants, sorted by `participant` (a row number) and `day`.

    Attributes
    ----------
    weekday
        0 for Monday, or NaN where unknown.
    signals, labels
        Each column by name, with NaN for a missing value.
    """

    size: int
    participant: Codes
    day: NDArray[np.int64]
    weekday: Floats
    signals: dict[str, Floats]
    labels: dict[str, Floats]

    @cached_property
    def position(self) -> NDArray[np.int64]:
        """An ascending number for each row, which steps by 1 between a participant's consecutive days."""
        return self.position_of(self.participant, self.day)

    @staticmethod
    def position_of(participant: Codes, day: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the `position` of any days."""
        return participant.astype(np.int64) * _PARTICIPANT_STRIDE + day

    def means(self, values: Floats) -> Floats:
        """Average each participant's values."""
        return participant_means(self.participant, values, self.size)

    def sums(self, values: Floats | NDArray[np.bool_]) -> Floats:
        """Add up each participant's values."""
        return participant_sums(self.participant, values, self.size)


def summarise_signals(rows: DayRows) -> Summaries:
    """Summarise each participant's daily values.

    Returns
    -------
    Summaries
        `length` is the days from the first row to the last. For each signal, `days` counts the values, and
        `wear` is their share of the length. `mean` and `variance` describe them. `weekday` holds seven mean
        departures from that mean. `lag` and `pair` hold the `products` of such departures: with the day
        before, and with another signal.
    """
    first, end = (np.searchsorted(rows.participant, np.arange(rows.size), side) for side in ("left", "right"))
    length = np.full(rows.size, np.nan)
    has_rows = first < end
    length[has_rows] = rows.day[end[has_rows] - 1] - rows.day[first[has_rows]] + 1
    summaries: Summaries = {("length",): length}
    follows = np.diff(rows.position) == 1
    departures = {}
    for name, values in rows.signals.items():
        n_days, mean = rows.sums(~np.isnan(values)), rows.means(values)
        departure = departures[name] = values - mean[rows.participant]
        before = np.where(follows, departure[:-1], np.nan)
        summaries |= {
            ("days", name): n_days,
            ("wear", name): np.where(n_days > 0, n_days / length, np.nan),
            ("mean", name): mean,
            ("variance", name): divide(rows.means(departure**2) * n_days, n_days - 1),
            ("lag", name): products(rows.participant[1:], before, departure[1:], rows.size),
            ("weekday", name): _by_weekday(rows, departure),
        }
    for one, other in combinations(departures, 2):
        summaries["pair", one, other] = products(
            rows.participant, departures[one], departures[other], rows.size
        )
    return summaries


def _by_weekday(rows: DayRows, departure: Floats) -> Floats:
    known = ~np.isnan(departure + rows.weekday)
    cell = rows.participant[known] * 7 + rows.weekday[known].astype(np.intp)
    sums, n_days = (np.bincount(cell, weights, rows.size * 7) for weights in (departure[known], None))
    return divide(sums, n_days).reshape(rows.size, 7).astype(np.float32)


def label_phases(rows: DayRows, label: str) -> NDArray[np.bool_]:
    """Mark, in three columns, the positive days, the 3 days before one and the 7 days after one."""
    positive = rows.labels[label] == 1
    marks = np.concatenate([[-np.inf], rows.position[positive], [np.inf]])
    following = np.searchsorted(marks, rows.position)
    before = ~positive & (marks[following] - rows.position <= _DAYS_BEFORE)
    after = ~positive & ~before & (rows.position - marks[following - 1] <= _DAYS_AFTER)
    return np.column_stack([positive, before, after])


def summarise_labels(rows: DayRows, signals: Summaries) -> Summaries:
    """Summarise each participant's labels, given the result of `summarise_signals`.

    Returns
    -------
    Summaries
        For each label, `asked` is the share of the record with an answer, and `rate` the share of answers
        that are positive. `episode` is the mean length of a run of positive answers. For each signal,
        `effect` sets the three `label_phases` against the negative days, in the participant's own standard
        deviations.
    """
    summaries: Summaries = {}
    for label, answers in rows.labels.items():
        asked = ~np.isnan(answers)
        positive, participant = answers[asked] == 1, rows.participant[asked]
        continues = np.zeros_like(positive)
        continues[1:] = positive[:-1] & (participant[:-1] == participant[1:])
        n_episodes = np.bincount(participant, positive & ~continues, rows.size)
        summaries |= {
            ("asked", label): rows.sums(asked) / signals["length",],
            ("rate", label): rows.means(answers),
            ("episode", label): divide(rows.sums(answers == 1), n_episodes),
        }
        phases = label_phases(rows, label) & asked[:, None]
        for name, values in rows.signals.items():
            usual = rows.means(np.where(answers == 0, values, np.nan))
            change = rows.means(np.where(phases, values[:, None], np.nan)) - usual[:, None]
            summaries["effect", label, name] = divide(change, np.sqrt(signals["variance", name])[:, None])
    return summaries
