"""The numbered findings, and their order.

One gap shows in many rows: as a ratio and a difference, for each model and group. A finding therefore
gathers the confirmed rows of one analysis that concern one attribute, threat or pair of studies.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, NamedTuple

from wearaudit.catalogue import SAME_PERIOD, find_metric, question_of
from wearaudit.groups import ADJUSTED, UNKNOWN, usual_attribute
from wearaudit.report._inputs import is_synthetic
from wearaudit.report._lookup import (
    Record,
    condition_of,
    is_baseline,
    is_confirmed,
    is_headline,
    keys_of,
    metric_of,
    section_of,
)
from wearaudit.report._wording import (
    MAX_SENTENCE,
    capital,
    clip,
    key_text,
    label,
    listed,
    measured,
    number,
    participants,
    span,
    value_of,
)
from wearaudit.stats import KEYS

_SIDE_EXPERIMENT = 0.4
_SECONDARY = 0.7
# Each place taken lowers the claim of other findings on the same attribute.
_REPEAT = 0.7


class FindingKind(NamedTuple):
    """A heading under which findings stand, and what it means."""

    heading: str
    meaning: str


FLAW = FindingKind("Whether the model works", "These undermine everything else that is said of the model.")
MODEL = FindingKind("What the model adds", "A perfect model would not show these.")
PRIVACY = FindingKind("Risks to participants", "These concern sharing the data or the model.")
DATA = FindingKind(
    "In the data, or mirrored from them",
    "A perfect model could show these too, so they do not by themselves show a fault in the model.",
)
KINDS = (FLAW, MODEL, PRIVACY, DATA)


@dataclass(frozen=True)
class Finding:
    """Confirmed rows that tell one story, in plain text.

    Attributes
    ----------
    row
        The one of `rows` that is quoted.
    sentence
        What it means, in words that no other finding has.
    statement
        What was measured, against what is accepted.
    """

    number: int
    kind: FindingKind
    row: Record
    rows: Sequence[Record]
    sentence: str
    statement: str
    advice: str
    names_study: bool

    @property
    def setting(self) -> str:
        """The analysis, study, model and number of people."""
        row = self.row
        keys = set(KEYS) - {"section", "metric", "attribute", "group", "reference"}
        keys -= set() if self.names_study else {"study"}
        whom = participants([row])
        whom += f" in '{key_text(row, 'group')}'" if whom and row["group"] else ""
        return " · ".join(filter(None, [clip(section_of(row["section"]).label), label(row, keys), whom]))

    @property
    def note(self) -> str:
        """The row's own caveat, unless it is the sentence."""
        note = clip(self.row["note"] or "", MAX_SENTENCE)
        return "" if note == meaning(self.row) else note


def meaning(row: Record) -> str:
    """Say in plain words what it means that a row lies outside its accepted range."""
    if is_inevitable(row):
        return "Someone who holds days of the data can find whose they are, as in almost any study."
    if is_attack(row):
        return f"People can be recognised from {held_days(row)} recorded in another period."
    metric, side = metric_of(row), "below" if _is_below(row) else "above"
    words: str = getattr(metric, side)
    keys = re.findall(r"\{(\w+)\}", words)
    if words and all(key in KEYS and row[key] is not None for key in keys):
        return _placed(re.sub(r"\{(\w+)\}", lambda match: key_text(row, match[1]), words), row, keys)
    if note := clip(row["note"] or "", MAX_SENTENCE):
        return note
    if not (stem := _contrasted(row)):
        return f"The {clip(metric.label)} is {side} the accepted range."
    own, other = (
        key_text(row, first) or key_text(row, second) or key_text(row, third)
        for first, second, third in (("group", "target", "condition"), ("reference", "study", "study"))
    )
    name = key_text({**row, "metric": stem}, "metric")
    contrast = f"{'lower' if side == 'below' else 'higher'} for {own or 'some'} than for {other or 'others'}"
    return f"The {name} is {contrast}."


def _placed(sentence: str, row: Record, named: Sequence[str]) -> str:
    """Add to a metric's sentence the group, period or place that it does not name itself."""
    claim, colon, reason = capital(sentence).removesuffix(".").partition(":")
    if row["group"] is not None and "group" not in named:
        claim += f" for '{label(row, ['attribute', 'group'])}'"
    if row["section"] == "transfer.periods" and "condition" not in named:
        claim += f" in one period ({key_text(row, 'condition')})"
    if row["target"] is not None and "target" not in named and not is_flaw(row):
        source = f", when trained in {key_text(row, 'study')}" if row["study"] else ""
        source = ", where it was trained" if row["target"] == row["study"] else source
        claim += f" in {key_text(row, 'target')}{source}"
    return f"{claim}{colon}{reason}."


