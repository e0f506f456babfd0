"""A cohort as plain files."""

from pathlib import Path
from typing import Any, Unpack, get_args

import tomlkit

from wearaudit._folders import StrPath, staged_file
from wearaudit.api._package import write_package
from wearaudit.api._read import ReadingOptions, read
from wearaudit.api._table_files import declarations, table_frames, write_csv, write_parquet
from wearaudit.cohort import TableName
from wearaudit.errors import InputError


def export(
    cohort: Any,
    *,
    table: TableName | None = None,
    out: StrPath,
    signal: str | None = None,
    package: bool = False,
    **reading: Unpack[ReadingOptions],
) -> Path:
    """Write one table of a cohort as CSV or Parquet, or a whole release as a package, and return the path.

    A table includes thinly worn days, and names participants. Only its owner can read it. Use `protect` or
    `synthesize` for data that will be shared.

    Where the table alone would be read back wrongly, ``NAME.csv.study.toml`` beside it declares its signals.
    That file also has any terms that forbid linkage, and the record of how a release was made.

    Parameters
    ----------
    cohort
        A `Cohort`, a stored cohort, or anything that `read` takes.
    table
        ``daily``, ``participants``, ``labels`` or ``intraday``.
    out
        A new file that ends in ``.csv`` or ``.parquet``, or the folder of a package.
    signal
        The one intraday signal to write. By default each has a column, and its own rows.
    package
        Write every table of a protected or synthetic cohort as a Frictionless Data Package, with a data
        dictionary and a statement of its noise.
    reading
        The options of `read`, for a study's own files.
    """
    if package and (table or signal):
        raise InputError("A package holds every table and signal. Leave out the table and the signal.")
    if package:
        return write_package(read(cohort, **reading), out)
    if table is None:
        raise InputError(f"Name a table ({', '.join(get_args(TableName))}), or ask for a package.")
    suffix = Path(out).suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"The output '{out}' must end in .csv or .parquet.")
    if table not in get_args(TableName):
        raise InputError(f"There is no table '{table}'. Choose from {', '.join(get_args(TableName))}.")
    if signal is not None and table != "intraday":
        raise InputError(f"A signal can be chosen for the intraday table, but not for '{table}'.")
    with staged_file(out, private=True) as path:
        study = read(cohort, **reading)
        entry = declarations(study, Path(out).name, table, signal)
        record = entry.get("release")
        if suffix == ".parquet":
            write_parquet(table_frames(study, table, signal), path, record)
        else:
            write_csv(table_frames(study, table, signal), path)
        beside = Path(f"{out}.study.toml")
        # One that is there describes an earlier export of this name, which is gone.
        beside.unlink(missing_ok=True)
        declared = entry["columns"].keys() & study.manifest.declared_signals
        terms = {} if study.allow_linkage else {"allow_linkage": False}
        if record or terms or declared or "numeric_label" in entry["columns"].values():
            with staged_file(beside, private=True) as file:
                file.write_text(tomlkit.dumps(terms | {"files": [entry]}), encoding="utf-8")
    return Path(out)
