"""The estimators' errors beside their exact values, and their distributions on one scale."""

from functools import partial

import numpy as np

from samplebook.analyses.results import Interval
from samplebook.analyses.studies.estimators import Estimators
from samplebook.display import marks
from samplebook.display.canvas import Canvas
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.names import capital
from samplebook.display.numbers import percent
from samplebook.display.tables import Table, numbers, spans, words
from samplebook.display.templates import Parts


def _table(result: Estimators, look: Look) -> Table:
    """Each estimator's simulated row, with its exact row beneath."""
    lines = []
    for row in result.rows:
        lines.append((row, False))
        if row.exact_mse is not None:
            lines.append((row, True))
    columns = {"Bias": "bias", "Variance": "variance", "Standard error": "se", "MSE": "mse"}
    return Table(
        words(
            "Estimator",
            (
                Markdown("\u2003exact") if exact else capital(row.definition.label)
                for row, exact in lines
            ),
        ),
        *(
            numbers(
                header,
                (getattr(row, f"exact_{key}" if exact else key) for row, exact in lines),
                (0 if exact else getattr(row, f"{key}_error") for row, exact in lines),
                digits=look.digits,
            )
            for header, key in columns.items()
        ),
    )


def _means(result: Estimators, look: Look) -> Table:
    intervals = (Interval("z", row.low, row.high, row.mean_error) for row in result.rows)
    return Table(
        words("Estimator", (capital(row.definition.label) for row in result.rows)),
        numbers(
            "Simulated mean",
            (row.mean for row in result.rows),
            (row.mean_error for row in result.rows),
            digits=look.digits,
        ),
        spans(f"Its {percent(result.level)} interval", intervals, look.digits),
        numbers(
            "Exact mean",
            (row.exact_mean for row in result.rows),
            unit=[100 * row.mean_error for row in result.rows],
            digits=look.digits,
        ),
    )


def _figure(result: Estimators, canvas: Canvas) -> None:
    panels = canvas.panels(len(result.rows), height=1.4)
    values = [marks.finite(row.values) for row in result.rows]
    ends = [result.target, *(end for each in values for end in marks.middle(each)[[0, -1]])]
    for axes, row, each in zip(panels, result.rows, values, strict=True):
        marks.histogram(axes, each, canvas.look, simulated=True)
        marks.mark(axes, row.mean, "Mean of the estimates")
        marks.truth(axes, result.target, "Target")
        axes.set(
            xlabel=capital(row.definition.label), xlim=marks.padded(np.min(ends), np.max(ends))
        )
    top = max(axes.y.limits[1] for axes in panels)
    for axes in panels:
        axes.set(ylim=(0, top))
    marks.shared_y(canvas, "Density")


def present(result: Estimators, look: Look) -> Parts:
    best = next(row for row in result.rows if row.statistic == result.best)
    return Parts(
        tables={"main": _table(result, look), "means": _means(result, look)},
        figures={"main": partial(_figure, result)},
        facts={"best": best, "rivals": [row for row in result.rows if row is not best]},
    )
