"""Whose export a file is, going by the folders and zips around it."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from wearaudit.errors import InputError
from wearaudit.readers._file import File
from wearaudit.readers.devices._placement import PLACES

# The folders that a vendor makes. Nothing below one names a participant, though it may name the owner.
_VENDOR_FOLDER = re.compile(
    r"(takeout|myfitbitdata|user-site-export|global export data|.*_googledata|physical activity|your profile"
    r"|heart rate variability|oxygen saturation \(spo2\)|daily activity metrics|samsunghealth_.*"
    r"|digital_biomarkers|ms5\.outraw|\w+_(step_count|intraday_steps|intraday_heart_rate|time_zone)"
    r"|personal & account|apple_health_export|di[-_]connect(-.*)?)( ?\(?\d+\)?)?",
    re.IGNORECASE,
)
_WORD = (
    r"fitbit|google|takeout|apple|health|healthkit|watch|oura|ring|garmin|connect|exports?|data|app|raw|trends"
    r"|my|whoop|withings|samsung|fit|empatica|participant_data|radar|actigraph|actilife|actiwatch|ggir|meta"
    r"|(?:week|visit|wave|follow[-_ ]?up)[-_ ]?\d+|baseline|\d{4}_\d\d_\d\d|\d{4}-\d\d-\d\dt[-\d]{8}"
    rf"|e[kx]sport(?:ar|era?|eren|ieren)?|vienti|导出|{PLACES}"
    r"|downloads?|devices?|wearables?|sleep|activity|json|csv|\d{4}-\d\d(-\d\d)?|\d{8}t\d{6}z(-\d+)*"
)
_GENERIC = re.compile(rf"(?:(?:{_WORD})[-_ .]*)+( ?\(\d+\))?", re.IGNORECASE)
_SUFFIX = re.compile(r"(?i)\.(zip|xml|csv|tsv|txt|xlsx|json|agd|awd|dat)(\.gz)?$")
_TAKEOUT_PART = re.compile(r"(takeout-\d{8}t\d{6}z)(-\d+)*", re.IGNORECASE)
#: The one folder that a vendor makes for several people.
GGIR_FOLDER = "ms5.outraw"
# More recordings than this in most folders, and the folders are sites or waves.
_MOST_RECORDINGS = 4


def in_vendor_folder(file: File) -> bool:
    """Tell whether a file lies in a folder that a vendor made."""
    return any(map(_VENDOR_FOLDER.fullmatch, file.path.parts[:-1]))


def assign_participants(
    files: Mapping[File, bool], listed: Collection[str], source_name: str
) -> dict[File, str]:
    """Return the participant of each file, given whether it is a whole export by itself.

    A folder, zip or whole export that is named after someone in `listed` is theirs. Otherwise the
    participant is the innermost one whose name is not a mere word such as `fitbit` or `export`.
    """
    of_one = _VENDOR_FOLDER.fullmatch(source_name) and source_name != GGIR_FOLDER
    if of_one and not any(name.endswith(".zip") for f in files for name in f.path.parts):
        return dict.fromkeys(files, source_name)
    n_whole = Counter(file.path.parent for file, whole in files.items() if whole)
    n_xml = Counter(file.path.parent for file in files if file.suffix == ".xml")
    above = {folder for file in files for folder in file.path.parents[1:]}
    names = {}
    for file, whole in files.items():
        folders, parent = home_of(file).parts, file.path.parent
        # Alone in a folder, a file is named by its vendor and the folder by the study.
        shared = all(map(_is_generic, folders)) or n_whole[parent] > 1 or parent in above
        telling = not _is_generic(file.stem) or (not folders and file.suffix == ".xml" and n_xml[parent] > 1)
        names[file] = (*folders, file.path.name) if whole and shared and telling else folders
    distinct = set(names.values())
    participants = {path: _listed(path, listed) for path in distinct}
    keys = _keys([path for path in distinct if participants[path] is None])
    paths_of = defaultdict(set)
    for key in keys.values():
        paths_of[key[-1:]].add(key)
    for path, key in keys.items():
        participants[path] = "/".join(key if len(paths_of[key[-1:]]) > 1 else key[-1:]) or source_name
    return {file: participants[path] or source_name for file, path in names.items()}


def without_additions(files: Collection[File]) -> dict[File, File]:
    """Rename files without the place on the body, or what the makers' software adds to a person's name."""
    # ActiLife joins the epoch to the name, so `P115sec` is P11's where the study's epochs have 5 seconds.
    of_five = any(re.search(r"(?<!1)5sec", file.name) for file in files)
    seconds = "1|2|5|10|30|60" if of_five else "1|2|10|15|30|60"
    software = rf"[-_ ]?({seconds})sec(DataTable)?|-timeSeries|(\.(bin|cwa|gt3x|csv))?_T\d+A\d+"
    added = re.compile(rf"(?i)(?<=.)([-_ ]({PLACES}))?({software})?(?=\.)")
    serial = re.compile(r"-[0-9A-Z]{10}(?=/digital_biomarkers/)")
    paths = {file: serial.sub("", f"{file.path.parent}/") + added.sub("", file.path.name) for file in files}
    return {
        file: replace(file, path=PurePosixPath(path)) if path.removeprefix("./") != str(file.path) else file
        for file, path in paths.items()
    }


def participants_by_option(files: Iterable[File], participant_from: str, source_name: str) -> dict[File, str]:
    """Return the participant of each file, as `--participant-from` says."""
    if participant_from == "file":
        return {file: _stem(file.path.name) for file in files}
    return {file: _stem(home_of(file).name) or source_name for file in files}


def participants_of_recordings(files: Collection[File], listed: Collection[str]) -> dict[File, str]:
    """Return the participants that the names of epoch files show, where one person may have several files.

    Raises
    ------
    InputError
        If each of some folders could be a person as well as a site.
    """
    participants, by_folder, homes = {}, defaultdict(set), set(map(home_of, files))
    for file in files:
        stem, folder = _stem(file.path.name), _stem(home_of(file).name)
        starts = [stem, *(stem[: gap.start()] for gap in reversed([*re.finditer(r"[-_ .(]", stem)]))]
        if named := next((start for start in starts if start in listed), None):
            if folder in listed and folder != named:
                raise _folder_or_file(home_of(file))
            participants[file] = named
        elif _listed(file.path.parts, listed) or _is_generic(stem) or _is_generic(folder):
            continue
        elif folder in starts and len(homes) > 1:
            participants[file] = folder
        elif folder:
            by_folder[home_of(file)].add(stem)
    sizes = sorted(map(len, by_folder.values()))
    repeated = sum(sizes) > len(set().union(*by_folder.values()))
    if len(sizes) > 1 and sizes[-1] > 1 and (repeated or sizes[len(sizes) // 2] <= _MOST_RECORDINGS):
        raise _folder_or_file(max(by_folder, key=lambda home: len(by_folder[home])))
    return participants


def _folder_or_file(folder: PurePosixPath) -> InputError:
    return InputError(
        f"Either the folder {str(folder)!r} or each file in it could be a participant. Say which, with "
        "--participant-from folder or --participant-from file."
    )


def home_of(file: File) -> PurePosixPath:
    """Return the folder that holds a file's export: the one above those that its vendor made."""
    return _above_vendor(file.path.parts[:-1])


