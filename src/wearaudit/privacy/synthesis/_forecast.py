"""The error to expect, found by trial runs on the real data. It is for the holder, outside the guarantee."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wearaudit._arrays import Floats
from wearaudit.privacy.summaries import Summaries, mean_of_known, n_participants, pooled_correlation, select
from wearaudit.privacy.synthesis._model import StudyModel, fit_model
from wearaudit.privacy.synthesis._noise import SeededNoise
from wearaudit.privacy.synthesis._quantities import shares_of
from wearaudit.privacy.synthesis._request import Request

_N_TRIALS = 5
_MOST_PARTICIPANTS = 1000
_SMALLEST_GROUP = 5
_POOR_MEAN = 0.1


@dataclass(frozen=True)
class ExpectedError:
    """The median and the largest error of one statistic over the trial runs."""

    statistic: str
    typical: float
    largest: float
    relative: bool


@dataclass(frozen=True, repr=False)
class Forecast:
    """How far a synthetic study is likely to be from the real one.

    Attributes
    ----------
    at_risk
        The attributes that some trial run could not release.
    """

    n_participants: int
    epsilon: float
    errors: tuple[ExpectedError, ...]
    at_risk: tuple[str, ...]

    def __repr__(self) -> str:
        lines = [
            f"Forecast of the error for {self.n_participants:,} participants at epsilon {self.epsilon:g}. "
            "It reads the real data outside the guarantee, so it is for you alone."
        ]
        for error in self.errors:
            form = ".1%" if error.relative else ".3f"
            lines.append(f"  {error.statistic}: about {error.typical:{form}}, up to {error.largest:{form}}")
        if self.at_risk:
            lines.append(
                f"Too few participants may share a value of {', '.join(self.at_risk)} to release it."
            )
        if any(error.typical > _POOR_MEAN for error in self.errors if "mean" in error.statistic.lower()):
            lines.append(
                "Some means will be over 10% off. Fewer signals and columns would bring them closer."
            )
        return "\n".join(lines)


def forecast(summaries: Summaries, request: Request) -> Forecast:
    """Fit the model several times with repeatable noise, which spends nothing, and measure its errors."""
    size = n_participants(summaries)
    if size > _MOST_PARTICIPANTS:
        summaries = select(
            summaries, np.random.default_rng(0).choice(size, _MOST_PARTICIPANTS, replace=False)
        )
    found: dict[tuple[str, bool], list[float]] = defaultdict(list)
    lost: set[str] = set()
    for seed in range(_N_TRIALS):
        noise = SeededNoise(request.guarantee, seed, sampled=n_participants(summaries) / size)
        model = fit_model(summaries, request, noise)
        lost |= set(request.attributes) - set(model.attributes)
        with np.errstate(divide="ignore", invalid="ignore"):
            for statistic, relative, error in model_errors(model, summaries):
                if np.isfinite(error):
                    found[statistic, relative].append(abs(float(error)))
    errors = tuple(
        ExpectedError(statistic, float(np.median(values)), max(values), relative)
        for (statistic, relative), values in found.items()
        if 2 * len(values) > _N_TRIALS
    )
    return Forecast(size, request.settings.epsilon, errors, tuple(sorted(lost)))


def model_errors(model: StudyModel, real: Summaries) -> Iterator[tuple[str, bool, float]]:
    """Yield the name of each main statistic, whether its error is relative, and the model's error."""
    fitted, name = model.parameters, model.outline.signals[0]
    for subject, signals in [(name, [name]), ("the other signals", model.outline.signals[1:])]:
        if overall := [_mean_error(fitted["mean", each][0], real["mean", each]) for each in signals]:
            yield f"{'Mean' if subject == name else 'Worst mean'} of {subject}", True, max(overall)
        if by_group := [error for each in signals for error in _group_errors(model, real, each)]:
            yield f"Worst group mean of {subject}", True, max(by_group)
    between = mean_of_known((real["mean", name] - mean_of_known(real["mean", name])) ** 2)
    yield f"Variance of {name} between people", True, fitted["between", "mean", name][0] / between - 1
    within = mean_of_known(real["variance", name])
    yield f"Variance of {name} within people", True, fitted["variance", name][0] / within - 1
    lag = pooled_correlation(real["lag", name])
    yield f"Correlation of {name} with the day before", False, fitted["lag", name][0] - lag
    if pairs := [abs(fitted[key][0] - pooled_correlation(real[key])) for key in fitted if key[0] == "pair"]:
        yield "Correlations between signals", False, float(mean_of_known(np.array(pairs)))
    if name in model.outline.hourly and model.outline.request.signals[name].count:
        apart = np.abs(fitted["profile", name] - mean_of_known(real["profile", name]))
        yield f"Hourly profile of {name}", False, apart.sum() / 2
    for label in model.outline.request.labels:
        rate = fitted["cases", label][0] * fitted["case_rate", label][0]
        yield f"Rate of {label}", True, rate / mean_of_known(real["rate", label]) - 1


def _mean_error(fitted: float, values: Floats) -> float:
    """Return the error relative to the mean, or to the spread where the mean lies near 0."""
    known = values[~np.isnan(values)]
    return float(abs(fitted - known.mean()) / max(abs(known.mean()), known.std())) if len(known) else 0.0


def _group_errors(model: StudyModel, real: Summaries, name: str) -> Iterator[float]:
    for attribute, categories in model.outline.categories.items():
        codes = categories.codes(real["attribute", attribute])
        shares = shares_of(model.parameters, ("attribute", attribute))
        apart = model.parameters.get(("departure", "mean", name, "attribute", attribute), 0 * shares)
        fitted = model.parameters["mean", name] + apart - shares @ apart
        for code in np.flatnonzero(shares[:-1] > 1e-6):
            means = real["mean", name][(codes == code) & ~np.isnan(real["mean", name])]
            if len(means) >= _SMALLEST_GROUP:
                yield _mean_error(fitted[code], means)
