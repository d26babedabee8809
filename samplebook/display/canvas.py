"""A figure's page: panels laid out in inches, the house style, and SVG that is always the same."""

import io
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from samplebook.analyses.results import Floats
from samplebook.display.legend import Legend
from samplebook.display.lettering import INK as INK
from samplebook.display.lettering import LARGE, RIGHT, Text, draw_texts, ems, fitted
from samplebook.display.look import Limits, Look
from samplebook.display.panel import Axis, Mark, Panel
from samplebook.display.ticks import choose_ticks, will_have_label

POINTS_PER_INCH = 72
# Lengths in inches.
WIDTH = 6.3
MOST_HEIGHT = 7.8
SHEET_HEIGHT, SHEET_HEIGHT_OF_ONE_ROW = 7.6, 5.5
LEAST_PANEL_HEIGHT = 0.3
# Lengths in ems, so that they grow with the type.
TOP_MARGIN = 0.6
TITLE_HEIGHT = 1.8
ABOVE_PANEL, ABOVE_TITLED_PANEL = 0.2, 1.7
BELOW_PANEL, BELOW_LABELLED_PANEL = 1.9, 3.3
TICK_WIDTH, Y_LABEL_WIDTH, COLUMN_GAP = 0.8, 1.5, 1.2
OVERHANG = 1.5  # How much wider than its panel a title or a label may be.
# From a panel's edge to the middle of a line of text.
TITLE_RISE, X_TICK_DROP, X_LABEL_DROP = 0.92, 1.0, 2.35
# Lengths in points.
TICK_LENGTH, TICK_TO_LABEL, AXIS_WIDTH = 2.5, 3.5, 0.6
# For a number of panels, how many columns fill the grid best. Any other number takes three.
COLUMNS_FOR = {1: 1, 2: 2, 4: 2, 7: 4, 8: 4}

DASHED = (0, (5, 2))
ACCENT, PALE, MID = "#1f5c99", "#cfdfef", "#8fb3d6"
GREY, WARM = "#7d7d7d", "#c8571b"
# Colour and dash both differ, for grey printing and for colour-blind readers.
SERIES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dash}
    for colour, dash in [
        (ACCENT, "-"),
        (WARM, DASHED),
        ("#1b8a6b", (0, (1, 1.3))),
        ("#8a4f9e", (0, (6, 1.5, 1, 1.5))),
        (GREY, "-"),
        ("#b08900", (0, (3, 1))),
    ]
]
AXIS_LAYER = 2.5  # Above patches and lines, which are at 1 and 2 unless they say otherwise.
# matplotlib's defaults for all that marks and text consult, in place of the user's own settings.
STYLE: Any = {
    key: matplotlib.rcParamsDefault[key]
    for key in matplotlib.rcParamsDefault
    if key.startswith(("font.", "lines.", "markers.", "patch.", "path.", "svg.", "text.", "_"))
} | {"lines.linewidth": 1.4, "svg.hashsalt": "samplebook"}


def series(index: int) -> dict[str, Any]:
    """The colour and dash of one of several lines."""
    return SERIES[index % len(SERIES)]


