"""A few single resamples, to show what the bootstrap does."""

from dataclasses import dataclass
from typing import Annotated, Unpack

from msgspec import Meta

from ..data.inputs import About, Data, sample_of
from ..data.sample import Sample
from ..errors import InputError
from ..inference.resampling import first_resamples
from ..options import QuantileMethod, Statistics
from ..results import Floats, Named, Result, defined, internal
from ..statistics.definition import Statistic, chosen, define
from .bootstrap import Which


@dataclass(frozen=True)
class Row:
    """The sample (number 0) or one resample. A statistic that is undefined in it is None."""

    number: int
    distinct: int
    statistics: Named[float | None]
    values: Floats = internal()


@dataclass(frozen=True)
class Resamples(Result):
    n: int
    max: float
    repeats_max: float
    expected_share: float
    rows: tuple[Row, ...]
    seed: int
    definitions: tuple[Statistic, ...] = internal()
    sample: Sample = internal()


def resamples(
    data: Data = None,
    *,
    statistic: Which = None,
    statistics: Statistics = None,
    count: Annotated[int, Meta(ge=1, le=8, description="How many to show, from 1 to 8.")] = 3,
    quantile_method: QuantileMethod = "linear",
    **about: Unpack[About],
) -> Resamples:
    """The sample beside a few resamples, and the chance that a resample repeats the maximum."""
    sample = sample_of(data, about)
    sample.require(1, "Showing resamples")
    if sample.strata is not None or sample.cluster is not None:
        raise InputError("resamples shows the ordinary scheme alone, with no strata or cluster.")
    wanted = [define(f, sample, quantile_method) for f in chosen(statistic, statistics, "mean")]
    plain = Sample(sample.columns, seed=sample.seed)
    shown = [plain, *(Sample((x,)) for x in first_resamples(plain, count))]
    n, (values, counts) = sample.n, sample.distinct
    return Resamples(
        n=n,
        max=float(values[-1]),
        repeats_max=float(1 - (1 - counts[-1] / n) ** n),
        expected_share=1 - (1 - 1 / n) ** n,
        rows=tuple(
            Row(i, s.distinct[0].size, Named({w.name: defined(w.of(s)) for w in wanted}), s.sorted)
            for i, s in enumerate(shown)
        ),
        seed=sample.seed,
        definitions=tuple(wanted),
        sample=sample,
    )
