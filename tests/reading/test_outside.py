"""Other people's files, which are not part of the project, against their known readings."""

import json
from pathlib import Path

import numpy as np
import pytest

from samplebook.reading import read

OUTSIDE = Path(__file__).parents[3] / "shared" / "data" / "outside"
pytestmark = pytest.mark.skipif(not OUTSIDE.is_dir(), reason="../shared/data/outside is absent")
EXPECTED = OUTSIDE / "wild" / "expected.json"
WILD = json.loads(EXPECTED.read_text(encoding="utf-8")) if EXPECTED.exists() else []


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("case", WILD, ids=lambda case: case["file"])
def test_wild_file(case, named):
    path = OUTSIDE / "wild" / case["file"]
    for expected in [case, *case.get("also", [])]:
        table = read(path, wanted=[expected["column"]] * named)
        values = table.numbers(expected["column"]).values
        assert table.name(expected["column"]) in table.numeric_columns()
        assert np.isnan(values).sum() == expected["missing"]
        assert len(values) == expected["n"] + expected["missing"]
        assert np.nanmean(values) == pytest.approx(expected["mean"], rel=1e-12)
        assert np.nanvar(values, ddof=1) == pytest.approx(expected["variance"], rel=1e-12)


@pytest.mark.parametrize(
    ("file", "n", "mean"),
    [
        ("nerve.dat", 799, 0.218573),
        ("q8.dat", 799, 0.218573),
        ("weather.dat", 744, 36.48629),
        ("serial_numbers.csv", 17, 122.4706 / 2),
    ],
)
def test_coursework(file, n, mean):
    table = read(OUTSIDE / "coursework" / file)
    [name] = table.numeric_columns()
    values = table.numbers(name).values
    assert (len(values), values.mean()) == (n, pytest.approx(mean, rel=1e-5))


@pytest.mark.parametrize("path", sorted(OUTSIDE.glob("nist/*.csv")), ids=lambda path: path.name)
def test_nist_digits_are_unchanged(path):
    table = read(path)
    values = np.column_stack([table.numbers(name).values for name in table.names])
    assert np.array_equal(values, np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2))
