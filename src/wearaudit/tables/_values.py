"""Text cells, and the usual spellings of yes, no and a declined answer."""

import re
from collections.abc import Callable, Sequence
from unicodedata import normalize

import polars as pl

MISSING = ("NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "NaT")

YES_NO = {"yes": "yes|y|true|t|1|ja|oui|si|sí", "no": "no|n|false|f|0|nein|non|nee"}
_DECLINED = (
    "unknown|missing|masked|not reported|not specified|not stated|unknown not specified|refused|"
    "declined|prefer not to say|prefer not to answer|i prefer not to answer|pmi skip|n a|"
    "none indicated|no matching concept|i prefer not to indicate an ethnicity|don t know|"
    "unable to obtain|patient declined to answer"
)
UNANSWERED = ["", *_DECLINED.split("|")]
_FEW_CELLS = 1000
_BETWEEN_WORDS = re.compile(r"([^\W\d_])[\s_/,:.'-]+([^\W\d_])")


def as_text(values: pl.Series, *, missing: Sequence[str] = ()) -> pl.Series:
    """Return values as trimmed text, with empty text and any word in `missing` as null.

    A spreadsheet or pandas stores the identifier 12 as 12.0, which comes back as ``12``.

    Examples
    --------
    >>> as_text(pl.Series([12.0, None])).to_list()
    ['12', None]
    """
    if values.dtype in (pl.String, pl.Categorical, pl.Enum):
        absent = {"", *missing}
        return _mapped(
            values.cast(pl.String), lambda cell: None if (text := _trimmed(cell)) in absent else text
        )
    distinct = values.unique().drop_nulls()
    text = distinct.cast(pl.String)
    if values.dtype.is_float():
        text = text.str.strip_suffix(".0").replace("NaN", None)
    return recode(values, distinct, text)


def _trimmed(cell: str) -> str:
    if not cell.isascii():
        cell = normalize("NFC", cell).replace("\u00a0", " ").replace("\u202f", " ")
    cell = cell.strip(" \t\r\n\x00\u3000\u200b\ufeff")
    if cell.startswith(('"', "'")):
        # Quotes after a separator and a space, and the apostrophe that disarms a formula.
        cell = re.sub(r"^'(?=[-=+@])", "", re.sub(r'^"([^"]*)"$', r"\1", cell))
    return cell


def _mapped(text: pl.Series, change: Callable[[str], str | None]) -> pl.Series:
    """Change each distinct text. A column has few, and one step in Polars costs more than they do."""
    distinct = set((text.unique() if len(text) > _FEW_CELLS else text).to_list())
    changes = {old: new for old in distinct if old is not None and (new := change(old)) != old}
    return text.replace(changes) if changes else text


def recode(values: pl.Series, old: pl.Series, new: pl.Series) -> pl.Series:
    """Replace each value by its counterpart, so that costly parsing sees distinct values only."""
    if old.is_empty():
        return pl.Series(values.name, [None] * len(values), new.dtype)
    return values.replace_strict(old, new, default=None, return_dtype=new.dtype)


def value_key(values: pl.Series) -> pl.Series:
    """Return text without letter case or the punctuation between and after words.

    Examples
    --------
    >>> value_key(pl.Series(["Non-Hispanic  WHITE.", "<30"])).to_list()
    ['non hispanic white', '<30']
    """
    return _mapped(as_text(values), _key)


def _key(text: str) -> str:
    return _BETWEEN_WORDS.sub(r"\1 \2", normalize("NFKC", text).lower()).rstrip(". ")


def yes_no(values: pl.Series, *, yes: str = "", no: str = "") -> pl.Series | None:
    """Return answers as 1, 0 and null, or None if some value is neither yes nor no.

    `yes` and `no` add words, separated by ``|``.

    Examples
    --------
    >>> yes_no(pl.Series(["Yes", "FALSE", None])).to_list()
    [1, 0, None]
    """
    distinct = values.drop_nulls().unique()
    keys = value_key(distinct).str.replace(r"^([01])(?:[.,]0+)?(?:e[-+]?0+)?$", "$1").fill_null("")
    codes = by_spelling({"1": f"{YES_NO['yes']}|{yes}", "0": f"{YES_NO['no']}|{no}"}) | dict.fromkeys(
        [*UNANSWERED, *map(_key, MISSING)]
    )
    if not keys.is_in(list(codes)).all():
        return None
    return recode(values, distinct, keys.replace_strict(codes, return_dtype=pl.String).cast(pl.Int8))


def by_spelling(spellings: dict[str, str]) -> dict[str, str]:
    """Map each spelling to its value, given each value's spellings separated by ``|``."""
    return {word: value for value, words in spellings.items() for word in words.split("|")}
