"""From estimates to the one tidy table: size threshold, verdicts and control of false discoveries."""

import math
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import polars as pl

from wearaudit.stats._estimates import KEYS, Band, Estimate, Interval, verdict_of
from wearaudit.stats._limits import t_test

FALSE_DISCOVERY_RATE = 0.05
# The test of a row that does not say how many people it rests on.
_USUAL_PARTICIPANTS = 30

SCHEMA = pl.Schema(
    {key: pl.Int64() if key == "days" else pl.String() for key in KEYS}
    | {name: pl.Float64() for name in ("position", "value", "low", "high")}
    | {"n_participants": pl.Int64(), "verdict": pl.String(), "finding": pl.Boolean()}
    | {name: pl.Float64() for name in ("band_low", "band_high", "p_value")}
    | {"note": pl.String()}
)
_keys_of = attrgetter(*KEYS)


def too_few(min_group: int) -> str:
    """Return the note on a value that rests on too few people."""
    return f"Fewer than {min_group} participants."


def tabulate(estimates: Iterable[Estimate], *, min_group: int = 5) -> pl.DataFrame:
    """Return the table of estimates, with a verdict on each row that has an accepted band.

    A row that rests on fewer than `min_group` participants loses its value. A finding is an `outside`
    verdict that survives the Benjamini-Hochberg procedure over every row that could have been one.
    An interval's end is null where it is unbounded.

    Examples
    --------
    >>> from wearaudit.stats import RATIO_BAND
    >>> row = Estimate("bias.historical", "ratio", 0.4, 0.3, 0.5, n_participants=80, band=RATIO_BAND)
    >>> tabulate([row]).select("verdict", "finding").row(0)
    ('outside', True)
    """
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for estimate in estimates:
        if (keys := _keys_of(estimate)) in rows:
            named = {key: value for key, value in zip(KEYS, keys, strict=True) if value}
            raise RuntimeError(f"Two estimates share the keys {named}.")
        rows[keys] = _judged(estimate, min_group)
    tested = [row for row in rows.values() if row.get("verdict") not in (None, "undefined")]
    if any(row["verdict"] == "outside" for row in tested):
        # This import takes longer than the rest of a small audit, and most have nothing to confirm.
        from scipy.stats import false_discovery_control

        for row, adjusted in zip(
            tested, false_discovery_control([row["p_value"] for row in tested]), strict=True
        ):
            row["finding"] = row["verdict"] == "outside" and bool(adjusted <= FALSE_DISCOVERY_RATE)
    columns = {name: [keys[at] for keys in rows] for at, name in enumerate(KEYS)}
    columns |= {name: [row.get(name) for row in rows.values()] for name in SCHEMA if name not in KEYS}
    return pl.DataFrame(columns, SCHEMA)


def _judged(row: Estimate, min_group: int) -> dict[str, Any]:
    """Return what the table shows of an estimate besides its keys."""
    band, n_participants = row.band or Band(None, None), row.n_participants
    value, low, high, p_value = (
        float(number) if number is not None and math.isfinite(number) else None
        for number in (row.value, row.low, row.high, row.p_value)
    )
    shown = {"position": row.position, "n_participants": n_participants, "finding": False}
    shown |= {"band_low": band.low, "band_high": band.high}
    small = n_participants is not None and n_participants < min_group
    if value is None or small:
        # The note on a value that is withheld may tell what it was.
        reason = row.note if value is None else None
        usual = too_few(min_group) if small else "Undefined on this data."
        return shown | {"verdict": "undefined", "note": reason or usual}
    interval, verdict = Interval(value, low, high), None
    if band.low is not None or band.high is not None:
        verdict = verdict_of(interval, band)
        if p_value is None:
            p_value = t_test(
                interval, band, _USUAL_PARTICIPANTS if n_participants is None else n_participants
            )
    return shown | interval._asdict() | {"verdict": verdict, "p_value": p_value, "note": row.note}
