"""Workbooks, JSON, Parquet, and the formats that are refused by name."""

import gzip
import io
import json
import pickle
from datetime import date, time, timedelta
from math import nan
from pathlib import Path

import polars as pl
import pytest
import xlwt
from numpy.testing import assert_array_equal

from samplebook.analyses.errors import InputError
from samplebook.reading import NotNumeric, read


def test_workbook_with_titles_dates_errors_and_a_total(opened, xlsx):
    values = [1.23456789012345e-12, "#DIV/0!", " 1,200.5 ", 0.1 + 0.2]
    rows = [[None, date(2020, 1, day), value] for day, value in enumerate(values, 1)]
    top = [[], ["A title"], [], [None, "day", "x"], [None, None, "(mm)"]]
    table = opened(xlsx({"One": [*top, *rows, [None, "Total", 1200.8]]}), name="mislabelled.csv")
    assert_array_equal(table.numbers("x").values, [1.23456789012345e-12, nan, 1200.5, 0.1 + 0.2])
    assert (table.names, table.numbers("x").units) == (("day", "x"), "mm")
    assert "rows 6 to 9" in table.account[0]


def test_workbook_names_the_row_of_an_odd_cell(opened, xlsx):
    with pytest.raises(InputError, match="Row 4 has 'oops'"):
        opened(xlsx({"One": [[], ["x"], [1], ["oops"], [2]]})).numbers("x")


def test_sheet_is_chosen_by_name_position_column_or_content(opened, xlsx):
    book = xlsx(
        {
            "Notes": [["About"], ["Some words"]],
            "Empty": [],
            "A": [["x", "y"], [1, 2], [3, 5]],
            "B": [["x", "z"], [4, 6], [7, 9]],
        }
    )
    assert opened(book).names == ("x", "y")
    for options in ({"sheet": "b"}, {"sheet": 4}, {"wanted": ["Z"]}):
        assert opened(book, **options).names == ("x", "z")
    with pytest.raises(InputError, match="--sheet: A, B"):
        opened(book, wanted=["x"])
    with pytest.raises(InputError, match="no sheet 'C'"):
        opened(book, sheet="C")


def test_ods(opened, ods):
    assert_array_equal(opened(ods(2.5, rows=3, columns=1)).numbers("x").values, [2.5] * 3)


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#FIELD!", "#DIV/0!"])
def test_error_cells_are_missing_even_in_a_single_column(opened, xlsx, error):
    table = opened(xlsx({"One": [["x"], [error], [1.5], [None], [2], [error]]}))
    assert_array_equal(table.numbers("x").values, [nan, 1.5, nan, 2, nan])


@pytest.mark.parametrize(("first", "second"), [("low", "high"), (2020, 2021)])
def test_a_merged_label_covers_its_rows(opened, xlsx, first, second):
    rows = [["g", "x", "mean"], [first, 1, 3], [None, 2], [None, 6], [second, 4, 4.5], [None, 5]]
    table = opened(xlsx({"One": rows}, merged=["A2:A4", "A5:A6", "C2:C4", "C5:C6"]))
    assert table.labels("g").levels == (str(first), str(second))
    assert_array_equal(table.labels("g").codes, [0, 0, 0, 1, 1])
    assert_array_equal(table.numbers("mean").values, [3, nan, nan, 4.5, nan])


@pytest.mark.parametrize(
    ("cells", "values", "units"),
    [
        ([timedelta(hours=37.5), timedelta(minutes=45)], [37.5, 0.75], "h"),
        ([timedelta(seconds=83.5), timedelta(hours=25)], [83.5, 90_000], "s"),
        ([time(0, 1, 23), time(0, 59, 1)], [83, 3541], "s"),
    ],
)
def test_workbook_durations(opened, xlsx, cells, values, units):
    found = opened(xlsx({"One": [["x"], *([cell] for cell in cells)]})).numbers("x")
    assert (list(found.values), found.units) == (values, units)


def test_hidden_rows_are_read_and_told(opened, xlsx):
    rows = [["x"], [1], [5], [2], [7]]
    book = xlsx({"A": rows, "B": rows}, hidden=[("B", 3), ("B", 4)])
    assert opened(book, sheet="A").notices == ()
    table = opened(book, sheet="B")
    assert_array_equal(table.numbers("x").values, [1, 5, 2, 7])
    [notice] = table.notices
    assert "2 rows that the sheet hides" in notice


def test_ods_with_merged_and_filtered_rows(opened, ods):
    number = '<table:table-cell office:value-type="float" office:value="{}"{}/>'.format
    merged = number(7, ' table:number-rows-spanned="2"')
    extra = f"<table:table-row>{merged}{number(3, '')}</table:table-row>"
    extra += '<table:table-row table:visibility="filter"><table:covered-table-cell/>'
    extra += f"{number(4, '')}</table:table-row>"
    table = opened(ods(2.5, rows=2, columns=2, extra=extra), header=1)
    assert_array_equal(table.numbers("x").values, [2.5, 2.5, 7, 7])
    assert "1 row that the sheet hides" in table.notices[0]


