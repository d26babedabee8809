"""The two groups, the intervals for their difference, both ECDFs and the permutation test."""

from functools import partial

import numpy as np

from samplebook.analyses.inference.permutation import PermutationTest
from samplebook.analyses.results import defined
from samplebook.analyses.smoothing.bins import bulk
from samplebook.analyses.studies.compare import Compare
from samplebook.display import estimates, marks
from samplebook.display.canvas import WARM, Canvas, series
from samplebook.display.look import Look
from samplebook.display.names import capital
from samplebook.display.tables import Table, numbers, words
from samplebook.display.templates import Parts

CODE = (PermutationTest,)


def _table(r: Compare, look: Look) -> Table:
    values = [*(group.estimate for group in r.groups), r.estimate]
    return Table(
        words("Group", [*(group.name for group in r.groups), "Difference"]),
        numbers("Values", [*(group.n for group in r.groups), ""]),
        numbers(capital(r.definition.label), values, figures=5, unit=r.se, digits=look.digits),
        numbers("Standard error", ["", "", r.se], [0, 0, r.se_error], digits=look.digits),
        numbers("Ideal se", ["", "", r.ideal_se], digits=look.digits),
        bold=[2],
    )


def _figure(r: Compare, canvas: Canvas) -> None:
    left, *rest = canvas.panels(2 if r.permuted else 1, height=1.8)
    spans = np.array([bulk(group.sample.sorted)[[0, -1]] for group in r.groups])
    limits = marks.limits_or(canvas.look, marks.padded(spans.min(), spans.max()))
    for index, group in enumerate(r.groups):
        marks.ecdf_line(left, group.sample.sorted, limits, label=group.name, **series(2 * index))
    left.set(xlabel=marks.variable(r.sample) if r.by else "Value", ylabel="Share at or below")
    if r.permuted and (shuffled := marks.finite(r.permuted.values)).size:
        [axes], observed = rest, defined(r.permuted.observed)
        edges, _ = marks.histogram(axes, shuffled, canvas.look, simulated=True)
        marks.mark(axes, observed, "Observed", color=WARM, linewidth=1.5)
        reach = [edges[0], edges[-1], observed or 0]
        axes.set(xlim=marks.padded(min(reach), max(reach)), yticks=[], ylabel="Density")
        studentized = r.test == "studentized" and not r.paired
        axes.set_xlabel("Shuffled difference" + (" ÷ its standard error" if studentized else ""))


def present(r: Compare, look: Look) -> Parts:
    named = {"difference": r}
    return Parts(
        {"main": _table(r, look), "intervals": estimates.interval_table(named, look)},
        {"main": partial(_figure, r)},
        {"gaps": estimates.gaps(named)},
    )
