"""The parts of a synthetic cohort, drawn a block of people at a time from the model alone."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from wearaudit._arrays import Codes
from wearaudit.cohort import Piece
from wearaudit.privacy.summaries import DayRows
from wearaudit.privacy.synthesis._draw_days import calibrate_days, draw_layout, draw_signals, record_lengths
from wearaudit.privacy.synthesis._draw_hours import calibrate_hours, draw_hours, hourly_draws
from wearaudit.privacy.synthesis._draw_participants import InventedParticipants, draw_participants
from wearaudit.privacy.synthesis._estimation import Parameters
from wearaudit.privacy.synthesis._model import StudyModel
from wearaudit.privacy.synthesis._request import MOST_PARTICIPANTS, Request

# Monday 5 January 1981, which no reader will take for a real date of a wearable study.
_FIRST_DAY = 4022
_BLOCK_DAYS, _BLOCK_CELLS = 40_000, 500_000


def sample_pieces(model: StudyModel, rng: np.random.Generator) -> Iterator[Piece]:
    """Yield the tables of a synthetic study."""
    outline, request = model.outline, model.outline.request
    size = request.participants or min(round(outline.size), MOST_PARTICIPANTS)
    participants = draw_participants(model, size, rng)
    # The mark keeps two synthetic studies from seeming to share participants.
    mark = f"{rng.integers(16**6):06x}"
    names = pl.Series("participant", [f"synthetic-{mark}-{place:07d}" for place in range(size)])
    attributes = [
        categories.draw(name, participants.groups["attribute", name], rng)
        for name, categories in outline.categories.items()
    ]
    yield Piece("participants", pl.DataFrame([names, *attributes]))
    day_settings: Parameters | None = None
    hour_settings: Parameters | None = None
    for block in _blocks(model, participants):
        layout = draw_layout(model, participants[block], rng)
        day_settings = day_settings or calibrate_days(model, layout)
        rows = draw_signals(model, layout, day_settings)
        yield from _daily_pieces(request, names[block], rows)
        if outline.hourly:
            draws = hourly_draws(model, rows, rng)
            hour_settings = hour_settings or calibrate_hours(model, layout.participants, rows, draws)
            for name, grid in draw_hours(model, layout.participants, rows, draws, hour_settings).items():
                row, hour = np.nonzero(~np.isnan(grid))
                yield Piece(
                    "intraday", _readings(request, names[block], rows, row, hour, grid[row, hour]), name
                )


def _blocks(model: StudyModel, participants: InventedParticipants) -> list[slice]:
    """Cut the people into blocks of about equal size. A block's arrays are as wide as its longest record."""
    lengths = record_lengths(model, participants)
    most_participants = min(_BLOCK_DAYS / lengths.mean(), _BLOCK_CELLS / lengths.max())
    edges = np.linspace(0, participants.size, math.ceil(participants.size / most_participants) + 1).astype(
        int
    )
    return [slice(first, end) for first, end in pairwise(edges.tolist())]


def _daily_pieces(request: Request, names: pl.Series, rows: DayRows) -> Iterator[Piece]:
    keys = [names.gather(rows.participant), pl.Series("day", rows.day, pl.Int32)]
    weekday = []
    if request.calendar:
        keys[1] = (keys[1] + _FIRST_DAY).cast(pl.Date).alias("date")
    elif request.has_weekday:
        weekday = [pl.Series("weekday", rows.day % 7 + 1)]
    signals = [pl.Series(name, values, nan_to_null=True) for name, values in rows.signals.items()]
    worn = ~np.isnan(list(rows.signals.values())).all(axis=0)
    yield Piece("daily", pl.DataFrame([*keys, *weekday, *signals]).filter(np.asarray(worn)))
    if rows.labels:
        labels = [
            pl.Series(name, values, nan_to_null=True).cast(pl.Int8) for name, values in rows.labels.items()
        ]
        asked = ~np.isnan(list(rows.labels.values())).all(axis=0)
        yield Piece("labels", pl.DataFrame([*keys, *labels]).filter(np.asarray(asked)))


def _readings(
    request: Request, names: pl.Series, rows: DayRows, row: Codes, hour: Codes, values: NDArray[np.float32]
) -> pl.DataFrame:
    when = [pl.Series("day", rows.day[row]), pl.Series("second", hour * 3600)]
    if request.calendar:
        milliseconds = ((rows.day[row] + _FIRST_DAY) * 24 + hour) * 3_600_000
        when = [pl.Series("time", milliseconds).cast(pl.Datetime("ms"))]
    return pl.DataFrame([names.gather(rows.participant[row]), *when, pl.Series("value", values)])
