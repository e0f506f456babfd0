"""Seeking known recordings in a release: ranked candidates, each with the probability that it is right."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
from scipy.linalg import block_diag
from scipy.special import softmax

from wearaudit._arrays import Floats
from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.errors import InputError
from wearaudit.privacy.attack import (
    Attacker,
    Signals,
    concatenate,
    read_pieces,
    read_sample,
    sample_of,
    signals_of,
    without_wear_rules,
)
from wearaudit.privacy.release._defended_days import DefendedDays, defended_days_evidence
from wearaudit.privacy.release._noise import recorded_noise
from wearaudit.privacy.release._other_days import other_days_evidence
from wearaudit.privacy.release._same_days import SameDays, same_days_evidence
from wearaudit.stats import Estimate, Row, Skipped, mean_interval, wilson_interval

SECTION = "privacy.link"

_FEWEST_RECORDS = 3
# Past this many known people times released days, days are slid by their daily values alone.
_FINE_SLIDING = 1_000_000
# The prior of each share of present people whose known days are released. Mostly it is all of them or none.
_SAME_PERIOD = {1.0: 0.5, 0.9: 0.04, 0.5: 0.03, 0.15: 0.02, 0.03: 0.01, 0.0: 0.4}
_BLUR_WIDTHS = (0.3, 2, 8)


def find_candidates(
    known: Cohort,
    release: Cohort,
    config: Config,
    attackers: Sequence[Attacker],
    *,
    top: int,
    min_confidence: float,
    presence: float,
) -> tuple[pl.DataFrame, list[Row]]:
    """Return the `top` candidates of each known person, and estimates that name nobody."""
    signals = signals_of(known, release)
    if not signals.daily:
        raise InputError(
            f"The known recordings ({', '.join(known.daily_signals) or 'no signal'}) and the release "
            f"({', '.join(release.daily_signals) or 'no signal'}) share no signal."
        )
    config = without_wear_rules(config)
    sample = read_sample(release, signals, sample_of(release, signals, config), config)
    if sample.n_participants < _FEWEST_RECORDS:
        raise InputError(
            f"{sample.n_participants} released people have the known signals. "
            f"Ranking needs {_FEWEST_RECORDS}."
        )
    sought, searches = _same_period_searches(known, release, signals, sample.participants, config)
    if not len(sought):
        raise InputError("No known recording has a day of the signals in the release.")
    listed = pl.concat(search.listed for search in searches).unique()
    pieces = (read_pieces(cohort, signals, config.wear) for cohort in (known, release))
    calibration = sample.only(signals.sets[-1], min_days=2)
    habits = other_days_evidence(
        next(pieces),
        next(pieces),
        calibration,
        listed,
        attackers,
        n_known=known.manifest.n_days // len(sought),
        top=top,
        seed=config.seed,
    )
    pairs = _posterior(searches, *habits or (listed.with_columns(other=0.0), np.ones(len(sought))), presence)
    pairs = _named(pairs, sought, release, signals, config)
    matches = _ranked(pairs, known, top, min_confidence)
    rows: list[Row] = list(_summary(matches, known, release, min_confidence))
    if habits is None:
        reason = "Too few released people have two days to calibrate a match across periods."
        rows.append(Skipped(SECTION, reason, "Link against a larger release.", release.name))
    return matches, rows


def same_period_matches(
    known: Cohort, release: Cohort, names: Sequence[str], config: Config, *, presence: float
) -> pl.DataFrame:
    """Return each `known` person's first `candidate`, and the `confidence` that it holds their daily values.

    Only the signals in `names` are compared.
    """
    shared = tuple(name for name in signals_of(known, release).daily if name in names)
    signals, config = Signals({}, shared), without_wear_rules(config)
    sought, searches = _same_period_searches(
        known, release, signals, sample_of(release, signals, config), config
    )
    if not len(sought):
        return pl.DataFrame(schema={"known": pl.String, "candidate": pl.String, "confidence": pl.Float64})
    listed = pl.concat(search.listed for search in searches).unique()
    pairs = _named(
        _posterior(searches, listed.with_columns(other=0.0), np.ones(len(sought)), presence),
        sought,
        release,
        signals,
        config,
    )
    ranked = pairs.sort("known", "confidence", "candidate", descending=[False, True, False])
    return ranked.unique("known", keep="first", maintain_order=True).select(
        "known", "candidate", "confidence"
    )


def _same_period_searches(
    known: Cohort, release: Cohort, signals: Signals, sample: pl.Series, config: Config
) -> tuple[pl.Series, Sequence[SameDays | DefendedDays]]:
    """Return the known people who have days, and the evidence that those days are in the release."""
    if known.manifest.n_participants * release.manifest.n_days > _FINE_SLIDING:
        signals = Signals({}, signals.daily)
    read = partial(read_pieces, signals=signals, rules=config.wear, described="none")
    if not (pieces := list(read(known))):
        return pl.Series(dtype=pl.String), []
    sought = concatenate(pieces)
    if not signals.intraday and (noise := recorded_noise(release, signals.daily)):
        return sought.participants, [defended_days_evidence(known, release, signals.daily, noise)]
    scale = read_sample(release, signals, sample, config, described="none")
    return sought.participants, list(
        same_days_evidence(sought, partial(read, release), scale, release.manifest.n_days)
    )


def _named(
    pairs: pl.DataFrame, sought: pl.Series, release: Cohort, signals: Signals, config: Config
) -> pl.DataFrame:
    pieces = read_pieces(release, Signals({}, signals.daily), config.wear, described="none")
    records = pl.concat(piece.participants for piece in pieces)
    return pairs.with_columns(known=sought.gather(pairs["person"]), candidate=records.gather(pairs["record"]))


def _posterior(
    searches: Sequence[SameDays | DefendedDays], other: pl.DataFrame, other_totals: Floats, presence: float
) -> pl.DataFrame:
    """Return each `person` and `record` of `other`, with a `confidence` and its main `evidence`."""
    totals = [search.totals() for search in searches]
    weights = _weights(totals, other_totals, presence)
    *same_shares, other_share = np.hsplit(weights, np.cumsum([each.shape[1] for each in totals]))
    same = (
        pl.concat(search.pairs(own) for search, own in zip(searches, same_shares, strict=True))
        .group_by("person", "record")
        .sum()
    )
    pairs = other.join(same, on=["person", "record"], how="left").fill_null(0)
    by_same, by_other = pairs["same"], pairs["other"] * other_share[pairs["person"].to_numpy(), 0]
    return pairs.select(
        "person",
        "record",
        confidence=by_same + by_other,
        evidence=pl.when(by_same > by_other).then(pl.lit("same period")).otherwise(pl.lit("other period")),
    )


def _weights(same: Sequence[Floats], other: Floats, presence: float) -> Floats:
    """Return what turns each person's likelihood ratios, at each blur and across periods, into probabilities.

    What the release is like is not known, but is the same for everyone. So Bayes' rule averages over
    situations, each of which has a search, a range of blurs, and a share of known people whose own days are
    released. The share who are present at all is given, since a weak attacker cannot tell absent people from
    those that it misses.
    """
    blurs = [_ranges_of_blur(totals.shape[1]) for totals in same]
    by_blur = block_diag(*blurs)
    prior_of_blur = np.concatenate([np.full(len(each), 1 / len(each) / len(blurs)) for each in blurs])
    shares = presence * np.vstack(
        [np.column_stack([share * by_blur, np.full(len(by_blur), 1 - share)]) for share in _SAME_PERIOD]
    )
    prior = np.concatenate([weight * prior_of_blur for weight in _SAME_PERIOD.values()])
    likelihoods = np.maximum(np.column_stack([*same, other]) @ shares.T + 1 - presence, 1e-100)
    evidence = np.log(likelihoods).sum(axis=0)
    return np.asarray(softmax(np.log(prior) + evidence) / likelihoods @ shares)


def _ranges_of_blur(n_blurs: int) -> Floats:
    """Return, a row each, the ways in which people may be spread over successive blurs."""
    apart = np.subtract.outer(np.arange(n_blurs), np.arange(n_blurs))
    return np.vstack([softmax(-((apart / width) ** 2) / 2, axis=1) for width in _BLUR_WIDTHS])


def _ranked(pairs: pl.DataFrame, known: Cohort, top: int, min_confidence: float) -> pl.DataFrame:
    """Rank each known person's candidates. Someone without a usable day has one row, without a candidate."""
    ranked = pairs.sort("known", "confidence", "candidate", descending=[False, True, False])
    ranked = ranked.with_columns(rank=pl.int_range(1, pl.len() + 1).over("known")).filter(
        pl.col("rank") <= top
    )
    everyone = known.participants.select(known="participant").join(ranked, on="known", how="left")
    confident = (pl.col("confidence") >= min_confidence) & (pl.col("rank") == 1)
    return everyone.sort("known", "rank").select(
        "known",
        "rank",
        "candidate",
        # The calibration rests on some hundreds of trials, which cannot vouch for more.
        pl.col("confidence").clip(0, 0.999).round(4),
        "evidence",
        decision=pl.when(confident).then(pl.lit("match")).otherwise(pl.lit("no match")),
    )


def _summary(
    matches: pl.DataFrame, known: Cohort, release: Cohort, min_confidence: float
) -> Iterator[Estimate]:
    best = matches.unique("known", keep="first", maintain_order=True)
    row = partial(Estimate, SECTION, study=known.name, target=release.name, n_participants=best.height)
    matched = best.filter(decision="match")
    note = f"The first candidate has a confidence of at least {min_confidence:g}."
    yield row("matched_share", *wilson_interval(matched.height, best.height), note=note)
    for evidence in ("same period", "other period"):
        count = matched.filter(evidence=evidence).height
        yield row("matched_share", *wilson_interval(count, best.height), variant=evidence.replace(" ", "_"))
    confidence = mean_interval(best["confidence"].fill_null(0).to_numpy(), bounds=(0, 1))
    yield row("expected_top1_accuracy", *confidence, note="The mean confidence of the first candidates.")
    shared = best.join(release.participants, left_on="known", right_on="participant", how="semi").height
    yield row(
        "shared_identifiers", shared, note="Identifiers that occur in both. The attack does not use them."
    )
