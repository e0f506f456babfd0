"""Options that several commands take, and how a command that has a result ends."""

from collections.abc import Callable, Collection
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from wearaudit.errors import InputError

if TYPE_CHECKING:
    from wearaudit.report import Result

Command = Callable[..., None]
Gate = Literal["finding", "outside", "inconclusive"]
CohortPath = Annotated[str, typer.Argument(metavar="COHORT", help="A stored cohort, or a study's files.")]
Out = Annotated[
    Path, typer.Option(metavar="DIR", help="Folder for report.html, results.json and estimates.csv.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Seed of every split, sample and model.")]
MinGroup = Annotated[
    int | None, typer.Option(metavar="N", help="Participants that a metric needs to have a value (5).")
]
ConfigFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Settings, as `wearaudit init` writes them.")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
FailOnOption = Annotated[
    Gate | None, typer.Option(help="Exit with status 1 on a confirmed finding, or on any such verdict.")
]


def with_options(
    command: Command, name: str, options: Collection[Parameter], gather: Callable[..., Any]
) -> Command:
    """Put some options in place of the parameter `name`, which gets what `gather` makes of their values."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        gathered = gather(**{option.name: arguments.pop(option.name) for option in options})
        command(**arguments, **{name: gathered})

    own = signature(command).parameters.values()
    parameters = [each for one in own for each in (options if one.name == name else [one])]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def pairs(option: str, given: list[str] | None, example: str) -> dict[str, str]:
    """Return the values of a repeated ``NAME=VALUE`` option by name."""
    values: dict[str, str] = {}
    for item in given or ():
        name, _, value = (part.strip() for part in item.partition("="))
        if not (name and value) or values.setdefault(name, value) != value:
            raise InputError(f"{option} is {item!r}. Write it like {example}, once for a column.")
    return values


def finish(result: "Result", out: Path, fail_on: Gate | None = None) -> None:
    """Save a result, print its summary, and exit with status 1 if the gate trips."""
    report = result.save(out)
    typer.echo(f"{result.summary()}\n\nReport: {report}")
    if fail_on and (reasons := result.gate(fail_on)):
        typer.echo(f"Failed --fail-on {fail_on}: {'; '.join(reasons)}.", err=True)
        raise typer.Exit(1)
