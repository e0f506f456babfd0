"""The encoding and the separator of saved text, as libraries name them."""

import csv
import re
import tempfile
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import duckdb

# A table has too few words to tell one code page from another, so only the commonest is read.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def encoding_of(start: bytes) -> str:
    """Return the encoding of a file that begins like this, or raise `UnicodeError`."""
    import charset_normalizer

    fitting = charset_normalizer.from_bytes(
        start, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    # The library ranks by likeness to prose, by which UTF-8 can lose to its own garbling.
    match = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    # Cyrillic, Greek or Chinese bytes also fit Windows-1252, as words of accented letters alone.
    if match is None or (match.encoding == "cp1252" and re.search(r"\b[À-ÿ]{2,}\b", str(match))):
        raise UnicodeError
    return match.encoding.replace("utf_8", "utf_8_sig")


def separator_of(lines: list[str]) -> str:
    """Return the separator of a table's first lines, or raise `csv.Error`."""
    import duckdb

    # What stands between quotes is no evidence, and an open quote would hide the lines after it.
    unquoted = re.sub(r'"[^"]*"|"', "x", "".join(lines))
    # A private copy, because the file may lie in an archive and DuckDB expands `[` in paths.
    with tempfile.TemporaryDirectory() as folder, _database().cursor() as cursor:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(map(_without_punctuation, unquoted.split("\n"))), encoding="utf-8")
        try:
            found = cursor.execute(
                "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, header = false, "
                """quote = '"', escape = '"', comment = '', strict_mode = false, """
                "null_padding = true, ignore_errors = true)",
                [str(sample)],
            ).fetchall()
        except duckdb.Error:
            raise csv.Error("no separator splits its rows evenly") from None
    return str(found[0][0])


def _without_punctuation(line: str) -> str:
    """DuckDB takes whatever gives the most fields, and tabs and semicolons leave commas unquoted."""
    if re.search(r"[^\s,;|]\t+\S", line):
        return re.sub("[,;|]", "x", line)
    return line.replace(", ", "x") if ";" in line else line


@cache
def _database() -> "duckdb.DuckDBPyConnection":
    import duckdb

    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
