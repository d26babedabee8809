"""Rules that choose a kernel's standard deviation from sorted values. A failed rule gives None."""

from functools import cached_property
from math import pi, sqrt

import numpy as np

from .kernels import pooled
from .results import Floats

LATTICE = 2**17


class Bandwidths:
    def __init__(self, ordered: Floats) -> None:
        self.x, self.n = ordered, ordered.size
        self.sd = float(ordered.std(ddof=1))
        ranks = np.array([0.25, 0.75]) * (self.n - 1)
        below, above = ordered[np.floor(ranks).astype(int)], ordered[np.ceil(ranks).astype(int)]
        self.iqr = float(np.diff(below + ranks % 1 * (above - below))[0])

    def by(self, rule: str) -> float | None:
        value: float | None = getattr(self, rule.replace("-", "_"))
        return value

    @cached_property
    def silverman(self) -> float:
        """R's bw.nrd0, which falls back on the sd when the quartiles coincide."""
        return float(0.9 * (min(self.sd, self.iqr / 1.34) or self.sd) * self.n**-0.2)

    @cached_property
    def scott(self) -> float | None:
        """R's bw.nrd."""
        return 1.06 * min(self.sd, self.iqr / 1.34) * self.n**-0.2 or None

    @cached_property
    def _pairs(self) -> tuple[Floats, Floats]:
        """Distances on a fine lattice, and how many ordered pairs (i = j too) lie so far apart."""
        step = self.silverman / 150
        values, counts = pooled(self.x, step / 2)
        place = (values - self.x[self.n // 2]) / step
        inside = np.abs(place) < LATTICE / 2
        place, weights = place[inside] - place[inside][0], counts[inside]
        cell, size = place.astype(np.intp), int(place[-1]) + 2
        binned = np.bincount(cell, weights * (1 - place % 1), size)
        binned += np.bincount(cell + 1, weights * (place % 1), size)
        spectrum = np.fft.rfft(binned, 1 << (2 * size).bit_length())
        pairs = np.fft.irfft(np.abs(spectrum) ** 2)[:size]
        pairs[1:] *= 2
        pairs[0] += counts[~inside].sum()  # A far outlier is near nothing but itself.
        return step * np.arange(size, dtype=np.float64), pairs

    def _pair_sum(self, h: float, *polynomial: float) -> float:
        """The sum over pairs of a polynomial in u², times the normal density of u = distance/h."""
        distances, pairs = self._pairs
        near = np.searchsorted(distances, 10 * h)
        squares = (distances[:near] / h) ** 2
        terms = pairs[:near] * np.polyval(polynomial, squares) * np.exp(-squares / 2)
        return float(terms.sum() / sqrt(2 * pi))

    @cached_property
    def sheather_jones(self) -> float | None:
        """The solve-the-equation rule of Sheather and Jones (1991), in units of the scale."""
        n, scale = self.n, min(self.sd, self.iqr / 1.349)
        if scale == 0:
            return None

        def curvature(g: float) -> float:
            return self._pair_sum(g * scale, 1, -6, 3) / (n * (n - 1) * g**5)

        b = 1.23 * n ** (-1 / 9)
        third = -self._pair_sum(b * scale, 1, -15, 45, -15) / (n * (n - 1) * b**7)
        if third <= 0:
            return None
        pilot = 1.357 * (curvature(1.24 * n ** (-1 / 7)) / third) ** (1 / 7)

        def too_wide(h: float) -> bool:
            return bool(2 * sqrt(pi) * n * curvature(pilot * h ** (5 / 7)) * h**5 > 1)

        # Walk down from a wide bandwidth, so that rounded data give the largest solution.
        high = 3 * n**-0.2
        while too_wide(low := high / 1.3):
            high = low
            if high * scale < self.silverman / 100:
                return None
        if not too_wide(high):
            return None
        for _ in range(22):
            middle = (low + high) / 2
            low, high = (low, middle) if too_wide(middle) else (middle, high)
        return float(high * scale)

    def risk(self, h: float) -> float:
        """Unbiased cross-validation: integrated squared error, less a constant."""
        n = self.n
        square = self._pair_sum(h * sqrt(2), 1) / (n * n * h * sqrt(2))
        held_out = (self._pair_sum(h, 1) - n / sqrt(2 * pi)) / (n * (n - 1) * h)
        return square - 2 * held_out

    @cached_property
    def risk_curve(self) -> tuple[Floats, Floats]:
        h = self.silverman * np.geomspace(1 / 20, 4, 70)
        return h, np.array([self.risk(value) for value in h])

    @cached_property
    def cross_validation(self) -> float | None:
        """The largest local minimum: ties put a false global one at zero."""
        h, risk = self.risk_curve
        dips = np.flatnonzero((risk[1:-1] < risk[:-2]) & (risk[1:-1] <= risk[2:]))
        if not dips.size:
            return None
        close = np.linspace(h[dips[-1]], h[dips[-1] + 2], 41)
        return float(min(close, key=self.risk))
