"""Populations that are known by name, such as normal(0, 1) or any of scipy's distributions."""

import ast
import inspect
from collections.abc import Callable
from functools import cached_property, partial
from math import exp, inf
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ..errors import InputError, unknown
from ..options import PopulationName, listed
from ..results import Floats
from ..simulation import formulas
from .families.family import Family
from .families.positive import Exponential, Lognormal
from .families.real import Normal, Uniform
from .populations import MAX_ATOMS, Mixture, Numbers, Population

NEGLIGIBLE_TAIL = 1e-6


class InScipy(NamedTuple):
    """A distribution as scipy.stats names it."""

    family: str
    given: tuple[float, ...]
    named: dict[str, float]


def _in_scipy(family: str, /, *given: float, **named: float) -> InScipy:
    return InScipy(family, given, named)


_OUR_NAMES: dict[str, Callable[..., InScipy]] = {
    "normal": lambda mean=0, sd=1: _in_scipy("norm", mean, sd),
    "uniform": lambda low=0, high=1: _in_scipy("uniform", low, high - low),
    "integers": lambda low, high: _in_scipy("randint", low, high + 1),
    "exponential": lambda rate=1, shift=0: _in_scipy("expon", shift, 1 / rate),
    "binomial": lambda n, p: _in_scipy("binom", n, p),
    "poisson": lambda mean: _in_scipy("poisson", mean),
    "cauchy": lambda location=0, scale=1: _in_scipy("cauchy", location, scale),
    "lognormal": lambda mu=0, sigma=1: _in_scipy("lognorm", sigma, scale=exp(mu)),
}


def _impossible(name: str) -> InputError:
    return InputError(f"{name} has impossible parameters. Check their order and signs.")


class Named(Population):
    in_scipy: InScipy


class Elementary(Named):
    """A normal, uniform, exponential or lognormal: a standard member, stretched and moved.

    These are the commonest, and scipy.stats takes longer to import than most studies take to run.
    They give the same draws as scipy does.
    """

    NAMES = ("normal", "uniform", "exponential", "lognormal")
    discrete = False

    def __init__(self, name: str, in_scipy: InScipy) -> None:
        self.name, self.in_scipy = name, in_scipy
        self._standard: Family
        self._location, self._scale = 0.0, 1.0
        sigma = 1.0
        if in_scipy.family == "lognorm":
            [sigma], self._scale = in_scipy.given, in_scipy.named["scale"]
            self._standard = Lognormal(0.0, np.float64(sigma))
        else:
            self._location, self._scale = map(float, in_scipy.given)
            standard = {"norm": Normal(0.0, 1.0), "uniform": Uniform(0.0, 1.0)}
            self._standard = standard.get(in_scipy.family, Exponential(1.0))
        if not (sigma > 0 and 0 < self._scale < inf and np.isfinite(self._location)):
            raise _impossible(name)

    def _standardised(self, x: Numbers) -> Floats:
        return np.asarray((np.asarray(x, np.float64) - self._location) / self._scale)

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Floats:
        with np.errstate(all="ignore"):
            values: Floats = self._standard.draw(rng, shape)
            values *= self._scale
            values += self._location
        return values

    def cdf(self, x: Numbers) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(np.isnan(x), np.nan, self._standard.cdf(self._standardised(x)))

    def density(self, x: Numbers) -> Floats:
        with np.errstate(all="ignore"):
            found = self._standard.density(self._standardised(x)) / self._scale
        return np.where(np.isnan(x), np.nan, found)

    def quantile(self, p: Numbers) -> Floats:
        with np.errstate(all="ignore"):
            found = self._standard.quantile(np.asarray(p, np.float64))
            return np.asarray(found * self._scale + self._location)

    def _moments(self) -> tuple[float, float, float, float]:
        mean, variance = self._standard.moments()
        shape: tuple[Any, Any]
        if isinstance(self._standard, Lognormal):
            spread = np.expm1(self._standard.sigma**2)  # The squared coefficient of variation.
            shape = (spread + 3) * np.sqrt(spread), np.polyval([1, 6, 15, 16, 3], spread)
        else:
            shape = {"norm": (0, 3), "uniform": (0, 1.8), "expon": (2, 9)}[self.in_scipy.family]
        mean, variance = mean * self._scale + self._location, variance * self._scale * self._scale
        return float(mean), float(variance), float(shape[0]), float(shape[1])


