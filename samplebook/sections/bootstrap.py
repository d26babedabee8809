"""The estimates and their intervals, and the replicates above the intervals."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from samplebook.analyses.inference.cautions import merged
from samplebook.analyses.inference.intervals import NO_STANDARD_ERROR
from samplebook.analyses.studies.bootstrap import Bootstrap
from samplebook.display import estimates, groups, marks
from samplebook.display.canvas import DASHED, WARM, Canvas
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.names import capital, interval_terms, title_of
from samplebook.display.numbers import number
from samplebook.display.spreadsheets import numbers_to_csv
from samplebook.display.tables import Table, grouped, numbers, simulated, spans, words
from samplebook.display.templates import Parts

RECOMMENDS = True
MOST_REPLICATES_SAVED = 100_000
# More replicates than this would weigh a site down, so they come only with their quantiles.
MOST_REPLICATES_UNASKED = 10_000
QQ_POINTS = 300


def _table(results: list[Bootstrap], look: Look) -> Table:
    column = partial(numbers, digits=look.digits)
    drawn = partial(simulated, results, digits=look.digits)
    return Table(
        words("Statistic", (capital(b.definition.label) for b in results)),
        estimates.estimate_column(results, look),
        column("True", (b.truth for b in results)),
        drawn("Bias", "bias"),
        estimates.corrected_column(
            results, (number(b.bias, b.bias_error, digits=look.digits) for b in results), look
        ),
        drawn("Standard error", "se"),
        column("Ideal se", (b.ideal and b.ideal.se for b in results)),
        drawn("MSE", "mse"),
    )


def _in_same_units(a: Bootstrap, b: Bootstrap) -> bool:
    return a.sample is b.sample and 0 < a.definition.power == b.definition.power


def _figure(results: list[Bootstrap], canvas: Canvas) -> None:
    keys = list(estimates.intervals_of(results[0], estimates.any_recommended(results, canvas.look)))
    panels = canvas.panels(
        len(results),
        min(len(results), 3) if len(results) != 4 else 2,
        height=estimates.height(keys),
    )
    extents = np.array([estimates.extent(b, canvas.look.recommend) for b in results])
    for at, (axes, b) in enumerate(zip(panels, results, strict=True)):
        # Statistics in the same units share a scale, unless that would shrink one to a line.
        alike = extents[[o is b or _in_same_units(o, b) for o in results]]
        shared = np.array([alike.min(), alike.max()])
        fits = np.ptp(shared) < 25 * np.ptp(alike, axis=1).min()
        estimates.draw(axes, b, keys, shared if fits else extents[at], canvas.look)
        marks.truth(axes, b.truth)
        axes.set(xlabel=marks.statistic_label(b.definition, b.sample))
        if at % canvas.columns:
            axes.set(yticks=[])


def _quantiles(named: dict[str, Bootstrap], look: Look) -> Table:
    named = {name: b for name, b in named.items() if b.se}
    if not named:
        return Table()
    return Table(
        numbers(Markdown("*p*"), (q.p for q in next(iter(named.values())).quantiles), in_full=12),
        *(simulated(b.quantiles, name, "value", digits=look.digits) for name, b in named.items()),
    )


def _qq(results: list[Bootstrap], canvas: Canvas) -> None:
    for axes, b in zip(canvas.panels(len(results)), results, strict=True):
        kept = b.replicates.defined
        reach = special.ndtri(1 - 0.5 / min(b.resamples - b.undefined, 10_000))
        z = np.linspace(-reach, reach, min(QQ_POINTS, kept.size))
        line = kept.mean.value + kept.sd.value * z[[0, -1]]
        axes.plot(z[[0, -1]], line, color=WARM, linewidth=1, linestyle=DASHED)
        marks.dots(axes, z, np.array([*map(kept.quantile, special.ndtr(z))]))
        axes.set(xlabel="Normal quantile", ylabel=marks.statistic_label(b.definition, b.sample))


def _replicates(named: dict[str, Bootstrap]) -> bytes:
    """A column for each estimate, in the order drawn. Exact resamples come with their counts."""
    columns = {name: b.replicates.values for name, b in named.items()}
    ways = next(iter(named.values())).replicates.ways
    if ways is None:
        columns = {name: values[:MOST_REPLICATES_SAVED] for name, values in columns.items()}
    elif len({b.n for b in named.values()}) == 1:
        columns["Ways"] = ways
    else:  # Groups of different sizes have different numbers of resamples.
        columns |= {f"{name}: ways": np.asarray(b.replicates.ways) for name, b in named.items()}
    return numbers_to_csv(columns)


def _attachments(named: dict[str, Bootstrap]) -> dict[str, dict[str, Callable[[], bytes]]]:
    is_light = sum(b.replicates.values.size for b in named.values()) <= MOST_REPLICATES_UNASKED
    tables = ["quantiles", "main"] if is_light else ["quantiles"]
    return {table: {"replicates": partial(_replicates, named)} for table in tables}


def _by_group(r: Bootstrap, look: Look) -> Parts:
    keys = list(r.statistics) or [""]
    found = [[(g.name, g.statistics.get(key, g)) for g in r.groups] for key in keys]
    rows = [row for same in found for row in same]
    results = [b for _, b in rows]
    methods = estimates.few([*estimates.intervals_of(r, False)])
    if look.recommend:
        intervals = [
            spans("Interval", (b.recommended or estimates.NONE for b in results), look.digits),
            words("Method", (estimates.method_name(b.recommended) for b in results)),
        ]
    else:
        intervals = [
            spans(capital(title_of(key)), (b.intervals[key] for b in results), look.digits)
            for key in methods
        ]

    def marked(name: str, b: Bootstrap) -> groups.Marked:
        interval = b.recommended if look.recommend else b.intervals[methods[0]]
        return groups.Marked(name, b.estimate, interval)

    table = Table(
        grouped("Statistic", [capital(b.definition.label) for b in results]),
        words(r.by or "", (name for name, _ in rows)),
        estimates.estimate_column(results, look),
        simulated(results, "Standard error", "se", digits=look.digits),
        *intervals,
        terms=interval_terms(
            [b.recommended.method for b in results if b.recommended] if look.recommend else methods
        ),
    )

    def figure(canvas: Canvas) -> None:
        panels = canvas.panels(len(found), min(len(found), 3), groups.height(len(r.groups), 0.6))
        for at, (axes, same) in enumerate(zip(panels, found, strict=True)):
            groups.strips(axes, [marked(name, b) for name, b in same])
            axes.set(xlabel=marks.statistic_label(same[0][1].definition, same[0][1].sample))
            if at % canvas.columns:
                axes.set(yticks=[])

    facts = {
        "first": dict(found[0]),
        "lacking": {(name, b.reason): None for name, b in rows if b.reason},
        "drawn": methods[0],
        "overlap": any(groups.overlap(marked(*row).interval for row in same) for same in found),
        "varies": any(b.se for b in results),
        "cautions": merged(b.cautions for b in [*results, r]),
    }
    named = {f"{name}: {b.definition.label}": b for name, b in rows}
    return Parts(
        {"main": table, "quantiles": _quantiles(named, look)},
        {"main": figure},
        facts,
        attachments=_attachments(named),
        template="bootstrap-by",
    )


def present(r: Bootstrap, look: Look) -> Parts:
    if r.groups:
        return _by_group(r, look)
    results = list(r.statistics.values()) or [r]
    named = {capital(b.definition.label): b for b in results}
    named = named if len(named) == len(results) else dict(r.statistics)
    drawable = [b for b in results if b.se]
    tables = {"main": _table(results, look), "intervals": estimates.interval_table(named, look)}
    tables["quantiles"] = _quantiles(named, look)
    labelled = {b.definition.label: b for b in results}
    return Parts(
        tables,
        {"main": partial(_figure, drawable), "qq": partial(_qq, drawable)},
        {
            "results": results,
            "drawable": drawable,
            "gaps": (gaps := estimates.gaps(labelled)),
            "lacks_error": any(reason == NO_STANDARD_ERROR for *_, reason in gaps),
            "agreement": [(b.definition, estimates.agree(b, look)) for b in drawable],
            "distrusted": estimates.distrusted(labelled),
            "cautions": merged(b.cautions for b in results),
        },
        attachments=_attachments(named),
    )
