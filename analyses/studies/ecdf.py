"""The empirical distribution function and its confidence bands."""

from dataclasses import dataclass
from math import log, sqrt
from typing import Unpack

import numpy as np

from ..data.designs import Design
from ..data.inputs import Data, grouped_sample_of, separate_samples
from ..data.populations import Population
from ..data.sample import Sample
from ..data.sample_options import SampleOptions
from ..errors import InputError
from ..inference.cautions import cautions, merged
from ..inference.dependent import effective_size
from ..inference.intervals import z_value
from ..options import MAX_ROWS, By, Level, Points, listed
from ..results import Caution, Floats, Result, internal


def dkw_half_width(n: float, level: float) -> float:
    """The Dvoretzky-Kiefer-Wolfowitz bound, with Massart's constant."""
    return sqrt(log(2 / (1 - level)) / (2 * n))


def normal_half_width(cdf: Floats, n: float, level: float) -> Floats:
    return z_value(level) * np.sqrt(cdf * (1 - cdf) / n)


def largest_gap(ordered: Floats, population: Population) -> Floats:
    """For each sorted sample, the greatest distance between its ECDF and the true CDF."""
    n = ordered.shape[-1]
    above = np.arange(1, n + 1) / n - population.cdf(ordered)
    below = population.below(ordered) - np.arange(n) / n
    return np.asarray(np.maximum(above, below).max(axis=-1))


@dataclass(frozen=True)
class Curve:
    name: str
    n: int
    cdf: Floats
    dkw_half_width: float
    sample: Sample = internal()


@dataclass(frozen=True)
class Ecdf(Result):
    """With several columns or groups, `cdf` is the average of the `curves`.

    The bands are those of `effective_n` independent values, which is n if the rows are independent.
    """

    x: Floats
    cdf: Floats
    n: int
    missing: int
    level: float
    dkw_half_width: float
    widest_normal_half_width: float
    curves: tuple[Curve, ...]
    largest_gap: float | None
    effective_n: float
    design: Design
    cautions: tuple[Caution, ...]
    by: str | None = internal()
    at_points: bool = internal()
    sample: Sample = internal()


def ecdf(
    data: Data = None,
    *,
    at: Points = None,
    level: Level = 0.95,
    by: By = None,
    **options: Unpack[SampleOptions],
) -> Ecdf:
    """The empirical CDF with pointwise normal and DKW bands; for several samples, their average.

    Use it to read off the share of values at or below any point, or to compare groups, without
    choosing bins or a bandwidth. The DKW band holds everywhere at once, and the normal band at
    one point at a time.

    >>> result = samplebook.ecdf([3, 5, 7, 18, 43, 85, 91, 98], at=[10, 90])
    >>> result.cdf.tolist(), round(result.dkw_half_width, 2)
    ([0.375, 0.75], 0.48)
    """
    if by is None:
        samples = separate_samples(data, options)
        whole = samples[0]
    else:
        grouped = grouped_sample_of(data, options, by, columns=1, as_they_come=True)
        whole, samples = grouped.whole, grouped.groups
    for sample in samples:
        sample.require(1, "An ECDF")
    if at is not None:
        x = np.array(listed(at), dtype=np.float64)
    elif len(samples) == 1:
        x = samples[0].distinct[0]
    else:
        x = np.unique(np.concatenate([sample.distinct[0] for sample in samples]))
    if x.size * len(samples) > MAX_ROWS:
        raise InputError(
            f"That would be more than {MAX_ROWS:,} points. Choose some with at: [A, B]."
        )
    sizes = [effective_size(sample) for sample in samples]
    curves = [
        Curve(sample.name, sample.n, sample.empirical.cdf(x), dkw_half_width(size, level), sample)
        for sample, size in zip(samples, sizes, strict=True)
    ]
    first = samples[0]
    # The normal band is widest where the ECDF is nearest a half, on one side of the median's step.
    middle = first.empirical.quantile(0.5)
    steps = np.array([first.empirical.below(middle), first.empirical.cdf(middle)])
    return Ecdf(
        x=x,
        cdf=sum((curve.cdf for curve in curves[1:]), curves[0].cdf) / len(curves),
        n=sum(sample.n for sample in samples),
        missing=whole.missing if by is not None else sum(sample.missing for sample in samples),
        level=level,
        dkw_half_width=dkw_half_width(min(sizes), level),
        widest_normal_half_width=float(normal_half_width(steps, sizes[0], level).max()),
        curves=tuple(curves) if len(curves) > 1 else (),
        largest_gap=float(largest_gap(first.sorted, first.population))
        if first.population
        else None,
        effective_n=sum(sizes),
        design=whole.design,
        cautions=merged(map(cautions, samples)),
        by=None if by is None else grouped.by.name,
        at_points=at is not None,
        sample=whole,
    )
