"""Each kind of text file, and the table that is in it."""

import io
import sys
from math import nan

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from samplebook.analyses.errors import InputError
from samplebook.reading import read
from samplebook.studies.files import FileFrame

X = [1.5, 2.25, 30]
KINDS = {
    "named sums": "g,h,x\nN,a,1.5\nN,b,2.25\nN Total,,3.75\nS,c,30\nS Total,,30\nTotal,,33.75\n",
    "summaries in words": "g,x\na,1.5\nb,2.25\nc,30\nClass average,11.25\nHighest,30\nLowest,1.5\n",
    "an unlabelled mean": "g,x\na,1.5\nb,2.25\nc,30\n\n,11.25\n",
    "a name that mentions a summary": "g,x\na,1.5\nb,2.25\nMean Streets,30\n",
    "a split note": "year,x\n2001,1.5\n2002,2.25\n2003,30\nSource: ONS, 2020\n",
    "a total at the top": "g,x\nAll sites,33.75\na,1.5\nb,2.25\nc,30\n",
    "a name that starts like a total": "g,x\nAll Saints,1.5\nb,2.25\nc,30\n",
    "semicolons": "g;x\na;1,5\nb;2,25\nc;30\n",
    "tabs": "g\tx\nNew York\t1.5\nb, c\t2.25\nd\t30\n",
    "bars": "g|x\na|1.5\nb|2.25\nc|30\n",
    "spaces": "g x\na 1.5\nb   2.25\nc\t30\n",
    "spaces and decimal commas": "y x\n1,1 1,5\n2,2 2,25\n3,3 30\n",
    "aligned names with spaces": "city      x\nNew York  1.5\nOslo      2.25\nRome      30\n",
    "aligned header with spaces": "my name     x\nLee       1.5\nKim      2.25\nLi         30\n",
    "aligned blank cell": " a    b     x\n 1    2   1.5\n 3       2.25\n 4    5    30\n",
    "markdown": "| g | x |\n|---|--:|\n| a | 1.5 |\n| b | 2.25 |\n| c | 30 |\n",
    "psql": " g | x\n---+-----\n a | 1.5\n b | 2.25\n c | 30\n(3 rows)\n",
    "fenced": "```csv\ng,x\na,1.5\nb,2.25\nc,30\n```\n",
    "sep line": "sep=;\ng;x\na;1.5\nb;2.25\nc;30\n",
    "old Mac": "g,x\ra,1.5\rb,2.25\rc,30\r",
    "doubled returns": "g,x\r\r\na,1.5\r\r\nb,2.25\r\r\nc,30\r\r\n",
    "space after comma": 'g, x\n"a, b", 1.5\nb, 2.25\nc, 30\n',
    "quoted decimal commas": 'g,x\na,"1,5"\nb,"2,25"\nc,30\n',
    "quoted newline": 'g,x\n"a\n9,9",1.5\nb,2.25\nc,30\n',
    "stray quote": 'g,x\n5" nail,1.5\nb,2.25\n6" nail,30\n',
    "semicolons in text": "g,x\na;b;c,1.5\nd;e;f,2.25\ng;h;i,30\n",
    "prose in cells": "g,x\nabout 3 a day,1.5\nabout 4 a day,2.25\nabout 5 a day,30\n",
    "dates with spaces": "when,x\n1 Jan 2020,1.5\n2 Jan 2020,2.25\n3 Jan 2020,30\n",
    "one column of decimal commas": "x\n1,5\n2,25\n30,0\n",
    "title": "Results for 2020, by site\n\ng,x\na,1.5\nb,2.25\nc,30\n",
    "title over one column": "Results of trial 7\nx\n1.5\n2.25\n30\n",
    "settings": "Site,12\nRows,3\n\ng,x\na,1.5\nb,2.25\nc,30\n",
    "settings over a wide table": "Site,12\nRows,3\ng,y,x\na,1,1.5\nb,5,2.25\nc,2,30\n",
    "comments": "# 1,2\n# made, today\ng,x\na,1.5\n# pause\nb,2.25\nc,30\n",
    "commented header": "# y x\n1 1.5\n5 2.25\n2 30\n",
    "group names": ",Before,,After\ng,w,y,x\na,1,2,1.5\nb,3,1,2.25\nc,2,2,30\n",
    "two full headings": "Details,Values\ng,x\na,1.5\nb,2.25\nc,30\n",
    "descriptions": "i,y,x\nIdentifier,Age at entry,Body mass\np,1,1.5\nq,4,2.25\nr,2,30\n",
    "no units": "y,x\n-,-\n1,1.5\n4,2.25\n2,30\n",
    "index name": "Price,y,x\nDate,,\n2020-01-01,1,1.5\n2020-01-02,1,2.25\n2020-01-03,2,30\n",
    "flags": "a,b\tx\nc,d\t1.5 p\nc,e\t2.25 b\nc,f\t30 \n",
    "an address": "Acme Labs,High Street\nSpringfield,62704\ng,x\na,1.5\nb,2.25\nc,30\n",
    "a street and a postcode": "Us,Lab\n12,High St\nYork,62704\n\nx,g\n1.5,a\n2.25,b\n30,c\n",
    "a postcode over one column": "Dept of Statistics\nPittsburgh\n15213\n\nx\n1.5\n2.25\n30\n",
    "an address over spaces": "Ask Jo\nPittsburgh PA\nUSA 15213\n\ng x\na 1.5\nb 2.25\nc 30\n",
    "total on the right": "x,g\n1.5,a\n2.25,b\n30,c\n33.75,Total\n",
    "total as a remark": "x,note\n1.5,\n2.25,total\n30,\n",
    "blank columns": ",,g,x,\n,,a,1.5,\n,,b,2.25,\n,,c,30,\n,,,,\n",
    "short rows": "x,y,z\n1.5,2,3\n2.25\n30,1\n",
    "trailing separators": "g,x\na,1.5,\nb,2.25,\nc,30,\n",
    "remark after a row": "g,x\na,1.5\nb,2.25,checked\nc,30\n",
    "repeated header": "g,x\na,1.5\nb,2.25\n\ng,x\nc,30\n",
    "row names": '"x" "y"\n"1" 1.5 7\n"2" 2.25 8\n"3" 30 9\n',
    "row names with commas": '"x","y"\n"Fiat 128",1.5,7\n"b",2.25,8\n"c",30,9\n',
    "printed data frame": "      x  y\n0  1.50  7\n1  2.25  8\n2 30.00  9\n",
    "total": "g,x\na,1.5\nb,2.25\nc,30\nTotal,33.75\n",
    "total first": "g,x\nTotal,33.75\na,1.5\nb,2.25\nc,30\n",
    "subtotals": "g,x\na,1.5\nb,2.25\nSubtotal,3.75\nc,30\nSubtotal,30\nGrand Total,33.75\n",
    "summaries": "g,x\na,1.5\nb,2.25\nc,30\n\nMean,11.25\nSD,16.24\nMax,30\n",
    "summary among numbers": "y,x\n7,1.5\n9,2.25\n8,30\nAverage,11.25\n",
    "a pupil named Max": "g,x\nAnn,1.5\nBo,2.25\nMax,30\n",
    "a grade named Average": "g,x\nPoor,1.5\nGood,2.25\nAverage,30\n",
    "footer": "g,x\na,1.5\nb,2.25\nc,30\nSource: a survey,\n",
    "footer under one column": "x\n1.5\n2.25\n30\n\nCollected in May\n",
    "footer with a date": "g,x\na,1.5\nb,2.25\nc,30\n\nExported:,2020-01-01\n",
}


