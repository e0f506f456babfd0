"""Arguments that take one name or several."""

from collections.abc import Iterable

__all__ = ["Names", "names_of"]

Names = str | Iterable[str] | None


def names_of(given: Names) -> list[str]:
    """Return one name or several as a list of text without repeats.

    Examples
    --------
    >>> names_of("sex"), names_of(["sex", 7, "sex"]), names_of(None)
    (['sex'], ['sex', '7'], [])
    """
    if given is None:
        return []
    return [given] if isinstance(given, str) else list(dict.fromkeys(map(str, given)))
