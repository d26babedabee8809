"""Each interval's coverage and width, and the first intervals with their misses marked."""

from functools import partial
from typing import Any

import numpy as np

from samplebook.analyses.results import Floats, Interval
from samplebook.analyses.studies.coverage import Coverage, Row
from samplebook.display import marks
from samplebook.display.canvas import DASHED, INK, MID, WARM, Canvas, series
from samplebook.display.look import Look
from samplebook.display.names import capital, interval_terms, title_of
from samplebook.display.panel import Panel
from samplebook.display.tables import Table, numbers, spans, words
from samplebook.display.templates import Parts

INTERVALS_DRAWN = 100


def _name(kind: str) -> str:
    return "DKW band" if kind == "dkw" else capital(title_of(kind))


def _table(result: Coverage, look: Look) -> Table:
    column = partial(numbers, digits=look.digits)
    bands = (Interval("wilson", row.low, row.high, row.coverage_error or 0) for row in result.rows)
    return Table(
        numbers("n", (row.n for row in result.rows)) if isinstance(result.n, tuple) else None,
        words("Interval", (_name(row.interval) for row in result.rows)),
        column(
            "Coverage",
            (row.coverage for row in result.rows),
            resolution=[row.coverage_error for row in result.rows],
        ),
        spans("Its 95% interval", bands, look.digits),
        column("Exact", (row.exact for row in result.rows)),
        numbers("Too low", (row.too_low for row in result.rows)),
        numbers("Too high", (row.too_high for row in result.rows)),
        column(
            "Mean width",
            (row.mean_width for row in result.rows),
            (row.mean_width_error for row in result.rows),
        ),
        terms=interval_terms(row.interval for row in result.rows),
    )


def _vertical_limits(rows: list[Row], target: float) -> tuple[float, float]:
    """Limits that show the target and most of the intervals that are drawn."""
    ends = marks.finite(np.array([row.ends[:INTERVALS_DRAWN] for row in rows]).ravel())
    # Panels share a scale, so one method's few very long intervals would flatten all the others.
    cut = ends.size // 100 if len(rows) > 1 else 0
    shown = [target]
    if ends.size:
        shown.extend(marks.middle(ends[cut : ends.size - cut])[[0, -1]])
    return marks.padded(min(shown), max(shown))


def _runs_off(result: Coverage) -> bool:
    """Whether any interval that is drawn passes the end of the axis."""
    rows = [row for row in result.rows if row.target is not None]
    if not rows or result.target is None:
        return False
    low, high = _vertical_limits(rows, result.target)
    ends = np.array([row.ends[:INTERVALS_DRAWN] for row in rows])
    return bool(np.any((ends < low) | (ends > high)))


def _trials(axes: Panel, low: Floats, high: Floats, missed: Any, linewidth: float) -> None:
    trial = np.arange(1, low.size + 1)
    for chosen, colour, label in ((~missed, MID, "Covers"), (missed, WARM, "Misses")):
        marks.segments(
            axes,
            low[chosen],
            high[chosen],
            trial[chosen],
            upright=True,
            color=colour,
            linewidth=linewidth,
            label=label,
        )
    axes.points(trial[missed], (low + high)[missed] / 2, "x", color=WARM, markersize=6)


def _gaps(axes: Panel, row: Row, linewidth: float) -> None:
    """Each trial's greatest distance between the ECDF and the CDF, against the band's reach."""
    half, (low, high) = (row.mean_width or 0) / 2, row.ends[:INTERVALS_DRAWN].T
    gaps = half + np.maximum(low, -high)
    _trials(axes, 0 * gaps, gaps, gaps > half, linewidth)
    axes.level_line(half, color=INK, linewidth=0.9, linestyle=DASHED, label="Band’s half-width")
    axes.set(ylim=(0, 1.08 * max(half, gaps.max())), ylabel="Largest gap")


def _figure(result: Coverage, canvas: Canvas) -> None:
    count = len(result.rows)
    panels = canvas.panels(count, columns=min(count, 2), height=1.7 if count < 3 else 1.2)
    of_statistic = [row for row in result.rows if row.target is not None]
    for at, (axes, row) in enumerate(zip(panels, result.rows, strict=True)):
        axes.set(title=_name(row.interval))
        if row.target is None:
            _gaps(axes, row, 2.2 / canvas.columns)
            continue
        limits = _vertical_limits(of_statistic, row.target)
        low, high = row.ends[:INTERVALS_DRAWN].T
        missed = (low > row.target) | (high < row.target)
        _trials(axes, low.clip(*limits), high.clip(*limits), missed, 2.2 / canvas.columns)
        for beyond, edge, arrow in ((low < limits[0], 0, "v"), (high > limits[1], 1, "^")):
            for chosen, colour in ((beyond & ~missed, MID), (beyond & missed, WARM)):
                if (x := np.flatnonzero(chosen) + 1).size:
                    style: dict[str, Any] = {"color": colour, "markersize": 3.5, "clip_on": False}
                    axes.points(x, np.full(x.size, limits[edge]), arrow, **style)
        axes.level_line(row.target, color=INK, linewidth=0.9, label="Target")
        axes.set(ylim=limits)
        if at % canvas.columns == 0:
            axes.set(ylabel=capital(result.definition.label))
    for axes in panels[-canvas.columns :]:
        axes.set(xlabel="Trial")


def _by_size(result: Coverage, kinds: dict[str, list[Row]], canvas: Canvas) -> None:
    [axes] = canvas.panels()
    axes.level_line(result.level, color=INK, linewidth=0.7, label="Promised level")
    for index, (kind, rows) in enumerate(kinds.items()):
        # Each kind stands a little to the side, so that the error bars do not hide each other.
        n = np.array([row.n for row in rows]) * 1.015 ** (index - (len(kinds) - 1) / 2)
        low, shares, high = np.array([(r.low, r.coverage, r.high) for r in rows], np.float64).T
        axes.plot(n, shares, marker="o", markersize=3.5, label=_name(kind), **series(index))
        marks.segments(
            axes, low, high, n, upright=True, color=series(index)["color"], linewidth=0.8
        )
    axes.set(xscale="log", xlabel=marks.log_label("Sample size"), ylabel="Coverage")


def present(result: Coverage, look: Look) -> Parts:
    given = [row for row in result.rows if row.high is not None]
    tables = {"main": _table(result, look)}
    if isinstance(result.n, int):
        drawn = min(INTERVALS_DRAWN, result.trials)
        facts = {"given": given, "drawn": drawn, "runs_off": _runs_off(result)}
        return Parts(tables, {"main": partial(_figure, result)}, facts)
    kinds: dict[str, list[Row]] = {}
    for row in sorted(given, key=lambda row: row.n):
        kinds.setdefault(row.interval, []).append(row)
    figures = {"main": partial(_by_size, result, kinds)}
    return Parts(tables, {**figures}, {"kinds": kinds}, template="coverage-sizes")
