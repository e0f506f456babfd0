"""What a cohort holds, and which audits it supports."""

import re
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, Unpack

import numpy as np
import polars as pl

from wearaudit.api._account import at_most, listing, whole_account, wrapped
from wearaudit.api._read import ReadingOptions, read
from wearaudit.cohort import SIGNALS, Bucket, FileAccount
from wearaudit.config import ConfigLike, WearRules, load_config
from wearaudit.execution import Runner
from wearaudit.features import valid_days
from wearaudit.report import for_terminal
from wearaudit.stats import Skipped

_QUESTIONS = ("bias", "transfer", "privacy")
_LISTED = 30


@dataclass(frozen=True, repr=False)
class Inspection:
    """A cohort at a glance. It prints as text.

    Attributes
    ----------
    facts
        Its name, counts, attributes, tasks, identifier columns, drops and notes.
    signals
        For each `signal`: the `n_participants` and `n_days` with a value, the `n_valid_days` that meet its
        wear rule, and the `seconds` between readings if it is intraday.
    audits
        For each question, why it cannot run, or None if it can.
    account
        What became of each file, column and row. The names of files may name participants.
    """

    facts: dict[str, Any]
    signals: pl.DataFrame
    audits: dict[str, Skipped | None]
    account: tuple[FileAccount, ...] = ()

    def __repr__(self) -> str:
        return self.text()

    def text(self, *, full: bool = False, files: bool = True) -> str:
        """Return it all in words. A list is cut at 30 items unless `full`, and `files` adds the account."""
        facts, limit = self.facts, None if full else _LISTED
        title = f"{facts['name']}{' (simulated)' if facts['simulated'] else ''}"
        days = f"{facts['n_days']:,} days{'' if facts['calendar'] else ' (no calendar)'}"
        identifiers = [f"{column}: {reason}" for column, reason in facts["identifiers"].items()]
        dropped = sorted(facts["dropped"].items(), key=lambda item: -item[1])
        blocks = {
            "Attributes": wrapped(listing(facts["attributes"], limit)),
            "Labels": wrapped(listing(facts["tasks"], limit)),
            "Signals": self._signal_lines(limit),
            "Files": list(whole_account(self.account, limit)) if files else [],
            "Identifier columns, whose values were not kept": at_most(identifiers, limit, "columns"),
            "Dropped or repaired": at_most([f"{n:>9,}  {reason}" for reason, n in dropped], limit, "reasons"),
            "Notes": at_most(facts["notes"], limit, "notes"),
            "Audits": [f"{question}: {self._outlook(question)}" for question in self.audits],
        }
        lines = [f"{title}: {facts['n_participants']:,} participants, {days}"]
        for heading, block in blocks.items():
            if any(block):
                lines += ["", heading, *(f"  {line}".rstrip() for line in block)]
        if not full and any(re.search(r" and [\d,]+ more", line) for line in lines):
            lines += ["", "Long lists are cut short. `wearaudit inspect --full` gives them whole."]
        return "\n".join(map(for_terminal, lines))

    def _outlook(self, question: str) -> str:
        if why := self.audits[question]:
            return f"cannot run. {why.reason} {why.remedy or ''}"
        if question == "bias" and not self.facts["attributes"]:
            return "can run in part: there is no attribute to compare groups by"
        if question == "transfer" and not self.facts["tasks"]:
            return "can run in part: there is no label, so name an outcome with --task"
        return "can run"

    def _signal_lines(self, limit: int | None) -> list[str]:
        # The signals that audits use come first, so that a long list does not cut them off.
        rows = sorted(self.signals.rows(), key=lambda row: row[0] not in SIGNALS)
        width = max((len(row[0]) for row in rows[:limit]), default=0)
        lines = [
            f"{signal:<{width}} {n_seen:>8,} {days:>11,} {valid:>11,}  {f'every {gap} s' if gap else 'daily'}"
            for signal, n_seen, days, valid, gap in rows
        ]
        heading = f"{'':<{width}} {'people':>8} {'days':>11} {'worn days':>11}"
        return lines and [heading, *at_most(lines, limit, "signals")]


def inspect(cohort: Any, *, config: ConfigLike = None, **reading: Unpack[ReadingOptions]) -> Inspection:
    """Count a cohort's people, days, signals and wear, and say what was dropped and which audits can run.

    Parameters
    ----------
    cohort
        A `Cohort`, a stored cohort, or anything that `read` takes.
    config
        Settings, for the wear rules.
    reading
        The options of `read`, for a study's own files.

    Examples
    --------
    >>> import wearaudit
    >>> wearaudit.inspect(wearaudit.simulate(participants=8, days=5)).facts["n_participants"]
    8
    """
    settings = load_config(config)
    study = read(cohort, **reading)
    counts = pl.concat(
        Runner().map(partial(_count, rules=settings.wear), study.joined_buckets, title="Counting")
    )
    seconds = pl.col("signal").replace_strict(study.intraday_signals, default=None, return_dtype=pl.Int64)
    return Inspection(
        study.describe(),
        counts.group_by("signal", maintain_order=True).sum().with_columns(seconds=seconds),
        {
            question: import_module(f"wearaudit.{question}").obstacle(study, settings)
            for question in _QUESTIONS
        },
        study.account,
    )


def _count(bucket: Bucket, rules: WearRules) -> pl.DataFrame:
    daily, signals = bucket.daily(), list(bucket.manifest.daily_signals)
    n_days = n_participants = np.zeros(len(signals), np.int64)
    if signals and daily.height:
        recorded = ~np.isnan(daily[signals].to_numpy())
        first_rows = np.flatnonzero(daily["participant"].is_first_distinct())
        n_days, n_participants = (
            recorded.sum(axis=0),
            np.logical_or.reduceat(recorded, first_rows).sum(axis=0),
        )
    # Each wear rule reads the bucket again, and an unknown daily signal has no rule.
    ruled = SIGNALS.keys() | bucket.manifest.intraday_signals.keys()
    n_valid_days = [
        valid_days(bucket, signal, rules).height if signal in ruled else int(n)
        for signal, n in zip(signals, n_days, strict=True)
    ]
    counts = {"n_participants": n_participants, "n_days": n_days, "n_valid_days": n_valid_days}
    return pl.DataFrame(
        {"signal": signals, **counts}, {"signal": pl.String, **dict.fromkeys(counts, pl.Int64)}
    )
