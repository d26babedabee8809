"""Kernel density estimates at any points. Each kernel has sd 1, except Parzen's, of width 1."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf, isfinite, pi, sqrt
from typing import Annotated, Literal, TypeAlias

import numpy as np
from msgspec import Meta

from ..results import Floats

KernelName: TypeAlias = Literal["gaussian", "box", "epanechnikov", "triangular", "parzen"]
OneKernel: TypeAlias = Annotated[
    KernelName, Meta(description="gaussian, box, epanechnikov, triangular or parzen.")
]
EXACT_UP_TO = 5_000  # Values; more than this are pooled in cells of 1/16 of a bandwidth.


@dataclass(frozen=True)
class Kernel:
    """`shape` is the density within `reach` of zero; a flat kernel has none."""

    reach: float
    shape: Callable[[Floats], Floats] | None = None
    sd: float = 1.0

    def __call__(self, u: Floats) -> Floats:
        return self.shape(u) if self.shape else np.full(u.shape, 0.5 / self.reach)


KERNELS = {
    "gaussian": Kernel(6.5, lambda u: np.exp(-0.5 * u * u) / sqrt(2 * pi)),
    "box": Kernel(sqrt(3)),
    "epanechnikov": Kernel(sqrt(5), lambda u: np.fmax(1 - u * u / 5, 0) * 0.75 / sqrt(5)),
    "triangular": Kernel(sqrt(6), lambda u: np.fmax(1 - np.abs(u) / sqrt(6), 0) / sqrt(6)),
    "parzen": Kernel(0.5, sd=1 / sqrt(12)),
}


def pooled(ordered: Floats, step: float) -> tuple[Floats, Floats]:
    """Sorted values gathered in cells of this width: each cell's mean and count."""
    if ordered.size <= EXACT_UP_TO:
        return ordered, np.ones(ordered.size)
    if (cells := (ordered[-1] - ordered[0]) / step) < ordered.size / 8:
        starts = np.searchsorted(ordered, ordered[0] + step * np.arange(cells + 1))
        starts = starts[np.diff(starts, append=ordered.size) > 0]
    else:
        starts = np.flatnonzero(np.diff(np.floor((ordered - ordered[0]) / step), prepend=-1))
    counts = np.diff(starts, append=ordered.size).astype(np.float64)
    return np.add.reduceat(ordered, starts) / counts, counts


def _unbounded(ordered: Floats, at: Floats, kernel: Kernel, bandwidth: float) -> Floats:
    values, counts = pooled(ordered, bandwidth / 16) if kernel.shape else (ordered, ordered)
    # A value just on a box's edge counts, as it does in decimal, whichever way the sum rounds.
    reach = kernel.reach * bandwidth * (1 + 1e-12)
    first, stop = np.searchsorted(values, at - reach), np.searchsorted(values, at + reach, "right")
    near = stop - first
    if kernel.shape is None:
        return near / (2 * kernel.reach * bandwidth * ordered.size)
    sums = []
    breaks = np.flatnonzero(np.diff(np.cumsum(near) >> 17)) + 1
    for points in np.split(np.arange(at.size), breaks):
        point = np.repeat(np.arange(points.size), near[points])
        value = np.arange(point.size) + (stop[points] - np.cumsum(near[points]))[point]
        heights = counts[value] * kernel((at[points][point] - values[value]) / bandwidth)
        sums.append(np.bincount(point, heights, points.size))
    density: Floats = np.concatenate(sums) / (bandwidth * ordered.size)
    return density


def mirrors(at: Floats, bounds: tuple[float, float], reach: float) -> Floats:
    """The points and their reflections in the bounds, a row for each image."""
    low, high = bounds
    if isfinite(high - low):
        turns = min(ceil(reach / (2 * (high - low))), 200)
        shifts = 2 * (high - low) * np.arange(-turns, turns + 1)[:, None]
        return np.concatenate([at + shifts, 2 * low - at + shifts])
    return np.array([at, *(2 * bound - at for bound in bounds if isfinite(bound))])


def estimate(
    ordered: Floats,
    at: Floats,
    kernel: Kernel,
    bandwidth: float,
    bounds: tuple[float, float] = (-inf, inf),
) -> Floats:
    """The density of sorted values. Mass that would cross a bound is reflected back inside."""
    images = mirrors(at, bounds, kernel.reach * bandwidth)
    density = _unbounded(ordered, images.ravel(), kernel, bandwidth).reshape(images.shape)
    return np.where((at >= bounds[0]) & (at <= bounds[1]), density.sum(axis=0), 0.0)
