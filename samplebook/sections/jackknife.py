"""The jackknife's estimates, the most influential rows, and every row's influence."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np

from samplebook.analyses.inference.cautions import merged
from samplebook.analyses.studies.jackknife import Jackknife
from samplebook.display import estimates, marks
from samplebook.display.canvas import GREY, MID, WARM, Canvas
from samplebook.display.lettering import LEFT, RIGHT, Text
from samplebook.display.look import Look
from samplebook.display.names import capital
from samplebook.display.numbers import number, percent
from samplebook.display.panel import Panel
from samplebook.display.spreadsheets import to_csv
from samplebook.display.tables import Table, TableColumn, grouped, numbers, simulated, words
from samplebook.display.templates import Parts

MOST_STEMS, MOST_NAMED, MOST_PANELS = 120, 3, 12
MOST_ROWS_SAVED = 100_000
DIGIT_WIDTH, LINE_HEIGHT = 0.02, 0.11  # As shares of a panel that has the full width.


def _row_header(results: list[Jackknife]) -> str:
    return "Row" if all(j.left_out == "row" for j in results) else "First row"


def _whose(r: Jackknife, each: list[tuple[str, Jackknife]]) -> list[TableColumn]:
    """The columns that say which statistic, and which group, each row of a table is for."""
    statistics = grouped("Statistic", [capital(j.definition.label) for _, j in each])
    return [statistics, words(r.by, (name for name, _ in each))] if r.by else [statistics]


def _bias(j: Jackknife, look: Look) -> str:
    return number(j.bias, figures=3, digits=look.digits)


def _table(r: Jackknife, each: list[tuple[str, Jackknife]], look: Look) -> Table:
    results = [j for _, j in each]
    column = partial(numbers, digits=look.digits)
    errors = [j.after_bootstrap for j in results]
    return Table(
        *_whose(r, each),
        estimates.estimate_column(results, look),
        column("Bias", (j.bias for j in results), figures=3),
        estimates.corrected_column(results, map(partial(_bias, look=look), results), look),
        column("Standard error", (j.se for j in results), figures=3),
        column(
            "Bootstrap se",
            (j.bootstrap_se or "" for j in results),
            (j.bootstrap_se_error for j in results),
        ),
        simulated(errors, "Its own se", "se_of_se", digits=look.digits) if all(errors) else None,
    )


def _influential(r: Jackknife, each: list[tuple[str, Jackknife]], look: Look) -> Table:
    most = None if len(each) == 1 else MOST_NAMED
    rows = [(name, j, one) for name, j in each for one in j.most_influential[:most]]
    if not rows:
        return Table()
    column = partial(numbers, digits=look.digits)
    header = _row_header([j for _, j in each])
    shares = words(
        "Share of variance", (percent(o.share, figures=2) for *_, o in rows), numeric=True
    )
    return Table(
        *(_whose(r, [(name, j) for name, j, _ in rows]) if len(each) > 1 else []),
        numbers(header, (one.row for *_, one in rows)),
        numbers("Rows", (one.size for *_, one in rows)) if header != "Row" else None,
        column(
            "Estimate without it", (o.without for *_, o in rows), unit=[j.se for _, j, _ in rows]
        ),
        column("Influence", (one.influence for *_, one in rows), figures=3),
        replace(shares, values=[one.share for *_, one in rows]),
    )


def _every_row(r: Jackknife, each: list[tuple[str, Jackknife]]) -> bytes:
    header = _row_header([j for _, j in each])
    rows: Iterator[list[str | float]] = (
        [j.definition.label, *([name] if r.by else []), *values]
        for name, j in each
        for values in islice(zip(j.rows, j.without, j.influence, strict=True), MOST_ROWS_SAVED)
    )
    group = [r.by] if r.by else []
    return to_csv(["Statistic", *group, header, "Estimate without it", "Influence"], rows)


def _panel(axes: Panel, j: Jackknife, columns: int) -> None:
    x, y = np.array(j.rows, dtype=np.float64), np.array(j.influence)
    axes.level_line(0, color=GREY, linewidth=0.7)
    if x.size <= MOST_STEMS:
        marks.segments(axes, 0 * y, y, x, upright=True, color=MID, linewidth=1)
    marks.dots(axes, x, y)
    # Each number goes to the right of its point or, if another is there, to the left.
    places: list[tuple[float, float]] = []
    for one in j.most_influential[:MOST_NAMED]:
        text = f"{one.row:,}"
        wide, up = (len(text) + 1) * DIGIT_WIDTH * columns, one.influence / (np.ptp(y) or 1)
        for side, align in ((1, LEFT), (-1, RIGHT)):
            across = one.row / np.ptp(x).clip(1) + side * wide / 2
            if all(abs(across - a) > wide or abs(up - b) > LINE_HEIGHT for a, b in places):
                places.append((across, up))
                axes.points(one.row, one.influence, color=WARM, markersize=4, markeredgewidth=0)
                name = Text(text, one.row, one.influence, align, color=WARM, indent=4 * side)
                axes.texts.append(name)
                break
    axes.x.is_whole = True
    axes.set(
        xlim=marks.padded(x.min(), x.max(), 0.07),
        ylim=marks.padded(min(y.min(), 0), max(y.max(), 0), 0.1),
        xlabel="Row" if j.left_out == "row" else f"First row of the {j.left_out}",
        ylabel=marks.axis_label("Influence", j.sample.units, j.definition.power),
    )


def _figure(each: list[tuple[str, Jackknife]], canvas: Canvas) -> None:
    several = len({j.statistic for _, j in each}) > 1
    panels = canvas.panels(
        len(each), min(len(each), 2 if len(each) < 7 else 3), height=2 if len(each) < 3 else 1.5
    )
    for axes, (name, j) in zip(panels, each, strict=True):
        _panel(axes, j, canvas.columns)
        statistic = capital(j.definition.label) if several else ""
        axes.set(title=": ".join(filter(None, (name, statistic))))


def present(r: Jackknife, look: Look) -> Parts:
    each = [
        (group.name or "", group.statistics.get(key, group))
        for key in r.statistics or [""]
        for group in r.groups or [r]
    ]
    drawable = [(name, j) for name, j in each if j.most_influential][:MOST_PANELS]
    saved = {"all-influences": cache(partial(_every_row, r, each))} if drawable else {}
    results = [j for _, j in each]
    return Parts(
        {"main": _table(r, each, look), "influence": _influential(r, each, look)},
        {"main": partial(_figure, drawable)},
        {
            "each": each,
            "drawable": drawable,
            "unit": next((j.left_out for j in results if j.left_out != "row"), "row"),
            "first": dict(each[: len(r.groups)]),
            "corrected": estimates.corrected_column([r], [_bias(r, look)], look).cells[0],
            "failing": [(n, j) for n, j in each if any(c.code == "not_smooth" for c in j.cautions)],
            "cautions": merged(j.cautions for j in results),
        },
        attachments={"main": saved, "influence": saved},
    )
