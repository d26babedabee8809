"""The simulated order statistic under its exact density."""

from functools import partial

import numpy as np

from samplebook.analyses.studies.order import Order, order_density
from samplebook.display import marks
from samplebook.display.canvas import WARM, Canvas
from samplebook.display.look import Look
from samplebook.display.tables import Table, numbers, words
from samplebook.display.templates import Parts

CODE = (order_density,)


def _table(r: Order, look: Look) -> Table:
    errors = [r.mean_error, r.variance_error, r.median_error]
    return Table(
        words("Quantity", ["Mean", "Variance", "Median"]),
        numbers("Simulated", [r.mean, r.variance, r.median], errors, digits=look.digits),
        numbers(
            "Exact", [r.exact_mean, r.exact_variance, r.exact_median], figures=5, digits=look.digits
        ),
    )


def _figure(r: Order, canvas: Canvas) -> None:
    [axes] = canvas.panels(height=1.6)
    ordered = np.sort(r.values)
    if r.discrete:
        x, counts = np.unique(ordered, return_counts=True)
        width = 0.35 * np.diff(x).min(initial=np.ptp(x) or 1)
        heights = np.column_stack([counts / r.trials, 0 * x]).ravel()[:-1]
        marks.bars(axes, np.column_stack([x - width, x + width]).ravel(), heights, "Simulated")
        exact = order_density(r.world, r.k, r.n, x)
        marks.curve_over(axes, x, exact, linestyle="", marker="o", markersize=3, label="Exact")
    else:
        edges, _ = marks.histogram(axes, ordered, canvas.look, simulated=True, label="Simulated")
        x = np.linspace(max(edges[0], ordered[0]), edges[-1], 300)
        marks.curve_over(
            axes, x, order_density(r.world, r.k, r.n, x), color=WARM, label="Exact density"
        )
    axes.set(
        xlabel=f"Value of rank {r.k:,} among {r.n:,}",
        ylabel="Probability" if r.discrete else "Density",
    )


def present(r: Order, look: Look) -> Parts:
    return Parts({"main": _table(r, look)}, {"main": partial(_figure, r)})
