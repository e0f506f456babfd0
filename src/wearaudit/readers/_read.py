"""From files or frames to a cohort."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from wearaudit._folders import StrPath
from wearaudit.cohort import Cohort, FileAccount, Note, Part, Piece, ReleaseRecord, build_cohort
from wearaudit.errors import InputError
from wearaudit.readers._damage import DamageLog
from wearaudit.readers._ledger import IGNORED, unread_note
from wearaudit.readers._onset import with_illness
from wearaudit.readers._options import ReadOptions
from wearaudit.readers._patterns import path_matches
from wearaudit.readers._plausibility import Plausibility
from wearaudit.readers._reader import Reader
from wearaudit.readers._registry import choose_reader
from wearaudit.readers._release import release_of
from wearaudit.readers._saved import SavedTables
from wearaudit.readers._source import Source, absolute, open_source
from wearaudit.readers._terms import (
    STUDY_FILE,
    StudyFile,
    allows_linkage,
    combined_declaration,
    study_files,
    study_files_around,
)
from wearaudit.readers.plain import (
    declared_files,
    frame_parts,
    guessed_declarations,
    readable_files,
    table_parts,
)
from wearaudit.tables import TableSource

# A file under one of these names says nothing about its study, so the folder names it.
_GENERIC_NAMES = ("daily", "export", "intraday", "labels", "participants")
_UNDER_AGREEMENT = (
    "This study comes under an access agreement, so linkage is off. If yours allows it, put "
    "allow_linkage = true in a study.toml beside the files."
)


class OpenStudy:
    """A study's files, with what its `study.toml` and the options say of them.

    Attributes
    ----------
    source
        The files that are not ignored, without any `study.toml`.
    options
        The options, filled in from the declarations.
    """

    def __init__(
        self, whole: Source, paths: Sequence[Path], options: ReadOptions, given: Sequence[StudyFile]
    ) -> None:
        inside, around = study_files(whole), study_files_around(paths)
        folders = {absolute(path).parent for path in paths if path.is_file()}
        beside = [file for file in around if Path(file.name).parent in folders]
        self.terms = [*given, *inside, *around]
        self.options = options.with_declarations(combined_declaration([*given, *inside, *beside]))
        # A study.toml beside one chosen file may also describe the files that were not chosen.
        self._must_apply = combined_declaration([*given, *inside])
        settings = set(whole.named(STUDY_FILE))
        self.files = [file for file in whole.files if file not in settings]
        for pattern in options.ignore:
            if not any(path_matches([pattern], file.path) for file in self.files):
                raise InputError(f"No file fits the pattern {pattern!r} of --ignore. Check its spelling.")
        whole.skip((file for file in self.files if path_matches(self.options.ignore, file.path)), IGNORED)
        self.source = whole.only(file for file in self.files if file not in whole.ledger.fates)

    def reader(self) -> tuple[Reader, bool | None]:
        """Return the study's reader, and whether the terms of its format allow linkage."""
        # Declared files are plain tables, whatever their extensions.
        declared = declared_files(self.source, self.options.declarations)
        plain = declared and len(declared) == len(self.source.files)
        return choose_reader(self.source, self.options.format or ("plain" if plain else None))

    def parts(self, reader: Reader) -> Iterator[Part]:
        """Yield what a reader makes of the files, what is declared of the others, and the account of all."""
        accounts = []
        for part in self._data(reader):
            if isinstance(part, FileAccount):
                accounts.append(part)
            else:
                yield part
        self.check_declared_columns()
        for file in self.files:
            if cause := self.source.damage.cause(str(file.path)):
                self.source.skip([file], f"it was skipped as damaged: {cause}")
        ledger = self.source.ledger
        accounts += ledger.remaining_accounts(self.files, reader.name, private=reader.priority > 1)
        yield from accounts
        if reader.priority < 1:
            yield from unread_note(accounts)
        yield from self.source.damage.report()

    def _data(self, reader: Reader) -> Iterator[Part]:
        ledger = self.source.ledger
        for declared in self._must_apply.files:
            if not any(path_matches(declared.pattern, file.path) for file in self.files):
                raise InputError(
                    f"No file fits the pattern {declared.pattern[0]!r} in study.toml. Correct it."
                )
        yield from reader.read(self.source, self.options)
        left = [
            f for f in declared_files(self.source, self.options.declarations) if f not in ledger.declarable
        ]
        if taken := next((file for file in left if ledger.fates.get(file) == ""), None):
            raise InputError(
                f"study.toml declares {str(taken.path)!r}, which the format {reader.name!r} reads in its own "
                "way. Remove the declaration, or read all files as declared with --format plain."
            )
        if left:
            yield from table_parts(SavedTables(self.source, self.options), left)

    def check_declared_columns(self) -> None:
        """Refuse a declared column that no table has, which is probably misspelt."""
        names = [name for each in self._must_apply.files for name in (*each.columns, *each.variables)]
        if absent := [name for name in names if name not in self.source.ledger.declared_names_found]:
            raise InputError(
                f"study.toml declares the column {absent[0]!r}, which none of its files has. Check its "
                "spelling."
            )


