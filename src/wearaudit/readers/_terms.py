"""The terms of use that a `study.toml` states."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path

from wearaudit.errors import InputError
from wearaudit.readers._damage import DamageLog
from wearaudit.readers._limits import MIB
from wearaudit.readers._source import Source, absolute, open_source

_NAME = "study.toml"


def terms_around_allow(paths: Sequence[Path]) -> bool:
    """Tell whether no `study.toml` beside or above the given paths forbids linkage."""
    places = {place for path in paths for place in (absolute(path), path.resolve())}
    above = {folder / _NAME for place in places for folder in (place, *place.parents)}
    allowed = True
    for path in sorted(filter(os.path.isfile, above)):
        with open_source([path]) as outside:
            allowed &= terms_within_allow(outside)
    return allowed


def terms_within_allow(source: Source) -> bool:
    """Tell whether no `study.toml` among the files of a source forbids linkage."""
    allowed = True
    for file in source.named(r"study\.toml"):
        name = str(file.disk or file.path)
        try:
            # Unreadable terms might forbid, so this file is never skipped as damaged.
            with DamageLog(skip=False).guard(name, _NAME):
                text = file.read(MIB).decode("utf-8-sig")
            terms = tomllib.loads(text)
        except (InputError, tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{name!r} is not a readable TOML file. It should be UTF-8 text with a line "
                "such as: allow_linkage = false"
            ) from error
        # Without this check a misspelt key would allow what it was meant to forbid.
        if terms and not isinstance(terms.get("allow_linkage"), bool):
            raise InputError(
                f"{name!r} does not say whether linkage is allowed. Begin it with "
                "'allow_linkage = false' or 'allow_linkage = true', without quotes."
            )
        allowed &= terms.get("allow_linkage", True)
    return allowed
