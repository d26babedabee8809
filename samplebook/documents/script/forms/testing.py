"""Short forms of a test, and of its power."""

from math import isfinite
from typing import Any

import numpy as np

from samplebook.analyses.data.distributions import population_of
from samplebook.documents.script.columns import NoShortForm
from samplebook.documents.script.draft import Draft, independent, require
from samplebook.documents.script.intervals import SCALES, Replicated, drawing, without_undefined
from samplebook.documents.script.populations import population_source
from samplebook.documents.script.rows import Arrays, Variable
from samplebook.documents.script.source import literal
from samplebook.documents.script.statistics import Written, function_of

_SIDE = "alternative=alternative"
_SKEWNESS_SD = "np.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))"
# The p-value for each row of x, or of x and y. A centre has had its null subtracted.
ONE_SAMPLE = {
    "t": f"stats.ttest_1samp(x, 0, axis=1, {_SIDE}).pvalue",
    "z": "table_p_value(x.mean(axis=1) / np.sqrt(population.var() / n), stats.norm, alternative)",
    "wald": "table_p_value(x.mean(axis=1) / np.sqrt(x.var(axis=1) / n), stats.norm, alternative)",
    "sign": "sided(*stats.binom.cdf([np.sum(x > 0, 1), np.sum(x < 0, 1)], n, 0.5), alternative)",
    "wilcoxon": f"stats.wilcoxon(x, axis=1, correction=True, {_SIDE}).pvalue",
    "variance": "table_p_value(n * x.var(axis=1) / null, stats.chi2(n - 1), alternative)",
    "skewness": f"table_p_value(skewness(x) / {_SKEWNESS_SD}, stats.norm, alternative)",
    "jarque-bera": "stats.jarque_bera(x, axis=1).pvalue",
    "shapiro-wilk": "stats.shapiro(x, axis=1).pvalue",
}
TWO_SAMPLE = {
    "t": f"stats.ttest_ind(x, y, axis=1, {_SIDE}).pvalue",
    "welch": f"stats.ttest_ind(x, y, axis=1, equal_var=False, {_SIDE}).pvalue",
    "wilcoxon": 'stats.mannwhitneyu(x, y, axis=1, method="exact" if max(n, m) < 50 else '
    f'"asymptotic", {_SIDE}).pvalue',
    "variance": "table_p_value(x.var(axis=1, ddof=1) / y.var(axis=1, ddof=1), "
    "stats.f(n - 1, m - 1), alternative)",
}
MOST_HELD = 20_000_000  # The script holds all its trials at once.


def significance(draft: Draft) -> None:
    result = draft.result
    require(independent([result.sample]))
    draft.seed(result.seed)
    if result.rows:
        _of_shares(draft)
        return
    draft.read_sample(result.sample)
    draft.add(f"alternative, n = {literal(result.alternative)}, len(x)")
    (_of_population if isinstance(result.null, str) else _of_value)(draft)


def _classical(draft: Draft, statistic: str | None, p_value: str | None) -> None:
    if found := draft.result.classical:
        part = draft.whole.inner("classical", title=f"{found.method} test")
        draft.show(part, statistic=statistic, p_value=p_value)


def _of_shares(draft: Draft) -> None:
    result = draft.result
    labels, counts = ([getattr(row, key) for row in result.rows] for key in ("label", "count"))

    def tallies(found: Arrays) -> bool:
        return [np.count_nonzero(found["labels"] == label) for label in labels] == counts

    try:
        draft.read(tallies, labels=Variable(labels=result.sample.names[0]))
        draft.add(f"counts = np.array([np.sum(labels == label) for label in {literal(labels)}])")
    except NoShortForm:
        draft.read_arrays(counts=(Variable(draft.terms(result.sample)[:1]), counts))
    draft.add(
        f"shares = np.array({literal(result.null)})",
        "pearson = lambda counts: stats.chisquare(counts, counts.sum() * shares).statistic",
        f"tables = rng.multinomial(int(counts.sum()), shares, size={result.resamples})",
        "simulated = [pearson(drawn) for drawn in tables]",
    )
    p_value = 'simulated_p_value(pearson(counts), simulated, "greater")'
    draft.show(draft.whole, estimate="pearson(counts)", p_value=p_value)
    _classical(draft, "pearson(counts)", "stats.chi2.sf(pearson(counts), len(counts) - 1)")


