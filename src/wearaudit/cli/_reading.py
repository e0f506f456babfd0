"""The reading options, which every command that takes a study's own files has."""

from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from wearaudit.cli._options import Command, pairs, with_options


def _option(text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="Reading a study's own files")


# Each is named as in `wearaudit.read`.
_OPTIONS: dict[str, Any] = {
    "format": Annotated[str | None, _option("A reader; by default it is recognised.", "NAME")],
    "timezone": Annotated[str | None, _option("Local zone of times given in UTC.", "ZONE")],
    "columns": Annotated[
        list[str] | None,
        _option("Map a column, as in steps=StepTotal. Repeatable.", "NAME=THEIRS", "--column"),
    ],
    "labels": Annotated[list[str] | None, _option("A column of labels. Repeatable.", "COL", "--label")],
    "participant_from": Annotated[
        Literal["file", "folder"] | None, _option("Each file, or each folder, is one participant.")
    ],
    "onset": Annotated[str | None, _option("The participants' column of dates of falling ill.", "COL")],
    "ignore": Annotated[
        list[str] | None, _option("Files to leave out, such as 'old/*'. Repeatable.", "GLOB")
    ],
    "encoding": Annotated[str | None, _option("The text's encoding, such as cp1250.", "NAME")],
    "date_order": Annotated[
        Literal["day-first", "month-first", "year-first"] | None, _option("How to read 01/02/24.")
    ],
    "decimal": Annotated[str | None, _option("The decimal mark in 1,234: '.' or ','.", "MARK")],
    "declarations": Annotated[Path | None, _option("A study.toml that is kept elsewhere.", "FILE")],
    "exclude": Annotated[
        list[str] | None, _option("Leave out a participant who withdrew. Repeatable.", "ID")
    ],
    "exclude_file": Annotated[Path | None, _option("Leave out the participants listed here.", "FILE")],
    "skip_damaged": Annotated[bool, _option("Skip damaged files and list them.", None, "--skip-damaged")],
}


def with_reading_options(command: Command) -> Command:
    """Give a command the reading options, in place of its parameter `reading`.

    `reading` gets those that the user set, as keyword arguments for `wearaudit.read`. An option that the
    command has itself, such as `--label`, keeps the command's meaning.
    """
    own = signature(command).parameters
    added = [
        Parameter(
            name, Parameter.KEYWORD_ONLY, default=False if name == "skip_damaged" else None, annotation=kind
        )
        for name, kind in _OPTIONS.items()
        if name not in own and name.removesuffix("s") not in own
    ]
    return with_options(command, "reading", added, _given)


def _given(columns: list[str] | None = None, **others: Any) -> dict[str, Any]:
    options = others | {"columns": pairs("--column", columns, "steps=StepTotal")}
    return {name: value for name, value in options.items() if value}
