"""How often tests reject on known populations: their power, and their type I error."""

import ast
import re
from dataclasses import dataclass, replace
from math import isfinite, nan, sqrt
from typing import Annotated, Unpack, cast

import numpy as np
from msgspec import Meta
from numpy.random import Generator

from ..data.distributions import population_of
from ..data.inputs import Data, resolve
from ..data.populations import Population
from ..data.sample_options import SampleOptions
from ..errors import InputError
from ..inference.classical import wilson
from ..inference.experiment import Experiment, PopulationOptions
from ..inference.rejection import Group, Procedure, Setting, procedure
from ..inference.tails import Alternative
from ..inference.textbook import Trials as Samples
from ..options import (
    SEED,
    TRIALS,
    Count,
    Finite,
    Formula,
    PopulationName,
    Repeats,
    Share,
    Trials,
    listed,
)
from ..results import Floats, Result, internal
from ..simulation import formulas
from ..simulation.draws import check_draws, simulate

STREAM = 23
RESAMPLES = 999
MOST_ROWS = 500
MOST_RESAMPLED_VALUES = 20_000_000
COST_OF_A_TEST = 20  # Testing a value costs about this many draws.
# A type I error is clearly off if its interval at this level misses alpha.
SURE = 0.999
_EFFECT = re.compile(r"\beffect\b")


@dataclass(frozen=True)
class Row:
    """`rejected` is the share of the trials, and `exact` its closed form. Where `null_true`, that
    is the type I error, and `too_often` says that it is clearly above alpha. `undefined` counts the
    trials with no p-value, which do not reject.
    """

    test: str
    n: int
    effect: float | None
    rejected: float
    rejected_error: float
    exact: float | None
    null_true: bool | None
    too_often: bool
    undefined: int
    label: str = internal()


@dataclass(frozen=True)
class Power(Result):
    """There is a row for each test, size and effect, in that order."""

    rows: tuple[Row, ...]
    population: str
    versus: str | None
    versus_n: int | None
    null: float | str | None
    alternative: str
    alpha: float
    trials: int
    resamples: int | None
    seed: int
    tested: tuple[tuple[str, str, float], ...] = internal()
    """Each test's label, what it is about, and its null."""
    effects: str | None = internal()
    """How the effects were made: `moved`, or `written` into the population."""


@dataclass(frozen=True)
class _Case:
    test: Procedure
    setting: Setting
    effect: float | None
    null_true: bool | None


def _text(population: PopulationName) -> str:
    if isinstance(population, dict):
        return ", ".join(f"{weight}*{name}" for name, weight in population.items())
    return ", ".join(map(str, listed(population)))


def _at_effect(text: str, effect: float) -> Population:
    """The population with a number for the word `effect`, less any part that then has no weight."""
    tree = formulas.parse(_EFFECT.sub(f"({effect!r})", text))
    parts = tree.elts if isinstance(tree, ast.List | ast.Tuple) else [tree]
    weighty = (p for p in parts if not isinstance(p, ast.BinOp) or formulas.number(p.left) != 0)
    return population_of([ast.unparse(part) for part in weighty])


def _with_effect(test: Procedure, setting: Setting, effect: float) -> Setting:
    """The first population, moved until what the test is about exceeds the null by the effect."""
    first = setting.first
    if test.about in ("mean", "median"):
        first = replace(first, shift=first.shift + effect - setting.gap(test.about))
    elif test.about == "variance":
        wanted = (setting.second.variance if setting.second else setting.null) + effect
        if not (0 < wanted < np.inf and 0 < first.variance < np.inf):
            raise InputError(
                f"An effect of {effect:g} on the variance needs populations with finite variances, "
                "and must leave one above 0."
            )
        first = replace(first, scale=sqrt(wanted / first.variance))
    elif test.about in ("distribution", "anything"):
        first = replace(first, shift=first.shift + effect)
    else:
        example = "binomial(1, 0.5 + effect)" if test.about == "proportion" else "skewnorm(effect)"
        raise InputError(
            f"Moving the population makes no effect for the {test.label} test. Write the word "
            f"effect into it, as in population: {example}."
        )
    return replace(setting, first=first)


def _is_true(test: Procedure, s: Setting, reference: Population | None) -> bool | None:
    """Whether the null holds, where that can be told."""
    first = s.first
    if test.about == "anything":
        return None
    if test.about == "normality":
        return first.is_normal
    if test.about == "distribution":
        other = s.second.population if s.second else reference
        assert other
        points = np.linspace(0.01, 0.99, 99)
        own = first.moved(first.population.quantile(points))
        return bool(np.allclose(own, other.quantile(points), 1e-12, 1e-12 * np.ptp(own)))
    gap, low, high = s.gap(test.about), *first.population.quantile([0.01, 0.99])
    unit = first.variance if test.about == "variance" else high - low
    return bool(abs(gap) <= 1e-9 * unit) if isfinite(gap) else None


