"""A study made of device exports, with any plain tables beside them."""

import dataclasses
import posixpath
import shutil
import tempfile
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from weakref import WeakKeyDictionary

import polars as pl

from wearaudit.cohort import Note, Part, Piece
from wearaudit.errors import InputError
from wearaudit.execution import advance
from wearaudit.readers import plain
from wearaudit.readers._clocks import stated_zones
from wearaudit.readers._file import File
from wearaudit.readers._options import ReadOptions
from wearaudit.readers._parallel import in_parallel
from wearaudit.readers._reader import Reader
from wearaudit.readers._redcap import own_table_parts
from wearaudit.readers._saved import SavedTables
from wearaudit.readers._source import Source
from wearaudit.readers.devices import (
    _acceleration,
    _actigraph,
    _actiwatch,
    _apple,
    _empatica,
    _fitbit,
    _garmin,
    _google_fit,
    _oura,
    _radar,
    _raw,
    _samsung,
    _whoop,
    _withings,
)
from wearaudit.readers.devices._folders import (
    GGIR_FOLDER,
    assign_participants,
    home_of,
    in_vendor_folder,
    participants_by_option,
    participants_of_recordings,
    without_additions,
)
from wearaudit.readers.devices._merge import PieceJoiner, merge, walks_in_sleep
from wearaudit.readers.devices._placement import placement_in
from wearaudit.readers.devices._recording import Recording
from wearaudit.readers.devices._vendor import Export, Vendor, head_of
from wearaudit.readers.plain import role_of
from wearaudit.tables import is_table, match_column, snake_name

# Where one person has several, the earlier has the finer data.
_VENDORS = {
    "actigraph": (_actigraph.VENDOR, "ActiLife's epoch files and .agd databases"),
    "actiwatch": (_actiwatch.VENDOR, "Actiware's and Actical's exports, and AWD files"),
    "ggir": (_acceleration.GGIR, "GGIR's time series"),
    "uk-biobank": (_acceleration.UK_BIOBANK, "UK Biobank's accelerometer time series"),
    "embrace-plus": (_empatica.VENDOR, "Empatica EmbracePlus's biomarkers by the minute"),
    "fitbit": (_fitbit.VENDOR, "a Fitbit account export or Google Takeout"),
    "apple-health": (_apple.VENDOR, "export.zip or export.xml from the Health app"),
    "garmin": (_garmin.VENDOR, "a Garmin account export"),
    "oura": (_oura.VENDOR, "Oura's trends file, account export or API responses"),
    "samsung-health": (_samsung.VENDOR, "Samsung Health's download"),
    "whoop": (_whoop.VENDOR, "Whoop's download"),
    "withings": (_withings.VENDOR, "Withings' download"),
    "google-fit": (_google_fit.VENDOR, "Google Fit's Takeout"),
    "radar-base": (_radar.VENDOR, "RADAR-base's topics of steps and heart rate"),
}
_ORDER = (_raw.VENDOR, *(vendor for vendor, _ in _VENDORS.values()))
_LOOKED_INTO = r"(?!gps).*\.(csv|tsv|txt|json|xlsx|dat|bin|db|sqlite)"

_Files = dict[Vendor, list[File]]
_CLAIMS: WeakKeyDictionary[Source, _Files] = WeakKeyDictionary()


@dataclasses.dataclass
class _Tables:
    """What the plain tables say of people."""

    listed: set[str] = dataclasses.field(default_factory=set)
    zones: dict[str, str] = dataclasses.field(default_factory=dict)
    placements: dict[str, str | None] = dataclasses.field(default_factory=dict)
    given: defaultdict[str, set[str]] = dataclasses.field(default_factory=lambda: defaultdict(set))

    def learn(self, piece: Piece) -> None:
        self.listed.update(piece.frame["participant"].drop_nulls().unique())
        if piece.table != "participants":
            return
        known = {
            match_column(piece.frame.columns, name): name
            for name in ("sex", "age", "ethnicity", "bmi", "device")
        }
        for column in piece.frame:
            described = piece.frame["participant"].filter(column.is_not_null())
            self.given[known.get(column.name, snake_name(column.name))].update(described)
        self.zones |= stated_zones(piece.frame)
        if "placement" in piece.frame:
            stated = piece.frame.select("participant", "placement").rows()
            self.placements |= {participant: placement_in(str(text)) for participant, text in stated}