def _contrasted(row: Record) -> str | None:
    """Return the metric of which a row is a ratio or a difference, if it is one."""
    stem, _, contrast = row["metric"].rpartition("_")
    is_contrast = contrast in ("ratio", "difference") and find_metric(stem, row["own_metrics"])
    return stem if is_contrast else None


def statement(row: Record) -> str:
    """Give a row's value and interval, beside chance and its accepted range."""
    metric = metric_of(row)
    subject = label(row, ["attribute", "group", "reference"])
    text = f"The {clip(metric.label)}{f' ({subject})' if subject else ''} is {measured(row, spelled=True)}"
    if row["chance"] is not None:
        text += f", where chance is {number(row['chance'], metric)}"
    return f"{text}{_accepted(row)}."


def _accepted(row: Record) -> str:
    if (row["band_low"], row["band_high"]) == (None, 0):
        return "; none is accepted"
    accepted = span(row["band_low"], row["band_high"], metric_of(row))
    return accepted and f"; the accepted range is {accepted}"


def _in_full(row: Record, by_keys: Mapping[Hashable, Record], run: Mapping[str, Any]) -> str:
    """Return a row's statement, with the two values behind a gap, and with the gap standardised."""
    text, stem = statement(row), _contrasted(row)
    own, other = (
        by_keys.get(keys_of(row, metric=stem, group=row[key], reference=None))
        for key in ("group", "reference")
    )
    if own and other and row["reference"]:
        text = (
            f"The {key_text(own, 'metric')} by {key_text(row, 'attribute')} is {value_of(own)} for "
            f"'{key_text(own, 'group')}' and {value_of(other)} for '{key_text(other, 'group')}': a "
            f"{row['metric'].rpartition('_')[2]} of {measured(row, spelled=True)}{_accepted(row)}."
        )
    if row["condition"] is None and (twin := by_keys.get(keys_of(row, condition=ADJUSTED))):
        return f"{text} Standardised{_covariates(row, run)}, it is {measured(twin)}."
    return f"{text} This is standardised{_covariates(row, run)}." if row["condition"] == ADJUSTED else text


def _covariates(row: Record, run: Mapping[str, Any]) -> str:
    """Say for what a gap was standardised, which is never its own attribute."""
    names = run["config"].get("adjust") or [
        name
        for study in run["inputs"]
        if study.get("name") == row["study"]
        for name in study.get("attributes") or ()
        if usual_attribute(str(name)) in ("age", "sex")
    ]
    others = listed(sorted(clip(name) for name in names if name != row["attribute"]))
    return others and f" for {others}"


def held_days(attack: Record) -> str:
    """Say what an attacker holds."""
    return " of ".join(filter(None, [key_text(attack, "days"), key_text(attack, "signal")])) or "recordings"


def is_attack(row: Record) -> bool:
    """Return whether a row is the risk to everyone in a study's signals, under one of the two threats."""
    is_risk = (row["section"], row["metric"]) == ("privacy.risk", "top1_accuracy")
    return is_risk and row["condition"] in (None, SAME_PERIOD)


def is_inevitable(row: Record) -> bool:
    """Return whether a row is the attack with days of the data themselves, which any study would fail."""
    return is_attack(row) and row["condition"] == SAME_PERIOD


def is_flaw(row: Record) -> bool:
    """Return whether a fault in this row would undermine all else that is said of the model."""
    overall = question_of(row["section"]) == "performance" and row["attribute"] is None
    return (overall and metric_of(row).invalidates) or row["metric"] == "leaked_share"


def is_crossed(row: Record) -> bool:
    """Return whether a row is about people who share a group of each of two attributes."""
    return bool(row["section"] == "bias.intersections" or row["condition"] == "intersection")


def weight(row: Record) -> float:
    """Return how much a row of this kind matters, whatever its value."""
    metric = metric_of(row)
    size = metric.harm * section_of(row["section"]).weight
    is_aside = is_crossed(row) or not is_headline(row) or row["condition"] == SAME_PERIOD
    size *= _SIDE_EXPERIMENT if is_aside else 1
    # A gap in the predictions mostly restates one in the data.
    is_remote = row["group"] == UNKNOWN or metric.origin == "either"
    return float(size * _SECONDARY ** (is_baseline(row) + 2 * is_remote))


def harm(row: Record) -> float:
    """Return how much a row matters: its weight, by how far its interval's near end clears the band."""
    if row["verdict"] != "outside" or row["value"] is None:
        return 0.0
    end, edge = (row["high"], row["band_low"]) if _is_below(row) else (row["low"], row["band_high"])
    if end is None or edge is None:
        return 0.0
    # The band of a ratio is about 2.2 times as wide, in logs, as that of a difference.
    is_ratio = min(end, edge) > 0 and metric_of(row).ratio
    excess = abs(math.log(end) - math.log(edge)) / 2.2 if is_ratio else abs(end - edge)
    return float(weight(row) * (0.6 + 0.4 * excess / (excess + 0.15)))


