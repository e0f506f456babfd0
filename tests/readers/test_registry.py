import pytest

import wearaudit
from tests.readers.devices.builders import garmin_steps, write
from wearaudit.errors import InputError

PLUGIN = """
import polars as pl
from wearaudit.cohort import Piece
from wearaudit.readers import Reader

def read(source, options):
    steps = int(source.named("ring[.]log")[0].read())
    yield Piece("daily", pl.DataFrame({"participant": "a", "day": 1, "steps": steps}))

def recognise(source):
    return bool(source.named("ring[.]log"))

READER = Reader("ring", "a ring.log", recognise, read, allow_linkage=False)
"""


def test_another_package_adds_a_reader_whose_terms_hold_under_any_format(tmp_path, monkeypatch):
    package = {
        "ring_reader.py": PLUGIN,
        "ring-1.dist-info/METADATA": "Name: ring\nVersion: 1\n",
        "ring-1.dist-info/entry_points.txt": "[wearaudit.readers]\nring = ring_reader:READER\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path / "site", package))
    study = write(tmp_path / "pilot", {"ring.log": "12", "daily.csv": "participant,day,steps\na,1,5\n"})
    found, forced = wearaudit.read(study), wearaudit.read(study, format="plain")
    assert (found.name, found.daily()["steps"].item(), found.allow_linkage) == ("pilot", 12, False)
    assert (forced.daily()["steps"].item(), forced.allow_linkage) == (5, False)


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"photo.jpg": "x"}, {}, "(?s)no known layout.*fitbit"),
        ({".hidden": ""}, {}, "holds no files"),
        (garmin_steps(1), {"format": "pebble"}, "no format 'pebble'"),
        (garmin_steps(1), {"format": "oura"}, "no Oura export"),
        (garmin_steps(1), {"timezone": "Mars/Base"}, "not a time zone"),
        (garmin_steps(1), {"labels": ["ill"]}, "do not apply"),
    ],
)
def test_what_cannot_be_read_gets_one_clear_error(tmp_path, files, options, message):
    with pytest.raises(InputError, match=message):
        wearaudit.read(write(tmp_path, files), **options)
