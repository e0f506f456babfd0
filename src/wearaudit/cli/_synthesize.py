"""The synthesize command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import wearaudit
from wearaudit._folders import check_apart
from wearaudit.cli._options import CohortPath, ConfigFile, Scheduler
from wearaudit.cli._reading import with_reading_options


def _echo(text: object) -> None:
    """Print text that holds the user's column names, without any that would steer a terminal."""
    typer.echo("".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in str(text)))


@with_reading_options
def synthesize(
    cohort: CohortPath,
    *,
    out: Annotated[Path, typer.Option(metavar="COHORT", help="Folder for the synthetic study.")],
    epsilon: Annotated[
        float | None, typer.Option(metavar="X", help="Privacy loss for one whole participant (4).")
    ] = None,
    delta: Annotated[
        float | None, typer.Option(metavar="X", help="Chance that epsilon does not hold (1e-6).")
    ] = None,
    signal: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A signal to release, the most important first. Repeatable."),
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="An attribute or label to release. Repeatable.")
    ] = None,
    participants: Annotated[
        int | None, typer.Option(metavar="N", help="People to invent (about as many as the study has).")
    ] = None,
    days: Annotated[
        int | None, typer.Option(metavar="N", help="Length of every record (about as in the study).")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also assess the release, for yourself.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Stop after the forecast, and spend and write nothing.")
    ] = False,
    config: ConfigFile = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Seed of the report. It has no part in the release.")
    ] = None,
    scheduler: Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Write a study of invented people, with differential privacy for each real one."""

    def announce(forecast: object) -> None:
        _echo(f"{forecast}\n")
        if dry_run:
            raise typer.Exit

    check_apart(out, cohort, "the input")
    if report:
        check_apart(report, [cohort, out], "the input or the release")
        wearaudit.Assessment.check_output(report)
    study = wearaudit.read(cohort, **reading)
    made = wearaudit.synthesize(
        study,
        out,
        epsilon=epsilon,
        delta=delta,
        signals=signal or (),
        keep=keep or (),
        participants=participants,
        days=days,
        on_forecast=announce,
        config=config,
        scheduler=scheduler,
    )
    _echo(f"{made.summary}\n\nRelease: {out}")
    if report:
        assessment = wearaudit.assess(study, made.cohort, config=config, seed=seed, scheduler=scheduler)
        _echo(f"\n{assessment.summary()}\n\nReport, for you alone: {assessment.save(report)}")
