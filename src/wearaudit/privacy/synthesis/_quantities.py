"""Everything that a synthetic study is fitted to, with its prior and its claim on the budget."""

from collections.abc import Callable, Iterator
from itertools import combinations

import numpy as np

from wearaudit._arrays import Floats
from wearaudit.privacy.summaries import Key, Summaries
from wearaudit.privacy.synthesis._estimation import Parameters, Quantity
from wearaudit.privacy.synthesis._outline import Outline
from wearaudit.privacy.synthesis._scales import AWAKE, usual_correlation
from wearaudit.privacy.synthesis._traits import Trait, groupings_of, importance, traits_of

_Reader = Callable[[Summaries, Parameters], Floats]
_Spread = Callable[[Parameters], Floats | float]

_LEAST_EVIDENCE = 50
_WEEKEND = np.array([0, 0, 0, 0, 0, 1, 1]) - 2 / 7
_APART = np.abs((np.arange(24)[:, None] - np.arange(24) + 12) % 24 - 12)
# Neighbouring hours depart from the usual profile together.
_SMOOTH = 0.95 * np.exp(-((_APART / 3) ** 2) / 2) + 0.05 * np.eye(24)


def quantities_of(outline: Outline) -> list[Quantity]:
    """List the quantities, each after those that it reads."""
    groupings, traits = groupings_of(outline), traits_of(outline)
    quantities = [*_participants(outline, groupings)]
    for trait in traits:
        quantities += _moments(trait)
        departures = (_group_departures(trait, by, outline) for by in groupings if _varies(trait, by))
        # What could only be noise is left out, and its claim goes to the rest.
        main = trait.key == ("mean", outline.signals[0])
        quantities += (q for q in departures if main or outline.precision * q.weight**0.5 > _LEAST_EVIDENCE)
    quantities += _trait_correlations(outline, traits)
    quantities += _days(outline)
    for name in outline.hourly:
        quantities += _hours(outline, name)
    for label in outline.request.labels:
        quantities += _episodes(outline, label)
    return quantities


def shares_of(parameters: Parameters, grouping: Key) -> Floats:
    """Return the share of participants in each group."""
    if grouping[0] == "label":
        (cases,) = parameters["cases", grouping[1]]
        return np.array([1 - cases, cases])
    shares = parameters["shares", *grouping] + 1e-9
    return np.asarray(shares / shares.sum())


def _support(holders: Key | None) -> _Spread:
    return lambda estimates: 1.0 if holders is None else estimates[holders]


def _average(
    key: Key,
    weight: float,
    prior: Floats | float,
    covariance: Floats | float,
    spread: _Spread | float,
    *,
    read: _Reader | None = None,
    holders: Key | None = None,
    ends: tuple[float, float] = (-np.inf, np.inf),
    skewed: bool = False,
    centre: Key | None = None,
) -> Quantity:
    """Describe the mean over participants of a summary, or of what `read` makes of the summaries."""

    def residuals(summaries: Summaries, estimates: Parameters) -> Floats:
        return np.asarray((summaries[key] if read is None else read(summaries, estimates)) - estimates[key])

    return Quantity(
        key,
        weight,
        np.atleast_1d(prior).astype(float),
        lambda _: covariance,
        residuals,
        spread if callable(spread) else lambda _: spread,
        _support(holders),
        *ends,
        skewed,
        centre,
    )


def _share(key: Key, weight: float, prior: float, doubt: float, source: Key) -> Quantity:
    """Describe the share of participants for whom a summary is positive."""
    return _average(
        key,
        weight,
        prior,
        doubt**2,
        lambda estimates: np.sqrt(estimates[key] * (1 - estimates[key]) + 0.05),
        read=lambda summaries, _: (summaries[source] > 0).astype(float),
        ends=(0, 1),
    )


def _participants(outline: Outline, groupings: dict[Key, int]) -> Iterator[Quantity]:
    for name in outline.signals:
        yield _share(("coverage", name), 0.6 * importance(outline, name) ** 0.5, 0.95, 0.12, ("days", name))
    for label in outline.request.labels:
        yield _share(("cases", label), 3, 0.5, 0.4, ("rate", label))
    for grouping, n_groups in groupings.items():
        if grouping[0] == "attribute":
            yield _group_shares(grouping, n_groups)
    for pair in combinations(groupings, 2):
        yield _association(pair, [groupings[grouping] for grouping in pair], 1 / len(groupings))