@functools.lru_cache(maxsize=4096)
def _above_vendor(parts: tuple[str, ...]) -> PurePosixPath:
    made = (i for i, part in enumerate(parts) if _VENDOR_FOLDER.fullmatch(part) or part == "App Data")
    return PurePosixPath(*parts[: next(made, len(parts))])


def _stem(name: str) -> str:
    stem = _SUFFIX.sub("", name) or name
    # A large Takeout comes as several zips that differ in a last number.
    return part[1] if (part := _TAKEOUT_PART.fullmatch(stem)) else stem


def _is_generic(stem: str) -> bool:
    return bool(_GENERIC.fullmatch(stem))


def _listed(path: tuple[str, ...], listed: Collection[str]) -> str | None:
    """Find a listed name, as it is or among words such as those of `p01_fitbit_export`."""
    for stem in map(_stem, reversed(path) if listed else ()):
        bare = re.sub(rf"(?i)^(?:(?:{_WORD})[-_ ]+)+|(?:[-_ ]+(?:{_WORD}))+$", "", stem)
        for name in (stem, bare):
            if name in listed:
                return name
    return None


def _keys(paths: list[tuple[str, ...]]) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Reduce each path to the names that tell people apart."""
    keys = {}
    for path in paths:
        stems = list(map(_stem, path))
        keys[path] = tuple(stem for stem in stems if not _is_generic(stem)) or tuple(stems)
    # Inside one person's zip, a folder may bear their real name.
    contents = defaultdict(set)
    for path, key in keys.items():
        contents[_to_last_zip(path)].add(key)
    for path, key in keys.items():
        if (archive := _to_last_zip(path)) and len(contents[archive]) == 1 and _stem(archive[-1]) in key:
            keys[path] = key[: key.index(_stem(archive[-1])) + 1]
    return keys


def _to_last_zip(path: tuple[str, ...]) -> tuple[str, ...]:
    ends = [i + 1 for i, name in enumerate(path) if PurePosixPath(name).suffix.lower() == ".zip"]
    return path[: max(ends, default=0)]
