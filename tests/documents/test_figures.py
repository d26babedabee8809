"""A panel places its marks as matplotlib's own axes would, and a figure holds all it is given."""

import re
from functools import partial
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from samplebook.display.canvas import Canvas, svg
from samplebook.display.lettering import ems
from samplebook.display.look import Look
from samplebook.display.panel import Panel
from samplebook.display.ticks import choose_ticks


@pytest.mark.parametrize("seed", range(24))
def test_a_panel_has_the_limits_and_the_places_of_matplotlibs_axes(seed):
    rng = np.random.default_rng(seed)
    x, y = np.sort(rng.lognormal(size=(2, 30)) * 10.0 ** rng.integers(-6, 6, (2, 1)))
    y[rng.integers(1, 29)] = np.nan
    settings = {name: "log" for name in ("xscale", "yscale") if rng.random() < 0.5}
    ours, theirs = Panel(), Figure().add_subplot(xmargin=0.03)
    for axes in (ours, theirs):
        axes.plot(x, y)
        axes.fill_between(x, y / 2, 3 * y)
        axes.set(**settings)
        if seed % 3 == 0:
            axes.set(xlim=(None, x[20]), ylim=(np.nanmax(y), np.nanmin(y)))
    assert ours.x.limits == pytest.approx(theirs.get_xlim(), rel=1e-9)
    assert ours.y.limits == pytest.approx(theirs.get_ylim(), rel=1e-9)
    points = np.column_stack([x, y])[np.isfinite(y)]
    placed = ours.place(theirs.bbox.frozen()).transform(points)
    np.testing.assert_allclose(placed, theirs.transData.transform(points), rtol=1e-9)


@pytest.mark.parametrize("values", [[], [0], [5, 5], [np.nan], [-1e-300], [np.inf, 2]])
@pytest.mark.parametrize("scale", [None, "log"])
def test_an_axis_always_has_a_length(values, scale):
    panel = Panel()
    panel.plot(values, values)
    panel.set(xscale=scale)
    low, high = panel.x.limits
    assert -np.inf < low < high < np.inf


def test_level_and_upright_lines_span_the_panel_whatever_its_limits_become():
    panel = Panel()
    panel.level_line(2)
    panel.upright_line(30)
    panel.set(xlim=(10, 1000), ylim=(0, 8), xscale="log")
    to_page = panel.place(Bbox([[0, 0], [200, 100]]))
    level, upright = (to_page.transform(mark.get_xydata()) for mark in panel.marks)
    np.testing.assert_allclose(level, [[0, 25], [200, 25]], atol=1e-9)
    np.testing.assert_allclose(upright, [[100 * np.log10(3), y] for y in (0, 100)], atol=1e-9)


def two_lines(canvas):
    [axes] = canvas.panels()
    axes.plot([0, 10], [0, 1], label="_first")
    axes.points([5], [0.5], label="$x$ <b> &")
    axes.set(xlabel="Across", ylabel="Up")


def test_every_label_is_drawn_as_it_is_written():
    drawn = svg(two_lines, Look(title="Over")).decode()
    ElementTree.fromstring(drawn)
    texts = re.findall(r"<!-- (.*) -->", drawn)
    assert {"_first", "$x$ &lt;b&gt; &amp;", "Across", "Up", "Over", "10", "1.0"} <= {*texts}


@pytest.mark.parametrize("figures", ["inline", "sheet"])
def test_a_long_legend_stays_on_the_page_and_above_the_panel(figures):
    canvas = Canvas(Look(figures=figures))
    [axes] = canvas.panels()
    for count in range(1, 10):
        axes.plot([0, 1], [0, count], label="group " * count + str(count))
    height = canvas.lay_out()
    keys = [mark.get_xydata() for mark in canvas.marks if mark.get_markevery() == [1]]
    top = axes.marks[0].get_clip_box().y1
    assert len({tuple(key[0]) for key in keys}) == len(keys) > 6
    assert all(0 < x < canvas.width and top < y < height for key in keys for x, y in key)


def test_the_users_matplotlib_settings_change_nothing():
    usual = svg(two_lines, Look())
    theirs = {
        "lines.linewidth": 9,
        "lines.marker": "s",
        "font.weight": "bold",
        "svg.fonttype": "none",
        "path.sketch": (1, 9, 2),
    }
    with matplotlib.rc_context(theirs):
        assert svg(two_lines, Look()) == usual
        assert matplotlib.rcParams["lines.linewidth"] == 9


def boxes(canvas):
    """Each text's left, bottom, right and top."""
    for text in (text for text in canvas.texts if text.text):
        long, high = canvas.em * text.size * ems(text.text), canvas.em * text.size * 0.7
        wide, tall = (high, long) if text.angle else (long, high)
        left = text.x - text.align * wide
        yield Bbox.from_bounds(left, text.y - tall / 2, wide, tall)


@pytest.mark.parametrize("seed", range(30))
def test_no_text_meets_another_or_leaves_the_page(seed):
    rng = np.random.default_rng(seed)
    words = partial(rng.choice, ["", "Mean", "A label that goes on and on " * 3])
    canvas = Canvas(Look(title=str(words())))
    for axes in canvas.panels(int(rng.integers(1, 7)), height=1.2):
        x = rng.choice([0, 1e9]) + rng.random(9) * rng.choice([1e-9, 1, 1e8])
        axes.plot(x, rng.random(9) * rng.choice([1e-9, 1, 1e5]))
        axes.set(title=str(words()), xlabel=str(words()), ylabel=str(words()))
    page = Bbox.from_bounds(0, 0, canvas.width, canvas.lay_out())
    placed = list(boxes(canvas))
    assert all(page.contains(*box.p0) and page.contains(*box.p1) for box in placed)
    assert not any(a.overlaps(b) for a, b in combinations(placed, 2))


def test_a_title_that_is_a_little_too_long_is_set_smaller_and_not_cut():
    title = "The power of three tests of location, for samples from a very skewed population"
    assert title.encode() in svg(two_lines, Look(title=f"{title} of waits at the ward"))


@pytest.mark.parametrize(("low", "high"), [(2.1, 4.4), (0.03, 0.09), (7, 19), (1, 1e9)])
def test_a_logarithmic_axis_has_at_least_two_ticks(low, high):
    panel = Panel()
    panel.set(xscale="log", xlim=(low, high))
    assert len(choose_ticks(panel.x, 14, upright=False)) >= 2
