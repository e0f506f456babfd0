"""What all answers share: their level, their counts, and what to say when there is none."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wearaudit.catalogue import QUESTIONS, question_of
from wearaudit.report._declarations import ANY, matching
from wearaudit.report._dossier import release_verdict, verdict_in_words
from wearaudit.report._findings import Finding
from wearaudit.report._lookup import Record, status_of
from wearaudit.report._wording import MAX_SENTENCE, STATUSES, capital, clip, counted, key_text, listed
from wearaudit.report.answers import _bias, _performance, _privacy, _transfer
from wearaudit.report.answers._evidence import JUDGED, OUTSIDE, Evidence, Reply, joined, level_of
from wearaudit.stats import Skipped

_TOPICS = {"performance": _performance, "bias": _bias, "transfer": _transfer, "privacy": _privacy}
_ALONE = (
    "There is no other study to test on.",
    "Audit it with another study, or divide it with `--split-by`. Name the outcome with `--task`.",
)
_LEVELS = {
    "confirmed": ("Confirmed concern", "Read the findings, and report them with the study."),
    "unconfirmed": ("Unconfirmed concern", "Treat this as a lead, and check it on more participants."),
    "inconclusive": (
        "Inconclusive",
        "Report the intervals. More people would narrow them more than more days.",
    ),
    "within": ("Within range", "Report what was tested, and audit again when the data or the model change."),
    "described": ("No verdict", "Read the estimates below, with their intervals."),
    "absent": ("Not assessed", "Audit data from more participants."),
}


@dataclass(frozen=True)
class Answer:
    """What an audit can say on one question, how firmly, what to do next, and what else to know.

    Attributes
    ----------
    counts
        The question's findings and verdicts, which are those of the table of all estimates.
    quoted
        The rows whose values it gives.
    """

    topic: str
    level: str
    sentence: str
    advice: str
    aside: str = ""
    counts: str = ""
    quoted: Sequence[Record] = ()

    @property
    def question(self) -> str:
        """The question in words."""
        return QUESTIONS[self.topic]

    @property
    def strength(self) -> str:
        """The strength of the evidence in words."""
        return _LEVELS[self.level][0]


def answer(
    topic: str,
    everything: Sequence[Record],
    skipped: Sequence[Skipped],
    findings: Sequence[Finding],
    run: Mapping[str, Any],
) -> Answer:
    """Return the answer to one question, which says no more than the verdicts do."""
    rows = [row for row in everything if question_of(row["section"]) == topic]
    skipped = [skip for skip in skipped if question_of(skip.section) == topic]
    findings = [found for found in findings if question_of(found.row["section"]) == topic]
    speaker, several = _TOPICS[topic], len(run["inputs"]) > 1
    central = [skip for skip in skipped if skip.section in (topic, *speaker.CENTRAL)]
    # What little is judged in a study without groups must not pass for an all-clear.
    unjudged = {skip.study for skip in skipped if skip.section in (topic, "bias.historical")} - {None}
    deciding = [
        row for row in rows if speaker.decides(row) and (row["finding"] or row["study"] not in unjudged)
    ]
    defined = [row for row in deciding if row["value"] is not None]
    reply = speaker.speak(Evidence(defined, everything, run)) if defined else Reply("")
    level, worst = level_of(defined)
    if run["command"] == "assess" and topic == "privacy" and len(run["inputs"]) > 1:
        reply = reply._replace(
            sentence=joined(verdict_in_words(rows, skipped, run), reply.sentence if level in OUTSIDE else ""),
            is_open=release_verdict(rows, run) == "inconclusive",
        )
        if release_verdict(rows, run) == "passed":
            reply = reply._replace(advice="Give dossier.md to whoever must approve the release.")
    if run["command"] == "mitigate":
        costs = matching(rows, {"metric": "levelling_down", "note": ANY})
        told = (f"{capital(key_text(row, 'condition'))}: {clip(row['note'], MAX_SENTENCE)}" for row in costs)
        reply = reply._replace(aside=joined(*told))
    if reply.sentence:
        untested = _untested(central, defined) if several else ""
        n_undefined = len(deciding) - len(defined)
        unmeasured = f"{counted(n_undefined, 'comparison')} could not be made." if n_undefined else ""
        aside = joined(reply.aside, unmeasured if level == "within" else "", untested)
        level = "inconclusive" if level == "within" and (n_undefined or untested or reply.is_open) else level
        sentence, advice = reply.sentence, reply.advice or speaker.ADVICE.get(level, "")
    else:
        level = "described" if any(row["value"] is not None for row in rows) else "absent"
        reason, advice = _obstacle(topic, deciding, central or skipped)
        # A lone study needs another, whatever else it lacks.
        if topic == "transfer" and run["command"] == "audit" and not several:
            reason, advice = _ALONE
        explained = {skip.study for skip in central if skip.reason == reason}
        is_common = not several or len(explained - {None}) in (0, len(run["inputs"]))
        # A reason that holds for some studies only is given after their names.
        sentence = joined("This cannot be answered here.", clip(reason, MAX_SENTENCE) if is_common else "")
        others = [skip for skip in central if skip.study not in explained or not is_common]
        aside = joined(reply.aside, _untested(others, []) if several else "")
    if level == "confirmed" and not reply.is_open:
        ids = {row["id"] for row in worst}
        advice = next((found.advice for found in findings if any(row["id"] in ids for row in found.rows)), "")
    elif findings and level != "confirmed":
        # A mild answer must not hide them.
        aside = joined(f"But see finding {findings[0].number}: {findings[0].sentence}", aside)
    advice = clip(advice, MAX_SENTENCE) or _LEVELS[level][1]
    counts = _counts(rows, findings) if reply.sentence or findings else ""
    return Answer(topic, level, sentence, advice, aside, counts, reply.quoted)


def _obstacle(topic: str, deciding: Sequence[Record], skipped: Sequence[Skipped]) -> tuple[str, str]:
    """Return why nothing decides a question, and what would help."""
    if deciding and all(row["value"] is None for row in deciding):
        return deciding[0]["note"] or "", _LEVELS["absent"][1]
    if skipped:
        skip = min(skipped, key=lambda skip: skip.section != topic)
        return skip.reason, skip.remedy or ""
    if topic == "transfer":
        return _ALONE
    return "None of the estimates could decide it.", ""


def _untested(skipped: Sequence[Skipped], defined: Sequence[Record]) -> str:
    """Name the studies that have no part in an answer, with the reason."""
    tested = {row[key] for row in defined for key in ("study", "target")}
    by_reason: dict[str, list[str]] = {}
    for skip in skipped:
        if skip.study is not None and skip.study not in tested:
            by_reason.setdefault(skip.reason, []).append(clip(skip.study))
            tested.add(skip.study)
    named = [
        f"Not tested: {listed(names, 12)}. {clip(why, MAX_SENTENCE)}" for why, names in by_reason.items()
    ]
    return joined(*named[:12])


def _counts(rows: Sequence[Record], findings: Sequence[Finding]) -> str:
    tally = Counter(map(status_of, rows))
    parts = [f"{tally[status]:,} {STATUSES[status]}" for status in JUDGED if tally[status]]
    return joined(
        f"{counted(len(findings), 'finding')}." if findings else "",
        f"Estimates: {', '.join(parts)}." if parts else "",
    )
