"""The table of participants' characteristics, with a column for each study."""

from collections.abc import Mapping, Sequence

from wearaudit.report._figures import grouped
from wearaudit.report._findings import is_crossed
from wearaudit.report._lookup import Record
from wearaudit.report._result import Result
from wearaudit.report._tables import TextTable
from wearaudit.report._wording import capital, clip, key_text, label, measured

_SIZES = {
    "n_enrolled": "Enrolled",
    "n_participants": "Participants",
    "n_days": "Person-days",
    "n_rows": "Rows",
}
# Where a group's head count stands: as a value, or as the people behind a value that all of them have.
_COUNTED = ("bias.representation", "participants")
_MEASURED = ("selection_rate", "mean_prediction", "base_rate")
_MEANS = ("mean_steps", "valid_days", "wear_hours", "affected_share", "base_rate", "mean_label", "daily_mean")


def characteristics_of(results: Sequence[Result]) -> TextTable | None:
    """Return the sizes, groups and means of each study. A study in several results has one column."""
    studies: dict[str, dict[str, str]] = {}
    places: dict[str, int] = {}
    for result in results:
        rows, inputs = result.records(), result.run["inputs"]
        for study in inputs:
            name = clip(study.get("name", "Table"))
            own = [row for row in rows if len(inputs) == 1 or row["study"] == study.get("name")]
            cells = {
                words: f"{study[key]:,}" for key, words in _SIZES.items() if isinstance(study.get(key), int)
            }
            parts = cells, _groups(own), _means(own)
            places |= {line: place for place, part in enumerate(parts) for line in part}
            cells = {line: text for part in parts for line, text in part.items()}
            # Two tables may share a file name, and then neither may hide the other.
            while any(cells[key] != text for key, text in studies.get(name, {}).items() if key in cells):
                name += "'"
            studies[name] = studies.get(name, {}) | cells
    # Studies may band an attribute differently, and its groups still stand together.
    topics = list(dict.fromkeys(map(_topic, sorted(places, key=places.__getitem__))))
    lines = sorted(places, key=lambda line: topics.index(_topic(line)))
    columns = {f"{name} ": [_cell(line, cells) for line in lines] for name, cells in studies.items()}
    return TextTable({"Characteristic": lines} | columns, "", 0) if lines else None


def _topic(line: str) -> str:
    """Return the attribute of a group's line, or any other line whole."""
    return line.partition(": ")[0]


def _cell(line: str, cells: Mapping[str, str]) -> str:
    return cells.get(line, "not a group here" if _topic(line) in map(_topic, cells) else "not measured")


def _groups(rows: Sequence[Record]) -> dict[str, str]:
    plain = [row for row in rows if row["group"] and row["condition"] is None and not is_crossed(row)]
    counted = [row for row in plain if (row["section"], row["metric"]) == _COUNTED]
    if not counted:
        known = [row for row in plain if row["section"] == "bias.predictions" and row["metric"] in _MEASURED]
        firsts = [own[0] for own in grouped(known, ["attribute", "group"])]
        counted = [
            {**row, "value": None if row["value"] is None else row["n_participants"]} for row in firsts
        ]
    cells = {}
    for own in grouped(counted, ["attribute"]):
        counts = [row["value"] for row in own]
        for row, count in zip(own, counts, strict=True):
            # With one count withheld, the shares of the others have no known total.
            share = "" if None in counts or not sum(counts) else f" ({count / sum(counts):.0%})"
            cells[capital(label(row, ["attribute", "group"]))] = (
                "withheld" if count is None else f"{count:,.0f}{share}"
            )
    return cells


def _means(rows: Sequence[Record]) -> dict[str, str]:
    overall = [row for row in rows if row["attribute"] is row["condition"] is row["target"] is None]
    if any(row["metric"] == "mean_steps" for row in overall):
        # That mean is of valid days, and a second one of all days would seem to contradict it.
        overall = [row for row in overall if (row["metric"], row["signal"]) != ("daily_mean", "steps")]
    cells = {}
    for row in overall:
        if row["metric"] in _MEANS:
            subject = key_text(row, "signal" if row["metric"] == "daily_mean" else "task")
            cells[capital(key_text(row, "metric")) + (f" ({subject})" if subject else "")] = measured(row)
    return cells
