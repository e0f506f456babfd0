"""The grid of attributes by source of bias: where in a study each attribute's gaps enter."""

from collections.abc import Sequence
from typing import NamedTuple

from wearaudit.catalogue import SUBGROUP, Section, question_of
from wearaudit.report._figures import grouped
from wearaudit.report._findings import Finding, is_crossed
from wearaudit.report._lookup import Record, in_reading_order, is_judged, section_of, status_of
from wearaudit.report._wording import STATUSES, key_text
from wearaudit.stats import Skipped

MAX_ATTRIBUTES = 40


class Cell(NamedTuple):
    """The gravest verdict on one attribute in one section, and its findings."""

    status: str
    findings: list[Finding]


class Grid(NamedTuple):
    """One study's cells, by attribute and then in the order of `sources`. None stands for no estimate."""

    study: str
    sources: list[Section]
    cells: dict[str, list[Cell | None]]


def grids_of(rows: Sequence[Record], skipped: Sequence[Skipped], findings: Sequence[Finding]) -> list[Grid]:
    """Return a grid for each study in which groups were compared."""
    finding_of = {row["id"]: found for found in findings for row in found.rows}
    compared = [
        row for row in rows if row["attribute"] and _is_source(row["section"]) and not is_crossed(row)
    ]
    grids = []
    for own in grouped(compared, ["study"]):
        lines = [line for line in grouped(own, ["attribute"]) if any(map(is_judged, line))]
        named = any(line[0]["attribute"] != SUBGROUP for line in lines)
        if not named and not any(row["finding"] for row in own):
            continue
        untried = [
            skip.section for skip in skipped if skip.study == own[0]["study"] and _is_source(skip.section)
        ]
        sources = in_reading_order([*(row["section"] for row in own), *untried])
        cells: dict[str, list[Cell | None]] = {}
        for line in lines[:MAX_ATTRIBUTES]:
            found = {cell[0]["section"]: _cell(cell, finding_of) for cell in grouped(line, ["section"])}
            cells[key_text(line[0], "attribute")] = [found.get(source) for source in sources]
        grids.append(Grid(key_text(own[0], "study"), list(map(section_of, sources)), cells))
    return grids


def _is_source(section: str) -> bool:
    is_part = question_of(section) == "bias" and section not in (
        "bias",
        "bias.intersections",
        "bias.mitigation",
    )
    return is_part and section_of(section).weight > 0


def _cell(rows: Sequence[Record], finding_of: dict[int, Finding]) -> Cell:
    present = set(map(status_of, rows))
    status = next(status for status in STATUSES if status in present)
    own = {found.number: found for row in rows if (found := finding_of.get(row["id"]))}
    return Cell(status, [own[number] for number in sorted(own)])
