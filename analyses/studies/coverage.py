"""How often each kind of interval really covers the truth."""

from dataclasses import dataclass, replace
from math import inf, sqrt
from typing import Annotated, Literal, TypeAlias, Unpack

import numpy as np
from msgspec import Meta

from .. import progress
from ..data.inputs import Data
from ..data.sample import Sample
from ..errors import InputError
from ..inference.classical import around, between_ranks, equal_tail_ranks, rank_coverage, wilson
from ..inference.distances import ks_p_value
from ..inference.experiment import Experiment, PopulationOptions
from ..inference.intervals import METHODS, t_value, tails, z_value
from ..inference.one_sample import Inference
from ..inference.replicates import Simulated
from ..inference.resampling import is_small, small_counts
from ..options import (
    RESAMPLES,
    Count,
    Level,
    OneStatistic,
    PopulationName,
    QuantileMethod,
    Ranks,
    Resamples,
    Target,
    Trials,
    listed,
)
from ..results import Floats, Result, internal
from ..simulation.batches import Counted, Sorted
from ..simulation.draws import check_draws, child_seed, mapped, simulate
from ..simulation.estimates import quantile
from ..statistics.statistic import Statistic
from .bootstrap import Method
from .ecdf import dkw_half_width

Kind: TypeAlias = Method | Literal["recommended", "z", "t", "order", "dkw"]
# This many trials resample the same rows, each of its own sample, which saves drawing them again.
TRIALS_PER_SEED = 100
MAX_HELD = 100_000_000  # Values in memory at once.
MOST_SIZES = 12


@dataclass(frozen=True)
class Row:
    """`coverage` is among the trials `given` an interval; `low` and `high` bound it.

    `short` says that it is below the level, beyond Monte Carlo error. The dkw band's target is the
    whole CDF, and it may be too low in one place and too high in another.
    """

    interval: str
    n: int
    target: float | None
    ranks: tuple[int | None, int | None] | None
    coverage: float | None
    coverage_error: float | None
    low: float | None
    high: float | None
    exact: float | None
    mean_width: float | None
    mean_width_error: float | None
    too_low: int
    too_high: int
    given: int
    short: bool
    reason: str | None
    ends: Floats = internal()


@dataclass(frozen=True)
class Coverage(Result):
    """With a list of `n`, `target` and `ranks` are given here only if all the sizes share them."""

    rows: tuple[Row, ...]
    statistic: str
    target: float | None
    population: str
    n: int | tuple[int, ...]
    trials: int
    resamples: int | None
    ranks: tuple[int | None, int | None] | None
    level: float
    seed: int
    definition: Statistic = internal()


def _ends(inference: Inference, kind: str, ranks: Ranks) -> tuple[float, float]:
    """One trial's interval. An open side is infinite, and both ends are NaN if there is none."""
    sample, level = inference.sample, inference.level
    if kind in ("z", "t"):
        multiple = z_value(level) if kind == "z" else t_value(level, sample.n - 1)
        found = around(kind, inference.estimate, multiple * inference.statistic.error_of(sample))
    elif kind == "order" and ranks:
        found = between_ranks(sample.sorted, ranks)
    else:
        found = inference.interval(kind)
    if not found.bounded and (kind == "recommended" or (found.low, found.high) == (None, None)):
        return np.nan, np.nan
    return -inf if found.low is None else found.low, inf if found.high is None else found.high


def _row(
    kind: str,
    ends: Floats,
    *,
    n: int,
    target: float,
    ranks: Ranks,
    exact: float | None,
    level: float,
) -> Row:
    low, high = ends[~np.isnan(ends[:, 0])].T
    if not (given := low.size):
        return Row(
            interval=kind,
            n=n,
            target=target,
            ranks=ranks,
            coverage=None,
            coverage_error=None,
            low=None,
            high=None,
            exact=exact,
            mean_width=None,
            mean_width_error=None,
            too_low=0,
            too_high=0,
            given=0,
            short=False,
            reason="no sample gave this interval",
            ends=ends,
        )
    slack = 4 * np.spacing(abs(target))  # An end that misses by rounding alone still covers.
    too_low, too_high = high < target - slack, low > target + slack
    share = 1 - int((too_low | too_high).sum()) / given
    band, bounded = wilson(share, given, 0.95), np.isfinite(high - low).all()
    width, width_error = Simulated(high - low).mean if bounded else (None, None)
    return Row(
        interval=kind,
        n=n,
        target=target,
        ranks=ranks,
        coverage=share,
        coverage_error=sqrt(share * (1 - share) / given),
        low=band.low,
        high=band.high,
        exact=exact,
        mean_width=width,
        mean_width_error=width_error,
        too_low=int(too_low.sum()),
        too_high=int(too_high.sum()),
        given=given,
        short=((band.high or 0) if exact is None else exact) < level - 1e-12,
        reason=None if bounded else "some intervals are open on one side",
        ends=ends,
    )


