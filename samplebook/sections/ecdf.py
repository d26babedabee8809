"""The ECDF's steps and bands, and the CDF table."""

from functools import partial

import numpy as np

from samplebook.analyses.results import Floats
from samplebook.analyses.smoothing.bins import bulk, edges_of
from samplebook.analyses.studies.ecdf import Ecdf, normal_half_width
from samplebook.display import marks
from samplebook.display.canvas import INK, MID, PALE, Canvas, series
from samplebook.display.look import Look
from samplebook.display.precision import to_tell_apart
from samplebook.display.tables import Table, numbers
from samplebook.display.templates import Parts

EVERY_VALUE_UP_TO = 20
MOST_ROUND_POINTS = 14
MOST_CURVES = 6  # More than this are drawn in one colour, without names.


def _points(result: Ecdf) -> Floats:
    """Where the table gives the ECDF: at round numbers, if there are too many values to list."""
    if result.at_points or result.x.size <= EVERY_VALUE_UP_TO:
        return result.x
    return edges_of(result.x, most=MOST_ROUND_POINTS)


def _table(result: Ecdf, look: Look) -> Table:
    x = _points(result)
    header = marks.variable(result.sample) if not result.curves else "x"
    first = numbers(header, x, in_full=12, unit=to_tell_apart(x))
    shares = partial(numbers, digits=3 if look.digits is None else look.digits)
    if result.curves:
        each = [curve.sample.empirical.cdf(x) for curve in result.curves]
        shown = (
            shares(c.name, cdf) for c, cdf in zip(result.curves[:MOST_CURVES], each, strict=False)
        )
        return Table(first, *shown, shares("Average", np.mean(each, axis=0)))
    cdf = result.sample.empirical.cdf(x)
    bands: dict[str, Floats | float] = {
        "Normal": normal_half_width(cdf, result.effective_n, result.level),
        "DKW": result.dkw_half_width,
    }
    return Table(
        first,
        numbers("At or below", np.rint(cdf * result.n).astype(int)),
        shares("ECDF", cdf),
        *(
            shares(f"{name} {side}", np.clip(cdf + sign * half, 0, 1))
            for name, half in bands.items()
            for side, sign in (("low", -1), ("high", 1))
        ),
    )


def _figure(result: Ecdf, canvas: Canvas) -> None:
    [axes] = canvas.panels(height=2.2)
    samples = [curve.sample for curve in result.curves] or [result.sample]
    spans = np.array([bulk(sample.sorted)[[0, -1]] for sample in samples])
    limits = marks.limits_or(canvas.look, marks.padded(spans.min(), spans.max()))
    if result.curves:
        for index, sample in enumerate(samples):
            few = len(samples) <= MOST_CURVES
            style = series(index) | {"label": sample.name} if few else {"color": MID}
            marks.ecdf_line(axes, sample.sorted, limits, linewidth=1.1, **style)
        x = np.linspace(*limits, marks.RESOLUTION)
        average = np.mean([sample.empirical.cdf(x) for sample in samples], axis=0)
        axes.plot(x, average, drawstyle="steps-post", color=INK, linewidth=1.8, label="Average")
    else:
        x, cdf = marks.steps(result.sample.sorted, limits)
        marks.ecdf_line(axes, result.sample.sorted, limits, label="ECDF")
        for half, colour, name, layer in (
            (
                normal_half_width(cdf, result.effective_n, result.level),
                MID,
                "Pointwise normal band",
                1,
            ),
            (result.dkw_half_width, PALE, "DKW band", 0),
        ):
            low, high = np.clip([cdf - half, cdf + half], 0, 1)
            axes.fill_between(x, low, high, step="post", color=colour, label=name, zorder=layer)
        marks.crosses(axes, result.sample.sorted, limits, "Data")
    if result.sample.population:
        marks.true_cdf(axes, result.sample.population, limits)
    named = not result.curves or result.by
    axes.set(xlabel=marks.variable(result.sample) if named else "Value", ylabel="Share at or below")


def present(result: Ecdf, look: Look) -> Parts:
    middle = float(result.sample.empirical.quantile(0.5))
    return Parts(
        tables={"main": _table(result, look)},
        figures={"main": partial(_figure, result)},
        facts={
            "middle": middle,
            "share": float(result.sample.empirical.cdf(middle)),
            "every_value": result.x.size <= EVERY_VALUE_UP_TO and not result.at_points,
            "remote": marks.remote(result.sample.sorted, look),
        },
    )
