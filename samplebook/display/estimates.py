"""Tables and figures for anything bootstrapped: a statistic, a coefficient or a difference."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from samplebook.analyses.inference.estimate import Estimate
from samplebook.analyses.inference.recommendation import NO_INTERVAL
from samplebook.analyses.results import Floats, Interval
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, GREY, WARM
from samplebook.display.look import Look
from samplebook.display.names import capital, interval_terms, title_of
from samplebook.display.numbers import ABSENT, difference, ends, error_text, read
from samplebook.display.panel import Panel
from samplebook.display.precision import printed
from samplebook.display.tables import Table, TableColumn, rounded, spans, words

NONE = Interval("none")
AGREEMENT = 0.15  # Ends that lie within this share of the intervals' width look alike.
MOST_SIDE_BY_SIDE = 4  # More estimates than this take a row each, and not a column each.


def _name(key: str, interval: Interval) -> str:
    """A row's name, such as "BCa" or "Recommended (studentized)"."""
    name = capital(title_of(key))
    if key in ("classical", "recommended") and interval.method not in (key, "none"):
        return f"{name} ({title_of(interval.method)})"
    return name


def intervals_of(estimate: Estimate, recommend: bool = True) -> dict[str, Interval]:
    """The recommended interval, and then those to compare with it."""
    # The interval that allows for subjects or a series is the recommended one, so it is shown once.
    others = {key: i for key, i in estimate.intervals.items() if key not in ("block", "cluster")}
    return {"recommended": estimate.recommended or NONE, **others} if recommend else others


def any_recommended(estimates: Iterable[Estimate], look: Look) -> bool:
    return look.recommend and any(estimate.recommended for estimate in estimates)


def agree(estimate: Estimate, look: Look) -> bool | None:
    """Whether its intervals all start and end close together. None if there are not two."""
    shown = intervals_of(estimate, look.recommend).values()
    ends = np.array([(i.low, i.high) for i in shown if i.bounded])
    if len(np.unique(ends, axis=0)) < 2:
        return None
    return bool(np.ptp(ends, axis=0).max() <= AGREEMENT * np.median(np.diff(ends)))


def estimate_column(results: Sequence[Any], look: Look) -> TableColumn:
    texts = (printed(result, digits=look.digits) for result in results)
    return rounded("Estimate", (result.estimate for result in results), texts)


def corrected_column(results: Sequence[Any], biases: Iterable[str], look: Look) -> TableColumn:
    """Each printed estimate less its printed bias."""
    texts = []
    for result, bias in zip(results, biases, strict=True):
        estimate = printed(result, digits=look.digits)
        is_exact = estimate != ABSENT and float(read(estimate)) == result.estimate
        is_unbiased = bias == "0" and estimate != ABSENT
        texts.append(estimate if is_unbiased else difference(estimate, bias, exact_first=is_exact))
    return rounded("Corrected", (result.corrected for result in results), texts)


def _terms(estimates: Iterable[Estimate], keys: list[str]) -> list[str]:
    found = [intervals_of(estimate) for estimate in estimates]
    each = ([key, *(one.get(key, NONE).method for one in found)] for key in keys)
    return interval_terms(chain(*each))


def _table_of_one(estimate: Estimate, look: Look, *, recommend: bool) -> Table:
    rows = intervals_of(estimate, recommend)
    each = list(rows.values())
    lows, highs = zip(*(ends(interval, look.digits) for interval in each), strict=True)
    errors = [max(i.low_error, i.high_error) for i in each]
    return Table(
        words("Interval", (_name(key, interval) for key, interval in rows.items())),
        rounded("Lower", (i.low for i in each), lows),
        rounded("Upper", (i.high for i in each), highs),
        rounded(
            "Width",
            ((i.high or 0) - (i.low or 0) if i.bounded else None for i in each),
            (difference(b, a, exact_first=True) for a, b in zip(lows, highs, strict=True)),
        ),
        rounded(
            "Monte Carlo error",
            (error or None for error in errors),
            (error_text(error, look.digits) if error else "" for error in errors),
        ),
        bold=[0] if recommend else [],
        terms=_terms([estimate], [*rows]),
    )


def few(keys: list[str]) -> list[str]:
    """As many of these methods as can have a column each."""
    usual = [key for key in keys if key in ("percentile", "bca", "classical")]
    return keys if len(keys) <= 3 else usual or keys[:3]


def interval_table(estimates: Mapping[str, Estimate], look: Look) -> Table:
    """A row for each method. Several estimates take a column each, or a row each if many."""
    recommend = any_recommended(estimates.values(), look)
    if len(estimates) == 1:
        return _table_of_one(next(iter(estimates.values())), look, recommend=recommend)
    keys = list({key: None for e in estimates.values() for key in intervals_of(e, False)})
    if len(estimates) > MOST_SIDE_BY_SIDE:
        keys = few(keys)
    if recommend:
        keys.insert(0, "recommended")
    rows = {key: [intervals_of(e).get(key, NONE) for e in estimates.values()] for key in keys}
    terms = _terms(estimates.values(), keys)
    if len(estimates) <= MOST_SIDE_BY_SIDE:
        return _side_by_side([*estimates], rows, terms, look)
    columns = [words("Quantity", estimates)]
    for key, each in rows.items():
        columns.append(spans(_shared_name(key, each), each, look.digits))
        if key == "recommended" and len(_methods(each)) > 1:
            columns.append(words("Its method", map(method_name, each)))
    return Table(*columns, terms=terms)


