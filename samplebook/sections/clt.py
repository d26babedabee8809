"""The mean's distribution at each n, under the normal curve."""

from functools import partial

import numpy as np

from samplebook.analyses.smoothing.kernels import KERNELS
from samplebook.analyses.studies.clt import Clt
from samplebook.display import marks
from samplebook.display.canvas import Canvas
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.tables import Table, numbers, simulated
from samplebook.display.templates import Parts


def _is_exact(result: Clt) -> bool:
    return all(row.exact_distance is not None for row in result.rows)


def _table(result: Clt, look: Look) -> Table:
    column = partial(simulated, result.rows, digits=look.digits)
    return Table(
        numbers(Markdown("*n*"), (row.n for row in result.rows)),
        column("Mean", "mean"),
        column("Standard deviation", "sd"),
        numbers("Exact sd", (row.exact_sd for row in result.rows), digits=look.digits),
        numbers(
            "Exact skewness",
            (row.exact_skewness for row in result.rows),
            figures=3,
            digits=look.digits,
        ),
        None if result.applies else column("Interquartile range", "iqr"),
        numbers(
            "Exact gap", (r.exact_distance for r in result.rows), figures=3, digits=look.digits
        ),
        None if _is_exact(result) else column("Simulated gap", "distance"),
    )


def _figure(result: Clt, canvas: Canvas) -> None:
    count = len(result.rows)
    panels = canvas.panels(count, columns=4 if count == 4 else 0, height=1.25)
    for axes, row in zip(panels, result.rows, strict=True):
        edges, _ = marks.histogram(
            axes, row.values, canvas.look, simulated=True, label="Simulated means"
        )
        mean, sd = row.normal
        if sd:
            x = np.linspace(min(edges[0], mean - 3 * sd), max(edges[-1], mean + 3 * sd), 200)
            marks.curve_over(
                axes, x, KERNELS["gaussian"]((x - mean) / sd) / sd, label="Normal curve"
            )
            axes.set(xlim=(x[0], x[-1]))
        axes.set(title=f"n = {row.n:,}", xlabel="Mean", yticks=[])
    for axes in panels[:: canvas.columns]:
        axes.set(ylabel="Density")


def present(result: Clt, look: Look) -> Parts:
    facts = {"is_exact": _is_exact(result)}
    return Parts({"main": _table(result, look)}, {"main": partial(_figure, result)}, facts)
