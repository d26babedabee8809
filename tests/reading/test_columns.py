"""Numbers in each spelling, labels, names and the roles of columns."""

import hashlib
from math import nan
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from samplebook.analyses.errors import InputError
from samplebook.reading import NotNumeric, read
from samplebook.studies.files import FileFrame

EXAMPLES = Path(__file__).parents[2] / "reports" / "data"


def column(*cells):
    return "g\tx\n" + "".join(f"a\t{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values", "units"),
    [
        (["1,234.5", "12"], [1234.5, 12], ""),
        (["1.234,5", "12"], [1234.5, 12], ""),
        (["1\xa0234,5", "1 000 000"], [1234.5, 1e6], ""),
        (["1'234.5", "2’000"], [1234.5, 2000], ""),
        (["12,34,567", "1,234"], [1234567, 1234], ""),
        (["1,500", "987"], [1500, 987], ""),
        (["1,234", "0,5"], [1.234, 0.5], ""),
        (["1.234", "2.345"], [1.234, 2.345], ""),
        (["−1.5", "–2", "(3)", "4-", "+5", "-.5"], [-1.5, -2, -3, -4, 5, -0.5], ""),
        (["1,5E-03", "2e2"], [0.0015, 200], ""),
        (["1.5D+02", "１２"], [150, 12], ""),
        (["$1,234", "-$5", "($6.50)", "7"], [1234, -5, -6.5, 7], "$"),
        (["1,5 €", "2 €"], [1.5, 2], "€"),
        (["0.42%", "-1 %"], [0.42, -1], "%"),
        (["1.5 kg", "2kg", "0"], [1.5, 2, 0], "kg"),
        (["156.12K", "1.1M", "900"], [156120, 1.1e6, 900], ""),
        (["1.5*", "2#", "3[1]", "4 (p)"], [1.5, 2, 3, 4], ""),
        (["500K", "2M", "75K"], [5e5, 2e6, 75e3], ""),
        (["$2B", "$500M"], [2e9, 5e8], "$"),
        (["1.5B", "700M"], [1.5e9, 7e8], ""),
        (["20C", "21C"], [20, 21], "C"),
        (["1:23.5", "58.25", "2:00", "1:02:03.5", "NA"], [83.5, 58.25, 120, 3723.5, nan], "s"),
        (["1:23,5", "0:59,0"], [83.5, 59], "s"),
        (["7:30:00", "36:00:00"], [27_000, 129_600], "s"),
        (["1", "No Data", "NOT AVAILABLE", "no_value", "(not recorded)"], [1, *[nan] * 4], ""),
        (["Unknown", "not applicable", "Missing data", "NoData", "1"], [*[nan] * 4, 1], ""),
        (["1", "n/a", "NaN", ".", "...", "***", "-", "#N/A", ""], [1, *[nan] * 8], ""),
        ([str(2**60), "1" + "0" * 30], [2**60, 1e30], ""),
    ],
)
def test_spellings(opened, cells, values, units):
    found = opened(column(*cells)).numbers("x")
    assert_array_equal(found.values, values)
    assert found.units == units


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["12.5", "13,1", "14.5"], "Line 3 has '13,1'"),
        (["12.5", "13,1", "n/a", "<0.1", "l2.0"], "Line 5 has '<0.1'"),
        (["1,234", "2,345"], "decimal:comma"),
        (["1.234", "2.345", "3.456", "2,5"], "decimal:point"),
        (["1", "10²", "3"], "Line 3 has '10²'.*not a number"),
        (["1", "1,23,4", "3"], "Line 3 has '1,23,4'.*not a number"),
        (["12", "1O", "14"], "Line 3 has '1O'"),
        ([*"12345678", "9X"], "Line 10 has '9X'"),
        (["1", "5-7", "3"], "Line 3 has '5-7'.*not a number"),
        (["1.5 kg", "2.5 kg", "3 kg", "4 kg", "oops", "5 kg"], "Line 6 has 'oops'"),
        ([*"1234512345123451234", "refused", "5"], "Line 21 has 'refused'"),
        (["1:23.5", "fell", "1:30.0"], "Line 3 has 'fell'.*not a duration"),
        (["1 kg", "2 lb", "3 kg"], "Line 3.*are in kg"),
        (["5%", "0.06", "7%"], "Line 3.*are in %"),
        (["1", "-inf", "3"], "Line 3.*infinite"),
        (["1", "1e999", "3"], "Line 3.*infinite"),
        ([str(2**60 + i) for i in range(4)], "Line 3.*more digits"),
        (["2020-01-01", "2020-01-02"], "dates"),
    ],
)
def test_odd_cells_are_named(opened, cells, message):
    with pytest.raises(InputError, match=message) as caught:
        opened(column(*cells)).numbers("x")
    assert not isinstance(caught.value, NotNumeric)


@pytest.mark.parametrize("limit", ["<0.1", "< 5", ">1000", "≤0,5", "<LOD", "not detected"])
def test_a_limit_is_refused_without_advice_to_drop_it(opened, limit):
    with pytest.raises(InputError, match=r"Line 3 .* bias") as caught:
        opened(column("1", limit, limit, limit, "2")).numbers("x")
    assert "missing" not in str(caught.value)
    assert not isinstance(caught.value, NotNumeric)


