"""The empirical distribution function and its confidence bands."""

from dataclasses import dataclass
from math import log, sqrt
from typing import Unpack

import numpy as np

from ..data.columns import columns_of
from ..data.inputs import About, Data, sample_of
from ..data.populations import Population
from ..data.sample import Sample
from ..inference.cautions import cautions, merged
from ..inference.intervals import z_value
from ..options import By, Level, Points, listed
from ..results import Caution, Floats, Result, internal


def dkw_half_width(n: int, level: float) -> float:
    """The Dvoretzky-Kiefer-Wolfowitz bound, with Massart's constant."""
    return sqrt(log(2 / (1 - level)) / (2 * n))


def normal_half_width(cdf: Floats, n: int, level: float) -> Floats:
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
    """With several columns or groups, `cdf` is the average of the `curves`."""

    x: Floats
    cdf: Floats
    n: int
    missing: int
    level: float
    dkw_half_width: float
    widest_normal_half_width: float
    curves: tuple[Curve, ...]
    largest_gap: float | None
    cautions: tuple[Caution, ...]
    at_points: bool = internal()
    sample: Sample = internal()


def ecdf(
    data: Data = None,
    *,
    at: Points = None,
    level: Level = 0.95,
    by: By = None,
    **about: Unpack[About],
) -> Ecdf:
    """The empirical CDF with pointwise normal and DKW bands; for several samples, their average."""
    if by is None and isinstance(data, Sample | None):
        samples = [whole := sample_of(data, about)]
    elif by is None:
        samples = [sample_of(column, about) for column in columns_of(data)]
        whole = samples[0]
    else:
        whole = sample_of(data, about, by)
        samples = whole.split()
    for sample in samples:
        sample.require(1, "An ECDF")
    if at is not None:
        x = np.array(listed(at), dtype=np.float64)
    elif len(samples) == 1:
        x = samples[0].distinct[0]
    else:
        x = np.unique(np.concatenate([sample.distinct[0] for sample in samples]))
    curves = [
        Curve(s.name, s.n, s.empirical.cdf(x), dkw_half_width(s.n, level), s) for s in samples
    ]
    first, fewest = samples[0], min(sample.n for sample in samples)
    world, middle = first.population, first.empirical.quantile(0.5)
    steps = np.array([first.empirical.below(middle), first.empirical.cdf(middle)])
    return Ecdf(
        x=x,
        cdf=sum((c.cdf for c in curves[1:]), curves[0].cdf) / len(curves)
        if curves[1:]
        else curves[0].cdf,
        n=sum(sample.n for sample in samples),
        missing=whole.missing if by is not None else sum(sample.missing for sample in samples),
        level=level,
        dkw_half_width=dkw_half_width(fewest, level),
        widest_normal_half_width=float(normal_half_width(steps, first.n, level).max()),
        curves=tuple(curves) if len(curves) > 1 else (),
        largest_gap=float(largest_gap(first.sorted, world)) if world else None,
        cautions=merged(map(cautions, samples)),
        at_points=at is not None,
        sample=whole,
    )
