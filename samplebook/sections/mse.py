"""The MSE table, the replicates' densities, and the MSE as resamples are added."""

from functools import partial
from math import ceil

import numpy as np

from samplebook.analyses.smoothing import kernels
from samplebook.analyses.smoothing.bandwidths import Bandwidths
from samplebook.analyses.studies.mse import Mse, Row, Track
from samplebook.display import marks
from samplebook.display.canvas import ACCENT, GREY, INK, PALE, WARM, Canvas, series
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.names import capital
from samplebook.display.numbers import ABSENT, difference, number, read
from samplebook.display.tables import (
    Table,
    TableColumn,
    grouped,
    numbers,
    rounded,
    simulated,
    words,
)
from samplebook.display.templates import Parts


def _split(row: Row, digits: int | None) -> tuple[str, str]:
    """The squared bias and the variance, rounded so that they add up to the printed MSE."""
    if row.mse is None or row.bias2 is None:
        return ABSENT, ABSENT
    whole = number(row.mse, row.mse_error, digits=digits)
    bias = read(number(row.bias2, row.mse_error, digits=digits, scientific=False))
    variance = difference(whole, str(bias.quantize(read(whole))), exact_first=True)
    return difference(whole, variance, exact_first=True), variance


def _table(r: Mse, look: Look) -> Table:
    labels = [capital(track.statistic.label) for track in r.tracks for _ in track.rows]
    errors = [row.mse_error for row in r.rows]
    column = partial(numbers, digits=look.digits)
    biases, variances = zip(*(_split(row, look.digits) for row in r.rows), strict=True)
    return Table(
        grouped("Statistic", labels),
        numbers(Markdown("*M*"), (row.resamples for row in r.rows)),
        column("MSE", (row.mse for row in r.rows), errors),
        rounded("Squared bias", (row.bias2 for row in r.rows), biases),
        rounded("Variance", (row.variance for row in r.rows), variances),
        column("Ideal MSE", (row.ideal for row in r.rows)),
    )


def _listed(r: Mse, look: Look) -> Table:
    """The replicates in as many side-by-side blocks as fit."""
    assert r.replicates
    lists = list(r.replicates.values())
    blocks = max(9 // (len(lists) + 1), 1)
    rows = ceil(len(lists[0]) / blocks)
    columns: list[TableColumn] = []
    for start in range(0, len(lists[0]), rows):
        numbered = range(start + 1, min(start + rows, len(lists[0])) + 1)
        blank = [""] * (rows - len(numbered))
        columns.append(numbers("No.", [*numbered, *blank]))
        for track, values in zip(r.tracks, lists, strict=True):
            step = (track.rows[-1].mse or 0) ** 0.5 / 100
            part = [*values[start : start + rows], *blank]
            columns.append(
                numbers(capital(track.statistic.label), part, resolution=step, digits=look.digits)
            )
    return Table(*columns)


def _drawable(r: Mse) -> list[Track]:
    return [track for track in r.tracks if track.rows[-1].variance]


def _densities(r: Mse, canvas: Canvas) -> None:
    tracks = _drawable(r)
    for axes, track in zip(canvas.panels(len(tracks), height=1.7), tracks, strict=True):
        every = marks.finite(track.values)
        sd, centre = float(every.std(ddof=1)), track.estimate
        low, high = marks.middle(every)[[0, -1]]
        x = np.linspace(
            *marks.padded(min(low, centre - 2.2 * sd), max(high, centre + 2.2 * sd)), 200
        )
        for index, row in enumerate(reversed(track.rows)):
            if row.variance:
                values = marks.finite(track.values[: row.resamples])
                h = max(Bandwidths(values).silverman, x[1] - x[0])
                height = kernels.estimate(values, x, kernels.KERNELS["gaussian"], h)
                axes.plot(x, height, label=f"M = {row.resamples:,}", **series(index))
        marks.mark(axes, centre, "Estimate")
        for sign in (-1, 1):
            marks.mark(axes, centre + sign * sd, "±1 sd", color=GREY, linewidth=0.7)
            marks.mark(
                axes,
                centre + sign * 1.96 * sd,
                "±1.96 sd",
                color=GREY,
                linewidth=0.9,
                linestyle=":",
            )
        axes.set(
            xlabel=marks.statistic_label(track.statistic, track.sample), xlim=x[[0, -1]], yticks=[]
        )
        axes.set(ylim=(0, None))
    canvas.grid[0].set(ylabel="Density")


def _path(r: Mse, canvas: Canvas) -> None:
    tracks = _drawable(r)
    for axes, track in zip(canvas.panels(len(tracks), height=1.5), tracks, strict=True):
        squares = (track.values[np.isfinite(track.values)] - track.estimate) ** 2
        m = np.unique(
            np.geomspace(min(10, squares.size / 2), squares.size, 200).round().astype(int)
        )
        last = track.rows[-1]
        assert last.mse is not None
        centre, half = last.ideal or last.mse, 2 * (last.mse_error or 0) * np.sqrt(squares.size / m)
        axes.plot(
            m, np.cumsum(squares)[m - 1] / m, color=ACCENT, label="MSE of the first M resamples"
        )
        if last.ideal:
            axes.level_line(
                last.ideal, color=WARM, linestyle=(0, (5, 2)), linewidth=1, label="Ideal MSE"
            )
        axes.fill_between(
            m,
            np.fmax(centre - half, 0),
            centre + half,
            color=PALE,
            label="±2 Monte Carlo errors",
        )
        axes.points(
            [row.resamples for row in track.rows],
            [row.mse or 0 for row in track.rows],
            color=INK,
            markersize=3,
        )
        axes.set(
            xscale="log",
            xlabel=marks.log_label("Resamples, M"),
            title=capital(track.statistic.label),
        )
    canvas.grid[0].set(ylabel="MSE")


def _by_group(r: Mse, look: Look) -> Parts:
    tracks = [(g.name, g.tracks[at]) for at in range(len(r.tracks)) for g in r.groups]
    rows = [track.rows[-1] for _, track in tracks]
    table = Table(
        grouped("Statistic", [capital(track.statistic.label) for _, track in tracks]),
        words(r.by or "", (name for name, _ in tracks)),
        numbers(Markdown("*M*"), (row.resamples for row in rows)),
        simulated(rows, "MSE", "mse", digits=look.digits),
        numbers("Ideal MSE", (row.ideal for row in rows), digits=look.digits),
    )
    last = {g.name: g.tracks[0].rows[-1] for g in r.groups}
    facts = {
        "errors": {name: row.mse for name, row in last.items()},
        "texts": {name: number(x.mse, x.mse_error, digits=look.digits) for name, x in last.items()},
    }
    return Parts({"main": table}, facts=facts, template="mse-by")


def present(r: Mse, look: Look) -> Parts:
    if r.groups:
        return _by_group(r, look)
    return Parts(
        {"main": _table(r, look), **({"replicates": _listed(r, look)} if r.replicates else {})},
        {"main": partial(_densities, r), "path": partial(_path, r)},
        {"drawable": bool(_drawable(r))},
    )
