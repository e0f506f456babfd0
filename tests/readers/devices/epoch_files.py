"""One recording, written in the layout of each actigraph."""

import csv
import io
import re
import sqlite3
from contextlib import closing, suppress
from datetime import datetime, timedelta

import numpy as np
import xlsxwriter

START = datetime(2023, 3, 6)


def counts(n_days=2, seed=0):
    """Counts by the minute: still from 00:00 to 07:00, and moving in every other minute of the day."""
    moving = np.random.default_rng(seed).integers(1, 900, n_days * 1440)
    return np.where(np.arange(moving.size) % 1440 < 420, 0, moving)


def times(values, start=START, seconds=60):
    return [start + timedelta(seconds=seconds * n) for n in range(len(values))]


def actilife(values, *, start=START, seconds=60, mode=13, rows=None, dates="{0.month}/{0.day}/{0.year}"):
    declared = "M/d/yyyy" if dates.startswith("{0.month}") else "dd.MM.yyyy"
    header = [
        f"------------ Data File Created By ActiGraph wGT3XBT ActiLife v6.13.3 date format {declared} ------",
        "Serial Number: MOS2E99887766",
        f"Start Time {start:%T}",
        f"Start Date {dates.format(start)}",
        f"Epoch Period (hh:mm:ss) 00:{seconds // 60:02}:{seconds % 60:02}",
        "Download Time 10:00:00",
        f"Download Date {dates.format(start + timedelta(days=3))}",
        "Current Memory Address: 0",
        f"Current Battery Voltage: 4.03     Mode = {mode}",
        "-" * 50,
    ]
    if rows is None:
        rows = [f"{n},{n // 10}" if mode == 1 else f"{n},7,8,{n // 10}" for n in values]
    return "\r\n".join([*header, *rows, ""])


