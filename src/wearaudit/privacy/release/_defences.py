"""The defences, as functions of some whole people's tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.cohort import DAY_KEYS, SIGNALS, Bucket, Piece, Readings, without_calendar
from wearaudit.features import day_grid
from wearaudit.privacy.release._noise import Sampler, add_noise
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._secret import Secret

# A day's steps fall in about ten hours, so an hour's grain is a tenth of a day's.
_ACTIVE_SECONDS = 36_000


def releasable_days(bucket: Bucket, plan: ReleasePlan) -> pl.DataFrame:
    """Return the days of a bucket from which the plan releases, with the true values of its signals."""
    daily = bucket.daily()
    days = daily.select(pl.selectors.by_name(*DAY_KEYS, *plan.signals, *{"weekday"} & set(daily.columns)))
    days = days.filter(pl.any_horizontal(pl.selectors.by_name(plan.signals).is_not_null()))
    if not plan.intraday:
        return days
    changes = clock_changes(bucket, plan)
    days = days.join(changes, DAY_KEYS, "anti", maintain_order="left")
    return days.filter(_weeks_cut(days, pl.col("day"), changes).is_not_null())


def clock_changes(bucket: Bucket, plan: ReleasePlan) -> pl.DataFrame:
    """Return the days with a skipped or repeated hour, which would give away a date and a region.

    A change is `seasonal` if it falls in a night of spring or autumn. Any other comes from travel.
    """
    time, day = pl.col("time"), pl.col("time").dt.epoch("d").cast(pl.Int32).alias("day")
    hour, calendar = time.dt.hour(), bucket.manifest.calendar
    found = [pl.DataFrame(schema={"participant": pl.String, "day": pl.Int32, "seasonal": pl.Boolean})]
    for signal in plan.intraday:
        if "utc_offset" in bucket.intraday_columns(signal):
            readings = bucket.intraday(signal, ["participant", "time", "utc_offset"])
            follows = (pl.col("participant") == pl.col("participant").shift()) & (
                time.diff().dt.total_hours() <= 3
            )
            seasonal = time.dt.month().is_in([3, 4, 9, 10, 11]) & ~hour.is_between(5, 21) & calendar
            changed = readings.filter(follows, pl.col("utc_offset").diff() != 0)
            found.append(changed.select("participant", day, seasonal=seasonal))
        elif calendar:
            found.append(_short_sundays(bucket, signal).with_columns(seasonal=True))
    return pl.concat(found)


def _short_sundays(bucket: Bucket, signal: str) -> pl.DataFrame:
    """Return the Sundays of spring, in either hemisphere, that lack one hour of the night and no other."""
    date = pl.col("day").cast(pl.Date).dt
    sundays = bucket.wear().select(DAY_KEYS).filter(date.weekday() == 7, date.month().is_in([3, 4, 9, 10]))
    if sundays.is_empty():
        return sundays
    days, hours = day_grid(bucket, signal, seconds=3600)
    absent = np.isnan(hours)
    short = days.filter((absent.sum(axis=1) == 1) & absent[:, :4].any(axis=1))
    return short.join(sundays, DAY_KEYS, "semi")


def _weeks_cut(table: pl.DataFrame, day: pl.Expr, changes: pl.DataFrame) -> pl.Series:
    """Return how many weeks are cut from a record before each row, or null for a row in such a week.

    A missing Sunday would mark a seasonal change as clearly as its odd hour. So its whole week goes, from
    Sunday to Saturday, and the days on either side are joined.
    """
    cut = (
        changes.filter("seasonal").select("participant", week=(pl.col("day") + 4) // 7).unique().sort("week")
    )
    if cut.is_empty():
        return pl.zeros(table.height, pl.Int32, eager=True)
    cut = cut.with_columns(
        last="week", count=pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("participant")
    )
    weeks = table.select("participant", week=((day + 4) // 7).cast(pl.Int32))
    weeks = weeks.join_asof(cut, on="week", by="participant", check_sortedness=False)
    return weeks.select(
        pl.when(pl.col("week").ne_missing(pl.col("last"))).then(pl.col("count").fill_null(0))
    ).to_series()


def run_starts(days: pl.DataFrame, plan: ReleasePlan) -> pl.DataFrame:
    """Return the `participant`, `weekday` and `row` of the `days` on which a released record can start."""
    length, opens = plan.defence.max_days, pl.col("participant").is_first_distinct()
    if length is not None:
        last = pl.col("day").shift(1 - length)
        fits = (pl.col("participant").shift(1 - length) == pl.col("participant")).fill_null(False)
        opens = fits | opens
        if plan.defence.unbroken:
            # Which days and values are missing is a fingerprint that no noise on the values hides.
            whole = pl.all_horizontal(pl.selectors.by_name(plan.signals).is_not_null()).cast(pl.Int32)
            n_whole = whole.cum_sum().shift(1 - length) - whole.cum_sum() + whole
            opens = fits & (last - pl.col("day") == length - 1) & (n_whole == length)
    weekday = pl.col("weekday") if "weekday" in days else pl.lit(None, pl.Int8)
    starts = days.select("participant", weekday=weekday, row=pl.int_range(pl.len()))
    return starts.filter(days.select(opens).to_series())


def chosen_days(
    days: pl.DataFrame, plan: ReleasePlan, weekdays: Sequence[int], secret: Secret
) -> pl.DataFrame:
    """Return the `days` that are released. A run starts on the first of `weekdays` that it can."""
    length = plan.defence.max_days
    if length is None:
        return days
    starts = run_starts(days, plan)
    if weekdays:
        place = pl.col("weekday").replace_strict(weekdays, range(len(weekdays)), default=None)
        starts = starts.filter(place == place.min().over("participant"))
    options = starts.group_by("participant", maintain_order=True).agg("row")
    luck = secret.draw(options["participant"], b"run") % options["row"].list.len()
    first = options.select("participant", first=pl.col("row").list.get(pl.lit(luck)))
    own = days.select("participant").join(first, on="participant", how="left", maintain_order="left")
    return days.filter((pl.int_range(pl.len()) - own["first"]).is_between(0, length - 1))


def blurred(days: pl.DataFrame, plan: ReleasePlan, sampler: Sampler | None) -> pl.DataFrame:
    """Return daily values after noise and rounding; without a sampler, after rounding alone."""
    if sampler is not None:
        days = days.with_columns(add_noise(days[name], plan, sampler) for name in plan.signals)
    if not plan.defence.rounding:
        return days
    return days.with_columns(
        _rounded(
            name, plan.defence.rounding * plan.grain(name), None if sampler and plan.defence.epsilon else name
        )
        for name in plan.signals
    )


def _rounded(column: str, step: float, signal: str | None) -> pl.Expr:
    value = ((pl.col(column) / step).round() * step).round_sig_figs(12)
    # Past its possible range a value without noise would be removed, and the gap would mark its owner.
    return value.clip(SIGNALS[signal].low, SIGNALS[signal].high) if signal in SIGNALS else value


def defended_readings(bucket: Bucket, signal: str, plan: ReleasePlan) -> Readings:
    """Leave out offsets and sources, which give away a place, a date and a device."""
    hourly, known = plan.defence.resolution == "hour", bucket.signal(signal)
    # When the clocks go back, only the offset tells two readings of one local time apart.
    readings = bucket.readings(signal).merged(3_600_000 if hourly else 1, known)
    if not plan.defence.rounding:
        return readings
    share = (3600 if hourly else plan.seconds[signal]) / _ACTIVE_SECONDS if known.count else 1
    step = plan.defence.rounding * plan.grain(signal) * share
    rounded = (
        pl.DataFrame({"value": readings.values}).cast(pl.Float64).select(_rounded("value", step, signal))
    )
    return replace(readings, values=rounded["value"].cast(pl.Float32).to_numpy())


def intraday_pieces(bucket: Bucket, plan: ReleasePlan, days: pl.DataFrame) -> Iterator[Piece]:
    """Yield the defended readings of the released days."""
    for signal in plan.intraday:
        readings = (
            defended_readings(bucket, signal, plan).frame().with_columns(day=pl.col("time").dt.epoch("d"))
        )
        released = readings.join(days.select(DAY_KEYS), on=DAY_KEYS, how="semi", maintain_order="left")
        yield Piece("intraday", released.drop("day"), signal)


def chosen_labels(labels: pl.DataFrame, plan: ReleasePlan, days: pl.DataFrame) -> pl.DataFrame:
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


def moved(piece: Piece, moves: pl.DataFrame, changes: pl.DataFrame, *, calendar: bool) -> Piece:
    """Rename each `participant` of `moves` to their `name`, and add their `shift` to every day.

    The weeks of seasonal `changes` of the clocks are cut out.
    """
    day = pl.col("time").dt.epoch("d") if piece.table == "intraday" else pl.col("day")
    weeks = _weeks_cut(piece.frame, day, changes)
    frame = piece.frame.filter(weeks.is_not_null())
    # Joined apart from the values, since a kept column may be called "name" or "shift".
    own = frame.select("participant").join(moves, on="participant", how="left", maintain_order="left")
    own = own.with_columns(pl.col("shift") - 7 * weeks.drop_nulls())
    frame = frame.with_columns(participant=own["name"])
    if piece.table == "intraday":
        frame = frame.with_columns(pl.col("time") + pl.duration(days=pl.lit(own["shift"]), time_unit="ms"))
        frame = frame if calendar else without_calendar(frame)
    else:
        frame = frame.with_columns(pl.col("day") + own["shift"])
        frame = frame.with_columns(date=pl.col("day").cast(pl.Date)) if calendar else frame
    return Piece(piece.table, frame, piece.signal)
