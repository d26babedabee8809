"""Distribution-free intervals for quantiles, between two order statistics."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Unpack

from msgspec import Meta

from ..data.designs import Design
from ..data.grouping import Groupable, by_group
from ..data.inputs import Data, grouped_sample_of, sample_of
from ..data.sample import Sample
from ..data.sample_options import SampleOptions
from ..inference.cautions import cautions
from ..inference.classical import between_ranks, equal_tail_ranks, rank_coverage
from ..inference.one_sample import Inference
from ..options import By, Level, QuantileMethod, Ranks, Share, listed
from ..results import Caution, Interval, internal
from ..statistics.definition import define

# A normal's 0.99 quantile is 1.7 interquartile ranges above its median, and an exponential's 3.6.
LONG_TAIL = 3
FEWEST_FOR_TAILS = 50


@dataclass(frozen=True)
class Row:
    """`coverage` is exact for independent draws from a continuous population; ties raise it.

    `recommended` is the same interval unless the rows depend on each other.
    """

    p: float
    estimate: float
    low: float | None
    high: float | None
    ranks: tuple[int | None, int | None]
    coverage: float
    widest_coverage: float
    reason: str | None
    recommended: Interval | None
    truth: float | None


@dataclass(frozen=True)
class Quantile(Row, Groupable):
    """With several values of p, these fields are the first one's, and `rows` has them all."""

    n: int
    level: float
    rows: tuple[Row, ...]
    design: Design
    cautions: tuple[Caution, ...]
    given_ranks: bool = internal()
    sample: Sample = internal()


def _with_tails(asked: list[float], sample: Sample) -> list[float]:
    low, middle, high, far = sample.empirical.quantile([0.25, 0.5, 0.75, 0.99])
    is_long = sample.n >= FEWEST_FOR_TAILS and far - middle > LONG_TAIL * (high - low)
    return list(dict.fromkeys([*asked, 0.95, 0.99])) if is_long else asked


def quantile(
    data: Data = None,
    *,
    p: Annotated[
        Share | Annotated[list[Share], Meta(min_length=1)],
        Meta(description="Which quantile, between 0 and 1, such as 0.5; or a list of them."),
    ] = 0.5,
    level: Level = 0.95,
    ranks: Ranks = None,
    tails: Annotated[
        bool, Meta(description="true adds the 0.95 and 0.99 quantiles if the upper tail is long.")
    ] = False,
    quantile_method: QuantileMethod = "linear",
    by: By = None,
    **options: Unpack[SampleOptions],
) -> Quantile:
    """A quantile, with an interval between two order statistics and its exact coverage.

    Use it for a median or a percentile. For independent rows, its interval assumes nothing of the
    population's shape.

    >>> result = samplebook.quantile([3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487])
    >>> result.estimate, result.ranks, round(result.coverage, 3)
    (88.0, (3, 10), 0.961)
    """
    if by is not None:
        grouped = grouped_sample_of(data, options, by, 1)
        p = _with_tails(listed(p), grouped.whole) if tails else p
        study = partial(quantile, p=p, level=level, ranks=ranks, quantile_method=quantile_method)
        return by_group(study, grouped)
    sample = sample_of(data, options, columns=1)
    p = _with_tails(listed(p), sample) if tails else p
    n, found, rows = sample.n, cautions(sample), []
    names = ["median" if share == 0.5 else f"quantile({share})" for share in listed(p)]
    wanted = [define(name, sample, quantile_method) for name in names]
    for share, statistic in zip(listed(p), wanted, strict=True):
        ends = ranks or equal_tail_ranks(n, share, level)
        coverage = rank_coverage(ends, n, share)
        between = between_ranks(sample.sorted, ends)
        if ranks and not between.bounded:
            between = replace(between, reason="one side was left open")
        best = between
        if not sample.design.independent:
            best = Inference(sample, statistic, level, quantile_method=quantile_method).recommended
        rows.append(
            Row(
                p=share,
                estimate=statistic.of(sample),
                low=between.low,
                high=between.high,
                ranks=ends,
                coverage=coverage,
                widest_coverage=rank_coverage((1, n), n, share) if n > 1 else 0.0,
                reason=best.reason or between.reason,
                recommended=best if best.bounded else None,
                truth=statistic.population_value(sample.population, n)
                if sample.population
                else None,
            )
        )
    return Quantile(
        **vars(rows[0]),
        n=n,
        level=level,
        rows=tuple(rows),
        design=sample.design,
        cautions=found,
        given_ranks=ranks is not None,
        sample=sample,
    )
