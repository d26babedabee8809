"""A kernel estimate's trade of bias against variance, simulated and exact."""

from dataclasses import dataclass
from math import ceil
from typing import Annotated, Unpack

import numpy as np
from msgspec import Meta
from numpy.random import Generator

from ..data.inputs import Data
from ..data.populations import Population
from ..errors import InputError
from ..inference.experiment import Experiment, PopulationOptions
from ..inference.replicates import Simulated, mean_error
from ..options import Finite, PopulationName, Positive, Size, Trials, listed
from ..results import Floats, Result, internal
from ..simulation.draws import check_draws, simulate
from ..smoothing.bins import round_step
from ..smoothing.kernels import KERNELS, Kernel, OneKernel, estimate

MAX_GRID = 5_000
MAX_HELD = 100_000_000  # Values in memory at once.
GRID_STEPS = 150
# The default bandwidths, as multiples of the normal reference rule's. They are even on a log scale.
BANDWIDTH_FACTORS = (0.1, 0.22, 0.46, 1, 2.2, 4.6)


@dataclass(frozen=True)
class Row:
    """Each figure is averaged over the grid, and mse = bias2 + variance."""

    bandwidth: float
    bias2: float
    bias2_error: float
    variance: float
    variance_error: float
    mse: float
    mse_error: float
    exact_bias2: float
    exact_variance: float
    exact_mse: float
    example: Floats = internal()


@dataclass(frozen=True)
class KdeTradeoff(Result):
    rows: tuple[Row, ...]
    best: float
    kernel: str
    population: str
    n: int
    trials: int
    seed: int
    x: Floats = internal()
    truth: Floats = internal()


def exact_moments(
    distribution: Population, x: Floats, kernel: Kernel, h: float, n: int
) -> tuple[Floats, Floats]:
    """The estimate's mean and variance at each x: the kernel integrated against the CDF."""
    cuts = np.linspace(-kernel.reach, kernel.reach, 801 if kernel.shape else 2)
    heights = kernel((cuts[1:] + cuts[:-1]) / 2) / h
    mass = np.diff(distribution.cdf(x[:, None] + h * cuts))
    mean = mass @ heights / (heights.sum() * h * (cuts[1] - cuts[0]))
    return mean, (mass @ heights**2 - mean**2) / n


def _row(
    h: float, curves: Floats, truth: Floats, exact_mean: Floats, exact_variance: Floats
) -> Row:
    """`curves` has a row for each trial's estimate, and a column for each point of the grid."""
    bias, scatter = curves.mean(axis=0) - truth, curves - curves.mean(axis=0)
    variance = Simulated((scatter**2).mean(axis=1)).mean
    mse = Simulated(((curves - truth) ** 2).mean(axis=1)).mean
    exact_bias2 = float(np.mean((exact_mean - truth) ** 2))
    return Row(
        bandwidth=h,
        bias2=float(np.mean(bias**2)),
        bias2_error=mean_error(2 * (scatter * bias).mean(axis=1)),  # By the delta method.
        variance=variance.value,
        variance_error=variance.error,
        mse=mse.value,
        mse_error=mse.error,
        exact_bias2=exact_bias2,
        exact_variance=float(exact_variance.mean()),
        exact_mse=exact_bias2 + float(exact_variance.mean()),
        example=curves[0],
    )


def kde_tradeoff(
    data: Data = None,
    *,
    population: PopulationName,
    n: Size,
    kernel: OneKernel = "gaussian",
    bandwidths: Annotated[
        Positive | Annotated[list[Positive], Meta(max_length=50)] | None,
        Meta(description="A list of up to 50 bandwidths above 0. A wide range, unless set."),
    ] = None,
    grid: Annotated[
        tuple[Finite, Finite, Positive] | None,
        Meta(description="[start, stop, step], without the stop. The middle 99%, unless set."),
    ] = None,
    trials: Trials = 200,
    **options: Unpack[PopulationOptions],
) -> KdeTradeoff:
    """Squared bias, variance and MSE of a kernel estimate against its bandwidth, and the best.

    Use it to see why a bandwidth can be too narrow as well as too wide. It needs the true density;
    to smooth data of your own, use `density`.

    >>> result = samplebook.kde_tradeoff(
    ...     population="normal(0, 1)", n=100, bandwidths=[0.05, 0.4, 2], trials=20
    ... )
    >>> result.best
    0.4
    """
    experiment = Experiment.of(population, data, n, options)
    distribution, smoother = experiment.population, KERNELS[kernel]
    if distribution.discrete:
        raise InputError(
            f"A density needs a continuous population, but {distribution.name} is discrete."
        )
    low, lower, upper, high = distribution.quantile([0.005, 0.25, 0.75, 0.995]).tolist()
    start, stop, step = grid or (low, high, (high - low) / GRID_STEPS)
    if not 1 <= (points := ceil(round((stop - start) / step, 9))) <= MAX_GRID:
        raise InputError(
            f"grid must be [start, stop, step], rising, with 1 to {MAX_GRID:,} points."
        )
    x = start + step * np.arange(points, dtype=np.float64)
    if not np.isfinite(truth := distribution.density(x)).all():
        raise InputError("The true density is infinite at a point of the grid. Move the grid.")
    # Silverman's rule, with the population's interquartile range: 0.9 / 1.34 is about 0.7.
    reference = 0.7 * (upper - lower) * n**-0.2 / smoother.sd
    usual = [round_step(reference * factor) for factor in BANDWIDTH_FACTORS]
    widths = sorted(set(listed(bandwidths) if bandwidths else usual))
    check_draws(trials, n * len(widths))
    if trials * points * len(widths) > MAX_HELD:
        raise InputError(f"trials × points × bandwidths may be at most {MAX_HELD:,}. Use fewer.")

    def work(rng: Generator, rows: int, keep: int) -> Floats:
        samples = np.sort(experiment.samples(rng, rows, keep))
        return np.array([[estimate(values, x, smoother, h) for h in widths] for values in samples])

    curves = simulate(work, trials, n, experiment.stream, rows=min(8, 2**20 // n + 1))
    rows = [
        _row(h, curves[:, at], truth, *exact_moments(distribution, x, smoother, h, n))
        for at, h in enumerate(widths)
    ]
    return KdeTradeoff(
        rows=tuple(rows),
        best=min(rows, key=lambda row: row.exact_mse).bandwidth,
        kernel=kernel,
        population=distribution.name,
        n=n,
        trials=trials,
        seed=experiment.seed,
        x=x,
        truth=truth,
    )