def _claims(source: Source) -> _Files:
    """Return each vendor's files: those that it knows by name, then the others that it knows by content."""
    if source in _CLAIMS:
        return _CLAIMS[source]
    claims: _Files = {}
    rest = source
    for vendor in _ORDER:
        claims[vendor] = vendor.claim(rest)
        taken = set(claims[vendor])
        rest = rest.only(file for file in rest.files if file not in taken)
    homes = _homes(claims)
    for file in rest.named(_LOOKED_INTO):
        private = in_vendor_folder(file) and GGIR_FOLDER not in file.path.parts
        if not private and ("oura" in file.name or homes.isdisjoint(file.path.parents)):
            head = head_of(source, file)
            if maker := next((vendor for vendor in _ORDER if vendor.fits(file, head)), None):
                claims[maker].append(file)
    _CLAIMS[source] = {vendor: files for vendor, files in claims.items() if files}
    return _CLAIMS[source]


def _recognise(source: Source) -> bool:
    claims = _claims(source)
    if claims.keys() != {_raw.VENDOR}:
        return bool(claims)
    # Raw samples beside a study's tables of days are no reason to refuse those.
    others = set(plain.plain_files(source, named=False)) - set(claims[_raw.VENDOR])
    return all(role_of(file.stem) not in (None, "daily", "intraday") for file in others)


def _homes(claims: _Files) -> set[PurePosixPath]:
    """Return the folders that are exports, and so hold private files."""
    return {
        home_of(file) for vendor, files in claims.items() for file in files if not vendor.standalone(file)
    }


def _read(source: Source, options: ReadOptions, *, required: Vendor | None = None) -> Iterator[Part]:
    claims = dict(_claims(source))
    if raw := claims.pop(_raw.VENDOR, []):
        if not claims:
            raise InputError(
                f"{str(raw[0].path)!r} holds raw accelerometer samples, which wearaudit does not read. "
                f"{_raw.RAW_REMEDY}"
            )
        yield Note(f"{len(raw)} files of raw accelerometer samples were not read. {_raw.RAW_REMEDY}")
    if not claims or (required and required not in claims):
        kind = required.name if required else "device"
        raise InputError(f"{source.name!r} holds no {kind} export. Check the path, or leave out --format.")
    source.skip(source.files, "it holds nothing that an audit uses, such as places, workouts or settings")
    tables = _Tables()
    for part in _beside(source, options, raw):
        if isinstance(part, Piece):
            tables.learn(part)
        yield part

    participant_of = _participants_of(source, claims, options, tables.listed | options.exclude)
    if set(participant_of.values()) == {source.name} and len(tables.listed) == 1:
        participant_of = dict.fromkeys(participant_of, *tables.listed)
    participants: dict[str, _Files] = defaultdict(lambda: defaultdict(list))
    for vendor, files in claims.items():
        for file in files:
            participants[participant_of[file]][vendor].append(file)
    if len(participants) == 1 and options.timezone:
        tables.zones = dict.fromkeys(participants, options.timezone) | tables.zones
    # The files of someone who is left out are not parsed.
    if left_out := sorted(participants.keys() & options.exclude):
        yield Piece("participants", pl.DataFrame({"participant": left_out}))
        source.skip(
            (file for file in participant_of if participant_of[file] in options.exclude),
            "its participant is left out",
        )
    tasks = [
        (participant, participants[participant])
        for participant in sorted(participants.keys() - options.exclude)
    ]
    recorded, joiner, n_walkers = set(left_out), PieceJoiner(), 0
    with tempfile.TemporaryDirectory(prefix="wearaudit-") as scratch:
        read = partial(_read_participant, source, options, tables, Path(scratch))
        for done, (folder, recordings) in enumerate(in_parallel(read, tasks), 1):
            for participant, recording in recordings.items():
                if recording.daily or recording.intraday:
                    recorded.add(participant)
                n_walkers += walks_in_sleep(recording)
                given = {name for name, described in tables.given.items() if participant in described}
                yield from joiner.add(participant, recording, given)
            if folder.exists():
                shutil.rmtree(folder)
            advance("Reading exports", done, len(tasks))
    if not recorded:
        dropped = joiner.dropped + Counter({"damaged files": len(source.damage)})
        del dropped["exports without any readings"]
        reasons = "".join(f" Left out: {count:,} {reason}." for reason, count in dropped.items())
        named = f", such as {str(next(iter(participant_of)).path)!r},"
        raise InputError(
            f"The exports in {source.name!r}{named} hold no readings.{reasons} Check the download."
        )
    yield from joiner.finish()
    if n_walkers:
        yield Note(
            f"For {n_walkers} of {len(recorded)} people, over a tenth of the steps fall in their logged "
            "sleep, so the time zone is probably wrong, and with it each day's steps. Give the zone in which "
            "they lived, with --timezone or in a column 'timezone' of the participants table."
        )
    yield from _unmatched(source, recorded, tables.listed)
    if len(participants) > 1 and (count := _n_without_export(source, [*participant_of])):
        yield Note(
            f"{count} of the folders and zips beside the exports hold no known export, and were not read."
        )


