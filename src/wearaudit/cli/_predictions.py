"""The options of the commands that take a table of predictions."""

import inspect
from typing import Annotated, Any, Literal

from typer import Option

from wearaudit.cli._options import Command, pairs, with_options
from wearaudit.errors import InputError

Columns = list[str] | None

Positive = Annotated[
    str | None, Option(metavar="VALUE", help="The positive value, unless it is 1, yes or true.")
]
Missing = Annotated[
    Columns, Option(metavar="VALUE", help="A code for a missing value, as in --missing=-999.")
]
RealValues = Annotated[
    Columns, Option(metavar="VALUE", help="A value that looks like such a code but is none, such as NA.")
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text's encoding, such as cp1250.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark in 1,234: '.' or ','.")]


def _comparison(
    *,
    participant: Annotated[str | None, Option(metavar="COL", help="Whose row it is.")] = None,
    label: Annotated[
        str | None,
        Option(metavar="COL", help="The true outcome. Without it, only selection rates are compared."),
    ] = None,
    group: Annotated[
        Columns, Option(metavar="COL", help="An attribute to compare across. Repeatable.")
    ] = None,
    reference: Annotated[
        Columns,
        Option(metavar="COL=VALUE", help="The group to compare with, if not the usual or largest one."),
    ] = None,
    cut: Annotated[
        Columns, Option(metavar="COL=X,Y", help="Where a numeric attribute's bands start, or none for codes.")
    ] = None,
    intersections: Annotated[
        bool, Option("--intersections", help="Cross the attributes and search for the worst-served subgroup.")
    ] = False,
    positive: Positive = None,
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
    independent_rows: Annotated[
        bool, Option("--independent-rows", help="Every row is a different person.")
    ] = False,
    missing: Missing = None,
    real_value: RealValues = None,
) -> dict[str, Any]:
    """Declare the options that `fairness` and `validate` share, and name them as those functions do."""
    return {
        "participant": participant,
        "label": label,
        "groups": group,
        "reference": pairs("--reference", reference, "sex=male"),
        "cuts": _cuts_of(cut),
        "intersections": intersections,
        "positive": positive,
        "benefit": None if positive_is is None else positive_is == "benefit",
        "kind": kind,
        "weight": weight,
        "weigh_people_alike": weigh_people_alike,
        "independent_rows": independent_rows,
        "missing": missing or (),
        "real_values": real_value or (),
    }


def with_comparison_options(command: Command) -> Command:
    """Give a command the shared options in place of its parameter `comparison`, which gets their values."""
    return with_options(
        command, "comparison", inspect.signature(_comparison).parameters.values(), _comparison
    )


def _cuts_of(given: Columns) -> dict[str, list[float]]:
    """Return the cuts of each column that `--cut` names."""
    cuts = {}
    for name, text in pairs("--cut", given, "age=30,65").items():
        try:
            cuts[name] = [] if text == "none" else [float(number) for number in text.split(",")]
        except ValueError:
            raise InputError(f"--cut has {text!r}. Give numbers between commas, such as age=30,65.") from None
    return cuts