def _dkw_row(experiment: Experiment, samples: Floats, level: float) -> Row:
    """Its `ends` are how far the band's lower edge rises above the CDF at most, and its upper edge
    at least. The band holds the whole CDF exactly when those lie either side of 0."""
    population, n = experiment.population, experiment.n
    half, ordered, steps = dkw_half_width(n, level), np.sort(samples), np.arange(n + 1) / n
    above = (steps[1:] - population.cdf(ordered)).max(axis=1)
    below = (population.below(ordered) - steps[:-1]).max(axis=1)
    exact = None if population.discrete else 1 - float(ks_p_value(half, n, "two-sided"))
    ends = np.column_stack([above - half, half - below])
    row = _row("dkw", ends, n=n, target=0, ranks=None, exact=exact, level=level)
    return replace(row, target=None, mean_width=2 * half, mean_width_error=0.0)


def _exact_coverages(
    experiment: Experiment,
    definition: Statistic,
    *,
    truth: float,
    ranks: Ranks,
    level: float,
    count: int,
) -> dict[str, float]:
    """The coverage of each kind of interval for which theory gives it."""
    distribution, n = experiment.population, experiment.n
    exact: dict[str, float] = {}
    if ranks:
        below, upto = float(distribution.below(truth)), float(distribution.cdf(truth))
        rank_coverage(ranks, n, upto)  # Refuses impossible ranks.
        exact["order"] = (
            rank_coverage((ranks[0], None), n, upto) + rank_coverage((None, ranks[1]), n, below) - 1
        )
    if (
        definition.traits.is_average
        and distribution.name.startswith("normal(")
        and truth == distribution.moments.mean
    ):
        exact["t"] = exact["classical"] = level
    is_end = definition.traits.measures == "extreme" and definition.rank(n) is not None
    at_end = is_end and truth == definition.population_value(distribution, n)
    if at_end and count * tails(level)[0] > 1:
        # The interval reaches the population's end exactly when the sample does.
        chance_of_end = float(distribution.density(truth)) if distribution.discrete else 0.0
        exact["percentile"] = 1 - (1 - chance_of_end) ** n
    return exact


