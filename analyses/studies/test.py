"""A test of a null hypothesis: a statistic's value, the shares of categories, or a population."""

# ruff: noqa: PT028

from dataclasses import dataclass
from math import isfinite
from typing import Annotated, Any, TypeAlias, Unpack, cast

import numpy as np
from msgspec import Meta

from ..data import shares
from ..data.designs import Design
from ..data.distributions import population_of
from ..data.frames import Frame
from ..data.inputs import Data, frame_for, is_name, sample_of, without_view
from ..data.populations import Population
from ..data.sample import CategorySample, Sample
from ..data.sample_options import RowOptions, SampleOptions
from ..errors import InputError
from ..inference import distances, simple_null, under_null
from ..inference.cautions import cautions, of_design, too_small
from ..inference.contingency import CELLS_JUDGED
from ..inference.groups import ClassicalTest
from ..inference.one_sample import Inference
from ..inference.recommendation import NO_INTERVAL
from ..inference.resampling import affordable_count
from ..inference.schemes import Scheme
from ..inference.tails import Alternative, NullDistribution
from ..options import (
    LABELS,
    RESAMPLES,
    VERBATIM,
    ColumnNames,
    Finite,
    Formula,
    Level,
    QuantileMethod,
    Resamples,
)
from ..results import Caution, Interval, Result, defined, internal
from ..simulation import formulas
from ..statistics.definition import columns_needed, define
from ..statistics.statistic import Statistic
from ..statistics.traits import Scale

Null: TypeAlias = Annotated[
    Finite | str | list[Finite | str] | dict[Any, Finite | str] | None,
    Meta(
        description="The statistic's value under the null; or the categories' shares, as [9, 3, 3, "
        "1] or {yes: 0.6, no: 0.4}; or a population, such as uniform(0, 1). Unless set: no effect, "
        "or equal shares."
    ),
]


class Options(RowOptions, total=False):
    """Those of a sample, less its population, since a test of shares needs the table itself."""

    column: ColumnNames
    strata: Annotated[
        Any, Meta(description="The column that names strata, resampled apart.", extra=LABELS)
    ]
    success: Annotated[
        str | float | bool | None,
        Meta(description="The category whose proportion is tested.", extra=VERBATIM),
    ]
    name: Annotated[str, Meta(description="What to call the variable.", extra=VERBATIM)]
    units: Annotated[str, Meta(description="The variable's units.", extra=VERBATIM)]


@dataclass(frozen=True)
class Category:
    """`residual` is Pearson's: the count less the `expected` one, over the root of that."""

    label: str
    count: int
    share: float
    null: float
    expected: float
    residual: float


@dataclass(frozen=True, kw_only=True)
class Significance(Result):
    """`method` is `studentized`, `sign`, `binomial`, `permutation`, `multinomial`, `rao-scott`,
    `monte-carlo`, or `interval` for the test that the recommended interval implies. Where no test
    holds its level, it and `p_value` are null, and `reason` says why.

    For shares, `estimate` is Pearson's chi-square, and `rows` has the categories.
    """

    statistic: str
    estimate: float | None
    null: float | str | tuple[float, ...]
    alternative: str
    p_value: float | None
    p_value_error: float
    rejected: bool | None
    method: str | None
    reason: str | None
    resamples: int
    classical: ClassicalTest | None
    recommended: Interval | None = None
    rows: tuple[Category, ...] = ()
    level: float
    n: int
    missing: int
    seed: int
    success: str | None
    design: Design
    cautions: tuple[Caution, ...]
    distribution: NullDistribution | None = internal()
    inference: Inference | None = internal()
    definition: Statistic | None = internal()
    sample: Sample = internal()


def _result(
    sample: Sample, found: NullDistribution | None, level: float, **fields: Any
) -> Significance:
    usual: dict[str, Any] = {"n": sample.n, "inference": None, "definition": None}
    if found is None:
        fields |= {"method": None, "resamples": 0}
    else:
        fields["reason"] = None
    return Significance(
        p_value=found.p_value if found else None,
        p_value_error=found.p_value_error if found else 0.0,
        rejected=found.p_value <= 1 - level if found else None,
        level=level,
        missing=sample.missing,
        seed=sample.seed,
        success=sample.successes[0] or None,
        design=sample.design,
        distribution=found,
        sample=sample,
        **usual | fields,
    )


