"""A statistic as the user names it: a built-in, arithmetic on built-ins, or a Python function."""

import ast
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from math import isfinite, nan
from typing import Any

import numpy as np

from ..data.populations import Population
from ..data.sample import Sample
from ..errors import InputError, unknown
from ..options import Formula, Statistics, listed
from ..results import Floats
from ..simulation import formulas
from ..simulation.batches import Batch, Columns, Counted, Drawn, LeftOut, Source
from . import theory
from .builtin import BUILT_IN, has_finite_variance
from .traits import Call, Traits

JACKKNIFE_GROUPS = 1_000
# Functions that are known to behave as a built-in does, and so to need the same cautions.
_KNOWN_FUNCTIONS: dict[Any, str] = {
    np.mean: "mean",
    np.var: "plugin_variance",
    np.std: "sd",
    min: "min",
    np.min: "min",
    max: "max",
    np.max: "max",
}
# What is assumed of arithmetic and of functions, which compute their own values.
_GENERAL = Traits(
    label="",
    measures="other",
    needs="values",
    value=lambda batch, _: np.array([]),
    error=None,
    population=None,
    classical="t",
    preferred="expanded",
    needs_finite_variance=False,
    power=0,
)


class Statistic(ABC):
    """Something to compute on each sample of a batch.

    `name` is how it is typed, and `label` how it is printed. `terms` are the built-ins in an
    arithmetic formula, and `function` is the user's own.
    """

    name: str
    label: str
    has_error = False
    call = Call()
    terms: tuple["Statistic", ...] = ()
    function: Callable[..., Any] | None = None

    @property
    @abstractmethod
    def traits(self) -> Traits: ...

    @abstractmethod
    def value(self, batch: Batch) -> Floats: ...

    def error(self, batch: Batch) -> Floats:
        """Each sample's standard error by formula, for a statistic that `has_error`."""
        raise NotImplementedError

    def combine(self, n: Any, *values: Any) -> Any:
        """Its value in a sample of n, from a value for each of its `parts`."""
        return values[0]

    @property
    def parts(self) -> tuple["Statistic", ...]:
        return self.terms or (self,)

    @property
    def power(self) -> int:
        return self.traits.power

    @property
    def parallel(self) -> bool:
        """A user's function runs on several threads only if it is written for whole arrays."""
        return self.function is None or "axis" in _parameters(self.function)

    def of(self, sample: Sample) -> float:
        with np.errstate(all="ignore"):
            return float(self.value(sample.batch(self.traits.needs == "ranks"))[0])

    def error_of(self, sample: Sample) -> float:
        """The standard error by formula; NaN where there is none."""
        with np.errstate(all="ignore"):
            batch = sample.batch(self.traits.needs == "ranks")
            return float(self.error(batch)[0]) if self.has_error else nan

    def rank(self, n: int) -> float | None:
        return self.traits.rank(n, self.call) if self.traits.rank else None

    def probability(self, n: int) -> float | None:
        return self.traits.probability(n, self.call) if self.traits.probability else None

    def is_extreme(self, n: int) -> bool:
        """Whether it uses the least or the greatest of n values, other than as a median of two."""
        return any(
            part.traits.measures == "extreme"
            or (part.traits.measures != "centre" and part.rank(n) in (1, n))
            for part in self.parts
        )

    def population_value(self, population: Population, n: int) -> float:
        """What it estimates; not finite if the population has no such thing."""
        values = (
            part.traits.population(population, part.call) if part.traits.population else nan
            for part in self.parts
        )
        with np.errstate(all="ignore"):
            return float(self.combine(n, *values))

    def sampling_moments(self, population: Population, n: int) -> theory.Moments:
        """Its exact mean and variance over samples of n, where there is a closed form."""
        found = None
        if (rank := self.rank(n)) is not None:
            found = theory.moments_of_rank(population, n, rank)
        elif self.traits.moments:
            found = self.traits.moments(population, n)
        return found if found and isfinite(sum(found)) else None

    def has_finite_mse(self, population: Population, n: int) -> bool | None:
        """None where theory does not tell."""
        if (rank := self.rank(n)) is not None:
            return has_finite_variance(population, rank, rank, n)
        rule = self.traits.has_finite_mse
        return rule(population, n, self.call) if rule else None

    def jackknife(self, source: Source) -> Floats:
        """Its value without each row in turn, or without each of 1,000 groups if that is slow."""
        n = source.columns[0].size
        with np.errstate(all="ignore"):
            if n < 2:
                return np.array([np.nan])
            if not any(part.function or part.traits.prepare for part in self.parts):
                return self.value(LeftOut(source))
            group = np.arange(n) % JACKKNIFE_GROUPS
            rest = (np.flatnonzero(group != g) for g in range(min(n, JACKKNIFE_GROUPS)))
            return np.concatenate([self.value(Drawn(source, rows[None])) for rows in rest])


