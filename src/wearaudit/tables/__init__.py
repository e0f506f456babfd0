"""Tables that people saved: CSV in any dialect, spreadsheets, Parquet and frames."""

from wearaudit.tables._cells import STRAY_LINES
from wearaudit.tables._codes import SMALL_CODES, missing_codes
from wearaudit.tables._columns import check_conventions
from wearaudit.tables._damage import BadCellError, DamagedTableError
from wearaudit.tables._identifiers import NEARLY_UNIQUE, identifier_reason, identifier_reason_by_name
from wearaudit.tables._names import column_key, find_column, match_column, snake_name
from wearaudit.tables._numbers import NO_NUMBER
from wearaudit.tables._table import Table, TableSource, is_table, read_table
from wearaudit.tables._text import check_encoding, decode
from wearaudit.tables._times import DAY_MS, MINUTE_MS, MONTHS, DateOrder
from wearaudit.tables._values import (
    MISSING,
    UNANSWERED,
    YES_NO,
    as_text,
    by_spelling,
    recode,
    value_key,
    yes_no,
)
from wearaudit.tables._workbook import sheet_as_csv, sheet_headers

__all__ = [
    "DAY_MS",
    "MINUTE_MS",
    "MISSING",
    "MONTHS",
    "NEARLY_UNIQUE",
    "NO_NUMBER",
    "SMALL_CODES",
    "STRAY_LINES",
    "UNANSWERED",
    "YES_NO",
    "BadCellError",
    "DamagedTableError",
    "DateOrder",
    "Table",
    "TableSource",
    "as_text",
    "by_spelling",
    "check_conventions",
    "check_encoding",
    "column_key",
    "decode",
    "find_column",
    "identifier_reason",
    "identifier_reason_by_name",
    "is_table",
    "match_column",
    "missing_codes",
    "read_table",
    "recode",
    "sheet_as_csv",
    "sheet_headers",
    "snake_name",
    "value_key",
    "yes_no",
]
