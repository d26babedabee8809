"""How numbers are printed."""

import csv
import io
from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samplebook.display.numbers import number, percent, with_error
from samplebook.display.spreadsheets import numbers_to_csv, to_csv
from samplebook.display.tables import aligned


@pytest.mark.parametrize(
    ("value", "options", "text"),
    [
        (17.6471, {}, "17.65"),
        (0.25, {}, "0.25"),
        (2.50001, {}, "2.500"),
        (-1234567.8, {}, "−1,234,568"),
        (10000000.2, {"unit": 0.1}, "10,000,000.2"),
        (4.7396e-14, {}, "4.740 × 10⁻¹⁴"),
        (9.99996e-5, {}, "1.0000 × 10⁻⁴"),
        (151.17, {"error": 29}, "150"),
        (151.17, {"error": 1.5}, "151.2"),
        (-0.0004, {"error": 0.03}, "0.00"),
        (151.17, {"error": 29, "digits": 1}, "151.2"),
    ],
)
def test_number(value, options, text):
    assert number(value, **options).replace("\xa0", " ") == text


@given(st.floats(-1e60, 1e60, allow_subnormal=False))
def test_a_printed_number_reads_back(value):
    table = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",")
    text = number(value).replace("\xa0×\xa010", "e").translate(table)
    assert float(text) == pytest.approx(value, rel=5.001e-4, abs=0)


def test_a_share_below_one_is_not_printed_as_all():
    assert [percent(share) for share in (0.9996, 1.0, 0.95)] == ["99.96%", "100%", "95%"]


def test_a_value_and_its_error_share_a_power():
    assert with_error(4.71e-6, 2.3e-7).replace("\xa0", " ") == "(4.7 ± 0.2) × 10⁻⁶"


def test_points_line_up():
    assert aligned(["1.25", "10", "0.5"]) == ["1.25", "10\u2008\u2007\u2007", "0.5\u2007"]


@pytest.mark.parametrize("names", [["=a"], ["a", "b, c"]])
def test_long_columns_of_numbers_are_written_as_any_table_is(names):
    values = np.array([0.1, -1 / 3, np.nan, 1e-300, 2.5e22, np.inf, 7.0])
    columns = {name: values[: 7 - 2 * at] for at, name in enumerate(names)}

    def cells(content):
        header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
        return content[:3], header, [[cell and float(cell) for cell in row] for row in rows]

    plain = to_csv(names, zip_longest(*(each.tolist() for each in columns.values())))
    assert cells(numbers_to_csv(columns)) == cells(plain)