def _case(
    test: Procedure,
    setting: Setting,
    effect: float | None,
    reference: Population | None,
    *,
    moves: bool,
) -> _Case:
    first = setting.first
    for group in setting.groups:
        if not test.sizes[0] <= group.n <= test.sizes[1]:
            least, most = test.sizes
            limit = f"at least {least}" if group.n < least else f"at most {most:,}"
            raise InputError(f"The {test.label} test takes {limit} values, but n is {group.n:,}.")
    if test.about in ("mean", "median"):
        setting = replace(setting, first=replace(first, shift=-setting.null))
    if test.name == "z" and not 0 < setting.error < np.inf:
        raise InputError("The z test needs a population whose variance is finite and above 0.")
    if test.about == "proportion" and not (
        first.population.discrete and {*first.population.quantile([0, 1])} <= {0, 1}
    ):
        raise InputError("The binomial test needs a population of 0 and 1: binomial(1, 0.3), say.")
    if effect is not None and moves:
        setting = _with_effect(test, setting, effect)
    null_true = _is_true(test, setting, reference)
    if effect is None and test.about in ("mean", "median", "variance", "proportion"):
        effect = 0.0 if null_true else float(f"{setting.gap(test.about):.12g}")
    elif effect is not None and null_true is None:
        null_true = effect == 0
    return _Case(test, setting, effect, null_true)


def _null_of(test: Procedure, null: float | Population | None, *, two: bool) -> float:
    """The number that this test takes as its null, or 0 if it takes none."""
    number = null if isinstance(null, float) else None
    if test.about == "distribution" and not two and not isinstance(null, Population):
        raise InputError(
            f"The {test.label} test needs a population as null, such as null: normal(0, 1), or a "
            "second sample's, as versus."
        )
    if two and test.about == "variance":
        return 0.0
    if test.about in ("variance", "proportion"):
        usual, most = (1.0, np.inf) if test.about == "variance" else (0.5, 1)
        if number is not None and not 0 < number < most:
            raise InputError(f"null cannot be {number:g}, as no {test.about} to test is.")
        return usual if number is None else number
    if test.about in ("mean", "median") and isinstance(null, Population):
        return Group(null, 1).value(test.about)
    return number or 0.0


def _check_used(
    tests: list[Procedure],
    null: float | Population | None,
    *,
    two: bool,
    alternative: str,
    resamples: int | None,
) -> None:
    """Refuses an option that no test would use, and a direction that one cannot take."""
    abouts = {test.about for test in tests}
    numbers = {"mean", "median"} if two else {"mean", "median", "variance", "proportion"}
    if isinstance(null, Population) and (two or "distribution" not in abouts):
        raise InputError("A population as null is for test: ks or cramer-von-mises, on one sample.")
    if isinstance(null, float) and null != 0 and not abouts & numbers:
        raise InputError("None of these tests takes a number as null. Leave it out.")
    if resamples and not any(test.resampled for test in tests):
        raise InputError("resamples applies only to the bootstrap and permutation tests.")
    for test in tests:
        if alternative != "two-sided" and not test.directed:
            raise InputError(f"The {test.label} test has no direction. Leave out alternative.")


def _rejections(
    cases: list[_Case], reference: Population | None, trials: int, resamples: int, seed: int
) -> Floats:
    """For cases that draw the same samples: how many trials reject, and how many have no p."""
    groups = cases[0].setting.groups
    experiments = [Experiment(group.population, group.n, seed) for group in groups]

    def work(rng: Generator, rows: int, keep: int) -> Floats:
        own_seed = int(rng.integers(2**63))
        x, *second = (experiment.samples(rng, rows, keep) for experiment in experiments)
        counts = []
        for case in cases:
            s = case.setting
            samples = Samples(
                x=s.first.moved(x),
                y=second[0] if second else np.empty((keep, 0)),
                alternative=s.alternative,
                null=s.null,
                population=reference,
                error=s.error if case.test.name == "z" else nan,
                resamples=resamples,
                seed=own_seed,
            )
            p = case.test.p_values(samples)
            counts.append([np.sum(p <= s.alpha * (1 + 1e-12)), np.isnan(p).sum()])
        return np.array([counts], dtype=np.float64)

    size, parallel = sum(group.n for group in groups), all(case.test.parallel for case in cases)
    stream = (seed, STREAM, groups[0].n)
    return np.asarray(simulate(work, trials, size, stream, parallel=parallel).sum(axis=0))


def _row(case: _Case, rejected: float, undefined: float, trials: int) -> Row:
    share, setting = float(rejected / trials), case.setting
    least = wilson(share, trials, SURE).low or 0
    return Row(
        test=case.test.name,
        n=setting.first.n,
        effect=case.effect,
        rejected=share,
        rejected_error=sqrt(share * (1 - share) / trials),
        exact=case.test.exact(setting),
        null_true=case.null_true,
        too_often=bool(case.null_true) and least > setting.alpha,
        undefined=int(undefined),
        label=case.test.label,
    )


