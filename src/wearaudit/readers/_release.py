"""The record by which the exported tables of a release are known again."""

from collections.abc import Sequence
from contextlib import suppress

import polars as pl
from pydantic import ValidationError

from wearaudit.cohort import Note, ReleaseRecord
from wearaudit.errors import InputError
from wearaudit.readers._declarations import StudyDeclaration
from wearaudit.readers._file import File
from wearaudit.readers._patterns import path_matches

_MIXED = Note(
    "Only some tables are from a release, or they are from several, so the study is not marked as one."
)


def release_of(files: Sequence[File], declared: StudyDeclaration) -> ReleaseRecord | Note | None:
    """Return the record that all tables share. With any other table among them, the study is no release."""
    records = {_record(file, declared): file for file in files}
    if len(records) > 1:
        return _MIXED
    for record, file in records.items():
        try:
            return None if record is None else ReleaseRecord.model_validate_json(record)
        except ValidationError:
            raise InputError(
                f"The record of the release that {str(file.path)!r} is from is damaged. Export it again."
            ) from None
    return None


def _record(file: File, declared: StudyDeclaration) -> str | None:
    for each in declared.files:
        if each.release and path_matches(each.pattern, file.path):
            return each.release
    if file.suffix == ".parquet" and file.disk:
        # Whoever reads a damaged file will say so.
        with suppress(OSError, pl.exceptions.PolarsError), file.open() as stream:
            return pl.read_parquet_metadata(stream).get("wearaudit.release")
    return None