def _membership(summaries: Summaries, estimates: Parameters, grouping: Key) -> Floats:
    """Return 1 for each participant's own group and 0 for the others, less the groups' shares."""
    shares = shares_of(estimates, grouping)
    return np.asarray(np.eye(len(shares))[summaries["group", *grouping]] - shares)


def _mixing(estimates: Parameters, grouping: Key) -> float:
    """Return the root mean square length of a row of `_membership`."""
    return float(np.sqrt(max(1 - np.sum(shares_of(estimates, grouping) ** 2), 0.25)))


def _group_shares(grouping: Key, n_groups: int) -> Quantity:
    prior = np.append(np.full(n_groups - 1, 0.95 / (n_groups - 1)), 0.05)
    return _average(
        ("shares", *grouping),
        min(n_groups**2 / 4, 10),
        prior,
        (np.eye(n_groups) - 1 / n_groups) / n_groups**2,
        lambda estimates: _mixing(estimates, grouping),
        read=lambda summaries, _: np.eye(n_groups)[summaries["group", *grouping]],
        ends=(0, 1),
    )


def _association(pair: tuple[Key, Key], sizes: list[int], weight: float) -> Quantity:
    """Describe how far each cell of two groupings is from the product of their shares."""
    one, other = pair
    key = ("association", *one, *other)

    def residuals(summaries: Summaries, estimates: Parameters) -> Floats:
        first, second = (_membership(summaries, estimates, grouping) for grouping in pair)
        return np.asarray((first[:, :, None] * second[:, None, :]).reshape(len(first), -1) - estimates[key])

    return Quantity(
        key,
        weight,
        np.zeros(sizes[0] * sizes[1]),
        lambda estimates: 0.08**2 * np.outer(shares_of(estimates, one), shares_of(estimates, other)).ravel(),
        residuals,
        lambda estimates: _mixing(estimates, one) * _mixing(estimates, other),
        _support(None),
    )


def _moments(trait: Trait) -> list[Quantity]:
    key, between = trait.key, ("between", *trait.key)
    return [
        _average(
            key,
            trait.weights[0],
            trait.mean,
            trait.doubt**2,
            lambda estimates: np.sqrt(estimates[between]),
            holders=trait.holders,
            ends=(trait.low, trait.high),
            skewed=True,
        ),
        _average(
            between,
            trait.weights[1],
            trait.between**2,
            (0.6 * trait.between**2) ** 2,
            lambda estimates: np.sqrt(2) * estimates[between],
            read=lambda summaries, estimates: (summaries[key] - estimates[key]) ** 2,
            holders=trait.holders,
            ends=(0, np.inf),
            skewed=trait.key[0] == "mean",
            centre=key,
        ),
    ]


def _varies(trait: Trait, grouping: Key) -> bool:
    """A trait that only a label's cases have cannot differ between them and the others."""
    return trait.holders != ("cases", grouping[1]) or grouping[0] != "label"


def _group_departures(trait: Trait, grouping: Key, outline: Outline) -> Quantity:
    """Describe each group's mean of a trait, less the mean of all."""
    groupings = groupings_of(outline)
    key, between = ("departure", *trait.key, *grouping), ("between", *trait.key)

    # More groups are smaller ones, whose means are noisier.
    claim = 0.3 if grouping[0] == "label" else (min(groupings[grouping] - 1, 8) / 2) ** 0.8

    def spreads(estimates: Parameters) -> Floats:
        # Measured in its own spread, each group loses the same to the bounds, which leaves their gap alone.
        relative = estimates[key] / np.maximum(estimates[trait.key], 1e-9)
        return np.asarray(np.clip(1 + relative * trait.proportional, 0.5, 2))

    def residuals(summaries: Summaries, estimates: Parameters) -> Floats:
        group = summaries["group", *grouping]
        apart = (summaries[trait.key] - estimates[trait.key] - estimates[key][group]) / spreads(estimates)[
            group
        ]
        return np.asarray(apart[:, None] * _membership(summaries, estimates, grouping))

    def covariance(estimates: Parameters) -> Floats:
        # Weighted by their shares, the departures add up to 0.
        centring = np.eye(groupings[grouping]) - shares_of(estimates, grouping)
        pattern = 0.25**2 * np.eye(len(centring))
        if grouping[0] == "attribute" and (edges := outline.categories[grouping[1]].edges):
            pattern = _banded(edges, shares_of(estimates, grouping))
        return np.asarray(estimates[between] * centring @ pattern @ centring.T)

    return Quantity(
        key,
        trait.weights[2] * claim / (2 * len(groupings)) ** 0.5,
        np.zeros(groupings[grouping]),
        covariance,
        residuals,
        lambda estimates: np.sqrt(estimates[between]) * _mixing(estimates, grouping),
        lambda estimates: (
            _support(trait.holders)(estimates) * shares_of(estimates, grouping) / spreads(estimates)
        ),
    )


