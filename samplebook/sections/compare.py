"""The two groups, the intervals for their difference, both ECDFs and the permutation test."""

from functools import partial
from math import sqrt

import numpy as np

from samplebook.analyses.inference.estimate import describe
from samplebook.analyses.inference.groups import Pair
from samplebook.analyses.inference.one_sample import Inference
from samplebook.analyses.inference.schemes import Scheme
from samplebook.analyses.inference.tails import NullDistribution
from samplebook.analyses.results import Interval, defined
from samplebook.analyses.smoothing.bins import bulk
from samplebook.analyses.studies.compare import Compare
from samplebook.display import estimates, groups, marks
from samplebook.display.canvas import WARM, Canvas, series
from samplebook.display.look import Look
from samplebook.display.names import capital
from samplebook.display.nulls import DISTANCES, null_distribution
from samplebook.display.numbers import ABSENT, number, read
from samplebook.display.precision import style_of
from samplebook.display.tables import Table, numbers, rounded, spans, words
from samplebook.display.templates import Parts

RECOMMENDS = True


def _alone(r: Compare) -> list[Inference]:
    """Each group, as the study resampled it for its own interval."""
    return [
        Inference(group.sample, r.definition, r.level, Scheme.suiting(group.sample), r.resamples)
        for group in r.groups
    ]


def _estimates(r: Compare, look: Look) -> list[str]:
    values = [*(group.estimate for group in r.groups), r.estimate]
    return [number(value, digits=look.digits, **style_of(r, "estimate")) for value in values]


def _table(r: Compare, look: Look) -> Table:
    values = [*(group.estimate for group in r.groups), r.estimate]
    alone = _alone(r)
    own = [describe(each, each.replicates, {}) for each in alone]
    ideals = [sqrt(each.ideal[1]) if each.ideal else None for each in alone]
    return Table(
        words("Group", [*(group.name for group in r.groups), "Difference"]),
        numbers("Values", [*(group.n for group in r.groups), ""]),
        rounded(capital(r.definition.label), values, _estimates(r, look)),
        numbers(
            "Standard error",
            [*(each.get("se") for each in own), r.se],
            [*(each.get("se_error") for each in own), r.se_error],
            digits=look.digits,
        ),
        numbers("Ideal se", [*ideals, r.ideal_se], digits=look.digits),
        bold=[2],
    )


def _figure(r: Compare, canvas: Canvas) -> None:
    left, *rest = canvas.panels(2 if r.permuted else 1, height=1.8)
    spans = np.array([bulk(group.sample.sorted)[[0, -1]] for group in r.groups])
    limits = marks.limits_or(canvas.look, marks.padded(spans.min(), spans.max()))
    for index, group in enumerate(r.groups):
        marks.ecdf_line(left, group.sample.sorted, limits, label=group.name, **series(2 * index))
    left.set(xlabel=marks.variable(r.sample) if r.by else "Value", ylabel="Share at or below")
    if r.permuted and r.distance:
        test, at = r.permuted, r.permuted.observed
        found = NullDistribution(test.p_value, test.p_value_error, at, test.values, high=at)
        null_distribution(rest[0], found, canvas.look)
        rest[0].set(xlabel="Shuffled distance")
    elif r.permuted and (shuffled := marks.finite(r.permuted.values)).size:
        [axes], observed = rest, defined(r.permuted.observed)
        edges, _ = marks.histogram(axes, shuffled, canvas.look, simulated=True)
        marks.mark(axes, observed, "Observed", color=WARM, linewidth=1.5)
        reach = [edges[0], edges[-1], observed or 0]
        axes.set(xlim=marks.padded(min(reach), max(reach)), yticks=[], ylabel="Density")
        studentized = r.test == "studentized" and not r.paired
        label = "Shuffled difference" + (" ÷ its standard error" if studentized else "")
        axes.set(xlabel="Test statistic, if both are alike" if r.test == "parametric" else label)


def _by_group(r: Compare, look: Look) -> Parts:
    """Three or more groups, or groups within strata."""
    own = [Interval("", group.low, group.high) for group in r.groups]
    scale = 10 * min(
        (i.high - i.low for i in own if i.low is not None and i.high is not None), default=0
    )
    figures = partial(numbers, resolution=scale / 500, digits=look.digits)
    tables = {
        "main": Table(
            words(r.by or "", (group.name for group in r.groups)),
            numbers("Values", (group.n for group in r.groups)),
            figures(capital(r.definition.label), (group.estimate for group in r.groups)),
            spans("Interval", own, look.digits),
        ),
        "intervals": Table(
            words("First", (pair.a for pair in r.pairs)),
            words("Second", (pair.b for pair in r.pairs)),
            figures("Difference", (pair.estimate for pair in r.pairs)),
            spans("Interval", (pair.interval for pair in r.pairs), look.digits),
            bold=[at for at, pair in enumerate(r.pairs) if _is_clear(pair)],
        ),
    }

    def figure(canvas: Canvas) -> None:
        [axes] = canvas.panels(height=groups.height(len(r.groups)))
        on_scale = r.definition.power == 1 and r.definition.traits.measures != "spread"
        marked = [
            groups.Marked(
                group.name, group.estimate, interval, group.sample.x if on_scale else None
            )
            for group, interval in zip(r.groups, own, strict=True)
        ]
        groups.strips(axes, marked, f"{capital(r.definition.label)} and its interval")
        label = marks.statistic_label(r.definition, r.sample)
        axes.set(xlabel=marks.variable(r.sample) if on_scale else label)

    clear = sorted(filter(_is_clear, r.pairs), key=lambda pair: -abs(pair.estimate or 0))
    facts = {"clear": clear, "estimates": {g.name: g.estimate for g in r.groups}, "scale": scale}
    facts["overlap"] = groups.overlap(own)
    return Parts(tables, {"main": figure}, facts, template="compare-by")


def _of_distributions(r: Compare, look: Look) -> Parts:
    table = Table(
        words(r.by or "Group", (group.name for group in r.groups)),
        numbers("Values", (group.n for group in r.groups)),
        numbers("Median", (group.estimate for group in r.groups), digits=look.digits),
        spans("Interval", (Interval("order", g.low, g.high) for g in r.groups), look.digits),
    )
    pooled = np.concatenate([group.sample.x for group in r.groups])
    facts = {"distance": DISTANCES[r.statistic], "tied": np.unique(pooled).size < pooled.size}
    return Parts(
        {"main": table}, {"main": partial(_figure, r)}, facts, template="compare-distributions"
    )


def _is_clear(pair: Pair) -> bool:
    return pair.interval.bounded and not pair.interval.holds(0)


def present(r: Compare, look: Look) -> Parts:
    if r.distance:
        return _of_distributions(r, look)
    if len(r.groups) > 2 or not r.resamples:
        return _by_group(r, look)
    named = {"difference": r}
    first, second, gap = _estimates(r, look)
    facts = {
        "gaps": estimates.gaps(named),
        "distrusted": estimates.distrusted(named),
        "adds_up": ABSENT in (first, second, gap) or read(first) - read(second) == read(gap),
        "own_scheme": _alone(r)[0].scheme.name,
    }
    return Parts(
        {"main": _table(r, look), "intervals": estimates.interval_table(named, look)},
        {"main": partial(_figure, r)},
        facts,
    )
