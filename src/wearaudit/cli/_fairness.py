"""The fairness command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import wearaudit
from wearaudit.cli import _predictions as shared
from wearaudit.cli._options import FailOnOption, Out, finish


@shared.with_comparison_options
def fairness(
    table: Annotated[Path, typer.Argument(help="One row a prediction: CSV, TSV, xlsx or Parquet.")],
    out: Out,
    *,
    comparison: dict[str, Any],
    prediction: Annotated[
        shared.Columns, Option(metavar="COL", help="A model's predictions. Repeat to compare.")
    ] = None,
    score: Annotated[
        shared.Columns, Option(metavar="COL", help="A model's scores. Repeat to compare.")
    ] = None,
    threshold: Annotated[
        list[float] | None, Option(metavar="X", help="Scores from X up are positive. One, or one a score.")
    ] = None,
    adjust: Annotated[
        shared.Columns, Option(metavar="COL", help="Also give each gap standardised for it. Repeatable.")
    ] = None,
    feature: Annotated[
        shared.Columns,
        Option(metavar="COL", help="A measure of behaviour or wear for that search. Repeatable."),
    ] = None,
    min_group: Annotated[
        int, Option(metavar="N", help="The fewest people behind a value that is shown.")
    ] = 5,
    encoding: shared.Encoding = None,
    decimal: shared.Decimal = None,
    fail_on: FailOnOption = None,
    seed: Annotated[int, Option(metavar="N", help="Decides who is searched, and who confirms.")] = 0,
) -> None:
    """Audit anyone's predictions for gaps between groups."""
    wearaudit.Result.check_output(out)
    result = wearaudit.fairness(
        table,
        prediction=prediction,
        score=score,
        threshold=threshold,
        adjust=adjust,
        min_group=min_group,
        features=feature,
        encoding=encoding,
        decimal=decimal,
        seed=seed,
        **comparison,
    )
    finish(result, out, fail_on)
