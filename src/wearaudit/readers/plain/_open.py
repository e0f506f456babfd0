"""Open a study's plain tables, and gather those that are laid out alike."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from wearaudit.cohort import FileAccount, Note
from wearaudit.readers._declarations import FileDeclaration, ParticipantFrom, merged
from wearaudit.readers._file import File
from wearaudit.readers._patterns import name_matches, path_matches
from wearaudit.readers._saved import SavedTables
from wearaudit.readers.plain._files import participants_in_paths, role_of, subject_of
from wearaudit.readers.plain._reshape import day_in_header
from wearaudit.readers.plain._table_set import Member, TableSet
from wearaudit.tables import TableSource, column_key, match_column, sheet_headers

_OTHER_SHEET = "the sheet is not named as a table, and has other columns than the first with participants"


@dataclass(frozen=True)
class _Opened:
    member: Member
    declaration: FileDeclaration
    title: str


class TableOpener:
    """Opens files and frames, and keeps account of the sheets that it passes over."""

    def __init__(self, tables: SavedTables) -> None:
        self._tables = tables
        self._alike: defaultdict[object, list[_Opened]] = defaultdict(list)
        self._unread_sheets: list[FileAccount] = []
        self._n_keyed_sheets_unread = 0

    def open_file(self, file: File, base: FileDeclaration, participant: str | None) -> None:
        """Open a file's tables under a format's declaration, which the user's beat."""
        guard = partial(self._tables.source.reading, file, f"a table of {role_of(file.stem) or 'plain'} rows")
        self._tables.source.ledger.declarable.add(file)
        with guard():
            for sheet in self._sheets(file, base):
                declaration = self._declaration(str(file.path), sheet, base)
                table = self._tables.open(file, sheet, declaration)
                title = sheet.lower() if sheet and role_of(sheet) else file.stem
                self._add(
                    _Opened(
                        Member(table, str(file.path), file, guard, participant, sheet), declaration, title
                    )
                )

    def open_frames(self, frames: Mapping[str, TableSource]) -> None:
        """Open frames, or single files. Each one's key stands for the name of its file."""
        for title, frame in frames.items():
            declaration = self._declaration(title, None, FileDeclaration())
            self._add(_Opened(Member(self._tables.open(frame, None, declaration), title), declaration, title))

    def sets(self) -> list[TableSet]:
        """Return the tables opened so far, with the participants that their paths name."""
        sets = [
            TableSet(self._tables, [each.member for each in alike], alike[0].declaration, alike[0].title)
            for alike in self._alike.values()
        ]
        by_rule: defaultdict[tuple[ParticipantFrom | None, str | None], list[Member]] = defaultdict(list)
        for table_set in sets:
            declared = table_set.declaration
            level = declared.participant_from or self._tables.options.participant_from
            if not table_set.named_by_path and self._goes_by_path(table_set):
                by_rule[level, declared.participant_pattern] += table_set.members
        for (level, pattern), members in by_rule.items():
            paths = [member.path for member in members]
            participants = participants_in_paths(paths, level, pattern, self._tables.source.name)
            for member, participant in zip(members, participants, strict=True):
                member.participant = participant
        return sets

    def report(self) -> Iterator[FileAccount | Note]:
        """Account for the sheets that were not read, and say if several folders were taken for one study."""
        yield from self._unread_sheets
        if self._n_keyed_sheets_unread:
            yield Note(f"Further sheets with other columns were not read: {self._n_keyed_sheets_unread}.")
        opened = [each for alike in self._alike.values() for each in alike if not each.member.participant]
        if max(Counter(each.title for each in opened if role_of(each.title)).values(), default=0) > 1:
            yield Note("Tables of the same name in several folders or sheets were read as one study.")

    def _add(self, opened: _Opened) -> None:
        declared, columns = opened.declaration, opened.member.table.columns
        subject = ""
        if any(column_key(header) == "value" or day_in_header(header) for header in columns):
            # Only its name says what such a table measures.
            level = declared.participant_from or self._tables.options.participant_from
            by_file = level == "file" or bool(declared.participant_pattern or opened.member.participant)
            subject = subject_of(opened.title, names_participant=by_file)
        self._alike[declared.model_dump_json(), role_of(opened.title), subject, *sorted(columns)].append(
            opened
        )

    def _goes_by_path(self, table_set: TableSet) -> bool:
        """Tell whether paths name a set's participants. The option spares a table with its own column."""
        declared = table_set.declaration
        if declared.participant_from or declared.participant_pattern:
            return True
        if not self._tables.options.participant_from:
            return False
        if any(column.role == "participant" for column in declared.columns.values()):
            return False
        if self._tables.mapped(table_set.members[0].table, "participant"):
            return False
        own = match_column(table_set.columns, "participant")
        # In each person's own file, a bare `id` numbers the rows.
        return own is None or (column_key(own) == "id" and len(table_set.members) > 1)

    def _declaration(self, path: str, sheet: str | None, base: FileDeclaration) -> FileDeclaration:
        fitting = [
            declared
            for declared in self._for_path(path)
            if declared.sheet is None or name_matches(declared.sheet, sheet or "")
        ]
        return merged([*fitting, base])

    def _for_path(self, path: object) -> list[FileDeclaration]:
        return [each for each in self._tables.options.declarations.files if path_matches(each.pattern, path)]

    def _sheets(self, file: File, base: FileDeclaration) -> Sequence[str | None]:
        """Return the sheets that are declared, or named as tables, or else continue the first with people."""
        if file.suffix != ".xlsx":
            return [None]
        with file.open() as stream:
            headers = sheet_headers(stream, file.name)
        patterns = [each.sheet for each in (*self._for_path(file.path), base) if each.sheet]
        declared = [name for name in headers if any(name_matches(pattern, name) for pattern in patterns)]
        keyed = [name for name, columns in headers.items() if match_column(columns, "participant")]
        if named := [name for name in headers if role_of(name)]:
            chosen = [*dict.fromkeys(named + keyed + declared)]
        else:
            chosen = declared or [name for name in keyed if set(headers[name]) == set(headers[keyed[0]])]
        if not chosen:
            return [None]
        self._n_keyed_sheets_unread += len(set(keyed) - set(chosen))
        self._unread_sheets += [
            FileAccount(file=f"{file.path} (sheet {name!r})", reason=_OTHER_SHEET)
            for name in headers
            if name not in chosen
        ]
        return chosen


def open_declared(
    tables: SavedTables,
    declared: Sequence[tuple[FileDeclaration, Sequence[File]]],
    participant: Callable[[File], str] | None,
) -> TableOpener:
    """Open files, each under its format's declaration."""
    opener = TableOpener(tables)
    for declaration, files in declared:
        for file in files:
            opener.open_file(file, declaration, participant(file) if participant else None)
    return opener
