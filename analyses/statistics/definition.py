"""A statistic as the user names it: a built-in, arithmetic on built-ins, or a Python function."""

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from ..data.sample import Sample
from ..errors import InputError, unknown
from ..options import Formula, Statistics, listed
from ..results import Floats
from ..simulation import formulas
from ..simulation.batches import Batch, Columns, Counted, Drawn, LeftOut, Source
from ..simulation.estimates import ESTIMATORS, PLAIN, Estimator, Needs, Scale, position
from ..smoothing.modes import mode_finder

JACKKNIFE_GROUPS = 1_000


@dataclass(frozen=True, eq=False)
class Statistic:
    """Something to compute on each sample of a batch.

    `kind` names a plain built-in, and is empty otherwise. Arithmetic has `terms`, which `combine`
    joins: it takes n, then a value for each term.
    """

    name: str
    label: str
    value: Callable[[Batch], Floats]
    error: Callable[[Batch], Floats] | None = None
    needs: Needs = "values"
    kind: str = ""
    argument: float = 0.0
    method: str = "linear"
    power: int = 0
    limits: tuple[float, float] = (-inf, inf)
    scale: Scale = PLAIN
    terms: tuple["Statistic", ...] = ()
    combine: Callable[..., Any] = lambda n, value: value
    function: Callable[..., Any] | None = None

    @cached_property
    def kinds(self) -> set[str]:
        return {part.kind for part in self.terms or (self,)}

    @property
    def parallel(self) -> bool:
        """A user's function runs on several threads only if it is written for whole arrays."""
        return self.function is None or "axis" in _parameters(self.function)

    def of(self, sample: Sample) -> float:
        with np.errstate(all="ignore"):
            return float(self.value(sample.batch(self.needs == "ranks"))[0])

    def error_of(self, sample: Sample) -> float:
        """The standard error by formula; NaN where there is none."""
        with np.errstate(all="ignore"):
            batch = sample.batch(self.needs == "ranks")
            return float(self.error(batch)[0]) if self.error else np.nan

    def rank(self, n: int) -> float | None:
        """Where it stands in a sorted sample, if it is a quantile or an order statistic."""
        if self.kind in ("median", "quantile"):
            return float(position(n, self.argument, self.method))
        return {"min": 1, "max": n, "order": self.argument}.get(self.kind)

    def probability(self, n: int) -> float | None:
        """The p of the population quantile that it estimates, if it does."""
        if self.kind == "order":
            return self.argument / (n + 1)
        return self.argument if self.kind in ("median", "quantile") else None

    def line(self, n: int) -> tuple[float, float] | None:
        """The intercept and slope of arithmetic on one term, if it is a straight line."""
        if len(self.terms) != 1:
            return None
        points = np.array([0, 1, -2.7, 13.1])
        with np.errstate(all="ignore"):
            y = self.combine(n, points)
            straight = np.abs(y).max() < 1e70 and np.allclose(
                y, y[0] + (y[1] - y[0]) * points, 1e-12, 0
            )
        return (float(y[0]), float(y[1] - y[0])) if straight else None

    def jackknife(self, source: Source) -> Floats:
        """Its value without each row in turn, or without each of 1,000 groups if that is slow."""
        n = source.columns[0].size
        with np.errstate(all="ignore"):
            if n < 2:
                return np.array([np.nan])
            if not self.kinds & {"", "mode"}:
                return self.value(LeftOut(source))
            group = np.arange(n) % JACKKNIFE_GROUPS
            rest = (np.flatnonzero(group != g) for g in range(min(n, JACKKNIFE_GROUPS)))
            return np.concatenate([self.value(Drawn(source, rows[None])) for rows in rest])

    def nested(self) -> "Statistic":
        """The same, with a jackknife inside each resample for its standard error."""

        def one(columns: Columns) -> float:
            values = self.jackknife(Source.of(columns))
            return float(np.sqrt((values.size - 1) * values.var()))

        return replace(self, needs="values", error=lambda b: np.array([*map(one, b.samples())]))


def chosen(statistic: Formula | None, statistics: Statistics, *default: str) -> list[Formula]:
    """What a study that takes `statistic` or `statistics` was asked for."""
    if statistic and statistics:
        raise InputError("Give statistic or statistics, but not both.")
    return listed(statistics or statistic or list(default))


