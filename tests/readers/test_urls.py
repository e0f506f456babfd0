import fsspec
import polars as pl
import pytest

import wearaudit
from wearaudit.errors import InputError


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    out = tmp_path_factory.mktemp("urls") / "cohort"
    wearaudit.read(pl.DataFrame({"id": ["a"], "day": 1, "steps": 5}), out=out)
    return out


def test_a_url_opens_a_stored_cohort(stored):
    memory = fsspec.filesystem("memory")
    memory.put(str(stored), "/read-url", recursive=True)
    try:
        for source in ("memory://read-url", ["memory://read-url"], stored.as_uri()):
            assert wearaudit.read(source).daily()["steps"].to_list() == [5]
    finally:
        memory.rm("/read-url", recursive=True)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("memory://study", "No cohort is stored at the URL"),
        (["memory:/study", "memory://study"], "No cohort is stored at the URL"),
        ({"daily": "memory://study/daily.csv"}, "is a URL"),
        ("nothing://study", "cannot be opened"),
    ],
)
def test_any_other_url_is_refused_even_if_a_folder_is_named_like_it(tmp_path, monkeypatch, source, cause):
    (tmp_path / "memory:/study").mkdir(parents=True)
    (tmp_path / "memory:/study/daily.csv").write_text("id,day,steps\na,1,5\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        wearaudit.read(source)


def test_a_stored_cohort_among_other_sources_is_refused_rather_than_left_out(stored, tmp_path):
    (tmp_path / "labels.csv").write_text("id,day,ill\na,1,1\n")
    with pytest.raises(InputError, match="by itself"):
        wearaudit.read([stored, tmp_path / "labels.csv"])
