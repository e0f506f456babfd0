"""Measurement bias: groups that wear other devices, wear them less, or lose more of their data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from wearaudit.bias._study import ATTRIBUTES_REMEDY, Gap, Study
from wearaudit.bias._wear import WearSummary, main_signal
from wearaudit.bias.metrics import Claim
from wearaudit.bias.sources._devices import device_rows
from wearaudit.bias.sources._historical import mean_steps
from wearaudit.cohort import is_device
from wearaudit.features import WEAR_SIGNALS
from wearaudit.stats import Row, Skipped

SECTION = "bias.measurement"


def measurement(study: Study, wear: WearSummary) -> Iterator[Row]:
    """Yield wear, missingness and exclusions by group, and the mix of devices where it is known."""
    if not study.cohort.daily_signals:
        yield Skipped(
            SECTION, "The study has no signals, so wear is unknown.", "Add a daily or intraday table."
        )
    for gap, keys in _gaps(study, wear):
        yield from study.gap_rows(SECTION, gap, study.groupings, **keys)
    if "steps" in wear.totals.columns:
        claim = Claim("fact", "Through the device or through who wears it, recorded steps are higher")
        devices = [grouping for grouping in study.groupings if is_device(grouping.attribute)]
        yield from study.gap_rows(
            SECTION, mean_steps(study, wear, claim), devices, overall=False, signal="steps"
        )
    if study.personal:
        yield from device_rows(study, wear.sources, SECTION)
    else:
        yield Skipped(
            SECTION, "No attribute divides the people, so wear cannot be compared.", ATTRIBUTES_REMEDY
        )


def _gaps(study: Study, wear: WearSummary) -> Iterator[tuple[Gap, dict[str, Any]]]:
    totals, ones = wear.totals, np.ones(wear.totals.height)
    if signal := main_signal(study.cohort.daily_signals):
        share = study.mean(totals["worn"], totals["span"], "share")
        claim = Claim("better", "More of the days meet the wear rule")
        yield Gap("valid_day_share", share, "difference", claim), {"signal": signal}
        claim = Claim("better", "There are more valid days a person")
        yield (
            Gap("valid_days", study.mean(totals["worn"], ones, "positive"), "ratio", claim),
            {"signal": signal},
        )
    for signal in wear.hours.columns:
        hours = study.mean(wear.hours[signal], wear.hour_days[signal], "positive")
        claim = Claim("better", f"More hours of the day have a reading of {signal}")
        yield Gap("wear_hours", hours, "ratio", claim), {"signal": signal}
    if "nonwear_minutes" in totals.columns:
        share = study.mean(
            totals["nonwear_minutes"], totals["wear_minutes"] + totals["nonwear_minutes"], "share"
        )
        claim = Claim("worse", "The device is off for more of the recording")
        yield Gap("nonwear_share", share, "difference", claim), {}
    for signals in _missing_together(wear.present.drop(WEAR_SIGNALS, strict=False)):
        share = study.mean(totals["span"] - wear.present[signals[0]], totals["span"], "share")
        claim = Claim("worse", f"More of the days lack {', '.join(signals)}")
        yield Gap("missing_share", share, "difference", claim), {"signal": signals[0]}
    if study.task and totals["windows"].sum():
        claim = Claim("worse", "Too few worn days keep more people out of the model")
        share = study.mean(totals["windows"] == 0, ones, "share")
        yield Gap("excluded_people", share, "difference", claim), {"task": study.task.name}


def _missing_together(present: pl.DataFrame) -> list[list[str]]:
    """Group the signals that each person lacks equally often, so that one gap is not found many times."""
    alike: dict[bytes, list[str]] = {}
    first = main_signal(present.columns)
    for signal in sorted(present.columns, key=lambda name: name != first):
        alike.setdefault(present[signal].to_numpy().tobytes(), []).append(signal)
    return list(alike.values())
