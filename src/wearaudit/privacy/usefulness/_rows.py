"""The errors of a release, and the statistics behind them.

Each participant counts once in a mean or a variance. A correlation within participants is pooled over their
days (Bland and Altman, 1995). The two cohorts are compared as they are, so an error has no interval.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from wearaudit._arrays import Floats
from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.groups import STANDING_OUT
from wearaudit.privacy.summaries import (
    Key,
    Summaries,
    mean_of_known,
    pooled_correlation,
    select,
    summarise_shared,
)
from wearaudit.privacy.usefulness._groups import group_rows, overall_mean, shared_groups
from wearaudit.privacy.usefulness._sections import ERRORS, PRESERVED, SIDES, relative_error
from wearaudit.stats import Estimate, Row, Skipped

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_N_FIFTHS = 5


def usefulness_rows(original: Cohort, release: Cohort, config: Config, runner: Runner) -> list[Row]:
    """Compare the statistics of a release with those of its original, on the columns that they share."""
    signals = [name for name in original.daily_signals if name in release.daily_signals]
    if not signals:
        return [Skipped(ERRORS, "The release shares no signal with the original.", "Name the signals alike.")]
    sides = shared_groups(original, release, config.min_group)
    whole = summarise_shared([original, release], runner)
    pair = [select(summaries, side.counted) for summaries, side in zip(whole, sides, strict=True)]
    signals = [key[1] for key in pair[0] if key[0] == "mean"]
    rows: list[Row] = [*_sizes(original, release, whole, pair)]
    for name in signals:
        rows += _signal(pair, name)
        means = [summaries["mean", name] for summaries in pair]
        rows += group_rows(name, means, sides, config.min_group, each_group=name == signals[0])
        if ("profile", name) in pair[0]:
            rows += _profile(pair, name, count=original.signal(name).count)
    rows += _between_signals(pair, signals)
    rows += _curves(pair, signals[0], weekdays=original.manifest.has_weekday and release.manifest.has_weekday)
    for key in pair[0]:
        if key[0] == "rate":
            rows += _label(pair, key[1])
    return rows


def _count(values: Floats) -> int:
    return int(np.isfinite(values.reshape(len(values), -1)).any(axis=1).sum())


def _side_by_side(
    metric: str, pair: list[Summaries], key: Key, measure: Callable[[Floats], object], **keys: Any
) -> tuple[list[Estimate], Floats]:
    """Return the rows of one statistic in the original and in the release, and its two values."""
    values = np.array([measure(summaries[key]) for summaries in pair], float)
    rows = []
    for side, summaries, value in zip(SIDES, pair, values.tolist(), strict=True):
        behind = (
            int(np.count_nonzero(summaries[key][:, 3]))
            if key[0] in ("lag", "pair")
            else _count(summaries[key])
        )
        rows.append(Estimate(PRESERVED, metric, value, n_participants=behind, variant=side, **keys))
    return rows, values


def _error(metric: str, error: float, shown: list[Estimate], **keys: Any) -> Estimate:
    behind = min(row.n_participants or 0 for row in shown)
    note = None if np.isfinite(error) else "One of the two cohorts has too few values for it."
    return Estimate(ERRORS, metric, abs(float(error)), n_participants=behind, note=note, **keys)


def _sizes(
    original: Cohort, release: Cohort, whole: list[Summaries], pair: list[Summaries]
) -> Iterator[Estimate]:
    left_out = [name for name in original.daily_signals if name not in release.daily_signals]
    yield Estimate(
        ERRORS,
        "signals_kept",
        1 - len(left_out) / len(original.daily_signals),
        note=f"The release lacks {', '.join(left_out)}." if left_out else None,
    )
    for side, everyone, counted in zip(SIDES, whole, pair, strict=True):
        n_all, n_counted = _count(everyone["length",]), _count(counted["length",])
        note = f"The comparison leaves out {n_all - n_counted} {STANDING_OUT}." if n_counted < n_all else None
        yield Estimate(PRESERVED, "participants_with_days", n_all, variant=side, note=note)
    yield from _side_by_side("record_days", pair, ("length",), mean_of_known)[0]


def _between(means: Floats) -> Floats:
    n_known = _count(means)
    return np.asarray(np.nanstd(means, ddof=1) if n_known > 1 else np.nan)


def _within(variances: Floats) -> Floats:
    return np.asarray(np.sqrt(mean_of_known(variances)))


def _signal(pair: list[Summaries], name: str) -> Iterator[Estimate]:
    compare, error = partial(_side_by_side, signal=name), partial(_error, signal=name)
    spread_rows, spread = compare("between_sd", pair, ("mean", name), _between)
    rows = [overall_mean(name, each["mean", name], side) for each, side in zip(pair, SIDES, strict=True)]
    real, shown = (float(mean_of_known(each["mean", name])) for each in pair)
    yield error("overall_mean_error", relative_error(real, shown, spread[0]), rows)
    yield from rows
    yield error("between_variance_error", relative_error(*spread**2), spread_rows)
    yield from spread_rows
    rows, spread = compare("within_sd", pair, ("variance", name), _within)
    yield error("within_variance_error", relative_error(*spread**2), rows)
    yield from rows
    rows, (real, shown) = compare("day_before_correlation", pair, ("lag", name), pooled_correlation)
    yield error("day_before_correlation_error", shown - real, rows)
    yield from rows
    rows, (real, shown) = compare("days_worn_share", pair, ("wear", name), mean_of_known)
    yield error("days_worn_error", shown - real, rows)
    yield from rows


def _profile(pair: list[Summaries], name: str, *, count: bool) -> Iterator[Estimate]:
    metric = "hourly_share" if count else "hourly_departure"
    profiles, rows = [], []
    for side, summaries in zip(SIDES, pair, strict=True):
        profiles.append(mean_of_known(summaries["profile", name]))
        for hour, value in enumerate(profiles[-1].tolist()):
            behind = _count(summaries["profile", name][:, hour])
            where: dict[str, Any] = {
                "variant": side,
                "signal": name,
                "condition": f"{hour:02}:00",
                "position": hour,
            }
            rows.append(Estimate(PRESERVED, metric, value, n_participants=behind, **where))
    if count:
        yield _error("hourly_profile_error", np.abs(profiles[1] - profiles[0]).sum() / 2, rows, signal=name)
    yield from rows


def _between_signals(pair: list[Summaries], signals: list[str]) -> Iterator[Estimate]:
    errors, shown = [], []
    for one, other in combinations(signals, 2):
        rows, values = _side_by_side(
            "signal_correlation", pair, ("pair", one, other), pooled_correlation, signal=f"{one} with {other}"
        )
        yield from rows
        if np.isfinite(values).all():
            errors.append(abs(values[1] - values[0]))
            shown += rows
    if errors:
        behind = max(
            min(a.n_participants or 0, b.n_participants or 0)
            for a, b in zip(shown[::2], shown[1::2], strict=True)
        )
        yield Estimate(ERRORS, "signal_correlation_error", float(np.mean(errors)), n_participants=behind)


def _curves(pair: list[Summaries], name: str, *, weekdays: bool) -> Iterator[Estimate]:
    """Yield the main signal's mean on each weekday, and in each fifth of the participants."""
    for side, summaries in zip(SIDES, pair, strict=True):
        row = partial(Estimate, PRESERVED, variant=side, signal=name)
        means = summaries["mean", name]
        for place, part in enumerate(np.array_split(np.sort(means[np.isfinite(means)]), _N_FIFTHS), 1):
            value = float(mean_of_known(part))
            yield row(
                "fifth_mean", value, n_participants=len(part), condition=f"fifth {place}", position=place
            )
        for place, weekday in enumerate(_WEEKDAYS if weekdays else ()):
            apart = summaries["weekday", name][:, place]
            value = float(mean_of_known(apart))
            yield row(
                "weekday_departure",
                value,
                n_participants=_count(apart),
                condition=weekday,
                position=place + 1,
            )


def _label(pair: list[Summaries], label: str) -> Iterator[Estimate]:
    rows, (real, shown) = _side_by_side("label_rate", pair, ("rate", label), mean_of_known, task=label)
    episodes, _ = _side_by_side("episode_days", pair, ("episode", label), mean_of_known, task=label)
    # A rate rests on those with a positive day, as the length of an episode does.
    rows = [
        replace(row, n_participants=cases.n_participants) for row, cases in zip(rows, episodes, strict=True)
    ]
    yield _error("label_rate_error", relative_error(real, shown), rows, task=label)
    yield from rows + episodes
    for key in pair[0]:
        if key[:2] == ("effect", label):
            during = [{key: summaries[key][:, 0]} for summaries in pair]
            yield from _side_by_side("label_effect", during, key, mean_of_known, task=label, signal=key[2])[0]
