"""The fairness command."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

import wearaudit
from wearaudit.cli._options import FailOnOption, Out, finish, pairs
from wearaudit.errors import InputError

Columns = list[str] | None


def fairness(
    table: Annotated[Path, typer.Argument(help="One row a prediction: CSV, TSV, xlsx or Parquet.")],
    out: Out,
    label: Annotated[str, Option(metavar="COL", help="The true outcome.")],
    participant: Annotated[str | None, Option(metavar="COL", help="Whose row it is.")] = None,
    prediction: Annotated[
        Columns, Option(metavar="COL", help="A model's predictions. Repeat to compare.")
    ] = None,
    score: Annotated[Columns, Option(metavar="COL", help="A model's scores. Repeat to compare.")] = None,
    threshold: Annotated[
        list[float] | None, Option(metavar="X", help="Scores from X up are positive. One, or one a score.")
    ] = None,
    group: Annotated[
        Columns, Option(metavar="COL", help="An attribute to compare across. Repeatable.")
    ] = None,
    reference: Annotated[
        Columns, Option(metavar="COL=VALUE", help="The group to compare with; by default the largest.")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="VALUE", help="The positive value, unless it is 1, yes or true.")
    ] = None,
    positive_is: Annotated[
        Literal["benefit", "burden"] | None,
        Option(help="What a positive is to the person, to say who is harmed."),
    ] = None,
    kind: Annotated[
        Literal["binary", "classes", "regression"] | None,
        Option(help="The task; by default read from the label."),
    ] = None,
    weight: Annotated[str | None, Option(metavar="COL", help="Row weights, such as a survey's.")] = None,
    weigh_people_alike: Annotated[
        bool, Option("--weigh-people-alike", help="Give each person, not each row, the same weight.")
    ] = False,
    cut: Annotated[
        Columns, Option(metavar="COL=X,Y", help="Where a numeric attribute's bands start, or none for codes.")
    ] = None,
    intersections: Annotated[
        bool, Option("--intersections", help="Cross the attributes and search for the worst-served subgroup.")
    ] = False,
    feature: Annotated[
        Columns, Option(metavar="COL", help="A measure of behaviour or wear for that search. Repeatable.")
    ] = None,
    min_group: Annotated[
        int, Option(metavar="N", help="The fewest people behind a value that is shown.")
    ] = 5,
    independent_rows: Annotated[
        bool, Option("--independent-rows", help="Every row is a different person.")
    ] = False,
    fail_on: FailOnOption = None,
    seed: Annotated[int, Option(metavar="N", help="Decides who is searched, and who is left out.")] = 0,
) -> None:
    """Audit anyone's predictions for gaps between groups."""
    wearaudit.Result.check_output(out)
    result = wearaudit.fairness(
        table,
        label=label,
        participant=participant,
        prediction=prediction,
        score=score,
        threshold=threshold,
        groups=group,
        reference=pairs("--reference", reference, "sex=male"),
        positive=positive,
        weight=weight,
        min_group=min_group,
        independent_rows=independent_rows,
        benefit=None if positive_is is None else positive_is == "benefit",
        kind=kind,
        cuts={name: _numbers(text) for name, text in pairs("--cut", cut, "age=30,65").items()},
        intersections=intersections,
        features=feature,
        weigh_people_alike=weigh_people_alike,
        seed=seed,
    )
    finish(result, out, fail_on)


def _numbers(text: str) -> list[float]:
    try:
        return [] if text == "none" else [float(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"--cut has {text!r}. Give numbers between commas, such as age=30,65.") from None
