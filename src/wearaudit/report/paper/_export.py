"""Writing the material for a paper into a folder."""

import glob
import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

from wearaudit._folders import staged
from wearaudit.report import _flow
from wearaudit.report._escaping import for_latex, for_markdown, for_spreadsheet
from wearaudit.report._exhibits import Exhibit, evidence_of, heading_of, section_figures
from wearaudit.report._figures import grouped
from wearaudit.report._inputs import obstacles, profile_of
from wearaudit.report._lookup import Record, in_reading_order
from wearaudit.report._methods import methods_of
from wearaudit.report._overview import N_FIRST, Overview, overview_of
from wearaudit.report._result import Result
from wearaudit.report._tables import TextTable, table_of
from wearaudit.report._wording import capital
from wearaudit.report.charts import THEME, Spec, flowchart
from wearaudit.report.paper._cards import card_of
from wearaudit.report.paper._characteristics import characteristics_of
from wearaudit.report.paper._checklist import CITATION, checklist_of
from wearaudit.report.paper._latex import latex_table
from wearaudit.stats import SCHEMA

MAX_FIGURES = 12

_CHECKSUMS = ".checksums"
_PLOT_WIDTH = 380


class _Entry(NamedTuple):
    """A table with its caption, and the drawing of it if there is one, with how to read that."""

    name: str
    title: str
    caption: str
    table: TextTable
    frame: pl.DataFrame
    spec: Spec | None = None
    reading: str = ""


def write_paper(results: Sequence[Result], out: Path) -> Path:
    """Write the export into `out`, whole or not at all, and return the path of its index."""
    with staged(out, owned=_unedited(out)) as folder:
        checksums = []
        for name, content in _files(results):
            data = content.encode() if isinstance(content, str) else content
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(data)
            checksums.append(f"{hashlib.sha256(data).hexdigest()}  {name}\n")
        (folder / _CHECKSUMS).write_text("".join(checksums), encoding="ascii")
    return out / "README.md"


def _unedited(out: Path) -> list[str]:
    """Return the files of an earlier export that are as it left them. Authors will edit the others."""
    record = out / _CHECKSUMS
    written = set(
        record.read_text(encoding="ascii", errors="replace").splitlines() if record.is_file() else ()
    )
    names = {line.partition("  ")[2] for line in written}
    return [_CHECKSUMS] + [
        glob.escape(name)
        for path in (out.rglob("*") if written else ())
        if (name := path.relative_to(out).as_posix()) in names
        and path.is_file()
        and f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}" in written
    ]


def _files(results: Sequence[Result]) -> Iterator[tuple[str, str | bytes]]:
    markdown = _templates(for_markdown)
    latex = _templates(for_latex, variable_start_string="<<", variable_end_string=">>")
    records = [result.records() for result in results]
    overviews = [overview_of(rows, one.skipped, one.run) for rows, one in zip(records, results, strict=True)]
    prefixes = [f"{place}-" if len(results) > 1 else "" for place in range(1, len(results) + 1)]
    entries = list(_characteristics(results, overviews))
    for result, rows, overview, prefix in zip(results, records, overviews, prefixes, strict=True):
        entries += [entry._replace(name=prefix + entry.name) for entry in _entries(rows, overview)]
        context = {
            "overview": overview,
            "run": result.run,
            "card": card_of(rows, overview.findings),
            "profiles": [profile_of(study) for study in result.run["inputs"]],
            "obstacles": obstacles(result.skipped),
        }
        for name in ("datasheet.md", "model_card.md"):
            yield prefix + name, markdown.get_template(name).render(context)
    for entry in entries:
        yield f"tables/{entry.name}.csv", for_spreadsheet(entry.frame).write_csv()
        yield f"tables/{entry.name}.tex", latex_table(entry.table, f"{entry.title}. {entry.caption}")
        if entry.spec is not None:
            svg = vl_convert.vegalite_to_svg(entry.spec, config=THEME, allowed_base_urls=[])
            yield f"figures/{entry.name}.svg", svg
            yield f"figures/{entry.name}.pdf", vl_convert.svg_to_pdf(svg)
    context = {
        "overviews": overviews,
        "prefixes": prefixes,
        "entries": entries,
        "methods": methods_of([(rows, one.run) for rows, one in zip(records, results, strict=True)]),
        "checklist": checklist_of(results, overviews),
        "citation": CITATION,
    }
    for name in ("README.md", "methods.md", "tripod_ai.md"):
        yield name, markdown.get_template(name).render(context)
    yield "methods.tex", latex.get_template("methods.tex").render(context)


