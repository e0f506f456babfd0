"""Seeking known recordings in a release: ranked candidates, each with the probability that it is right."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from scipy.special import logsumexp

from wearaudit.cohort import Cohort
from wearaudit.config import Config
from wearaudit.errors import InputError
from wearaudit.privacy.attack import (
    Described,
    Recordings,
    Signals,
    concatenate,
    fit_attacker,
    read_recordings,
    read_sample,
    sample_of,
    score_blocks,
    signals_of,
    without_wear_rules,
)
from wearaudit.privacy.release._other_days import Calibration
from wearaudit.privacy.release._same_days import BLURS, same_days_evidence
from wearaudit.stats import Estimate, Floats, Row, Skipped, mean_interval, wilson_interval

SECTION = "privacy.link"

_FEWEST_RECORDS = 3
# Past this many known people times released days, days are slid by their daily values alone.
_FINE_SLIDING = 1_000_000
_LARGEST_LOG_RATIO = 50


def find_candidates(
    known: Cohort, release: Cohort, config: Config, *, top: int, min_confidence: float, presence: float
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
    if sample.n_people < _FEWEST_RECORDS:
        raise InputError(
            f"{sample.n_people} released people have the known signals. Ranking needs {_FEWEST_RECORDS}."
        )
    fine = known.manifest.n_participants * release.manifest.n_days <= _FINE_SLIDING
    slid = signals if fine else Signals({}, signals.daily)
    if not (pieces := list(_buckets(known, slid, config, "none"))):
        raise InputError("No known recording has a day of the signals in the release.")
    sought = concatenate(pieces)
    records = pl.concat(
        piece.people for piece in _buckets(release, Signals({}, signals.daily), config, "none")
    )
    scales = read_sample(release, slid, sample.people, config, described="none")
    owner, winner, ratio = same_days_evidence(
        sought, _buckets(release, slid, config, "none"), scales, release.manifest.n_days
    )
    wanted = pl.DataFrame({"person": owner, "record": winner})

    rows: list[Row] = []
    rehearsed = sample.only(signals.sets[-1], min_days=2)
    if calibration := Calibration.rehearse(rehearsed, config.seed):
        other, other_total = _other_days(known, release, signals, config, rehearsed, calibration, wanted, top)
    else:
        other, other_total = wanted.unique().with_columns(other=0.0), np.ones(sought.n_people)
        reason = "Too few released people have two days to calibrate a match across periods."
        rows.append(Skipped(SECTION, reason, "Link against a larger release.", release.name))

    same_totals = [np.bincount(owner, column) + blur for column, blur in zip(ratio.T, BLURS, strict=True)]
    shares, total = _situations(np.column_stack([*same_totals, other_total]), presence)
    same = wanted.with_columns(same=ratio @ shares[:-1]).group_by("person", "record").sum()
    pairs = other.join(same, on=["person", "record"], how="left").fill_null(0)
    by_same, by_other = pairs["same"], shares[-1] * pairs["other"]
    pairs = pairs.select(
        known=sought.people.gather(pairs["person"]),
        candidate=records.gather(pairs["record"]),
        confidence=(by_same + by_other) / pl.Series(total).gather(pairs["person"]),
        evidence=pl.when(by_same > by_other).then(pl.lit("same period")).otherwise(pl.lit("other period")),
    )
    matches = _ranked(pairs, known, top, min_confidence)
    return matches, [*_summary(matches, known, release, min_confidence), *rows]


def _buckets(cohort: Cohort, signals: Signals, config: Config, described: Described) -> Iterator[Recordings]:
    for bucket in cohort.buckets:
        recordings = read_recordings(bucket, signals, config.wear, described=described)
        if recordings.n_people:
            yield recordings


def _other_days(
    known: Cohort,
    release: Cohort,
    signals: Signals,
    config: Config,
    sample: Recordings,
    calibration: Calibration,
    wanted: pl.DataFrame,
    top: int,
) -> tuple[pl.DataFrame, Floats]:
    """Return the likelihood ratio of each person's best records and of `wanted` pairs, and each one's sum."""
    attacker = fit_attacker(sample, seed=config.seed)
    templates = np.vstack([attacker.templates(piece) for piece in _buckets(release, signals, config, "all")])
    pairs, totals, first = [], [], 0
    for piece in _buckets(known, signals, config, "all"):
        n_days = np.bincount(piece.person)
        for rows, scores in score_blocks(attacker.probes(piece), templates):
            logs = calibration.log_ratios(scores, n_days[rows])
            logs -= np.maximum(logs.max(axis=1, keepdims=True) - _LARGEST_LOG_RATIO, 0) + np.log(
                len(templates)
            )
            chosen = np.zeros(logs.shape, bool)
            best = np.argpartition(-scores, min(top, len(templates)) - 1, axis=1)[:, :top]
            np.put_along_axis(chosen, best, True, axis=1)
            here = wanted.filter(pl.col("person").is_between(first, first + len(logs) - 1))
            chosen[here["person"].to_numpy() - first, here["record"].to_numpy()] = True
            person, record = np.nonzero(chosen)
            pairs.append(
                pl.DataFrame({"person": first + person, "record": record, "other": np.exp(logs[chosen])})
            )
            totals.append(np.exp(logsumexp(logs, axis=1)))
            first += len(logs)
    return pl.concat(pairs), np.concatenate(totals)


def _situations(ratios: Floats, presence: float) -> tuple[Floats, Floats]:
    """Estimate, by EM, the shares of known people released at each blur and from another period.

    Also return each person's likelihood. The share who are present at all is given, since a weak attacker
    cannot tell absent people from those that it misses.
    """
    # Two imaginary people, one from each period, steady the estimate when few are known.
    prior = np.append(np.full(len(BLURS), 1 / len(BLURS)), 1)
    counts = prior
    for _ in range(200):
        shares = presence * counts / counts.sum()
        total = ratios @ shares + 1 - presence
        counts = prior + shares * (ratios / total[:, None]).sum(axis=0)
    return shares, total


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
