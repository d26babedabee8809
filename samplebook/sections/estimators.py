"""The estimators' errors beside their exact values, and their distributions on one scale."""

from functools import partial

import numpy as np

from samplebook.analyses.inference.experiment import Experiment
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

CODE = (Experiment.values,)


def _table(r: Estimators, look: Look) -> Table:
    """Each estimator's simulated row, with its exact row beneath."""
    lines = [
        (row, exact) for row in r.rows for exact in (False, True) if not exact or row.reason is None
    ]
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


def _means(r: Estimators, look: Look) -> Table:
    intervals = (Interval("z", row.low, row.high, row.mean_error) for row in r.rows)
    return Table(
        words("Estimator", (capital(row.definition.label) for row in r.rows)),
        numbers(
            "Simulated mean",
            (w.mean for w in r.rows),
            (w.mean_error for w in r.rows),
            digits=look.digits,
        ),
        spans(f"Its {percent(r.level)} interval", intervals, look.digits),
        numbers("Exact mean", (row.exact_mean for row in r.rows), figures=6, digits=look.digits),
    )


def _figure(r: Estimators, canvas: Canvas) -> None:
    panels = canvas.panels(len(r.rows), height=1.4)
    values = [marks.finite(row.values) for row in r.rows]
    ends = [r.target, *(end for each in values for end in marks.middle(each)[[0, -1]])]
    for axes, row, each in zip(panels, r.rows, values, strict=True):
        marks.histogram(axes, each, canvas.look, simulated=True)
        marks.mark(axes, row.mean, "Mean of the estimates")
        marks.truth(axes, r.target, "Target")
        axes.set(
            xlabel=capital(row.definition.label), xlim=marks.padded(np.min(ends), np.max(ends))
        )
    top = max(axes.get_ylim()[1] for axes in panels)
    for axes in panels:
        axes.set_ylim(0, top)
    marks.shared_y(canvas, "Density")


def present(r: Estimators, look: Look) -> Parts:
    best = next(row for row in r.rows if row.statistic == r.best)
    return Parts(
        {"main": _table(r, look), "means": _means(r, look)},
        {"main": partial(_figure, r)},
        {"best": best, "rivals": [row for row in r.rows if row is not best]},
    )