def _no_effect(sample: Sample, statistic: Statistic) -> float:
    traits = statistic.traits
    if traits.is_average and sample.binary:
        return 0.5
    if traits.scale is Scale.LOG or statistic.name == "ratio":
        return 1.0
    if traits.measures in ("centre", "association") or statistic.name == "skewness":
        return 0.0
    raise InputError(f"Say which value of the {statistic.label} to test, as in null: 1.")


def _of_value(inference: Inference, null: float | None, alternative: str) -> Significance:
    sample, statistic, interval = inference.sample, inference.statistic, inference.recommended
    null = _no_effect(sample, statistic) if null is None else null
    low, high = (0, 1) if interval.method == "wilson" else statistic.traits.limits
    if not low < null < high:
        bounds = f"between {low:g} and {high:g}" if isfinite(high) else f"above {low:g}"
        raise InputError(f"For this {statistic.label}, null must be {bounds}, but it is {null:g}.")
    method, found = under_null.against(inference, null, alternative)
    count = 0 if found is None or found.chances is not None else found.values.size
    return _result(
        sample,
        found,
        inference.level,
        statistic=statistic.name,
        estimate=defined(inference.estimate),
        null=null,
        alternative=alternative,
        method=method,
        reason=interval.reason,
        resamples=under_null.resamples_behind(inference) if method == "interval" else count,
        classical=under_null.classical_test(sample, statistic, null, alternative),
        recommended=interval if interval.bounded else None,
        cautions=inference.cautions,
        inference=inference,
        definition=statistic,
    )


def _of_shares(tally: shares.Tally, null: Any, level: float, count: int) -> Significance:
    tally, expected = shares.matched(tally, null)
    sample, counts, n = tally.sample, tally.counts, int(tally.counts.sum())
    noted: list[Caution] = []
    reason, found = None, None
    if tally.codes is not None and not sample.design.independent:
        commonest = np.argsort(-counts)[:CELLS_JUDGED]
        noted = of_design(sample.design, ((tally.codes == code) * 1.0 for code in commonest))
        noted += too_small(sample.design, n)
        reason = next((NO_INTERVAL[c.code] for c in noted if c.code in NO_INTERVAL), None)
        found = None if reason else simple_null.rao_scott(tally.codes, expected, sample.design)
        method, count = "rao-scott", 0
    else:
        method, found = "multinomial", simple_null.multinomial(counts, expected, count, sample.seed)
    classical = simple_null.chi_square(counts, expected)
    rows = (
        Category(label, int(k), k / n, share, n * share, (k - n * share) / (n * share) ** 0.5)
        for label, k, share in zip(tally.labels, counts.tolist(), expected.tolist(), strict=True)
    )
    return _result(
        sample,
        found,
        level,
        statistic="chi-square",
        estimate=classical.statistic,
        null=tuple(expected.tolist()),
        alternative="two-sided",
        method=method,
        reason=reason or "the shares do not vary from row to row, so their error is unknown",
        resamples=count,
        classical=classical,
        rows=tuple(rows),
        n=n,
        cautions=tuple(noted),
    )


def _of_population(
    sample: Sample,
    statistic: Statistic | str,
    population: Population,
    *,
    alternative: str,
    level: float,
    resamples: int | None,
) -> Significance:
    sample.require(1, "A test against a population")
    noted = tuple(c for c in cautions(sample) if c.code in ("dependence", "clustered", "trend"))
    count = resamples or affordable_count(4 * sample.n, by_sums=False)
    value = simple_null.measured(statistic, sample, sample.x[None], population, alternative).item()
    found, classical = None, None
    reason = "the simulated samples would have independent rows, and these rows are not"
    if not noted:
        found = simple_null.monte_carlo(sample, statistic, population, alternative, count)
        reason = "the statistic is undefined"
    if isinstance(statistic, str) and not population.discrete:
        classical = simple_null.classical_distance(statistic, value, sample.n, alternative)
    return _result(
        sample,
        found,
        level,
        statistic=statistic if isinstance(statistic, str) else statistic.name,
        estimate=defined(value),
        null=population.name,
        alternative=alternative,
        method="monte-carlo",
        reason=reason,
        resamples=count,
        classical=classical,
        cautions=noted,
        definition=None if isinstance(statistic, str) else statistic,
    )


