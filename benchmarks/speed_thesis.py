"""The best network of the thesis, trained pair by pair and with each day embedded once, and our attacker.

All three get the same split of Fitabase heart rate, under the protocol of the thesis: each person's
first 7 valid days train and the next 3 test. Epochs are timed on samples 5 s apart, as in the thesis.
Training to the end uses samples 60 s apart, or with `--full` 5 s, which takes about twelve times as long.
"""

import math
import sys
from functools import partial

import numpy as np
import polars as pl
import torch
from torch.nn import functional

import wearaudit
from benchmarks.measure import quick, table, timed
from tests.conftest import DATA
from wearaudit.config import load_config
from wearaudit.execution import n_workers
from wearaudit.models.thesis import ThesisNetwork, balanced_batches, fit_network, pair_logits
from wearaudit.models.training import torch_threads
from wearaudit.privacy._pairs import PairOutcome, balanced_threshold, pair_statistics
from wearaudit.privacy._thesis import seen_participants_pairs
from wearaudit.privacy._thesis_inputs import read_chunks
from wearaudit.privacy.attack import Signals, fit_attacker, read_sample, unit

NAME = "dense_then_flatten"
PAIRS_A_STEP = 16
PATIENCE = 10


def step_seconds(chunks):
    """Time one update on 16 pairs, each side embedded for its pair alone."""
    days = torch.from_numpy(chunks.values[: 2 * PAIRS_A_STEP])
    network = ThesisNetwork(NAME, n_channels=days.shape[1], length=days.shape[2]).initialise(0)
    optimiser = torch.optim.Adam(network.parameters(), network.learning_rate, fused=True)

    def step():
        optimiser.zero_grad()
        logits = network(*days.to(network.head.weight.device).chunk(2))
        functional.binary_cross_entropy_with_logits(logits, torch.ones_like(logits)).backward()
        optimiser.step()

    with torch_threads(n_workers()):
        return timed(step, repeats=2)[0]


def steps_an_epoch(person):
    rows = torch.tensor(np.flatnonzero(person < round(0.7 * (person.max() + 1))))
    batches = balanced_batches(rows, torch.tensor(person), torch.Generator())
    return math.ceil(sum(len(batch.same) for batch in batches) / PAIRS_A_STEP)


def accuracy(scores, person, threshold):
    outcome = PairOutcome.of(seen_participants_pairs(scores, person)["seen_people"], threshold)
    return "{:.1%} ({:.0%} to {:.0%})".format(*pair_statistics([outcome])["pair_accuracy"].interval)


def ours(cohort, chunks, config):
    """Read the days, fit the feature attacker, and judge each test pair from its two days alone."""
    signals = Signals({"heart_rate": config.privacy.thesis.seconds}, ("heart_rate",))
    days = read_sample(cohort, signals, chunks.starts["participant"], config).only("heart_rate")
    keys = pl.DataFrame({"participant": days.participants.gather(days.participant), "day": days.day})
    split = chunks.starts.with_columns(training=chunks.training)
    role = keys.join(split, keys.columns, "left", maintain_order="left")["training"]
    taught = days.take(role.fill_null(False).to_numpy()).only("heart_rate")
    tested = days.take((~role).fill_null(False).to_numpy())

    def cosines(attacker, recordings):
        points = unit(attacker.embed(recordings))
        return points @ points.T

    # The threshold comes from training days that a first fit has not seen.
    first, second = taught.take(~taught.earlier).only("heart_rate"), taught.take(taught.earlier)
    trial = seen_participants_pairs(cosines(fit_attacker(first), second), second.participant)["seen_people"]
    return accuracy(cosines(fit_attacker(taught), tested), tested.participant, balanced_threshold([trial]))


def train(cohort, seconds, epochs):
    """Return the seconds of a pair-by-pair epoch, and the seconds, epochs and accuracy of our training."""
    config = load_config({"privacy": {"thesis": {"seconds": seconds}}})
    chunks = read_chunks(cohort, "heart_rate", config)
    values, person = chunks.values[chunks.training], chunks.participant[chunks.training]
    pairwise = step_seconds(chunks) * steps_an_epoch(person)
    fit = partial(fit_network, seed=0, epochs=epochs, patience=PATIENCE, n_threads=n_workers())
    spent, (network, curve) = timed(lambda: fit(NAME, values, person))
    logits = pair_logits(network, chunks.values[~chunks.training], n_threads=n_workers())
    score = accuracy(logits, chunks.participant[~chunks.training], 0.0)
    return pairwise, spent, len(curve.training), score, partial(ours, cohort, chunks, config)


def main():
    cohort = wearaudit.read(DATA / "fitabase")
    pairwise, once, *_ = train(cohort, 300 if quick() else 5, 1)
    table(
        ["An epoch", "Seconds", "Times faster"],
        [
            [f"Pair by pair (a step of {PAIRS_A_STEP} pairs, multiplied; no validation)", pairwise, 1.0],
            ["Each day embedded once (with validation)", once, pairwise / once],
        ],
    )
    seconds = 300 if quick() else 5 if "--full" in sys.argv else 60
    pairwise, once, n_epochs, score, feature_attacker = train(cohort, seconds, 2 if quick() else 5000)
    least = pairwise * (PATIENCE + 1)
    own, own_score = timed(feature_attacker)
    table(
        [f"Training on samples {seconds} s apart", "Seconds", "Times faster", "Pair accuracy"],
        [
            [
                f"Thesis, pair by pair, at its fewest {PATIENCE + 1} epochs (multiplied)",
                least,
                1.0,
                "not run",
            ],
            [f"Thesis, each day embedded once, {n_epochs} epochs", once, least / once, score],
            ["Feature attacker, with reading and testing", own, least / own, own_score],
        ],
    )


if __name__ == "__main__":
    main()
