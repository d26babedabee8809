"""The smoothed curve with its band, and the bandwidth on the cross-validation curve."""

from functools import partial
from typing import Any

import numpy as np

from samplebook.analyses.inference.timeline import Calendar, moment
from samplebook.analyses.results import Interval
from samplebook.analyses.studies.smooth import Smooth
from samplebook.display import marks
from samplebook.display.canvas import GREY, PALE, WARM, Canvas
from samplebook.display.look import Look
from samplebook.display.markup import plain
from samplebook.display.numbers import number, percent, with_units
from samplebook.display.panel import Panel
from samplebook.display.tables import Table, numbers, spans, words
from samplebook.display.templates import Parts
from samplebook.display.timeplots import date_ticks

ROWS_SHOWN = 7
NAMES = {"local-linear": "local linear", "nadaraya-watson": "Nadaraya–Watson"}
BANDWIDTHS_SHOWN = 8  # The cross-validation curve runs this many times wider and narrower.


def _date(years: float) -> str:
    return moment(years).date().isoformat()


def _rows(r: Smooth) -> np.ndarray:
    """The points of the fit that the table lists."""
    if r.at_points:
        return np.arange(r.x.size)
    quantiles = np.quantile(r.sample.columns[1], np.linspace(0, 1, ROWS_SHOWN))
    return np.unique(np.searchsorted(r.x, quantiles).clip(max=r.x.size - 1))


def _resolution(r: Smooth) -> float:
    """How finely a fitted value is printed."""
    if r.se is None:
        return r.sample.spread / 100
    return float(r.se[_rows(r)].min()) / 10


def _step(r: Smooth) -> float:
    """How finely a place along the curve is printed."""
    return min(r.bandwidth, float(np.ptp(r.curve.x)) / 10) / 4


def _table(r: Smooth, look: Look) -> Table:
    rows = _rows(r)
    header, x = marks.variable(r.sample, 1), r.x[rows]
    if r.is_dated:
        points = words(r.sample.names[1], map(_date, x))
    else:
        points = (
            numbers(header, x, in_full=12)
            if r.at_points
            else numbers(header, x, resolution=_step(r))
        )
    column = partial(numbers, resolution=_resolution(r), digits=look.digits)
    if r.se is None or r.low is None or r.high is None:
        return Table(points, column("Fit", r.fit[rows]))
    ends = (Interval("band", float(r.low[at]), float(r.high[at])) for at in rows)
    return Table(
        points,
        column("Fit", r.fit[rows]),
        column("Standard error", r.se[rows]),
        spans(plain(f"{percent(r.level)} band"), ends, look.digits, figures=2),
    )


def _scores(axes: Panel, r: Smooth) -> None:
    search = r.cross_validation
    narrow, wide = sorted([search.best, r.bandwidth])
    h = search.bandwidths
    shown = (h >= narrow / BANDWIDTHS_SHOWN) & (h <= wide * BANDWIDTHS_SHOWN)
    axes.plot(h[shown], search.scores[shown], color=GREY)
    if r.score is not None:
        axes.points(r.bandwidth, r.score, color=WARM, markersize=4.5)
    lowest = float(search.scores.min())
    # Very narrow bandwidths can score so badly that the minimum would be lost from sight.
    highest = min(float(search.scores[shown].max()), 3 * lowest)
    axes.set(ylim=marks.padded(lowest, max(highest, r.score or 0), 0.08))
    axes.set(xlabel=marks.log_label("Bandwidth"), ylabel="Leave-one-out MSE", xscale="log")


def _figure(r: Smooth, canvas: Canvas) -> None:
    axes, scores = canvas.panels(2, height=2.2, shares=(2, 1))
    (y, x), curve = r.sample.columns, r.curve
    if curve.low is not None and curve.high is not None:
        label = plain(f"{percent(r.level)} band")
        layer: dict[str, Any] = {"zorder": 2.1, "alpha": 0.7} if r.n > marks.MOST_DOTS else {}
        axes.fill_between(curve.x, curve.low, curve.high, color=PALE, label=label, **layer)
    marks.dots(axes, x, y)
    name = NAMES[r.method]
    axes.plot(curve.x, curve.fit, color=WARM, zorder=3, label=f"{name[0].upper()}{name[1:]} fit")
    axes.set(xlabel=marks.variable(r.sample, 1), ylabel=marks.variable(r.sample))
    axes.set(ylim=marks.padded(y.min(), y.max(), 0.12))
    if r.is_dated:
        period = date_ticks(axes, Calendar("year", is_date=True), most=5)
        axes.set(xlabel=marks.axis_label(r.sample.names[1], period))
    _scores(scores, r)


def present(r: Smooth, look: Look) -> Parts:
    curve = r.curve
    lowest, highest = int(curve.fit.argmin()), int(curve.fit.argmax())
    low, high = curve.low, curve.high

    def place(at: int) -> str:
        x = float(curve.x[at])
        return _date(x) if r.is_dated else with_units(number(x, _step(r)), r.sample.column_units[1])

    facts = {
        "name": NAMES[r.method],
        "lowest": (place(lowest), float(curve.fit[lowest])),
        "highest": (place(highest), float(curve.fit[highest])),
        "error": float(np.median(curve.se)) if curve.se is not None else r.sample.spread / 10,
        "may_be_level": low is not None and high is not None and low.max() <= high.min(),
    }
    return Parts({"main": _table(r, look)}, {"main": partial(_figure, r)}, facts)
