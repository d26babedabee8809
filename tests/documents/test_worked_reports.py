"""The worked reports print the right figures, and their conclusions follow the data."""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest

from samplebook.display.markup import plain
from samplebook.documents.document import expand

REPORTS = Path(__file__).parents[2] / "reports"
NUMBER = re.compile(r"(−?\d[\d,]*)(?:\.(\d+))?(?: × 10([⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+))?")
LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ",")


@cache
def text_of(name, **params):
    path = REPORTS / f"{name}.qmd"
    return plain(expand(path.read_text(encoding="utf-8"), path, params, "files").markdown)


def printed(text):
    """Each number in the text, with the place of its last digit."""
    for whole, decimals, power in NUMBER.findall(text):
        scale = 10.0 ** int(power.translate(LOWERED) or 0)
        yield float(f"{whole.translate(LOWERED)}.{decimals}") * scale, scale / 10 ** len(decimals)


def absent(text, figures):
    """The figures that are not printed, correctly rounded, to three digits or in full."""
    found = set(printed(text))
    return [
        figure
        for figure in figures
        if not any(
            abs(value - figure) <= (0.51 * place if place < abs(figure) / 99 else 1e-9 * place)
            for value, place in found
        )
    ]


def absent_intervals(text, intervals):
    """Simulated intervals that no two neighbouring numbers match to 4% of their width."""
    values = [value for value, _ in printed(re.sub(r"± [\d.]+", "", text))]
    pairs = set(pairwise(values))
    return [
        (low, high)
        for low, high in intervals
        if not any(max(abs(a - low), abs(b - high)) < 0.04 * (high - low) for a, b in pairs)
    ]


EXACT = {
    "sample-statistics": "17.6471 16.805 177.232294 175.459971 0.0969379 1.460614 15.037827 "
    "20.256373 15.005539 20.288661 1.7546 151.1661 148.1579 8.75 25.84 0.9648",
    "serial-numbers": "0.643214 0.107486",
    "bootstrap-methods": "1.282 1.440 1.645 1.960 2.576 2.807 3.291 3.098387 13.8 14.4 16.4 "
    "0.6099 38.6228 108.0833 0.776374 171.534 1.520313 3.932409 0.415456 0.412802 0.651079 "
    "30.63492 26.8989 0.140559 0.278147 1.84108 0.38776 0.373666 0.402044 0.905",
    "nonparametric-inference": "0.048046 4.74e-14 4.736e-10 3.806e-8 5.931e-7 4.299e-6 1.628e-4 "
    "3.724e-4 7.970e-3 7.910e-4 2.592e-4 1.262e-4 7.300e-5 1.998e-5 5.420e-6 1.268e-4 7.730e-5 "
    "1.827e-4 3.778e-4",
    "order-statistics": "0.0277778 0.05 0.025 -0.25 0.0375 0.1 0.01 0.961426 0.934570 0.988281 "
    "0.950204 6.139521 4.565592 70.897059 -0.539 4.50045",
    "kernel-density": "3.987559 4.696458 2.4969 0.01918549 0.01114277 0.03658261",
}
SIMULATED = {
    "bootstrap-methods": [
        *[(25.3, 169.3), (46.8, 190.8), (57.0, 225.8), (47.3, 291.9), (0.460, 0.962)],
        *[(0.332, 0.942), (97.7, 235.5), (115.5, 261.0), (1.250, 2.110), (1.247, 2.092)],
        *[(3.148, 4.767), (0.488, 0.782)],
    ],
    "order-statistics": [(2.33, 5.44), (69.28, 72.50), (69.25, 72.48), (2.979, 8.36)],
}


@pytest.mark.parametrize("name", EXACT)
def test_the_figures_are_printed(name):
    text = text_of(name)
    assert absent(text, map(float, EXACT[name].split())) == []
    assert absent_intervals(text, SIMULATED.get(name, [])) == []
    assert absent(text, [0.123457, 98765.4]) == [0.123457, 98765.4]
    assert "undefined (" not in text


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("sample-statistics", "are 0.27, 0.42, 0.53 and 0.92"),
        ("sample-statistics", "19, 8, 6, 8, 3, 5, 1, 1, 2, 1, 5, 4, 9, 10, 8, 5, 3, 1, 0 and 1"),
        ("sample-statistics", "ranks 40 and 61"),
        ("sample-statistics", "The MSE does not fall"),
        ("serial-numbers", "Simulated serial numbers"),
        ("bootstrap-methods", "Simpson’s paradox"),
        ("nonparametric-inference", "That is why it seems to rise"),
        ("order-statistics", "why the block interval is narrower"),
    ],
)
def test_the_points_are_made(name, words):
    assert words in text_of(name)


def test_conclusions_follow_other_data(tmp_path):
    (tmp_path / "even.csv").write_text("\n".join(map(str, [90, 120, 60, 100, 75, 110, 85, 95, 70])))
    text = text_of("serial-numbers", data=str(tmp_path / "even.csv"))
    assert "so it is a possible value" in text
    assert "cannot be the size" not in text
    assert "the whole percentile interval" not in text
    low = text_of("serial-numbers", data="data/cars.csv", column="dist")
    assert "the whole percentile interval" in low
    drifting = text_of("order-statistics", data="data/coal-gaps.csv")
    assert "why the block interval is wider" in drifting
    assert "why the block interval" not in text_of("order-statistics", data="data/bimodal.csv")


def test_coursework(outside):
    folder = outside / "coursework"
    serials = text_of("serial-numbers", data=str(folder / "serial_numbers.csv"))
    assert (
        absent(serials, [122.4706, 135, 0.643214])
        == absent_intervals(serials, [(95.2, 152.2)])
        == []
    )
    assert "cannot be the size of the fleet" in serials
    both = {"data": str(folder / "weather.dat"), "waits": str(folder / "nerve.dat")}
    inference = text_of("nonparametric-inference", **both)
    assert absent(inference, [0.048046, 0.218573, 0.0437599, 36.48629, 0.9533]) == []
    assert "intervals that assume independence would be wrong" in inference
    assert (
        absent(text_of("sample-statistics", data=str(folder / "q8.dat")), [0.218573, 0.0437599])
        == []
    )
