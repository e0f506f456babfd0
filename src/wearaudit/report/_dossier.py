"""An assessment in words: a few lines for a terminal, and a dossier to review and sign."""

from collections.abc import Sequence
from typing import Any, Literal

from wearaudit.catalogue import sections
from wearaudit.report._escaping import for_markdown, for_terminal
from wearaudit.report._lookup import Record, metric_of
from wearaudit.report._wording import capital, key_text, listed, measured, number
from wearaudit.stats import Skipped

_RISKS = {
    "privacy.singling_out": "Singling out",
    "privacy.linkage": "Linkage",
    "privacy.disclosure": "Inference",
    "privacy.membership": "Membership",
}
_RESULTS = {
    "outside": "over the limit",
    "within": "within the limit",
    "inconclusive": "not settled",
    "undefined": "not measured",
    None: "",
}
# Widens a 95% interval to one of 99%, because strangers would often exceed one of several by luck.
_SEVERAL_ATTACKS = 1.31


def _line(row: Record) -> dict[str, str]:
    metric = metric_of(row)
    keys = filter(None, (key_text(row, key) for key in ("signal", "task", "attribute", "group", "variant")))
    return {
        "measure": capital(metric.label),
        "of": ", ".join(keys),
        "value": measured(row),
        "limit": "" if row["band_high"] is None else number(row["band_high"], metric),
        "result": _RESULTS[row["verdict"]],
        "note": row["note"] or "",
    }


def _in(rows: Sequence[Record], section: str) -> list[Record]:
    return [row for row in rows if row["section"] == section]


def release_verdict(rows: Sequence[Record], run: Record) -> Literal["failed", "inconclusive", "passed"]:
    """Gather the verdicts of the attacks on a release, as `Assessment.verdict` describes."""
    sections = ("privacy.identifiers", *_RISKS)
    attacks = [row for row in rows if row["section"] in sections and row["band_high"] is not None]
    if any(row["verdict"] == "outside" for row in attacks):
        return "failed"
    is_tried = {"singled_out_share", "linked_share"} <= {row["metric"] for row in attacks}
    withstood = all(row["verdict"] == "within" or _like_strangers(row) for row in attacks)
    return "passed" if is_tried and withstood and not _fell_short(run) else "inconclusive"


def _like_strangers(row: Record) -> bool:
    """Tell whether an attack did no better than it would on strangers, as far as so few people can show."""
    if row["metric"] == "recorded_risk" or row["value"] is None or row["low"] is None:
        return False
    by_chance = 0.5 if row["section"] == "privacy.membership" else 0
    return bool(row["value"] - _SEVERAL_ATTACKS * (row["value"] - row["low"]) <= by_chance)


def _fell_short(run: Record) -> bool:
    return (run["inputs"][1].get("release") or {}).get("kind") == "pseudonymised"


def verdict_in_words(rows: Sequence[Record], skipped: Sequence[Skipped], run: Record) -> str:
    """Return the sentence with which the terminal, the dossier and the report all open."""
    verdict = release_verdict(rows, run)
    if verdict == "failed":
        return "The release failed: an attack on it did better than is accepted. Treat it as personal data."
    unsettled = [row for row in rows if row["band_high"] is not None and row["verdict"] != "within"]

    def kinds(some: Sequence[Record]) -> str:
        return listed(title.lower() for section, title in _RISKS.items() if _in(some, section))

    if verdict == "passed" and kinds(unsettled):
        return (
            "The release passed: every attack stayed within its limit or did no better than on strangers. "
            f"With so few people, a leak through {kinds(unsettled)} is not ruled out."
        )
    if verdict == "passed":
        return "The release passed: every attack that was tried stayed within its limit. Others may succeed."
    if _fell_short(run):
        return "The release was not shown to meet the usual limit on the risk. Treat it as personal data."
    if any(row.section == "privacy.linkage" for row in skipped):
        return "The main attacks could not be tried. Treat the release as personal data."
    names = kinds([row for row in unsettled if not _like_strangers(row)])
    return f"The release may give something away through {names}, by an amount that is not settled."


def assessment_summary(rows: Sequence[Record], skipped: Sequence[Skipped], run: Record) -> str:
    """Return the verdict, the most successful attack of each kind, and the error in the means."""
    lines = [verdict_in_words(rows, skipped, run)]
    for section, title in {"privacy.identifiers": "Identifiers", **_RISKS}.items():
        judged = [
            row for row in _in(rows, section) if row["band_high"] is not None and row["value"] is not None
        ]
        worst = max(
            judged,
            key=lambda row: (
                row["verdict"] == "outside",
                row["verdict"] != "within",
                row["band_high"] > 0,
                row["value"] - row["band_high"],
            ),
            default=None,
        )
        if worst and (section in _RISKS or worst["value"]):
            line = _line(worst)
            about = f" ({line['of']})" if line["of"] else ""
            lines.append(f"{title}: {metric_of(worst).label}{about} is {line['value']}, {line['result']}.")
        elif reasons := [row.reason for row in skipped if row.section == section]:
            lines.append(f"{title}: not tried. {reasons[0]}")
    means = [
        row
        for row in _in(rows, "privacy.usefulness")
        if row["metric"] in ("overall_mean_error", "group_mean_error")
    ]
    if worst := max(means, key=lambda row: row["value"] or 0, default=None):
        lines.append(f"Usefulness: means are off by up to {measured(worst)}, in {key_text(worst, 'signal')}.")
    return "\n".join(map(for_terminal, lines))


def dossier(rows: Sequence[Record], skipped: Sequence[Skipped], run: Record) -> str:
    """Return the Markdown of a dossier. The run's inputs are the original, the release and any holdout."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    def part(section: str, title: str) -> dict[str, Any]:
        own = _in(rows, section)
        return {
            "title": title,
            "definition": sections()[section].definition,
            "lines": [_line(row) for row in own],
            "terms": {capital(metric_of(row).label): metric_of(row).definition for row in own},
            "skipped": [row for row in skipped if row.section == section],
        }

    templates = Environment(
        loader=PackageLoader(__package__),
        finalize=for_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template("dossier.md").render(
        verdict=verdict_in_words(rows, skipped, run),
        run=run,
        cohorts=list(zip(("Original", "Release", "Holdout"), run["inputs"], strict=False)),
        record=run["inputs"][1].get("release") or {},
        identifiers=[
            row["group"] for row in _in(rows, "privacy.identifiers") if row["value"] and row["verdict"]
        ],
        risks=[part(*entry) for entry in _RISKS.items()],
        defence=part("privacy.release", "Attacks made while the defence was chosen"),
        usefulness=part("privacy.usefulness", "What the release preserves"),
    )
