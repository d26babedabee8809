"""What moved between two tables, a line for every column, and a picture of the largest moves."""

from functools import partial

import numpy as np

from samplebook.analyses.inference.movement import Move
from samplebook.analyses.results import Interval
from samplebook.analyses.smoothing.bins import bulk
from samplebook.analyses.studies.change import Change, ColumnChange, Tally
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, DASHED, GREY, Canvas
from samplebook.display.lettering import shortened
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.numbers import ABSENT, number, span
from samplebook.display.panel import Panel
from samplebook.display.tables import Table, TableColumn, grouped, words
from samplebook.display.templates import Parts

MOST_PANELS, MOST_LABELS_DRAWN, LABEL_WIDTH = 6, 6, 6
ASPECTS = {"centre": "centre", "spread": "spread", "share": "shares", "missing": "missing values"}
STATUSES = {
    "added": "Added",
    "removed": "Removed",
    "retyped": "Type",
    "fixed": "Stopped varying",
    "freed": "Began to vary",
    "replaced": "Its one value",
}


def _factor(move: Move) -> int:
    """Shares are printed in percent."""
    return 100 if move.aspect in ("share", "missing") else 1


def _interval(move: Move) -> Interval:
    low, high = (None if end is None else end * _factor(move) for end in (move.low, move.high))
    return Interval("t", low, high)


def _level(move: Move, value: float, digits: int | None) -> Markdown:
    if _factor(move) > 1:
        return Markdown(number(100 * value, digits=1 if digits is None else digits) + "%")
    return number(value, figures=3, unit=move.unit and 10 * move.unit, digits=digits)


def _difference(move: Move, digits: int | None) -> Markdown:
    if move.estimate is None:
        return Markdown(ABSENT)
    if move.aspect == "spread":
        return Markdown(f"×\xa0{number(move.estimate, figures=3, digits=digits)}")
    sign = "+" if move.estimate > 0 else ""
    if move.aspect == "centre":
        return Markdown(sign + number(move.estimate, figures=3, digits=digits))
    return Markdown(sign + _level(move, move.estimate, digits).replace("%", "\xa0points"))


def _measure(move: Move) -> str:
    names = {"centre": "Mean", "spread": "Standard deviation", "missing": "Missing"}
    return names.get(move.aspect, f"Share “{move.label}”") + (", clipped" if move.clipped else "")


def _moves_table(pairs: list[tuple[ColumnChange, Move]], look: Look) -> Table:
    moves = [move for _, move in pairs]

    def column(header: str, key: str) -> TableColumn:
        values = [getattr(move, key) for move in moves]
        cells = [_level(m, v, look.digits) for m, v in zip(moves, values, strict=True)]
        return TableColumn(header, [*cells], values)

    lows, highs = [move.low for move in moves], [move.high for move in moves]
    intervals = words("Interval", (span(_interval(m), look.digits) for m in moves), numeric=True)
    return Table(
        grouped("Column", [marks.axis_label(c.name, c.units) for c, _ in pairs]),
        words("Measure", map(_measure, moves)),
        column("Before", "before"),
        column("Now", "after"),
        TableColumn(
            "Change",
            [_difference(m, look.digits) for m in moves],
            [m.estimate for m in moves],
            {"low": lows, "high": highs},
        ),
        intervals,
        terms=["clipped" for move in moves if move.clipped],
    )


def _verdict(column: ColumnChange) -> str:
    found = [STATUSES[column.status]] if column.status in STATUSES else []
    found += dict.fromkeys(ASPECTS[move.aspect] for move in column.moves if move.changed)
    if found:
        return ", ".join(found).capitalize()
    return "Not judged" if any(move.reason for move in column.moves) else "None found"


def _columns_table(r: Change) -> Table:
    def both(key: str) -> list[str]:
        def text(tally: Tally) -> str:
            value = getattr(tally, key)
            return value if isinstance(value, str) else f"{value:,}"

        pairs = ([text(t) for t in (c.before, c.after) if t] for c in r.columns)
        return [" to ".join(dict.fromkeys(pair)) for pair in pairs]

    return Table(
        words("Column", (column.name for column in r.columns)),
        words("Kind", both("kind")),
        words("Distinct", both("distinct"), numeric=True),
        words("Missing", both("missing"), numeric=True),
        words("Change", map(_verdict, r.columns)),
        bold=[at for at, column in enumerate(r.columns) if column.changed],
    )


def _distributions(axes: Panel, column: ColumnChange) -> None:
    before, after = column.quantiles
    ends = np.array([bulk(values)[[0, -1]] for values in column.quantiles])
    limits = marks.padded(ends.min(), ends.max())
    marks.ecdf_line(axes, before, limits, color=GREY, linestyle=DASHED, label="Before")
    marks.ecdf_line(axes, after, limits, label="Now")
    axes.set(xlabel=marks.axis_label(column.name, column.units), ylabel="Share at or below")


def _shares(axes: Panel, column: ColumnChange) -> None:
    moves = [move for move in column.moves if move.aspect in ("share", "missing")]
    if not any(move.changed for move in moves if move.aspect == "share"):
        moves = moves[-1:]
    largest = sorted(moves, key=lambda move: (not move.changed, -move.size))[:MOST_LABELS_DRAWN]
    moves = [move for move in moves if move in largest]
    y = -np.arange(len(moves), dtype=np.float64)
    before, after = (
        np.array([100 * getattr(m, key) for m in moves]) for key in ("before", "after")
    )
    marks.segments(axes, before, after, y, color=GREY, linewidth=0.8)
    axes.points(before, y, color=GREY, markerfacecolor="white", markersize=4.5, label="Before")
    axes.points(after, y, color=ACCENT, markersize=4.5, label="Now")
    axes.y.set_ticks(y, [shortened(m.label or "missing", LABEL_WIDTH) for m in moves])
    axes.y.is_ruled = False
    limits = marks.padded(0, max(before.max(), after.max()), 0.06)
    axes.set(xlabel=f"{column.name} (%)", xlim=limits, ylim=(y[-1] - 0.6, 0.6))


def _figure(columns: list[ColumnChange], canvas: Canvas) -> None:
    panels = canvas.panels(len(columns), columns=min(len(columns), 2), height=1.4)
    for axes, column in zip(panels, columns, strict=True):
        aspects = {move.aspect for move in column.moves if move.changed}
        if column.quantiles and aspects != {"missing"}:
            _distributions(axes, column)
        else:
            _shares(axes, column)


def present(r: Change, look: Look) -> Parts:
    moved = sorted((c for c in r.columns if c.size), key=lambda column: -column.size)
    pairs = [(column, move) for column in moved for move in column.moves if move.changed]
    unjudged = [c for c in r.columns if c.moves and c.moves[0].reason]
    tables = {"columns": _columns_table(r)}
    if pairs:
        tables["main"] = _moves_table(pairs, look)
    if loose := [(c, move) for c in unjudged for move in c.moves if move.reason]:
        tables["unjudged"] = _moves_table(loose, look)
        tables["unjudged"].columns.pop()  # None of them has an interval.
    return Parts(
        tables,
        {"main": partial(_figure, moved[:MOST_PANELS])},
        {
            "moved": moved,
            "unjudged": unjudged,
            "drawn": min(len(moved), MOST_PANELS),
            "interval": _interval,
            "level_of": partial(_level, digits=look.digits),
        },
    )
