"""The mode of each sample in a batch: its commonest value, or the peak of its density."""

import numpy as np

from ..data.sample import Sample
from ..results import Floats
from ..simulation.batches import Batch, tally
from .defaults import Smoothing
from .kernels import KERNELS, mirrors, pooled

GRID_POINTS = 400
GRID_BANDWIDTHS = 80  # The grid is at most this wide, round the most crowded part of the data.


class ModeFinder:
    """Finds modes in samples like this one, with its bandwidth and bounds."""

    def __init__(self, sample: Sample) -> None:
        smoothing = Smoothing.of(sample)
        self.by_count = smoothing.mode_by_count
        if self.by_count:
            return
        h, bounds = smoothing.bandwidth, smoothing.bounds
        values, counts = pooled(sample.sorted, h / 10)
        # Centre the grid on the window of two bandwidths that holds the most values.
        running = np.concatenate([[0], np.cumsum(counts)])
        neighbours = running[np.searchsorted(values, values + 2 * h)] - running[:-1]
        crowded = values[neighbours.argmax()] + h
        start = max(values[0] - 3 * h, crowded - GRID_BANDWIDTHS / 2 * h, bounds[0])
        stop = min(values[-1] + 3 * h, start + GRID_BANDWIDTHS * h)
        self._grid, self._step = np.linspace(start, stop, GRID_POINTS, retstep=True)
        images = mirrors(self._grid, bounds, 0)
        # Multiplying binned counts by this matrix gives the kernel estimate on the grid.
        self._smoother = KERNELS["gaussian"]((self._grid[:, None, None] - images) / h).sum(axis=1)

    def modes(self, batch: Batch) -> Floats:
        return _commonest(batch) if self.by_count else self._peaks(batch)

    def _peaks(self, batch: Batch) -> Floats:
        """Bins each sample linearly, smooths it, and fits a parabola to the highest point."""
        x, weights = batch.weighted()
        place = (x - self._grid[0]) / self._step
        mass = ((place >= 0) & (place < GRID_POINTS - 1)) * (1.0 if weights is None else weights)
        cell = place.clip(0, GRID_POINTS - 2).astype(np.intp)
        upper = mass * (place - cell)
        curves = (
            tally(cell, GRID_POINTS, mass - upper) + tally(cell + 1, GRID_POINTS, upper)
        ) @ self._smoother
        best = curves.argmax(axis=1)
        around = (best[:, None] + [-1, 0, 1]).clip(0, GRID_POINTS - 1)
        left, top, right = np.take_along_axis(curves, around, axis=1).T
        vertex = np.nan_to_num((left - right) / (2 * (left - 2 * top + right)))
        found: Floats = np.clip(
            self._grid[best] + self._step * vertex, x.min(axis=1), x.max(axis=1)
        )
        return found


def _commonest(batch: Batch) -> Floats:
    """The smallest, if several are tied."""
    values, weights = batch.weighted()
    distinct, cells = np.unique(values, return_inverse=True)
    found: Floats = distinct[tally(cells, distinct.size, weights).argmax(axis=1)]
    return found