def method_name(interval: Interval | None) -> str:
    return title_of(interval.method) if interval and interval.method != "none" else ""


def _methods(intervals: list[Interval]) -> set[str]:
    return {interval.method for interval in intervals} - {"none", "classical"}


def _shared_name(key: str, intervals: list[Interval]) -> str:
    """The name of a row of intervals, with their method if they all have the same."""
    methods = _methods(intervals)
    return _name(key, Interval(methods.pop()) if len(methods) == 1 else NONE)


def _side_by_side(
    names: list[str], rows: dict[str, list[Interval]], terms: list[str], look: Look
) -> Table:
    """Where a row's method differs from column to column, a row beneath it names each."""
    columns = [words("Interval", (_shared_name(key, each) for key, each in rows.items()))]
    for at, name in enumerate(names):
        each = [row[at] for row in rows.values()]
        worst = max(max(interval.low_error, interval.high_error) for interval in each)
        error = f"±\xa0{error_text(worst, look.digits)}" if worst else "none"
        columns.append(spans(name, each, look.digits).with_row(len(rows), error, worst))
    columns[0] = columns[0].with_row(len(rows), "Largest Monte Carlo error")
    for place, each in reversed(list(enumerate(rows.values(), 1))):
        if len(_methods(each)) > 1:
            methods = (method_name(i) if i.method != "classical" else "" for i in each)
            texts = zip(columns, ["\u2003its method", *methods], strict=True)
            columns = [column.with_row(place, text) for column, text in texts]
    bold = [0] if "recommended" in rows else []
    return Table(*columns, bold=bold, terms=[*terms, "Monte Carlo error"])


def gaps(estimates: Mapping[str, Estimate]) -> list[tuple[str, list[str], str]]:
    """For each estimate, the methods that share a reason for lacking an end."""
    found: dict[tuple[str, str], list[str]] = {}
    for name, estimate in estimates.items():
        for key, interval in estimate.intervals.items():
            if interval.reason and key in intervals_of(estimate):
                found.setdefault((name, interval.reason), []).append(title_of(key))
    return [(name, methods, reason) for (name, reason), methods in found.items()]


def distrusted(estimates: Mapping[str, Estimate]) -> dict[str, list[str]]:
    """Each reason why no interval holds, with the estimates that it applies to.

    A reason that a caution gives already is left out.
    """
    found: dict[str, list[str]] = {}
    for name, e in estimates.items():
        if e.reason and e.estimate is not None and e.reason not in NO_INTERVAL.values():
            found.setdefault(e.reason, []).append(name)
    return found


def extent(estimate: Estimate, recommend: bool = True) -> Floats:
    """The stretch of axis that shows the replicates, the estimate and the recommended interval."""
    best = (recommend and estimate.recommended) or NONE
    inner = marks.middle(marks.finite(estimate.replicates.values))[[0, -1]]
    reach = 1.5 * (inner[1] - inner[0])
    marked = [v for v in (best.low, best.high, estimate.estimate) if v is not None]
    points = np.clip([*inner, *marked], inner[0] - reach, inner[1] + reach)
    return np.array([points.min(), points.max()])


def draw(axes: Panel, estimate: Estimate, keys: list[str], limits: Floats, look: Look) -> None:
    """The replicates' histogram, with each interval on a line beneath it."""
    kept = estimate.replicates.defined
    values = kept.values
    if kept.ways is not None:  # Enumerated resamples are not equally likely, but quantiles are.
        values = np.array([*map(kept.quantile, np.linspace(0, 1, 20_001))])
    marks.histogram(axes, np.sort(values), look, simulated=True)
    top = axes.y.limits[1]
    low, high = marks.limits_or(look, marks.padded(limits[0], limits[1], 0.06))
    rows = -top / 7 * (np.arange(len(keys)) + 0.9)
    for key, y in zip(keys, rows, strict=True):
        interval = intervals_of(estimate).get(key, NONE)
        best = key == "recommended"
        colour = WARM if best else GREY if key == "classical" else ACCENT
        width = 2.2 if best else 1.2
        marks.interval_bar(
            axes, interval, y, (low, high), color=colour, linewidth=width, markersize=4
        )
    marks.mark(axes, estimate.estimate, "Estimate")
    axes.y.set_ticks(rows, [capital(title_of(key)) for key in keys])
    axes.y.is_ruled = False
    axes.set(xlim=(low, high), ylim=(rows[-1] - top / 9, top))


def height(keys: list[str]) -> float:
    """The inches that `draw` needs: a line for each interval, and about eight for the bars."""
    return 0.155 * (len(keys) + 7.7)
