"""JSON arrays of any length, read a block at a time."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from wearaudit.readers import _limits
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._file import File

_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_ARRAY_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[")
_QUOTE, _OPEN, _CLOSE = b'"{}'


def json_frames(file: File, schema: Mapping[str, Any]) -> Iterator[pl.DataFrame]:
    """Yield the objects of a file that is one JSON array, as frames with the keys in `schema`.

    An absent key is null. `pl.String` takes numbers too, and keeps every digit of a long one.
    """
    for array in split_array(file.chunks()):
        yield pl.read_json(array, schema=schema)


def json_document(file: File) -> Any:
    """Parse a whole file, for formats whose keys vary too much for a schema. Numbers stay as written."""
    # Python objects take about ten times the room of their text.
    data = file.read(_limits.MAX_WHOLE_BYTES // 2)
    _brackets(data)
    try:
        return json.loads(data, parse_int=str, parse_float=str)
    except ValueError as error:
        raise DamagedFileError("it is not valid JSON, or is cut short") from error


def json_fields(
    objects: Sequence[Mapping[str, Any]], *, text: Mapping[str, str], numbers: Mapping[str, str]
) -> pl.DataFrame:
    """Tabulate objects of `json_document` by each column's key. A value of another type is null."""
    cells = {
        name: [value if isinstance(value := row.get(key), str) else None for row in objects]
        for name, key in {**text, **numbers}.items()
    }
    return pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).with_columns(
        pl.col(list(numbers)).cast(pl.Float64, strict=False).fill_nan(None)
    )


def split_array(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Cut the text of an array of objects into shorter arrays, of about a chunk each."""
    rest = b""
    for number, chunk in enumerate(chunks):
        if number == 0:
            if not (start := _ARRAY_START.match(chunk)):
                raise DamagedFileError("it is not a JSON array")
            chunk = chunk[start.end() :]
            first = True
        data = rest + chunk
        positions, depths = _brackets(data)
        ends = positions[depths == 0] + 1
        cut = int(ends[-1]) if ends.size else 0
        if np.diff(ends, prepend=0, append=len(data)).max() > _limits.MAX_LINE_BYTES:
            limit = _limits.MAX_LINE_BYTES // _limits.MIB
            raise DamagedFileError(f"an element is longer than the limit of {limit} MiB")
        rest = data[cut:]
        if cut:
            elements = data[:cut].lstrip()
            if not first and not elements.startswith(b","):
                raise DamagedFileError("it is not valid JSON")
            yield b"[%b]" % (elements if first else elements[1:])
            first = False
    if rest.strip() != b"]":
        raise DamagedFileError("it is not valid JSON, or is cut short")


def _brackets(data: bytes) -> tuple[npt.NDArray[np.intp], npt.NDArray[np.int32]]:
    """Return where the brackets outside strings are, and the depth after each."""
    text = np.frombuffer(_ESCAPE.sub(b"__", data) if b"\\" in data else data, np.uint8)
    # In ASCII, square and curly brackets differ in this bit alone.
    folded = text | 32
    positions = np.flatnonzero((folded == _OPEN) | (folded == _CLOSE) | (text == _QUOTE))
    marks = folded[positions]
    outside = ~np.logical_xor.accumulate(marks == _QUOTE) & (marks != _QUOTE)
    depths = np.cumsum(np.where(marks[outside] == _OPEN, 1, -1), dtype=np.int32)
    if depths.max(initial=0) > _limits.MAX_NESTING:
        raise DamagedFileError(f"its JSON is nested past the limit of {_limits.MAX_NESTING}")
    return positions[outside], depths