def _participants_of(
    source: Source, claims: _Files, options: ReadOptions, listed: set[str]
) -> dict[File, str]:
    named = without_additions([file for files in claims.values() for file in files])
    recordings = [named[file] for vendor, files in claims.items() if vendor.epochs for file in files]
    whole = {named[file]: vendor.standalone(file) for vendor, files in claims.items() for file in files}
    if options.participant_from:
        participant_of = participants_by_option(whole, options.participant_from, source.name)
    else:
        participant_of = assign_participants(whole, listed, source.name) | participants_of_recordings(
            recordings, listed
        )
    return {file: participant_of[renamed] for file, renamed in named.items()}


def _beside(source: Source, options: ReadOptions, raw: list[File]) -> Iterator[Part]:
    """Read the study's own tables, going by their names, and name the other files outside the exports."""
    claims = _claims(source)
    claimed, homes = {file for files in claims.values() for file in files}, _homes(claims)
    loose = [file for file in source.files if file not in claimed and not in_vendor_folder(file)]
    outside = [file for file in loose if homes.isdisjoint(file.path.parents)]
    # Vendors have files named `daily...` too.
    at_home = [
        f for f in loose if f.path.parent in homes and (role_of(f.stem) != "daily" or f.stem == "daily")
    ]
    around = source.only(outside + at_home)
    source.skip(outside, "it is no known export, and no table named participants, labels, symptoms or tests")
    source.skip(raw, "it holds raw accelerometer samples")
    source.skip(around.named("behavioralcodes.*"), "only GGIR's class of sleep is used, whose code is fixed")
    tables = SavedTables(source, options)
    yield from own_table_parts(tables, plain.readable_files(around, options, named=True), around)
    fates = source.ledger.fates
    if (options.labels or options.columns) and all(fates[file] for file in around.files):
        raise InputError(
            f"{source.name!r} holds only device exports, to which --label and --column do not apply. "
            "Put a labels table beside them, or read the files as tables with --format plain."
        )
    yield from tables.finish()
    unread = [file for file in outside + raw if fates[file] and file not in source.ledger.accounted]
    yield from source.ledger.remaining_accounts(unread, "devices", private=False)
    source.ledger.accounted.update(unread)
    if n_tables := sum(
        map(is_table, (f.name for f in unread if "known export" in fates[f] and f.suffix != ".txt"))
    ):
        yield Note(
            f"{n_tables} tables beside the exports were not read. "
            "Name each participants, labels, symptoms or tests."
        )


def _read_participant(
    source: Source, options: ReadOptions, tables: _Tables, scratch: Path, task: tuple[str, _Files]
) -> tuple[Path, dict[str, Recording]]:
    participant, exports = task
    folder, placement = scratch / str(uuid.uuid4()), tables.placements.get(participant)
    merged: dict[str, Recording] = defaultdict(Recording)
    for vendor, files in exports.items():
        export = Export(source.only(files), participant, tables.zones, options, folder, placement)
        for recording in vendor.read(export):
            export.count_left_out(recording)
            merge(merged[recording.participant or participant], recording, files[0])
    return folder, merged


def _n_without_export(source: Source, exports: list[File]) -> int:
    """Count the folders that may be someone's, but of which nothing was read."""
    top = PurePosixPath(posixpath.commonpath([file.path for file in exports]))

    def folders(files: Iterable[File]) -> set[str]:
        return {file.path.parts[len(top.parts)] for file in files if top in file.path.parents[1:]}

    return len(
        folders(source.files) - folders([*exports, *(f for f, why in source.ledger.fates.items() if not why)])
    )


def _unmatched(source: Source, recorded: set[str], listed: set[str]) -> Iterator[Note]:
    if listed and recorded.isdisjoint(listed):
        raise InputError(
            f"No export in {source.name!r} is named after a participant of the tables beside them. Name each "
            "person's folder or zip exactly as the tables do, with any leading zeros."
        )
    if listed and (count := len(recorded - listed)):
        yield Note(f"{count} of {len(recorded)} exports have no row in the tables beside them.")
    if count := len(listed - recorded):
        yield Note(f"{count} of {len(listed)} people in the tables have no export with readings.")


def _named(name: str, vendor: Vendor, description: str) -> Reader:
    """Let `--format` insist on a vendor. Recognising it is left to the reader `devices`."""
    return Reader(name, description, lambda source: False, partial(_read, required=vendor), priority=2)


READERS = (
    Reader(
        "devices",
        "a folder with a file, folder or zip a person, from any mix of the devices in this list",
        _recognise,
        _read,
        priority=2,
    ),
    *(_named(name, *described) for name, described in _VENDORS.items()),
)
