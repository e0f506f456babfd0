"""Seeking known recordings in a release: ranked candidates, each with the probability that it is right."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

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
from wearaudit.privacy.release._confidence import confidences
from wearaudit.privacy.release._noise import recorded_noise
from wearaudit.privacy.release._noisy_days import NoisyDays, noisy_days_evidence
from wearaudit.privacy.release._other_days import other_days_evidence
from wearaudit.privacy.release._same_days import SameDays, same_days_evidence, window_lengths
from wearaudit.stats import Estimate, Row, Skipped, mean_interval, wilson_interval

SECTION = "privacy.link"

_FEWEST_RECORDS = 3
# Past this many known people times released days, days are slid by their daily values alone.
_FINE_SLIDING = 1_000_000
_NOTABLE_RATIO, _DECISIVE_RATIO = 30, 1e6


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
    pairs = _pairs(searches, habits, sought, _records(release, signals, config), presence)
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
    pairs = _pairs(searches, None, sought, _records(release, signals, config), presence)
    ranked = pairs.sort("known", "confidence", "candidate", descending=[False, True, False])
    return ranked.unique("known", keep="first", maintain_order=True).select(
        "known", "candidate", "confidence"
    )


def _same_period_searches(
    known: Cohort, release: Cohort, signals: Signals, sample: pl.Series, config: Config
) -> tuple[pl.Series, Sequence[SameDays | NoisyDays]]:
    """Return the known people who have days, and the evidence that those days are in the release."""
    if known.manifest.n_participants * release.manifest.n_days > _FINE_SLIDING:
        signals = Signals({}, signals.daily)
    read = partial(read_pieces, signals=signals, rules=config.wear, described="none")
    if not (pieces := list(read(known))):
        return pl.Series(dtype=pl.String), []
    sought = concatenate(pieces)
    if not signals.intraday and (noise := recorded_noise(release, signals.daily)):
        return sought.participants, noisy_days_evidence(known, release, signals.daily, noise)
    scale = read_sample(release, signals, sample, config, described="none")
    short, *long = window_lengths(sought, scale)
    slide = partial(same_days_evidence, sought, sample=scale, n_days=release.manifest.n_days)
    searches: list[SameDays | NoisyDays] = [slide(read(release), length=short)]
    if not _is_decisive(searches):
        searches += noisy_days_evidence(known, release, signals.daily, None)
    # Long windows need neither weekdays that were kept nor noise of a usual kind.
    if long and not _is_decisive(searches):
        searches.append(slide(read(release), length=long[0]))
    return sought.participants, searches


def _is_decisive(searches: Sequence[SameDays | NoisyDays]) -> bool:
    """Tell whether those who are found at all are found beyond doubt, so that no other search is needed."""
    for search in searches:
        best = search.totals().max(axis=1)
        if (best > _DECISIVE_RATIO).sum() > 0.9 * max((best > _NOTABLE_RATIO).sum(), 0.4 * len(best)):
            return True
    return False


def _records(release: Cohort, signals: Signals, config: Config) -> pl.Series:
    pieces = read_pieces(release, Signals({}, signals.daily), config.wear, described="none")
    return pl.concat(piece.participants for piece in pieces)


def _pairs(
    searches: Sequence[SameDays | NoisyDays],
    habits: tuple[pl.DataFrame, Floats] | None,
    sought: pl.Series,
    records: pl.Series,
    presence: float,
) -> pl.DataFrame:
    """Return each `known` person and `candidate` that has a `confidence`."""
    if habits is None:
        listed = pl.concat(search.listed for search in searches).unique()
        habits = listed.with_columns(other=0.0), np.ones(len(sought))
    pairs = confidences(searches, *habits, presence=presence, n_records=len(records))
    return pairs.with_columns(
        known=sought.gather(pairs["participant"]), candidate=records.gather(pairs["record"])
    )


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
