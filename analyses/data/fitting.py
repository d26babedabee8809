"""Fits a family of distributions to data, by maximum likelihood."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from ..errors import InputError
from ..results import Floats
from .populations import Population, distribution, scipy_family

# As a count's size grows, the family tends to Poisson's and the likelihood levels off.
LARGEST_SIZE_TRIED = 1e6


def _binomial(x: Floats) -> list[float]:
    """For each number of trials the best p is mean / n, so only that number is searched for."""
    values, counts = np.unique(x, return_counts=True)
    mean, least = float(x.mean()), max(float(x.max()), 1)

    def log_likelihood(n: float) -> float:
        ways = -special.betaln(values + 1, n - values + 1) - np.log1p(n)
        chances = special.xlogy(values, mean / n) + special.xlog1py(n - values, -mean / n)
        return float(counts @ (ways + chances))

    extra = np.unique(np.append(np.arange(200), np.geomspace(200, LARGEST_SIZE_TRIED, 400).round()))
    n = float(max(least + extra, key=log_likelihood))
    return [n, mean / n]


def _negative_binomial(x: Floats) -> list[float]:
    from scipy import optimize  # Slow to import, and most reports fit nothing.

    values, counts = np.unique(x, return_counts=True)
    mean = float(x.mean())

    def loss(log_size: float) -> float:
        size = np.exp(log_size)
        ways = -special.betaln(size, values + 1) - np.log(size + values)
        chances = -size * np.log1p(mean / size) + special.xlogy(values, mean / (size + mean))
        return -float(counts @ (ways + chances))

    best = optimize.minimize_scalar(loss, bounds=(-10, np.log(LARGEST_SIZE_TRIED)))
    size = float(np.exp(best.x))
    return [size, size / (size + mean)]


_ESTIMATES: dict[str, Callable[[Floats], list[Any]]] = {
    "normal": lambda x: [x.mean(), x.std()],
    "uniform": lambda x: [x.min(), x.max()],
    "integers": lambda x: [x.min(), x.max()],
    "exponential": lambda x: [1 / x.mean()],
    "lognormal": lambda x: [np.log(x).mean(), np.log(x).std()],
    "poisson": lambda x: [x.mean()],
    "bernoulli": lambda x: [x.mean()],
    "geom": lambda x: [1 / x.mean()],
    "binomial": _binomial,
    "binom": _binomial,
    "nbinom": _negative_binomial,
}


def _by_scipy(family: str, x: Floats) -> list[Any]:
    """A family keeps the support that textbooks give it: a gamma from 0, and a beta from 0 to 1."""
    found = scipy_family(family)
    if not hasattr(found, "fit"):
        discrete = "poisson, binomial, bernoulli, geom, nbinom or integers"
        raise InputError(f"The {family} family cannot be fitted. For counts, choose {discrete}.")
    fixed = {"floc": 0} if found.a in (0, 1) else {}
    if (found.a, found.b) == (0, 1):
        fixed["fscale"] = 1
    return list(found.fit(x, **fixed))


def fitted(family: str, x: Floats) -> Population:
    """The member of a family that fits the data best."""
    unfit = InputError(f"The {family} family cannot give these data. Choose another family.")
    try:
        with np.errstate(all="ignore"):
            parameters = _ESTIMATES[family](x) if family in _ESTIMATES else _by_scipy(family, x)
    except InputError:
        raise
    except (ValueError, RuntimeError):
        raise unfit from None
    try:
        population = distribution(family, [float(value) for value in parameters], {})
    except InputError:
        raise unfit from None
    low, high = population.quantile([0, 1])
    slack = 4 * np.spacing(np.abs(x).max())
    if x.min() < low - slack or x.max() > high + slack or (population.discrete and np.any(x % 1)):
        raise unfit
    return population