def _of_population(draft: Draft) -> None:
    result, side = draft.result, '"greater"'
    require(result.p_value is not None)
    if result.definition:
        value, side = Written(draft, result.definition, result.sample).value(), "alternative"
    elif result.statistic == "cramer-von-mises":
        value = "1 / (12 * n) + np.sum((null.cdf(np.sort(x)) - (np.arange(n) + 0.5) / n) ** 2)"
    else:
        require(result.alternative == "two-sided")
        value = "largest_gap(x, null.cdf)"
    draft.add(
        f"null = {population_source(population_of(draft.options['null']))}",
        f"estimate = {value}",
        f"t = simulate(null, n, {function_of(value)}, {result.resamples}, rng)",
    )
    draft.show(draft.whole, estimate="estimate", p_value=f"simulated_p_value(estimate, t, {side})")
    is_ks = result.statistic == "kolmogorov-smirnov"
    _classical(draft, "estimate", "stats.kstwo.sf(estimate, n)" if is_ks else None)


def _of_value(draft: Draft) -> None:
    result = draft.result
    written = Written(draft, result.definition, result.sample)
    draft.add(f"null, estimate = {literal(result.null)}, {written.value()}")
    statistic, by_table = _textbook_test(written, result)
    p_value = _under_the_null(written, result)
    if result.method == "interval" and result.recommended.method == "t":
        p_value = by_table
    draft.show(draft.whole, estimate="estimate", p_value=p_value)
    _classical(draft, statistic, by_table)


def _under_the_null(written: Written, result: Any) -> str | None:
    """Adds the lines that simulate the null, and gives the source of the p-value."""
    draft, statistic, count = written.draft, written.statistic, result.resamples
    if result.method == "studentized":
        forward, slope, _ = SCALES[statistic.traits.scale]
        t, estimate, null = (forward.format(t=name) for name in ("t", "estimate", "null"))
        loop = f"bootstrap(x, {{}}, {count}, rng)"
        draft.add(
            drawing(written, Replicated(), loop, with_errors=True),
            without_undefined(Replicated(), with_errors=True),
            f"pivots = np.nan_to_num(({t} - {estimate}) / (errors{slope.format(t='t')}))",
            f"observed = ({estimate} - {null}) / ({written.error()}{slope.format(t='estimate')})",
        )
        return "simulated_p_value(observed, pivots, alternative)"
    if result.method == "permutation":
        value = written.value("np.column_stack([a, b])")
        if statistic.traits.needs == "moments":
            value = "np.sum(a * b) / np.sqrt(np.sum(a**2 * b**2))"
        draft.add(
            f"a, b = {'standardized(x.T)' if statistic.traits.needs == 'moments' else 'x.T'}",
            f"tested = lambda a, b: {value}",
            f"t = [tested(a, rng.permutation(b)) for _ in range({count})]",
        )
        return "simulated_p_value(tested(a, b), t, alternative)"
    if result.method == "sign":
        p = literal(statistic.probability(result.n))
        less = f"stats.binom.sf(np.sum(x < null) - 1, n, {p})"
        return f"sided({less}, stats.binom.sf(np.sum(x > null) - 1, n, 1 - {p}), alternative)"
    if result.method == "binomial":
        draft.add(
            "gaps, chances = np.arange(n + 1) - n * null, stats.binom(n, null).pmf(range(n + 1))"
        )
        side = {"greater": "", "less": "-"}.get(result.alternative, "abs")
        return f"np.sum(chances[{side}(gaps) >= {side}(x.sum() - n * null) - 1e-7])"
    return None


