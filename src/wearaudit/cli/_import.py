"""The import command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import wearaudit
from wearaudit.cli._options import pairs


def import_study(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Folders, zips or files of one study.")
    ],
    out: Annotated[Path, typer.Option(metavar="COHORT", help="Folder for the cohort.")],
    name: Annotated[str | None, typer.Option(help="The study's name; by default its folder's.")] = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="A reader; by default it is recognised.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Local zone of times given in UTC.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=THEIRS", help="Map a column, as in steps=StepTotal. Repeatable."),
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column of labels. Repeatable.")
    ] = None,
    date_order: Annotated[
        Literal["day-first", "month-first", "year-first"] | None, typer.Option(help="How to read 01/02/24.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The decimal mark in 1,234: '.' or ','.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Leave out a participant who withdrew. Repeatable.")
    ] = None,
    exclude_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Leave out the participants listed here.")
    ] = None,
    skip_damaged: Annotated[
        bool, typer.Option("--skip-damaged", help="Skip damaged files and list them.")
    ] = False,
) -> None:
    """Read a study, device exports or plain tables, and store them as a cohort."""
    from wearaudit.report import for_terminal

    cohort = wearaudit.read(
        sources,
        out=out,
        name=name,
        format=format,
        timezone=timezone,
        columns=pairs("--column", column, "steps=StepTotal"),
        labels=label or (),
        date_order=date_order,
        decimal=decimal,
        exclude=exclude or (),
        exclude_file=exclude_file,
        skip_damaged=skip_damaged,
    )
    facts = cohort.manifest
    lines = [
        f"Stored {cohort.name} in {out}: {facts.n_participants:,} participants, {facts.n_days:,} days.",
        *(f"Left out or repaired: {count:,} {reason}" for reason, count in cohort.dropped.items()),
        *(f"Not stored: column {column} ({reason})" for column, reason in cohort.identifiers.items()),
        *cohort.notes,
    ]
    typer.echo("\n".join(map(for_terminal, lines)))
