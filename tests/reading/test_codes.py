"""Codes for a missing value are found, and real values that look like them are kept."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

AGES = [18, 25, 31, 47, 52, 66, 74, 90]
SCALE = [1, 2, 3, 4, 5, 3, 4, 2]


def text(values, name="x"):
    return f"{name}\n" + "".join(f"{value}\n" for value in values)


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        (AGES, [-99, -99]),
        ([*AGES, 99, 99, 88], [999, 999]),
        (AGES, [-99, -99, -98, 999]),
        (SCALE, [99, 99]),
        (SCALE, [98, 99, 99, 77]),
        ([21_000, 35_500, 48_000, 120_000, 640_000], [999_999] * 3),
        ([-12.5, -9, -9, 3.1, 24.8], [-99.9, -99.9]),
        ([-430, 12, 2500, 8848], [-9999, -9999]),
        ([0.5, 7.25, 31.0], [999.9, 999.9]),
    ],
)
def test_a_repeated_far_code_is_missing(opened, real, codes):
    found = opened(text(real + codes)).numbers("x")
    assert_array_equal(found.values, real + [np.nan] * len(codes))
    [notice] = found.notices
    assert f"In x, {len(codes)} values of " in notice
    assert str(codes[0]) in notice
    assert notice.endswith("missing: [].")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", [45, 62, 78, 85, 99, 99]),
        ("x", [12, 20, 31, 35, 99, 99]),
        ("share (%)", [2, 5, 8, 11, 99, 99]),
        ("x", [*AGES, 99, 99]),
        ("x", [120, 450, 999, 999, 1200]),
        ("x", [120, 450, 700, 999, 999]),
        ("x", [19, 49, 199, 999, 999]),
        ("x", [3, 8, 12, 15, -9, -9]),
        ("x", [-80, -20, 35, 140, -99, -99]),
        ("x", [*AGES, -999]),
        ("x", [*SCALE, 88, 88]),
        ("x", [99, 99, 99, 99]),
        ("year", [99, 0, 99, 0]),
    ],
)
def test_real_values_are_kept(opened, name, values):
    found = opened(text(values, name)).numbers(name)
    assert (list(found.values), found.notices) == (values, ())


def test_a_single_code_gets_a_remark(opened):
    assert "missing: [-999]" in opened(text([*AGES, -999])).numbers("x").account[0]


def test_the_option_says_exactly_what_is_missing(opened):
    values = [*AGES, -99, -99, 999, 999]
    for found in (opened(text(values), missing=[]), opened(text(values), note="missing: []")):
        assert (list(found.numbers("x").values), found.numbers("x").notices) == (values, ())
    found = opened(text(values), note="missing: []", missing=[999]).numbers("x")
    assert_array_equal(found.values, [*AGES, -99, -99, np.nan, np.nan])
