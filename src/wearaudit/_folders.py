"""Outputs that appear whole or not at all, and never take the place of someone's files."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from wearaudit.errors import InputError

__all__ = ["StrPath", "check_output", "staged", "staged_file"]

StrPath = str | os.PathLike[str]

_SCRATCH = ".wearaudit-"
_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def check_output(out: StrPath, *, owned: Collection[str]) -> None:
    """Refuse an output folder unless it is new, empty or an earlier output of the same kind.

    Parameters
    ----------
    owned
        Glob patterns, relative to `out`, of what such an output holds. The first names the file that every
        such output has. Files in subfolders must match too.
    """
    folder = _local(out)
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"The output '{out}' is a file. Name a new or empty folder.")
    ours = {path for pattern in owned for path in folder.glob(pattern)}
    if not any(folder.glob(next(iter(owned)))):
        ours = set()
    for path in folder.rglob("*"):
        litter = path.name in _DESKTOP_LITTER or str(path.relative_to(folder)).startswith(_SCRATCH)
        if not (litter or path in ours or (path.is_dir() and ours)):
            raise InputError(
                f"The output folder '{out}' holds other files, such as '{path.relative_to(folder)}'. "
                "Name a new or empty folder."
            )


def _local(out: StrPath) -> Path:
    """Refuse a URL, which `Path` would take for a folder of that name on this machine."""
    # `Path` has already turned the two slashes into one. A single letter is a drive.
    if re.match(r"[A-Za-z][\w+.-]+::?/", Path(out).as_posix()):
        raise InputError(f"The output '{out}' is a URL. Write to a local path, and copy the result there.")
    return Path(out)


@contextmanager
def staged(out: StrPath, *, owned: Collection[str]) -> Iterator[Path]:
    """Give a folder to fill, which becomes `out` only if the block ends without an error."""
    check_output(out, owned=owned)
    target = Path(out).resolve()
    # A working folder or a mounted volume cannot be swapped for another, so its content is.
    pinned = target.exists() and (
        target == Path.cwd() or target.is_mount() or not os.access(target.parent, os.W_OK)
    )
    with _scratch(target if pinned else target.parent) as scratch:
        new = scratch / "new"
        new.mkdir()
        yield new
        check_output(out, owned=owned)
        if pinned:
            old = [path for path in target.iterdir() if not path.name.startswith(_SCRATCH)]
            _swap(old, list(new.iterdir()), target, scratch)
        elif target.exists():
            shutil.copymode(target, new)
            _swap([target], [_renamed(new, target.name)], target.parent, scratch)
        else:
            new.rename(target)


def _renamed(path: Path, name: str) -> Path:
    return path.rename(Path(tempfile.mkdtemp(dir=path.parent), name))


def _swap(old: list[Path], new: list[Path], folder: Path, scratch: Path) -> None:
    """Put new entries in a folder in place of old ones, and undo the moves if one fails.

    There is no portable way to do that in one step. A process killed between two moves leaves both
    versions in the scratch folder.
    """
    aside = Path(tempfile.mkdtemp(prefix="replaced-", dir=scratch))
    moves = [(path, aside / path.name) for path in old] + [(path, folder / path.name) for path in new]
    try:
        for source, destination in moves:
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(moves):
            if destination.exists() and not source.exists():
                destination.rename(source)
        raise


@contextmanager
def staged_file(out: StrPath) -> Iterator[Path]:
    """Give a path to write, which becomes the new file `out` only if the block ends without an error."""
    target = _local(out).resolve()
    if target.exists():
        raise InputError(f"The output '{out}' exists already. Name a new file, or remove that one.")
    with _scratch(target.parent) as scratch:
        yield scratch / target.name
        (scratch / target.name).rename(target)


@contextmanager
def _scratch(parent: Path) -> Iterator[Path]:
    """Give a private folder on the same disk as the output, so that a rename is atomic."""
    made = [folder for folder in (parent, *parent.parents) if not folder.exists()]
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=parent) as scratch:
            yield Path(scratch)
    finally:
        for folder in made:
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