@contextmanager
def open_study(
    paths: Sequence[Path], options: ReadOptions, given: Sequence[StudyFile]
) -> Iterator[OpenStudy]:
    """Open files, folders or zips as one study. `given` are declarations from elsewhere."""
    with open_source(paths, skip_damaged=options.skip_damaged) as source:
        yield OpenStudy(source, paths, options, given)


def read_files(
    paths: Sequence[Path],
    options: ReadOptions,
    *,
    name: str | None,
    out: StrPath | None,
    given: Sequence[StudyFile] = (),
) -> Cohort:
    """Read files, folders or zips as one cohort, which is named after its folder unless `name` is given."""
    with open_study(paths, options, given) as study:
        source = study.source
        reader, format_allows = study.reader()
        if name is None:
            generic = paths[0].is_file() and source.name.lower() in _GENERIC_NAMES
            name = paths[0].resolve().parent.name if generic else source.name
        allowed = allows_linkage(study.terms, format_allows)
        notes = [Note(_UNDER_AGREEMENT)] if format_allows is None and not allowed else []
        tables = readable_files(source, study.options) if reader.name == "plain" else []
        release = release_of(tables, study.options.declarations)
        if isinstance(release, Note):
            notes, release = [*notes, release], None
        return _build(chain(notes, study.parts(reader)), study, name, out, allowed, release)


def declare_files(paths: Sequence[Path], options: ReadOptions, given: Sequence[StudyFile]) -> str:
    """Return a `study.toml` that states how a study's plain tables would be read."""
    with open_study(paths, options, given) as study:
        reader, _ = study.reader()
        if reader.name != "plain":
            raise InputError(
                f"{study.source.name!r} has the format {reader.name!r}, whose reader needs no declarations. "
                "To declare its files as plain tables instead, add --format plain."
            )
        stated = any("allow_linkage" in file.settings for file in study.terms)
        return guessed_declarations(
            study.source, study.options, allows_linkage(study.terms) if stated else None
        )


def read_frames(
    frames: Mapping[str, TableSource],
    options: ReadOptions,
    *,
    name: str,
    out: StrPath | None,
    given: Sequence[StudyFile] = (),
) -> Cohort:
    """Read frames, or single files, as the plain tables that their keys name."""
    paths = [Path(frame) for frame in frames.values() if isinstance(frame, str | os.PathLike)]
    study = OpenStudy(Source(name, (), False, DamageLog(skip=False)), paths, options, given)

    def parts() -> Iterator[Part]:
        yield from frame_parts(frames, study.source, study.options)
        study.check_declared_columns()

    return _build(parts(), study, name, out, allows_linkage(study.terms))


def _build(
    parts: Iterable[Part],
    study: OpenStudy,
    name: str,
    out: StrPath | None,
    linkage: bool,
    release: ReleaseRecord | None = None,
) -> Cohort:
    options, ledger = study.options, study.source.ledger
    if options.declarations.participant_ids == "loose":
        ledger.spellings.unify(pl.Series(sorted(options.exclude), dtype=pl.String))
        parts = (
            replace(part, frame=part.frame.with_columns(ledger.spellings.unify(part.frame["participant"])))
            if isinstance(part, Piece)
            else part
            for part in parts
        )
    plausibility = Plausibility(options.declarations, ledger)
    parts = plausibility.watched(parts)
    if options.onset:
        parts = with_illness(parts, options.onset, options)
    return build_cohort(
        parts,
        name=name,
        out=out,
        allow_linkage=linkage,
        release=release,
        without=options.exclude,
        check=plausibility.check,
    )