def _percentile_intervals(
    samples: Floats,
    experiment: Experiment,
    statistic: Statistic,
    *,
    level: float,
    count: int,
    method: str,
) -> Floats:
    """The percentile intervals of a statistic of moments, for many small samples at once."""

    def task(start: int) -> Floats:
        counts = small_counts(experiment.n, count, _seed(experiment, start))
        source, parts = experiment.pilot.source, []
        # A few samples at a time, so that their replicates take little memory.
        pieces = min(count // 1_000 + 1, TRIALS_PER_SEED)
        for part in np.array_split(samples[start : start + TRIALS_PER_SEED], pieces):
            with np.errstate(all="ignore"):
                values = statistic.value(Counted(source.holding(part), counts, experiment.n))
                values.sort()
                ordered = Sorted(source.holding(values))
                ends = np.column_stack([quantile(ordered, p, method) for p in tails(level)])
            # Sorting puts any undefined replicate at an end. Such a trial is left as NaN.
            parts.append(np.where(np.isfinite(values[:, :1] + values[:, -1:]), ends, np.nan))
        return np.concatenate(parts)

    return np.concatenate(mapped(task, range(0, len(samples), TRIALS_PER_SEED)))


def _seed(experiment: Experiment, trial: int) -> int:
    return child_seed(experiment.seed, trial // TRIALS_PER_SEED)


def _interval_rows(
    experiment: Experiment,
    definition: Statistic,
    samples: Floats,
    *,
    kinds: list[str],
    truth: float,
    ranks: Ranks,
    level: float,
    count: int,
    method: str,
) -> dict[str, Row]:
    """The row of each kind of interval for the statistic, at one sample size."""
    trials, n = samples.shape
    if not kinds:
        return {}
    if "order" in kinds and not ranks:
        if (p := definition.probability(n)) is None:
            raise InputError("An order interval needs ranks, or a quantile as the statistic.")
        ranks = equal_tail_ranks(n, p, level)
    if {"z", "t"} & {*kinds} and not definition.has_error:
        raise InputError(f"{definition.name} has no standard error, so no z or t interval.")
    exact = _exact_coverages(
        experiment, definition, truth=truth, ranks=ranks, level=level, count=count
    )
    ends = np.full((len(kinds), trials, 2), np.nan)
    if kinds == ["percentile"] and definition.traits.needs == "moments" and is_small(n, count):
        ends[0] = _percentile_intervals(
            samples, experiment, definition, level=level, count=count, method=method
        )
    errors = bool({"studentized", "recommended"} & {*kinds})
    # Any trial that the shortcut above did not fill is computed on its own.
    left = np.flatnonzero(np.isnan(ends[0, :, 0])).tolist()
    for done, trial in enumerate(left, 1):
        sample = Sample((samples[trial],), seed=_seed(experiment, trial))
        inference = Inference(
            sample, definition, level, resamples=count, quantile_method=method, with_errors=errors
        )
        ends[:, trial] = [_ends(inference, kind, ranks) for kind in kinds]
        if done % 10 == 0 or done == len(left):
            progress.report("Sampling", done, len(left))
    return {
        kind: _row(kind, each, n=n, target=truth, ranks=ranks, exact=exact.get(kind), level=level)
        for kind, each in zip(kinds, ends, strict=True)
    }


def coverage(
    data: Data = None,
    *,
    population: PopulationName,
    n: Annotated[
        Count | Annotated[list[Count], Meta(min_length=1, max_length=MOST_SIZES)],
        Meta(description="The size of each sample, from 1 up; or a list of up to 12 sizes."),
    ],
    statistic: OneStatistic = "mean",
    intervals: Annotated[
        Kind | list[Kind] | None,
        Meta(
            description="Those of bootstrap, or recommended, z, t, order, or dkw for the band "
            "round the whole CDF; or a list of them."
        ),
    ] = None,
    target: Target = None,
    trials: Trials = 1_000,
    resamples: Resamples = None,
    ranks: Ranks = None,
    level: Level = 0.95,
    quantile_method: QuantileMethod = "linear",
    **options: Unpack[PopulationOptions],
) -> Coverage:
    """The share of samples whose interval covers the target, for each kind of interval.

    Use it to learn whether an interval keeps its promised level at your sample size, on a
    population like yours. Small samples from skewed populations are where most fall short.

    >>> result = samplebook.coverage(
    ...     population="exponential(1)", n=11, statistic="median", ranks=[2, 9], trials=200
    ... )
    >>> round(result.rows[0].exact, 4), result.rows[0].short
    (0.9614, False)
    """
    sizes = list(dict.fromkeys(listed(n)))
    first = Experiment.of(population, data, sizes[0], options)
    usual = ["order"] if ranks else ["percentile", "bca", "recommended"]
    kinds: list[str] = [*listed(intervals)] if intervals else usual
    of_statistic = [kind for kind in kinds if kind != "dkw"]
    if not of_statistic and (statistic != "mean" or target is not None or ranks or resamples):
        raise InputError(
            "The dkw band is for the whole CDF, so it takes no statistic, target, ranks or "
            "resamples. Omit them."
        )
    resampled = bool({*kinds} & {*METHODS, "recommended"})
    count = resamples or RESAMPLES
    check_draws(trials, sum(sizes) * (count if resampled else 1))
    if trials * max(sizes) > MAX_HELD:
        raise InputError(f"trials × n may be at most {MAX_HELD:,}. Ask for fewer trials.")

    rows: list[Row] = []
    for experiment in (replace(first, n=size) for size in sizes):
        definition = experiment.define(statistic, quantile_method)
        truth = experiment.target(target, [definition]) if of_statistic else 0.0
        samples = simulate(experiment.samples, trials, experiment.n, experiment.stream)
        found = _interval_rows(
            experiment,
            definition,
            samples,
            kinds=of_statistic,
            truth=truth,
            ranks=ranks,
            level=level,
            count=count,
            method=quantile_method,
        )
        if "dkw" in kinds:
            found["dkw"] = _dkw_row(experiment, samples, level)
        rows += [found[kind] for kind in kinds]
    targets = {row.target for row in rows if row.interval != "dkw"}
    all_ranks = {row.ranks for row in rows if row.interval != "dkw"}
    return Coverage(
        rows=tuple(rows),
        statistic=definition.name if of_statistic else "cdf",
        target=targets.pop() if len(targets) == 1 else None,
        population=first.population.name,
        n=sizes[0] if len(sizes) == 1 else tuple(sizes),
        trials=trials,
        resamples=count if resampled else None,
        ranks=all_ranks.pop() if len(all_ranks) == 1 else None,
        level=level,
        seed=first.seed,
        definition=definition,
    )