def _check_size(cases: list[_Case], trials: int, resamples: int) -> None:
    cost = 0
    for case in cases:
        size = sum(group.n for group in case.setting.groups)
        if case.test.resampled and size * resamples > MOST_RESAMPLED_VALUES:
            raise InputError(
                f"n × resamples may be at most {MOST_RESAMPLED_VALUES:,}. Use fewer of either."
            )
        cost += size * (max(resamples // 2, 1) if case.test.resampled else COST_OF_A_TEST)
    check_draws(trials, cost)


def power(
    data: Data = None,
    *,
    population: PopulationName,
    n: Annotated[Count | list[Count], Meta(description="The size of each sample, or a list.")],
    test: Annotated[
        Formula | list[Formula],
        Meta(
            description="t, welch, z, wald, sign, wilcoxon, permutation, bootstrap, binomial, "
            "variance, levene, count-five, ks, cramer-von-mises, skewness, jarque-bera, "
            "shapiro-wilk, or a Python function that gives a sample's p-value; or a list of them."
        ),
    ] = "t",
    null: Annotated[
        Finite | str | None,
        Meta(
            description="The value under the null. Unless set: 0, or 1 for a variance, or 0.5 for "
            "a proportion. For ks and cramer-von-mises on one sample, a population."
        ),
    ] = None,
    effects: Annotated[
        Finite | list[Finite] | None,
        Meta(
            description="How far the truth is from the null, as in [0, 0.5, 1]; the population is "
            "moved there. Or, if the population holds the word effect, the values of that."
        ),
    ] = None,
    versus: Annotated[
        str | list[str | float] | None,
        Meta(description="The population of a second sample, for tests of two samples."),
    ] = None,
    versus_n: Annotated[
        Count | None, Meta(description="The size of the second sample. Unless set, the first's.")
    ] = None,
    alternative: Alternative = "two-sided",
    alpha: Annotated[
        Share, Meta(description="A test rejects if its p-value is at most this, such as 0.05.")
    ] = 0.05,
    trials: Trials = TRIALS,
    resamples: Annotated[
        Repeats | None,
        Meta(description="How many resamples each bootstrap or permutation test takes. 999."),
    ] = None,
    **options: Unpack[PopulationOptions],
) -> Power:
    """How often tests reject, for each size and effect; with no effect, their type I error.

    Use it to choose a sample's size, to choose between tests, or to see whether a test keeps its
    level on a population that breaks its assumptions.

    >>> [row] = samplebook.power(population="normal(0.5, 1)", n=20, null=0).rows
    >>> round(row.exact, 6), round(row.rejected, 1)
    (0.564504, 0.6)
    """
    two, text, seed = versus is not None, _text(population), options.get("seed", SEED)
    tests = [procedure(each, two=two) for each in listed(test)]
    sizes, steps = listed(n), [None] if effects is None else [float(e) for e in listed(effects)]
    if not 0 < len(tests) * len(sizes) * len(steps) <= MOST_ROWS:
        raise InputError(f"Tests × sizes × effects must give from 1 to {MOST_ROWS} rows.")
    if versus_n and not two:
        raise InputError("versus_n is the size of a second sample. Give its population, as versus.")
    hypothesis = population_of(null) if isinstance(null, str) else null
    reference = hypothesis if isinstance(hypothesis, Population) else None
    _check_used(tests, hypothesis, two=two, alternative=alternative, resamples=resamples)

    shared = cast(SampleOptions, options)
    if written := bool(_EFFECT.search(text)):
        if effects is None:
            raise InputError("The population holds the word effect. List its values, as effects.")
        populations = [_at_effect(text, effect or 0.0) for effect in steps]
    else:
        populations = [resolve(population, data, shared)] * len(steps)
    other = None if versus is None else resolve(versus, data, shared)
    cases = []
    for each in tests:
        value = _null_of(each, hypothesis, two=two)
        for size in sizes:
            second = Group(other, versus_n or size) if other else None
            for effect, drawn in zip(steps, populations, strict=True):
                setting = Setting(Group(drawn, size), second, value, alternative, alpha)
                cases.append(_case(each, setting, effect, reference, moves=not written))
    count = resamples or RESAMPLES
    _check_size(cases, trials, count)

    # Every test and effect sees the same draws, so their differences are surer than their errors.
    together: dict[tuple[Population, int], list[int]] = {}
    for at, case in enumerate(cases):
        together.setdefault((case.setting.first.population, case.setting.first.n), []).append(at)
    counts = np.empty((len(cases), 2))
    for places in together.values():
        counts[places] = _rejections([cases[at] for at in places], reference, trials, count, seed)
    return Power(
        rows=tuple(
            _row(case, counts[at, 0], counts[at, 1], trials) for at, case in enumerate(cases)
        ),
        population=text if written else populations[0].name,
        versus=other.name if other else None,
        versus_n=versus_n,
        null=hypothesis.name if isinstance(hypothesis, Population) else hypothesis,
        alternative=alternative,
        alpha=alpha,
        trials=trials,
        resamples=count if any(each.resampled for each in tests) else None,
        seed=seed,
        tested=tuple(dict.fromkeys((c.test.label, c.test.about, c.setting.null) for c in cases)),
        effects=None if effects is None else "written" if written else "moved",
    )
