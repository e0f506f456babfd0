"""The simulate command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import wearaudit


def simulate(
    *,
    out: Annotated[Path, typer.Option(help="Folder for the cohort.")],
    participants: Annotated[int, typer.Option(help="Number of people.")] = 100,
    days: Annotated[int, typer.Option(help="Days a person.")] = 60,
    resolution: Annotated[
        Literal["day", "hour", "minute"], typer.Option(help="Time step of steps and heart rate.")
    ] = "hour",
    seed: Annotated[int, typer.Option(help="The same seed gives the same study.")] = 0,
    signal: Annotated[
        list[str] | None, typer.Option(help="A signal to simulate; repeat it. By default, all four.")
    ] = None,
    effect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="Plant an effect, such as activity_ratio=0.7 or group=age:65."
        ),
    ] = None,
) -> None:
    """Write a simulated study whose truth is known."""
    from wearaudit.simulation import SIMULATED_SIGNALS, Effects

    wearaudit.simulate(
        out,
        participants=participants,
        days=days,
        resolution=resolution,
        seed=seed,
        signals=signal or SIMULATED_SIGNALS,
        effects=Effects.from_text(effect or ()),
    )
    typer.echo(f"Simulated {participants:,} people for {days:,} days, by the {resolution}, in {out}")
