"""Studies' many spellings of sex, ethnicity and yes or no, brought to one."""

import re

import polars as pl

from wearaudit.tables import (
    MISSING,
    UNANSWERED,
    YES_NO,
    as_text,
    by_spelling,
    match_column,
    value_key,
)

OTHER = "other"

_SEX = {
    "female": "female|f|woman|women|w|fem|girl|weiblich|femme|mujer|vrouw|"
    "vrouwelijk|féminin|femenino|femmina|feminino",
    "male": "male|m|man|men|boy|männlich|homme|hombre|mannelijk|masculin|masculino|maschio",
}
SEXES = tuple(_SEX)
_ETHNICITY = {
    "White": "white|caucasian|non hispanic white|white non hispanic|white caucasian|nh white",
    "Black": (
        "black|african american|black or african american|black african american|"
        "non hispanic black|black non hispanic|nh black"
    ),
    "Asian": "asian|non hispanic asian|asian non hispanic|asian american|nh asian",
    "Hispanic": "hispanic|latino|latina|latinx|hispanic or latino|hispanic latino",
    "American Indian or Alaska Native": (
        "american indian|alaska native|american indian or alaska native|native american|"
        "american indian alaska native"
    ),
    "Pacific Islander": (
        "pacific islander|native hawaiian|native hawaiian or other pacific islander|"
        "native hawaiian or pacific islander"
    ),
    "Multiple": "multiple|mixed|multiracial|two or more races|more than one population",
    "Other": "other|another single population|none of these",
}
_USUAL = by_spelling(YES_NO) | by_spelling(_SEX)
_ATTRIBUTES = {
    "gender": "sex",
    "race": "ethnicity",
    "heart_disease": "heart_condition",
    "joint_problem": "arthritis",
}
_NOT_GIVEN = re.compile(r"unknown|declin|unable|prefer not|not specified|skip|refus|missing")
_NOT_HISPANIC = re.compile(r"\b(non|not)[ _-]?(hispanic|latin\w*)( or latin\w*)?|\bnh\b")
_HISPANIC = re.compile(r"hispanic|latin[oaxe]\b|mexican")
_NO_ONE_RACE = re.compile(r"\b(non|not)[ _-]?(white|caucasian)|multi|mixed|more than one")
_RACES = {
    "white": re.compile(r"white|caucasian"),
    "black": re.compile(r"black|african.american"),
    "asian": re.compile(r"(?<!cauc)asian"),
}


def canonical_values(values: pl.Series) -> pl.Series:
    """Give each group of an attribute one spelling. The series' name says which attribute.

    Sexes become ``female`` and ``male``, answers ``yes`` and ``no``, and declined answers null.
    Other values that differ only in case or punctuation take their commonest spelling. Numbers
    are left alone: nothing says whether sex 1 is female.

    Examples
    --------
    >>> canonical_values(pl.Series("Gender", ["F", "female", "MALE", "Diverse"])).to_list()
    ['female', 'female', 'male', 'Diverse']
    """
    if values.dtype.is_numeric():
        return values
    text = as_text(values)
    # A column has few spellings, and one step in Polars costs more than they do.
    counts = dict(text.drop_nulls().rename("text").value_counts().rows())
    spellings = sorted(counts.keys() - set(MISSING), key=lambda spelling: (-counts[spelling], spelling))
    pairs = zip(spellings, value_key(pl.Series(spellings, dtype=pl.String)), strict=True)
    key_of = {spelling: key for spelling, key in pairs if key not in UNANSWERED}
    keys = set(key_of.values())
    known = {}
    if match_column([values.name], "sex") or values.name.casefold() == "gender":
        known = by_spelling(_SEX)
    elif match_column([values.name], "ethnicity"):
        known = by_spelling(_ETHNICITY)
    elif keys <= by_spelling(YES_NO).keys() and not keys <= {"f", "0", "1"}:
        known = by_spelling(YES_NO)
    chosen = {key: spelling for spelling, key in reversed(key_of.items())} | known
    changes = {spelling: chosen[key_of[spelling]] if spelling in key_of else None for spelling in counts}
    return text if all(old == new for old, new in changes.items()) else text.replace(changes)


def usual_attribute(name: str) -> str:
    """Return the name under which populations keep an attribute."""
    key = name.strip().lower()
    return _ATTRIBUTES.get(key, key)


def usual_label(label: str) -> str:
    """Return a label in lower case, with the usual word for a sex and for yes or no.

    Examples
    --------
    >>> usual_label("F"), usual_label("True"), usual_label("Rural")
    ('female', 'yes', 'rural')
    """
    key = label.strip().lower()
    return _USUAL.get(key, key)


def named_group(name: str, groups: list[str]) -> str | None:
    """Return the group that a user's name stands for, in any usual spelling."""
    if name in groups:
        return name
    spellings = pl.Series([*groups, name]).str.strip_suffix(".0")
    for attribute in ("sex", "ethnicity", "answer"):
        *meanings, meaning = canonical_values(spellings.alias(attribute)).to_list()
        if meaning is not None and meanings.count(meaning) == 1:
            return groups[meanings.index(meaning)]
    return None


def is_answer(label: str) -> bool:
    """Tell whether a label says anything of the person, which "declined" does not."""
    return not _NOT_GIVEN.search(label.lower())


def mentions_hispanic(label: str) -> bool:
    """Tell whether a label says that the person is Hispanic, or is not."""
    return denies_hispanic(label) or census_ethnicity(label) == "hispanic"


def denies_hispanic(label: str) -> bool:
    """Tell whether a label says that the person is not Hispanic."""
    return bool(_NOT_HISPANIC.search(label.lower()))


def census_ethnicity(label: str) -> str | None:
    """Return white, hispanic, black, asian or other, and None where the label gives no answer.

    Examples
    --------
    >>> [census_ethnicity(label) for label in ("Mexican American", "Non-Hispanic White", "Declined")]
    ['hispanic', 'white', None]
    """
    text = _NOT_HISPANIC.sub("", label.lower()).strip(" _-,")
    if not text or not is_answer(text):
        return None
    # The census counts Hispanic people of any race together, and people of several races as other.
    if _HISPANIC.search(text):
        return "hispanic"
    races = [name for name, pattern in _RACES.items() if pattern.search(text)]
    return races[0] if len(races) == 1 and not _NO_ONE_RACE.search(text) else OTHER
