"""Tell a column that singles people out from one that puts them in groups."""

import re
from collections import Counter

import polars as pl

from wearaudit.tables._names import snake_name
from wearaudit.tables._times import MONTHS, numeric_times
from wearaudit.tables._values import as_text

NEARLY_UNIQUE = "nearly unique values"

_NAMED = {
    "names": (
        r"(\w+_)?((first|last|full|given|family|middle|maiden|nick|user|sur|fore|f|l)_?names?|initials)(_\w+)?"
        r"|((participant|patient|subject|person|contact)_?)?name(_?(first|last|full|given|family|middle)\w*)?"
        r"|(vor|nach|familien)name|prénom|nom|apellidos?"
    ),
    "contact details": r"(\w+_)?e_?mail(_\w+)?|(tele)?phone_?(number|no)|telephone|mobile_?(number|no)",
    "addresses": r"(\w+_)?(address|street|zip(code)?|post(al)?_?code|latitude|longitude)(_\w+)?|lat|lon|gps",
    "dates of birth": r"dob|birth_?(date|day|datetime)|date_?of_?birth",
    "record numbers": r"ssn|mrn|nhs_?number|passport|imei|(\w+_)?serial(_?(number|no))?",
    "free text": r"notes?|comments?|remarks?|free_?text",
}
_OF_DATES = r"(^|_)(date|datum|fecha|timestamp)(_|\d|$)|(^|_)(enrol+(ed|ment)|admission|discharged?)$"
_MONTH = "|".join(MONTHS)
_SHAPED = {
    "contact details": r"\S@\S+\.\w|https?://|^\+?\(?\d([ ().-]{0,2}\d){8,14}$",
    "dates": (
        r"(?i)^\d{4}-\d\d-\d\d|^\d{1,4}([-./])\d\d?\1\d{2,4}"
        rf"|^(\w+,? )?(\d\d?\w{{0,2}}\W*({_MONTH})[a-z]*|({_MONTH})[a-z]*\W+\d\d?\w{{0,2}},?\W)\W*\d\d"
    ),
    "addresses": r"(?i)^\d+\w? .+ (street|st|road|rd|avenue|ave|lane|ln|drive|dr)\b",
}


def identifier_reason_by_name(column: str) -> str | None:
    """Say what a column holds, if its name alone shows that it could single people out."""
    name = snake_name(column)
    return next((reason for reason, pattern in _NAMED.items() if re.fullmatch(pattern, name)), None)


def identifier_reason(values: pl.Series) -> str | None:
    """Say what a column with one value a person holds, if that could single people out.

    Examples
    --------
    >>> identifier_reason(pl.Series("contact", ["a@example.org", "b@example.org"]))
    'contact details'
    """
    if reason := identifier_reason_by_name(values.name):
        return reason
    name = snake_name(values.name)
    if name in ("sex", "age", "ethnicity", "bmi") or values.dtype == pl.Boolean or not values.count():
        return None
    if values.dtype.is_temporal():
        return "dates"
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
        return "free text"
    filled = values.drop_nulls() if values.has_nulls() else values
    n_distinct = filled.n_unique()
    nearly_unique = n_distinct > (0.5 if len(filled) >= 40 else 0.8) * len(filled) and n_distinct > 3
    if values.dtype.is_numeric():
        # A spreadsheet turns a date into the number of its day.
        if re.search(_OF_DATES, name) and not numeric_times(filled)["time"].has_nulls():
            return "dates"
        # Heights differ between people too, but they are not long whole numbers.
        if re.search(r"(^|_)weights?$|^wt", name):
            return None
        if not nearly_unique:
            return None
        numbers = filled.cast(pl.Float64)
        coded = (numbers >= 10_000).all() or re.search(r"(^|_)(id|no|number|code|index)$", name)
        return NEARLY_UNIQUE if coded and (numbers % 1 == 0).all() else None
    # The start of a long text shows its kind, and bounds the time that the patterns take.
    counts = Counter(text for text in as_text(filled).to_list() if text)
    for reason, pattern in _SHAPED.items():
        if sum(count for text, count in counts.items() if re.search(pattern, text[:300])) > 0.3 * len(filled):
            return reason
    # The answers of a questionnaire can be long as well, but people share them.
    if sum(count == 1 and len(text.split()) >= 6 for text, count in counts.items()) > 0.3 * len(filled):
        return "free text"
    return NEARLY_UNIQUE if nearly_unique and (name != "device" or n_distinct > 20) else None
