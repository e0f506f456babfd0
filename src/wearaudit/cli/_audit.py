"""The audit and demo commands."""

from enum import StrEnum
from typing import Annotated, Any

import typer

import wearaudit
from wearaudit.cli._options import ConfigFile, FailOnOption, MinGroup, Out, Scheduler, Seed, finish
from wearaudit.cli._reading import with_reading_options


class _Question(StrEnum):
    bias = "bias"
    transfer = "transfer"
    privacy = "privacy"


@with_reading_options
def audit(
    cohorts: Annotated[
        list[str], typer.Argument(metavar="COHORT...", help="For each study, a stored cohort or its files.")
    ],
    out: Out,
    only: Annotated[
        list[_Question] | None, typer.Option(help="Answer this question alone. Repeatable.")
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to predict: a label, or a column of participants."),
    ] = None,
    split_by: Annotated[
        str | None,
        typer.Option(metavar="COL", help="Audit each value of this column, or each year, as a study."),
    ] = None,
    config: ConfigFile = None,
    seed: Seed = None,
    population: Annotated[
        str | None, typer.Option(metavar="us|world|FILE", help="Whom the studies should represent.")
    ] = None,
    min_group: MinGroup = None,
    fail_on: FailOnOption = None,
    scheduler: Scheduler = None,
    cache: Annotated[bool, typer.Option(help="Keep finished stages, and go on from them.")] = True,
    *,
    reading: dict[str, Any],
) -> None:
    """Audit studies for bias, transfer and re-identification."""
    wearaudit.Result.check_output(out)
    questions: list[Any] = [question.value for question in only or ()]
    result = wearaudit.audit(
        cohorts,
        only=questions,
        task=task,
        split_by=split_by,
        config=config,
        seed=seed,
        population=population,
        min_group=min_group,
        scheduler=scheduler,
        cache=cache,
        **reading,
    )
    finish(result, out, fail_on)


def demo(out: Out, seed: Seed = None) -> None:
    """Simulate three studies, audit them and write the report."""
    wearaudit.Result.check_output(out)
    finish(wearaudit.demo(seed=seed or 0), out)


def clear_cache() -> None:
    """Delete the cached stages, which hold personal data."""
    typer.echo(f"Cleared the cache: {wearaudit.clear_cache() / 1e6:,.1f} MB.")
