"""The ECDF closing on the true CDF, as a sample grows and as samples are averaged."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Annotated, Unpack

import numpy as np
from msgspec import Meta
from numpy.random import Generator

from ..data.inputs import Data
from ..data.populations import Population
from ..errors import InputError
from ..inference.experiment import MAX_SIMULATED, Experiment, PopulationOptions
from ..inference.replicates import Simulated
from ..options import Count, Level, PopulationName, Trials, listed
from ..results import Floats, Result, internal
from ..simulation.draws import simulate
from .clt import Sizes
from .ecdf import dkw_half_width, largest_gap


@dataclass(frozen=True)
class Row:
    """The average of m ECDFs of n values each, which is the ECDF of all of them.

    `gap` is the greatest distance from the true CDF in the first trial, the one that is drawn;
    `se` is that of the ECDF at the population's median.
    """

    n: int
    m: int
    gap: float
    mean_gap: float
    mean_gap_error: float
    se: float
    se_error: float
    exact_se: float
    dkw_half_width: float
    values: Floats = internal()


@dataclass(frozen=True)
class EcdfConvergence(Result):
    rows: tuple[Row, ...]
    averages: tuple[Row, ...]
    population: str
    trials: int
    level: float
    seed: int
    distribution: Population = internal()


def _row(experiment: Experiment, n: int, m: int, trials: int, level: float) -> Row:
    distribution, pooled = experiment.population, replace(experiment, n=n * m)
    median = distribution.quantile(0.5)
    height, stream = float(distribution.cdf(median)), (*pooled.stream, m)

    def work(rng: Generator, rows: int, keep: int) -> Floats:
        x = np.sort(pooled.samples(rng, rows, keep))
        return np.column_stack([largest_gap(x, distribution), (x <= median).mean(axis=1)])

    gaps, heights = simulate(work, trials, n * m, stream).T
    mean_gap, se = Simulated(gaps).mean, Simulated(heights).sd
    return Row(
        n=n,
        m=m,
        gap=float(gaps[0]),
        mean_gap=mean_gap.value,
        mean_gap_error=mean_gap.error,
        se=se.value,
        se_error=se.error,
        exact_se=sqrt(height * (1 - height) / (n * m)),
        dkw_half_width=dkw_half_width(n * m, level),
        values=simulate(pooled.samples, 1, n * m, stream)[0],
    )


def ecdf_convergence(
    data: Data = None,
    *,
    population: PopulationName,
    n: Sizes = None,
    m: Annotated[
        Count | Annotated[list[Count], Meta(max_length=9)] | None,
        Meta(description="A list of up to 9 numbers of ECDFs to average, each of the smallest n."),
    ] = None,
    trials: Trials = 100,
    level: Level = 0.95,
    **options: Unpack[PopulationOptions],
) -> EcdfConvergence:
    """The ECDF for several n, and the average of m ECDFs (both 10, 100 and 1,000 unless set).

    Use it to show that the ECDF is unbiased and consistent: its greatest distance from the true CDF
    shrinks as 1/√n.

    >>> result = samplebook.ecdf_convergence(population="normal(0, 1)", n=[25, 100], m=4)
    >>> [round(row.exact_se, 2) for row in (*result.rows, *result.averages)]
    [0.1, 0.05, 0.05]
    """
    experiment = Experiment.of(population, data, 1, options)
    sizes = sorted(set(listed(n) if n else [10, 100, 1_000]))
    counts = sorted(set([10, 100, 1_000] if m is None else listed(m)))
    if max(sizes[-1], sizes[0] * max(counts, default=1)) > MAX_SIMULATED:
        raise InputError(f"n × m may be at most {MAX_SIMULATED:,}. Use smaller ones.")
    return EcdfConvergence(
        rows=tuple(_row(experiment, size, 1, trials, level) for size in sizes),
        averages=tuple(_row(experiment, sizes[0], count, trials, level) for count in counts),
        population=experiment.population.name,
        trials=trials,
        level=level,
        seed=experiment.seed,
        distribution=experiment.population,
    )
