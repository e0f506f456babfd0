"""How well a model works, and whether for the right reason, with the participant as the unit."""

from wearaudit.performance._calibration import calibration_curve, calibration_ratio, net_benefit
from wearaudit.performance._details import agreement_rows, curve_rows, sample_size_rows
from wearaudit.performance._rows import (
    AUROC_BAND,
    OVERALL,
    R2_BAND,
    SHORTCUTS,
    Standards,
    discrimination,
    leaked_row,
    performance_rows,
    shortcut_rows,
    summary_rows,
)
from wearaudit.performance._scored import Scored, count_participants
from wearaudit.performance._shortcuts import as_measurement, default_adjust
from wearaudit.performance._strata import StratumRanks

__all__ = [
    "AUROC_BAND",
    "OVERALL",
    "R2_BAND",
    "SHORTCUTS",
    "Scored",
    "Standards",
    "StratumRanks",
    "agreement_rows",
    "as_measurement",
    "calibration_curve",
    "calibration_ratio",
    "count_participants",
    "curve_rows",
    "default_adjust",
    "discrimination",
    "leaked_row",
    "net_benefit",
    "performance_rows",
    "sample_size_rows",
    "shortcut_rows",
    "summary_rows",
]