def _textbook_test(written: Written, result: Any) -> tuple[str | None, str | None]:
    """The source of the classical test's statistic, and of its p-value."""
    found, statistic = result.classical, written.statistic
    method = found.method if found else None
    if method == "exact binomial":
        return "x.sum()", "stats.binomtest(int(x.sum()), n, null, alternative).pvalue"
    if method == "sign" and statistic.probability(result.n) == 0.5:
        above = "np.sum(x > null)"
        return above, f"stats.binomtest({above}, np.sum(x != null), 0.5, alternative).pvalue"
    if method == "t":
        value, table = f"(estimate - null) / {written.error()}", f"stats.t({found.freedom:.0f})"
        if statistic.traits.limits == (-1, 1):
            value = "estimate * np.sqrt((n - 2) / (1 - estimate**2))"
    elif method == "chi-square":
        value = "n * np.var(x) / null" + ("**2" if statistic.power == 1 else "")
        table = "stats.chi2(n - 1)"
    elif method == "fisher z":
        value, table = "(np.arctanh(estimate) - np.arctanh(null)) * np.sqrt(n - 3)", "stats.norm"
    else:
        return None, None
    return value, f"table_p_value({value}, {table}, alternative)"


def power(draft: Draft) -> None:
    result, two = draft.result, draft.result.versus is not None
    tests = TWO_SAMPLE if two else ONE_SAMPLE
    require(result.effects != "written" and draft.options["versus"] != "data")
    require(all(row.test in tests and row.n * result.trials <= MOST_HELD for row in result.rows))
    populations = [draft.population()]
    draft.seed(result.seed)
    if two:
        populations.append(population_of(draft.options["versus"]))
        draft.add(f"versus = {population_source(populations[1])}")
    # Tests of ranks and signs treat ties in several ways.
    has_ties = any(population.discrete for population in populations)
    has_means = all(isfinite(population.moments.mean) for population in populations)
    draft.add(f"alpha, alternative = {literal(result.alpha)}, {literal(result.alternative)}")
    for label, about, null in result.tested:
        rows = [row for row in result.rows if row.label == label]
        require(about in ("mean", "median") or not result.effects)
        require(not (has_ties and about == "median") and (has_means or not result.effects))
        centre = "mean()" if about == "mean" else "ppf(0.5)"
        moved = " - null" if about in ("mean", "median") else ""
        cases = f"n in {literal([row.n for row in rows])}"
        title = literal(f"{draft.whole.title}, {label}, n = {{}}") + ".format(n)"
        if result.effects:
            moved = f" - population.{centre}{f' + versus.{centre}' if two else ''} + effect"
            cases = f"n, effect in {literal([[row.n, row.effect] for row in rows])}"
            title = title.replace('".format(n)', ', effect {}".format(n, effect)')
        exact = _exact_power(result, rows)
        draft.add(
            "",
            f"null = {literal(float(null))}",
            f"for {cases}:",
            f"    x = population.rvs(({result.trials}, n), random_state=rng){moved}",
        )
        if two:
            draft.add(
                f"    m = {result.versus_n or 'n'}",
                f"    y = versus.rvs(({result.trials}, m), random_state=rng)",
            )
        draft.add(
            f"    p = {tests[rows[0].test]}  # One for each row, which is a trial.",
            f"    show({title}, rejected=np.mean(p <= alpha){exact})",
        )


def _exact_power(result: Any, rows: list[Any]) -> str:
    """The keyword that prints the power of a t test on normal populations."""
    if rows[0].test != "t" or any(row.exact is None for row in rows):
        return ""
    if result.versus is None:
        gap, share, freedom = "population.mean() - null", "1 / n", "n - 1"
    else:
        gap, share, freedom = "population.mean() - versus.mean() - null", "1/n + 1/m", "n + m - 2"
    shift = f"({'effect' if result.effects else gap}) / population.std() / np.sqrt({share})"
    return f", exact=t_power({shift}, {freedom}, alpha, alternative)"
