"""The validate command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import wearaudit
from wearaudit.cli import _predictions as shared
from wearaudit.cli._options import FailOnOption, MinGroup, Out, Seed, finish
from wearaudit.cli._reading import with_reading_options


@with_reading_options
@shared.with_comparison_options
def validate(
    table: Annotated[Path, typer.Argument(help="One row a prediction: CSV, TSV, xlsx or Parquet.")],
    out: Out,
    *,
    comparison: dict[str, Any],
    score: Annotated[
        shared.Columns, Option(metavar="COL", help="The model's score, or one for each of several classes.")
    ] = None,
    threshold: Annotated[float | None, Option(metavar="X", help="Scores from X up are positive.")] = None,
    prediction: Annotated[str | None, Option(metavar="COL", help="The predicted class or number.")] = None,
    adjust: Annotated[
        shared.Columns, Option(metavar="COL", help="A possible shortcut; by default age and sex. Repeatable.")
    ] = None,
    site: Annotated[str | None, Option(metavar="COL", help="Each row's site or study.")] = None,
    time: Annotated[str | None, Option(metavar="COL", help="Each row's date or day number.")] = None,
    split: Annotated[
        str | None,
        Option(metavar="COL", help="Its value 'train' marks the rows that the model learned from."),
    ] = None,
    feature: Annotated[
        shared.Columns,
        Option(metavar="COL", help="An input of the model, or a pattern such as 'x*'. Repeatable."),
    ] = None,
    embedding: Annotated[
        shared.Columns, Option(metavar="COL", help="A column of its embedding, or a pattern such as 'e*'.")
    ] = None,
    study: Annotated[
        str | None, Option(metavar="COHORT", help="A study whose attributes, devices and wear are joined.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(metavar="X", help="For a number, the largest acceptable error, in its unit.")
    ] = None,
    min_group: MinGroup = None,
    seed: Seed = None,
    fail_on: FailOnOption = None,
    reading: dict[str, Any],
) -> None:
    """Validate your own model: whether it works, for whom and where, and what it gives away."""
    wearaudit.Result.check_output(out)
    result = wearaudit.validate(
        table,
        score=score,
        threshold=threshold,
        prediction=prediction,
        adjust=adjust or None,
        site=site,
        time=time,
        split=split,
        features=feature,
        embeddings=embedding,
        study=study,
        tolerance=tolerance,
        min_group=min_group,
        seed=seed,
        **comparison,
        **reading,
    )
    finish(result, out, fail_on)
