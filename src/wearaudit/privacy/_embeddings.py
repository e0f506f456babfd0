"""What a model's embeddings give away, by the attacks that the privacy audit makes on signals."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit._arrays import Codes, Indices, Matrix
from wearaudit.config import PrivacySettings
from wearaudit.privacy._inference import INFERENCE_BAND, group_inference
from wearaudit.privacy.attack import Ranks, Recordings, held_out_scores, participant_means, spread_out
from wearaudit.privacy.attack._attacker import FEATURES
from wearaudit.privacy.attack._recordings import Track, first_halves
from wearaudit.stats import Band, Estimate, Row, Skipped, estimate, sample_note, sample_participants

SECTION = "privacy.embeddings"
_MOST_ROWS_EACH = 60
_KNOWN_ROWS = (1, 7)
_FEWEST_PARTICIPANTS = 4


@dataclass(frozen=True)
class Embeddings:
    """A vector for each row, with what an attacker might want to learn from it.

    Attributes
    ----------
    order
        Rises with time within a participant.
    attributes
        Each row's group.
    labels
        Each row's label as text, by the name of its column.
    """

    vectors: pl.DataFrame
    participant: Indices
    order: Codes
    attributes: Mapping[str, pl.Series]
    labels: Mapping[str, pl.Series]


def embedding_rows(embeddings: Embeddings, settings: PrivacySettings, *, seed: int) -> Iterator[Row]:
    """Yield how often participants are recognised, and how well each attribute and label is inferred."""
    everyone = pl.Series(embeddings.participant)
    drawn = sample_participants(everyone, settings.max_people, seed=seed)
    rows = np.flatnonzero(everyone.is_in(drawn.implode()))
    rows = rows[np.lexsort([embeddings.order[rows], embeddings.participant[rows]])]
    rows = rows[spread_out(embeddings.participant[rows], _MOST_ROWS_EACH)]
    participant = np.unique(embeddings.participant[rows], return_inverse=True)[1]
    vectors = embeddings.vectors[rows].to_numpy().astype(np.float32)
    vectors[~np.isfinite(vectors)] = np.nan
    note = sample_note(len(drawn), everyone.n_unique())

    found = list(_recognition_rows(vectors, participant, settings.accepted_excess, seed))
    for name, values in embeddings.attributes.items():
        found += _inference_rows(vectors, participant, values.gather(rows).alias(name), seed)
    for name, values in embeddings.labels.items():
        # A model's embedding is meant to hold its label, so this is told and not judged.
        found += _inference_rows(vectors, participant, values.gather(rows).alias(name), seed, band=None)
    yield from (row.noted(note) if isinstance(row, Estimate) else row for row in found)


def _recognition_rows(
    vectors: Matrix, participant: Indices, accepted_excess: float, seed: int
) -> Iterator[Row]:
    """Seek each participant's later rows among everyone's earlier ones."""
    repeated = np.bincount(participant)[participant] > 1
    codes, participant = np.unique(participant[repeated], return_inverse=True)
    if len(codes) < _FEWEST_PARTICIPANTS:
        reason = f"Recognition needs {_FEWEST_PARTICIPANTS} participants with two or more embeddings."
        yield Skipped(SECTION, reason, "Give an embedding for each day or recording.")
        return
    track, earlier = Track(vectors[repeated], vectors[repeated]), first_halves(participant)
    days = np.arange(len(participant), dtype=np.int32)
    recordings = Recordings(pl.Series(codes), participant, days, earlier, {"embedding": track})
    lengths = [length for length in _KNOWN_ROWS if length <= np.median(np.bincount(participant[~earlier]))]
    chance = 1 / len(codes)
    for length, (scores, true_match) in zip(
        lengths, held_out_scores(recordings, ~earlier, lengths, [FEATURES], seed=seed), strict=True
    ):
        variant = f"{length} known row{'s' * (length > 1)}"
        top, band = Ranks.of(scores, true_match).top(1), Band(None, chance + accepted_excess)
        yield estimate(SECTION, "top1_accuracy", top, band=band, model="best", variant=variant)
        yield Estimate(
            SECTION,
            "top1_accuracy",
            *[chance] * 3,
            n_participants=len(codes),
            model="chance",
            variant=variant,
        )


def _inference_rows(
    vectors: Matrix, participant: Indices, values: pl.Series, seed: int, band: Band | None = INFERENCE_BAND
) -> Iterator[Estimate]:
    """Attack a value that is constant within participants by their mean vector, and any other by the row."""
    first_row = np.flatnonzero(np.diff(participant, prepend=-1))
    if values.eq_missing(values.gather(first_row[participant])).all():
        vectors = participant_means(np.nan_to_num(vectors), participant, len(first_row))
        participant, values = np.arange(len(first_row)), values.gather(first_row)
    for group, found, smaller in group_inference([vectors], values, participant, seed):
        yield estimate(
            SECTION,
            "inference_auroc",
            found,
            band=band,
            n_participants=smaller,
            attribute=values.name,
            group=group,
        )
