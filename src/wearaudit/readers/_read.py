"""From files or frames to a cohort."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from wearaudit._folders import StrPath
from wearaudit.cohort import Cohort, Part, build_cohort, leave_out
from wearaudit.readers._options import ReadOptions
from wearaudit.readers._reader import Reader
from wearaudit.readers._registry import choose_reader
from wearaudit.readers._source import Source, open_source
from wearaudit.readers._terms import terms_around_allow, terms_within_allow
from wearaudit.readers.plain import frame_parts
from wearaudit.tables import TableSource

# A file under one of these names says nothing about its study, so the folder names it.
_GENERIC_NAMES = ("daily", "export", "intraday", "labels", "participants")


def read_files(
    paths: Sequence[Path], options: ReadOptions, *, name: str | None, out: StrPath | None
) -> Cohort:
    """Read files, folders or zips as one cohort, which is named after its folder unless `name` is given."""
    with open_source(paths, skip_damaged=options.skip_damaged) as source:
        terms_allow = terms_within_allow(source) & terms_around_allow(paths)
        reader, format_allows = choose_reader(source, options.format)
        if name is None:
            generic = paths[0].is_file() and source.name.lower() in _GENERIC_NAMES
            name = paths[0].resolve().parent.name if generic else source.name
        parts = _parts(reader, source, options)
        return build_cohort(parts, name=name, out=out, allow_linkage=terms_allow and format_allows)


def read_frames(
    frames: Mapping[str, TableSource], options: ReadOptions, *, name: str, out: StrPath | None
) -> Cohort:
    """Read frames, or single files, as the plain tables that their keys name."""
    allowed = terms_around_allow([Path(f) for f in frames.values() if isinstance(f, str | os.PathLike)])
    parts = leave_out(frame_parts(frames, options), options.exclude)
    return build_cohort(parts, name=name, out=out, allow_linkage=allowed)


def _parts(reader: Reader, source: Source, options: ReadOptions) -> Iterator[Part]:
    yield from leave_out(reader.read(source, options), options.exclude)
    yield from source.damage.report()