class BuiltIn(Statistic):
    def __init__(self, key: str, call: Call) -> None:
        self.key, self.call = key, call
        self.name = f"{key}({call.argument:.12g})" if self.traits.argument else key
        self.label = self.traits.label.format(call.argument, percent=f"{call.argument * 100:g}%")
        self.has_error = self.traits.error is not None

    @property
    def traits(self) -> Traits:
        return BUILT_IN[self.key]

    def value(self, batch: Batch) -> Floats:
        return self.traits.value(batch, self.call)

    def error(self, batch: Batch) -> Floats:
        assert self.traits.error
        return self.traits.error(batch, self.call)


class Arithmetic(Statistic):
    """A formula such as 2*mean. `leaves` gives the built-in that each name in it stands for."""

    def __init__(self, name: str, tree: ast.expr, leaves: dict[ast.expr, BuiltIn], n: int) -> None:
        self.name, self._tree, self._leaves = name, tree, leaves
        self.label = ast.unparse(tree)
        for typed, printed in ((" ** ", "^"), ("*", "×"), ("-", "−"), (" / ", "/")):
            self.label = self.label.replace(typed, printed)
        self.terms = tuple({term.name: term for term in leaves.values()}.values())
        self.has_error = len(self.terms) == 1 and self.terms[0].has_error
        self._power = self.terms[0].power if self.line(n) else 0

    @property
    def traits(self) -> Traits:
        needs = {term.traits.needs for term in self.terms}
        return replace(
            _GENERAL,
            needs=needs.pop() if len(needs) == 1 else "values",
            needs_finite_variance=any(term.traits.needs_finite_variance for term in self.terms),
            power=self._power,
        )

    def combine(self, n: Any, *values: Any) -> Any:
        known = {term.name: value for term, value in zip(self.terms, values, strict=True)}
        return formulas.evaluate(
            self._tree, lambda node: known[self._leaves[node].name] if node in self._leaves else n
        )

    def value(self, batch: Batch) -> Floats:
        values = self.combine(batch.n, *(term.value(batch) for term in self.terms))
        return np.where(np.abs(values) < 1e150, values, np.nan)  # Its square must be finite.

    def error(self, batch: Batch) -> Floats:
        """The delta method, with the slope taken numerically."""
        at, step = self.terms[0].value(batch), 1e-4 * self.terms[0].error(batch)
        rise = self.combine(batch.n, at + step) - self.combine(batch.n, at - step)
        return np.asarray(np.abs(rise) / 2e-4)

    def line(self, n: int) -> tuple[float, float] | None:
        """The intercept and slope of a formula in one term, if it is a straight line."""
        if len(self.terms) != 1:
            return None
        points = np.array([0, 1, -2.7, 13.1])
        with np.errstate(all="ignore"):
            y = self.combine(n, points)
            slope = y[1] - y[0]
            straight = np.abs(y).max() < 1e70 and np.allclose(y, y[0] + slope * points, 1e-12, 0)
        return (float(y[0]), float(slope)) if straight else None

    def sampling_moments(self, population: Population, n: int) -> theory.Moments:
        if (line := self.line(n)) and (inner := self.terms[0].sampling_moments(population, n)):
            return line[0] + line[1] * inner[0], line[1] ** 2 * inner[1]
        return None

    def has_finite_mse(self, population: Population, n: int) -> bool | None:
        return self.terms[0].has_finite_mse(population, n) if self.line(n) else None


class Function(Statistic):
    """A Python function that takes an array for each column. It is free to change them."""

    function: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        name = getattr(function, "__name__", "<").replace("_", " ").strip()
        self.name = self.label = "statistic" if "<" in name else name
        self.function = function

    @property
    def traits(self) -> Traits:
        for known, key in _KNOWN_FUNCTIONS.items():
            if self.function is known:
                like = BUILT_IN[key]
                return replace(
                    _GENERAL,
                    measures=like.measures,
                    needs_finite_variance=like.needs_finite_variance,
                )
        return _GENERAL

    def value(self, batch: Batch) -> Floats:
        function, takes = self.function, _parameters(self.function)
        if isinstance(batch, Counted) and np.any(batch.counts % 1):
            if "weights" not in takes:
                raise InputError(
                    "The Bayesian scheme reweights the data, so your function needs a `weights` "
                    "keyword. Add one, or choose another scheme."
                )
            columns = batch.source.columns
            values = [function(*map(np.copy, columns), weights=w) for w in batch.counts]
        elif isinstance(batch, Drawn) and "axis" in takes:
            values = function(*batch.fresh(), axis=-1)
        elif isinstance(batch, Drawn):
            values = [function(*sample) for sample in zip(*batch.fresh(), strict=True)]
        else:
            values = [function(*sample) for sample in batch.samples()]
        result = np.asarray(values)
        if result.ndim != 1 or result.dtype.kind not in "biuf":
            raise InputError("A statistic must return one number for each sample.")
        return result.astype(np.float64)


