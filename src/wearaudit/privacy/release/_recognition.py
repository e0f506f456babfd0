"""The other-period attack on a defence: people are recognised from days that were not released."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from wearaudit._arrays import Indices
from wearaudit.cohort import DAY_KEYS, Bucket, Piece, build_cohort
from wearaudit.config import Config
from wearaudit.privacy._obstacle import FEWEST_PARTICIPANTS
from wearaudit.privacy.attack import (
    DAILY,
    Attacker,
    Ranks,
    Recordings,
    Track,
    held_out_scores,
    read_sample,
    signals_of,
    without_wear_rules,
)
from wearaudit.privacy.release._defences import intraday_pieces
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
    tracks = dict(_intraday_tracks(table.select(DAY_KEYS), plan, buckets, config)) if plan.intraday else {}
    tracks[DAILY] = Track(values, values[:, :0], columns=tuple(table.drop(DAY_KEYS).columns))
    return Recordings(
        participants, participant[order], table["day"].to_numpy(), order < sides[0].height, tracks
    )


def _intraday_tracks(
    days: pl.DataFrame, plan: ReleasePlan, buckets: Sequence[Bucket], config: Config
) -> Iterator[tuple[str, Track]]:
    """Yield the defended readings of each intraday signal, with a row for each of `days`."""
    declared = buckets[0].manifest.declared_signals.values()
    participants = Piece("participants", days.select("participant").unique())
    defended = build_cohort(
        chain([participants], declared, intraday_pieces(buckets, plan, days)), name="trial"
    )
    settings = config.privacy.model_copy(update={"max_days": days.height})
    config = without_wear_rules(config.model_copy(update={"privacy": settings}))
    read = read_sample(defended, signals_of(defended), days["participant"].unique(), config)
    keys = pl.DataFrame(
        {"participant": read.participants.gather(read.participant), "day": read.day}
    ).with_row_index("row")
    rows = days.join(keys, DAY_KEYS, "left", maintain_order="left")["row"]
    for name in defended.intraday_signals:
        track = read.tracks[name].take(rows.fill_null(0).to_numpy().astype(np.intp))
        track.values[rows.is_null().to_numpy()] = np.nan
        yield name, track
