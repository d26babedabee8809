"""Least-squares regression, with bootstrap errors beside the classical ones."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Annotated, Any, Literal, Unpack

import numpy as np
from msgspec import Meta
from numpy.random import Generator
from scipy import special

from ..data.columns import Column, columns_of
from ..data.inputs import About, Data, sample_of
from ..data.sample import Sample
from ..data.serial import blocks
from ..errors import InputError, unknown
from ..inference import intervals as methods
from ..inference.cautions import dependence, dependent_series, heavy_tail
from ..inference.classical import around
from ..inference.least_squares import Fit
from ..inference.recommendation import doubt, none
from ..inference.replicates import Replicates
from ..inference.resampling import STREAM
from ..inference.schemes import block_indices
from ..options import COLUMN, RESAMPLES, Level, Resamples, listed
from ..results import Caution, Floats, Interval, Named, Result, internal
from ..simulation.draws import indices, simulate
from .bootstrap import Estimate, describe

MAX_PREDICTORS = 50


@dataclass(frozen=True, kw_only=True)
class Coefficient(Estimate):
    """`ideal_se` is what infinitely many resamples give; case resampling has no closed form."""

    classical_se: float
    ideal_se: float | None


@dataclass(frozen=True)
class Regression(Result):
    coefficients: Named[Coefficient]
    r_squared: Estimate
    residual_sd: float
    n: int
    missing: int
    level: float
    scheme: str
    seed: int
    resamples: int
    undefined: int
    block_length: int | None
    cautions: tuple[Caution, ...]
    degree: int = internal()
    fit: Fit = internal()
    sample: Sample = internal()


def _columns(data: Data, wanted: Any) -> list[Column]:
    """The columns that `wanted` holds, or names in a data frame."""
    if not (names := listed(wanted)) or not all(isinstance(name, str) for name in names):
        return columns_of(wanted)
    table: Any = getattr(data, "columns", data)
    available = [] if table is None else [str(name) for name in table]
    for name in set(names) - set(available):
        raise unknown("column", name, available)
    return columns_of({name: data[name] for name in names})


def _replicates(fit: Fit, scheme: str, length: int, count: int, seed: int) -> Floats:
    n, basis = fit.residuals.size, np.ascontiguousarray(fit.basis.T)
    centred = fit.adjusted - fit.adjusted.mean()

    def work(rng: Generator, rows: int, keep: int) -> Floats:
        if scheme == "residual":
            return fit.refit(basis[None], centred[indices(rng, n, rows, n)[:keep]])
        if scheme == "wild":
            return fit.refit(
                basis[None], fit.adjusted * (2.0 * indices(rng, 2, rows, n)[:keep] - 1)
            )
        index = block_indices(rng, n, length, rows)[:keep]
        drawn = basis.take(index, axis=1, mode="wrap").swapaxes(0, 1)
        return fit.refit(drawn, fit.residuals.take(index, mode="wrap"))

    return simulate(work, count, n * len(basis), (seed, STREAM))


def _share(found: Interval, explained: float, n: int, p: int, level: float) -> Interval:
    """An interval for R-squared. No resample gives 0, so an F test says when to reach that."""
    plausible = special.betaincc((p - 1) / 2, (n - p) / 2, explained) > methods.tails(level)[0]
    reaching = replace(found, low=0.0, low_error=0.0) if plausible and found.bounded else found
    return methods.within(reaching, (0, 1))


def regression(
    data: Data = None,
    *,
    y: Annotated[Any, Meta(description="The column to predict.", extra=COLUMN)],
    x: Annotated[Any, Meta(description="The predictor's column, or a list of them.", extra=COLUMN)],
    degree: Annotated[
        int, Meta(ge=1, le=10, description="Adds each predictor's powers up to this, from 1 to 10.")
    ] = 1,
    scheme: Annotated[
        Literal["case", "residual", "wild"],
        Meta(description="What is resampled: case (whole rows), residual, or wild (their signs)."),
    ] = "case",
    level: Level = 0.95,
    resamples: Resamples = None,
    **about: Unpack[About],
) -> Regression:
    """Least squares of y on x, with bootstrap intervals for the coefficients and R-squared."""
    response, predictors = _columns(data, y), _columns(data, x)
    if len(response) != 1 or not 0 < len(predictors) * degree <= MAX_PREDICTORS:
        raise InputError(f"A regression takes one column as y, and 1 to {MAX_PREDICTORS} as x.")
    if about.keys() & {"strata", "cluster", "population"}:
        raise InputError(
            "A regression cannot follow strata or clusters, or draw from a population. "
            "Make strata predictors, and average each cluster to one row."
        )
    for columns, name in ((response, "y"), (predictors, "x")):
        columns[0] = replace(columns[0], name=name) if columns[0].name == "value" else columns[0]
    sample = sample_of([*response, *predictors], about)
    sample.require(0, "A regression")
    powers = [(j, k) for j in range(1, len(sample.columns)) for k in range(1, degree + 1)]
    names = ["intercept", *(sample.names[j] + f"^{k}" * (k > 1) for j, k in powers)]
    if len(set(names)) < len(names):
        raise InputError("Each predictor needs a name of its own, other than intercept.")
    fit = Fit.of(np.column_stack([sample.columns[j] ** k for j, k in powers]), sample.x)
    n, p = fit.basis.shape
    count = resamples or (RESAMPLES if n * p <= 100_000 else 999 if n * p <= 2_000_000 else 199)
    table = _replicates(fit, scheme, 1, count, sample.seed)

    series = dependent_series(sample, fit.residuals)
    cautions = dependence(series)
    if index := heavy_tail(fit.residuals):
        cautions.append(Caution("heavy_tails", index))
    if n - p < 6:
        cautions.append(Caution("small_sample", n))
    plan = None if series is None else blocks(series)
    # The recommended intervals resample rows, which assumes nothing of the errors' variance.
    by_rows = table
    if plan or scheme != "case":
        by_rows = _replicates(fit, "case", plan.length if plan else 1, count, sample.seed)
    with np.errstate(all="ignore"):
        own, jackknife = fit.refit(fit.basis.T[None], fit.residuals[None])[0], fit.jackknife()
    own[:p] = fit.coefficients
    variance = float(fit.residuals @ fit.residuals) / (n - p)
    ideal = {"residual": fit.adjusted.var(), "wild": fit.adjusted**2}.get(scheme)

    def estimate(j: int, classical: Interval | None) -> dict[str, Any]:
        r = Replicates(
            estimate=float(own[j]),
            centre=float(own[j]),
            values=table[:, j],
            influence=lambda: own[j] - jackknife[:, j],
            error=float(own[p + 1 + j]) if classical else np.nan,
            errors=table[:, p + 1 + j] if classical else None,
        )
        wanted = [m for m in methods.METHODS if classical or m != "studentized"]
        found = {method: methods.interval(method, r, level) for method in wanted}
        if classical:
            found["classical"] = classical
        rows = replace(r, values=by_rows[:, j])
        if plan:
            best = methods.expanded(rows, level, plan.freedom, plan.shortfall, "block")
            found["block"] = best
        elif classical:
            best = methods.expanded(rows, level, n - p, sqrt(n / (n - p)))
        else:
            best = methods.interval("bca", rows, level)
        if not variance:
            best = none("the fit is exact, so there is no error to resample")
        elif index:
            best = none("the residuals’ tails are so heavy that their variance may be infinite")
        elif n - p < 6 and not plan:
            best = classical or none(f"{n} rows are too few to resample")
        else:
            best = doubt(rows, level) or best
        return describe(r, found, best if classical else _share(best, own[p], n, p, level))

    t = methods.t_value(level, n - p)
    coefficients = Named[Coefficient]()
    for j, (name, se) in enumerate(zip(names, fit.errors(variance).tolist(), strict=True)):
        coefficients[name] = Coefficient(
            **estimate(j, around("t", float(own[j]), t * se)),
            classical_se=se,
            ideal_se=None if ideal is None else float(fit.errors(ideal)[j]),
        )
    return Regression(
        coefficients=coefficients,
        r_squared=Estimate(**estimate(p, None)),
        residual_sd=sqrt(variance),
        n=n,
        missing=sample.missing,
        level=level,
        scheme=scheme,
        seed=sample.seed,
        resamples=count,
        undefined=coefficients["intercept"].undefined,
        block_length=plan.length if plan else None,
        cautions=tuple(cautions),
        degree=degree,
        fit=fit,
        sample=sample,
    )