def worst_of(rows: Sequence[Record]) -> Record:
    """Return the row to quote: of the kind that matters most, the one furthest outside its range.

    A model that is told the attribute is quoted only where the one that reads signals alone has no such gap.
    """
    return max(rows, key=lambda row: (weight(row), row["variant"] != "aware", harm(row), row["value"]))


def rank_findings(rows: Sequence[Record], run: Mapping[str, Any]) -> list[Finding]:
    """Return the findings in order. Every confirmed row belongs to exactly one."""
    gathered: dict[FindingKind, dict[Hashable, list[Record]]] = {kind: defaultdict(list) for kind in KINDS}
    for row in filter(is_confirmed, rows):
        gathered[_kind(row)][_subject(row)].append(row)
    keys = itemgetter(*KEYS)
    by_keys = {keys(row): row for row in rows if row["value"] is not None}
    undefended = _undefended(rows)
    invented = {study.get("name") for study in run["inputs"] if is_synthetic(study)}
    several = len({row[key] for row in rows for key in ("study", "target")} - {None}) > 1
    findings: list[Finding] = []
    for kind in KINDS:
        for own in _in_order(list(gathered[kind].values())):
            row = worst_of(own)
            advice = metric_of(row).advice or section_of(row["section"]).advice or _REPORT_IT
            if is_attack(row) and row["study"] in undefended:
                advice = _NO_DEFENCE
            if kind is PRIVACY and run["command"] == "audit" and row["study"] in invented:
                advice = ASSESS_IT
            text = _in_full(row, by_keys, run)
            findings.append(Finding(len(findings) + 1, kind, row, own, meaning(row), text, advice, several))
    return [_set_apart(found, findings) for found in findings]


def _set_apart(finding: Finding, findings: Sequence[Finding]) -> Finding:
    """Name the study, or whatever else it takes, where other findings say the same."""
    alike = [other.row for other in findings if other.sentence == finding.sentence and other is not finding]
    row, names = finding.row, []
    for key in ("study", "task", "attribute", "section", "model", "variant", "condition", "metric"):
        if any(other[key] != row[key] for other in alike):
            names.append(clip(section_of(row[key]).label) if key == "section" else key_text(row, key))
            alike = [other for other in alike if other[key] == row[key]]
    if not any(names):
        return finding
    return replace(
        finding, sentence=f"{finding.sentence.removesuffix('.')} ({', '.join(filter(None, names))})."
    )


ASSESS_IT = "To learn the risk to the real participants, run `wearaudit assess` with the original study."
_REPORT_IT = "Report this with the study, and look for its cause before relying on the result."
_NO_DEFENCE = (
    "None of the defences that were tried was shown to meet the accepted risk. Share these signals only "
    "under controlled access, or as a synthetic study from `wearaudit synthesize`."
)


def _undefended(rows: Sequence[Record]) -> set[str | None]:
    """Return the studies in which defences were tried, and none was shown to be enough."""
    tried = [row for row in rows if (row["section"], row["metric"]) == ("privacy.defences", "release_risk")]
    return {row["study"] for row in tried} - {row["study"] for row in tried if row["verdict"] == "within"}


def _in_order(groups: list[list[Record]]) -> list[list[Record]]:
    places: Counter[Hashable] = Counter()
    claims = []
    for claim, own in sorted(((_claim(own), own) for own in groups), key=itemgetter(0), reverse=True):
        topic = own[0]["attribute"] or (own[0]["section"], own[0]["metric"], own[0]["condition"])
        claims.append((claim * _REPEAT ** places[topic], own))
        places[topic] += 1
    return [own for _, own in sorted(claims, key=lambda claim: -claim[0])]


def _claim(rows: Sequence[Record]) -> float:
    if is_inevitable(rows[0]):
        return 0
    # Flaws are in different units, and a small leak matters more than a large shortcut.
    return max(map(weight if is_flaw(rows[0]) else harm, rows))


def _kind(row: Record) -> FindingKind:
    if question_of(row["section"]) == "privacy":
        return PRIVACY
    return FLAW if is_flaw(row) else MODEL if metric_of(row).origin == "model" else DATA


def _subject(row: Record) -> Hashable:
    """Return what the rows of one finding share."""
    section, condition = row["section"], condition_of(row)
    if is_attack(row):
        return section, row["condition"]
    if row["attribute"] is not None:
        if is_crossed(row):
            return section, row["study"], "crossed"
        is_aside = condition is not None and not condition.headline and condition.name != ADJUSTED
        return section, row["study"], row["attribute"], (condition and is_aside and condition.name) or None
    if question_of(section) == "transfer" and not is_flaw(row):
        return section, frozenset((row["study"], row["target"])), row["task"]
    return section, row["study"], row["task"], row["metric"], row["condition"]


def _is_below(row: Record) -> bool:
    return row["band_low"] is not None and row["value"] < row["band_low"]
