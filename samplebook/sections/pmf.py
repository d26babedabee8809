"""The PMF and CDF table, the histogram estimator and the CDF that it implies."""

from functools import partial
from math import ceil
from typing import Literal

import numpy as np

from samplebook.analyses.smoothing.bins import bulk, edges_of
from samplebook.analyses.studies.pmf import Pmf, WidthSearch, pmf
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, GREY, Canvas
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.numbers import number
from samplebook.display.precision import to_tell_apart
from samplebook.display.tables import FOLD_ABOVE, Table, numbers, words
from samplebook.display.templates import Parts

MOST_GROUPS_ACROSS = 8


def _names(r: Pmf) -> list[Markdown]:
    if r.edges is None:
        assert r.values is not None
        unit = to_tell_apart(r.values)
        return [number(value, in_full=12, unit=unit) for value in r.values.tolist()]
    edges = [number(edge, figures=6, unit=np.diff(r.edges).min()) for edge in r.edges.tolist()]
    last = len(edges) - 2
    return [
        Markdown(
            ("\\[" if r.closed == "left" or at == 0 else "\\(")
            + f"{edges[at]}, {edges[at + 1]}"
            + ("\\]" if r.closed == "right" or at == last else "\\)")
        )
        for at in range(last + 1)
    ]


def _for_table(r: Pmf, look: Look) -> Pmf:
    """With neighbouring bins joined, if nobody asked for these and they would make a long table."""
    if r.edges is None or r.counts.size < FOLD_ABOVE or look.width or look.bins or look.range:
        return r
    closed: Literal["left", "right"] = "left" if r.closed == "left" else "right"
    if not np.array_equal(r.edges, edges_of(r.sample.sorted, closed=closed)):
        return r
    # The total takes a row, and a partial bin at either end may take another.
    joined = ceil(r.counts.size / (FOLD_ABOVE - 2))
    kept = np.rint(r.edges / np.median(np.diff(r.edges))) % joined == 0
    kept[[0, -1]] = True
    return pmf(r.sample, bins=r.edges[kept].tolist(), closed=closed)


def _places(r: Pmf, look: Look) -> int:
    return max(len(str(r.n)), 3) if look.digits is None else look.digits


def _table(r: Pmf, look: Look) -> Table:
    places, density = _places(r, look), None
    if r.density is not None:
        # One precision for the column, which the tallest bar sets.
        density = numbers(
            "Density", [*r.density, ""], resolution=r.density.max() / 200, digits=look.digits
        )
    return Table(
        words(marks.variable(r.sample), [*_names(r), "Total"]),
        numbers("Count", [*r.counts, r.counts.sum()]),
        numbers("PMF", [*r.pmf, r.pmf.sum()], digits=places),
        density,
        numbers("CDF", [*r.cdf, ""], digits=places),
        bold=[len(r.counts)],
        halved=True,
    )


def _figure(r: Pmf, canvas: Canvas) -> None:
    left, right = canvas.panels(2, height=1.8)
    x = r.sample.sorted
    limits = marks.window(x)
    if r.edges is None or r.density is None:
        assert r.values is not None
        marks.segments(left, 0 * r.pmf, r.pmf, r.values, upright=True, color=ACCENT)
        left.points(r.values, r.pmf, color=ACCENT, markersize=4)
        left.set(ylabel="PMF", ylim=(0, 1.08 * r.pmf.max()))
        marks.ecdf_line(right, x, limits)
        for axes in (left, right) if not np.any(r.values % 1) else ():
            axes.x.is_whole = True
    else:
        marks.bars(left, r.edges, r.density)
        left.set(ylabel="Density")
        right.plot(r.edges, [r.cdf[0] - r.pmf[0], *r.cdf], color=ACCENT)
        right.set(ylim=(0, 1.03))
        if bulk(x).size == x.size or canvas.look.range:
            limits = marks.padded(r.edges[0], r.edges[-1], 0.02)
        else:
            limits = marks.window(x, 0.2)
    if world := r.sample.population:
        marks.true_cdf(right, world, limits)
    right.set(ylabel="CDF")
    for axes in (left, right):
        axes.set(xlim=limits, xlabel=marks.variable(r.sample))


def _scores(r: Pmf, search: WidthSearch, canvas: Canvas) -> None:
    [axes] = canvas.panels(height=1.5)
    axes.plot(search.widths, search.scores, color=GREY, linewidth=0.9)
    axes.points(search.best, search.scores.min(), color=ACCENT, markersize=4.5)
    label = marks.log_label(marks.axis_label("Bin width", r.sample.units))
    axes.set(xlabel=label, ylabel="Score", xscale="log")


def _by_group(r: Pmf, look: Look) -> Parts:
    names, places = _names(r), 3 if look.digits is None else look.digits
    shares = (numbers(g.name, g.pmf, digits=places) for g in r.groups[:MOST_GROUPS_ACROSS])

    def figure(canvas: Canvas) -> None:
        heights = [g.pmf if g.density is None else g.density for g in r.groups]
        panels = canvas.panels(len(r.groups), height=1.2 if len(r.groups) <= 6 else 0.7)
        for axes, group, own in zip(panels, r.groups, heights, strict=True):
            if r.values is not None:
                marks.segments(
                    axes, 0 * own, own, r.values, upright=True, color=ACCENT, linewidth=3
                )
            elif r.edges is not None:
                marks.bars(axes, r.edges, own)
            axes.set(
                title=group.name,
                ylim=(0, 1.06 * np.max(heights) or 1),
                xlim=marks.window(r.sample.sorted, 0.1),
            )
        for axes in panels[-canvas.columns :]:
            axes.set(xlabel=marks.variable(r.sample))
        marks.shared_y(canvas, "PMF" if r.edges is None else "Density")

    fullest = {g.name: names[g.counts.argmax()] for g in r.groups}
    table = Table(words(marks.variable(r.sample), names), *shares)
    return Parts(
        {"main": table},
        {"main": figure},
        {"fullest": fullest, "across": MOST_GROUPS_ACROSS},
        template="pmf-by",
    )


def present(r: Pmf, look: Look) -> Parts:
    if r.groups:
        return _by_group(r, look)
    tops = np.flatnonzero(r.counts == r.counts.max())
    widths = np.diff(r.edges) if r.edges is not None else np.ones(1)
    usual = float(np.sort(widths)[(widths.size - 1) // 2])
    names, figures = _names(r), {"main": partial(_figure, r)}
    places, listed = _places(r, look), _for_table(r, look)
    if r.cross_validation:
        figures["scores"] = partial(_scores, r, r.cross_validation)
    return Parts(
        {"main": _table(listed, look)},
        {**figures},
        {
            "fullest": [names[at] for at in tops],
            "most": int(r.counts.max()),
            "share": float(r.pmf.max()),
            "adds_up": np.allclose(
                listed.pmf.round(places).cumsum(),
                listed.pmf.cumsum().round(places),
                rtol=0,
                atol=1e-12,
            ),
            "rows": listed.counts.size,
            "width": usual,
            "unequal": int((np.abs(widths / usual - 1) > 1e-3).sum()),
            "empty": int((r.counts == 0).sum()),
            "remote": marks.remote(r.sample.sorted, look),
        },
        attachments={} if listed is r else {"main": {"bins": _table(r, look).csv}},
    )