class Jackknifed(Statistic):
    """A statistic that has no formula for its standard error, with the jackknife's in its place."""

    has_error = True

    def __init__(self, inner: Statistic) -> None:
        self.inner, self.name, self.label = inner, inner.name, inner.label
        self.call, self.terms, self.function = inner.call, inner.terms, inner.function

    @property
    def traits(self) -> Traits:
        return replace(self.inner.traits, needs="values")

    def value(self, batch: Batch) -> Floats:
        return self.inner.value(batch)

    def combine(self, n: Any, *values: Any) -> Any:
        return self.inner.combine(n, *values)

    def sampling_moments(self, population: Population, n: int) -> theory.Moments:
        return self.inner.sampling_moments(population, n)

    def error(self, batch: Batch) -> Floats:
        def one(columns: Columns) -> float:
            values = self.inner.jackknife(Source.of(columns))
            return float(np.sqrt((values.size - 1) * values.var()))

        return np.array([one(columns) for columns in batch.samples()])


def _parameters(function: Callable[..., Any]) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # Built-ins such as max have no signature.
        return set()


def chosen(statistic: Formula | None, statistics: Statistics, *default: str) -> list[Formula]:
    """What a study that takes `statistic` or `statistics` was asked for."""
    if statistic and statistics:
        raise InputError("Give statistic or statistics, but not both.")
    return listed(statistics or statistic or list(default))


def columns_needed(asked: list[Formula]) -> int:
    """How many columns these statistics take, or 0 if one is a function, which may take any."""
    if any(map(callable, asked)):
        return 0
    statistics = (
        parse(str(f), 2, lambda key, argument: BuiltIn(key, Call(argument))) for f in asked
    )
    return max(part.traits.columns for statistic in statistics for part in statistic.parts)


def define(formula: Formula, sample: Sample, quantile_method: str = "linear") -> Statistic:
    """The statistic that the user named, checked against the sample that it is for."""
    if callable(formula):
        return Function(formula)
    return parse(
        formula, sample.n, lambda key, argument: _built_in(key, argument, sample, quantile_method)
    )


def parse(formula: str, n: int, make: Callable[[str, float], BuiltIn]) -> Statistic:
    """A formula's statistic, with `make(key, argument)` for each built-in that it names."""
    tree = formulas.parse(formula)
    leaves = {}

    def visit(node: ast.expr) -> float:
        key, given, named = formulas.call(node)
        if key != "n" or not isinstance(node, ast.Name):
            leaves[node] = make(key, _argument(key, [*given, *named.values()]))
        return 1.0

    with np.errstate(all="ignore"):
        formulas.evaluate(tree, visit)
    if not leaves:
        raise InputError(f"'{ast.unparse(tree)}' names no statistic. Use one, such as mean.")
    return leaves[tree] if tree in leaves else Arithmetic(formula.strip(), tree, leaves, n)


def _argument(key: str, given: list[float]) -> float:
    if key not in BUILT_IN:
        raise unknown("statistic", key, BUILT_IN)
    argument = BUILT_IN[key].argument
    if argument is None:
        if given:
            raise InputError(f"The statistic {key} takes no argument. Write it as {key}.")
        return 0.0
    if len(given) != 1 or not argument.is_valid(given[0]):
        raise InputError(f"The statistic {key} needs {argument.description}.")
    return given[0]


def _built_in(key: str, argument: float, sample: Sample, quantile_method: str) -> BuiltIn:
    traits = BUILT_IN[key]
    sample.require(traits.columns, f"The statistic {key}", categories=traits.of_categories)
    prepared = traits.prepare(sample) if traits.prepare else None
    statistic = BuiltIn(key, Call(argument, quantile_method, prepared))
    if (rank := statistic.rank(sample.n) or 0) > sample.n:
        raise InputError(
            f"{statistic.name} needs at least {rank:.0f} values, and n is {sample.n}. "
            f"Choose a rank from 1 to {sample.n}."
        )
    return statistic
