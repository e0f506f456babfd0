import pytest

import wearaudit
from tests.readers.devices.builders import write, zipped
from wearaudit.errors import InputError

DAILY = "participant,date,steps\na,2024-03-01,5\n"
NO, YES = "allow_linkage = false", "allow_linkage = true"


@pytest.mark.parametrize(
    ("files", "given", "allowed"),
    [
        ({"daily.csv": DAILY}, "", True),
        ({"daily.csv": DAILY, "study.toml": YES}, "", True),
        ({"daily.csv": DAILY, "study.toml": f"\ufeff{NO}\r\n"}, "daily.csv", False),
        ({"a/daily.csv": DAILY, "a/study.toml": YES, "study.toml": NO}, "a", False),
        ({"daily.csv": DAILY, "study.toml": YES, "b/Study.toml": NO}, "", False),
        ({"a.zip": zipped({"x/daily.csv": DAILY, "x/study.toml": NO}), "study.toml": YES}, "a.zip", False),
        ({"a.zip": zipped({"daily.csv": DAILY, "study.toml": YES}), "study.toml": NO}, "a.zip", False),
    ],
)
def test_any_terms_that_forbid_linkage_win(tmp_path, files, given, allowed):
    assert wearaudit.read(write(tmp_path, files) / given).allow_linkage is allowed


@pytest.mark.parametrize(
    "text", ["allow_linkage = no", 'allow_linkage = "false"', "allow_linking = false", f"[a]\n{NO}", b"\xff"]
)
def test_unclear_terms_are_refused_even_when_damage_is_skipped(tmp_path, text):
    with pytest.raises(InputError, match=r"study\.toml.*allow_linkage = false"):
        wearaudit.read(write(tmp_path, {"daily.csv": DAILY, "study.toml": text}), skip_damaged=True)


def test_terms_hold_for_files_given_in_a_mapping(tmp_path):
    write(tmp_path, {"x.csv": DAILY, "study.toml": NO})
    assert not wearaudit.read({"daily": tmp_path / "x.csv"}).allow_linkage
