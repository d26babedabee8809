"""Estimates against the true density, and their bias, variance and MSE against the bandwidth."""

from functools import partial

import numpy as np

from samplebook.analyses.studies.kde_tradeoff import KdeTradeoff
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, DASHED, WARM, Canvas, series
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.numbers import number
from samplebook.display.tables import Table, TableColumn, numbers, simulated
from samplebook.display.templates import Parts

# Each error's name in print, and its field in a row of the result.
FIELDS = {"MSE": "mse", "Squared bias": "bias2", "Variance": "variance"}
MARKERS = {"MSE": "o", "Squared bias": "s", "Variance": "D"}


def _table(result: KdeTradeoff, look: Look, *, exact: bool) -> Table:
    def column(header: str) -> TableColumn:
        if exact:
            values = (getattr(row, f"exact_{FIELDS[header]}") for row in result.rows)
            return numbers(header, values, digits=look.digits, scientific=True)
        return simulated(result.rows, header, FIELDS[header], digits=look.digits, scientific=True)

    return Table(
        numbers(Markdown("*h*"), (row.bandwidth for row in result.rows)),
        column("Squared bias"),
        column("Variance"),
        column("MSE"),
        bold=[at for at, row in enumerate(result.rows) if row.bandwidth == result.best],
    )


def _estimates(result: KdeTradeoff, canvas: Canvas) -> None:
    top = 1.9 * result.truth.max() or 1
    panels = canvas.panels(len(result.rows), height=1.05)
    for axes, row in zip(panels, result.rows, strict=True):
        axes.plot(
            result.x, row.example, color=ACCENT, linewidth=0.9, label="Estimate from one sample"
        )
        axes.plot(
            result.x,
            result.truth,
            color=WARM,
            linestyle=DASHED,
            linewidth=1.1,
            label="True density",
        )
        axes.set(title=f"h = {number(row.bandwidth)}", ylim=(0, top))
    for axes in panels[-canvas.columns :]:
        axes.set(xlabel="Value")
    marks.shared_y(canvas, "Density")


def _tradeoff(result: KdeTradeoff, canvas: Canvas) -> None:
    [axes] = canvas.panels(height=2.1)
    h = [row.bandwidth for row in result.rows]
    for index, (name, key) in enumerate(FIELDS.items()):
        axes.plot(
            h, [getattr(row, f"exact_{key}") for row in result.rows], label=name, **series(index)
        )
        simulated_values = [getattr(row, key) for row in result.rows]
        axes.points(
            h,
            simulated_values,
            MARKERS[name],
            color=series(index)["color"],
            markersize=4,
            markerfacecolor="none",
        )
    marks.mark(axes, result.best, "Best bandwidth", linewidth=0.7)
    seen = np.array([(row.mse, row.variance, row.bias2) for row in result.rows])
    seen = seen[seen > 0] if seen.any() else np.ones(1)
    axes.set(xscale="log", yscale="log", ylim=(seen.min() / 10, seen.max() * 3))
    axes.set(xlabel=marks.log_label("Bandwidth, h"), ylabel=marks.log_label("Average error"))


def present(result: KdeTradeoff, look: Look) -> Parts:
    return Parts(
        tables={
            "main": _table(result, look, exact=True),
            "simulated": _table(result, look, exact=False),
        },
        figures={"main": partial(_estimates, result), "tradeoff": partial(_tradeoff, result)},
        facts={"best": next(row for row in result.rows if row.bandwidth == result.best)},
    )
