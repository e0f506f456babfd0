import datetime as dt
import gzip
import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from wearaudit.errors import InputError
from wearaudit.tables import (
    BadCellError,
    DamagedTableError,
    Table,
    _cells,
    _delimited,
    _table,
    find_column,
    identifier_reason,
    read_table,
)

TEXT = (
    "id,date,steps,pulse,town\n007,2024-03-01,12345,61.5,Köln\n"
    "NA,2024-03-14,345,,Mâcon\n9,2024-03-02,2345,70.25,Bern\n"
)
ROWS = [
    ("007", dt.date(2024, 3, 1), 12345.0, 61.5, "Köln"),
    ("NA", dt.date(2024, 3, 14), 345.0, None, "Mâcon"),
    ("9", dt.date(2024, 3, 2), 2345.0, 70.25, "Bern"),
]
GERMAN = (
    "Bericht, Stand März\n\nID;Date;Steps;Pulse;Town\n007;01.03.2024;12.345;61,5;Köln\n"
    "NA;14.03.2024;345;;Mâcon\n9;02.03.2024;2.345;70,25;Bern\n"
)
HEADER, BODY = TEXT.split("\n", 1)
SAVED = {
    "plain": TEXT.encode(),
    "byte order mark": TEXT.encode("utf-8-sig"),
    "utf-16 with tabs": TEXT.replace(",", "\t").encode("utf-16"),
    "windows-1252": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old mac": TEXT.replace("\n", "\r").encode(),
    "mixed line ends": TEXT.replace("\n", "\r\n", 2).encode(),
    "pipes": TEXT.replace(",", "|").encode(),
    "spaces": TEXT.replace(",", ", ").encode(),
    "german excel": GERMAN.encode("cp1252"),
    "separator line": ("sep=;\n" + TEXT.replace(",", ";")).encode(),
    "title and total": f"Report,,,,\n,,,,\n{TEXT},,,,\nTotal,,15035,131.75,\n".encode(),
    "groups and units": f"Who,,What,,\n{HEADER}\n,,count,bpm,\n{BODY}".encode(),
    "row index": "".join(
        f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(TEXT.splitlines())
    ).encode(),
    "trailing separators": (HEADER + "\n" + BODY.replace("\n", ",\n")).encode(),
    "thousands": TEXT.replace("12345", '"12,345"').replace(",2345", ',"2,345"').encode(),
    "all quoted": ('"' + TEXT.replace(",", '";"').replace("\n", '"\n"')[:-1]).encode(),
    "gzipped": gzip.compress(TEXT.encode()),
}


def rows_of(source, **options):
    table = Table(source, **options)
    frame = table.read(text=["id", "town"], dates=["date"], numbers=["steps", "pulse"])
    return frame.select("id", "date", "steps", "pulse", "town").rows()


@pytest.fixture
def saved(tmp_path):
    def save(data, name="table [1].csv"):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_rows(saved, way):
    assert rows_of(saved(SAVED[way])) == ROWS