def _banded(edges: tuple[float, ...], shares: Floats) -> Floats:
    """Return the prior covariance of the means of bands, such as those of age: mostly a trend or a curve."""
    middles = np.add(edges[1:], edges[:-1]) / 2
    weights = shares[:-1] / shares[:-1].sum()
    place = middles - weights @ middles
    place = np.append(place / np.sqrt(weights @ place**2 + 1e-12), 0).clip(-2, 2)
    trend, curve = np.outer(place, place), np.outer(place**2, place**2)
    return np.asarray(0.2**2 * trend + 0.05**2 * curve + 0.12**2 * np.eye(len(shares)))


def _trait_correlations(outline: Outline, traits: list[Trait]) -> Iterator[Quantity]:
    holders = {trait.key: trait.holders for trait in traits}

    def correlation(one: Key, other: Key, weight: float, prior: float) -> Quantity:
        key = ("correlation", *one, *other)

        def read(summaries: Summaries, estimates: Parameters) -> Floats:
            first, second = (
                (summaries[trait] - estimates[trait]) / np.sqrt(estimates["between", *trait])
                for trait in (one, other)
            )
            # The second term averages 0, and takes much of the spread out of a strong correlation.
            return np.asarray(first * second - estimates[key] * ((first**2 + second**2) / 2 - 1))

        return _average(key, weight, prior, 0.25**2, 1, read=read, holders=holders[other], ends=(-0.99, 0.99))

    first = outline.signals[0]
    for one, other in combinations(outline.signals, 2):
        weight, prior = 0.6 / len(outline.signals), 0.6 * usual_correlation(one, other)
        yield correlation(("mean", one), ("mean", other), weight, prior)
    for name in outline.signals:
        prior = 0.5 * outline.request.signals[name].count
        yield correlation(("mean", name), ("variance", name), 0.3 * importance(outline, name), prior)
    yield correlation(("mean", first), ("wear", first), 0.2, 0)


def _pooled_correlation(key: Key, weight: float, prior: float, doubt: float, holders: Key) -> Quantity:
    """Describe a correlation within participants, in which those with more variation count for more."""
    hourly = key[0].startswith("hour")
    variances = [("hour_variance" if hourly else "variance", name) for name in (key[1], key[-1])]

    def residuals(summaries: Summaries, estimates: Parameters) -> Floats:
        cross, first, second, n_pairs = summaries[key].astype(float).T
        one, other = (estimates[variance] for variance in variances)
        squares = (first / one + second / other) / 2
        usual_pairs = _length(estimates) * estimates["wear", key[-1]]
        # Dividing by at least this keeps one long or unruly record from using up the bound.
        enough = np.maximum(usual_pairs * (16 if hourly else 1), np.maximum(squares, n_pairs) / 1.5)
        return np.asarray((cross / np.sqrt(one * other) - estimates[key] * squares) / enough)

    return Quantity(
        key,
        weight,
        np.array([prior]),
        lambda _: doubt**2,
        residuals,
        lambda estimates: 0.12 if hourly else np.hypot(0.14, 1 / np.sqrt(_length(estimates) + 3)),
        lambda estimates: estimates[holders],
        -0.95,
        0.99,
    )


def _length(estimates: Parameters) -> Floats:
    return np.asarray(np.exp(estimates["log_length",]))


def _days(outline: Outline) -> Iterator[Quantity]:
    for name in outline.signals:
        claim, holders = importance(outline, name), ("coverage", name)
        yield _pooled_correlation(("lag", name), 4 * claim, 0.2, 0.2, holders)
        yield _gaps(name, 0.6 * claim)
        if outline.request.has_weekday:
            yield _weekdays(name, claim)
    for one, other in combinations(outline.signals, 2):
        weight, prior = 4.5 / len(outline.signals), usual_correlation(one, other)
        yield _pooled_correlation(("pair", one, other), weight, prior, 0.2, ("coverage", other))


