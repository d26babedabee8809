"""The categories' shares as a table and bars, and the cross-table."""

from functools import partial

from samplebook.analyses.results import Interval
from samplebook.analyses.studies.counts import Counts, Row
from samplebook.display import groups
from samplebook.display.canvas import Canvas
from samplebook.display.look import Look
from samplebook.display.numbers import number, percent
from samplebook.display.tables import Table, TableColumn, numbers, spans, words
from samplebook.display.templates import Parts

MOST_BARS = 20
MOST_ACROSS = 6


def _in_percent(row: Row) -> Interval:
    return Interval("wilson", row.low and 100 * row.low, row.high and 100 * row.high)


def _shares(r: Counts, look: Look) -> Table:
    places = 1 if look.digits is None else look.digits
    return Table(
        words(r.column, [*(row.label for row in r.rows), "Total"]),
        numbers("Count", [*(row.count for row in r.rows), r.n]),
        numbers("Share (%)", [*(100 * row.share for row in r.rows), ""], digits=places),
        spans("Interval (%)", map(_in_percent, r.rows), places).with_blank(),
        bold=[len(r.rows)],
    )


def _cross_table(r: Counts) -> Table:
    """Whichever category has fewer labels runs across."""

    def column(header: str, rows: list[Row]) -> TableColumn:
        cells = [f"{number(row.count)} ({percent(row.share, figures=2)})" for row in rows]
        return TableColumn(
            header, cells, [row.count for row in rows], {"share": [row.share for row in rows]}
        )

    if len(r.groups) <= len(r.rows):
        across = (column(group.name, list(group.rows)) for group in r.groups)
        return Table(words(r.column, (row.label for row in r.rows)), *across)
    across = (column(row.label, [g.rows[at] for g in r.groups]) for at, row in enumerate(r.rows))
    return Table(words(r.by or "", (group.name for group in r.groups)), *across)


def _drawn(r: Counts) -> list[int]:
    """The places of the commonest categories, in their own order."""
    commonest = sorted(range(len(r.rows)), key=lambda at: -r.rows[at].count)
    return sorted(commonest[: MOST_ACROSS if r.groups else MOST_BARS])


def _marked(name: str, row: Row) -> groups.Marked:
    return groups.Marked(name, row.share, Interval("wilson", row.low, row.high))


def _figure(r: Counts, canvas: Canvas) -> None:
    drawn = _drawn(r)
    if not r.groups:
        [axes] = canvas.panels(height=groups.height(len(drawn), 0.6))
        groups.share_bars(axes, [_marked(r.rows[at].label, r.rows[at]) for at in drawn])
        axes.set(xlabel="Share (%)")
        return
    panels = canvas.panels(len(drawn), min(len(drawn), 3), groups.height(len(r.groups), 0.6))
    for place, (axes, at) in enumerate(zip(panels, drawn, strict=True)):
        groups.share_bars(axes, [_marked(group.name, group.rows[at]) for group in r.groups])
        axes.set(title=r.rows[at].label, xlabel="Share (%)")
        if place % canvas.columns:
            axes.set(yticks=[])
    widest = max(axes.x.limits[1] for axes in panels)
    for axes in panels:
        axes.set(xlim=(0, widest))


def present(r: Counts, look: Look) -> Parts:
    tables = {"main": _shares(r, look)} | ({"cross": _cross_table(r)} if r.groups else {})
    most = max(row.count for row in r.rows)
    facts = {
        "commonest": [row for row in r.rows if row.count == most],
        "left_out": len(r.rows) - len(_drawn(r)),
    }
    return Parts(tables, {"main": partial(_figure, r)}, facts)
