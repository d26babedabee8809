"""Each quantile with its ranks and exact coverage, and the intervals on the ECDF."""

from collections.abc import Iterable
from functools import partial

from samplebook.analyses.results import Interval
from samplebook.analyses.studies.quantile import Quantile, Row
from samplebook.display import groups, marks
from samplebook.display.canvas import INK, MID, WARM, Canvas
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.names import interval_terms, title_of
from samplebook.display.numbers import number
from samplebook.display.precision import observed, style_of
from samplebook.display.tables import Table, TableColumn, grouped, numbers, rounded, spans, words
from samplebook.display.templates import Parts

RECOMMENDS = True


def _interval(row: Row, look: Look) -> Interval:
    """The recommended interval or, if there is to be none, the one between the textbook's ranks."""
    if look.recommend:
        return row.recommended or Interval("none")
    return Interval("order", row.low, row.high)


def _table(r: Quantile, look: Look) -> Table:
    rows = sorted(r.rows, key=lambda row: row.p)

    def column(header: str, values: Iterable[float | None]) -> TableColumn:
        return numbers(header, values, digits=look.digits, **style_of(r, "estimate"))

    allowing = [row.recommended or Interval("none") for row in rows]
    methods = {i.method for i in allowing if look.recommend and not r.design.independent} - {"none"}
    header = f"Recommended ({', '.join(map(title_of, sorted(methods)))})"
    return Table(
        numbers(Markdown("*p*"), (row.p for row in rows), in_full=12),
        column("Estimate", (row.estimate for row in rows)),
        column("True", (row.truth for row in rows)),
        spans(header, allowing, look.digits) if methods else None,
        words("Ranks", (", ".join(map(number, row.ranks)) for row in rows), numeric=True),
        column("Lower", (row.low for row in rows)),
        column("Upper", (row.high for row in rows)),
        numbers("Coverage", (row.coverage for row in rows), digits=look.digits or 4),
        terms=interval_terms(methods),
    )


def _figure(r: Quantile, canvas: Canvas) -> None:
    [axes] = canvas.panels(height=1.5)
    low, high = marks.limits_or(canvas.look, marks.window(r.sample.sorted))
    marks.ecdf_line(axes, r.sample.sorted, (low, high), color=MID, label="ECDF")
    for row in r.rows:
        found = Interval("order", row.low, row.high)
        if canvas.look.recommend and not r.design.independent:
            found = _interval(row, canvas.look)
        style = {"color": WARM, "linewidth": 1.8, "label": "Interval"}
        marks.interval_bar(axes, found, row.p, (low, high), **style)
        axes.points(row.estimate, row.p, color=INK, markersize=3.5, label="Estimate")
    axes.set(xlabel=marks.variable(r.sample), ylabel="Share at or below")


def _by_group(r: Quantile, look: Look) -> Parts:
    order = sorted(range(len(r.rows)), key=lambda at: r.rows[at].p)
    rows = [(g.name, g.rows[at]) for at in order for g in r.groups]
    texts = (observed(g.rows[at].estimate, g.sample, look.digits) for at in order for g in r.groups)
    table = Table(
        grouped(Markdown("*p*"), [f"{row.p:g}" for _, row in rows]),
        words(r.by or "", (name for name, _ in rows)),
        rounded("Estimate", (row.estimate for _, row in rows), texts),
        spans("Interval", (_interval(row, look) for _, row in rows), look.digits),
    )

    def figure(canvas: Canvas) -> None:
        [axes] = canvas.panels(height=groups.height(len(r.groups)))
        marked = [
            groups.Marked(g.name, g.estimate, _interval(g, look), g.sample.x) for g in r.groups
        ]
        groups.strips(axes, marked, "Quantile and its interval")
        axes.set(xlabel=marks.variable(r.sample))

    return Parts({"main": table}, {"main": figure}, template="quantile-by")


def present(r: Quantile, look: Look) -> Parts:
    if r.groups:
        return _by_group(r, look)
    return Parts(
        {"main": _table(r, look)},
        {"main": partial(_figure, r)},
        {
            "related": not r.design.independent,
            "between": Interval("order", r.low, r.high),
            "tied": r.sample.distinct[0].size < r.n,
        },
    )
