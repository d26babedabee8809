"""Each interval's coverage and width, and the first intervals with their misses marked."""

from functools import partial

import numpy as np

from samplebook.analyses.inference import intervals
from samplebook.analyses.results import Interval
from samplebook.analyses.studies.coverage import Coverage
from samplebook.display import marks
from samplebook.display.canvas import INK, MID, WARM, Canvas
from samplebook.display.look import Look
from samplebook.display.names import capital, title_of
from samplebook.display.tables import Table, numbers, spans, words
from samplebook.display.templates import Parts

CODE = (intervals.percentile,)
DRAWN = 100


def _table(r: Coverage, look: Look) -> Table:
    column = partial(numbers, digits=look.digits)
    bands = (Interval("wilson", row.low, row.high, row.coverage_error or 0) for row in r.rows)
    return Table(
        words("Interval", (capital(title_of(row.interval)) for row in r.rows)),
        column(
            "Coverage",
            (row.coverage for row in r.rows),
            resolution=[w.coverage_error for w in r.rows],
        ),
        spans("Its 95% interval", bands, look.digits),
        column("Exact", (row.exact for row in r.rows), figures=6),
        numbers("Too low", (row.too_low for row in r.rows)),
        numbers("Too high", (row.too_high for row in r.rows)),
        column("Mean width", (w.mean_width for w in r.rows), (w.mean_width_error for w in r.rows)),
    )


def _figure(r: Coverage, canvas: Canvas) -> None:
    count = len(r.rows)
    panels = canvas.panels(count, columns=1 + (count > 1), height=1.7 if count < 3 else 1.2)
    ends = marks.finite(np.array([row.ends[:DRAWN] for row in r.rows]).ravel())
    cut = ends.size // 100 * (count > 1)
    shown = (
        [r.target, *marks.middle(ends[cut : ends.size - cut])[[0, -1]]] if ends.size else [r.target]
    )
    limits = marks.padded(min(shown), max(shown))
    for at, (axes, row) in enumerate(zip(panels, r.rows, strict=True)):
        low, high = row.ends[:DRAWN].T
        missed, trial = (low > r.target) | (high < r.target), np.arange(1, low.size + 1)
        low, high = np.clip([low, high], *limits)
        for chosen, colour, label in ((~missed, MID, "Covers"), (missed, WARM, "Misses")):
            marks.segments(
                axes,
                low[chosen],
                high[chosen],
                trial[chosen],
                True,
                color=colour,
                linewidth=2.2 / canvas.columns,
                label=label,
            )
        axes.plot(trial[missed], (low + high)[missed] / 2, "x", color=WARM, markersize=6)
        axes.axhline(r.target, color=INK, linewidth=0.9, label="Target")
        axes.set(ylim=limits, title=capital(title_of(row.interval)))
        axes.set(
            xlabel="Trial" * (at >= count - canvas.columns),
            ylabel=capital(r.definition.label) * (at % canvas.columns == 0),
        )


def present(r: Coverage, look: Look) -> Parts:
    given = [row for row in r.rows if row.high is not None]
    return Parts(
        {"main": _table(r, look)},
        {"main": partial(_figure, r)},
        {"given": given, "drawn": min(DRAWN, r.trials)},
    )
