"""A test statistic's distribution under the null, with the observed value and the tails."""

import numpy as np

from samplebook.analyses.inference.tails import NullDistribution
from samplebook.display import marks
from samplebook.display.canvas import WARM
from samplebook.display.look import Look
from samplebook.display.panel import Panel

TAIL = "#f2a273"
# Counts that are this many times rarer than the commonest are not drawn.
RAREST = 1e-4
# An observed value further than this many widths from the bars is marked at the edge.
FARTHEST = 2
DISTANCES = {"kolmogorov-smirnov": "Kolmogorov–Smirnov", "cramer-von-mises": "Cramér–von Mises"}


def null_distribution(axes: Panel, found: NullDistribution, look: Look) -> None:
    low, high = found.low, found.high
    if found.chances is not None:
        likely = found.chances > RAREST * found.chances.max()
        counts, heights = found.values[likely], found.chances[likely]
        edges = np.append(counts, counts[-1] + 1) - 0.5
        low, high = np.floor(low) + 0.5, np.ceil(high) - 0.5
        marks.bars(axes, edges, heights)
        axes.x.is_whole = True
        axes.set(ylabel="Probability")
    elif (values := marks.finite(found.values)).size:
        edges, heights = marks.histogram(axes, values, look, simulated=True)
        axes.set(yticks=[], ylabel="Density")
    else:
        return
    x, y = np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)
    for tail in (np.minimum(x, low), np.maximum(x, high)):
        if np.isfinite(tail).all() and np.ptp(tail):
            axes.fill_between(tail, y, color=TAIL, alpha=0.75, label="As extreme, or more")
    reach = FARTHEST * (edges[-1] - edges[0])
    at = float(np.clip(found.observed, edges[0] - reach, edges[-1] + reach))
    label = "Observed" if at == found.observed else "Observed (further out)"
    marks.mark(axes, at, label, color=WARM, linewidth=1.5)
    axes.set(xlim=marks.padded(min(edges[0], at), max(edges[-1], at)))
