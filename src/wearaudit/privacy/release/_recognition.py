"""The other-period attack on a defence: people are recognised from days that were not released."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wearaudit._arrays import Indices
from wearaudit.cohort import DAY_KEYS, Bucket
from wearaudit.config import Config
from wearaudit.features import grid_of
from wearaudit.privacy._obstacle import FEWEST_PARTICIPANTS
from wearaudit.privacy.attack import (
    DAILY,
    Attacker,
    Ranks,
    Recordings,
    Track,
    bin_seconds,
    held_out_scores,
    intraday_track,
)
from wearaudit.privacy.release._defences import defended_readings
from wearaudit.privacy.release._plan import ReleasePlan
from wearaudit.privacy.release._risk import Attempts

_PROBES = 3000


def other_period_attempts(
    recordings: Recordings, classes: Indices, config: Config, attackers: Sequence[Attacker], *, seed: int
) -> dict[str, Attempts]:
    """Retrain the attackers, and seek held-out people by each intraday signal and by everything.

    The earlier days of `recordings` are released, and the others known. The attacker searches a person's
    class alone.
    """
    attempts = {}
    for signal in [*(name for name in recordings.tracks if name != DAILY), None]:
        both = recordings
        if signal is not None:
            track = recordings.tracks[signal]
            both = Recordings(
                both.participants, both.participant, both.day, both.earlier, {signal: track}
            ).take(track.present)
        both = both.take(np.isin(both.participant, both.participant[both.earlier]))
        codes, participant = np.unique(both.participant, return_inverse=True)
        if len(codes) < FEWEST_PARTICIPANTS or both.earlier.all():
            continue
        both = Recordings(both.participants.gather(codes), participant, both.day, both.earlier, both.tracks)
        n_days = np.bincount(participant[~both.earlier])
        days = min(config.privacy.probe_days[-1], int(np.median(n_days[n_days > 0])))
        # What a defence does to a participant's days shows only between their released and their known ones.
        every_day = np.ones_like(both.earlier)
        ((scores, true_match),) = held_out_scores(
            both, every_day, [days], attackers, seed=seed, n_probes=_PROBES
        )
        ranks = Ranks.of(
            np.where(classes[codes[true_match], None] == classes[codes], scores, -np.inf), true_match
        )
        attempts[signal or DAILY] = Attempts(codes[true_match], ranks.credit(1), days, len(codes))
    return attempts


def side_by_side(
    released: pl.DataFrame,
    known: pl.DataFrame,
    participants: pl.Series,
    plan: ReleasePlan,
    buckets: Sequence[Bucket],
    config: Config,
) -> Recordings:
    """Return the released days of `participants` as earlier ones, and the known days as later ones."""
    sides = []
    for days in (released, known):
        place, total = pl.int_range(pl.len()).over("participant"), pl.len().over("participant")
        middle = (2 * place - total + 1).is_between(-config.privacy.max_days, config.privacy.max_days - 1)
        sides.append(days.filter(middle).drop("weekday", strict=False))
    table = pl.concat(sides, how="vertical_relaxed")
    participant = participants.search_sorted(table["participant"]).to_numpy().astype(np.intp)
    order = participant.argsort(kind="stable")
    table = table[order]
    values = table.drop(DAY_KEYS).cast(pl.Float32).to_numpy(order="c")
    tracks = {
        name: Track.joined([_defended_track(bucket, name, plan, table) for bucket in buckets])
        for name in plan.intraday
    }
    tracks[DAILY] = Track(values, values[:, :0], columns=tuple(table.drop(DAY_KEYS).columns))
    return Recordings(
        participants, participant[order], table["day"].to_numpy(), order < sides[0].height, tracks
    )


def _defended_track(bucket: Bucket, name: str, plan: ReleasePlan, days: pl.DataFrame) -> Track:
    """Return an intraday signal as it is released, with a row for each of `days` that the bucket holds."""
    days = days.select(DAY_KEYS).join(bucket.participants(), "participant", "semi", maintain_order="left")
    seconds = bin_seconds(max(plan.seconds[name], 3600 if plan.defence.resolution == "hour" else 0))
    signal = bucket.signal(name)
    grid = grid_of(defended_readings(bucket, name, plan), signal, seconds)
    return intraday_track(grid, days, np.ones(days.height, bool), count=signal.count)
