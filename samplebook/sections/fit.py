"""The estimates and their intervals, the ranking, the fit over the data, and the Q-Q plot."""

from functools import partial
from itertools import pairwise

import numpy as np

from samplebook.analyses.data.fitting import Model, models_of
from samplebook.analyses.inference.hypotheses import Hypothesis
from samplebook.analyses.inference.likelihood import Fitted
from samplebook.analyses.results import Interval
from samplebook.analyses.smoothing.bins import bulk
from samplebook.analyses.studies.fit import Candidate, Fit
from samplebook.display import marks
from samplebook.display.canvas import GREY, PALE, Canvas, series
from samplebook.display.estimates import method_name
from samplebook.display.look import Look
from samplebook.display.markup import Markdown, plain
from samplebook.display.names import capital, interval_terms
from samplebook.display.numbers import number, percent
from samplebook.display.panel import Panel
from samplebook.display.tables import Table, numbers, spans, words
from samplebook.display.templates import Parts

MOST_CURVES = 3
CLOSE_AIC = 2
MOST_ESTIMATES_LISTED = 3
MOST_COUNTS_DRAWN = 60  # A wider range of counts is drawn as a histogram.
NONE = Interval("none")
TESTS = {
    "wald": "Wald",
    "likelihood_ratio": "Likelihood ratio",
    "bootstrap": "Likelihood ratio, by bootstrap",
}


def _label(model: Model) -> str:
    return model.family.label + (f" ({model.known})" if model.fixed else "")


def _ends(model: Model) -> list[str]:
    """The fitted parameters that end a continuous family's support."""
    return [] if model.family.discrete else [n for n in model.free if n in model.family.irregular]


def _estimates(rows: dict[str, Fitted], look: Look) -> Table:
    column, each = partial(numbers, digits=look.digits), list(rows.values())
    errors = [row.se or row.bootstrap_se for row in each]
    return Table(
        words("Quantity", rows),
        column("Estimate", (row.estimate for row in each), unit=errors),
        column("Standard error", (row.se for row in each), figures=3),
        column(
            "Bootstrap se", (r.bootstrap_se for r in each), (r.bootstrap_se_error for r in each)
        ),
        column("Bootstrap bias", (row.bias for row in each), (row.bias_error for row in each)),
    )


def _intervals(rows: dict[str, Fitted], look: Look) -> Table | None:
    columns = {
        "Recommended": [row.recommended or NONE for row in rows.values()],
        "Wald": [row.intervals.get("wald", NONE) for row in rows.values()],
        "Percentile": [row.intervals.get("percentile", NONE) for row in rows.values()],
    }
    given = [spans(name, each, look.digits) for name, each in columns.items() if {*each} != {NONE}]
    if any(row.recommended for row in rows.values()):
        given.insert(1, words("Its method", (method_name(r.recommended) for r in rows.values())))
    terms = interval_terms(interval.method for each in columns.values() for interval in each)
    return Table(words("Quantity", rows), *given, terms=terms) if given else None


def _ranking(r: Fit, look: Look) -> Table:
    rows = r.ranking[: len(r.fits)]
    column = partial(numbers, digits=2 if look.digits is None else look.digits)

    def estimates(row: Candidate) -> str:
        if len(row.estimates) > MOST_ESTIMATES_LISTED:
            return f"{len(row.estimates)} parameters"
        each = (f"{k} {plain(number(v, digits=look.digits))}" for k, v in row.estimates.items())
        return ", ".join(each)

    return Table(
        words("Family", (capital(_label(fit.model)) for fit in r.fits)),
        words("Estimates", map(estimates, rows)),
        column("Log-likelihood", (row.loglik for row in rows)),
        column("AIC", (row.aic for row in rows)),
        column("ΔAIC", (row.delta_aic for row in rows)),
        numbers(
            "p",
            (row.p_value for row in rows),
            resolution=[row.p_value_error for row in rows],
            figures=2,
        ),
        bold=[0],
    )


def _cells(r: Fit, look: Look) -> Table:
    best = r.fits[0]
    with np.errstate(all="ignore"):
        expected = best.cells.expected(best.member, r.n)[0]
    tops = best.cells.tops.astype(np.int64).tolist()
    names = [f"{tops[0]:,} or fewer" if tops[0] else "0"]
    names += [f"{b:,}" if a + 1 == b else f"{a + 1:,} to {b:,}" for a, b in pairwise(tops)]
    return Table(
        words(marks.variable(r.sample), [*names, f"{tops[-1] + 1:,} or more"]),
        numbers("Observed", best.cells.observed(r.sample.sorted[None])[0].astype(np.int64)),
        numbers("Expected", expected, digits=1 if look.digits is None else look.digits),
    )


