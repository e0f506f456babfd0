"""Read a study."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from wearaudit._folders import StrPath
from wearaudit._names import names_of
from wearaudit.cohort import Cohort, is_stored, open_cohort
from wearaudit.errors import InputError
from wearaudit.tables import DateOrder, Table, TableSource, match_column, snake_name

# The readers load only for a study's own files, so that a stored cohort opens at once.
if TYPE_CHECKING:
    from wearaudit.readers import ReadOptions, StudyFile


class ReadingOptions(TypedDict, total=False):
    """The options of `read`, which every function that takes a study's own files has."""

    format: str | None
    timezone: str | None
    columns: Mapping[str, str] | None
    labels: Iterable[str]
    participant_from: Literal["file", "folder"] | None
    onset: str | None
    ignore: Iterable[str]
    encoding: str | None
    date_order: DateOrder | None
    decimal: str | None
    declarations: StrPath | Mapping[str, Any] | None
    exclude: Iterable[str]
    exclude_file: StrPath | None
    skip_damaged: bool


def read(
    source: StrPath | Sequence[StrPath] | Cohort | Mapping[str, TableSource] | TableSource,
    *,
    out: StrPath | None = None,
    name: str | None = None,
    format: str | None = None,
    timezone: str | None = None,
    columns: Mapping[str, str] | None = None,
    labels: Iterable[str] = (),
    participant_from: Literal["file", "folder"] | None = None,
    onset: str | None = None,
    ignore: Iterable[str] = (),
    encoding: str | None = None,
    date_order: DateOrder | None = None,
    decimal: str | None = None,
    declarations: StrPath | Mapping[str, Any] | None = None,
    exclude: Iterable[str] = (),
    exclude_file: StrPath | None = None,
    skip_damaged: bool = False,
) -> Cohort:
    """Read a study as it was downloaded or saved.

    Parameters
    ----------
    source
        A folder, a zip or a file, or several that belong to one study. Also a Polars or pandas
        frame, a mapping of frames such as ``{"participants": ..., "daily": ...}``, a `Cohort`,
        or the path or fsspec URL of a stored cohort.
    out
        The folder in which to store the cohort. Without one it lives in a temporary folder.
    name
        The study's name; by default that of its folder.
    format
        The name of a reader; by default it is recognised from the files.
    timezone
        An IANA zone such as ``"Europe/Berlin"``, for times that the files give in UTC.
    columns
        Our names of columns, mapped to those in the files: ``{"steps": "StepTotal"}``.
    labels
        The columns that hold labels.
    participant_from
        ``"file"`` or ``"folder"``, where each of those is one participant and is named after them.
    onset
        The participants' column of the dates on which they fell ill. It makes the label ``illness``.
    ignore
        Patterns of files to leave out, such as ``"old/*"``.
    encoding
        The encoding of text files, such as ``"cp1250"``.
    date_order
        ``"day-first"``, ``"month-first"`` or ``"year-first"``, for dates that do not show it.
    decimal
        ``"."`` or ``","``, for numbers such as 1,234 that do not show it.
    declarations
        A ``study.toml`` that is not among the study's files, or a mapping of its settings.
    exclude, exclude_file
        People who withdrew, and a file that lists them. Each of them must be in the study.
    skip_damaged
        Skip and list damaged files, rather than stop at the first.

    Raises
    ------
    InputError
        If the source cannot be read as given. Nothing is written then.

    Examples
    --------
    >>> import polars as pl
    >>> days = pl.DataFrame({"ID": ["007", "007"], "Date": ["30.1.2024", "31.1.2024"], "Steps": [900, 80]})
    >>> read(days).daily().select("participant", "weekday", "steps").rows()
    [('007', 2, 900.0), ('007', 3, 80.0)]
    """
    reading = ReadingOptions(
        format=format,
        timezone=timezone,
        columns=columns,
        labels=labels,
        participant_from=participant_from,
        onset=onset,
        ignore=ignore,
        encoding=encoding,
        date_order=date_order,
        decimal=decimal,
        declarations=declarations,
    )
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    if isinstance(source, str | os.PathLike):
        source = open_cohort(_location(source)) if is_stored(_location(source)) else [source]
    if isinstance(source, Cohort):
        return _again(source.renamed(name or source.name), reading, _leaving(exclude, exclude_file), out)

    from wearaudit.readers import read_files, read_frames

    reading.update(ReadingOptions(exclude=exclude, exclude_file=exclude_file, skip_damaged=skip_damaged))
    options, given = read_options(**reading)
    if isinstance(source, list | tuple):
        return read_files([study_path(path) for path in source], options, name=name, out=out, given=given)
    frames = source if isinstance(source, Mapping) else {"table": source}
    return read_frames(frames, options, name=name or "study", out=out, given=given)


