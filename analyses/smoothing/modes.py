"""The mode of each sample in a batch: its commonest value, or the peak of its density."""

from collections.abc import Callable

import numpy as np

from ..data.sample import Sample
from ..results import Floats, Ints
from ..simulation.batches import Batch
from .defaults import Smoothing
from .kernels import KERNELS, mirrors, pooled

GRID = 400


def tally(cells: Ints, size: int, weights: Floats | None = None) -> Floats:
    """For each row, the weight that falls in each of `size` cells."""
    rows = cells.shape[0]
    flat = (cells + size * np.arange(rows)[:, None]).ravel()
    counts = np.bincount(flat, None if weights is None else weights.ravel(), rows * size)
    return counts.reshape(rows, size).astype(np.float64)


def _commonest(batch: Batch) -> Floats:
    """The smallest, if several are tied."""
    values, weights = batch.weighted()
    distinct, cells = np.unique(values, return_inverse=True)
    found: Floats = distinct[tally(cells, distinct.size, weights).argmax(axis=1)]
    return found


def mode_finder(sample: Sample) -> Callable[[Batch], Floats]:
    """Finds modes in samples like this one, with its bandwidth and bounds."""
    smoothing = Smoothing.of(sample)
    if sample.discrete or smoothing.point_mass:
        return _commonest
    h, (low, high) = smoothing.bandwidth, smoothing.bounds
    values, counts = pooled(sample.sorted, h / 10)
    running = np.concatenate([[0], np.cumsum(counts)])
    crowd = running[np.searchsorted(values, values + 2 * h)] - running[:-1]
    thickest = values[crowd.argmax()] + h
    start = max(values[0] - 3 * h, thickest - 40 * h, low)
    grid, step = np.linspace(start, min(values[-1] + 3 * h, start + 80 * h), GRID, retstep=True)
    images = mirrors(grid, (low, high), 0)
    smoother = KERNELS["gaussian"]((grid[:, None, None] - images) / h).sum(axis=1)

    def peak(batch: Batch) -> Floats:
        x, weights = batch.weighted()
        place = (x - start) / step
        mass = ((place >= 0) & (place < GRID - 1)) * (1.0 if weights is None else weights)
        cell = place.clip(0, GRID - 2).astype(np.intp)
        upper = mass * (place - cell)
        curves = (tally(cell, GRID, mass - upper) + tally(cell + 1, GRID, upper)) @ smoother
        best = curves.argmax(axis=1)
        around = (best[:, None] + [-1, 0, 1]).clip(0, GRID - 1)
        left, top, right = np.take_along_axis(curves, around, axis=1).T
        vertex = np.nan_to_num((left - right) / (2 * (left - 2 * top + right)))
        found: Floats = np.clip(grid[best] + step * vertex, low, high)
        return found

    return peak