def _parsed(null: Any) -> Any:
    """Text is a fraction such as 1/6, or a population. So is a list that names populations."""
    pieces = null if isinstance(null, list) else [null]
    if any(isinstance(piece, str) and "(" in piece and piece.strip()[0] != "(" for piece in pieces):
        return population_of(null)
    if not isinstance(null, str):
        return null
    return population_of(null) if null.isalpha() else formulas.number(formulas.parse(null))


def _holds_categories(frame: Frame, options: SampleOptions) -> bool:
    column = options.get("column")
    if "success" in options or not (column is None or is_name(column)):
        return False
    if column is not None:
        return frame.name(column) == frame.weight or bool(frame.column(column).levels)
    kinds = frame.kinds
    return "measurement" not in kinds.values() and any(
        kind == "weight" or frame.glance(name).levels for name, kind in kinds.items()
    )


def test(
    data: Data = None,
    *,
    null: Null = None,
    statistic: Annotated[
        Formula | None,
        Meta(
            description="A statistic, such as median; the mean or a proportion unless set. Against "
            "a population, ks unless set, or cramer-von-mises."
        ),
    ] = None,
    alternative: Alternative = "two-sided",
    level: Level = 0.95,
    resamples: Resamples = None,
    quantile_method: QuantileMethod = "linear",
    **options: Unpack[Options],
) -> Significance:
    """A test of a statistic's value, of shares or of a population, beside the classical test.

    Use it when a claim or a theory says what the answer should be. A statistic's test rejects just
    the values that lie outside the interval that `bootstrap` recommends. For two groups, see
    `compare`.

    >>> result = samplebook.test([315, 108, 101, 32], null=[9, 3, 3, 1])
    >>> round(result.classical.p_value, 4), result.rejected
    (0.9254, False)
    """
    frame, given = frame_for(data, options), without_view(cast(SampleOptions, options))
    hypothesis, distance = _parsed(null), distances.distance_named(statistic)
    if isinstance(hypothesis, list | dict) or (
        hypothesis is None and statistic is None and _holds_categories(frame, given)
    ):
        unused: list[str] = [name for name in ("strata", "success", "units") if name in options]
        unused += ["statistic"] if statistic else []
        unused += ["alternative"] if alternative != "two-sided" else []
        if unused:
            raise InputError(
                f"{unused[0]} does not apply to a test of shares. Leave it out, or test one "
                "category's proportion, with a number as null."
            )
        tally = shares.tally(frame, given, len(hypothesis or ()))
        return _of_shares(tally, hypothesis, level, resamples or RESAMPLES)
    if isinstance(hypothesis, Population):
        if "strata" in options:
            raise InputError("strata do not apply to a test against a population. Leave them out.")
        sample = sample_of(frame, given, columns=1)
        measure = define(statistic, sample, quantile_method) if statistic and not distance else None
        distances.require_direction(distance or distances.KS, alternative)
        return _of_population(
            sample,
            measure or distance or distances.KS,
            hypothesis,
            alternative=alternative,
            level=level,
            resamples=resamples,
        )
    if distance:
        raise InputError(f"{distance} needs a population as null, such as null: normal(0, 1).")
    sample = sample_of(frame, given, columns_needed([statistic or "mean"]))
    counted = isinstance(sample, CategorySample) or "success" in options
    definition = define(statistic or ("proportion" if counted else "mean"), sample, quantile_method)
    scheme = Scheme.suiting(sample)
    inference = Inference(sample, definition, level, scheme, resamples, quantile_method)
    return _of_value(inference, hypothesis, alternative)


# pytest would take any function of this name for a test, in every module that imports it.
vars(test)["__test__"] = False
