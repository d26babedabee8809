"""The mean's distribution at each n, under the normal curve."""

from functools import partial

import numpy as np

from samplebook.analyses.inference.experiment import Experiment
from samplebook.analyses.smoothing.kernels import KERNELS
from samplebook.analyses.studies.clt import Clt
from samplebook.display import marks
from samplebook.display.canvas import Canvas
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.tables import Table, numbers, simulated
from samplebook.display.templates import Parts

CODE = (Experiment.values,)


def _table(r: Clt, look: Look) -> Table:
    column = partial(simulated, r.rows, digits=look.digits)
    return Table(
        numbers(Markdown("*n*"), (row.n for row in r.rows)),
        column("Mean", "mean"),
        column("Standard deviation", "sd"),
        numbers("Exact sd", (row.exact_sd for row in r.rows), digits=look.digits),
        numbers(
            "Exact skewness", (row.exact_skewness for row in r.rows), figures=3, digits=look.digits
        ),
        None if r.applies else column("Interquartile range", "iqr"),
        column("Gap from normal", "distance"),
    )


def _figure(r: Clt, canvas: Canvas) -> None:
    count = len(r.rows)
    panels = canvas.panels(count, columns=4 * (count == 4), height=1.25)
    for at, (axes, row) in enumerate(zip(panels, r.rows, strict=True)):
        edges, _ = marks.histogram(
            axes, row.values, canvas.look, simulated=True, label="Simulated means"
        )
        mean, sd = row.normal
        if sd:
            x = np.linspace(min(edges[0], mean - 3 * sd), max(edges[-1], mean + 3 * sd), 200)
            marks.curve_over(
                axes, x, KERNELS["gaussian"]((x - mean) / sd) / sd, label="Normal curve"
            )
            axes.set_xlim(x[0], x[-1])
        axes.set(
            title=f"n = {row.n:,}",
            xlabel="Mean",
            yticks=[],
            ylabel="Density" * (at % canvas.columns == 0),
        )


def present(r: Clt, look: Look) -> Parts:
    return Parts({"main": _table(r, look)}, {"main": partial(_figure, r)})
