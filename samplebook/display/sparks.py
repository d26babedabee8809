"""Word-sized bar charts for a table's cells, in plain SVG, since there may be hundreds."""

from collections.abc import Sequence

import numpy as np

from samplebook.analyses.results import Floats
from samplebook.analyses.smoothing.bins import bulk
from samplebook.display.canvas import ACCENT, GREY, MID

WIDTH, HEIGHT = 60, 11  # Points.
MOST_BARS = 20


def _bars(heights: Floats, gap: float, colour: str) -> bytes:
    step, tops = WIDTH / max(heights.size, 4), HEIGHT * heights / heights.max()
    tops = np.where(heights > 0, np.maximum(tops, 1), 0)  # A rare value must still show.
    outlines = (
        f"M{at * step:.1f} {HEIGHT}v-{top:.1f}h{step - gap:.1f}v{top:.1f}z"
        for at, top in enumerate(tops)
        if top
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}pt" height="{HEIGHT}pt" '
        f'viewBox="0 0 {WIDTH} {HEIGHT}"><path d="{"".join(outlines)}" fill="{colour}"/></svg>'
    ).encode()


def histogram(values: Floats, counts: Floats) -> bytes:
    """From the distinct values in order, and how often each occurs."""
    ranks = np.linspace(0, counts.sum() - 1, min(int(counts.sum()), 2_000))
    kept = bulk(values[np.searchsorted(np.cumsum(counts), ranks, "right")])
    low, high = kept[0], kept[-1]
    bars = min(MOST_BARS, max(round(np.sqrt(counts.sum())), 5))
    if values.size > 1 and (steps := (high - low) / np.diff(values).min()) < 3 * bars:
        bars = (
            int(steps) // -(-int(steps + 1) // bars) + 1
        )  # Whole steps, or rounding draws a comb.
    place = ((values.clip(low, high) - low) / (high - low or 1) * bars).astype(np.intp)
    return _bars(
        np.asarray(np.bincount(place.clip(max=bars - 1), counts, bars), np.float64), 0.4, ACCENT
    )


def shares(counts: Floats) -> bytes:
    """A bar for each category, or for the commonest if there are many."""
    shown = counts if counts.size <= MOST_BARS else np.sort(counts)[::-1][:MOST_BARS]
    return _bars(shown, 0.6 if shown.size > 8 else 2.5, MID)


def repeats(tallies: Sequence[int]) -> bytes:
    """How many values occur once, twice and so on, for a column whose values are not shown."""
    return _bars(np.array(tallies, dtype=np.float64), 0.6, GREY)