@pytest.mark.parametrize("kind", KINDS)
def test_table_is_found(opened, kind):
    assert_array_equal(opened(KINDS[kind]).numbers("x").values, X)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1.5\n2.25\n30", X),
        ("1.5 2.25 30\n", X),
        ("1.5, 2.25, 30", X),
        ("1,5; 2,25; 30", X),
        ("1,5 2,25 30", X),
        ("1,5\n2,25\n30\n4,05\n", [*X, 4.05]),
        ("120,130,140,150", [120, 130, 140, 150]),
        ("[1] 1.5 2.25\n[3] 30\n", X),
        ("5 1 9\n2 8 3\n7\n", [5, 1, 9, 2, 8, 3, 7]),
        ("1, 2, 3,\n4, 5, 6,\n7, 8\n", [1, 2, 3, 4, 5, 6, 7, 8]),
        ("5 1\n2 8 3\n7 4 6 9\n", [5, 1, 2, 8, 3, 7, 4, 6, 9]),
        (
            "120 130 140 125\n150 110 135 115\n160 100\n",
            [120, 130, 140, 125, 150, 110, 135, 115, 160, 100],
        ),
        ("NA\n1\n2\n", [nan, 1, 2]),
        (",".join(map(str, range(30_000))), range(30_000)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bare_list(opened, text, values):
    table = opened(text)
    assert table.names == ("value",)
    assert_array_equal(table.numbers("value").values, values)


def test_rectangle_without_header_is_columns_unless_told(opened):
    text = "5 1.5\n2 8\n7 4\n"
    assert opened(text).names == ("column 1", "column 2")
    assert_array_equal(opened(text, layout="list").numbers(1).values, [5, 1.5, 2, 8, 7, 4])


def test_unlike_columns_with_a_gap_are_not_a_list(opened):
    assert_array_equal(opened("2001,1.5\n2002,2.5\n2003,\n").numbers(2).values, [1.5, 2.5, nan])


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("land,2015,2016\nA,1.5,2\nB,3,4\n", ("land", "2015", "2016")),
        ("Updated,today\n\nland,2015\nA,1.5\nB,3\n", ("land", "2015")),
        ("x,2015,007\n1,2,3\n4,5,6\n", ("x", "2015", "007")),
        (",0,1\n0,5,6\n1,7,9\n", ("column 1", "0", "1")),
        ("5 mg,10 mg\n1,2\n3,4\n", ("5 mg", "10 mg")),
        ("x,x,y\n1,2,3\n4,5,6\n", ("x (column 1)", "x (column 2)", "y")),
        ("#,% fat\n1,20\n2,25\n", ("#", "% fat")),
        ('" body\nmass ",y\n1,2\n3,4\n', ("body mass", "y")),
        ("sex,smoker\nf,yes\nm,no\nf,no\n", ("sex", "smoker")),
        ("g,unknown\na,1\nb,2\n", ("g", "unknown")),
        ("yes\nno\nyes\n", ("value",)),
    ],
)
def test_names(opened, text, names):
    assert opened(text).names == names


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("g,x\na,NA\nb,1\nc,2\n", [nan, 1, 2]),
        ("g,x\na,\nb,1\nc,\n", [nan, 1, nan]),
        ('x\n1\n""\n2\n', [1, nan, 2]),
        ("x\n\n1\n\n2\n4\n  \n\n3\n\n\nSource: us\n", [1, nan, 2, 4, nan, nan, 3]),
        ("x\n1\n\n2\n  \n3\n", [1, nan, 2, nan, 3]),
        ("x\n\n1\n\n2\n\n4\n\n3\n", [1, 2, 4, 3]),
        ("x\n1\n#SPILL!\n#WERT!\n2\n", [1, nan, nan, 2]),
        ("x\n1\n#DIV/0!\n---\n2\n#N/A\n", [1, nan, nan, 2, nan]),
    ],
)
def test_missing_rows_are_kept(opened, text, values):
    assert_array_equal(opened(text).numbers("x").values, values)


