"""The sample and a few resamples, on one scale."""

from functools import partial

from samplebook.analyses.smoothing.bins import bulk
from samplebook.analyses.studies.resamples import Resamples, Row
from samplebook.display import marks
from samplebook.display.canvas import Canvas, series
from samplebook.display.look import Look
from samplebook.display.names import capital
from samplebook.display.numbers import DIGITS_OF_DATA
from samplebook.display.tables import Table, numbers, words
from samplebook.display.templates import Parts


def _name(row: Row) -> str:
    return f"Resample {row.number}" if row.number else "The sample"


def _table(result: Resamples, look: Look) -> Table:
    return Table(
        words("Values", map(_name, result.rows)),
        numbers("Distinct values", (row.distinct for row in result.rows)),
        *(
            numbers(
                capital(s.label),
                (row.statistics[s.name] for row in result.rows),
                in_full=DIGITS_OF_DATA if s.jumps else 0,
                unit=result.sample.spread if s.power == 1 else None,
                digits=look.digits,
            )
            for s in result.definitions
        ),
    )


def _figure(result: Resamples, canvas: Canvas) -> None:
    panels = canvas.panels(len(result.rows), columns=2, height=0.65)
    over, top = bulk(result.sample.sorted), 0.0
    for axes, row in zip(panels, result.rows, strict=True):
        _, counts = marks.histogram(axes, row.values, canvas.look, over=over, counts=True)
        top = max(top, counts.max())
        for index, statistic in enumerate(result.definitions):
            style = series(index + 1).copy()
            style["linewidth"] = 1.5
            # Only a statistic in the data's units has a place on the axis.
            if statistic.power == 1:
                marks.mark(axes, row.statistics[statistic.name], capital(statistic.label), **style)
        axes.set(title=_name(row), ylabel="Count")
    for axes in panels:
        axes.set(ylim=(0, 1.1 * top))
    for axes in panels[-2:]:
        axes.set(xlabel=marks.variable(result.sample))


def present(result: Resamples, look: Look) -> Parts:
    return Parts(
        tables={"main": _table(result, look)},
        figures={"main": partial(_figure, result)},
        facts={"remote": marks.remote(result.sample.sorted, look)},
    )