def test_a_workbook_is_read_below_its_title_with_every_digit(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Cover").write("A1", "Exported in March")
        sheet = book.add_worksheet()
        sheet.write("B2", "Report")
        sheet.write_row("B4", [*HEADER.split(","), "score"])
        for place, row in enumerate(ROWS):
            sheet.write_row(4 + place, 1, [9 if row[0] == "9" else row[0], *row[1:], 1.234567890123e-12])
    assert rows_of(tmp_path / "book.xlsx") == ROWS
    assert read_table(tmp_path / "book.xlsx")["score"][0] == 1.234567890123e-12


def test_parquet_and_frames_give_the_same_rows(tmp_path):
    frame = pl.DataFrame(ROWS, schema=HEADER.split(","), orient="row")
    frame.write_parquet(tmp_path / "table.parquet")
    mixed = pd.DataFrame(ROWS, columns=frame.columns).assign(id=["007", "NA", 9]).set_index("id")
    for source in (frame, frame.lazy(), mixed, tmp_path / "table.parquet"):
        assert rows_of(source) == ROWS


def test_undeclared_columns_take_the_type_that_fits_all_their_values(saved):
    frame = read_table(saved("code,n,x,ok,group\n01,1,0.5,TRUE,a\n2,2,NA,false,NA\n3,3,1e-3,true,None\n"))
    assert frame.rows() == [
        ("01", 1, 0.5, True, "a"),
        ("2", 2, None, False, None),
        ("3", 3, 0.001, True, "None"),
    ]


def test_the_result_does_not_depend_on_where_batches_end(saved, monkeypatch):
    lines = [f'p;0{1 + i % 9}/02/2024;1.{100 + i};"two\nlines"' for i in range(40)]
    path = saved("\n".join(["id;date;steps;note", *lines, "p;13/02/2024;0,5;x"]))
    kinds = {"text": ["note"], "dates": ["date"], "numbers": ["steps"]}
    whole = Table(path).read(**kinds)
    monkeypatch.setattr(_cells, "BATCH_CELLS", 25)
    batches = list(Table(path).batches(**kinds))
    assert len(batches) > 5
    assert pl.concat(batches).equals(whole)
    assert whole.row(0) == ("two\nlines", 1100.0, dt.date(2024, 2, 1))


def test_dates_that_could_be_either_way_are_refused_until_the_order_is_given(saved):
    path = saved("id,date\na,01/02/2024\na,02/02/2024\n")
    with pytest.raises(InputError, match="--date-order day-first or --date-order month-first"):
        Table(path).read(dates=["date"])
    assert Table(path, date_order="day-first").read(dates=["date"])["date"][0] == dt.date(2024, 2, 1)
    assert Table(path, date_order="month-first").read(dates=["date"])["date"][0] == dt.date(2024, 1, 2)


@pytest.mark.parametrize("separator", ";\t")
def test_a_mark_that_could_be_decimal_or_thousands_is_refused_until_it_is_given(saved, separator):
    path = saved("id;dose\na;1.234\nb;12.500\n".replace(";", separator))
    with pytest.raises(InputError, match="--decimal"):
        Table(path).read(numbers=["dose"])
    assert Table(path, decimal=",").read(numbers=["dose"])["dose"].to_list() == [1234, 12500]
    assert Table(path, decimal=".").read(numbers=["dose"])["dose"].to_list() == [1.234, 12.5]
    assert read_table(saved("id;steps\na;1.234\nb;500\n"))["steps"].to_list() == [1234, 500]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (TEXT[:-12], "row 4 has 3 fields"),
        (TEXT.replace("Köln", '"Köln'), "quote is never closed"),
        (TEXT.replace("61.5", "about 61"), "row 2 of column 'pulse' is not a number"),
        (TEXT.replace("03-14", "02-30"), "row 3 of column 'date' is not a date"),
        (
            TEXT.replace("2024-03-01", "13/01/2024").replace("2024-03-14", "01/14/2024"),
            "day first|not a date",
        ),
        (BODY, "no row names all its columns"),
        (gzip.compress(TEXT.encode())[:-20], "cut short"),
        (b"PAR1 and no more", "cut short"),
        (b"PK\x03\x04 and no more", "cut short"),
        ("id," + "x" * 2**21, "longer than the limit"),
        (TEXT + BODY * 50 + "x" * 2**21 + ",,,,\n" + BODY, "longer than the limit"),
        (TEXT.replace("town", "steps").replace("date", "town"), "no column 'date'"),
    ],
    ids=lambda value: value if len(value) < 50 else "",
)
def test_a_broken_table_is_refused_without_showing_its_values(saved, data, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        rows_of(saved(data))
    assert "007" not in str(refusal.value)
    assert "about" not in str(refusal.value)


def test_two_columns_of_one_name_are_refused_only_when_needed(saved):
    table = Table(saved("id,steps,steps\na,1,2\n"))
    assert table.read(text=["id"]).rows() == [("a",)]
    with pytest.raises(InputError, match="two columns named 'steps'"):
        table.read(numbers=["steps"])


def test_short_rows_are_padded_for_a_format_that_has_them(saved):
    table = Table(saved("a;b;c\n1;2\n3;4;5\n"), separator=";", short_rows=True)
    assert table.read(numbers=["a", "c"]).rows() == [(1, None), (3, 5)]


def test_a_workbook_that_spans_too_many_cells_is_refused_before_it_is_loaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "vast.xlsx", "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", '<worksheet><dimension ref="A1:XFD1048576"/></worksheet>')
    with pytest.raises(DamagedTableError, match="limits for a workbook"):
        Table(tmp_path / "vast.xlsx")


def test_a_table_too_large_to_hold_is_refused(saved, monkeypatch):
    monkeypatch.setattr(_cells, "BATCH_CELLS", 25)
    monkeypatch.setattr(_table, "MAX_WHOLE_BYTES", 1000)
    with pytest.raises(InputError, match="read whole"):
        read_table(saved(TEXT + BODY * 50))


def test_a_missing_column_lists_those_that_exist():
    with pytest.raises(InputError, match=r"no column 'label'.*'y', 'p'"):
        find_column(pl.DataFrame({"y": [1], "p": [0]}), "label")


