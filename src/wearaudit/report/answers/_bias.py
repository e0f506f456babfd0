"""Whom do the data and the model fail: first what the model adds, and then the gaps in the data."""

from collections.abc import Sequence
from operator import itemgetter

from wearaudit.catalogue import SUBGROUP
from wearaudit.groups import UNKNOWN
from wearaudit.report._declarations import matching
from wearaudit.report._findings import harm, is_crossed
from wearaudit.report._lookup import Record, is_headline, is_judged, metric_of, section_of, status_of
from wearaudit.report._wording import key_text, label, listed, measured, number
from wearaudit.report.answers._evidence import OUTSIDE, Evidence, Reply, joined, level_of
from wearaudit.report.answers._performance import MEND_IT, is_unproven

CENTRAL = ("bias.historical", "bias.aggregation", "bias.predictions")
ADVICE: dict[str, str] = {}

_CHANCE = "but among so many tests chance could explain them"
_GUESSING = (
    "The model is not shown to work, so a lack of gaps in its errors says nothing: one that only guesses "
    "treats everyone alike."
)
_NOISE = "The model is not shown to work, so its gaps may be noise."
_WORDS = {
    "model": {
        "confirmed": "The model adds gaps by {}.",
        "unconfirmed": f"There are signs that the model adds gaps by {{}}, {_CHANCE}.",
        "inconclusive": "No gap was detected in the model's errors, but the intervals are too wide to rule "
        "one out by {}.",
        "within": "No gap was detected in the model's errors by {}.",
    },
    "data": {
        "confirmed": "The data themselves have gaps by {}.",
        "unconfirmed": f"There are signs of gaps in the data by {{}}, {_CHANCE}.",
    },
    "either": {
        "confirmed": "Predictions differ by {}, which may only mirror the true outcomes.",
        "unconfirmed": f"There are signs of gaps in the predictions by {{}}, {_CHANCE}.",
        "inconclusive": "No gap was detected in the predictions, but the intervals are too wide to rule one "
        "out by {}.",
        "within": "No gap was detected in the predictions by {}.",
    },
}


def decides(row: Record) -> bool:
    """Return whether a row compares groups as they are."""
    is_counted = is_judged(row) and is_headline(row) and section_of(row["section"]).weight > 0
    return is_counted and (row["attribute"] is not None or row["finding"])


def speak(evidence: Evidence) -> Reply:
    """Word each origin of gaps apart. With no model measured and nothing found, there is no answer."""
    sentences: list[str] = []
    quoted: list[Record] = []
    unproven = is_unproven(evidence)
    told: set[tuple[str | None, str]] = set()
    for origin, words in _WORDS.items():
        own = [row for row in evidence.deciding if metric_of(row).origin == origin]
        own = [row for row in own if origin != "either" or (row["attribute"], status_of(row)) not in told]
        level, worst = level_of(own)
        if level not in OUTSIDE and level in words and not sentences and unproven:
            sentences.append(_GUESSING)
        elif level in OUTSIDE or (level in words and not sentences):
            sentences.append(words[level].format(_attributes(worst) + _places(worst, evidence, level)))
        # The largest of many ratios is quoted only once the model is known to add gaps.
        if (origin, level) == ("model", "confirmed"):
            widening = _widening(evidence)
            sentences.append(widening.sentence)
            quoted += widening.quoted
        if level in OUTSIDE:
            told |= {(row["attribute"], status) for row in worst for status in (level, "unconfirmed")}
    if not sentences:
        measures = listed((key_text(row, "metric") for row in evidence.deciding), 3)
        return Reply("", f"Only the data could be compared ({measures}), and nothing stood out there.")
    if all(metric_of(row).origin == "data" for row in evidence.deciding):
        return Reply(joined(*sentences), "No model could be compared between groups.")
    if unproven:
        warning = "" if _GUESSING in sentences else _NOISE
        return Reply(joined(warning, *sentences), "", quoted, MEND_IT, is_open=True)
    return Reply(joined(*sentences), "", quoted)


def _widening(evidence: Evidence) -> Reply:
    """Tell of the surest widening of a gap: an amplification beyond its range, and away from parity."""
    which = itemgetter("study", "task", "attribute", "group", "reference")
    facts = matching(evidence.rows, {"metric": "base_rate_ratio", "condition": "data"})
    true = {which(row): row["value"] for row in facts}
    widened = [
        row
        for row in evidence.deciding
        if row["metric"] == "amplification_ratio" and row["low"] and row["high"] and row["group"] != UNKNOWN
        if (before := true.get(which(row))) and not row["band_low"] <= row["value"] <= row["band_high"]
        if (row["high"] < 1 if before < 1 else row["low"] > 1)
    ]
    if not widened:
        return Reply("")
    row = max(widened, key=lambda row: (row["finding"], max(row["low"], 1 / row["high"])))
    before = true[which(row)]
    place = f" in {key_text(row, 'study')}" if len(evidence.inputs) > 1 else ""
    model = f" ({names})" if (names := label(row, ["model", "variant"])) else ""
    doubt = "" if row["finding"] else ", which is not confirmed to be outside the accepted range"
    sentence = (
        f"One model{model} widens the gap by {key_text(row, 'attribute')}{place}, from a ratio of "
        f"{number(before)} in the data to {number(before * row['value'])}: an amplification ratio of "
        f"{measured(row, spelled=True)}{doubt}."
    )
    return Reply(sentence, "", [row])


def _places(rows: Sequence[Record], evidence: Evidence, level: str) -> str:
    studies = listed((key_text(row, "study") for row in rows if row["study"]), 4)
    return f" (in {studies})" if studies and len(evidence.inputs) > 1 and level in OUTSIDE else ""


def _attributes(rows: Sequence[Record]) -> str:
    plain = sorted(
        [row for row in rows if not is_crossed(row) and row["attribute"] != SUBGROUP] or rows,
        key=harm,
        reverse=True,
    )
    return listed((key_text(row, "attribute") or key_text(row, "metric") for row in plain), 4)
