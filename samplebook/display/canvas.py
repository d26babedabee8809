"""A figure's page: panels laid out in inches, the house style, and SVG that is always the same."""

import io
import warnings
from collections.abc import Callable
from math import ceil
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from samplebook.display import fonts
from samplebook.display.lettering import FAMILIES, ems, set_ticks, shortened
from samplebook.display.look import Look

WIDTH = 6.3
ACCENT, PALE, MID = "#1f5c99", "#cfdfef", "#8fb3d6"
INK, GREY, WARM = "#222222", "#7d7d7d", "#c8571b"
# Colour and dash both differ, for grey printing and for colour-blind readers.
SERIES: list[dict[str, Any]] = [
    {"color": colour, "linestyle": dash}
    for colour, dash in [
        (ACCENT, "-"),
        (WARM, (0, (5, 2))),
        ("#1b8a6b", (0, (1, 1.3))),
        ("#8a4f9e", (0, (6, 1.5, 1, 1.5))),
        (GREY, "-"),
        ("#b08900", (0, (3, 1))),
    ]
]
STYLE: Any = {
    "font.family": FAMILIES,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.titley": 1.0,
    "axes.xmargin": 0.03,
    "lines.linewidth": 1.4,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "svg.fonttype": "path",
    "svg.hashsalt": "samplebook",
}


def series(index: int) -> dict[str, Any]:
    return SERIES[index % len(SERIES)]


class Canvas:
    """Margins are reckoned from the labels' lengths, which costs half of a measured layout."""

    def __init__(self, look: Look) -> None:
        self.look = look
        self.sheet = look.figures == "sheet"
        self.em = matplotlib.rcParams["font.size"] / 72
        self.figure = Figure()
        self.columns, self.height = 1, 0.0
        self.shares: tuple[float, ...] = ()

    def panels(
        self, count: int = 1, columns: int = 0, height: float = 2.0, shares: tuple[float, ...] = ()
    ) -> list[Axes]:
        """Panels of this height in inches, filling rows; `shares` weights the columns' widths."""
        self.columns = columns or {1: 1, 2: 2, 4: 2, 7: 4, 8: 4}.get(count, 3)
        if self.sheet and count <= 3 and not columns:
            self.columns, shares = 1, ()
        self.height, self.shares = height, shares or (1,) * self.columns
        return [self.figure.add_axes((0, 0, 1, 1), label=str(at)) for at in range(count)]

    def _apply_look(self, panels: list[Axes]) -> None:
        """To the panels that show the same quantity as the first."""
        for name in "xy":
            label, limits = getattr(self.look, f"{name}label"), getattr(self.look, f"{name}lim")
            own = [getattr(axes, f"get_{name}label")() for axes in panels]
            main = next(filter(None, own), "")
            for axes, text in zip(panels, own, strict=True):
                if text in (main, ""):
                    axes.set(**{f"{name}lim": limits} if limits else {})
                    axes.set(**{f"{name}label": label} if label and text == main else {})

    def lay_out(self) -> None:
        panels, em, columns = self.figure.axes, self.em, self.columns
        self._apply_look(panels)
        rows = ceil(len(panels) / columns)
        entries: dict[str, Any] = {}
        for axes in panels:
            handles, labels = axes.get_legend_handles_labels()
            entries |= {shortened(t, 19): h for h, t in zip(handles, labels, strict=True)}
        across = next(
            (k for k in range(len(entries), 1, -1) if _legend_width([*entries], k) * em < WIDTH), 1
        )
        across = ceil(len(entries) / ceil(len(entries) / across)) if entries else 1
        top = em * (
            0.6
            + 1.5 * ceil(len(entries) / across)
            + 0.3 * bool(entries)
            + 1.8 * bool(self.look.title)
        )
        above = em * (1.7 if any(axes.get_title() for axes in panels) else 0.2)
        below = [
            em * (3.3 if any(a.get_xlabel() for a in panels[row * columns :][:columns]) else 1.9)
            for row in range(rows)
        ]
        fixed = top + rows * above + sum(below)
        tall = min(
            max(self.height, ((5.5 if rows == 1 else 7.6) - fixed) / rows if self.sheet else 0),
            (7.8 - fixed) / rows,
        )
        tall = max(tall, 0.3)
        height = fixed + rows * tall

        labels_wide = [em * (set_ticks(axes, "y", tall / em) + 0.8) for axes in panels]
        left = [
            max(labels_wide[column::columns], default=0)
            + 1.5 * em * any(axes.get_ylabel() for axes in panels[column::columns])
            for column in range(columns)
        ]
        free = WIDTH - sum(left) - 1.2 * em * columns
        widths = [free * share / sum(self.shares) for share in self.shares]
        for at, axes in enumerate(panels):
            row, column = divmod(at, columns)
            wide = widths[column]
            x = sum(left[: column + 1]) + sum(widths[:column]) + column * 1.2 * em
            y = height - top - (row + 1) * (above + tall) - sum(below[:row])
            axes.set_position((x / WIDTH, y / height, wide / WIDTH, tall / height))
            set_ticks(axes, "x", wide / em)
            axes.xaxis.set_label_coords(0.5, -1.9 * em / tall)
            axes.yaxis.set_label_coords(-(left[column] - 1.15 * em) / wide, 0.5)
            for text, room in (
                (axes.xaxis.label, wide),
                (axes.title, wide),
                (axes.yaxis.label, tall),
            ):
                text.set_text(shortened(text.get_text(), room / em + 2.5))
        self.figure.set_size_inches(WIDTH, height)
        if self.look.title:
            self.figure.text(
                0.5,
                1 - 0.4 * em / height,
                shortened(self.look.title, WIDTH / em / 1.25),
                ha="center",
                va="top",
                size="large",
            )
        if entries:
            self.figure.legend(
                entries.values(),
                entries,
                loc="upper center",
                bbox_to_anchor=(0.5, 1 - 1.8 * em * bool(self.look.title) / height),
                ncols=across,
                frameon=False,
                borderaxespad=0,
                borderpad=0.2,
                columnspacing=1.1,
                handlelength=1.7,
                handletextpad=0.4,
            )


def _legend_width(labels: list[str], columns: int) -> float:
    """In ems. A legend fills its columns first."""
    return sum(ems(*part) + 3.2 for part in np.array_split(labels, columns)) - 0.7


def svg(draw: Callable[[Canvas], None], look: Look) -> bytes:
    with matplotlib.rc_context(), warnings.catch_warnings():
        # A missing glyph has been reported by the search for fonts.
        warnings.filterwarnings("ignore", "Glyph|Attempting to set identical")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE | {"font.size": 14 if look.figures == "sheet" else 10})
        canvas = Canvas(look)
        draw(canvas)
        canvas.lay_out()
        texts = [text for text in canvas.figure.findobj(Text) if not text.get_text().isascii()]
        if others := fonts.covering("".join(text.get_text() for text in texts)):
            for path in others:
                font_manager.fontManager.addfont(path)
            for text in texts:
                text.set_fontfamily([*FAMILIES, *(path.stem for path in others)])
        out = io.BytesIO()
        canvas.figure.savefig(
            out, format="svg", transparent=True, metadata={"Date": None, "Creator": None}
        )
    return out.getvalue()
