"""One input file, on disk or inside an archive."""

import codecs
import gzip
import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from wearaudit._lazy import cached_property
from wearaudit.readers import _limits
from wearaudit.readers._damage import DamagedFileError
from wearaudit.readers._limits import GIB, KIB, MIB


@dataclass(frozen=True, eq=False)
class File:
    """A file of a source. Zip members are read in place, and `.gz` files are unpacked on the fly.

    Attributes
    ----------
    path
        Where it lies in the source. A zip appears as a folder of the same name.
    size
        Its size in bytes, before any gunzipping.
    disk
        Its real path, or None inside an archive.
    """

    path: PurePosixPath
    size: int
    disk: Path | None
    _open: Callable[[], IO[bytes]] = field(repr=False)

    @cached_property
    def gzipped(self) -> bool:
        """Whether the name ends in `.gz`."""
        return self.path.name.lower().endswith(".gz")

    @cached_property
    def name(self) -> str:
        """The base name in lower case, without `.gz`."""
        return self.path.name.lower().removesuffix(".gz")

    @cached_property
    def suffix(self) -> str:
        """The suffix of `name`, such as `.csv`."""
        return PurePosixPath(self.name).suffix

    @property
    def stem(self) -> str:
        """`name` without its suffix."""
        return self.name.removesuffix(self.suffix)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Give the content as a stream, which is seekable unless the file is gzipped."""
        with self._open() as stream:
            if not self.gzipped:
                yield stream
                return
            limit = min(_limits.MAX_UNPACKED_BYTES, _limits.unpacked_limit(self.size))
            with (
                gzip.GzipFile(fileobj=stream) as unpacked,
                io.BufferedReader(_Capped(unpacked, limit)) as capped,
            ):
                yield capped

    def chunks(self, size: int = 8 * MIB) -> Iterator[bytes]:
        """Yield the content in parts of `size` bytes."""
        # Each read sets aside a buffer of the full size, however little there is.
        size = size if self.gzipped else min(size, self.size + 1)
        with self.open() as stream:
            while chunk := stream.read(size):
                yield chunk

    def blocks(self, size: int = 8 * MIB, *, end: bytes = b"\n") -> Iterator[bytes]:
        """Yield the content in parts of about `size` bytes, each cut just after an `end`."""
        rest = b""
        for chunk in self.chunks(size):
            data = rest + chunk
            _check_lines(data, end)
            cut = data.rfind(end) + 1
            rest = data[cut:]
            if cut:
                yield data[:cut]
        if rest:
            yield rest

    def read(self, limit: int = _limits.MAX_WHOLE_BYTES) -> bytes:
        """Return the whole content, which may have at most `limit` bytes."""
        if self.size <= limit:
            with self.open() as stream:
                data = stream.read(limit + 1) if self.gzipped else stream.read()
            if len(data) <= limit:
                return data
        raise DamagedFileError(f"it is over the limit of {limit / MIB:g} MiB for its kind")

    def head(self, size: int = 4 * KIB) -> bytes:
        """Return the first bytes, without a UTF-8 byte order mark."""
        with self.open() as stream:
            return stream.read(size).removeprefix(codecs.BOM_UTF8)

    def copy_to(self, target: Path) -> None:
        """Write the plain content to `target`."""
        with target.open("wb") as out:
            out.writelines(self.chunks())


class _Capped(io.RawIOBase):
    """A gzip file does not declare its size, so its limit is checked as it unpacks."""

    def __init__(self, stream: gzip.GzipFile, limit: int) -> None:
        self._stream, self._limit = stream, limit

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(memoryview(buffer)[:MIB])
        if self._stream.tell() > self._limit:
            raise DamagedFileError(f"it unpacks past its limit of {self._limit // MIB:,} MiB")
        return count


def open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Open a file of a zip, if it is within the limits and packed in a way that Python reads."""
    if member.file_size > _limits.MAX_UNPACKED_BYTES:
        limit = _limits.MAX_UNPACKED_BYTES // GIB
        raise DamagedFileError(f"it unpacks past the limit of {limit} GiB")
    if member.flag_bits & 1:
        raise DamagedFileError("it is protected by a password, so unpack the archive first")
    # Python cannot cap what one read of bzip2 or LZMA data unpacks to.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DamagedFileError("it is not packed with Deflate, so unpack the archive first")
    try:
        return archive.open(member)
    except (OSError, ValueError, NotImplementedError) as error:
        raise zipfile.BadZipFile from error


def _check_lines(data: bytes, end: bytes) -> None:
    """Refuse a line past the limit, with one search for each stretch of that length."""
    start = 0
    while len(data) - start > _limits.MAX_LINE_BYTES:
        start = data.rfind(end, start, start + _limits.MAX_LINE_BYTES + 1) + 1
        if not start:
            limit = _limits.MAX_LINE_BYTES // MIB
            raise DamagedFileError(f"a line is longer than the limit of {limit} MiB")
