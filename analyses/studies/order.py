"""The distribution of an order statistic, simulated and exact."""

from dataclasses import dataclass
from typing import Annotated, Unpack

import numpy as np
from msgspec import Meta
from scipy import special

from ..data.inputs import Data
from ..data.populations import Population
from ..errors import InputError
from ..inference.experiment import Experiment, PopulationOptions
from ..inference.replicates import Simulated
from ..options import TRIALS, Count, Points, PopulationName, Size, Trials, listed
from ..results import Floats, Result, internal
from ..statistics.theory import order_cdf


@dataclass(frozen=True)
class Order(Result):
    """`density` is exact at each `x`; for a discrete population it is a probability."""

    k: int
    n: int
    mean: float
    mean_error: float
    variance: float
    variance_error: float
    median: float
    median_error: float
    exact_mean: float | None
    exact_variance: float | None
    exact_median: float
    reason: str | None
    x: Floats
    density: Floats
    discrete: bool
    population: str
    trials: int
    seed: int
    values: Floats = internal()
    distribution: Population = internal()


def order_density(population: Population, k: int, n: int, x: Floats) -> Floats:
    """n! / ((k-1)! (n-k)!) F^(k-1) (1-F)^(n-k) f."""
    cdf = population.cdf(x)
    if population.discrete:
        return order_cdf(k, n, cdf) - order_cdf(k, n, population.below(x))
    log = special.xlogy(k - 1, cdf) + special.xlog1py(n - k, -cdf) - special.betaln(k, n - k + 1)
    return np.asarray(np.exp(log) * population.density(x))


def order(
    data: Data = None,
    *,
    population: PopulationName,
    n: Size,
    k: Annotated[Count, Meta(description="The rank, from 1 (the minimum) to n.")] = 1,
    at: Points = None,
    trials: Trials = TRIALS,
    **options: Unpack[PopulationOptions],
) -> Order:
    """The k-th smallest of n draws, simulated, under its exact density.

    Use it for the distribution of a minimum, a maximum or any rank between them, such as the time
    until the first of several parts fails.

    >>> result = samplebook.order(population="uniform(0, 1)", n=3, k=1)
    >>> round(result.exact_mean, 4), round(result.exact_variance, 4)
    (0.25, 0.0375)
    """
    if k > n:
        raise InputError(f"k is {k}, but a sample has only n = {n} values. Choose k from 1 to {n}.")
    experiment = Experiment.of(population, data, n, options)
    distribution, statistic = experiment.population, experiment.define(f"order({k})")
    found = Simulated(experiment.values([statistic], trials)[0])
    exact = statistic.sampling_moments(distribution, n)
    # The population's CDF at the k-th of n values is Beta(k, n - k + 1).
    low, middle, high = special.betaincinv(k, n - k + 1, [0.001, 0.5, 0.999])
    x = distribution.atoms(low, high) if at is None else np.array(listed(at), dtype=np.float64)
    if x is None:
        x = distribution.quantile(np.linspace(low, high, 200))
    return Order(
        k=k,
        n=n,
        mean=found.mean.value,
        mean_error=found.mean.error,
        variance=found.variance.value,
        variance_error=found.variance.error,
        median=found.quantile(0.5),
        median_error=found.quantile_error(0.5),
        exact_mean=exact[0] if exact else None,
        exact_variance=exact[1] if exact else None,
        exact_median=float(distribution.quantile(middle)),
        reason=None if exact else "the tails are too heavy for its mean and variance to be found",
        x=x,
        density=order_density(distribution, k, n, x),
        discrete=distribution.discrete,
        population=distribution.name,
        trials=trials,
        seed=experiment.seed,
        values=found.values,
        distribution=distribution,
    )