@pytest.mark.parametrize("repeats", [1, 8])
@pytest.mark.parametrize(
    "labels",
    [
        "7B,8B,9B,7K",
        "7B,8B,9B",
        "12,12B,14,14A",
        "31K,31M,32B,32T",
        "1D3,2D4,1D5",
        "1A,2A,3B",
        "5 mg,10 mg,placebo",
        "placebo,5 mg,10 mg",
        "control,1 h,2 h,24 h",
        "1st,2nd,3rd",
        "<18,18-24,25-34,65+",
    ],
)
def test_labels_that_look_like_numbers(opened, labels, repeats):
    cells = labels.split(",") * repeats
    table = opened("g,x\n" + "".join(f"{cell},{i * i}.5\n" for i, cell in enumerate(cells)))
    with pytest.raises(NotNumeric):
        table.numbers("g")
    assert table.labels("g").levels == tuple(labels.split(","))
    assert table.numeric_columns() == ["x"]
    assert len(table.numbers("x").values) == len(cells)


@pytest.mark.parametrize("labels", ["placebo,5,10", "0,1,2,3+", "500 mg,1 g,2 g"])
def test_repeated_levels_of_mixed_kinds_are_labels(opened, labels):
    table = opened(column(*labels.split(",") * 6))
    with pytest.raises(NotNumeric):
        table.numbers("x")
    assert table.labels("x").levels == tuple(labels.split(","))


def test_decimal_mark_comes_from_the_option_or_other_columns(opened):
    assert opened(column("1,234"), decimal="comma").numbers("x").values[0] == 1.234
    assert opened(column("1,234"), decimal="point").numbers("x").values[0] == 1234
    assert opened("y;x\n0,5;1.234\n1,5;2.345\n").numbers("x").values[0] == 1234
    with pytest.raises(InputError, match="decimal:comma"):
        opened("g;x\na;1.234\nb;987\n").numbers("x")


def test_missing_option(opened):
    text = column("1", "-999.0", "absent", "2")
    found = opened(text, missing=["absent", "-999"]).numbers("x")
    assert_array_equal(found.values, [1, nan, nan, 2])
    assert_array_equal(opened(text, missing="absent").numbers("x").values, [1, -999, nan, 2])
    commas = opened(column("1,5", "-99,9", "2"), missing="-99,9")
    assert_array_equal(commas.numbers("x").values, [1.5, nan, 2])


def test_labels(opened):
    table = opened("g,x\nb,1\n é ,2\nNA,3\ne\u0301,4\nNone,5\nb,6\n")
    assert table.labels("g").levels == ("b", "é", "None")
    assert_array_equal(table.labels("g").codes, [0, 1, -1, 1, 2, 0])
    with pytest.raises(NotNumeric):
        table.numbers("g")


def test_names_match_before_positions(opened):
    table = opened("Body Mass,1,007,a,A\n10,20,30,40,50\n11,21,31,41,51\n")
    keys = [" body  mass", "body_mass", 1, "1", 7, "007", 4, "A"]
    assert [table.numbers(key).values[0] for key in keys] == [10, 10, 20, 20, 30, 30, 40, 50]
    with pytest.raises(InputError, match="Did you mean 'Body Mass'"):
        table.numbers("Body Mas")


def test_default_columns(opened):
    table = opened(
        ",Year,patientID,site_no,date,name,days,odd\n"
        "0,2001,17,0159,2001-05-01,a,3,1\n1,2001,4,0159,2001-06-01,b,9,oops\n"
        "2,2004,29,0160,2004-01-01,c,4,2\n"
    )
    assert FileFrame(table).numeric_columns() == ["days", "odd"]
    assert FileFrame(opened("id\n1\n2\n3\n")).numeric_columns() == ["id"]


def test_note(opened, tmp_path):
    text = "007\tb\n1,234\t5\n"
    note = "title: 1984\ncredit: Us\nunits: {007: kg}\ndecimal: comma\nheader: 1\n"
    table = opened(text, note=note)
    assert (table.note.title, table.note.credit) == ("1984", "Us")
    assert [table.numbers(name).units for name in table.names] == ["kg", ""]
    assert table.numbers("007").values[0] == 1.234
    assert opened(text, decimal="point").numbers("007").values[0] == 1234
    assert table.inputs == (tmp_path / "data.csv", tmp_path / "data.yml")
    assert (table.file, table.fingerprint) == (
        "data.csv",
        hashlib.sha256(text.encode()).hexdigest(),
    )


@pytest.mark.parametrize(
    ("note", "message"),
    [
        ("titel: x", "data.yml.*Did you mean 'title'"),
        ("title: a: b", "data.yml.*Line 1"),
        ("title: [a]", "data.yml.*title"),
        ("- a", "data.yml.*lines such as"),
        ("decimal: dot", "point, comma"),
        ("lines: 5", "5-120"),
        *[
            (f"encoding: {name}", f"no text encoding '{name}'")
            for name in ("klingon", "idna", "punycode", "base64", "rot13", "undefined")
        ],
    ],
)
def test_bad_note(opened, note, message):
    with pytest.raises(InputError, match=message):
        opened("x\n1\n", note=note)


def test_absent_file(tmp_path):
    with pytest.raises(InputError, match=r"none\.csv cannot be read"):
        read(tmp_path / "none.csv")
