"""Whether a model's outputs give away who was in its training set."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from wearaudit._arrays import Floats
from wearaudit.performance import Scored, StratumRanks
from wearaudit.stats import Band, Estimate, Row, Skipped, auroc, estimate, verdict_of, wilson_interval

SECTION = "privacy.model"
_MEMBERSHIP_BAND = Band(None, 0.6)
_FALSE_POSITIVE_RATE = 0.05
_SMALLEST_CHANCE = 1e-3
_OTHER_SITES = (
    "No test people are from a training site, so this may reflect the sites, not the model's memory."
)


def membership_rows(
    classes: Sequence[Scored], training: NDArray[np.bool_], *, min_group: int, other_sites: bool = False
) -> Iterator[Row]:
    """Yield how well a participant's loss, or the model's confidence, tells training people from the others.

    This is the attack of Yeom et al. (2018), on each participant's mean. Nothing is fitted, so nothing is
    chosen on the people who are attacked.

    Parameters
    ----------
    classes
        Training and test rows, once for a binary or numeric label, or once for each class against the rest.
    training
        Marks the training rows. The test rows of a participant who has any are not used.
    other_sites
        No test people are from a training site. A model that merely suits its own site better would then
        seem to remember its people, so an attack that succeeds gets no verdict.
    """
    participant = classes[0].participant
    trained = np.bincount(participant, training) > 0
    used = training | ~trained[participant]
    classes, participant = [scored.take(used) for scored in classes], participant[used]
    participants = np.flatnonzero(np.bincount(participant))
    member = trained[participants]
    if min(member.sum(), (~member).sum()) < max(min_group, 2):
        reason = f"The attack needs {max(min_group, 2)} scored people in training, and as many who are not."
        yield Skipped(SECTION, reason, "Split by participant, and score the training rows too.")
        return
    for condition, evidence in _evidence(classes).items():
        means = np.round(
            np.bincount(participant, evidence)[participants] / np.bincount(participant)[participants], 12
        )
        found = auroc(member, means, participants)
        is_judged = not other_sites or verdict_of(found.interval, _MEMBERSHIP_BAND) != "outside"
        yield estimate(
            SECTION,
            "training_membership_auroc",
            found,
            band=_MEMBERSHIP_BAND if is_judged else None,
            note=_OTHER_SITES if other_sites else None,
            condition=condition,
        )
        if (~member).sum() * _FALSE_POSITIVE_RATE >= 1:
            yield _members_found(means[member], means[~member], condition)


def _evidence(classes: Sequence[Scored]) -> dict[str | None, Floats]:
    """Return what rises with the model's fit to each row, and with its confidence there."""
    first = classes[0]
    if first.numeric:
        return {None: np.log(_ranks(-np.abs(first.score - first.label)))}
    if len(classes) == 1:
        chance = first.score if first.in_unit_range else _ranks(first.score)
        scores, label = np.column_stack([1 - chance, chance]), first.label.astype(np.intp)
    else:
        scores = np.column_stack([scored.score for scored in classes])
        scores = scores if all(scored.in_unit_range for scored in classes) else softmax(scores, axis=1)
        label = np.argmax([scored.label for scored in classes], axis=0)
    fit = np.log(np.maximum(scores[np.arange(len(label)), label], _SMALLEST_CHANCE))
    # Without each label's mean loss, a lower base rate among the training people would pass for memory.
    usual = np.bincount(label, fit) / np.maximum(np.bincount(label), 1)
    confidence = scores.max(axis=1)
    return {None: fit - usual[label], **({"without labels": confidence} if np.ptp(confidence) else {})}


def _ranks(values: NDArray[np.floating]) -> Floats:
    return StratumRanks(values, np.zeros(len(values), np.intp)).share_below(np.ones(len(values)))


def _members_found(members: Floats, others: Floats, condition: str | None) -> Estimate:
    """Return the true positive rate at 5% false positives (Carlini et al., 2022).

    The interval joins the uncertainty of the rate to that of the threshold.
    """

    def found(false_positive_rate: float) -> float:
        share = np.mean(members > np.quantile(others, 1 - false_positive_rate, method="higher"))
        # A few others show no stricter threshold than their highest, so beyond it the curve runs to 0.
        return float(share * min(false_positive_rate * (len(others) + 1), 1))

    value = found(_FALSE_POSITIVE_RATE)
    rate = np.array(wilson_interval(value * len(members), len(members))[1:], np.float64)
    threshold = np.array(wilson_interval(_FALSE_POSITIVE_RATE * len(others), len(others))[1:], np.float64)
    reach = np.hypot(rate - value, [found(end) - value for end in threshold])
    low, high = np.clip(value + reach * [-1, 1], 0, 1)
    return Estimate(
        SECTION, "training_people_found", value, low, high, n_participants=len(members), condition=condition
    )
