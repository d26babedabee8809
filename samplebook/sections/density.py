"""The density curves over the histogram, and the bandwidths on the cross-validation curve."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from samplebook.analyses.smoothing import kernels
from samplebook.analyses.smoothing.bins import bulk
from samplebook.analyses.smoothing.defaults import Smoothing
from samplebook.analyses.studies.density import Curve, Density
from samplebook.display import groups, marks
from samplebook.display.canvas import GREY, INK, MID, Canvas, series
from samplebook.display.estimates import NONE
from samplebook.display.look import Look
from samplebook.display.markup import plain
from samplebook.display.names import capital, title_of
from samplebook.display.numbers import number, percent
from samplebook.display.panel import Panel
from samplebook.display.tables import Table, grouped, numbers, spans, words
from samplebook.display.templates import Parts


def _label(r: Density, curve: Curve) -> str:
    kernel = len({c.kernel for c in r.curves}) > 1
    widths = len({(c.asked, c.bandwidth) if c.asked == "given" else c.asked for c in r.curves}) > 1
    rule = f"h = {number(curve.bandwidth)}" if curve.rule == "given" else title_of(curve.rule)
    return capital(", ".join([title_of(curve.kernel)] * kernel + [rule] * (widths or not kernel)))


def _table(r: Density, look: Look) -> Table:
    drawn = {curve.asked.replace("-", "_") for curve in r.curves}
    others = {rule: h for rule, h in r.rules.items() if rule not in drawn}
    return Table(
        words(
            "Curve or rule",
            [*(_label(r, c) for c in r.curves), *(capital(title_of(o)) for o in others)],
        ),
        numbers(
            "Bandwidth", [*(c.bandwidth for c in r.curves), *others.values()], digits=look.digits
        ),
        words(
            "Clear peaks near",
            [
                *("; ".join(number(p, c.bandwidth / 2) for p in c.peaks[:5]) for c in r.curves),
                *("not drawn" for _ in others),
            ],
            numeric=True,
        ),
        bold=[0],
        terms=[f"{title_of(rule)}’s rule" for rule in (*(c.rule for c in r.curves), *others)],
    )


def _quantities(results: Sequence[Density], by: str | None, look: Look) -> Table:
    rows = ((text, r.name or "", q) for r in results for text, q in r.quantities.items())
    texts, names, found = zip(*rows, strict=True)
    intervals, errors = [q.interval or NONE for q in found], [q.se for q in found]
    return Table(
        grouped(by, [*names]) if by else None,
        words("Quantity", texts),
        numbers("Estimate", (q.estimate for q in found), unit=errors, digits=look.digits),
        numbers("Standard error", errors, figures=3, digits=look.digits),
        spans("Interval", intervals, look.digits) if {*intervals} != {NONE} else None,
    )


def _risk(axes: Panel, r: Density) -> None:
    rules = Smoothing.of(r.sample).rules
    h, risk = rules.risk_curve
    widths = [curve.bandwidth * kernels.KERNELS[curve.kernel].sd for curve in r.curves]
    shown = (h >= min(widths) / 2.5) & (h <= max(widths) * 2.5)
    shown |= shown.sum() < 10
    axes.plot(h[shown], risk[shown], color=GREY)
    for index, width in enumerate(widths):
        if h[0] <= width <= h[-1]:
            axes.points(
                width,
                rules.risk(width),
                "osD^v<"[index % 6],
                color=series(index)["color"],
                markersize=4.5,
            )
    axes.set(xlabel=marks.log_label("Bandwidth"), xscale="log")
    axes.set(ylabel="Cross-validation score", yticks=[])


def _scored(r: Density) -> bool:
    """Whether the cross-validation curve is drawn: it is when bandwidths are being compared."""
    return len({curve.kernel for curve in r.curves}) == 1 and (
        len(r.curves) > 1 or r.curves[0].asked == "cross-validation"
    )


def _figure(r: Density, canvas: Canvas) -> None:
    by_rule = _scored(r)
    axes, *rest = canvas.panels(1 + by_rule, height=2.0, shares=(2, 1) if by_rule else ())
    values, first = Smoothing.of(r.sample).values, r.curves[0]
    marks.histogram(axes, values, canvas.look, share=values.size / r.sample.n, faint=True)
    low, high = bulk(values)[[0, -1]] + 2.5 * first.bandwidth * kernels.KERNELS[
        first.kernel
    ].sd * np.array([-1, 1])
    low, high = marks.padded(max(low, first.grid[0]), min(high, first.grid[-1]), 0.02)
    low, high = marks.limits_or(canvas.look, (low, high))
    for index, curve in enumerate(r.curves):
        inside = (curve.grid >= low) & (curve.grid <= high)
        every = inside.sum() // 1_500 + 1
        x, y = curve.grid[inside][::every], curve.heights[inside][::every]
        marks.curve_over(axes, x, y, label=_label(r, curve) * (len(r.curves) > 1), **series(index))
    if r.band is not None:
        shown = np.flatnonzero((first.grid >= low) & (first.grid <= high))
        shown = shown[:: shown.size // marks.RESOLUTION + 1]
        label = plain(f"{percent(r.level)} band")
        axes.fill_between(first.grid[shown], *r.band[:, shown], color=MID, alpha=0.35, label=label)
        top = axes.y.limits[1]
        axes.set(ylim=(0, np.clip(1.03 * r.band[1, shown].max(initial=0), top, 2 * top)))
    if (world := r.sample.population) and not world.discrete:
        x = np.linspace(low, high, 400)
        marks.curve_over(axes, x, world.density(x), color=INK, linewidth=0.9, label="True density")
    if mass := r.point_mass:
        marks.mark(axes, mass.value, f"Point mass of {mass.share:.0%}", linewidth=2.5)
        low, high = marks.padded(min(low, mass.value), max(high, mass.value), 0.02)
    axes.set(xlim=(low, high), xlabel=marks.variable(r.sample), ylabel="Density")
    for other in rest:
        _risk(other, r)


def _by_group(r: Density, look: Look) -> Parts:
    drawn = [g for g in r.groups if g.curves]
    table = Table(
        words(r.by or "", (g.name for g in r.groups)),
        numbers("Values", (g.sample.n for g in r.groups)),
        numbers("Bandwidth", (g.bandwidth for g in r.groups), figures=3, digits=look.digits),
        words(
            "Peaks",
            (
                ", ".join(number(x, g.bandwidth / 2) for x in g.curves[0].peaks) if g.curves else ""
                for g in r.groups
            ),
        ),
    )

    def figure(canvas: Canvas) -> None:
        limits = marks.limits_or(look, marks.window(r.sample.sorted, 0.12))
        for axes, style, g in groups.overlaid(canvas, drawn, [g.name for g in drawn]):
            curve = g.curves[0]
            inside = np.flatnonzero((curve.grid >= limits[0]) & (curve.grid <= limits[1]))
            inside = inside[:: inside.size // (2 * marks.RESOLUTION) + 1]
            axes.plot(curve.grid[inside], curve.heights[inside], **style)
            axes.set(xlim=limits, xlabel=marks.variable(r.sample))
        marks.shared_y(canvas, "Density")

    tops = {g.name: float(g.curves[0].grid[g.curves[0].heights.argmax()]) for g in drawn}
    tables = {"main": table}
    if r.quantities and drawn:
        tables["quantities"] = _quantities(drawn, r.by, look)
    return Parts(tables, {"main": figure}, {"tops": tops}, template="density-by")


def present(r: Density, look: Look) -> Parts:
    if r.groups:
        return _by_group(r, look)
    if r.density is None:
        return Parts()
    tables = {"main": _table(r, look)}
    if r.at_points:
        tables["points"] = Table(
            numbers(marks.variable(r.sample), r.x, in_full=12),
            numbers("Density", r.density, digits=look.digits),
            *(
                numbers(header, ends, figures=3, digits=look.digits)
                for header, ends in (("Band from", r.low), ("Band to", r.high))
                if ends is not None
            ),
        )
    if r.quantities:
        tables["quantities"] = _quantities([r], None, look)
    rules = [h for h in r.rules.values() if h]
    return Parts(
        tables,
        {"main": partial(_figure, r)},
        {
            "first": r.curves[0],
            "scored": _scored(r),
            "narrowest": min(rules),
            "widest": max(rules),
            "remote": marks.remote(Smoothing.of(r.sample).values, look),
        },
    )
