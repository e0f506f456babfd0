"""How numbers, keys and lists are put into words. Everything here returns plain, unescaped text."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from wearaudit.catalogue import Metric, terms
from wearaudit.report._escaping import for_terminal
from wearaudit.report._lookup import Record, condition_of, metric_of, status_of

MAX_LABEL = 80
MAX_SENTENCE = 600

STATUSES = {
    "confirmed": "confirmed outside",
    "unconfirmed": "outside but unconfirmed",
    "trial": "outside, in a trial",
    "inconclusive": "inconclusive",
    "within": "within range",
    "described": "no verdict",
    "undefined": "no value",
}

_ROUNDING_ERROR = 1e-12

# Keys that are read as one phrase, and how each is attached to the one before it.
_PHRASES = (
    {"metric": ""},
    {"study": "", "target": " → "},
    {"task": ""},
    {"attribute": "", "group": ": ", "reference": " vs "},
    {"signal": "", "days": ", "},
    {"model": "", "variant": ", "},
    {"condition": ""},
)
_ALONE = {"target": "tested on ", "reference": "vs "}
# A study's or a group's name is its owner's to spell.
_VERBATIM = {"study", "target", "group", "reference"}


def clip(text: object, limit: int = MAX_LABEL) -> str:
    """Return text as one printable line of at most `limit` characters."""
    return _clipped(str(text)[: 2 * limit], limit)


@lru_cache(maxsize=4096)
def _clipped(text: str, limit: int) -> str:
    line = for_terminal(text).strip()
    return line if len(line) <= limit else f"{line[: limit - 1]}…"


def capital(text: str) -> str:
    """Return text with a capital first letter, and its other letters as they are."""
    return text[:1].upper() + text[1:]


def counted(count: int, one: str, many: str | None = None) -> str:
    """Return a count with its noun.

    Examples
    --------
    >>> counted(1, "day"), counted(1200, "person", "people")
    ('1 day', '1,200 people')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(items: Iterable[str], limit: int = 5, *, distinct: bool = True) -> str:
    """Return items as a list in prose.

    Examples
    --------
    >>> listed("abca"), listed("abcde", limit=3)
    ('a, b and c', 'a, b and 3 more')
    """
    names = list(dict.fromkeys(items) if distinct else items)
    if len(names) > limit:
        names[limit - 1 :] = [f"{len(names) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def number(value: float, metric: Metric | None = None) -> str:
    """Return a value to the precision that a reader can use, never rounded to nothing or to everyone.

    Examples
    --------
    >>> share = Metric("share", "share", "", "data", percent=True)
    >>> [number(value, share) for value in (0.512, 0.015, 0.9997, 1.0)]
    ['51%', '1.5%', '>99.9%', '100%']
    >>> [number(value) for value in (0.8123, 1.0, -0.0312, 0.00004, 61.27, 12345.6)]
    ['0.81', '1.00', '-0.031', '0.00004', '61.3', '12,346']
    """
    size = abs(value)
    if metric and metric.percent:
        if 0.999 < value < 1:
            return ">99.9%"
        return f"{round(value * 100, 3):.2g}%" if size < 0.0995 else f"{value:,.{int(0.99 < value < 1)}%}"
    if size < _ROUNDING_ERROR:
        return "0.00"
    if 1e-6 <= size < 0.001:
        return f"{value:.{-math.floor(math.log10(size))}f}"
    if not 0.001 <= size < 1e12:
        return f"{value:.{1 if size < 1 else 2}g}"
    decimals = 0 if size >= 100 else 1 if size >= 10 else 2 if size >= 0.0995 else 3
    return f"{value:,.{decimals}f}"


def value_of(row: Record) -> str:
    """Return a row's value, with no decimals where it is a count."""
    value = row["value"]
    if value is None:
        return "no value"
    if row["low"] == row["high"] and value == int(value) and not metric_of(row).percent:
        return f"{value:,.12g}"
    return number(value, metric_of(row))


def span(low: float | None, high: float | None, metric: Metric) -> str:
    """Return an interval or a band, either end of which may be open."""
    if low is None:
        return "" if high is None else f"up to {number(high, metric)}"
    return (
        f"{number(low, metric)} or more"
        if high is None
        else f"{number(low, metric)} to {number(high, metric)}"
    )


def interval_of(row: Record) -> str:
    """Return a row's interval, or nothing for an exact count."""
    return "" if row["low"] == row["high"] else span(row["low"], row["high"], metric_of(row))


def measured(row: Record, *, spelled: bool = False) -> str:
    """Return a row's value with its interval, which is named as such if `spelled`."""
    interval = interval_of(row)
    return f"{value_of(row)} ({'95% interval ' * spelled}{interval})" if interval else value_of(row)


def participants(rows: Sequence[Record]) -> str:
    """Return on how many people the rows rest, as a number or a range."""
    counts = [row["n_participants"] for row in rows if row["n_participants"] is not None]
    if not counts:
        return ""
    most = counted(max(counts), "person", "people")
    return most if min(counts) == max(counts) else f"{min(counts):,} to {most}"


def verdict_of(row: Record) -> str:
    """Return a row's verdict in words, or nothing if it has none."""
    return STATUSES[status_of(row)] if row["verdict"] else ""


def key_text(row: Record, key: str) -> str:
    """Return one key of a row as a reader sees it."""
    value = row[key]
    if value is None:
        return ""
    if key == "days":
        return counted(value, "day")
    if key == "metric":
        return clip(metric_of(row).label)
    if key == "condition" and (condition := condition_of(row)):
        return clip(condition.label)
    if term := terms().get((key, value)):
        return term.label
    return clip(value if key in _VERBATIM else value.replace("_", " "))


def label(row: Record, keys: Collection[str]) -> str:
    """Return the given keys of a row as one line.

    Examples
    --------
    >>> row = {"attribute": "sex", "group": "female", "reference": "male", "model": "boosted"}
    >>> label(row, row)
    'sex: female vs male · boosted trees'
    """
    phrases = []
    for joints in _PHRASES:
        phrase = ""
        for key, joint in joints.items():
            if key in keys and row[key] is not None:
                phrase += (joint if phrase else _ALONE.get(key, "")) + key_text(row, key)
        phrases.append(phrase)
    return " · ".join(filter(None, phrases))


def definitions(rows: Iterable[Record]) -> dict[str, str]:
    """Return the definition of each metric, condition and other term in some rows, by its label."""
    found: dict[str, str] = {}
    for row in rows:
        named = (terms().get((key, row[key])) for key in ("task", "signal", "model", "variant"))
        # A condition such as a week's number or a defence's name explains itself.
        condition = condition_of(row)
        fixed = condition if condition and condition.name == row["condition"] else None
        for one in (metric_of(row), *named, fixed):
            if one and one.definition:
                found.setdefault(capital(clip(one.label)), clip(one.definition, MAX_SENTENCE))
    return found
