"""Where on the body an actigraph was worn. A wrist moves far more than a hip, and so counts far more."""

import re

from wearaudit.readers._file import File

PLACES = "hip|waist|wrist|ankle|thigh"
_WORD = re.compile(rf"(?i)(?<![a-z])({PLACES})(?![a-z])")
# A study of hip fractures may have the word anywhere else in its paths.
_IN_PATH = re.compile(rf"(?i)(?:/({PLACES})(?=/)|[-_ /]({PLACES})(?=[-_ ]?\d+sec\w*\.|\.)[^/]*$)")
# These are made for either place. Other makes are worn on the wrist alone.
_MAKES = ("actigraph", "actical")


def placement_in(text: str) -> str | None:
    """Return the one place that a text names.

    Examples
    --------
    >>> placement_in("Limb: Waist"), placement_in("hip and wrist")
    ('hip', None)
    """
    named = {word.lower().replace("waist", "hip") for word in _WORD.findall(text)}
    return named.pop() if len(named) == 1 else None


def placement_in_path(study: str, file: File) -> str | None:
    """Return the place after which a folder is named, or in which the name of a file ends."""
    found = _IN_PATH.findall(f"/{study}/{file.path}")
    return placement_in("".join(found[-1])) if found else None


def signal_at(signal: str, placement: str | None) -> str:
    """Return the name of a signal that was recorded at a place. Counts are from the hip unless stated.

    Examples
    --------
    >>> signal_at("actigraph_counts", "wrist"), signal_at("steps", "wrist")
    ('actigraph_wrist_counts', 'steps')
    """
    make = signal.removesuffix("_counts")
    return f"{make}_{placement}_counts" if make in _MAKES and placement not in (None, "hip") else signal
