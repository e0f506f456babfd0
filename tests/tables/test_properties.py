import csv
import datetime as dt

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wearaudit.errors import InputError
from wearaudit.groups import canonical_values
from wearaudit.tables import Table

moments = st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2068, 1, 1)).map(
    lambda t: t.replace(microsecond=0)
)
DATES = {
    **dict.fromkeys(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%A, %d %B %Y"]),
    **dict.fromkeys(["%d/%m/%Y", "%d.%m.%y", "%d-%m-%Y"], "day-first"),
    **dict.fromkeys(["%m/%d/%Y", "%m/%d/%y"], "month-first"),
    "%y-%m-%d": "year-first",
}
CLOCKS = [" %H:%M:%S", "T%H:%M:%S.000", " %I:%M:%S %p"]


def column(values, **options):
    return Table(pl.DataFrame({"x": values}), **options)


@settings(max_examples=120)
@given(
    st.lists(moments, min_size=1, max_size=5),
    st.sampled_from(list(DATES)),
    st.sampled_from(CLOCKS),
    st.booleans(),
)
def test_times_come_back_from_any_spelling(times, date, clock, padded):
    text = [time.strftime(date + clock) for time in times]
    text = text if padded else [value.replace(" 0", " ").replace("/0", "/") for value in text]
    if "%y" in date:
        text = [time.strftime(date + clock) for time in times]
    assert column(text, date_order=DATES[date]).read(times=["x"])["x"].to_list() == times


@given(st.lists(moments, min_size=1, max_size=3), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y"]))
def test_dates_of_unstated_order_are_right_or_refused(times, spelling):
    table = column([time.strftime(spelling) for time in times])
    if any(time.day > 12 for time in times) or all(time.day == time.month for time in times):
        assert table.read(dates=["x"])["x"].to_list() == [time.date() for time in times]
    else:
        with pytest.raises(InputError, match="--date-order"):
            table.read(dates=["x"])


@given(moments, st.integers(-48, 56))
def test_a_stated_offset_is_kept_beside_the_written_clock(time, quarters):
    stated = time.replace(tzinfo=dt.timezone(dt.timedelta(minutes=15 * quarters)))
    assert column([stated.isoformat()]).read(times=["x"]).row(0) == (time, 15 * quarters)


@given(moments.filter(lambda time: time.year > 1990))
def test_times_come_back_from_spreadsheet_and_unix_numbers(time):
    seconds = (time - dt.datetime(1970, 1, 1)).total_seconds()
    for number in (seconds, seconds * 1000, seconds / 86_400 + 25_569):
        assert column([str(number)]).read(times=["x"])["x"][0] == time


@given(
    st.lists(st.decimals(-(10**7), 10**7, places=2), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "\u00a0,", "'."]),
)
def test_numbers_come_back_from_any_grouping(numbers, marks):
    text = [f"{number:,.2f}".translate(str.maketrans(",.", marks)) for number in numbers]
    assert column(text).read(numbers=["x"])["x"].to_list() == [float(number) for number in numbers]


@given(
    st.lists(st.text("0123456789.,:/-+ TZeé", max_size=14), min_size=1, max_size=3),
    st.sampled_from(["times", "numbers", "inferred"]),
)
def test_any_cell_is_read_or_refused_with_a_message(cells, kind):
    try:
        assert column(cells).read(**{kind: ["x"]}).height == len(cells)
    except InputError as refusal:
        assert "column 'x'" in str(refusal)


@given(
    st.lists(st.text('ab,;"\n|é', max_size=6).map("<{}>".format), min_size=2, max_size=5),
    st.sampled_from(",;\t"),
)
def test_quoted_text_comes_back_under_any_separator(tmp_path_factory, notes, separator):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(
            [("id", "note", "n"), *(("p", note, 1) for note in notes)]
        )
    assert Table(path).read(text=["note"])["note"].to_list() == notes


@given(
    st.lists(
        st.sampled_from(["F", "f.", " Female", "MALE", "m", "x", "X", "NA", "Prefer not to say", None]),
        min_size=1,
    )
)
def test_canonical_values_are_stable_and_ignore_row_order(values):
    once = canonical_values(pl.Series("sex", values, pl.String))
    assert canonical_values(once).equals(once)
    assert canonical_values(pl.Series("sex", values[::-1], pl.String)).equals(once.reverse())
    assert set(once) <= {"female", "male", "x", "X", None}


@given(st.lists(st.text('ab,"\n', max_size=12).map("<{}>".format), min_size=8, max_size=30), st.booleans())
def test_a_piece_of_the_file_may_end_inside_any_quoted_text(tmp_path_factory, notes, last):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    rows = [("id", "note"), *(("p", note) for note in notes)]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(row if last else row[::-1] for row in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("wearaudit.tables._delimited.MAX_LINE", 40)
        assert Table(path).read(text=["note"])["note"].to_list() == notes
