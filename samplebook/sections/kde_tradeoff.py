"""Estimates against the true density, and their bias, variance and MSE against the bandwidth."""

from functools import partial

import numpy as np

from samplebook.analyses.smoothing import kernels
from samplebook.analyses.studies import kde_tradeoff
from samplebook.analyses.studies.kde_tradeoff import KdeTradeoff
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, WARM, Canvas, series
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.numbers import number
from samplebook.display.tables import Table, numbers, simulated
from samplebook.display.templates import Parts

CODE = (kernels.estimate, kde_tradeoff.exact_moments)
PARTS = {"MSE": "mse", "Squared bias": "bias2", "Variance": "variance"}


def _table(r: KdeTradeoff, exact: bool, look: Look) -> Table:
    order = [*PARTS.items()][1:] + [*PARTS.items()][:1]
    return Table(
        numbers(Markdown("*h*"), (row.bandwidth for row in r.rows)),
        *(
            numbers(
                header,
                (getattr(row, f"exact_{key}") for row in r.rows),
                digits=look.digits,
                scientific=True,
            )
            if exact
            else simulated(r.rows, header, key, digits=look.digits, scientific=True)
            for header, key in order
        ),
        bold=[at for at, row in enumerate(r.rows) if row.bandwidth == r.best],
    )


def _estimates(r: KdeTradeoff, canvas: Canvas) -> None:
    top = 1.9 * r.truth.max() or 1
    for at, (axes, row) in enumerate(
        zip(canvas.panels(len(r.rows), height=1.05), r.rows, strict=True)
    ):
        axes.plot(r.x, row.example, color=ACCENT, linewidth=0.9, label="Estimate from one sample")
        axes.plot(
            r.x, r.truth, color=WARM, linestyle=(0, (5, 2)), linewidth=1.1, label="True density"
        )
        axes.set(
            title=f"h = {number(row.bandwidth)}",
            ylim=(0, top),
            xlabel="Value" * (at >= len(r.rows) - canvas.columns),
        )
    marks.shared_y(canvas, "Density")


def _tradeoff(r: KdeTradeoff, canvas: Canvas) -> None:
    [axes] = canvas.panels(height=2.1)
    h = [row.bandwidth for row in r.rows]
    for index, (name, key) in enumerate(PARTS.items()):
        axes.plot(h, [getattr(row, f"exact_{key}") for row in r.rows], label=name, **series(index))
        simulated_values = [getattr(row, key) for row in r.rows]
        axes.plot(
            h,
            simulated_values,
            "osD"[index],
            color=series(index)["color"],
            markersize=4,
            markerfacecolor="none",
        )
    marks.mark(axes, r.best, "Best bandwidth", linewidth=0.7)
    seen = np.array([(row.mse, row.variance, row.bias2) for row in r.rows])
    seen = seen[seen > 0] if seen.any() else np.ones(1)
    axes.set(xscale="log", yscale="log", ylim=(seen.min() / 10, seen.max() * 3))
    axes.set(xlabel="Bandwidth, h", ylabel="Average over the grid")


def present(r: KdeTradeoff, look: Look) -> Parts:
    return Parts(
        {"main": _table(r, True, look), "simulated": _table(r, False, look)},
        {"main": partial(_estimates, r), "tradeoff": partial(_tradeoff, r)},
        {"best": next(row for row in r.rows if row.bandwidth == r.best)},
    )
