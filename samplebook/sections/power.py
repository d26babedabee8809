"""Each test's share of rejections, as a table and as power curves."""

from functools import partial

import numpy as np

from samplebook.analyses.studies.power import Power, Row
from samplebook.display import groups, marks
from samplebook.display.canvas import ACCENT, GREY, INK, Canvas, series
from samplebook.display.look import Look
from samplebook.display.names import capital
from samplebook.display.panel import Panel
from samplebook.display.tables import Table, grouped, numbers, simulated, words
from samplebook.display.templates import Parts

MOST_PANELS = 6
# Sizes that span more than this factor go on a logarithmic axis.
WIDE_RANGE = 30
ERRORS_DRAWN = 2


def _title(row: Row) -> str:
    return capital(row.label)


def _table(r: Power, look: Look) -> Table:
    meanings = {True: "Type I error", False: "Power", None: ""}
    exact = ("" if row.exact is None else row.exact for row in r.rows)
    return Table(
        grouped("Test", [_title(row) for row in r.rows]),
        numbers("n", (row.n for row in r.rows)),
        numbers("Effect", ("" if row.effect is None else row.effect for row in r.rows)),
        simulated(r.rows, "Share rejected", "rejected", digits=look.digits),
        numbers("Exact", exact, digits=4 if look.digits is None else look.digits),
        words("Meaning", (meanings[row.null_true] for row in r.rows)),
        bold=[at for at, row in enumerate(r.rows) if row.too_often],
        terms=[f"{row.label} test" for row in r.rows],
    )


def _along(r: Power) -> str | None:
    """What the curves run along: the effects or the sizes, whichever are more."""
    effects = len({row.effect for row in r.rows}) if r.effects else 1
    sizes = len({row.n for row in r.rows})
    return None if max(effects, sizes) == 1 else "effect" if effects >= sizes else "n"


def _curve(axes: Panel, rows: list[Row], along: str, index: int, label: str) -> None:
    rows = sorted(rows, key=lambda row: getattr(row, along))
    x, y, error = np.array([(getattr(r, along), r.rejected, r.rejected_error) for r in rows]).T
    style, reach = series(index), ERRORS_DRAWN * error
    marker = groups.MARKERS[index % len(groups.MARKERS)]
    axes.plot(x, y, marker=marker, markersize=3, linewidth=1.1, label=label, **style)
    marks.segments(axes, y - reach, y + reach, x, upright=True, color=style["color"], linewidth=0.8)


def _curves(r: Power, along: str, canvas: Canvas) -> None:
    """A curve for each test or, if there is only one, for each size or effect."""

    def other(row: Row) -> str:
        if along == "effect":
            return f"n = {row.n:,}"
        return f"Effect {row.effect:g}".replace("-", "−") if r.effects else ""

    several = len({row.label for row in r.rows}) > 1
    panels: dict[str, dict[str, list[Row]]] = {}
    for row in r.rows:
        panel, line = (other(row), _title(row)) if several else ("", other(row) or _title(row))
        panels.setdefault(panel, {}).setdefault(line, []).append(row)
    shown = list(panels.items())[:MOST_PANELS]
    top = min(1.15 * max(r.alpha, *(row.rejected for row in r.rows)), 1.03)
    sizes = sorted({row.n for row in r.rows})
    for axes, (title, lines) in zip(canvas.panels(len(shown)), shown, strict=True):
        for index, (label, rows) in enumerate(lines.items()):
            _curve(axes, rows, along, index, label)
        axes.level_line(r.alpha, color=GREY, linewidth=0.7, label=f"Level, {100 * r.alpha:g}%")
        axes.set(ylim=(0, top), title=title if len(shown) > 1 else "")
        axes.set(xlabel="Effect" if along == "effect" else "Sample size, n")
        if along == "n" and sizes[-1] > WIDE_RANGE * sizes[0]:
            axes.set(xscale="log", xlabel=marks.log_label(axes.x.label))
            ticks = sizes[:: 1 + len(sizes) * canvas.columns // 9]
            axes.x.set_ticks(ticks, [f"{size:,}" for size in ticks])
        elif along == "n":
            axes.x.is_whole = True
    marks.shared_y(canvas, "Share rejected")


def _points(r: Power, canvas: Canvas) -> None:
    [axes] = canvas.panels(height=groups.height(len(r.rows), 0.7) + 0.2)
    x, error = np.array([(row.rejected, ERRORS_DRAWN * row.rejected_error) for row in r.rows]).T
    at = np.arange(x.size)
    marks.segments(axes, x - error, x + error, at, color=ACCENT, linewidth=1.5)
    axes.points(x, at, color=ACCENT, markersize=4, label="Simulated")
    if exact := [(row.exact, y) for y, row in enumerate(r.rows) if row.exact is not None]:
        shares, rows = np.transpose(exact)
        axes.points(shares, rows, "|", color=INK, markersize=11, label="Exact")
    marks.truth(axes, r.alpha, f"Level, {100 * r.alpha:g}%")
    groups.name_rows(axes, [_title(row) for row in r.rows])
    axes.set(xlim=(0, min(1.3 * max(r.alpha, *(x + error)), 1.02)), xlabel="Share rejected")


def present(r: Power, look: Look) -> Parts:
    along = _along(r)
    real = [row for row in r.rows if not row.null_true]
    nulls = [row for row in r.rows if row.null_true]
    invalid = {(row.label, row.n) for row in nulls if row.too_often}
    # Tests are ranked where they differ most, among those that are not seen to reject too often.
    settings: dict[tuple[int, float | None], list[Row]] = {}
    for row in real:
        if (row.label, row.n) not in invalid:
            settings.setdefault((row.n, row.effect if r.effects else None), []).append(row)
    ranked = max(
        (sorted(rows, key=lambda row: -row.rejected) for rows in settings.values()),
        key=lambda rows: rows[0].rejected - rows[-1].rejected,
        default=[],
    )
    facts = {
        "along": along,
        "real": sorted(real, key=lambda row: row.rejected),
        "nulls": sorted(nulls, key=lambda row: row.rejected),
        "ranked": ranked,
        "sizes": sorted({row.n for row in r.rows}),
        "abouts": {about for _, about, _ in r.tested},
    }
    figure = partial(_curves, r, along) if along else partial(_points, r)
    return Parts({"main": _table(r, look)}, {"main": figure}, facts, phrases="power-phrases")
