"""From likelihood ratios to the probability that a released record is a known participant's."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.linalg import block_diag
from scipy.special import betainc, softmax

from wearaudit._arrays import Floats, Indices
from wearaudit.privacy.release._noisy_days import NoisyDays
from wearaudit.privacy.release._same_days import SameDays

# The prior of each share of present people whose known days are released. Mostly it is all of them or none.
_SAME_PERIOD = {1.0: 0.5, 0.9: 0.04, 0.5: 0.03, 0.15: 0.03, 0.03: 0.03, 0.0: 0.37}
_BLUR_WIDTHS = (0.3, 2, 8)
# The shares of known people who may be present, between these edges.
_PRESENCE_EDGES = np.array([0, 0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1])
# The chance that a record is open to a second claim, because two known recordings are one person's.
_KNOWN_TWICE = 1e-5
_ROUNDS = 40
_FEW, _LIKELY = 0.3, 0.92
# The variance of people's log ratios across periods, up to which they say nothing of how many are present.
_WEAK_VARIANCE = 0.25


def confidences(
    searches: Sequence[SameDays | NoisyDays],
    other: pl.DataFrame,
    other_totals: Floats,
    *,
    presence: float,
    n_records: int,
) -> pl.DataFrame:
    """Return each `participant` and `record` of `other`, with a `confidence` and its main `evidence`.

    Parameters
    ----------
    other, other_totals
        The likelihood ratio of each pair across periods, and each person's sum over all records.
    presence
        The prior probability that a known person is in the release.
    """
    totals = [search.totals() for search in searches]
    weights, absent = _weights(totals, other_totals, *_presences(presence, n_records / len(other_totals)))
    *same_shares, other_share = np.hsplit(weights, np.cumsum([each.shape[1] for each in totals]))
    same = (
        pl.concat(search.pairs(own) for search, own in zip(searches, same_shares, strict=True))
        .group_by("participant", "record")
        .sum()
    )
    pairs = (
        other.join(same, on=["participant", "record"], how="left").fill_null(0).sort("participant", "record")
    )
    participant, record = (pairs[name].to_numpy().astype(np.intp) for name in ("participant", "record"))
    by_same, by_other = pairs["same"], pairs["other"] * other_share[participant, 0]
    alone = (by_same + by_other).to_numpy()
    # The difference has lost its digits where a match is all but certain.
    elsewhere = np.maximum(1 - np.bincount(participant, alone, len(absent)), absent)
    return pairs.select(
        "participant",
        "record",
        confidence=one_to_one(participant, record, alone, elsewhere, n_records),
        evidence=pl.when(by_same > by_other).then(pl.lit("same period")).otherwise(pl.lit("other period")),
    )


def _presences(presence: float, most: float) -> tuple[Floats, Floats]:
    """Return the shares of known people who may be in the release, and the prior of each.

    No share exceeds `most`, at which every record would be a known person's. Below that, the prior is a wide
    beta distribution with the mean `presence`, as far as that leaves room for doubt.
    """
    most = min(most, 1)
    if presence == 1:
        return np.array([most]), np.ones(1)
    mean = min(presence / most, max(presence, _LIKELY))
    mass, moment = (np.diff(betainc(mean + k, 1 - mean, _PRESENCE_EDGES)) for k in (0, 1))
    return most * mean * moment / mass, mass


def _weights(
    same: Sequence[Floats], other: Floats, presences: Floats, chances: Floats
) -> tuple[Floats, Floats]:
    """Return what turns each person's ratios into probabilities, and the probability that they are absent.

    What the release is like is not known, but is the same for everyone. So Bayes' rule averages over
    situations, each of which has a share of known people who are present, a share of those whose known days
    are released, a search, and a range of blurs.
    """
    blurs = [_ranges_of_blur(totals.shape[1]) for totals in same]
    by_blur = block_diag(*blurs)
    prior_of_blur = np.concatenate([np.full(len(each), 1 / len(each) / len(blurs)) for each in blurs])
    same_period = np.repeat(list(_SAME_PERIOD), len(by_blur))
    shares = np.column_stack(
        [same_period[:, None] * np.tile(by_blur, (len(_SAME_PERIOD), 1)), 1 - same_period]
    )
    prior = np.outer(chances, np.kron(list(_SAME_PERIOD.values()), prior_of_blur))
    # Habits alone make a few people's days seem released, which does not show that the rest are absent.
    prior[np.ix_(presences < _FEW * presences.max(), same_period >= 0.5)] *= 1e-3
    # A weak attacker cannot tell the absent from those that it misses, and its small bias would add up.
    trust = np.clip(np.log(np.maximum(other, 1e-9)).var() - _WEAK_VARIANCE, 0, 1)
    if_present, trusted = (np.column_stack([*same, other**power]) @ shares.T for power in (1, trust))

    def likelihoods(presence: float, ratios: Floats) -> Floats:
        return np.asarray(np.maximum(presence * ratios + (1 - presence), 1e-100))

    evidence = np.array([np.log(likelihoods(presence, trusted)).sum(axis=0) for presence in presences])
    weights, absent = np.zeros((len(other), shares.shape[1])), np.zeros(len(other))
    for presence, chance in zip(presences, softmax(evidence + np.log(prior)), strict=True):
        scaled = chance / likelihoods(presence, if_present)
        weights += presence * scaled @ shares
        absent += (1 - presence) * scaled.sum(axis=1)
    return weights, absent


def _ranges_of_blur(n_blurs: int) -> Floats:
    """Return, a row each, the ways in which people may be spread over successive blurs."""
    apart = np.subtract.outer(np.arange(n_blurs), np.arange(n_blurs))
    return np.vstack([softmax(-((apart / width) ** 2) / 2, axis=1) for width in _BLUR_WIDTHS])


def one_to_one(
    participant: Indices, record: Indices, alone: Floats, elsewhere: Floats, n_records: int
) -> Floats:
    """Return the probability of each pair, given that a record has one owner.

    Parameters
    ----------
    alone, elsewhere
        The probability of each pair, and each person's of having none of them, if they were sought alone.

    References
    ----------
    Williams and Lau (2014), Approximate evaluation of marginal association probabilities with belief
    propagation.

    Examples
    --------
    >>> both = np.array([0, 1]), np.array([0, 0])
    >>> one_to_one(*both, np.array([0.9, 0.6]), np.array([0.1, 0.4]), 10_000).round(2).tolist()
    [0.78, 0.13]
    """
    odds, elsewhere, narrowing = alone, np.maximum(elsewhere, 1e-12), 1.0
    for _ in range(_ROUNDS):
        claims = alone * narrowing / (elsewhere[participant] + _sum_of_others(participant, odds))
        vacant = 1 / (1 + np.bincount(record, claims, n_records))
        # The records that others leave are fewer, so each is likelier than it was among them all.
        narrowing = (n_records + 1) / (vacant.sum() + 1)
        odds = alone * narrowing * (1 / (1 + _sum_of_others(record, claims)) + _KNOWN_TWICE)
    return np.asarray(odds / (elsewhere + np.bincount(participant, odds, len(elsewhere)))[participant])


def _sum_of_others(key: Indices, values: Floats) -> Floats:
    return np.maximum(np.bincount(key, values)[key] - values, 0)
