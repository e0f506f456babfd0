"""A whole study, streamed a block of people at a time."""

import datetime as dt
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit.cohort import Cohort, Piece, build_cohort
from wearaudit.errors import InputError
from wearaudit.simulation._days import SimulatedDays, draw_days
from wearaudit.simulation._effects import Effects
from wearaudit.simulation._intraday import AWAKE_BPM, draw_hours, draw_minute_steps, heart_rate
from wearaudit.simulation._participants import SimulatedParticipants, check_group, draw_participants
from wearaudit.tables import DAY_MS

SIMULATED_SIGNALS = ("steps", "heart_rate", "resting_heart_rate", "sleep_minutes")
_SAMPLES_A_DAY = {"day": 1, "hour": 24, "minute": 1440}
_BLOCK_SAMPLES = {"day": 1_000_000, "hour": 2_000_000, "minute": 4_000_000}
_PIECE_SAMPLES = 250_000
_MOST_DAYS = 3660
_MOST_PARTICIPANTS = 9_999_999


def simulate_study(
    out: str | Path | None,
    *,
    participants: int,
    days: int,
    resolution: str,
    seed: int,
    name: str,
    effects: Effects,
    signals: Sequence[str] = SIMULATED_SIGNALS,
    start: dt.date = dt.date(2023, 1, 2),
    attributes: Sequence[str] | None = None,
) -> Cohort:
    """Check the request and write the study; `wearaudit.simulate` describes the parameters.

    `attributes` limits those that are stored.
    """
    for option, value, low, high in [
        ("participants", participants, 1, _MOST_PARTICIPANTS),
        ("days", days, 1, _MOST_DAYS),
        ("seed", seed, 0, 2**63 - 1),
    ]:
        if not isinstance(value, int | np.integer) or not low <= value <= high:
            raise InputError(f"{option} must be a whole number from {low} to {high}, got {value}.")
    if resolution not in _SAMPLES_A_DAY:
        raise InputError(f"resolution is {resolution!r}. Choose day, hour or minute.")
    if not signals or not set(signals) <= set(SIMULATED_SIGNALS):
        raise InputError(f"signals is {signals!r}. List some of {', '.join(SIMULATED_SIGNALS)}.")
    check_group(effects)

    def pieces() -> Iterator[Piece]:
        dates = np.datetime64(start) + np.arange(days).astype("timedelta64[D]")
        block = max(1, _BLOCK_SAMPLES[resolution] // (days * _SAMPLES_A_DAY[resolution]))
        for first in range(0, participants, block):
            rng = np.random.default_rng([seed, first])
            # One seed gives the same people, so their identifiers say that they overlap.
            names = [f"s{seed}-{i:07d}" for i in range(first, min(first + block, participants))]
            drawn = draw_participants(rng, names, effects)
            lived = draw_days(rng, drawn, dates, effects)
            yield Piece(
                "participants", drawn.table[["participant", *attributes]] if attributes else drawn.table
            )
            yield from _daily_pieces(drawn, lived, signals, resolution, effects)
            if resolution != "day":
                yield from _intraday_pieces(rng, drawn, lived, signals, resolution, effects)

    return build_cohort(pieces(), name=name, out=out, simulated=True)


def _daily_pieces(
    participants: SimulatedParticipants,
    days: SimulatedDays,
    signals: Sequence[str],
    resolution: str,
    effects: Effects,
) -> Iterator[Piece]:
    values = {
        "resting_heart_rate": np.where(days.night_worn, days.resting_heart_rate, np.nan),
        "sleep_minutes": np.where(days.night_worn, days.sleep_minutes, np.nan),
    }
    if resolution == "day":
        above_rest = AWAKE_BPM * (1440 - days.sleep_minutes) + participants.bpm_per_step * days.steps
        values["steps"] = days.steps
        values["heart_rate"] = (days.resting_heart_rate + above_rest / 1440).round(1)
    participant, day = np.indices(days.worn.shape).reshape(2, -1)
    keys = pl.DataFrame(
        {"participant": participants.table["participant"].gather(participant), "date": days.dates[day]}
    )
    chosen = [
        pl.Series(name, values[name].ravel(), nan_to_null=True)
        for name in SIMULATED_SIGNALS
        if name in signals and name in values
    ]
    if chosen:
        yield Piece("daily", keys.with_columns(chosen).filter(days.worn.ravel()))
    if effects.prevalence:
        illness = pl.Series("illness", days.label.ravel().astype(np.int8))
        yield Piece("labels", keys.with_columns(illness).filter(days.asked.ravel()))


def _intraday_pieces(
    rng: np.random.Generator,
    participants: SimulatedParticipants,
    days: SimulatedDays,
    signals: Sequence[str],
    resolution: str,
    effects: Effects,
) -> Iterator[Piece]:
    hours = draw_hours(rng, participants, days, effects)
    by_minute = resolution == "minute"
    steps = draw_minute_steps(rng, participants, hours) if by_minute else hours.steps[..., None]
    samples = steps.shape[-1]
    values = {"steps": steps} if "steps" in signals else {}
    if "heart_rate" in signals:
        values["heart_rate"] = heart_rate(rng, participants, hours, steps * (samples / 60))
    # A row takes several times the memory of its value, so a block becomes rows a few people at a time.
    n_participants = max(1, _PIECE_SAMPLES // steps[0].size)
    for first in range(0, len(steps), n_participants):
        some = slice(first, first + n_participants)
        worn = hours.worn[some]
        participant, day, hour = np.nonzero(worn)
        on_the_hour = days.dates[day].astype(np.int64) * DAY_MS + hour * 3_600_000
        time = (on_the_hour[:, None] + 60_000 * np.arange(samples)).ravel()
        keys = pl.DataFrame(
            {
                "participant": participants.table["participant"][some].gather(
                    np.repeat(participant, samples)
                ),
                "time": pl.Series(time).cast(pl.Datetime("ms")),
            }
        )
        for signal, drawn in values.items():
            value = pl.Series(drawn[some][worn].ravel(), dtype=pl.Float32)
            yield Piece("intraday", keys.with_columns(value=value), signal)
