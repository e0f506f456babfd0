"""Seeking the sample's probes among the rest of a large cohort, a few buckets at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wearaudit._arrays import Indices
from wearaudit.cohort import Bucket
from wearaudit.config import Config
from wearaudit.privacy._other_period import FoldProbes
from wearaudit.privacy._outcome import BEST, AttackOutcome
from wearaudit.privacy._same_period import SlidingSearch
from wearaudit.privacy.attack import (
    Recordings,
    Signals,
    count_rivals,
    read_recordings,
    window_means,
)


class Rivals(NamedTuple):
    """Some further people, and by probe length how many of them beat or tie each probe's owner."""

    n_participants: int
    counts: dict[int, Indices]


@dataclass(frozen=True)
class OtherParticipants:
    """The people outside the sample, who only ever stand in the gallery."""

    signals: Signals
    config: Config
    searches: Sequence[FoldProbes]
    sliding: SlidingSearch

    def rivals(self, bucket: Bucket) -> tuple[Rivals, Rivals]:
        """Count a bucket's rivals in another period, and in the same."""
        settings, signal = self.config.privacy, self.signals.sets[-1]
        recordings = read_recordings(
            bucket,
            self.signals,
            self.config.wear,
            max_days=settings.max_days,
            described="earlier" if self.searches else "none",
        )
        eligible = recordings.only(signal, min_days=settings.min_days)
        return self._other_period(eligible.take(eligible.earlier)), self._same_period(recordings.only(signal))

    def _other_period(self, gallery: Recordings) -> Rivals:
        counts: dict[int, list[Indices]] = {days: [np.zeros((2, 0), np.intp)] for days in self._lengths}
        for attacker, known, probes in self.searches:
            day_scores = known @ attacker.templates(gallery).T
            for days, (windows, own) in probes.items():
                counts[days].append(np.array(count_rivals(window_means(day_scores, windows), own)))
        return Rivals(gallery.n_participants, {days: np.hstack(blocks) for days, blocks in counts.items()})

    def _same_period(self, release: Recordings) -> Rivals:
        slider, own = self.sliding
        counts = np.zeros((len(own), 2, own.shape[1]), np.intp)
        # Only another exact copy can equal the participant's own record.
        for rows, scores in slider.pruned_blocks(release, self._lengths, n_followed=0):
            for at, by_participant in enumerate(scores):
                counts[at, :, rows] = count_rivals(by_participant, own[at, rows])
        return Rivals(release.n_participants, dict(zip(self._lengths, counts, strict=True)))

    @property
    def _lengths(self) -> tuple[int, ...]:
        return self.config.privacy.probe_days


def among_all(outcome: AttackOutcome, buckets: Sequence[Rivals]) -> AttackOutcome:
    """Return the outcome with the best attacker's ranks taken among the rivals too."""
    ranks, n_participants = dict(outcome.ranks), sum(rivals.n_participants for rivals in buckets)
    for days in buckets[0].counts:
        better, tied = sum((rivals.counts[days] for rivals in buckets[1:]), buckets[0].counts[days])
        ranks[BEST, days] = ranks[BEST, days].with_rivals(better, tied, n_participants)
    return replace(outcome, ranks=ranks)