@pytest.mark.parametrize("row", [",kg", "name,(kg)", ",[kg]", "-,in kg"])
def test_units_row(opened, row):
    table = opened(f"g,x\n{row}\na,1\nb,2\n")
    assert (table.numbers("x").units, list(table.numbers("x").values)) == ("kg", [1, 2])
    assert "Line 2 was left out: units." in table.account


@pytest.mark.parametrize(
    "prose",
    [
        "Data from Jo Smith\nDepartment of Statistics\nPittsburgh, PA 15213\n",
        "Please write to us at\n12 High Street\nSpringfield IL 62704\n",
        "Jo Smith, Statistics, CMU\nPittsburgh, PA, 15213\n",
        "Institut für Physik\nHauptstraße 5\n69117 Heidelberg\n",
        "Supplied by Jo\nSpringfield\n62704\n",
    ],
)
@pytest.mark.parametrize("separator", [" ", "   ", ",", "\t"])
@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("header", [True, False])
def test_an_address_above_the_table(opened, prose, separator, width, header):
    values = np.arange(6 * width).reshape(6, width) * 7 % 11 + 0.25
    rows = [["a", "b", "c"][:width], *values] if header else values
    table = opened(prose + "\n" + "".join(separator.join(map(str, row)) + "\n" for row in rows))
    assert_array_equal(np.column_stack([table.numbers(n).values for n in table.names]), values)
    assert table.names[0] in (["a"] if header else ["value", "column 1"])


