"""Our LSTM against a plain 3 x 100 network at batch 64, on one core and the same NHANES people."""

import numpy as np
import polars as pl
import torch
from sklearn.metrics import roc_auc_score
from torch import nn

import wearaudit
from benchmarks.measure import quick, table, timed
from tests.conftest import DATA
from wearaudit.config import Config
from wearaudit.features import WindowLayout, Windows, find_task, has_window, windows_of
from wearaudit.models import Examples, Learner
from wearaudit.stats import assign_folds, participant_codes

PLAIN_EPOCHS = 3


def plain(train: np.ndarray, label: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Read one standardised hour a step, and train with Adam at its defaults.

    The head reads the mean state: from the last one alone, so few epochs reach an AUROC of only 0.69.
    """
    torch.manual_seed(0)
    layers, head = nn.LSTM(1, 100, 3, batch_first=True), nn.Linear(100, 1)
    optimiser = torch.optim.Adam([*layers.parameters(), *head.parameters()])
    roots = [np.sqrt(np.nan_to_num(hours)).reshape(len(hours), -1, 1) for hours in (train, test)]
    inputs, held_out = (torch.from_numpy((each - roots[0].mean()) / roots[0].std()) for each in roots)
    targets = torch.tensor(label, dtype=torch.float32)

    def logits(rows: torch.Tensor) -> torch.Tensor:
        return head(layers(rows)[0].mean(dim=1))[:, 0]

    for _ in range(PLAIN_EPOCHS):
        for rows in torch.randperm(len(inputs)).split(64):
            optimiser.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits(inputs[rows]), targets[rows]).backward()
            optimiser.step()
    with torch.no_grad():
        return torch.cat([logits(rows) for rows in held_out.split(512)]).numpy()


def activity_windows(study: wearaudit.Cohort, config: Config) -> tuple[pl.DataFrame, Windows]:
    """Return the days of the bias audit's default task, and the two days of steps before each."""
    task, layout = find_task(study, "activity"), WindowLayout(("steps",), ("steps",), 2, 1, True, ("steps",))
    days, windows = [], []
    for bucket in study.buckets:
        outcomes = task.outcomes(bucket, config.wear).head(600 if quick() else 10**9)
        days.append(outcomes.filter(has_window(bucket, outcomes, layout, config.wear)))
        windows.append(windows_of(bucket, days[-1], layout, config.wear))
    return pl.concat(days), Windows.concat(windows)


def main() -> None:
    torch.set_num_threads(1)
    config = Config()
    days, windows = activity_windows(wearaudit.read(DATA / "nhanes"), config)
    test, steps = assign_folds(days["participant"], 5, seed=0) == 0, days["outcome"].to_numpy()
    label, sequences = steps >= np.median(steps[~test]), windows.sequences(config.bias.lstm.hours_per_step)
    seen = Examples(sequences, label, participant_codes(days["participant"])).take(~test)
    # The first optimiser imports PyTorch's compiler, which is no part of training.
    torch.optim.Adam(nn.Linear(1, 1).parameters())
    learner = Learner.lstm(config.bias.lstm)
    runs = {
        "wearaudit": timed(lambda: learner.fit(seen, seed=0)(sequences[test])[:, 0]),
        "plain 3 x 100": timed(lambda: plain(windows.hourly[~test], label[~test], windows.hourly[test])),
    }
    table(
        ["Network", "Seconds", "Times ours", "AUROC"],
        (
            (name, seconds, seconds / runs["wearaudit"][0], f"{roc_auc_score(label[test], scores):.4f}")
            for name, (seconds, scores) in runs.items()
        ),
    )


if __name__ == "__main__":
    main()
