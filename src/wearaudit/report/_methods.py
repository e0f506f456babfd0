"""The methods paragraph: what ran, with which settings, and whose methods they are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wearaudit.catalogue import QUESTIONS, question_of
from wearaudit.report._declarations import matching
from wearaudit.report._figures import grouped
from wearaudit.report._inputs import facts, left_out, n_enrolled
from wearaudit.report._lookup import Record, in_reading_order, references, view_of
from wearaudit.report._wording import clip, counted, key_text, listed

_SUMMARIES = (None, "best", "chance", "unmitigated", "no remedy")
_CITATION = re.compile(r"\[@(\w+)\]")


@dataclass(frozen=True)
class Methods:
    """Paragraphs that cite by number, the works in that order, and the settings. All are plain text."""

    paragraphs: list[str]
    references: list[str]
    settings: list[tuple[str, str]]


def methods_of(results: Sequence[tuple[Sequence[Record], Mapping[str, Any]]]) -> Methods:
    """Describe, for the rows and run of each result, the procedures that gave a value, and no others."""
    cited: dict[str, int] = {}

    def cite(text: str) -> str:
        return _CITATION.sub(lambda match: f"[{cited.setdefault(match[1], len(cited) + 1)}]", text)

    sentences: dict[str, list[str]] = {question: [] for question in ("", "general", *QUESTIONS)}
    settings: list[tuple[str, str]] = []
    for place, (rows, run) in enumerate(results, 1):
        defined = (row for row in rows if row["value"] is not None)
        by_section = {own[0]["section"]: own for own in grouped(defined, ["section"])}
        names = listed(_described(study) for study in run["inputs"]) or "the data"
        opening = f"We audited {names} with wearaudit {clip(run['version'])} (seed {run['seed']})."
        sentences[""].append(f"{opening} {left_out(run['inputs'])}".strip())
        sentences["general"].append(cite(_general(run)))
        for section in in_reading_order(by_section):
            for method in view_of(section).methods:
                if own := matching(by_section[section], method.where):
                    # Citations go first, so that users' names are never searched for one.
                    sentences[question_of(section)].append(_filled(cite(method.text), own))
        unasked = set(QUESTIONS) - set(map(question_of, by_section))
        used = {key: value for key, value in run["config"].items() if key not in unasked}
        settings += facts({f"result {place}": used} if len(results) > 1 else used)
    sentences[""] += sentences.pop("general")
    paragraphs = [" ".join(dict.fromkeys(own)) for own in sentences.values() if own]
    return Methods(paragraphs, [references()[key] for key in cited], settings)


def _filled(text: str, rows: Sequence[Record]) -> str:
    def names(match: re.Match[str]) -> str:
        return listed((key_text(row, match[1]) for row in rows if row[match[1]] not in _SUMMARIES), 12)

    return re.sub(r"\{(\w+)\}", names, text)


def _described(study: Mapping[str, Any]) -> str:
    size = n_enrolled(study)
    details = ["simulated"] if study.get("simulated") else []
    details += [counted(size, "participant")] if size is not None else []
    return clip(study.get("name", "a table")) + (f" ({', '.join(details)})" if details else "")


def _general(run: Mapping[str, Any]) -> str:
    unit = (
        "Each row was treated as a separate participant"
        if run["config"].get("independent_rows")
        else "The participant was the unit of every split, interval and test"
    )
    return (
        f"{unit}, and intervals are 95% intervals. An estimate was judged outside or within its accepted "
        "range only when its whole interval was so placed, and was otherwise inconclusive. A finding is an "
        "estimate outside its range that survived control of the false discovery rate at 5% over the whole "
        f"audit [@benjamini1995]. Estimates that rested on fewer than {run['min_group']} participants were "
        "withheld, as were those from which subtraction would have given one away, and the outcomes of a "
        "group whose members all had the same one."
    )