def test_a_stray_cell_far_from_the_table_is_refused(opened, xlsx):
    stray = '<row r="1000000"><c r="S1000000"><v>2</v></c></row>'
    with pytest.raises(InputError, match=r"row 1,000,000 and column 19.*stray"):
        opened(xlsx({"One": [["x"], [1], [2], [3], [4], [5]]}, stray))


@pytest.mark.parametrize("file", ["period", "decimal256", "offset"])
def test_parquet_with_a_column_that_polars_cannot_read(file, capfd):
    """pyarrow wrote these: x, and beside it pandas' months, decimal256(50, 2) or +05:30 times."""
    table = read(Path(__file__).with_name("files") / f"{file}.parquet")
    assert_array_equal(table.numbers("x").values, [1.5, 2.5, 4])
    assert table.numeric_columns() == ["x"]
    assert capfd.readouterr().err == ""


RECORDS = [{"g": "a", "x": 1}, {"g": "b", "x": None}, {"g": "c", "x": 2.5}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        f"```json\n// Saved in May\n{json.dumps(RECORDS, indent=1)}\n```\n",
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps({"meta": {"count": 3, "tags": ["a"]}, "result": {"rows": RECORDS}}),
        json.dumps([{"page": 1}, RECORDS]),
        json.dumps({"g": ["a", "b", "c"], "x": [1, nan, 2.5]}),
        json.dumps({"x": {"0": 1, "1": None, "2": 2.5}}),
        json.dumps({"a": {"x": 1}, "b": {}, "c": {"x": "2.5"}}).replace("{}", '{"y": 0}'),
        json.dumps({"columns": ["g", "x"], "data": [["a", 1], ["b", None], ["c", 2.5]]}),
        json.dumps([["g", "x"], ["a", 1], ["b", None], ["c", 2.5]]),
    ],
)
def test_json_shapes(opened, text):
    assert_array_equal(opened(text).numbers("x").values, [1, nan, 2.5])


def test_json_list_and_nested_fields(opened):
    assert_array_equal(opened("[1, 2.5]").numbers("value").values, [1, 2.5])
    assert_array_equal(opened('[{"a": {"b": 1}}, {"a": {"b": 3}}]').numbers("a.b").values, [1, 3])


def test_json_decimals_after_many_whole_numbers(opened):
    values = [*range(500), 0.5]
    assert_array_equal(opened(json.dumps([{"x": x} for x in values])).numbers("x").values, values)


def test_parquet(opened):
    data = io.BytesIO()
    columns = {"x": [1.5, None], "n": [1, 2**60 + 1], "ok": [True, False], "list": [[1], [2]]}
    columns["wait"] = [timedelta(seconds=1.5), timedelta(hours=1)]
    pl.DataFrame(columns).write_parquet(data)
    table = opened(data.getvalue())
    assert_array_equal(table.numbers("x").values, [1.5, nan])
    assert (list(table.numbers("wait").values), table.numbers("wait").units) == ([1.5, 3600], "s")
    assert table.labels("ok").levels == ("true", "false")
    with pytest.raises(NotNumeric):
        table.numbers("ok")
    with pytest.raises(InputError, match=r"Row 2 .* more digits"):
        table.numbers("n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"<stata_dta><header>", "Stata file, but is damaged"),
        (b"$FL2@(#) SPSS", "SPSS file, but is damaged"),
        (gzip.compress(gzip.compress(b"x\n1\n")), "nested archive"),
        (gzip.compress(b"x\n1\n")[:-9], "damaged"),
        (b"RDX3\nX\nbroken", "R data file cannot be read"),
        (pickle.dumps([1]), "pickle"),
        (b"%PDF-1.7", "PDF"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"PK\x03\x04broken", "damaged"),
        (b"\xd0\xcf\x11\xe0broken", "damaged"),
        (b"PAR1\x15broken", "damaged"),
        (b'[{"x": 1},\n{"x": ]', "Line 2 is not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (bytes(range(256)) * 9, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(opened, content, message):
    with pytest.raises(InputError, match=message):
        opened(content)


def test_an_old_excel_workbook(opened):
    book, stream = xlwt.Workbook(), io.BytesIO()
    book.add_sheet("About").write(0, 0, "Trial 7")
    sheet = book.add_sheet("Results")
    for row, cells in enumerate([["Weights"], [], ["g", "x"], ["a", 1.5], ["b", "n/a"], ["c", 30]]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    sheet.row(3).hidden = True
    book.save(stream)
    table = opened(stream.getvalue(), "old.xls", wanted=["x"])
    assert_array_equal(table.numbers("x").values, [1.5, float("nan"), 30])
    assert "1 row that the sheet hides" in table.notices[0]
