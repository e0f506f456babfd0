"""The attackers, and the pieces to train them and match people in blocks."""

from wearaudit.privacy.attack._attacker import (
    DENSITY,
    Attacker,
    FittedAttacker,
    TrackScorer,
    checked_attackers,
    score_blocks,
    window_means,
)
from wearaudit.privacy.attack._descriptors import describe
from wearaudit.privacy.attack._folds import (
    held_out_folds,
    held_out_scores,
    n_folds,
    probe_windows,
    train_without,
)
from wearaudit.privacy.attack._ranks import Ranks, count_rivals, over_participants, without_true_match
from wearaudit.privacy.attack._reading import (
    Signals,
    buckets_with,
    check_linkage,
    participants_who_fit,
    read_pieces,
    read_recordings,
    read_sample,
    sample_of,
    signals_of,
    without_wear_rules,
)
from wearaudit.privacy.attack._recordings import (
    COMBINED,
    DAILY,
    Recordings,
    Track,
    concatenate,
    participant_means,
    participant_weights,
    places,
    spread_out,
    windows_of,
)
from wearaudit.privacy.attack._scorers import Standardiser, unit
from wearaudit.privacy.attack._sliding import KnownWindows, known_windows
from wearaudit.privacy.attack._training import TrackMethod, TrainedAttackers, fit_attacker

__all__ = [
    "COMBINED",
    "DAILY",
    "DENSITY",
    "Attacker",
    "FittedAttacker",
    "KnownWindows",
    "Ranks",
    "Recordings",
    "Signals",
    "Standardiser",
    "Track",
    "TrackMethod",
    "TrackScorer",
    "TrainedAttackers",
    "buckets_with",
    "check_linkage",
    "checked_attackers",
    "concatenate",
    "count_rivals",
    "describe",
    "fit_attacker",
    "held_out_folds",
    "held_out_scores",
    "known_windows",
    "n_folds",
    "over_participants",
    "participant_means",
    "participant_weights",
    "participants_who_fit",
    "places",
    "probe_windows",
    "read_pieces",
    "read_recordings",
    "read_sample",
    "sample_of",
    "score_blocks",
    "signals_of",
    "spread_out",
    "train_without",
    "unit",
    "window_means",
    "windows_of",
    "without_true_match",
    "without_wear_rules",
]
