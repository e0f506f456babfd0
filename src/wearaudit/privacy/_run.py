"""The privacy audit of one study."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from wearaudit.cohort import Cohort, GroupedCohort, grouped
from wearaudit.config import Config
from wearaudit.execution import Runner
from wearaudit.models import NEURAL_REMEDY, has_torch
from wearaudit.privacy import release
from wearaudit.privacy._breakdowns import group_rows, open_set_rows, time_gap_rows
from wearaudit.privacy._gallery_size import gallery_size_rows
from wearaudit.privacy._inference import inference_rows
from wearaudit.privacy._obstacle import FEWEST_PARTICIPANTS, obstacle
from wearaudit.privacy._other_participants import OtherParticipants, among_all
from wearaudit.privacy._other_period import FoldProbes, FoldTask, attack_fold, other_period_outcome
from wearaudit.privacy._outcome import RISK, AttackOutcome, risk_rows
from wearaudit.privacy._same_period import attack_same_period
from wearaudit.privacy._thesis import thesis_rows
from wearaudit.privacy.attack import (
    COMBINED,
    DAILY,
    Attacker,
    Recordings,
    Signals,
    checked_attackers,
    n_folds,
    read_sample,
    sample_of,
    signals_of,
)
from wearaudit.stats import Row, Skipped, sample_note, sample_participants

# With more signals than this, a single daily one shows its best attacker alone.
_FEW_SIGNALS = 4


def run(
    cohort: Cohort, config: Config, runner: Runner, *, attackers: Iterable[Attacker] = ()
) -> Iterator[Row]:
    """Yield every row of the privacy audit: the risks, and then what would lower them."""
    attackers = checked_attackers(attackers)
    if skipped := obstacle(cohort, config):
        yield skipped
        return
    cohort = grouped(cohort, config, runner)
    # Trials of defences copy the readings, which is best done before PyTorch takes its share of memory.
    releasing = list(release.run(cohort, config, runner, attackers))
    yield from risks(cohort, config, runner, attackers)
    yield from releasing


def risks(
    cohort: Cohort, config: Config, runner: Runner, attackers: Sequence[Attacker] = ()
) -> Iterator[Row]:
    """Yield the risks of releasing a cohort as it is."""
    cohort = grouped(cohort, config, runner)
    for row in (*_attacks(cohort, config, runner, attackers), *thesis_rows(cohort, config)):
        yield replace(row, study=cohort.name)


def _attacks(
    cohort: GroupedCohort, config: Config, runner: Runner, attackers: Sequence[Attacker]
) -> Iterator[Row]:
    settings, signals = config.privacy, signals_of(cohort)
    sample = sample_of(cohort, signals, config)
    recordings = read_sample(cohort, signals, sample, config, runner)
    everything = signals.sets[-1]
    participants = {
        signal: recordings.participants_with(signal, settings.min_days) for signal in signals.sets
    }
    sought = {signal: found for signal, found in participants.items() if found.len() >= FEWEST_PARTICIPANTS}
    if thin := [signal for signal in participants if signal not in sought]:
        names = ", ".join(thin)
        reason = f"Fewer than {FEWEST_PARTICIPANTS} people have {settings.min_days} valid days of {names}"
        yield Skipped(RISK, f"{reason}, so another period was not tried.", "Lower privacy.min_days.")
    if settings.siamese and not has_torch():
        yield Skipped(
            RISK, "The Siamese attacker needs PyTorch, so the risk may be understated.", NEURAL_REMEDY
        )

    sampled = sample.len() < cohort.manifest.n_participants
    others, searches = _other_periods(recordings, sought, signals, config, runner, attackers, sampled)
    present = [
        signal
        for signal in signals.sets
        if recordings.participants_with(signal, 1).len() >= FEWEST_PARTICIPANTS
    ]
    slide = partial(attack_same_period, recordings=recordings, config=config)
    slides = dict(zip(present, runner.map(slide, present, title="Sliding known days"), strict=True))
    same_period = {signal: outcome for signal, (outcome, _) in slides.items()}
    gallery = sample_participants(cohort.participants["participant"], settings.max_gallery, seed=config.seed)
    rest = gallery.filter(~gallery.is_in(sample.implode()))
    if rest.len() and everything in same_period:
        outside_sample = OtherParticipants(signals, config, searches, slides[everything][1])
        rivals = runner.map(
            outside_sample.rivals, cohort.subset(rest).joined_buckets, title="Searching the whole release"
        )
        same_period[everything] = among_all(same_period[everything], [same for _, same in rivals])
        if everything in others:
            others[everything] = among_all(others[everything], [other for other, _ in rivals])

    caveat = sample_note(sample.len(), cohort.manifest.n_participants)
    # All signals together come first, as the headline.
    for outcome in sorted(
        (*others.values(), *same_period.values()), key=lambda found: found.signal != everything
    ):
        yield from risk_rows(outcome, accepted_excess=settings.accepted_excess, caveat=caveat)
        if outcome.lengths and (outcome.signal in signals.intraday or outcome.signal == everything):
            yield from time_gap_rows(outcome, config)
            yield from gallery_size_rows(outcome)
            yield from open_set_rows(outcome, settings.false_match_rate)
            yield from group_rows(outcome, cohort)
    if everything in present:
        yield from inference_rows(everything, recordings, cohort, config, runner)


def _other_periods(
    recordings: Recordings,
    sought: dict[str, pl.Series],
    signals: Signals,
    config: Config,
    runner: Runner,
    attackers: Sequence[Attacker],
    sampled: bool,
) -> tuple[dict[str, AttackOutcome], list[FoldProbes]]:
    epochs = config.privacy.siamese_epochs if config.privacy.siamese and has_torch() else 0
    tasks = []
    for signal, participants in sought.items():
        rich = signal in (*signals.intraday, DAILY, COMBINED)
        rivals, keep = rich or len(signals.sets) <= _FEW_SIGNALS, sampled and signal == signals.sets[-1]
        tasks += [
            FoldTask(signal, fold, epochs * rich, rivals, keep) for fold in range(n_folds(participants.len()))
        ]
    # The slowest come first, so that no worker is left alone at the end.
    tasks.sort(key=lambda task: (task.signal != COMBINED, not task.epochs))
    attack = partial(attack_fold, recordings=recordings, config=config, attackers=attackers)
    results = runner.map(attack, tasks, title="Attacking")
    outcomes = {
        signal: other_period_outcome(
            signal,
            participants,
            [result for task, result in zip(tasks, results, strict=True) if task.signal == signal],
        )
        for signal, participants in sought.items()
    }
    return outcomes, [result.search for result in results if result.search]