def test_a_name_may_carry_its_usual_unit_in_any_brackets():
    assert find_column(["Steps\uff08count\uff09"], "steps") == "Steps\uff08count\uff09"


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("id\tweight, kg\na\t70,5\nb\t80,5\n", ("a", 70.5)),
        ("id,site\na\tb,x\nc,y\n", ("a\tb", "x")),
        ("id;n;site\na;1;x\nb;2;y\nSource: our lab, 2024\n", ("a", 1, "x")),
        ("id;n;note\n" + 'a;1;"w\nx, y\nz\nz"\n' * 90, ("a", 1, "w\nx, y\nz\nz")),
        ("id;symptoms\n" + "a;fever, cough, headache\n" * 5, ("a", "fever, cough, headache")),
        ("id,symptoms\na,fever; cough\nb,none\n", ("a", "fever; cough")),
    ],
)
def test_marks_within_values_are_not_taken_for_the_separator(saved, text, row):
    assert read_table(saved(text)).row(0) == row


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["ÉÈ", "à", "€"])
def test_text_is_read_as_saved_however_odd_its_letters(saved, word, encoding):
    assert read_table(saved(("#,town\n" + f"p1,{word}\n" * 200).encode(encoding)))["town"][0] == word


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_the_sample_for_the_encoding_may_end_inside_a_character(saved, monkeypatch, encoding, shift):
    monkeypatch.setattr(_delimited, "MAX_LINE", 64)
    text = f"id,town{'s' * shift}\n" + "a,龍龍龍😀龍龍龍\n" * 20
    assert read_table(saved(text.encode(encoding))).row(0) == ("a", "龍龍龍😀龍龍龍")


def test_rows_keep_their_order_and_numbers_when_a_batch_is_split_on_threads(saved, monkeypatch):
    monkeypatch.setattr(_delimited, "MAX_LINE", 64)
    text = "id,n\n" + "".join(f"a,{n}\n" for n in range(200))
    assert read_table(saved(text))["n"].to_list() == list(range(200))
    with pytest.raises(InputError, match="row 203 has 3 fields"):
        read_table(saved(f"{text}A remark\nb,1,2\n"))


def test_a_refusal_counts_empty_lines_among_the_rows(saved):
    with pytest.raises(InputError, match="row 4 of column 'steps'"):
        Table(saved("id,steps\na,1\n\nb,many\n")).read(numbers=["steps"])