def _characteristics(results: Sequence[Result], overviews: Sequence[Overview]) -> Iterator[_Entry]:
    if table := characteristics_of(results):
        notes = dict.fromkeys(text for one in overviews for text in (one.left_out, one.simulated))
        caption = _caption("Groups are given as people (share), and means with their 95% interval.", *notes)
        frame = pl.DataFrame(table.columns).rename(_as_heading)
        yield _Entry("characteristics", "Characteristics of the participants", caption, table, frame)


def _as_heading(name: str) -> str:
    return str(for_spreadsheet(pl.DataFrame([name])).item())


def _entries(rows: Sequence[Record], overview: Overview) -> Iterator[_Entry]:
    """Yield one result's flows, findings and figures. Each travels alone, so each says if it is simulated."""
    origin = overview.simulated
    for place, flow in enumerate(_flow.flows_of(rows)[:MAX_FIGURES], 1):
        steps = [("Enrolled", 0, flow.n_enrolled), *flow.losses]
        frame = pl.DataFrame(steps, ["Step", "Left out", "Remaining"], orient="row")
        table = TextTable(frame.cast(pl.String).to_dict(as_series=False), "", 0)
        spec = flowchart(flow) | {"title": heading_of("Flow of participants", flow.name, origin)}
        yield _Entry(
            f"flow-{place}", "Flow of participants", _caption(f"{flow.name}.", origin), table, frame, spec
        )
    if leads := [found.row for found in overview.findings]:
        table, about = table_of(leads), "The estimate that each finding quotes, in order."
        caption = _caption(table.setting and f"{capital(table.setting)}.", about, origin)
        yield _Entry("findings", "Findings", caption, table, _frame(leads))
    by_section = {own[0]["section"]: own for own in grouped(rows, ["section"])}
    first = [found for own in overview.shortlists for found in own.first]
    figures = list(evidence_of(first, rows).values())
    for section in in_reading_order(set(by_section) - {_flow.SECTION}):
        figures += section_figures(by_section[section], per_chart=MAX_FIGURES)
    for place, figure in enumerate((one for one in figures if one.chart.kind != "notes"), 1):
        exhibit, chart = Exhibit(figure, origin), figure.chart
        # The name must be safe on any system, and in LaTeX.
        words = re.findall(
            r"[a-z0-9]+", f"{figure.rows[0]['section']} {chart.title[:30]} {figure.name}".lower()
        )
        drawn = None
        if exhibit.drawing is not None:
            width = max(_PLOT_WIDTH, exhibit.drawing.spec.get("usermeta", {}).get("maxWidth", 0) - 200)
            drawn = exhibit.drawing.spec | {"title": exhibit.heading, "width": width}
        of_table, of_drawing = ("", chart.reading) if chart.is_drawn else (chart.reading, "")
        caption = _caption(exhibit.setting and f"{exhibit.setting}.", of_table, exhibit.warning, origin)
        name = f"{place:03}-{'-'.join(words)[:80]}"
        yield _Entry(
            name, chart.title, caption, table_of(figure.rows), _frame(figure.rows), drawn, of_drawing
        )


def _caption(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _frame(rows: Sequence[Record]) -> pl.DataFrame:
    frame = pl.DataFrame({name: [row[name] for row in rows] for name in SCHEMA}, SCHEMA)
    return frame.select(column.name for column in frame if column.null_count() < frame.height)


def _templates(escape: Any, **delimiters: Any) -> Environment:
    """Return templates in which every printed value passes through `escape`."""
    templates = Environment(
        loader=PackageLoader("wearaudit.report", "templates/paper"),
        finalize=escape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **delimiters,
    )
    templates.globals.update(N_FIRST=N_FIRST, zip=zip)
    return templates
