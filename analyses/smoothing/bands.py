"""Confidence bands that hold along the whole of a kernel estimate at once."""

from math import exp, inf, pi, sqrt

import numpy as np
from scipy import special

from ..results import Floats
from .kernels import Kernel

BISECTIONS = 40
GAP_REACH = 4  # In bandwidths. Across a wider gap in the data, the estimate does nothing new.
# A box gives a rough estimate, which crosses a bound as often as a smooth one this much longer.
ROUGHNESS_OF_A_BOX = 3.6


def path_length(ordered: Floats, sd: float) -> float:
    """How far the estimate's weights turn, in radians, as it moves along the sorted values.

    They turn at the same rate, 1 / (sd √2), for the Gaussian, Epanechnikov and triangular kernels.
    """
    gaps = np.diff(ordered)
    return float(np.minimum(gaps, GAP_REACH * sd, out=gaps).sum()) / (sd * sqrt(2))


def tube_multiple(length: float, level: float) -> float:
    """How many standard errors hold a whole curve, by the tube formula (Sun and Loader, 1994)."""
    low, high = 0.0, 10.0
    for _ in range(BISECTIONS):
        c = (low + high) / 2
        escapes = 2 * special.ndtr(-c) + length / pi * exp(-c * c / 2)
        low, high = (c, high) if escapes > 1 - level else (low, c)
    return high


def density_band(
    ordered: Floats,
    at: Floats,
    heights: Floats,
    *,
    kernel: Kernel,
    bandwidth: float,
    bounds: tuple[float, float] = (-inf, inf),
    size: float,
    level: float,
) -> Floats:
    """Bounds on the expected estimate from `size` independent values, given its `heights`.

    A height is like a count of the values nearby, so it takes the bounds of a Poisson count, in
    Wilson and Hilferty's form. Unlike a normal band, they hold in tails with few values or none.
    """
    sd = bandwidth * kernel.sd
    length = path_length(ordered, sd) + 2
    c = tube_multiple(length * (1 if kernel.shape else ROUGHNESS_OF_A_BOX), level)
    u = np.linspace(-kernel.reach, kernel.reach, 2_001)
    # Near a bound, each value counts again through its reflection.
    doubling = 1 + sum(np.exp(-(((at - bound) / sd) ** 2)) for bound in bounds)
    one_value = np.trapezoid(kernel(u) ** 2, u) / (size * bandwidth) * doubling
    count = heights / one_value
    # The count is binomial, and so varies less than Poisson's where it takes much of the sample.
    reach = c * np.sqrt(np.fmax(1 - count / size, 0.25))
    band = [
        one_value * k * np.fmax(1 - 1 / (9 * k) + side * reach / (3 * np.sqrt(k)), 0) ** 3
        for k, side in ((np.fmax(count, 1e-9), -1), (count + 1, 1))
    ]
    return np.where((at >= bounds[0]) & (at <= bounds[1]), band, 0.0)
