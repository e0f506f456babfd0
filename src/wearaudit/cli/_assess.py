"""The assess command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import wearaudit
from wearaudit.cli._options import ConfigFile, FailOnOption, Scheduler, Seed
from wearaudit.cli._reading import with_reading_options


@with_reading_options
def assess(
    original: Annotated[str, typer.Argument(metavar="ORIGINAL", help="The real study.")],
    release: Annotated[str, typer.Argument(metavar="RELEASE", help="What you mean to share, from any tool.")],
    *,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for dossier.md and the report.")],
    holdout: Annotated[
        str | None, typer.Option(metavar="COHORT", help="Similar people who had no part in the release.")
    ] = None,
    config: ConfigFile = None,
    seed: Seed = None,
    fail_on: FailOnOption = None,
    scheduler: Scheduler = None,
    reading: dict[str, Any],
) -> None:
    """Attack a release and measure what it preserves, in a dossier for review."""
    result = wearaudit.assess(
        original, release, out, holdout=holdout, config=config, seed=seed, scheduler=scheduler, **reading
    )
    typer.echo(f"{result.summary()}\n\nDossier: {out / 'dossier.md'}\nReport: {out / 'report.html'}")
    if fail_on and (result.verdict == "failed" or result.verdict == fail_on):
        raise typer.Exit(1)