@pytest.mark.parametrize(
    ("names", "units"),
    [
        ("x-axis,1,2", "second,Volt,Volt"),
        ("x-axis,1", "second,Volt"),
        ("Time,1,2,3", "(ms),(mV),(mV),(mV)"),
        ("Source,CH1,CH2", "Second,Volt,Volt"),
        ("depth,10,20", "fathom,lux,lux"),
    ],
)
def test_names_over_units(opened, names, units):
    names, rest = names.split(","), ",0.52" * units.count(",")
    table = opened(f"{','.join(names)}\n{units}\n0.001{rest}\n0.002{rest}\n0.003{rest}\n")
    assert table.names == tuple(names)
    assert [table.numbers(n).units for n in names] == [u.strip("()") for u in units.split(",")]
    assert_array_equal(table.numbers(names[0]).values, [0.001, 0.002, 0.003])


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize(
    "between", ["\nYearly\n", "\nBy year, 2020 to 2022\n\n", "Annual totals\n", "\nTable 2\nSums\n"]
)
def test_only_the_first_of_two_tables_is_read(opened, between, separator):
    first, second = "period,x\nJan,1.5\nFeb,2.25\nMar,30\n", "period,x\n2020,400\n2021,500\n"
    table = opened(between.join(part.replace(",", separator) for part in (first, second)))
    assert_array_equal(table.numbers("x").values, X)
    [notice] = table.notices
    assert f"Another table starts at line {6 if between[0].isspace() else 5}" in notice


@pytest.mark.parametrize("header", ["month,x", "year,x"])
def test_a_longer_second_table_does_not_displace_the_first(opened, header):
    years = "".join(f"{year},400\n" for year in range(2010, 2020))
    table = opened(f"month,x\nJan,1.5\nFeb,2.25\nMar,30\n\nYearly\n{header}\n{years}")
    assert_array_equal(table.numbers("x").values, X)
    assert "starts at line 6" in table.notices[0]


@pytest.mark.parametrize(
    "prose",
    [
        "Contact the author at\nUniversity Park PA 16802\n",
        "These data came from\nthe Department of Biology\n100 Main Springfield 62704\n",
        "Acme Ltd\n12 High Street London\nSW1A 1AA\n\n",
    ],
)
def test_prose_with_a_word_for_each_column_is_no_header(opened, prose):
    table = opened(f"{prose}12 15 11 19\n14 18 17 12\n10 11 12 13\n")
    assert table.names[-1] == "column 4"
    assert_array_equal(table.numbers(4).values, [19, 12, 13])


def test_pages_under_the_same_title_are_one_table(opened):
    table = opened("Sales\ng,x\na,1.5\nb,2.25\n\nSales\ng,x\nc,30\n")
    assert_array_equal(table.numbers("x").values, X)


