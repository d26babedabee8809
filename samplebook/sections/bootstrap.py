"""The estimates and their intervals, and the replicates above the intervals."""

from functools import partial

import numpy as np

from samplebook.analyses.inference.cautions import merged
from samplebook.analyses.simulation import draws
from samplebook.analyses.studies.bootstrap import Bootstrap
from samplebook.display import estimates, marks
from samplebook.display.canvas import Canvas
from samplebook.display.look import Look
from samplebook.display.names import capital
from samplebook.display.tables import Table, numbers, simulated, words
from samplebook.display.templates import Parts

CODE = (draws.indices,)


def _table(results: list[Bootstrap], look: Look) -> Table:
    column = partial(numbers, digits=look.digits)
    drawn = partial(simulated, results, digits=look.digits)
    return Table(
        words("Statistic", (capital(b.definition.label) for b in results)),
        column("Estimate", (b.estimate for b in results), figures=5, unit=[b.se for b in results]),
        column("True", (b.truth for b in results)),
        drawn("Bias", "bias"),
        column(
            "Corrected", (b.corrected for b in results), resolution=[b.bias_error for b in results]
        ),
        drawn("Standard error", "se"),
        column("Ideal se", (b.ideal and b.ideal.se for b in results)),
        drawn("MSE", "mse"),
    )


def _figure(results: list[Bootstrap], canvas: Canvas) -> None:
    keys = list(estimates.intervals_of(results[0]))
    panels = canvas.panels(
        len(results),
        min(len(results), 3) if len(results) != 4 else 2,
        height=estimates.height(keys),
    )
    extents = np.array([estimates.extent(b) for b in results])
    for at, (axes, b) in enumerate(zip(panels, results, strict=True)):
        # Statistics in the same units share a scale, unless that would shrink one to a line.
        alike = extents[[o is b or 0 < b.definition.power == o.definition.power for o in results]]
        shared = np.array([alike.min(), alike.max()])
        fits = np.ptp(shared) < 25 * np.ptp(alike, axis=1).min()
        estimates.draw(axes, b, keys, shared if fits else extents[at], canvas.look)
        marks.truth(axes, b.truth)
        axes.set_xlabel(marks.statistic_label(b.definition, b.sample))
        if at % canvas.columns:
            axes.set_yticks([])


def present(r: Bootstrap, look: Look) -> Parts:
    results = list(r.statistics.values()) or [r]
    named = {capital(b.definition.label): b for b in results}
    named = named if len(named) == len(results) else dict(r.statistics)
    drawable = [b for b in results if b.se]
    return Parts(
        {"main": _table(results, look), "intervals": estimates.interval_table(named, look)},
        {"main": partial(_figure, drawable)},
        {
            "results": results,
            "drawable": drawable,
            "gaps": estimates.gaps({b.definition.label: b for b in results}),
            "cautions": merged(b.cautions for b in results),
        },
    )