def define(formula: Formula, sample: Sample, method: str = "linear") -> Statistic:
    """The statistic that the user named, checked against the sample that it is for."""
    if callable(formula):
        name = getattr(formula, "__name__", "<").replace("_", " ").strip()
        name = "statistic" if "<" in name else name
        return Statistic(name, name, lambda batch: _apply(formula, batch), function=formula)
    tree = formulas.parse(formula)
    terms: dict[ast.expr, Statistic] = terms_of(
        tree, lambda name, argument: _built_in(name, argument, sample, method)
    )
    if tree in terms:
        return terms[tree]
    distinct = {term.name: term for term in terms.values()}

    def combine(n: Any, *values: Any) -> Any:
        known = dict(zip(distinct, values, strict=True))
        return formulas.evaluate(tree, lambda node: known[terms[node].name] if node in terms else n)

    def value(batch: Batch) -> Floats:
        values = combine(batch.n, *(term.value(batch) for term in distinct.values()))
        return np.where(np.abs(values) < 1e150, values, np.nan)  # Its square must be finite.

    first, *others = distinct.values()

    def error(batch: Batch) -> Floats:
        assert first.error
        at, step = first.value(batch), 1e-4 * first.error(batch)
        return np.asarray(np.abs(combine(batch.n, at + step) - combine(batch.n, at - step)) / 2e-4)

    whole = Statistic(
        name=formula.strip(),
        label=ast.unparse(tree)
        .replace(" ** ", "^")
        .replace("*", "×")
        .replace("-", "−")
        .replace(" / ", "/"),
        value=value,
        error=error if first.error and not others else None,
        needs=first.needs if all(term.needs == first.needs for term in others) else "values",
        terms=(first, *others),
        combine=combine,
    )
    return replace(whole, power=first.power) if whole.line(sample.n) else whole


def terms_of(tree: ast.expr, make: Callable[[str, float], Any]) -> dict[ast.expr, Any]:
    """`make(name, argument)` for each statistic that the formula names."""
    terms = {}

    def visit(node: ast.expr) -> float:
        name, given, named = formulas.call(node)
        if name != "n" or not isinstance(node, ast.Name):
            terms[node] = make(name, _argument(name, [*given, *named.values()]))
        return 1.0

    with np.errstate(all="ignore"):
        formulas.evaluate(tree, visit)
    if not terms:
        raise InputError(f"'{ast.unparse(tree)}' names no statistic. Use one, such as mean.")
    return terms


def _argument(name: str, given: list[float]) -> float:
    if name not in (*ESTIMATORS, "mode"):
        raise unknown("statistic", name, [*ESTIMATORS, "mode"])
    rules: dict[str, tuple[str, Callable[[float], bool]]] = {
        "quantile": ("a probability from 0 to 1, as in quantile(0.9)", lambda p: 0 <= p <= 1),
        "order": ("a whole rank from 1, as in order(3)", lambda k: k >= 1 and k % 1 == 0),
        "trimmed_mean": ("a share below 0.5, as in trimmed_mean(0.1)", lambda s: 0 <= s < 0.5),
    }
    if name not in rules:
        if given:
            raise InputError(f"The statistic {name} takes no argument. Write it as {name}.")
        return 0.5 if name == "median" else 0.0
    wanted, valid = rules[name]
    if len(given) != 1 or not valid(given[0]):
        raise InputError(f"The statistic {name} needs {wanted}.")
    return given[0]


def _built_in(kind: str, argument: float, sample: Sample, method: str) -> Statistic:
    if kind == "mode":
        sample.require(1, "The mode")
        find = mode_finder(sample)
        estimator = Estimator("mode", "values", lambda batch, _, __: find(batch))
    else:
        estimator = ESTIMATORS[kind]
        counts = kind in ("proportion", "odds_ratio")
        sample.require(estimator.columns, f"The statistic {kind}", categories=counts)
    if kind == "order" and argument > sample.n:
        raise InputError(
            f"order({argument:.0f}) needs at least {argument:.0f} values, and n is {sample.n}. "
            f"Choose a rank from 1 to {sample.n}."
        )
    error = estimator.error
    return Statistic(
        name=f"{kind}({argument:.12g})" if estimator.argument else kind,
        label=f"{argument * 100:g}% trimmed mean"
        if kind == "trimmed_mean"
        else estimator.label.format(argument),
        value=lambda batch: estimator.value(batch, argument, method),
        error=(lambda batch: error(batch, argument)) if error else None,
        needs=estimator.needs,
        kind=kind,
        argument=argument,
        method=method,
        power=estimator.power,
        limits=estimator.limits,
        scale=estimator.scale,
    )


def _parameters(function: Callable[..., Any]) -> set[str]:
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # Built-ins such as max have no signature.
        return set()


def _apply(function: Callable[..., Any], batch: Batch) -> Floats:
    """A user's function on each sample. It gets arrays that it is free to change."""
    takes = _parameters(function)
    if isinstance(batch, Counted) and np.any(batch.counts % 1):
        if "weights" not in takes:
            raise InputError(
                "The Bayesian scheme reweights the data, so your function needs a `weights` "
                "keyword. Add one, or choose another scheme."
            )
        values = [function(*map(np.copy, batch.source.columns), weights=w) for w in batch.counts]
    elif isinstance(batch, Drawn):
        copies = batch.fresh()
        if "axis" in takes:
            values = function(*copies, axis=-1)
        else:
            values = [function(*sample) for sample in zip(*copies, strict=True)]
    else:
        values = [function(*sample) for sample in batch.samples()]
    result = np.asarray(values)
    if result.ndim != 1 or result.dtype.kind not in "biuf":
        raise InputError("A statistic must return one number for each sample.")
    return result.astype(np.float64)
