"""The series with its trend or shifts, the shape of its cycles, and its autocorrelations."""

from functools import partial
from math import sqrt

import numpy as np

from samplebook.analyses.data.designs import Trend
from samplebook.analyses.inference import shifts
from samplebook.analyses.inference.cycles import Cycle
from samplebook.analyses.inference.timeline import IN_A_YEAR
from samplebook.analyses.results import Floats, Interval
from samplebook.analyses.studies.series import TimeSeries
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, DASHED, GREY, WARM, Canvas
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.numbers import number, percent
from samplebook.display.panel import Panel
from samplebook.display.precision import style_for
from samplebook.display.tables import Table, rounded, spans, words
from samplebook.display.templates import Parts
from samplebook.display.timeplots import thinned, time_plot

MOST_STEMS = 40
# A cycle of more steps than this is told in a longer unit: 7 days, and not 168 hours.
USUAL_OWN_STEPS, MOST_OWN_STEPS = 60, {"day": 400, "month": 36}
SMALLEST_P_SHOWN = 1e-4
NONE = Interval("none")


def _interval(found: Trend | shifts.Shift) -> Interval:
    return Interval("t", found.low, found.high)


def length_of(r: TimeSeries, steps: float) -> str:
    """A number of steps in the handiest unit of time, such as "12 months"."""
    line, unit = r.timeline, r.timeline.step_unit
    if line.calendar.unit not in IN_A_YEAR:
        count, unit = steps * line.step, "row" if line.calendar.unit == "row" else "unit"
    elif unit and steps <= MOST_OWN_STEPS.get(unit, USUAL_OWN_STEPS):
        count = steps
    else:
        counts = {u: steps / (line.steps_in(u) or 1) for u in IN_A_YEAR if u != "quarter"}
        unit = next((u for u in counts if counts[u] >= 2), "second")
        count = counts[unit]
    text = f"{number(float(count), figures=3)} {unit}{'' if count == 1 else 's'}"
    return f"{text} of {r.timed.clock.column}" if unit == "unit" else text


def _p_text(p: float | None) -> str:
    if p is None:
        return ""
    return f"< {SMALLEST_P_SHOWN:g}" if p < SMALLEST_P_SHOWN else number(p, figures=1)


def _table(r: TimeSeries, look: Look) -> Table:
    rows: list[tuple[str, float, Interval, float | None, float | None]] = []
    rows.append(("Mean of the values", float(r.sample.x.mean()), NONE, None, None))
    if t := r.own_trend:
        per = t.per if t.per in (*IN_A_YEAR, "row") else f"unit of {r.timed.clock.column}"
        rows.append((f"Slope, per {per}", t.estimate, _interval(t), t.share, None))
    rows += [
        (f"Shift after {s.after}", s.estimate, _interval(s), s.share, s.p_value) for s in r.shifts
    ]
    rows += [
        (f"Swing over {length_of(r, c.period)}", c.swing, NONE, c.share, c.p_value)
        for c in r.cycles
    ]
    if t and r.n == r.steps:
        rows.append(("Standard deviation of the rest", float(r.remainder.std()), NONE, None, None))
    mean = number(rows[0][1], digits=look.digits, **style_for("centre", None, r.sample, None))
    names, sizes, intervals, shares, p_values = zip(*rows, strict=True)
    return Table(
        words("Part", names),
        rounded(
            "Size", sizes, [mean, *(number(s, figures=3, digits=look.digits) for s in sizes[1:])]
        ),
        spans("95% interval", intervals, look.digits)
        if any(i.bounded for i in intervals)
        else None,
        words(
            "Variance explained",
            ["" if s is None else percent(round(s, 3), figures=2) for s in shares],
            numeric=True,
        ),
        words(Markdown("*p*"), map(_p_text, p_values), numeric=True),
    )


def _main(r: TimeSeries, canvas: Canvas) -> None:
    time_plot(canvas.panels(1, height=2.3)[0], r, ticks=6 if canvas.sheet else 8)


def _seasons(axes: Panel, r: TimeSeries, cycle: Cycle, x: Floats) -> Floats:
    """Names the parts of a turn, and returns x moved so that January, Monday or 00:00 is first."""
    names = [r.timeline.season(place, cycle.calendar) or "" for place in x]
    if not names[0]:
        axes.set(xlabel=f"Steps into the cycle of {length_of(r, cycle.period)}")
        axes.x.is_whole = True
        return x
    first = (
        min(names)
        if cycle.calendar == "day"
        else next((n for n in ("January", "Q1", "Monday") if n in names), names[0])
    )
    changes = [at for at in range(x.size) if names[at] != names[at - 1]]
    x = (x - x[next((at for at in changes if names[at] == first), 0)]) % cycle.period
    changes.sort(key=lambda at: x[at])
    ticks = changes[:: 1 if len(changes) <= 7 else max(len(changes) // 4, 2)]
    short = 5 if cycle.calendar == "day" else 3
    axes.x.set_ticks(x[ticks], [names[at][:short] for at in ticks])
    axes.set(xlabel=f"Time of {cycle.calendar}")
    return np.asarray(x)


def _shape(axes: Panel, r: TimeSeries, cycle: Cycle) -> None:
    points = cycle.shape.size
    x = _seasons(axes, r, cycle, np.arange(points, dtype=np.float64) * (cycle.period / points))
    order = np.argsort(x)
    axes.level_line(0, color=GREY, linewidth=0.6)
    marker = "o" if points <= MOST_STEMS else ""
    axes.plot(x[order], cycle.shape[order], color=ACCENT, marker=marker, markersize=3)
    axes.set(ylabel=marks.axis_label("Effect", r.sample.units))


def _correlations(axes: Panel, r: TimeSeries, found: Floats) -> None:
    lags = np.arange(1.0, found.shape[1])
    reach = 1.96 / sqrt(r.steps)
    limits = marks.padded(lags[0], lags[-1], 0.03)
    axes.fill_between(limits, -reach, reach, color="#ececec")
    axes.level_line(0, color=GREY, linewidth=0.6)
    if lags.size <= MOST_STEMS:
        marks.segments(axes, 0 * lags, found[0, 1:], lags, True, color=ACCENT, label="Series")
    else:
        axes.plot(*thinned(lags, found[0, 1:]), color=ACCENT, linewidth=1.1, label="Series")
    if r.remainder.any():
        few = {"marker": "o", "markersize": 2.5, "linestyle": ""}
        style = few if lags.size <= MOST_STEMS else {"linewidth": 0.8, "linestyle": DASHED}
        axes.plot(*thinned(lags, found[1, 1:]), color=WARM, label="The rest", **style)  # type: ignore[arg-type]
    axes.x.is_whole = True
    axes.set(
        xlim=limits, xlabel=f"Lag ({r.timeline.step_unit or 'step'}s)", ylabel="Autocorrelation"
    )


def _parts(r: TimeSeries, canvas: Canvas) -> None:
    count = len(r.cycles) + (r.correlations is not None)
    panels = canvas.panels(count, columns=min(count, 2), height=1.5)
    for axes, cycle in zip(panels, r.cycles, strict=False):
        _shape(axes, r, cycle)
    if r.correlations is not None:
        _correlations(panels[-1], r, r.correlations)


def present(r: TimeSeries, look: Look) -> Parts:
    return Parts(
        {"main": _table(r, look)},
        {"main": partial(_main, r), "parts": partial(_parts, r)},
        {
            "interval": _interval,
            "length": partial(length_of, r),
            "time_units": tuple(IN_A_YEAR),
        },
    )