def _tests(found: Hypothesis, look: Look) -> Table:
    rows = {name: getattr(found, key) for key, name in TESTS.items()}
    rows = {name: row for name, row in rows.items() if row.p_value is not None}
    column, each = partial(numbers, digits=look.digits), rows.values()
    return Table(
        words("Test", rows),
        column(Markdown("*z*"), (row.z for row in each)),
        column("Chi-square", (row.statistic for row in each)),
        column("p-value", (r.p_value for r in each), (r.p_value_error for r in each), figures=2),
        bold=[[*rows].index(TESTS[found.method or ""])],
    )


def _over_the_data(axes: Panel, r: Fit, look: Look) -> None:
    ordered, is_discrete = r.sample.sorted, r.fits[0].member.discrete
    low, high = bulk(ordered)[[0, -1]]
    style = {}
    if is_discrete and high - low < MOST_COUNTS_DRAWN:
        x = np.arange(max(low - 1, 0), high + 1 + (not r.sample.binary))
        edges = np.append(x, x[-1] + 1) - 0.5
        marks.bars(axes, edges, np.diff(np.searchsorted(ordered, edges)) / r.n, faint=True)
        axes.x.is_whole = True
        style = {"marker": "o", "markersize": 3, "linewidth": 1}
    else:
        edges, _ = marks.histogram(axes, ordered, look, faint=True)
        x = np.linspace(*marks.limits_or(look, axes.x.limits), marks.RESOLUTION)
        x = np.unique(x.round()) if is_discrete else x
    tallest = axes.y.limits[1]
    for index, fit in enumerate(r.fits[:MOST_CURVES]):
        heights = np.where(fit.member.allows(x), fit.member.density(x)[0], np.nan)
        marks.curve_over(
            axes, x, heights, label=capital(_label(fit.model)), **series(index), **style
        )
    axes.set(ylim=(0, min(axes.y.limits[1], 1.6 * tallest)))
    axes.set(xlabel=marks.variable(r.sample), ylabel="Probability" if is_discrete else "Density")


def _quantile_plot(axes: Panel, r: Fit) -> None:
    qq = r.qq
    if qq.low is not None and qq.high is not None:
        label = plain(f"{percent(r.level)} band")
        axes.fill_between(qq.quantiles, qq.low, qq.high, color=PALE, label=label)
    ends = qq.quantiles[[0, -1]]
    axes.plot(ends, ends, color=GREY, linewidth=0.8)
    marks.dots(axes, qq.quantiles, qq.values)
    limits = marks.padded(min(ends[0], qq.values[0]), max(ends[1], qq.values[-1]), 0.08)
    axes.set(xlabel="Fitted quantile", ylabel="Sorted value", ylim=limits)


def _figure(r: Fit, canvas: Canvas) -> None:
    left, right = canvas.panels(2)
    with np.errstate(all="ignore"):
        _over_the_data(left, r, canvas.look)
    _quantile_plot(right, r)


def present(r: Fit, look: Look) -> Parts:
    rows, best = {**r.parameters, **r.quantities}, r.fits[0]
    tables = {"main": _estimates(rows, look)}
    if intervals := _intervals(rows, look):
        tables["intervals"] = intervals
    if len(r.fits) > 1:
        tables["ranking"] = _ranking(r, look)
    if r.hypothesis and r.hypothesis.method:
        tables["null"] = _tests(r.hypothesis, look)
    if r.test.freedom:
        tables["cells"] = _cells(r, look)
    methods: dict[str, list[str]] = {}
    reasons: dict[str, list[str]] = {}
    for name, row in rows.items():
        if row.recommended:
            methods.setdefault(row.recommended.method, []).append(name)
        else:
            reasons.setdefault(row.reason or "", []).append(name)
    free, rivals = best.model.free, zip(r.fits[1:], r.ranking[1:], strict=False)
    facts = {
        "label": _label(best.model),
        "labels": {row.family: _label(models_of(row.family)[0]) for row in r.ranking},
        "close": [_label(f.model) for f, row in rivals if (row.delta_aic or 0) < CLOSE_AIC],
        "irregular": [_label(f.model) for f in r.fits if len(r.fits) > 1 and _ends(f.model)],
        "least_p": next((1 / (f.count + 1) for f in r.fits[1:] if f.count), None),
        "tables": [*tables],
        "components": best.model.components,
        "methods": methods,
        "reasons": reasons,
        "ends": _ends(best.model),
        "unbounded": [name for name in free if np.any(best.member.at_ceiling(name))],
        "curves": min(len(r.fits), MOST_CURVES),
        "remote": marks.remote(r.sample.sorted, look),
    }
    return Parts(tables, {"main": partial(_figure, r)}, facts)