class Distribution(Named):
    """One of scipy's distributions."""

    def __init__(self, name: str, in_scipy: InScipy, frozen: Any) -> None:
        self.name, self.in_scipy, self._frozen = name, in_scipy, frozen
        self.discrete = hasattr(frozen.dist, "pmf")
        if np.isnan(frozen.support()).any():
            raise _impossible(name)

    def draw(self, rng: Generator, shape: tuple[int, ...]) -> Floats:
        try:
            with np.errstate(all="ignore"):
                return np.asarray(self._frozen.rvs(size=shape, random_state=rng), dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{self.name} cannot be drawn from. Use milder parameters.") from None

    def cdf(self, x: Numbers) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self._frozen.cdf(x))

    def below(self, x: Numbers) -> Floats:
        return self.cdf(np.ceil(x) - 1 if self.discrete else x)

    def density(self, x: Numbers) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(self._frozen.pmf(x) if self.discrete else self._frozen.pdf(x))

    def quantile(self, p: Numbers) -> Floats:
        with np.errstate(all="ignore"):
            found = np.asarray(np.maximum(self._frozen.ppf(p), self._frozen.support()[0]))
        if np.any(np.isnan(found) & ~np.isnan(p)):
            raise InputError(
                f"The quantiles of {self.name} cannot be found. Use milder parameters."
            )
        return found

    def _moments(self) -> tuple[float, float, float, float]:
        mean, variance, skewness, excess = map(float, self._frozen.stats("mvsk"))
        return mean, variance, skewness, excess + 3


class Tabulated(Distribution):
    """A discrete distribution, such as Zipf's, for which scipy has no formula for the quantiles.

    scipy would add up the probabilities one by one, without limit. This adds the first million.
    """

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """The values, and the CDF at each."""
        first, last = self._frozen.support()
        values = np.arange(first, min(last + 1, first + MAX_ATOMS), dtype=np.float64)
        running = np.cumsum(self._frozen.pmf(values))
        if not running[-1] > 1 - NEGLIGIBLE_TAIL:
            raise InputError(
                f"{self.name} spreads over more than {MAX_ATOMS:,} values, which is the limit for "
                "its CDF and quantiles. Use milder parameters."
            )
        return values, np.minimum(running, 1)

    def cdf(self, x: Numbers) -> Floats:
        values, running = self._table
        return np.asarray(np.append(0, running)[np.searchsorted(values, x, "right")])

    def quantile(self, p: Numbers) -> Floats:
        values, running = self._table
        inside: Floats = values[np.searchsorted(running, np.minimum(p, running[-1]) * (1 - 1e-14))]
        return np.asarray(np.where(np.equal(p, 1), self._frozen.support()[1], inside))


def scipy_family(name: str) -> Any:
    from scipy import stats  # Slow to import, and most reports do without it.

    found = getattr(stats, name, None)
    if not isinstance(found, stats.rv_continuous | stats.rv_discrete):
        raise InputError(
            f"{unknown('population', name, _OUR_NAMES)} Or name a distribution of scipy.stats."
        )
    return found


def _int_if_whole(value: float) -> float:
    """scipy draws only if a count, such as a binomial's n, is an int."""
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _lacks_quantile_formula(frozen: Any) -> bool:
    """Whether it is discrete and bounded below, and scipy can only search for its quantiles."""
    from scipy import stats

    general = getattr(type(frozen.dist), "_ppf", None) is getattr(stats.rv_discrete, "_ppf", None)
    return hasattr(frozen.dist, "pmf") and general and bool(np.isfinite(frozen.support()[0]))


def distribution(name: str, given: list[float], named: dict[str, float]) -> Named:
    """One of our families or scipy's, with its parameters by position and by name."""
    ours = _OUR_NAMES.get(name)
    arguments = [f"{v:.6g}" for v in given] + [f"{k}={v:.6g}" for k, v in named.items()]
    text = f"{name}({', '.join(arguments)})"
    try:
        with np.errstate(all="ignore"):
            found = (ours or partial(_in_scipy, name))(
                *map(_int_if_whole, given), **{k: _int_if_whole(v) for k, v in named.items()}
            )
            if name in Elementary.NAMES:
                return Elementary(text, found)
            frozen = scipy_family(found.family)(*found.given, **found.named)
            kind = Tabulated if _lacks_quantile_formula(frozen) else Distribution
            return kind(text, found, frozen)
    except (TypeError, ArithmeticError):
        form = inspect.signature(ours) if ours else f"({scipy_family(name).shapes or 'loc, scale'})"
        raise InputError(f"{text} has the wrong parameters. Write it as {name}{form}.") from None


def population_of(written: PopulationName) -> Population:
    """A population from its name, a list of them (`0.3*name` gives a weight) or name: weight."""
    if isinstance(written, dict):
        written = [f"{weight}*{name}" for name, weight in written.items()]
    # YAML splits [normal(0, 1), normal(3, 1)] at every comma, so the pieces are joined again.
    tree = formulas.parse(", ".join(map(str, listed(written))))
    parts: list[Population] = []
    weights = []
    for node in tree.elts if isinstance(tree, ast.List | ast.Tuple) and tree.elts else [tree]:
        weight = 1.0
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            weight, node = formulas.number(node.left), node.right
        parts.append(distribution(*formulas.call(node)))
        weights.append(weight)
    return parts[0] if len(parts) == 1 else Mixture(parts, weights)