def read_options(**reading: Unpack[ReadingOptions]) -> tuple["ReadOptions", list["StudyFile"]]:
    """Return the options as readers take them, and the declarations that were given apart from the study."""
    from wearaudit.readers import ReadOptions, given_study_file

    stated: dict[str, Any] = dict(reading)
    declarations = stated.pop("declarations", None)
    stated["exclude"] = _leaving(stated.get("exclude", ()), stated.pop("exclude_file", None))
    stated["columns"] = {snake_name(ours): theirs for ours, theirs in (stated.get("columns") or {}).items()}
    for option in ("labels", "ignore"):
        stated[option] = tuple(names_of(stated.get(option, ())))
    return ReadOptions(**stated), [] if declarations is None else [given_study_file(declarations)]


def read_studies(sources: Sequence[Any], **reading: Unpack[ReadingOptions]) -> list[Cohort]:
    """Read several studies under one set of options.

    The options for files apply to each study that is not yet a cohort. A participant to leave out need be in
    only one of the studies.
    """
    if len(sources) == 1:
        return [read(sources[0], **reading)]
    leaving = _leaving(reading.pop("exclude", ()), reading.pop("exclude_file", None))
    stored = [_is_cohort(source) for source in sources]
    studies = [
        read(source) if is_cohort and not all(stored) else read(source, **reading)
        for source, is_cohort in zip(sources, stored, strict=True)
    ]
    if not leaving:
        return studies
    found = [leaving.intersection(study.participants["participant"]) for study in studies]
    if absent := leaving.difference(*found):
        raise InputError(
            f"{len(absent)} of the {len(leaving)} participants to leave out are in none of the studies. "
            "Check their spelling, with letter case and leading zeros."
        )
    return [read(study, exclude=participants) for study, participants in zip(studies, found, strict=True)]


def _is_cohort(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return is_stored(_location(source))
    return isinstance(source, Cohort)


def _leaving(exclude: Iterable[str], exclude_file: StrPath | None) -> frozenset[str]:
    return frozenset(names_of(exclude) + ([] if exclude_file is None else _participants_in(exclude_file)))


def _location(source: StrPath) -> StrPath:
    # A URL is no path, and `Path` would spoil it.
    return str(source) if "://" in str(source) else Path(source).expanduser()


def study_path(source: object) -> Path:
    """Return the place of some of a study's own files."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "A list of sources must hold paths. Give several frames as a mapping, such as "
            '{"participants": people, "daily": days}.'
        )
    location = _location(source)
    if is_stored(location):
        raise InputError(f"'{source}' is a stored cohort, to which no files can be added. Give it by itself.")
    if not isinstance(location, Path):
        raise InputError(
            f"No cohort is stored at the URL '{source}'. A study's own files must be on this machine: "
            "download them, and give their path."
        )
    return location


def _again(cohort: Cohort, reading: ReadingOptions, leaving: frozenset[str], out: StrPath | None) -> Cohort:
    if any(reading.values()):
        raise InputError(
            f"{cohort.name!r} is already a cohort, so options for reading files cannot apply to it. "
            "Import the study's own files with them."
        )
    return cohort if out is None and not leaving else cohort.save(out, without=leaving)


def _participants_in(path: StrPath) -> list[str]:
    """Read a table with a participant column, or a bare list of one identifier a line."""
    table = Table(path)
    column = match_column(table.columns, "participant")
    if column is None and len(table.columns) > 1:
        raise InputError(f"{table.name} must have a column 'participant', or one participant a line.")
    participants = table.read(text=[column or table.columns[0]]).to_series().drop_nulls().to_list()
    return participants if column else [*table.columns, *participants]
