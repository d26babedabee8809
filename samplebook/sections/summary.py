"""The table of statistics, the histogram with its box plot, and the Q-Q plot."""

from functools import partial

import numpy as np
from scipy import special

from samplebook.analyses.results import Interval
from samplebook.analyses.studies.findings import Findings
from samplebook.analyses.studies.summary import Summary
from samplebook.display import groups, marks
from samplebook.display.canvas import ACCENT, INK, PALE, WARM, Canvas
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.names import interval_terms, title_of
from samplebook.display.numbers import number, percent
from samplebook.display.panel import Panel
from samplebook.display.precision import printed
from samplebook.display.tables import Table, TableColumn, Value, numbers, rounded, spans, words
from samplebook.display.templates import Parts

RECOMMENDS = True


def _statistics(r: Summary, look: Look) -> Table:
    def row(name: str, key: str) -> tuple[str, Value, str]:
        return Markdown(name), getattr(r, key), printed(r, key, look.digits)

    places = [
        row("Mean", "mean"),
        row("Peak of the density" if r.mode_is_peak else "Mode", "mode"),
        row("Minimum", "min"),
        row("Lower quartile", "lower_quartile"),
        row("Median", "median"),
        row("Upper quartile", "upper_quartile"),
        row("Maximum", "max"),
        row("Range", "range"),
    ]
    others = [
        row("Values, *n*", "n"),
        row("Missing", "missing"),
        row("Variance (divisor *n* − 1)", "variance"),
        row("Plug-in variance (divisor *n*)", "plugin_variance"),
        row("Standard deviation", "sd"),
        row("Standard error of the mean", "se"),
        row("Skewness", "skewness"),
        row("Kurtosis", "kurtosis"),
    ]
    for lag in (caution.evidence for caution in r.cautions if caution.code == "dependence"):
        places.append(row("Interquartile range", "iqr"))
        others.append(("Correlation with the next row", lag, number(lag, figures=3)))
    columns = []
    for rows in (places, others):
        names, values, texts = zip(*rows, strict=True)
        columns += [words("Statistic", names), rounded("Value", values, texts)]
    return Table(*columns, terms=[name for name, _, _ in (*places, *others)])


def _levels(r: Summary, look: Look, headline: Findings | None) -> Table:
    """The classical intervals. Any interval that the findings gave is ahead of them."""
    first, methods = None, []
    if headline and headline.level in [row.level for row in r.levels]:
        of_mean = headline.mean_interval.bounded
        best = headline.mean_interval if of_mean else headline.median_interval
        if best.bounded:
            header = f"Recommended{'' if of_mean else ' for the median'} ({title_of(best.method)})"
            each = (best if row.level == headline.level else Interval("none") for row in r.levels)
            first, methods = spans(header, each, look.digits), [best.method]
    return Table(
        words("Level", (percent(row.level) for row in r.levels), numeric=True),
        first,
        numbers(Markdown("*z*"), (row.z for row in r.levels), digits=3),
        numbers(Markdown("*t*"), (row.t for row in r.levels), digits=3),
        spans(Markdown("*z* interval"), (row.z_interval for row in r.levels), look.digits),
        spans(Markdown("*t* interval"), (row.t_interval for row in r.levels), look.digits),
        terms=interval_terms(methods),
    )


def _box(axes: Panel, r: Summary) -> None:
    x, top = r.sample.sorted, axes.y.limits[1]
    y, half, reach = 1.09 * top, 0.045 * top, 1.5 * r.iqr
    first = np.searchsorted(x, r.lower_quartile - reach)
    stop = np.searchsorted(x, r.upper_quartile + reach, "right")
    limits = axes.x.limits
    far = np.concatenate(
        [marks.steps(part, limits)[0][1:-1] for part in (x[:first], x[stop:]) if part.size]
        or [x[:0]]
    )
    axes.plot([x[first], x[stop - 1]], [y, y], color=ACCENT, linewidth=0.8, zorder=0)
    box = np.repeat([r.lower_quartile, r.upper_quartile], 2)
    axes.fill(
        box, y + half * np.array([-1, 1, 1, -1]), facecolor=PALE, edgecolor=ACCENT, linewidth=0.8
    )
    axes.plot([r.median] * 2, [y - half, y + half], color=INK, solid_capstyle="butt")
    axes.points(far, 0 * far + y, color=ACCENT, markersize=2.5, markeredgewidth=0)
    axes.set(ylim=(0, 1.16 * top))


def _figure(r: Summary, canvas: Canvas) -> None:
    x, name = r.sample.sorted, marks.variable(r.sample)
    left, right = canvas.panels(2)
    marks.histogram(left, x, canvas.look, counts=True)
    _box(left, r)
    marks.truth(left, r.truth.get("mean"), "True mean")
    left.set(xlabel=name, ylabel="Count")

    even = special.ndtr(np.linspace(-1, 1, 400) * special.ndtri(1 - 0.5 / r.n)) * r.n
    ranks = np.arange(r.n) if r.n <= 400 else np.unique(even.astype(np.intp).clip(0, r.n - 1))
    z = special.ndtri((ranks + 0.5) / r.n)
    slope = r.iqr / (2 * special.ndtri(0.75)) or r.sd or 0
    line = (r.lower_quartile + r.upper_quartile) / 2 + slope * z[[0, -1]]
    right.plot(z[[0, -1]], line, color=WARM, linewidth=1, linestyle=(0, (5, 2)))
    marks.dots(right, z, x[ranks])
    right.set(xlabel="Normal quantile", ylabel=name, ylim=marks.window(x, 0.08))


def _by_group(r: Summary, look: Look) -> Parts:
    each = [*r.groups, r]

    def column(header: str, key: str) -> TableColumn:
        texts = (printed(g, key, look.digits) for g in each)
        return rounded(header, (getattr(g, key) for g in each), texts)

    table = Table(
        words(r.by or "", [*(g.name for g in r.groups), "All"]),
        numbers(Markdown("*n*"), (g.n for g in each)),
        numbers("Missing", (g.missing for g in each)) if r.missing else None,
        column("Mean", "mean"),
        column("SD", "sd"),
        column("Least", "min"),
        column("Q1", "lower_quartile"),
        column("Median", "median"),
        column("Q3", "upper_quartile"),
        column("Greatest", "max"),
        bold=[len(r.groups)],
    )

    def figure(canvas: Canvas) -> None:
        [axes] = canvas.panels(height=groups.height(len(r.groups)))
        quartiles = (Interval("", g.lower_quartile, g.upper_quartile) for g in r.groups)
        marked = [
            groups.Marked(g.name, g.median, q, g.sample.x)
            for g, q in zip(r.groups, quartiles, strict=True)
        ]
        groups.strips(axes, marked, "Median and quartiles")
        axes.set(xlabel=marks.variable(r.sample))

    return Parts({"main": table}, {"main": figure}, template="summary-by")


def present(r: Summary, look: Look, headline: Findings | None = None) -> Parts:
    if r.groups:
        return _by_group(r, look)
    levels = _levels(r, look, headline)
    return Parts(
        {"main": _statistics(r, look), "intervals": levels},
        {"main": partial(_figure, r)},
        {
            "remote": marks.remote(r.sample.sorted, look),
            "has_headline": bool(levels.terms),
        },
    )
