"""A figure with all that must travel with it: its title, setting, warnings and terms."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, zip_longest
from textwrap import wrap

from wearaudit._lazy import cached_property
from wearaudit.groups import ADJUSTED
from wearaudit.report._declarations import Chart
from wearaudit.report._figures import Figure, figures_of, grouped, weightiest
from wearaudit.report._findings import Finding, harm
from wearaudit.report._lookup import Record, is_judged, status_of, view_of
from wearaudit.report._wording import (
    MAX_SENTENCE,
    capital,
    clip,
    counted,
    definitions,
    key_text,
    label,
    listed,
    participants,
)
from wearaudit.report.charts import Drawing, Spec, draw
from wearaudit.stats import KEYS

MAX_EVIDENCE = 8

_TITLE_LETTERS, _SUBTITLE_LETTERS = 85, 115


@dataclass(frozen=True)
class Exhibit:
    """A figure as the page and a paper show it.

    Attributes
    ----------
    origin
        The statement that the data are simulated, or nothing.
    """

    figure: Figure
    origin: str = ""

    @cached_property
    def drawing(self) -> Drawing | None:
        """Its drawing, unless it is a table or has no value."""
        return draw(self.figure)

    @cached_property
    def setting(self) -> str:
        """What all its rows share, and on how many people they rest."""
        defined = [row for row in self.figure.rows if row["value"] is not None]
        return " · ".join(filter(None, [capital(self.figure.setting), participants(defined)]))

    @cached_property
    def key(self) -> str:
        """What its shading and marks mean."""
        rows = self.drawing.rows if self.drawing and self.figure.chart.kind != "matrix" else ()
        statuses = set(map(status_of, rows)) if self.figure.chart.kind in ("intervals", "bars") else ()
        keys = {
            "Green is the accepted range.": any(map(is_judged, rows)),
            "Bold is confirmed outside it.": "confirmed" in statuses,
            "† is outside it, but unconfirmed.": "unconfirmed" in statuses,
        }
        return " ".join(words for words, is_used in keys.items() if is_used)

    @cached_property
    def warning(self) -> str:
        """Which values it does not show, so that their absence is never read as zero."""
        rows = self.figure.rows
        hidden = [row for row in rows if row["value"] is None]
        sentences = []
        if hidden and self.figure.chart.kind != "notes":
            names = listed(filter(None, (label(row, self.figure.label_keys) for row in hidden)), 3)
            count = f"{counted(len(hidden), 'value is', 'values are')} withheld or undefined, and not zero"
            sentences.append(f"{count}{f' ({names})' if names else ''}.")
        if self.drawing:
            drawn = {row["id"] for row in self.drawing.rows}
            if n_left := sum(row["value"] is not None and row["id"] not in drawn for row in rows):
                sentences.append(f"{counted(n_left, 'more value is', 'more values are')} in the table only.")
        return " ".join(sentences)

    @property
    def obstacle(self) -> str:
        """Why it has no value at all, if one reason holds for every row."""
        reasons = {row["note"] if row["value"] is None else None for row in self.figure.rows}
        reason = reasons.pop() if len(reasons) == 1 else None
        return f"No value is given. {clip(reason, MAX_SENTENCE)}" if reason else ""

    @property
    def terms(self) -> dict[str, str]:
        """The definitions of its terms, the marked row's first."""
        return definitions(sorted(self.figure.rows, key=lambda row: row["id"] != self.figure.marked))

    @property
    def heading(self) -> Spec:
        """The title that it bears outside the report."""
        return heading_of(self.figure.chart.title, self.setting, self.key, self.warning, self.origin)


def heading_of(title: str, *lines: str) -> Spec:
    """Return the title of a drawing, with smaller lines under it."""
    subtitle = [part for line in lines for part in wrap(line, _SUBTITLE_LETTERS)]
    return {"text": wrap(title, _TITLE_LETTERS), "subtitle": subtitle, "frame": "bounds"}


def section_figures(rows: Sequence[Record], *, per_chart: int) -> list[Figure]:
    """Return the figures of one section, keeping the weightiest of a chart that has too many."""
    charts = [figures_of(chart, rows) for chart in view_of(rows[0]["section"]).charts]
    return [own[at] for own in charts for at in weightiest([one.rows for one in own], per_chart)]


def most_telling(figures: Sequence[Figure], limit: int) -> list[Figure]:
    """Return the tables and notes, and at most `limit` pictures: each chart's weightiest in turn."""
    charts = [list(own) for _, own in groupby(figures, key=lambda one: id(one.chart))]
    ranked = [sorted(own, key=_claim, reverse=True) for own in charts if own[0].chart.is_drawn]
    kept = {id(one) for one in list(filter(None, chain(*zip_longest(*ranked))))[:limit]}
    return [one for one in figures if id(one) in kept or not one.chart.is_drawn]


def evidence_of(findings: Sequence[Finding], rows: Sequence[Record]) -> dict[int, Figure]:
    """Return each finding's own chart by its number: its row, marked, among the rows most like it."""
    families = defaultdict(list)
    for row in rows:
        if row["model"] != "chance":
            families[_family(row)].append(row)
    return {found.number: _evidence(found, families[_family(found.row)]) for found in findings}


def _family(row: Record) -> Hashable:
    return row["section"], row["metric"], row["attribute"], row["attribute"] and row["study"]


def _evidence(finding: Finding, like: Sequence[Record]) -> Figure:
    lead = finding.row

    def distance(row: Record) -> float:
        differing = [key for key in KEYS if row[key] != lead[key]]
        if "condition" in differing and row["condition"] != ADJUSTED:
            return len(KEYS)
        return len(differing) - 0.5 * ("group" in differing or "condition" in differing)

    nearest = {row["id"] for row in sorted(like, key=distance)[:MAX_EVIDENCE] if distance(row) < len(KEYS)}
    chosen = [row for own in grouped(like, ["group"]) for row in own if row["id"] in nearest]
    subject = f" by {key_text(lead, 'attribute')}" if lead["attribute"] else ""
    title = f"Finding {finding.number}: {key_text(lead, 'metric')}{subject}"
    axes = ("study", "target", "group", "reference")
    (figure,) = figures_of(Chart("intervals", title, finding.statement, rows=axes), chosen)
    return replace(figure, marked=lead["id"])


def _claim(figure: Figure) -> tuple[float, int]:
    rows = figure.rows
    return max(harm(row) * row["finding"] for row in rows), any(row["value"] is not None for row in rows)
