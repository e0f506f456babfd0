"""Studies' many spellings of sex, ethnicity and yes or no, brought to one."""

import re

OTHER = "other"

_SYNONYMS = {
    **dict.fromkeys(("f", "woman", "women"), "female"),
    **dict.fromkeys(("m", "man", "men"), "male"),
    **dict.fromkeys(("y", "true", "1"), "yes"),
    **dict.fromkeys(("n", "false", "0"), "no"),
}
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
    return _SYNONYMS.get(key, key)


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
