"""The defences, as functions of some whole people's tables."""

from collections.abc import Iterable, Iterator

import polars as pl

from wearaudit.cohort import DAY_KEYS, SIGNALS, Bucket, Piece, signal_of, without_calendar
from wearaudit.privacy.release._noise import Sampler, add_noise
from wearaudit.privacy.release._plan import Plan
from wearaudit.privacy.release._secret import Secret

# A day's steps fall in about ten hours, so an hour's grain is a tenth of a day's.
_ACTIVE_SECONDS = 36_000


def chosen_days(daily: pl.DataFrame, plan: Plan, secret: Secret) -> pl.DataFrame:
    """Return the rows and columns of a sorted daily table that are released, with their true values."""
    days = daily.select(pl.col(*DAY_KEYS, *plan.signals, *{"weekday"} & set(daily.columns)))
    length, unbroken = plan.defence.max_days, plan.defence.unbroken
    filled = pl.all_horizontal if unbroken else pl.any_horizontal
    days = days.filter(filled(pl.col(plan.signals).is_not_null()))
    if length is None:
        return days
    last = pl.col("day").shift(1 - length).over("participant")
    opens = last.is_not_null() | pl.col("participant").is_first_distinct()
    if unbroken:
        # Which days are missing is a fingerprint that no noise on the values hides.
        opens = (last - pl.col("day") == length - 1).fill_null(False)
    starts = days.select(pl.exclude(plan.signals), row=pl.int_range(pl.len())).filter(
        days.select(opens).to_series()
    )
    if unbroken and "weekday" in days:
        # So is the weekday on which a run starts. Everyone who can starts on a Monday.
        starts = starts.filter(pl.col("weekday").fill_null(8).rank("min").over("participant") == 1)
    options = starts.group_by("participant", maintain_order=True).agg("row")
    luck = secret.draw(options["participant"], b"run") % options["row"].list.len()
    first = options.select("participant", first=pl.col("row").list.get(pl.lit(luck)))
    own = days.select("participant").join(first, on="participant", how="left", maintain_order="left")
    return days.filter((pl.int_range(pl.len()) - own["first"]).is_between(0, length - 1))


def blurred(days: pl.DataFrame, plan: Plan, sampler: Sampler | None) -> pl.DataFrame:
    """Return daily values after noise and rounding; without a sampler, after rounding alone."""
    if sampler is not None:
        days = days.with_columns(add_noise(days[name], plan, sampler) for name in plan.signals)
    if not plan.defence.rounding:
        return days
    return days.with_columns(
        _rounded(name, name, plan.defence.rounding * plan.grain(name)) for name in plan.signals
    )


def _rounded(column: str, signal: str, step: float) -> pl.Expr:
    value = ((pl.col(column) / step).round() * step).round_sig_figs(12)
    # Past its possible range a value would be removed, and the gap would mark its owner.
    return value.clip(SIGNALS[signal].low, SIGNALS[signal].high) if signal in SIGNALS else value


def _readings(bucket: Bucket, signal: str, plan: Plan, days: pl.DataFrame) -> pl.DataFrame:
    """Leave out offsets and sources, which give away a place, a date and a device."""
    readings = bucket.intraday(signal, ["participant", "time", "value"])
    readings = readings.filter(pl.col("participant").is_in(days["participant"].unique().implode()))
    time, value, count = pl.col("time"), pl.col("value").cast(pl.Float64), signal_of(signal).count
    hourly = plan.defence.resolution == "hour"
    # When the clocks go back, only the offset tells two readings of one local time apart.
    repeated = (time == time.shift()) & (pl.col("participant") == pl.col("participant").shift())
    if hourly or readings.select(repeated.any()).item():
        slots = readings.group_by(
            "participant", time.dt.truncate("1h") if hourly else time, maintain_order=True
        )
        readings = slots.agg(value.sum() if count else value.mean())
    if plan.defence.rounding:
        share = (3600 if hourly else plan.seconds[signal]) / _ACTIVE_SECONDS if count else 1
        step = plan.defence.rounding * plan.grain(signal) * share
        readings = readings.with_columns(_rounded("value", signal, step))
    readings = readings.with_columns(day=time.dt.epoch("d"))
    return readings.join(days.select(DAY_KEYS), on=DAY_KEYS, how="semi", maintain_order="left").drop("day")


def intraday_pieces(buckets: Iterable[Bucket], plan: Plan, days: pl.DataFrame) -> Iterator[Piece]:
    """Yield the defended readings of the released days."""
    for bucket in buckets:
        for signal in plan.intraday:
            yield Piece("intraday", _readings(bucket, signal, plan, days), signal)


def chosen_labels(labels: pl.DataFrame, plan: Plan, days: pl.DataFrame) -> pl.DataFrame:
    """Return the kept answers of people with released days; for a shortened record, those within it."""
    labels = labels.select(*DAY_KEYS, *plan.labels)
    own = labels.select("participant").join(
        first_days(days), on="participant", how="left", maintain_order="left"
    )
    inside = pl.col("day").is_between(own["first"], own["last"])
    return labels.filter(
        inside if plan.defence.max_days else own["first"].is_not_null(),
        pl.any_horizontal(False, pl.col(plan.labels).is_not_null()),
    )


def first_days(days: pl.DataFrame) -> pl.DataFrame:
    """Return each `participant` with their `first` and `last` day."""
    return days.group_by("participant", maintain_order=True).agg(
        first=pl.col("day").min(), last=pl.col("day").max()
    )


def moved(piece: Piece, moves: pl.DataFrame, *, calendar: bool) -> Piece:
    """Rename each `participant` of `moves` to their `name`, and add their `shift` to every day."""
    # Joined apart from the values, since a kept column may be called "name" or "shift".
    own = piece.frame.select("participant").join(moves, on="participant", how="left", maintain_order="left")
    frame = piece.frame.with_columns(participant=own["name"])
    if piece.table == "intraday":
        frame = frame.with_columns(pl.col("time") + pl.duration(days=pl.lit(own["shift"]), time_unit="ms"))
        frame = frame if calendar else without_calendar(frame)
    else:
        frame = frame.with_columns(pl.col("day") + own["shift"])
        frame = frame.with_columns(date=pl.col("day").cast(pl.Date)) if calendar else frame
    return Piece(piece.table, frame, piece.signal)
