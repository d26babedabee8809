"""Serial correlation: whether a series has it, and how long a block must be to keep it."""

from dataclasses import dataclass
from math import ceil, log10, sqrt

import numpy as np

from ..results import Floats

SEGMENT = 2**18


def autocorrelation(x: Floats, lags: int) -> Floats:
    """The autocorrelations at lags 0 to `lags`, each over the whole sum of squares."""
    d = x - x.mean()
    if not (largest := np.abs(d).max()):
        return np.zeros(lags + 1)
    d /= largest
    if lags <= 16:
        sums = np.array([np.einsum("i,i", d[k:], d[: d.size - k]) for k in range(lags + 1)])
    else:
        size = 1 << (min(d.size, SEGMENT - lags) + lags - 1).bit_length()
        step = size - lags
        cross = sum(
            np.fft.rfft(d[at : at + step], size).conj() * np.fft.rfft(d[at : at + size], size)
            for at in range(0, d.size, step)
        )
        sums = np.fft.irfft(cross)[: lags + 1]
    return np.asarray(sums / sums[0])


def winsorize(x: Floats) -> Floats:
    """The series with a twentieth of each tail pulled in, so that no outlier decides a test."""
    cut = x.size // 20
    ordered = np.sort(x)
    return np.clip(x, ordered[cut], ordered[-1 - cut])


def correlated(x: Floats) -> bool:
    """Clear serial correlation, at lag 1 or summed over the first few lags (a slow drift).

    Together the tests flag about 1% of independent samples. In a long series, a correlation too
    small to move an interval is not flagged.
    """
    n = x.size
    if n < 10:
        return False
    lags = min(n // 5, 10)
    r = autocorrelation(winsorize(x), lags)[1:] + 1 / n
    return bool(abs(r[0]) > max(2.7 / sqrt(n), 0.05) or r.sum() > max(3.2 * sqrt(lags / n), 0.1))


@dataclass(frozen=True)
class Blocks:
    """A block length; how far blocks so long understate the se; and the se's degrees of freedom."""

    length: int
    shortfall: float
    freedom: float


def blocks(x: Floats, length: int | None = None) -> Blocks:
    """The circular block length of Politis and White (2004), as corrected by Patton and others."""
    n = x.size
    run = max(5, ceil(sqrt(log10(n))))
    most = min(max(ceil(sqrt(n)) + run, length or 0), n - 1, SEGMENT // 2)
    r = autocorrelation(x, min(most + run, n - 1))
    small = np.abs(r[1:]) < 2 * sqrt(log10(n) / n)
    quiet = next((k for k in range(small.size) if small[k : k + run].all()), most)
    window = max(min(2 * quiet + 2, most), 1)
    if r[1:2].sum() < 0:  # Alternating values cancel within a short run, and need no long one.
        window, most = min(window, max(n // 12, 2)), max(n // 12, 2)
    else:
        most = ceil(min(3 * sqrt(n), n / 3))
    lags = np.arange(1, r.size)
    flat_top = np.clip(2 - 2 * lags / window, 0, 1) * r[1:]
    long_run = max(1 + 2 * flat_top.sum(), 0.05)
    if length is None:
        best = (1.5 * n * (2 * lags @ flat_top / long_run) ** 2) ** (1 / 3)
        length = min(max(min(ceil(best), most), 2), n)
    kept = max(float(1 + 2 * np.clip(1 - lags / length, 0, 1) @ r[1:]), 0.05)
    # Centring on the sample mean hides a share of the variance that grows with the window.
    hidden = min(1.5 * max(window, length) / n, 0.75)
    return Blocks(length, sqrt(max(long_run / kept, 1) / (1 - hidden)), max(1 / hidden - 1, 1.0))
