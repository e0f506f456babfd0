"""Saved bytes as text."""

import codecs
import io
from collections.abc import Iterator
from typing import IO

import polars as pl

from wearaudit.errors import InputError

_WESTERN = "cp1252"
# What Western languages do not write, but other code pages look like when they are read as Windows-1252.
_GARBLED = "|".join(
    (
        # Another alphabet, or UTF-8.
        r'(^|[\s,;|"])[À-ÿ]{3}([\s,;|"]|$)|[À-ÿ]{4}|Ã[¡-¿]',
        # A symbol inside a word.
        r"\pL[£¥¹º¼¾¿¯„†‡ƒ]\p{Ll}|[a-ln-z]³\p{Ll}|[£¯][à-ÿ]|\p{Ll}[ŸŠŽ]",
        # Czech, Polish, Hungarian or Romanian letters, as Western ones in places where those never stand.
        r"(?i:[ìù]\pL|è[aeouáíì]|[aeu]è\b|eò\b|iæ\b|[cs]zê|ñ([^\pL]|[cks])|œ[^uilndst\W]|õ[^e]|ã[b-dfhj-nprt])",
        r"(?i:ø\pL*[áíýšžèì]|[áíýšžèì]\pL*ø)",
        # Turkish has these three bytes, and so has Icelandic, but seldom in a word without its own vowels.
        r"(?i:\b[\pL--[áéíóúæ]]*[ðþý][\pL--[áéíóúæ]]*\b)",
    )
)


class Decoder:
    """Turns a file into text. The first bytes that are not ASCII show the encoding, unless it is given."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = self._given = encoding

    def pieces(self, stream: IO[bytes], size: int) -> Iterator[str]:
        """Yield the text of about `size` bytes at a time, with line ends as LF, or raise `UnicodeError`."""
        decoder = None
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        while data := stream.read(size):
            if self.encoding is None and not data.isascii():
                data += stream.read(size)
                self.encoding = _encoding_of(data if len(data) < 2 * size else _whole_characters(data))
            if decoder is None and self.encoding:
                name = codecs.lookup(self.encoding).name
                decoder = codecs.getincrementaldecoder("utf-8-sig" if name == "utf-8" else name)()
            text = decoder.decode(data) if decoder else data.decode("ascii")
            if self.encoding == _WESTERN and not self._given and pl.Series([text]).str.contains(_GARBLED)[0]:
                raise UnicodeError
            yield line_ends.decode(text)
        yield line_ends.decode(decoder.decode(b"", final=True) if decoder else "", final=True)


def decode(data: bytes, encoding: str | None = None) -> str:
    r"""Return saved text with any line ends as LF, or raise `UnicodeError`.

    Examples
    --------
    >>> decode("Köln\r\n".encode("cp1252"))
    'Köln\n'
    """
    return "".join(Decoder(encoding).pieces(io.BytesIO(data), len(data) + 1))


def check_encoding(encoding: str | None) -> None:
    """Refuse the name of an encoding that is none."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"There is no encoding {encoding!r}. Give one such as utf-8 or cp1250.") from None


def _encoding_of(data: bytes) -> str:
    import charset_normalizer

    # A table has too few words to be judged as prose: valid UTF-8 would lose to its own garbling, and
    # one code page cannot be told from another. So one byte is judged, and all must decode.
    candidates = ["utf_8", "utf_16", _WESTERN]
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=10, cp_isolation=candidates, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UnicodeError
    return match.encoding


def _whole_characters(data: bytes) -> bytes:
    """Cut a sample between characters. UTF-16 has its bytes in pairs."""
    return data[: next((end for end in range(len(data), 0, -2) if data[end - 2 : end].isascii()), 2)]
