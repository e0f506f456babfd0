"""The same-period threat: the attacker holds some of the very days that are released."""

from typing import NamedTuple

import numpy as np

from wearaudit._arrays import Flags, Floats
from wearaudit.catalogue import SAME_PERIOD
from wearaudit.config import Config
from wearaudit.privacy._open_set import OpenSet
from wearaudit.privacy._outcome import BEST, AttackOutcome
from wearaudit.privacy._pairs import PairOutcome, Pairs, balanced_threshold
from wearaudit.privacy.attack import KnownWindows, Ranks, Recordings, held_out_folds, known_windows


class SlidingSearch(NamedTuple):
    """The known windows with their owners' scores by length, for a search beyond the sample."""

    slider: KnownWindows
    own: Floats


def attack_same_period(
    signal: str, recordings: Recordings, config: Config
) -> tuple[AttackOutcome, SlidingSearch]:
    """Slide windows of each person's days along every record. Only the thresholds are learned."""
    recordings, lengths = recordings.only(signal), config.privacy.probe_days
    windows = known_windows(recordings, lengths[-1])
    participant, slider = recordings.participant[windows[:, 0]], KnownWindows.of(recordings, windows)
    tried = sorted({1, *lengths})
    scores = dict(
        zip(tried, np.hstack([block for _, block in slider.pruned_blocks(recordings, tried)]), strict=True)
    )
    pairs = Pairs(scores[1], participant, np.arange(recordings.n_participants))
    folds = held_out_folds(recordings, config.seed)

    def open_set(days: int, participants: Flags) -> OpenSet:
        # An exact copy is its own evidence, however near the runner-up.
        return OpenSet.of(
            scores[days][participants[participant]], participant[participants[participant]], lead=0
        )

    rate = config.privacy.false_match_rate
    outcome = AttackOutcome(
        signal,
        SAME_PERIOD,
        recordings.participants,
        {(BEST, days): Ranks.of(scores[days], participant) for days in lengths},
        {
            (BEST, None): [
                PairOutcome.of(pairs.among(held, held), balanced_threshold([pairs.among(~held, ~held)]))
                for held in folds
            ]
        },
        {
            days: [(open_set(days, held), open_set(days, ~held).threshold(rate)) for held in folds]
            for days in lengths
        },
    )
    own = np.array([scores[days][np.arange(len(participant)), participant] for days in lengths])
    return outcome, SlidingSearch(slider, own)