def agd(values, *, start=START, **settings):
    settings = {"epochlength": "60", "subjectname": "Ada Quill", "deviceserial": "MOS2E99887766"} | settings
    ticks = [(time - datetime(1, 1, 1)) // timedelta(microseconds=1) * 10 for time in times(values, start)]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE settings (settingID INTEGER PRIMARY KEY, settingName, settingValue)")
        database.executemany("INSERT INTO settings VALUES (NULL, ?, ?)", settings.items())
        database.execute("CREATE TABLE data (dataTimestamp INTEGER, axis1 REAL, axis2 REAL, steps REAL)")
        rows = [(tick, int(n), 7, int(n) // 10) for tick, n in zip(ticks, values, strict=True)]
        database.executemany("INSERT INTO data VALUES (?, ?, ?, ?)", rows)
        database.commit()
        return database.serialize()


LANGUAGES = {
    "English": (
        "Off-Wrist Status|Activity|Marker|White Light|Sleep/Wake|Interval Status",
        "ACTIVE REST-S EXCLUDED NaN Female years",
        "{0:%m/%d/%Y}|{0:%I:%M:%S %p}",
    ),
    "German": (
        "Status „Nicht am Handgelenk“|Aktivität|Markierung|Weißes Licht|Schlaf/Wach|Intervallstatus",
        "AKTIV RUHE-S AUSGESCHLOSSEN kZ Weiblich Jahre",
        "{0:%d.%m.%Y}|{0:%T}",
    ),
    "Finnish": (
        "Pois ranteesta|Liike|Merkki|Valo|Uni/valve|Jakso",
        "VALVE LEPO-U POISSA NaN Female years",
        "{0:%d.%m.%Y}|{0:%T}",
    ),
}


def actiware(values, language="English", off_wrist=range(600, 630)):
    """Sleep is scored from 00:00 to 07:00, and in a still hour outside any rest interval from 14:00."""
    names, words, stamp = LANGUAGES[language]
    active, sleep, excluded, nothing, sex, years = words.split()
    light = "1.25" if language == "English" else "1,25"
    lines = [
        "Actiware Export File  (Version 05.00 )",
        "",
        "-------------------- Subject Properties--------------------",
        *("Identity:|AQ1", "Initials:|M", "Full Name:|Ada Quill", f"Gender:|{sex}"),
        *("Date of Birth:|01/06/1990", f"Age (at start):|32|{years}"),
        "----------------- Actiwatch Data Properties ----------------",
        "Actiwatch Serial Number:|P99887766",
        "--------------------- Marker/Score List --------------------",
        "Line|Date|Time|Marker|Interval Status",
        f"1|{stamp.format(START)}|Marker!|{active}",
        "-------------------- Epoch-by-Epoch Data -------------------",
        *("Column Title|Notes", "------------------|---------", "Line:|Line Number", ""),
        f"Line|Date|Time|{names}",
        "",
    ]
    for n, (time, count) in enumerate(zip(times(values), values, strict=True)):
        scored = f"0|{sleep}" if time.hour < 7 else f"{int(time.hour != 14)}|{active}"
        cells = (
            f"1|{nothing}|0|{nothing}|{nothing}|{excluded}"
            if n in off_wrist
            else f"0|{count}|0|{light}|{scored}"
        )
        lines.append(f"{n + 1}|{stamp.format(time)}|{cells}")
    return "\ufeff" + "".join(
        (line and '"' + line.replace("|", '","') + '",' + "\r\n") or "\r\n" for line in lines
    )


def awd(values):
    header = ["Ada Quill", f"{START:%d-%b-%Y}", f"{START:%H:%M}", " 4 ", "32", "V99887766", "F"]
    return "\r\n".join([*header, *(f"{n} , 0,50{' M' if n % 7 == 1 else ''}" for n in values), ""])


def ggir(values):
    """The still hours are sleep, and 10:00 to 12:00 is imputed."""
    rows = (
        f"{(time - datetime(1970, 1, 1)) // timedelta(seconds=1)},{n / 10},{int(time.hour in (10, 11))},"
        f"{0 if time.hour < 7 else 5}\n"
        for time, n in zip(times(values), values, strict=True)
    )
    return "timenum,ACC,invalidepoch,class_id\n" + "".join(rows)


def biobank(values):
    rows = (
        f"{time:%F %T}.439000+0100 [Europe/London],{'' if time.hour in (10, 11) else n / 10},"
        f"{float(time.hour < 7)},0.0,1.1\n"
        for time, n in zip(times(values), values, strict=True)
    )
    return "time,acc,sleep,sedentary,MET\n" + "".join(rows)


def embrace_plus(person, values, serial="3YK3K151Y5"):
    """The files of one UTC day, on which the device did not record from 10:00 to 12:00."""
    measures = {
        "activity-counts": ("activity_counts", values),
        "step-counts": ("step_counts", values // 10),
        "pulse-rate": ("pulse_rate_bpm", np.full(1440, 64)),
        "sleep-detection": ("sleep_detection_stage", np.where(values == 0, 101, 0)),
        "eda": ("eda_scl_usiemens", values),
    }
    folder = f"participant_data/{START:%F}/{person}-{serial}/digital_biomarkers/aggregated_per_minute"
    return {
        f"{folder}/1-1-{person}_{START:%F}_{measure}.csv": (
            f"timestamp_unix,timestamp_iso,participant_full_id,{column},missing_value_reason\n"
            + "".join(
                f"{(time - datetime(1970, 1, 1)) // timedelta(milliseconds=1)},{time:%FT%T}Z,7-1-1-{person},"
                + (",device_not_recording\n" if time.hour in (10, 11) else f"{n},\n")
                for time, n in zip(times(readings), readings, strict=True)
            )
        )
        for measure, (column, readings) in measures.items()
    }


def saved_again(text, separator, encoding):
    """Pad the rows to one width, quote only where needed and respell dates, as a spreadsheet does."""
    rows = list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))
    width = max(map(len, rows))
    out = io.StringIO()
    for row in rows:
        cells = [re.sub(r"^0?(\d+)/0?(\d+)/20(\d\d)$", r"\1/\2/\3", cell.strip()) for cell in row]
        cells = [re.sub(r"^0?(\d+-\w{3})-20", r"\1-", cell) for cell in cells]
        cells = [re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) if separator == ";" else cell for cell in cells]
        csv.writer(out, delimiter=separator).writerow(cells + [""] * (width - len(row)))
    return out.getvalue().encode(encoding)


def as_workbook(text):
    """Turn what looks like a number, a date or a time into one, as a spreadsheet in the US does."""
    dates = ("%m/%d/%Y", "%Y-%m-%d", "%d-%b-%Y", "%d-%b-%y", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S.%f")
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "m/d/yy h:mm", "in_memory": True}) as book:
        sheet = book.add_worksheet()

        def typed(cell):
            if re.fullmatch(r" *-?\d+(\.\d+)?([eE]\+?\d+)? *", cell):
                return float(cell)
            for spelling in (*dates, "%H:%M", "%H:%M:%S", "%I:%M:%S %p") if cell[:1].isdigit() else ():
                with suppress(ValueError):
                    moment = datetime.strptime(cell, spelling)
                    return moment if spelling in dates else moment.time()
            return cell

        for row, cells in enumerate(csv.reader(io.StringIO(text.removeprefix("\ufeff")))):
            sheet.write_row(row, 0, [typed(cell) for cell in cells])
    return out.getvalue()
