"""From instants to the clock on a participant's wall.

An instant is a `Datetime("ms")` without a zone that counts in UTC. An offset is in minutes east of UTC.
"""

import functools
import zoneinfo
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from wearaudit.errors import InputError

# How long before and after it a record is evidence of where someone was.
_REACH = timedelta(hours=24)


def parse_offset(text: pl.Expr) -> pl.Expr:
    """Return the offset that ends a text such as `-04:00`, `... +0200` or `...Z`, or null."""
    tail = text.str.tail(6).str.replace(":", "", literal=True).str.tail(5)
    digits = tail.str.slice(1).cast(pl.UInt16, strict=False).cast(pl.Int16)
    minutes = pl.when((digits <= 1400) & (tail.str.len_bytes() == 5)).then(digits // 100 * 60 + digits % 100)
    signed = pl.when(tail.str.starts_with("-")).then(-minutes).when(tail.str.starts_with("+")).then(minutes)
    return pl.when(text.str.ends_with("Z")).then(0).otherwise(signed).cast(pl.Int16)


def parse_wall_clock(text: pl.Expr) -> pl.Expr:
    """Return an ISO date and time as it is written, to the second and whatever follows it, or null."""
    stamp = text.str.slice(0, 10) + text.str.slice(11, 8)
    return stamp.str.to_datetime("%Y-%m-%d%H:%M:%S", time_unit="ms", strict=False, cache=False)


def parse_instant(text: pl.Expr) -> pl.Expr:
    """Return the instant of an ISO date and time with an offset. Without one it is null."""
    return parse_wall_clock(text) - as_duration(parse_offset(text.str.slice(19)))


def parse_day(text: pl.Expr) -> pl.Expr:
    """Return the day label that begins an ISO text. A label is the same day in every zone."""
    return text.str.slice(0, 10).str.to_date("%Y-%m-%d", strict=False)


def as_duration(minutes: pl.Expr) -> pl.Expr:
    """Turn an offset into what must be added to an instant."""
    return (minutes.cast(pl.Int64) * 60_000).cast(pl.Duration("ms"))


def instant_of(name: str) -> pl.Expr:
    """Return the instants of a column of times, whose offsets are in `<name>_offset` or else are zero."""
    return pl.col(name) - as_duration(pl.coalesce(pl.col(f"^{name}_offset$"), 0))


def is_timezone(name: str) -> bool:
    """Tell whether `name` is an IANA time zone."""
    return name in _zones()


@functools.cache
def _zones() -> set[str]:
    return zoneinfo.available_timezones() - {"localtime", "Factory"}


def check_zone(name: str | None) -> None:
    """Refuse a time zone that the user gave, unless it is an IANA name."""
    if name is not None and not is_timezone(name):
        raise InputError(
            f"{name!r} is not a time zone. Give an IANA name, such as Europe/Berlin or America/New_York."
        )


def stated_zones(participants: pl.DataFrame) -> dict[str, str]:
    """Return the zone of each participant who has one in the column `timezone`."""
    if "timezone" not in participants:
        return {}
    return dict(participants.select("participant", pl.col("timezone").cast(pl.String)).drop_nulls().rows())


def zone_offset(instant: pl.Expr, zone: str) -> pl.Expr:
    """Return the offset of an IANA zone at each instant."""
    wall = instant.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return (wall - instant).dt.total_minutes().cast(pl.Int16)


@dataclass(frozen=True)
class Clock:
    """What is known of one person's local time.

    Attributes
    ----------
    zone
        The IANA zone of their home.
    sightings
        Records that tell where they were: `instant`, and either `utc_offset` or an IANA `zone`.
        One that disagrees with the home zone shows travel, and holds for the instants that are
        nearest to it and within 24 hours. Without a home zone, every sighting holds so, and for
        the whole time up to the next one if that agrees with it.
    lasting
        The sightings are a log of changes, so without a home zone each holds until the next.
    """

    zone: str | None = None
    sightings: pl.DataFrame | None = None
    lasting: bool = False

    def __post_init__(self) -> None:
        check_zone(self.zone)

    def localise(self, frame: pl.DataFrame, column: str = "instant") -> pl.DataFrame:
        """Add the local `time` and the `utc_offset` of a column of instants, sorted by it.

        Raises
        ------
        InputError
            If nothing tells the local time of some row.
        """
        frame = frame.sort(column, maintain_order=True)
        # Offsets change only on the minute, and there can be many readings in one.
        minutes = frame[column].dt.truncate("1m")
        offsets = self._offsets(minutes.rle().struct["value"].to_frame("instant"))[minutes.rle_id()]
        if offsets.has_nulls():
            raise InputError(
                "An export does not say in which time zone its readings were taken, so their days and hours "
                "are unknown. Give the zone, as in `wearaudit import --timezone Europe/Berlin`, or each "
                "person's in a column 'timezone' of the participants table."
            )
        return frame.with_columns(utc_offset=offsets).with_columns(
            time=pl.col(column) + as_duration(pl.col("utc_offset"))
        )

    def _offsets(self, instants: pl.DataFrame) -> pl.Series:
        instant = pl.col("instant")
        home = zone_offset(instant, self.zone) if self.zone else pl.lit(None, pl.Int16)
        if self.sightings is None or self.sightings.is_empty():
            return instants.with_columns(offset=home)["offset"]
        key = "zone" if "zone" in self.sightings.columns else "utc_offset"
        sightings = self.sightings.select("instant", place=key).drop_nulls().unique().sort(pl.all())
        zones = [*filter(is_timezone, sightings["place"].unique())] if key == "zone" else []
        stated = pl.col("place")
        if key == "zone":
            sightings = sightings.filter(stated.is_in(zones))
            stated = pl.coalesce(
                *(pl.when(stated == zone).then(zone_offset(instant, zone)) for zone in zones), None
            )
        if self.zone:
            # The home zone knows the very minute at which its clocks change; a sighting does not.
            sightings = sightings.with_columns(place=pl.when(stated != home).then("place"))
        placed = instants.join_asof(sightings, on="instant", strategy="nearest", tolerance=_REACH)
        if not self.zone:
            before = instants.join_asof(sightings, on="instant", strategy="backward")["place"]
            after = instants.join_asof(sightings, on="instant", strategy="forward")["place"]
            between = pl.coalesce("place", pl.when(before == after).then(before))
            placed = placed.with_columns(place=before.fill_null(after) if self.lasting else between)
        return placed.with_columns(offset=pl.coalesce(stated, home).cast(pl.Int16))["offset"]
