"""The sample and a few resamples, on one scale."""

from functools import partial
from typing import Any

from samplebook.analyses.simulation import draws
from samplebook.analyses.smoothing.bins import bulk
from samplebook.analyses.studies.resamples import Resamples, Row
from samplebook.display import marks
from samplebook.display.canvas import Canvas, series
from samplebook.display.look import Look
from samplebook.display.names import capital
from samplebook.display.tables import Table, numbers, words
from samplebook.display.templates import Parts

CODE = (draws.indices,)


def _name(row: Row) -> str:
    return f"Resample {row.number}" if row.number else "The sample"


def _table(r: Resamples, look: Look) -> Table:
    return Table(
        words("Values", map(_name, r.rows)),
        numbers("Distinct values", (row.distinct for row in r.rows)),
        *(
            numbers(
                capital(s.label),
                (row.statistics[s.name] for row in r.rows),
                figures=5,
                digits=look.digits,
            )
            for s in r.definitions
        ),
    )


def _figure(r: Resamples, canvas: Canvas) -> None:
    panels = canvas.panels(len(r.rows), columns=2, height=0.65)
    over, top = bulk(r.sample.sorted), 0.0
    for axes, row in zip(panels, r.rows, strict=True):
        top = max(
            top, marks.histogram(axes, row.values, canvas.look, over=over, counts=True)[1].max()
        )
        for index, statistic in enumerate(r.definitions):
            style: dict[str, Any] = series(index + 1) | {"linewidth": 1.5}
            if statistic.power == 1:
                marks.mark(axes, row.statistics[statistic.name], capital(statistic.label), **style)
        axes.set(title=_name(row), ylabel="Count")
    for axes in panels:
        axes.set_ylim(0, 1.1 * top)
    for axes in panels[-2:]:
        axes.set_xlabel(marks.variable(r.sample))


def present(r: Resamples, look: Look) -> Parts:
    return Parts(
        {"main": _table(r, look)},
        {"main": partial(_figure, r)},
        {"remote": marks.remote(r.sample.sorted, look)},
    )
