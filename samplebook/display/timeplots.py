"""A series against real dates, with its trend or its levels. Long series are thinned."""

from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import dates as matplotlib_dates
from matplotlib.ticker import MaxNLocator

from samplebook.analyses.data.dates import DAYS_A_YEAR
from samplebook.analyses.inference.timeline import Calendar, moment
from samplebook.analyses.results import Floats
from samplebook.analyses.studies.series import TimeSeries
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, DASHED, MID, PALE, WARM
from samplebook.display.panel import Panel

MOST_MARKED_STEPS = 40
MOST_SITES_DRAWN = 60
FEWEST_POINTS_OF_A_SITE = 150  # Thinned to fewer, a line shows teeth that the data lack.
# The line is broken where this many times the usual gap passes without a value.
BREAKING_GAP = 5
YEARS_FOR_WHOLE_TICKS = 3


def thinned(x: Floats, y: Floats, most: int = 2 * marks.RESOLUTION) -> tuple[Floats, Floats]:
    """The lowest and the highest value of each narrow strip, which draw the same picture."""
    if x.size <= 2 * most:
        return x, y
    starts = np.arange(most // 2) * x.size // (most // 2)
    extremes = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)])
    return np.repeat(x[starts], 2), extremes.ravel()


def _broken(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    gaps = np.diff(x)
    if not gaps.any():
        return x, y
    at = np.flatnonzero(gaps > BREAKING_GAP * np.quantile(gaps[gaps > 0], 0.9)) + 1
    return np.insert(x, at, np.nan), np.insert(y, at, np.nan)


def date_ticks(axes: Panel, calendar: Calendar, most: int) -> str:
    """Labels the horizontal axis in years, days or hours. Returns what the labels leave out."""
    low, high = axes.x.limits
    if high - low >= YEARS_FOR_WHOLE_TICKS or not 1 < low < high < 9999:
        years = MaxNLocator(most, steps=[1, 2, 5, 10], integer=True).tick_values(low, high)
        years = [year for year in years if low <= year <= high]
        axes.x.set_ticks(years, [f"{year:.0f}" for year in years])
        return ""
    dates: Any = matplotlib_dates  # The module has no type annotations.
    locator = dates.AutoDateLocator(minticks=max(most // 3, 2), maxticks=most + 1)
    days = locator.tick_values(moment(low), moment(high))
    days = [day for day in days if low <= 1970 + day / DAYS_A_YEAR <= high]
    year = "%Y" if calendar.has_year else "%b"
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
    at_zero = ["", year, "%d %b", "%d %b", "%H:%M", "%H:%M:%S"]
    undated = moment(high).date() == datetime(1970, 1, 1).date()
    formatter = dates.ConciseDateFormatter(
        locator, formats=formats, zero_formats=formats if undated else at_zero
    )
    labels = [
        label.removeprefix("0") if " " in label else label for label in formatter.format_ticks(days)
    ]
    axes.x.set_ticks([1970 + day / DAYS_A_YEAR for day in days], labels)
    first, last = moment(low + 0.02 * (high - low)), moment(high - 0.02 * (high - low))
    if undated or not calendar.has_year or any(label.isdigit() for label in labels):
        return ""
    if first.date() == last.date():
        return f"{first.day} {first:%B %Y}"
    return str(first.year) if first.year == last.year else f"{first.year} to {last.year}"


def _rows(axes: Panel, r: TimeSeries) -> None:
    """What lies behind the means: a faint line for each site or subject, or else the rows."""
    clock, y = r.timed.clock, r.sample.x
    x = r.timed.calendar.readings(clock.times)
    if clock.sites is None:
        marks.dots(axes, x, y, faint=True)
        return
    count = min(int(clock.sites.max()) + 1, MOST_SITES_DRAWN)
    for site in range(count):
        own = clock.sites == site
        line = thinned(x[own], y[own], max(2 * marks.RESOLUTION // count, FEWEST_POINTS_OF_A_SITE))
        axes.plot(*line, color=MID if count < 10 else PALE, linewidth=0.6)


def _course(axes: Panel, r: TimeSeries, x: Floats, labelled: bool) -> None:
    if r.shifts:
        edges = [0, *(shift.index for shift in r.shifts), x.size]
        ends = np.array([(start, stop - 1) for start, stop in pairwise(edges)]).ravel()
        axes.plot(x[ends], r.level[ends], color=WARM, label="Level" if labelled else "")
    elif r.trend:
        label = "Least-squares line" if labelled else ""
        axes.plot(x[[0, -1]], r.level[[0, -1]], color=WARM, linestyle=DASHED, label=label)


def time_plot(axes: Panel, r: TimeSeries, *, ticks: int = 8, legend: bool = True) -> None:
    """Draws a `series` result on one panel, with at most about `ticks` dates on its axis."""
    line, calendar = r.timeline, r.timed.calendar
    x, has_means = calendar.readings(line.times), r.n > r.steps
    if has_means:
        _rows(axes, r)
    axes.plot(
        *_broken(*thinned(x, line.values)),
        color=ACCENT,
        linewidth=1.2 if r.steps <= 200 else 0.8 if r.steps <= 600 else 0.45,
        marker="o" if r.steps <= MOST_MARKED_STEPS else "",
        markersize=2.8,
        label="Mean" if has_means and legend else "",
    )
    _course(axes, r, x, legend)
    axes.set(xlim=marks.padded(x[0], x[-1], 0.015))
    name = r.timed.clock.column or "Row"
    if calendar.origin is None:
        name = f"{name} ({calendar.unit}s since the first)" if calendar.unit else f"{name}, from 0"
    elif calendar.in_years:
        name = date_ticks(axes, calendar, ticks)
    elif line.step == round(line.step):
        axes.x.is_whole = True
    success = r.sample.successes[0]
    axes.set(xlabel=name, ylabel=f"Share {success}" if success else marks.variable(r.sample))