def test_identifiers_that_a_spreadsheet_rounded_are_refused(saved):
    table = Table(saved("id,steps\n1.23457E+11,1\n1.23457E+11,2\n"))
    with pytest.raises(InputError, match="rounded"):
        table.read(text={"participant": "id"})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_may_come_late(saved, monkeypatch, encoding):
    monkeypatch.setattr(_delimited, "MAX_LINE", 64)
    table = Table(saved(("id,town\n" + "a,Bern\n" * 300 + "b,Köln\n").encode(encoding)))
    assert table.read(text=["town"])["town"][-1] == "Köln"
    assert table.encoding.replace("_", "-") == encoding


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Łódź", "cp1250"),
        ("mężczyzna", "cp1250"),
        *((word, "cp1250") for word in ("Plzeň", "Děčín", "kuřák", "Čech", "Gdańsk", "Győr", "Petrović")),
        *((word, "cp1254") for word in ("Kadın", "Eskişehir")),  # noqa: RUF001
        ("муж", "cp1251"),
        ("Αθήνα", "cp1253"),
        ("女性", "cp932"),
        ("männlich", "mac_roman"),
        ("Bern", "utf-16-le"),
    ],
)
def test_another_code_page_is_refused_until_it_is_named(saved, word, encoding):
    path = saved(f"id,town\na,{word}\nb,x\n".encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert Table(path, encoding=encoding).read(text=["town"])["town"][0] == word


def test_western_text_is_not_taken_for_another_code_page(saved):
    words = ["informações", "créée", "Þórður", "hääyö", "¿Cómo?", "£20", "m³/h", "Nº 1", "1½", "°C", "Größe"]
    words += ["Genève", "España", "Tromsø", "Forlì", "São Paulo", "cœur", "où", "Næstved", "Reykjavík"]
    assert read_table(saved("\n".join(["word", *words]).encode("cp1252")))["word"].to_list() == words
    with pytest.raises(InputError, match="no encoding 'klingon'"):
        Table(saved(TEXT), encoding="klingon")


SUMMARY, NOTES = "summary rows", "footnotes"
STRAY = "lines with a single field, such as remarks or a cut line"


@pytest.mark.parametrize(
    ("end", "kept", "left_out"),
    [
        ("Mean,35,,\nSD,5,,\nNote: two dropped out,,,\n", [], {SUMMARY: 2, NOTES: 1}),
        ("Total,70,,3\n,,,\n", [], {SUMMARY: 1}),
        ("Sum,70,,3\n", [], {SUMMARY: 1}),
        ("Sum,35,F,1\n", ["Sum"], {}),
        ("Max,35,M,1\nMean,35,,1\n", ["Max"], {SUMMARY: 1}),
        ("Sum,35,,1\nSum,36,,1\n", ["Sum", "Sum"], {}),
        ("c,,,\n", ["c"], {}),
        ("P0", [], {STRAY: 1}),
        ("\ufeffid,age,sex,n\nc,1,F,1\n", ["c"], {"repeated headers": 1}),
    ],
)
@pytest.mark.parametrize("n_cells", [4, 4000])
def test_each_row_is_kept_or_counted_whichever_columns_are_read(
    saved, monkeypatch, n_cells, end, kept, left_out
):
    monkeypatch.setattr(_cells, "BATCH_CELLS", n_cells)
    table = Table(saved(f"id,age,sex,n\na,30,F,1\nb,40,M,2\n{end}"))
    for others in ([], ["age"]):
        assert table.read(text=["id"], numbers=others)["id"].to_list() == ["a", "b", *kept]
        assert table.left_out == left_out


@pytest.mark.parametrize(("last", "n_rows"), [("Sum,1,0.5", 3), ("Sum,1,1.25", 2), ("Max,1,0.75", 3)])
def test_among_numbers_alone_a_sum_must_add_up(saved, last, n_rows):
    assert read_table(saved(f"id,y,score\na,1,0.75\nb,0,0.5\n{last}\n")).height == n_rows


@pytest.mark.parametrize(
    ("cell", "time", "offset"),
    [
        ("2021-10-31 01:30:00.250000+0100 [Europe/London]", dt.datetime(2021, 10, 31, 1, 30, 0, 250_000), 60),
        ("2021-10-31T01:30-03:00[America/Sao_Paulo]", dt.datetime(2021, 10, 31, 1, 30), -180),
        ("1.710324000123E9", dt.datetime(2024, 3, 13, 10, 0, 0, 123_000), 0),
        ("1.710324e+12", dt.datetime(2024, 3, 13, 10), 0),
    ],
)
def test_times_as_java_and_r_write_them(saved, cell, time, offset):
    assert Table(saved(f"id,time\na,{cell}\n")).read(times=["time"]).row(0) == (time, offset)


@pytest.mark.parametrize(
    ("kind", "cells", "cause"),
    [
        ("numbers", "7:05", "h:mm"),
        ("numbers", "5\na,unwell", "missing = "),
        ("numbers", "5\nid,other", "second header"),
        ("times", "2024-01-15 00:00:00 EST", "time zone without an offset"),
        ("times", "2024-01-15 00:00 [Europe/London]", "time zone without an offset"),
        ("times", "1.71032E+09", "rounded"),
        ("dates", "13/01/2024\na,01/14/2024", "two date orders"),
    ],
)
def test_a_cell_that_cannot_be_read_is_told_from_a_damaged_file_with_its_cause(saved, kind, cells, cause):
    with pytest.raises(BadCellError, match=cause):
        Table(saved(f"id,x\na,{cells}\n")).read(**{kind: ["x"]})


def test_a_header_may_be_dates_or_be_given(saved):
    assert Table(saved("participant,2024-01-05,2024-01-06\na,1,2\n")).columns[1] == "2024-01-05"
    table = Table(saved("Serial: 1\n---\n1,2\n3,4\n"), skip_lines=2, header=["a", "b"])
    assert table.read(numbers=["a", "b"]).rows() == [(1, 2), (3, 4)]


@pytest.mark.parametrize("name", ["name_last", "LastName", "pt_first_name", "lname", "surname", "name_given"])
def test_names_are_identifiers_even_where_people_share_them(name):
    assert identifier_reason(pl.Series(name, ["Elstow"] * 6)) == "names"
    assert identifier_reason(pl.Series("site_name", ["Elstow"] * 6)) is None


@pytest.mark.parametrize(
    ("separator", "odd", "value"), [(",", "NA", None), (";", "1.234", 1234), (";", "2,5", 2.5)]
)
def test_many_columns_give_the_same_numbers_as_few(saved, separator, odd, value):
    names = [f"c{place}" for place in range(30)]
    rows = [names, map(str, range(30)), [odd, *["7"] * 29]]
    table = Table(saved("\n".join(map(separator.join, rows))), decimal="," if separator == ";" else None)
    assert table.read(numbers=names).rows() == [tuple(range(30)), (value, *[7] * 29)]
