"""What figures are drawn from. Long data are thinned to what the eye can resolve."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from samplebook.analyses.data.populations import Population
from samplebook.analyses.data.sample import Sample
from samplebook.analyses.results import Floats, Interval
from samplebook.analyses.smoothing.bins import bulk, edges_of, up_to_edges
from samplebook.analyses.statistics.statistic import Statistic
from samplebook.display.canvas import ACCENT, DASHED, INK, MID, PALE, WARM, Canvas
from samplebook.display.lettering import LEFT, RIGHT, SMALL, Text
from samplebook.display.look import Look
from samplebook.display.names import capital
from samplebook.display.numbers import ABSENT, ends, units_of
from samplebook.display.panel import Panel

RESOLUTION = 600  # Points along a curve.
# A scatter of more points than this is thinned to one in each cell of a square grid.
MOST_DOTS = 2_000
DOT_GRID = 90
MOST_MARKERS = 300
# How many bars a histogram of simulated values has.
FEWEST_BARS, MOST_BARS, MOST_BARS_IN_A_PANEL = 12, 40, 22


def axis_label(name: str, units: str, power: int = 1) -> str:
    units = units_of(units, power)
    named = re.search(rf"(?<![^\W_]){re.escape(units)}(?![^\W_])", name)
    return f"{name} ({units})" if units and not named else name


def variable(sample: Sample, column: int = 0) -> str:
    """The axis label for a column of the sample."""
    return axis_label(sample.names[column], sample.column_units[column])


def statistic_label(statistic: Statistic, sample: Sample) -> str:
    return axis_label(capital(statistic.label), sample.units, statistic.power)


def limits_or(look: Look, usual: tuple[float, float]) -> tuple[float, float]:
    """The horizontal limits that were asked for, so that curves can be drawn out to them."""
    low, high = look.xlim or (None, None)
    return usual[0] if low is None else low, usual[1] if high is None else high


def padded(low: float, high: float, share: float = 0.04) -> tuple[float, float]:
    """Limits with a margin at each end, and with some width even if low equals high."""
    margin = max((high - low) * share, 1e-13 * abs(low)) if high > low else abs(low) / 10 or 1
    return float(low - margin), float(high + margin)


def window(ordered: Floats, share: float = 0.04) -> tuple[float, float]:
    """Limits that show the bulk of sorted values."""
    kept = bulk(ordered)
    return padded(kept[0], kept[-1], share)


def remote(ordered: Floats, look: Look) -> int:
    """How many values the figure leaves out."""
    low, high = limits_or(look, look.range or window(ordered, 0))
    return int(
        np.searchsorted(ordered, low) + ordered.size - np.searchsorted(ordered, high, "right")
    )


def finite(values: Floats) -> Floats:
    """The finite values, sorted."""
    return np.sort(values[np.isfinite(values)])


def middle(ordered: Floats) -> Floats:
    """Simulated values without the farthest thousandth at each end."""
    cut = ordered.size // 1_000
    return bulk(ordered[cut : ordered.size - cut])


def shared_y(canvas: Canvas, label: str) -> None:
    """Panels on one vertical scale: only the first column is labelled."""
    for at, axes in enumerate(canvas.grid):
        if at % canvas.columns:
            axes.set(yticks=[])
        else:
            axes.set(ylabel=label)


def bars(axes: Panel, edges: Floats, heights: Floats, label: str = "", faint: bool = False) -> None:
    """Adjoining bars as one polygon, which draws far faster than a rectangle for each."""
    x = np.repeat(edges, 3)[1:]
    y = np.append(np.column_stack([0 * heights, heights, heights]).ravel(), [0, 0])
    face, edge = ("#ececec", "#c4c4c4") if faint else (PALE, ACCENT)
    axes.fill(
        x, y, facecolor=face, edgecolor=edge, linewidth=0.5 if len(edges) < 90 else 0.3, label=label
    )
    axes.set(ylim=(0, 1.06 * heights.max() or 1))


def _simulated_edges(distinct: Floats, count: int, most_bars: int) -> Floats:
    """Edges of bins for `count` simulated values, of which these are the distinct ones."""
    extent, step = distinct[-1] - distinct[0], float(np.median(np.diff(distinct)))
    width = extent / min(2 * count ** (1 / 3), most_bars)  # Rice's rule.
    if distinct.size < count / 4:
        # The statistic is discrete. Unless each bin holds equally many of its possible values, the
        # bars are tall and short by turns.
        width = step * max(round(width / step), 1)
    width = min(width, extent / FEWEST_BARS)
    edges: Floats = distinct[0] - min(step, width) / 2 + width * np.arange(extent // width + 3)
    return edges


def histogram(
    axes: Panel,
    ordered: Floats,
    look: Look,
    *,
    over: Floats | None = None,
    simulated: bool = False,
    counts: bool = False,
    share: float = 1,
    faint: bool = False,
    label: str = "",
) -> tuple[Floats, Floats]:
    """Bars for sorted values, in bins that suit `over`. Returns their edges and heights.

    The heights are `counts`, or else a density whose area is `share`.
    """
    if over is None:
        over = middle(ordered) if simulated else bulk(ordered)
    if look.width or look.bins or look.range:
        edges = edges_of(ordered if look.bins else over, look.width, look.bins, look.range)
    elif simulated and (distinct := np.unique(over)).size > 1:
        most_bars = MOST_BARS if axes.is_alone else MOST_BARS_IN_A_PANEL
        edges = _simulated_edges(distinct, over.size, most_bars)
    else:
        edges = edges_of(over)
    heights = np.diff(up_to_edges(ordered, edges)).astype(np.float64)
    if counts:
        axes.y.is_whole = True
    else:
        heights *= share / ordered.size / np.fmax(np.diff(edges), 1e-300)
    bars(axes, edges, heights, label, faint)
    axes.set(xlim=padded(edges[0], edges[-1], 0.02))
    return edges, heights


def curve_over(axes: Panel, x: Floats, y: Floats, **style: Any) -> None:
    """A curve over bars, with room made for it."""
    axes.plot(x, y, color=style.pop("color", WARM), **style)
    top = axes.y.limits[1]
    axes.set(ylim=(0, max(top, min(1.06 * y[np.isfinite(y)].max(initial=0), 3 * top))))


def steps(ordered: Floats, limits: tuple[float, float]) -> tuple[Floats, Floats]:
    """The corners of an ECDF between the limits, for drawing with steps-post."""
    inside = ordered[np.searchsorted(ordered, limits[0]) : np.searchsorted(ordered, limits[1])]
    if inside.size > RESOLUTION:
        nearest = np.searchsorted(inside, np.linspace(*limits, RESOLUTION), "right") - 1
        inside = inside[nearest.clip(0)]
    x = np.unique(np.concatenate([limits, inside]))
    return x, np.searchsorted(ordered, x, "right") / ordered.size


def ecdf_line(axes: Panel, ordered: Floats, limits: tuple[float, float], **style: Any) -> None:
    axes.plot(
        *steps(ordered, limits), drawstyle="steps-post", color=style.pop("color", ACCENT), **style
    )
    axes.set(xlim=limits, ylim=(-0.04, 1.03))


def crosses(axes: Panel, ordered: Floats, limits: tuple[float, float], label: str = "") -> None:
    """A rug: a cross on the horizontal axis for each value."""
    x = steps(ordered, limits)[0][1:-1]
    axes.points(x, 0 * x, "x", color=INK, markersize=3.5, markeredgewidth=0.6, label=label)


def true_cdf(axes: Panel, population: Population, limits: tuple[float, float]) -> None:
    x = np.linspace(*limits, RESOLUTION)
    style = "steps-post" if population.discrete else "default"
    axes.plot(
        x,
        population.cdf(x),
        color=WARM,
        linestyle=DASHED,
        linewidth=1.1,
        drawstyle=style,
        label="True CDF",
    )


def mark(
    axes: Panel,
    value: float | None,
    label: str,
    color: str = INK,
    linewidth: float = 1,
    **style: Any,
) -> None:
    """A vertical line at the value, if there is one."""
    if value is not None:
        axes.upright_line(value, label=label, color=color, linewidth=linewidth, **style)


def interval_bar(
    axes: Panel, interval: Interval, y: float, limits: tuple[float, float], **style: Any
) -> None:
    """A level bar. An end that is open or off the axis gets an arrow, and the latter its value."""
    if (interval.low, interval.high) == (None, None):
        return
    left, right = limits
    low = -np.inf if interval.low is None else interval.low
    high = np.inf if interval.high is None else interval.high
    x = np.clip([low, high], left, right)
    inside = [bool(left <= end <= right) for end in (low, high)]
    axes.plot(x, [y, y], marker="|", markevery=inside, **style)
    texts = ends(interval)
    for beyond, edge, text, inward in (
        (low < left, left, texts[0], 1),
        (high > right, right, texts[1], -1),
    ):
        if not beyond:
            continue
        colour = style["color"]
        axes.points(
            edge, y, "<" if inward > 0 else ">", color=colour, markersize=4.5, clip_on=False
        )
        if text != ABSENT:
            align = LEFT if inward > 0 else RIGHT
            value = Text(text, edge, y, align, SMALL, colour, indent=5 * inward, is_backed=True)
            axes.texts.append(value)


def log_label(label: str) -> str:
    return f"{label[:-1]}, log scale)" if label.endswith(")") else f"{label} (log scale)"


def truth(axes: Panel, value: float | None, label: str = "True value") -> None:
    mark(axes, value, label, color=WARM, linestyle=DASHED, linewidth=1.3)


def dots(axes: Panel, x: Floats, y: Floats, *, faint: bool = False) -> None:
    """A scatter. Of many points, one is drawn for each spot that any of them would cover."""
    if x.size > MOST_DOTS:
        column, row = (
            ((v - v.min()) / (np.ptp(v) or 1) * DOT_GRID).astype(np.intp) for v in (x, y)
        )
        spots = np.full((DOT_GRID + 1) ** 2, -1)
        spots[column * (DOT_GRID + 1) + row] = np.arange(x.size)
        x, y = x[spots[spots >= 0]], y[spots[spots >= 0]]
    if x.size <= MOST_MARKERS:
        colour, size = (MID, 2) if faint else (ACCENT, 3)
        axes.points(x, y, color=colour, markersize=size, markeredgewidth=0)
        return
    # Very short lines with round ends make one SVG path, where markers make an element each.
    # Matplotlib would drop lines of no length.
    further = x + 1e-4 * (np.ptp(x) or abs(x[0]) or 1)
    segments(axes, x, further, y, color=MID, linewidth=2, snap=False, solid_capstyle="round")


def segments(
    axes: Panel, low: ArrayLike, high: ArrayLike, at: ArrayLike, upright: bool = False, **style: Any
) -> None:
    """Lines from `low` to `high`, level unless `upright`, as one path that NaNs break up."""
    gaps = np.full(np.size(low), np.nan)
    along, across = (np.column_stack([a, b, gaps]).ravel() for a, b in ((low, high), (at, at)))
    x, y = (across, along) if upright else (along, across)
    axes.plot(x, y, **{"solid_capstyle": "butt", **style})