def test_unlabelled_sum_is_left_out(opened):
    values = [3, 1, 4, 1, 5, 9, 2, 6, 5]
    text = "x\n" + "".join(f"{value}\n" for value in [*values, 36])
    assert_array_equal(opened(text).numbers("x").values, values)
    assert opened(text, lines="2-end").numbers("x").values[-1] == 36


def test_account_gives_lines_and_quotes_nothing(opened):
    table = opened("Secret title\n\nsecret,x\nann,1\n\nbo,2\ncy,4\nTotal,7\n\nSource: secret\n")
    assert table.account == (
        "The file was read as comma-separated text, with 3 rows of data (lines 4 to 7).",
        "Line 1 was left out: titles or comments above the table.",
        "Line 5 was left out: blank.",
        "Line 8 was left out: totals or other summaries.",
        "Line 10 was left out: notes below the table.",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g,x\na,about 9\nb,1\nc,2\n", "Line 2 has 'about 9'"),
        ("g,x\na,absent\nb,1\nc,2\n", "Line 2 has 'absent'"),
        ("x\n<0.1\n1\n2\n", "Line 2 has '<0.1'"),
        ("x\nabsent\n1\n2\n", "Line 2 has 'absent'"),
        ("x\n1\n2\nl2.0\n", "Line 4 has 'l2.0'"),
        ("x\n1\n2\nabsent\n", "Line 4 has 'absent'"),
        ("y,x\n1,?5\n2,1\n3,2\n", "Line 2 has '\\?5'"),
        ('g,x\n"a\nb",1\nc,oops\nd,2\ne,3\n', "Line 4 has 'oops'"),
        ("g,x\na,1\nb,2\nc,3\n\nh,y\nd,7\n", "Line 6 has 'y'.*lines"),
        ("g,x\na,1\nb,1,500\nc,3\n", "Line 3 has more cells"),
        ("g,x\na,1,5\nb,2,5\nc,3,5\n", "Line 2 has more cells"),
        ("w y x\n1 2 3\n4 5\n6 7 8\n", "Line 3 has fewer"),
        ("1,5\n2,7\n3,9\n", "separator:none"),
        ("x\n1,234\n2,345\n", "Line 2 has '1,234'.*decimal:comma.*decimal:point"),
        ('x,g\n1,a\n2,"b\n3,c\n4,d\n', "Line 3 opens a quotation"),
        ('x,g\n1,"a\n2,b\n3,"c\n4,d\n', "Line 2 opens a quotation"),
        ("", "empty"),
        ("\n\n", "no data"),
        ("g,x\n", "no rows"),
    ],
)
def test_doubt_is_refused(opened, text, message):
    with pytest.raises(InputError, match=message):
        opened(text, wanted=["x"]).numbers("x")


def test_options_settle_the_layout(opened):
    text = "1,2\n3,4\n5,6\n7,8\n"
    table = opened(text, separator="comma", header=1, lines="3-3")
    assert (table.names, list(table.numbers("2").values)) == (("1", "2"), [6])
    assert opened(text, decimal="comma").numbers(1).values[0] == 1.2
    assert opened("a\nb\nc\n", header="none").labels(1).levels == ("a", "b", "c")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *[("Größe", code) for code in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")],
        *[("Größe", code) for code in ("utf-16-be", "utf-32")],
        *[(name, "cp1252") for name in ("temp °C", "Température", "Año", "Price (£)", "µg/m²")],
        *[(name, "cp1250") for name in ("Długość", "Výška")],
        *[(name, "cp1251") for name in ("вес тела", "Рост")],
        ("体重と身長", "cp932"),
        ("身高和年龄", "gb18030"),
    ],
)
@pytest.mark.parametrize("rows", [2, 5000])
def test_encodings(opened, name, encoding, rows):
    text = f"g;{name}\r\n" + "".join(f"a;{i}\r\n" for i in range(rows))
    assert opened(text.encode(encoding)).names == ("g", name)


def test_the_first_accent_may_come_late(opened):
    text = "g,x\n" + "plain,1\n" * 600_000 + "Müller,2\n"
    assert opened(text.encode("cp1252")).labels("g").levels == ("plain", "Müller")


