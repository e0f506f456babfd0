"""The rows that a datasheet and a model card quote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wearaudit.catalogue import SUBGROUP
from wearaudit.report._figures import grouped
from wearaudit.report._findings import Finding
from wearaudit.report._lookup import Record, is_headline, metric_of
from wearaudit.report._tables import TextTable, table_of
from wearaudit.report._wording import key_text, listed

MAX_LINES = 30

_PERFORMANCE = (
    "auroc",
    "r2",
    "calibration_ratio",
    "calibration_slope",
    "mean_error",
    "lower_limit_of_agreement",
    "upper_limit_of_agreement",
    "average_precision",
    "error_rate",
    "true_positive_rate",
    "false_positive_rate",
    "true_negative_rate",
    "positive_predictive_value",
    "negative_predictive_value",
)
_TRANSFER = ("auroc_drop", "r2_drop", "new_site_auroc", "new_site_r2")


@dataclass(frozen=True)
class Card:
    """What the results say of the data and of the models, as text and tables."""

    models: list[str]
    tasks: str
    attributes: str
    collection: list[str]
    use: list[str]
    composition: TextTable | None
    performance: TextTable | None
    transfer: TextTable | None
    data_findings: list[Finding]
    model_findings: list[Finding]


def card_of(rows: Sequence[Record], findings: Sequence[Finding]) -> Card:
    """Return the headline rows, divided between the datasheet and the model card."""
    headline = [row for row in rows if is_headline(row) and row["value"] is not None]
    data = [row for row in headline if metric_of(row).origin == "data"]
    model = [row for row in headline if metric_of(row).origin != "data"]
    return Card(
        models=[_variants(own) for own in grouped((row for row in model if row["model"]), ["model"])],
        tasks=listed((key_text(row, "task") for row in model if row["task"]), 20),
        attributes=listed((key_text(row, "attribute") for row in model if _is_by_group(row)), 20),
        collection=_answers(rows, "bias.historical"),
        use=_answers(rows, "bias.deployment"),
        composition=_table(data, lambda row: row["metric"] == "participants"),
        performance=_table(model, lambda row: row["metric"] in _PERFORMANCE and _is_overall(row)),
        transfer=_table(model, lambda row: row["metric"] in _TRANSFER),
        data_findings=[found for found in findings if metric_of(found.row).origin == "data"],
        model_findings=[found for found in findings if metric_of(found.row).origin != "data"],
    )


def _variants(rows: Sequence[Record]) -> str:
    variants = listed(key_text(row, "variant") for row in rows if row["variant"])
    return key_text(rows[0], "model") + (f" ({variants})" if variants else "")


def _is_by_group(row: Record) -> bool:
    return row["attribute"] not in (None, SUBGROUP) and row["reference"] is not None


def _answers(rows: Sequence[Record], section: str) -> list[str]:
    """Return what the study team has already answered in the configuration."""
    answered = [row for row in rows if row["metric"] == "answered_question" and row["note"]]
    return list(dict.fromkeys(row["note"] for row in answered if row["section"] == section))


def _is_overall(row: Record) -> bool:
    is_home = row["target"] in (None, row["study"]) and row["section"] != "transfer.periods"
    return row["attribute"] is row["reference"] is None and is_home


def _table(rows: Sequence[Record], wanted: Callable[[Record], bool]) -> TextTable | None:
    chosen = [row for row in rows if wanted(row)]
    return table_of(chosen, MAX_LINES) if chosen else None
