"""The protect command."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import wearaudit
from wearaudit._folders import check_apart
from wearaudit.cli._options import CohortPath, ConfigFile, Scheduler
from wearaudit.cli._reading import with_reading_options


def _defence(text: str, metavar: str | None = None) -> Any:
    return typer.Option(
        help=text, metavar=metavar, rich_help_panel="Your own defence, in place of the mildest"
    )


@with_reading_options
def protect(
    cohort: CohortPath,
    *,
    out: Annotated[Path, typer.Option(metavar="COHORT", help="Folder for the release.")],
    max_risk: Annotated[
        float | None,
        typer.Option(metavar="X", help="Largest share of people who may be found (0.09 above chance)."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="An attribute, label or unknown signal to release."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write a report and a dossier, for yourself.")
    ] = None,
    key_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A secret that makes identifiers and dates repeatable."),
    ] = None,
    config: ConfigFile = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Seed of the attacks. It has no part in the release.")
    ] = None,
    scheduler: Scheduler = None,
    drop: Annotated[list[str] | None, _defence("A signal to leave out.", "SIGNAL")] = None,
    resolution: Annotated[
        Literal["original", "hour", "day"] | None, _defence("The finest time step.")
    ] = None,
    rounding: Annotated[float | None, _defence("Grains of 1,000 steps, 2 bpm or 30 minutes.", "N")] = None,
    max_days: Annotated[int | None, _defence("Keep one random run of days a person.", "N")] = None,
    unbroken: Annotated[bool | None, _defence("Take a run without any missing day or value.")] = None,
    epsilon: Annotated[float | None, _defence("Privacy loss of Laplace noise on daily values.", "X")] = None,
    unit: Annotated[Literal["person-day", "person"] | None, _defence("What epsilon protects.")] = None,
    reading: dict[str, Any],
) -> None:
    """Write a release that meets a stated risk, or exit with status 1 and write nothing."""
    if report:
        check_apart(report, [cohort, out], "the input or the release")
        wearaudit.Assessment.check_output(report)
    stated = {
        "drop_signals": drop,
        "resolution": resolution,
        "rounding": rounding,
        "max_days": max_days,
        "unbroken": unbroken,
        "epsilon": epsilon,
        "unit": unit,
    }
    try:
        release = wearaudit.protect(
            cohort,
            out,
            max_risk=max_risk,
            keep=keep or (),
            defence={name: value for name, value in stated.items() if value is not None} or None,
            key=key_file.read_bytes() if key_file else None,
            config=config,
            seed=seed,
            scheduler=scheduler,
            **reading,
        )
    except wearaudit.RiskNotMetError as refusal:
        typer.echo(str(refusal), err=True)
        raise typer.Exit(1) from None
    typer.echo(f"{release.summary}\n\nRelease: {out}")
    if report:
        typer.echo(f"Report: {release.result.save(report)}")