class Canvas:
    """A figure: a section asks for `panels` and draws on them, and `lay_out` then places them.

    Margins are worked out from the widths of the labels' characters, so nothing is drawn twice.
    Places on the page are in points, from its bottom left corner.
    """

    def __init__(self, look: Look) -> None:
        self.look = look
        self.sheet = look.figures == "sheet"
        self.em = 14 if self.sheet else 10
        self.width = WIDTH * POINTS_PER_INCH
        self.grid: list[Panel] = []
        self.columns, self.panel_height = 1, 0.0
        self.shares: tuple[float, ...] = ()
        self.marks: list[Mark] = []
        self.texts: list[Text] = []

    def panels(
        self, count: int = 1, columns: int = 0, height: float = 2.0, shares: tuple[float, ...] = ()
    ) -> list[Panel]:
        """Panels of this height in inches, filling rows; `shares` weights the columns' widths."""
        self.columns = columns or COLUMNS_FOR.get(count, 3)
        if self.sheet and count <= 3 and not columns:
            self.columns, shares = 1, ()
        self.panel_height, self.shares = height, shares or (1,) * self.columns
        self.grid = [Panel(is_alone=count == 1) for _ in range(count)]
        return self.grid

    def lay_out(self) -> float:
        """Places the title, the one legend and the panels, and returns the figure's height."""
        look, em = self.look, self.em
        _restyle([panel.x for panel in self.grid], look.xlabel, look.xlim)
        _restyle([panel.y for panel in self.grid], look.ylabel, look.ylim)
        legend = Legend([mark for panel in self.grid for mark in panel.marks], self.width, em)
        title_height = em * TITLE_HEIGHT if look.title else 0
        height = self._place_panels(em * TOP_MARGIN + title_height + legend.height)
        middle, room = self.width / 2, self.width / em - 1
        self.texts.append(fitted(look.title, middle, height - title_height / 2, room, LARGE))
        for key, label in legend.entries(height - title_height):
            self.marks.append(key)
            self.texts.append(label)
        return height

    def _panel_height(self, rows: int, margins: float) -> float:
        """The height that was asked for, stretched to fill a sheet or shrunk to fit a page."""
        height, margins = self.panel_height, margins / POINTS_PER_INCH
        if self.sheet:
            sheet = SHEET_HEIGHT_OF_ONE_ROW if rows == 1 else SHEET_HEIGHT
            height = max(height, (sheet - margins) / rows)
        inches = max(min(height, (MOST_HEIGHT - margins) / rows), LEAST_PANEL_HEIGHT)
        return inches * POINTS_PER_INCH

    def _left_margin(self, panels: list[Panel]) -> float:
        """The room that a column of panels needs for its labels."""
        ticks = [label for panel in panels for _, label in panel.y.ticks or ()]
        label = Y_LABEL_WIDTH if any(panel.y.label for panel in panels) else 0
        return self.em * (ems(*ticks) + TICK_WIDTH + label) if panels else 0

    def _place_panels(self, top: float) -> float:
        """Places the panels below a margin of `top`, and returns the figure's height."""
        panels, em, columns = self.grid, self.em, self.columns
        rows = [panels[at : at + columns] for at in range(0, len(panels), columns)]
        above = em * (ABOVE_TITLED_PANEL if any(p.title for p in panels) else ABOVE_PANEL)
        below = [
            em * (BELOW_LABELLED_PANEL if any(will_have_label(p.x) for p in row) else BELOW_PANEL)
            for row in rows
        ]
        margins = top + len(rows) * above + sum(below)
        tall = self._panel_height(len(rows), margins)
        height = margins + len(rows) * tall
        across, up = _shared_label([p.x for p in panels]), _shared_label([p.y for p in panels])
        for panel in panels:
            panel.y.ticks = choose_ticks(panel.y, tall / em, upright=True, name=up)
        left = [self._left_margin(panels[column::columns]) for column in range(columns)]
        free = self.width - sum(left) - COLUMN_GAP * em * columns
        widths = [free * share / sum(self.shares) for share in self.shares]
        for at, panel in enumerate(panels):
            row, column = divmod(at, columns)
            x = sum(left[: column + 1]) + sum(widths[:column]) + column * COLUMN_GAP * em
            y = height - top - (row + 1) * (above + tall) - sum(below[:row])
            panel.x.ticks = choose_ticks(panel.x, widths[column] / em, upright=False, name=across)
            self._place(panel, Bbox.from_bounds(x, y, widths[column], tall), left[column])
        return height

    def _place(self, panel: Panel, box: Bbox, left_margin: float) -> None:
        """Adds a panel's marks, axes and labels to the page."""
        em, to_page = self.em, panel.place(box)
        left, bottom, right, top = box.extents
        corner = panel.x.limits[0], panel.y.limits[0]
        across, up = [], []
        for place, label in panel.x.ticks or ():
            across.append(to_page.transform((place, corner[1]))[0])
            self.texts.append(Text(label, across[-1], bottom - X_TICK_DROP * em))
        for place, label in panel.y.ticks or ():
            up.append(to_page.transform((corner[0], place))[1])
            self.texts.append(Text(label, left - TICK_LENGTH - TICK_TO_LABEL, up[-1], RIGHT))
        marks = list(panel.marks)
        if panel.x.is_ruled:
            marks.append(_axis_line(*_ruling(left, right, bottom, across)))
        if panel.y.is_ruled:
            marks.append(_axis_line(*_ruling(bottom, top, left, up)[::-1]))
        self.marks += sorted(marks, key=lambda mark: mark.zorder)

        for text in panel.texts:
            x, y = to_page.transform((text.x, text.y))
            if box.padded(1).contains(x, y):
                self.texts.append(replace(text, x=x, y=y))
        middle, wide = (left + right) / 2, box.width / em + OVERHANG
        side = left - left_margin + 0.6 * em
        upright = fitted(panel.y.label, side, (bottom + top) / 2, box.height / em + 2.5, angle=90)
        # A long label reaches further down than up, since the page may end just above the panel.
        highest = top + em * (TOP_MARGIN - ems(upright.text) * upright.size / 2)
        self.texts += [
            fitted(panel.title, middle, top + TITLE_RISE * em, wide),
            fitted(panel.x.label, middle, bottom - X_LABEL_DROP * em, wide),
            replace(upright, y=min(upright.y, highest)),
        ]


def _shared_label(axes: list[Axis]) -> str:
    """An axis with no label shows the same quantity as the first that has one."""
    return next((axis.label for axis in axes if axis.label), "")


def _restyle(axes: list[Axis], label: str, limits: Limits) -> None:
    """Gives the user's label and limits to each axis with the same quantity as the first."""
    main = _shared_label(axes)
    for axis in axes:
        if limits and axis.label in (main, ""):
            axis.set_limits(limits)
        if label and axis.label == main:
            axis.label = label


def _ruling(start: float, end: float, at: float, ticks: list[float]) -> Floats:
    """An axis and its tick marks as one broken line: the places along it, and those across it."""
    points = [(start, at), (end, at)]
    for tick in ticks:
        points += [(np.nan, np.nan), (tick, at), (tick, at - TICK_LENGTH)]
    return np.transpose(points)


def _axis_line(x: Floats, y: Floats) -> Line2D:
    return Line2D(x, y, color=GREY, linewidth=AXIS_WIDTH, zorder=AXIS_LAYER)


def svg(draw: Callable[[Canvas], None], look: Look) -> bytes:
    """The figure that `draw` makes, in the house style whatever the user's matplotlib settings."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # A missing glyph has been reported by the search for fonts.
        warnings.filterwarnings("ignore", "Glyph")
        canvas = Canvas(look)
        draw(canvas)
        height, out = canvas.lay_out(), io.StringIO()
        unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        renderer: Any = RendererSVG(canvas.width, height, out, metadata=unsigned)  # type: ignore[no-untyped-call]
        for mark in canvas.marks:
            mark.draw(renderer)
        draw_texts(renderer, canvas.texts, canvas.em)
        renderer.finalize()
    return out.getvalue().encode()