def test_encoding_option(opened):
    assert opened("몸무게\n1\n2\n".encode("cp949"), encoding="cp949").names == ("몸무게",)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1 2 4")))
    table = read("-")
    assert (table.file, table.inputs) == ("standard input", ())
    assert_array_equal(table.numbers(1).values, [1, 2, 4])


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("a,0.125", 0.125),
        ("a,NA", nan),
        ("a", nan),
        ('"a\nb"," 1,000.5"', 1000.5),
        ('5" nail,7', 7),
        ("\ng,x\n# note\na,7", 7),
    ],
)
def test_late_surprise_in_a_large_file(opened, line, value):
    rows = "".join(f"a,{i}\n" for i in range(80_000))
    total = np.nansum([*range(80_000), value, 5])
    table = opened(f"Title\ng,x\n{rows}{line}\nb,5\nTotal,{total}\n")
    assert_array_equal(table.numbers("x").values, [*range(80_000), value, 5])


@pytest.mark.parametrize("cell", ["oops", "inf", str(2**60 + 1)])
def test_late_fault_in_a_large_file_names_its_line(opened, cell):
    rows = "".join(f"a,{i}\n" for i in range(80_000))
    with pytest.raises(InputError, match=f"Line 80005 has '{cell}'"):
        opened(f'g,x\n{rows}\n"a\nb",1\na,{cell}\na,2\n').numbers("x")


@pytest.mark.parametrize("names", [("007", "2015"), ("10", "50")])
def test_numbers_as_names_over_fractions(opened, names):
    table = opened(f"subject,{','.join(names)}\na,0.5,1.5\nb,0.7,2.25\nc,0.1,30.0\n")
    assert table.names == ("subject", *names)
    assert_array_equal(table.numbers(3).values, X)


def test_three_digits_after_a_point_among_semicolons_are_ambiguous(opened):
    text = "sales;site\n1.234;a\n12.500;b\n"
    with pytest.raises(InputError, match="decimal"):
        opened(text).numbers("sales")
    assert_array_equal(opened(text, decimal="comma").numbers("sales").values, [1234, 12500])


@pytest.mark.parametrize("header", ["Name,1,2,3", "subject,10,20,50"])
def test_numbers_as_names_over_whole_numbers(opened, header):
    assert_array_equal(
        opened(f"{header}\na,12,9,14\nb,7,8,3\nc,5,5,6\n").numbers(4).values, [14, 3, 6]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,score\nAnn,absent\nb,1.5\nc,2\nd,4\n", "Line 2 has 'absent'"),
        ("score\nDNF\n1.5\n2\n4\n", "Line 2 has 'DNF'"),
        ("l2.5\n13.1\n11.8\n14.2\n", "Line 1 has 'l2.5'"),
        ("x\n13.1\n11.8\n14.2\n12.2 (estimated by eye, as the scale was broken)\n", "Line 5 has"),
        ("Weights\n- 12.5\n- 13.1\n- 11.8\n", "bullet"),
        ("1,200, 1,350, 980, 2,100\n", "within and between"),
        ("Monthly income\n1 200\n1 350\n2 100\n", "one number or several"),
        ("Scores: 12, 13, 11, 14\n15, 16, 12, 18\n", "before a list"),
        ("x <- c(12.5, 13, 11, 14)\n", "before a list"),
        ("0\n12.5\n13.1\n11.8\n14.2\n12.9\n", "header:1"),
    ],
)
def test_a_doubtful_file_is_refused_with_no_column_named(opened, text, message):
    def read_all():
        table = opened(text)
        return [table.numbers(name) for name in table.numeric_columns()]

    with pytest.raises(InputError, match=message):
        read_all()


def test_measurements_named_like_identifiers_are_reported(opened):
    table = opened(
        "lines of code,cost per year,Cd,zip code\n12,1200,3,10115\n8,1900,9,20095\n9,1500,4,80331\n"
    )
    assert FileFrame(table).numeric_columns() == ["lines of code", "cost per year", "Cd"]
