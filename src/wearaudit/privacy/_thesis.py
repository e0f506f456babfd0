"""The networks of Svensen (2020), on held-out people or under the protocol of the thesis."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from wearaudit._arrays import Indices, Matrix
from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.execution import n_workers
from wearaudit.models import NEURAL_REMEDY, has_torch
from wearaudit.privacy._pairs import PairOutcome, Pairs, pair_statistics
from wearaudit.privacy._thesis_inputs import Chunks, read_chunks
from wearaudit.privacy.attack import n_folds, places
from wearaudit.stats import Estimate, Row, Skipped, assign_folds, estimate

SECTION = "privacy.thesis"
_FEWEST_PARTICIPANTS = 6
_NOTES = {
    "held_out": "Tested on other people than those trained on.",
    "seen_people": "The protocol of the thesis: the same people are in training and test.",
    "seen_people_and_self_pairs": "As the thesis counts: a recording is also paired with itself.",
}


def thesis_rows(cohort: Cohort, config: Config) -> Iterator[Row]:
    """Yield the pair accuracy and learning curves of the networks that the configuration selects."""
    settings = config.privacy.thesis
    if settings.networks and not has_torch():
        yield Skipped(SECTION, "The networks of the thesis need PyTorch.", NEURAL_REMEDY)
        return
    for signal in dict.fromkeys(settings.signals) if settings.networks else ():
        chunks = read_chunks(cohort, signal, config) if signal in cohort.intraday_signals else None
        if chunks is None or chunks.participant.max() + 1 < _FEWEST_PARTICIPANTS:
            needed = (
                f"{settings.train_chunks + settings.test_chunks} {'weeks' if signal == 'steps' else 'days'}"
            )
            reason = f"Fewer than {_FEWEST_PARTICIPANTS} people have {needed} of intraday {signal}."
            yield Skipped(SECTION, reason, "Lower privacy.thesis.train_chunks and test_chunks.")
            continue
        for name in dict.fromkeys(settings.networks):
            yield from _network_rows(name, signal, chunks, config)


def _network_rows(name: str, signal: str, chunks: Chunks, config: Config) -> Iterator[Estimate]:
    from wearaudit.models.thesis import fit_network, pair_logits

    settings, participant = config.privacy.thesis, chunks.participant
    fit = partial(fit_network, seed=config.seed, epochs=settings.epochs, patience=settings.patience)
    everyone = np.ones(len(participant), bool)
    splits = [(everyone, everyone)]
    if settings.protocol == "held_out":
        folds = assign_folds(chunks.starts["participant"], n_folds(participant.max() + 1), seed=config.seed)
        splits = [(folds != fold, folds == fold) for fold in range(folds.max() + 1)]
    outcomes: dict[str, list[PairOutcome]] = {}
    # One network at a time, on every core: two of them may not fit in memory.
    for number, (trained, tested) in enumerate(splits, 1):
        trained = trained & chunks.training
        network, curve = fit(name, chunks.values[trained], participant[trained], n_threads=n_workers())
        if settings.protocol == "held_out":
            logits = pair_logits(network, chunks.values[tested], n_threads=n_workers())
            earlier, participants = chunks.training[tested], participant[tested]
            tests = {
                "held_out": Pairs(
                    logits[np.ix_(~earlier, earlier)], participants[~earlier], participants[earlier]
                )
            }
        else:
            logits = pair_logits(network, chunks.values[~chunks.training], n_threads=n_workers())
            tests = seen_participants_pairs(logits, participant[~chunks.training])
        for condition, pairs in tests.items():
            outcomes.setdefault(condition, []).append(PairOutcome.of(pairs, 0.0))
        for metric, losses in (("training_loss", curve.training), ("validation_loss", curve.validation)):
            for epoch, loss in enumerate(losses, 1):
                yield Estimate(
                    SECTION,
                    metric,
                    loss,
                    model=name,
                    signal=signal,
                    variant=f"fold {number}" if len(splits) > 1 else None,
                    condition=f"epoch={epoch}",
                    position=epoch,
                    note="The checkpoint that was kept." if epoch == curve.best_epoch else None,
                )
    keys: dict[str, Any] = {"model": name, "signal": signal, "days": 7 if signal == "steps" else 1}
    for condition, by_fold in outcomes.items():
        for metric, statistic in pair_statistics(by_fold).items():
            yield estimate(SECTION, metric, statistic, condition=condition, note=_NOTES[condition], **keys)


def seen_participants_pairs(scores: Matrix, participant: Indices) -> dict[str, Pairs]:
    """Return all pairs of the test recordings, without and with those of a recording and itself."""
    rows = np.arange(len(participant))
    place, total = places(participant)
    distinct = scores.copy()
    # The owner's next recording stands in for the recording itself, which keeps the matrix whole.
    distinct[rows, rows] = scores[rows, rows - place + (place + 1) % total]
    return {
        "seen_people": Pairs(distinct, participant, participant),
        "seen_people_and_self_pairs": Pairs(scores, participant, participant),
    }
