"""Figures that set groups side by side."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from samplebook.analyses.results import Floats, Interval
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, INK, MID, PALE, SERIES, WARM, Canvas
from samplebook.display.lettering import shortened
from samplebook.display.panel import Panel

T = TypeVar("T")
MOST_POINTS = 400
LABEL_EMS = 12
MARKERS = "o^sDvP"
# Successive multiples of the golden ratio spread evenly, and need no random numbers.
GOLDEN = 0.618033988749895


@dataclass(frozen=True)
class Marked:
    """A group's estimate and interval, and the values to draw beside them."""

    name: str
    estimate: float | None
    interval: Interval | None
    values: Floats | None = None


def height(count: int, share: float = 1) -> float:
    """In inches, for a panel with a line for each of so many groups."""
    return max(share * min(0.42, 3.6 / count), 0.19) * count + 0.15


def overlap(intervals: Iterable[Interval | None]) -> bool:
    """Whether any two of these intervals share a value."""
    ends = sorted(
        (i.low, i.high) for i in intervals if i and i.low is not None and i.high is not None
    )
    return any(after[0] <= before[1] for before, after in pairwise(ends))


def name_rows(axes: Panel, names: Sequence[str]) -> None:
    """Labels rows 0, 1, 2 and so on, from the top down."""
    axes.y.set_ticks(range(len(names)), [shortened(name, LABEL_EMS) for name in names])
    axes.y.is_ruled = False
    axes.set(ylim=(len(names) - 0.45, -0.55))


def strips(axes: Panel, groups: Sequence[Marked], label: str = "") -> None:
    """A line for each group: its values as points, with its estimate and interval under them."""
    ends: list[float] = []
    for row, group in enumerate(groups):
        y = float(row)
        if group.values is not None:
            x = np.sort(group.values)
            ends += marks.window(x, 0)
            if x.size > MOST_POINTS:  # Evenly spaced ranks keep the shape.
                x = x[np.linspace(0, x.size - 1, MOST_POINTS).round().astype(np.intp)]
            jitter = np.arange(x.size) * GOLDEN % 1 * (0.42 if x.size > 8 else 0.15)
            size = 3.2 if x.size < 60 else 2.2
            axes.points(x, row + 0.05 - jitter, color=MID, markersize=size, markeredgewidth=0)
            y += 0.25
        if (found := group.interval) and found.low is not None and found.high is not None:
            axes.plot(
                [found.low, found.high], [y, y], marker="|", color=WARM, linewidth=1.5, markersize=5
            )
            ends += [found.low, found.high]
        if group.estimate is not None:
            axes.points(group.estimate, y, color=WARM, markersize=4, label=label)
            ends.append(group.estimate)
    name_rows(axes, [group.name for group in groups])
    if ends:
        axes.set(xlim=marks.padded(min(ends), max(ends)))


def share_bars(axes: Panel, groups: Sequence[Marked]) -> None:
    """A bar for each share, in percent, with its interval."""
    for row, group in enumerate(groups):
        share, sides = 100 * (group.estimate or 0), row + np.array([-0.31, -0.31, 0.31, 0.31])
        axes.fill([0, share, share, 0], sides, facecolor=PALE, edgecolor=ACCENT, linewidth=0.6)
        if (found := group.interval) and found.low is not None and found.high is not None:
            ends = [100 * found.low, 100 * found.high]
            axes.plot(ends, [row, row], marker="|", color=WARM, linewidth=1.3, markersize=4)
    name_rows(axes, [group.name for group in groups])
    axes.set(xlim=(0, None))


def overlaid(
    canvas: Canvas, groups: Sequence[T], names: Sequence[str]
) -> Iterator[tuple[Panel, dict[str, Any], T]]:
    """Where each group's curve goes, and its style. Many groups get a panel each."""
    if len(groups) <= len(SERIES):
        [axes] = canvas.panels()
        for style, name, group in zip(SERIES, names, groups, strict=False):
            yield axes, style | {"label": name}, group
        return
    panels = canvas.panels(len(groups), 4, 0.7)
    for axes, name, group in zip(panels, names, groups, strict=True):
        axes.set(title=name)
        yield axes, SERIES[0], group
    top = max(axes.y.limits[1] for axes in panels)
    for axes in panels:
        axes.set(ylim=(0, top))


def scatter(
    axes: Panel,
    x: Floats,
    y: Floats,
    codes: Floats | None = None,
    names: Sequence[str] = (),
    *,
    lines: bool = True,
) -> None:
    """Points with their least-squares line; with groups, each has its own mark and line too."""
    limits = marks.window(np.sort(x)), marks.window(np.sort(y))
    inside = (limits[0][0] <= x) & (x <= limits[0][1]) & (limits[1][0] <= y) & (y <= limits[1][1])
    if codes is None or len(names) > len(SERIES):
        marks.dots(axes, x[inside], y[inside])
    for code, name in enumerate(names if codes is not None else ()):
        rows, colour = np.flatnonzero(inside & (codes == code)), SERIES[code % len(SERIES)]["color"]
        if len(names) <= len(SERIES):
            some = rows[:: rows.size // MOST_POINTS + 1]
            axes.points(
                x[some],
                y[some],
                MARKERS[code],
                color=colour,
                markersize=2.8,
                markeredgewidth=0,
                alpha=0.65,
                label=name,
            )
        if lines:
            _line(axes, x[rows], y[rows], color=colour if len(names) <= len(SERIES) else ACCENT)
    if lines and codes is None:
        _line(axes, x[inside], y[inside], color=WARM)
    elif lines:
        _line(
            axes,
            x[inside],
            y[inside],
            color=INK,
            linestyle=(0, (5, 2)),
            linewidth=1.1,
            label="All together",
        )
    axes.set(xlim=limits[0], ylim=limits[1])


def _line(axes: Panel, x: Floats, y: Floats, **style: Any) -> None:
    if x.size > 2 and (span := float(np.ptp(x))):
        d, ends = (x - x.mean()) / span, np.array([x.min(), x.max()])
        axes.plot(ends, y.mean() + d @ y / (d @ d) * (ends - x.mean()) / span, **style)
