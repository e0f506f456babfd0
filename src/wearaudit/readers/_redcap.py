"""REDCap: a project's data dictionary, turned into the declaration of its export.

Put the raw export and the project's data dictionary, under any names, beside the study's other files.

- The first field is the participant. If another field holds the codes that name the device files, say so
  with `--column participant=FIELD`.
- Codes become their labels, and REDCap's missing-data codes, such as `UNK`, are missing. A scale that
  `--label` names keeps its numbers.
- A list of checkboxes becomes one attribute. It is `Multiple` for several ticks, and unknown for none.
- Fields that are flagged as identifiers, or validated as dates, telephone numbers or the like, are
  never stored. Notes and uploads are not read.
- The rows are days if the export has a column `date` or `day`, or `--column date=FIELD` names one.
  Otherwise a person's events are merged, and an answer that differs between them is left out and counted.
"""

import re
from collections.abc import Iterator, Sequence

from wearaudit.cohort import Note, Part
from wearaudit.readers._declarations import ColumnDeclaration, FileDeclaration
from wearaudit.readers._file import File
from wearaudit.readers._options import ReadOptions
from wearaudit.readers._reader import Reader
from wearaudit.readers._saved import SavedTables, TableLayout, header
from wearaudit.readers._source import Source
from wearaudit.readers.plain import declared_parts, plain_files, readable_files
from wearaudit.tables import column_key, match_column

_NO_NAME = "(?!)"
# The dictionary as it is downloaded, and as the API gives it.
_DICTIONARIES = {
    TableLayout(_NO_NAME, "variable_field_name form_name field_type"): {
        "field": "Variable / Field Name",
        "kind": "Field Type",
        "choices": "Choices, Calculations, OR Slider Labels",
        "validation": "Text Validation Type OR Show Slider Number",
        "identifier": "Identifier?",
    },
    TableLayout(_NO_NAME, "field_name form_name field_type"): {
        "field": "field_name",
        "kind": "field_type",
        "choices": "select_choices_or_calculations",
        "validation": "text_validation_type_or_show_slider_number",
        "identifier": "identifier",
    },
}
_MISSING = ("NI", "INV", "UNK", "NASK", "ASKU", "NAVU", "MSK", "NA")
_IDENTIFYING = re.compile("phone|email|zip|postal|ssn|mrn")
_FIXED_CHOICES = {"yesno": "0, no | 1, yes", "truefalse": "0, no | 1, yes"}

_Field = dict[str, str]


def own_table_parts(tables: SavedTables, files: Sequence[File], around: Source) -> Iterator[Part]:
    """Read a study's own tables as plain ones, with any REDCap export `around` them under its dictionary."""
    exports: dict[File, FileDeclaration] = {}
    dictionaries, undescribed = [], set[str]()
    for layout, columns in _DICTIONARIES.items():
        for dictionary in layout.candidates(around):
            dictionaries.append(dictionary)
            fields = [
                {name: row.get(name) or "" for name in columns}
                for rows in tables.file_batches(dictionary, layout, text=columns)
                for row in rows.iter_rows(named=True)
            ]
            for file in plain_files(around, named=False) if fields else ():
                if (unknown := _unknown_fields(header(file), fields)) is not None:
                    exports[file] = _declaration(fields, header(file), tables.options)
                    undescribed |= unknown
    if dictionaries and not exports:
        yield Note(
            "No table has the fields of the REDCap dictionary, so it was not used. Export the raw data, "
            "not the labels, and download the whole dictionary."
        )
    elif undescribed:
        yield Note(
            f"The REDCap dictionary lacks {len(undescribed)} fields of the export, so their codes are not "
            "decoded, and any flag for an identifier is unknown. Download it again."
        )
    others = [file for file in files if file not in exports and file not in dictionaries]
    declared = [(declaration, [file]) for file, declaration in exports.items()]
    yield from declared_parts(tables, [*declared, (FileDeclaration(), others)])


def _unknown_fields(columns: list[str], fields: list[_Field]) -> set[str] | None:
    """Return the fields of an export that its dictionary lacks, or None for a table that is no export."""
    answers = [name.lower().partition("___")[0] for name in columns if not _is_bookkeeping(name)]
    unknown = set(answers) - {field["field"] for field in fields}
    return unknown if fields[0]["field"] in answers and 2 * len(unknown) < len(set(answers)) else None


def _is_bookkeeping(column: str) -> bool:
    return column.startswith("redcap_") or column.endswith(("_complete", "_timestamp"))


def _declaration(fields: list[_Field], present: list[str], options: ReadOptions) -> FileDeclaration:
    columns = {fields[0]["field"]: ColumnDeclaration(role="participant")}
    keys = (match_column(present, key) for key in ("date", "time"))
    in_use = {column_key(name) for name in (*keys, options.onset, *options.columns.values()) if name}
    for field in fields[1:]:
        name, kind = field["field"], field["kind"]
        pattern = f"{name}___*" if kind == "checkbox" else name
        listed = _FIXED_CHOICES.get(kind, field["choices"])
        choices = {
            code.strip(): word.strip() for code, _, word in (c.partition(",") for c in listed.split("|"))
        }
        is_date = field["validation"].startswith("date") and column_key(name) not in in_use
        if is_date or field["identifier"].lower().startswith("y") or _IDENTIFYING.match(field["validation"]):
            columns[pattern] = ColumnDeclaration(role="identifier")
        elif kind in ("notes", "file"):
            columns[name] = ColumnDeclaration(role="ignore")
        elif kind == "checkbox":
            # In the name of a column, a code is in lower case and has `_` for a minus.
            words = {re.sub(r"\W", "_", code.lower()): word for code, word in choices.items()}
            columns[pattern] = ColumnDeclaration(role="checkbox", name=name, values=words)
            columns |= {f"{name}___{code.lower()}": ColumnDeclaration(role="ignore") for code in _MISSING}
        elif kind in ("radio", "dropdown", *_FIXED_CHOICES) and not _is_scale(name, choices, options):
            columns[name] = ColumnDeclaration(values=choices)
    if "participant" in options.columns:
        columns[fields[0]["field"]] = ColumnDeclaration(role="identifier")
        columns.pop(options.columns["participant"], None)
    dated = any(key in options.columns or match_column(present, key) for key in ("date", "day"))
    return FileDeclaration(table=None if dated else "participants", missing=_MISSING, columns=columns)


def _is_scale(name: str, choices: dict[str, str], options: ReadOptions) -> bool:
    """Tell whether the codes are what is wanted: those of a label with more answers than yes and no."""
    return name in options.labels and not {"yes", "no"} <= {word.lower() for word in choices.values()}


def _read(source: Source, options: ReadOptions) -> Iterator[Part]:
    tables = SavedTables(source, options)
    yield from own_table_parts(tables, readable_files(source, options), source)
    yield from tables.finish()


READER = Reader(
    "redcap",
    "a REDCap export with its data dictionary, and any plain tables",
    lambda source: any(layout.is_in(source) for layout in _DICTIONARIES),
    _read,
    priority=0.5,
)
