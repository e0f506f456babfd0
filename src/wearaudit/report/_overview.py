"""The first screen of the report and of the terminal: the answers, and the first findings of each kind."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from wearaudit.catalogue import QUESTIONS, question_of
from wearaudit.report._findings import KINDS, Finding, FindingKind, is_inevitable, rank_findings
from wearaudit.report._inputs import is_synthetic, left_out, n_enrolled
from wearaudit.report._lookup import Record, is_judged
from wearaudit.report._wording import clip, counted, definitions, listed
from wearaudit.report.answers import Answer, answer
from wearaudit.stats import Skipped

N_FIRST = 5

_TITLES = {
    "fairness": "Fairness audit of",
    "validate": "Validation of",
    "mitigate": "Mitigations tried on",
    "shift": "Shift between",
    "link": "Linkage test of",
    "protect": "Protection of",
    "assess": "Assessment of",
}


class Shortlist(NamedTuple):
    """The findings of one kind that stand on the first screen, and the others."""

    kind: FindingKind
    first: Sequence[Finding]
    others: Sequence[Finding]


@dataclass(frozen=True)
class Overview:
    """The opening of a report, as plain text.

    Attributes
    ----------
    left_out
        How many people are in no figure of the run and why, or nothing.
    simulated
        The statement that some or all of the data are simulated or synthetic, or nothing.
    judged
        Whether any estimate has an accepted band, without which there can be no finding.
    """

    title: str
    scope: str
    left_out: str
    simulated: str
    answers: Sequence[Answer]
    findings: Sequence[Finding]
    judged: bool

    @property
    def shortlists(self) -> list[Shortlist]:
        """The findings by kind. The first screen takes the first of each, then the earliest others."""
        kinds = [own for kind in KINDS if (own := [found for found in self.findings if found.kind is kind])]
        room, shortlists = N_FIRST - len(kinds), []
        for own in kinds:
            # The answer has said what is true of any data, and once is enough.
            n_shown = max(1, min(len(own) - is_inevitable(own[-1].row), 1 + room))
            room -= n_shown - 1
            shortlists.append(Shortlist(own[0].kind, own[:n_shown], own[n_shown:]))
        return shortlists

    @property
    def terms(self) -> dict[str, str]:
        """The definitions of what the first screen quotes."""
        quoted = [row for reply in self.answers for row in reply.quoted]
        return definitions(quoted + [found.row for own in self.shortlists for found in own.first])

    def to_text(self, width: int = 100) -> str:
        """Return the overview for a terminal."""

        def paragraph(start: str, text: str) -> list[str]:
            indent = " " * len(start)
            return textwrap.wrap(
                text, width, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False
            )

        lines = [
            line
            for text in (self.title, self.scope, self.left_out, self.simulated)
            for line in paragraph("", text)
        ]
        for reply in self.answers:
            lines += ["", f"{reply.topic.capitalize()}: {reply.question}"]
            for text in (*reply.sentence.splitlines(), reply.aside, f"{reply.strength}. {reply.counts}"):
                lines += paragraph("  ", text)
            lines += paragraph("  Next: ", reply.advice)
        for kind, first, others in self.shortlists:
            lines += ["", f"Findings: {kind.heading.lower()}"]
            for found in first:
                start = f"  {found.number}. "
                lines += paragraph(start, found.sentence)
                lines += paragraph(" " * len(start), f"{found.statement} [{found.setting}]")
            if others:
                lines.append(f"  The report has {len(others):,} more of this kind.")
        return "\n".join(lines)


def overview_of(rows: Sequence[Record], skipped: Sequence[Skipped], run: Mapping[str, Any]) -> Overview:
    """Return the overview of a result. A command that asks one question answers only that one."""
    inputs = run["inputs"]
    names = listed((clip(study["name"]) for study in inputs if study.get("name")), 4)
    if run["command"] in ("protect", "assess") and len(inputs) > 1:
        original, release = (clip(study.get("name")) for study in inputs[:2])
        names = f"{original}, released as {release}"
    sections = {row["section"] for row in rows} | {skip.section for skip in skipped}
    asked = set(map(question_of, sections - {"performance.flow"}))
    unasked = [topic for topic in QUESTIONS if topic not in {*asked, "performance"}]
    findings = rank_findings(rows, run)
    sizes = [n_enrolled(study) for study in inputs if n_enrolled(study) is not None]
    whom = "test participants" if any("n_training_rows" in study for study in inputs) else "participants"
    scope = [f"{listed([f'{size:,}' for size in sizes], 4, distinct=False)} {whom}"] if sizes else []
    scope += [counted(len(rows), "estimate"), counted(len(findings), "finding")]
    if unasked and run["command"] not in _TITLES:
        scope.append(f"{listed(unasked)} not assessed in this run")
    return Overview(
        title=f"{_TITLES.get(run['command'], 'Audit of')} {names or 'a study'}",
        scope=" · ".join(scope),
        left_out=left_out(inputs),
        simulated=_invented(inputs),
        answers=[answer(topic, rows, skipped, findings, run) for topic in QUESTIONS if topic in asked],
        findings=findings,
        judged=any(map(is_judged, rows)),
    )


def _invented(inputs: Sequence[Mapping[str, Any]]) -> str:
    """Say which of the data are not those of real people."""
    kinds = {
        "simulated, and say nothing about real people": [study for study in inputs if study.get("simulated")],
        "synthetic: their people are invented, and may differ from those of the real study": [
            study for study in inputs if is_synthetic(study)
        ],
    }
    sentences = []
    for words, studies in kinds.items():
        if names := [clip(study.get("name")) for study in studies]:
            subject = "These data" if len(names) == len(inputs) else f"The data of {listed(names)}"
            sentences.append(f"{subject} are {words}.")
    return " ".join(sentences)