def _gaps(name: str, weight: float) -> Quantity:
    """Describe how far missing days come in runs: 0 if they are scattered, and nearly 1 in one long run."""

    def read(summaries: Summaries, estimates: Parameters) -> Floats:
        n_days, present = summaries["days", name], estimates["runs", name]
        n_gaps = n_days - 1 - summaries["lag", name][:, 3]
        if_scattered = (n_days - 1) * (1 - summaries["wear", name])
        return np.asarray(present + ((1 - present) * if_scattered - n_gaps) / np.maximum(if_scattered, 1))

    return _average(
        ("runs", name), weight, 0.4, 0.35**2, 0.3, read=read, holders=("coverage", name), ends=(0, 0.98)
    )


def _weekdays(name: str, weight: float) -> Quantity:
    """Describe each weekday's mean, in the participant's own standard deviations."""
    return _average(
        ("weekday", name),
        weight,
        np.zeros(7),
        0.3**2 * np.outer(_WEEKEND, _WEEKEND) + 0.08**2 * (np.eye(7) - 1 / 7),
        lambda estimates: np.hypot(0.6, 6.5 / np.sqrt(_length(estimates))),
        read=lambda summaries, _: summaries["weekday", name] / np.sqrt(summaries["variance", name])[:, None],
        holders=("coverage", name),
    )


def _hours(outline: Outline, name: str) -> Iterator[Quantity]:
    claim, holders = importance(outline, name), ("hourly_coverage", name)
    profile, habits, variance = ("profile", name), ("habits", name), ("hour_variance", name)
    if outline.request.signals[name].count:
        usual, size, noise = (AWAKE + 0.03) / np.sum(AWAKE + 0.03), 0.008 * np.sqrt(AWAKE + 0.3), 0.3
        worn = 0.15 + 0.75 * AWAKE
        yield _average(("zeros", name), 0.3 * claim, 0.5, 0.4**2, 0.3, ends=(0, 1))
    else:
        within = outline.request.scales[name].within
        usual, size, noise = np.zeros(24), np.full(24, within), (1.5 * within) ** 2
        worn = np.full(24, 0.85)
    centring = np.eye(24) - 1 / 24
    yield _share(holders, 0.3 * claim, 0.95, 0.15, ("hourly", name))
    yield _average(("hourly", name), 0.3 * claim, 0.9, 0.15**2, 0.2, holders=("coverage", name), ends=(0, 1))
    yield _average(
        profile,
        8 * claim,
        usual,
        centring @ (_SMOOTH * np.outer(size, size)) @ centring,
        lambda estimates: np.sqrt(estimates[habits]),
        holders=holders,
    )
    apart = 3 * float(np.sum(size**2))
    yield _average(
        habits,
        0.5 * claim,
        apart,
        (0.7 * apart) ** 2,
        lambda estimates: estimates[habits],
        read=lambda summaries, estimates: 24 * _mean_square(summaries[profile] - estimates[profile]),
        holders=holders,
        ends=(0, np.inf),
        centre=profile,
    )
    yield _average(("worn", name), claim, worn, 0.12**2 * _SMOOTH, 0.8, holders=holders, ends=(0.001, 1))
    yield _average(
        variance,
        0.3 * claim,
        noise,
        (0.5 * noise) ** 2,
        lambda estimates: 0.4 * estimates[variance],
        holders=holders,
        ends=(0, np.inf),
    )
    yield _pooled_correlation(("hour_lag", name), 0.3 * claim, 0.3, 0.2, holders)
    if name != outline.hourly[0]:
        prior = usual_correlation(outline.hourly[0], name)
        yield _pooled_correlation(("hour_pair", outline.hourly[0], name), 0.2, prior, 0.25, holders)


def _mean_square(values: Floats) -> Floats:
    return np.asarray(np.nansum(values**2, axis=1) / np.isfinite(values).sum(axis=1))


def _episodes(outline: Outline, label: str) -> Iterator[Quantity]:
    holders, episode = ("cases", label), ("episode", label)
    yield _average(
        episode, 1.5, 5, 4**2, lambda estimates: 0.6 * estimates[episode], holders=holders, ends=(1, np.inf)
    )
    for name in outline.signals:
        weight = 4 * outline.request.scales[name].importance / 0.3
        doubt = np.array([0.5, 0.2, 0.2]) ** 2
        yield _average(("effect", label, name), weight, np.zeros(3), doubt, 1, holders=holders, ends=(-3, 3))
