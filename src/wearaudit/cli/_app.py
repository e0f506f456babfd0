"""The commands, and what they share: progress on a terminal and one message for bad input."""

import atexit
import gc
import signal
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from wearaudit.cli._assess import assess
from wearaudit.cli._audit import audit, clear_cache, demo
from wearaudit.cli._cohorts import export, withdraw
from wearaudit.cli._fairness import fairness
from wearaudit.cli._import import declare, import_study, inspect
from wearaudit.cli._link import link
from wearaudit.cli._progress import progress
from wearaudit.cli._protect import protect
from wearaudit.cli._results import compare, init, paper
from wearaudit.cli._shift import shift
from wearaudit.cli._simulate import simulate
from wearaudit.cli._synthesize import synthesize
from wearaudit.cli._validate import validate
from wearaudit.errors import InputError

_STOPPING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("wearaudit"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Audit wearable studies and their models for bias, transfer and re-identification."""


def _register(name: str, command: Callable[..., None]) -> None:
    @wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            with progress():
                command(**arguments)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            printable = "".join(c if c.isprintable() or c == "\n" else "?" for c in str(error))
            print(f"Error: {printable}", file=sys.stderr)
            raise typer.Exit(2) from None

    app.command(name)(guarded)


_register("demo", demo)
_register("audit", audit)
_register("validate", validate)
_register("protect", protect)
_register("synthesize", synthesize)
_register("assess", assess)
_register("link", link)
_register("import", import_study)
_register("declare", declare)
_register("shift", shift)
_register("fairness", fairness)
_register("inspect", inspect)
_register("export", export)
_register("withdraw", withdraw)
_register("init", init)
_register("compare", compare)
_register("paper", paper)
_register("clear-cache", clear_cache)
_register("simulate", simulate)


def _stop(number: int, _frame: object) -> None:
    """Exit in the ordinary way, which removes the temporary folders. They hold personal data."""
    # A closing terminal may send its signal twice, and the second must not cut the removal short.
    for stopping in _STOPPING:
        signal.signal(stopping, signal.SIG_IGN)
    sys.exit(128 + number)


def main() -> None:
    """Run the command line."""
    # Loading libraries and reading wide tables make many objects and little garbage.
    gc.set_threshold(50_000)
    # Collecting PyTorch's objects on the way out would take most of a second.
    atexit.register(gc.freeze)
    for stopping in _STOPPING:
        # `nohup` has asked for its signal to be ignored.
        if signal.getsignal(stopping) != signal.SIG_IGN:
            signal.signal(stopping, _stop)
    app()
