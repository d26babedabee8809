"""The ECDF's steps and bands, and the CDF table."""

from functools import partial

import numpy as np

from samplebook.analyses.data.populations import Empirical
from samplebook.analyses.results import Floats
from samplebook.analyses.smoothing.bins import bulk, edges_of
from samplebook.analyses.studies.ecdf import Ecdf, dkw_half_width, normal_half_width
from samplebook.display import marks
from samplebook.display.canvas import INK, MID, PALE, Canvas, series
from samplebook.display.look import Look
from samplebook.display.tables import Table, numbers
from samplebook.display.templates import Parts

CODE = (Empirical.cdf, dkw_half_width, normal_half_width)
EVERY_VALUE_UP_TO = 20
MOST_CURVES = 6


def _points(r: Ecdf) -> Floats:
    return r.x if r.at_points or r.x.size <= EVERY_VALUE_UP_TO else edges_of(r.x, most=14)


def _table(r: Ecdf, look: Look) -> Table:
    x = _points(r)
    first = numbers(marks.variable(r.sample) if not r.curves else "x", x, figures=15)
    shares = partial(numbers, digits=3 if look.digits is None else look.digits)
    if r.curves:
        each = [curve.sample.empirical.cdf(x) for curve in r.curves]
        shown = (shares(c.name, cdf) for c, cdf in zip(r.curves[:MOST_CURVES], each, strict=False))
        return Table(first, *shown, shares("Average", np.mean(each, axis=0)))
    cdf = r.sample.empirical.cdf(x)
    bands: dict[str, Floats | float] = {
        "Normal": normal_half_width(cdf, r.effective_n, r.level),
        "DKW": r.dkw_half_width,
    }
    return Table(
        first,
        numbers("At or below", np.rint(cdf * r.n).astype(int)),
        shares("ECDF", cdf),
        *(
            shares(f"{name} {side}", np.clip(cdf + sign * half, 0, 1))
            for name, half in bands.items()
            for side, sign in (("low", -1), ("high", 1))
        ),
    )


def _figure(r: Ecdf, canvas: Canvas) -> None:
    [axes] = canvas.panels(height=2.2)
    samples = [curve.sample for curve in r.curves] or [r.sample]
    spans = np.array([bulk(sample.sorted)[[0, -1]] for sample in samples])
    limits = marks.limits_or(canvas.look, marks.padded(spans.min(), spans.max()))
    if r.curves:
        for index, sample in enumerate(samples):
            few = len(samples) <= MOST_CURVES
            style = series(index) | {"label": sample.name} if few else {"color": MID}
            marks.ecdf_line(axes, sample.sorted, limits, linewidth=1.1, **style)
        x = np.linspace(*limits, marks.RESOLUTION)
        average = np.mean([sample.empirical.cdf(x) for sample in samples], axis=0)
        axes.plot(x, average, drawstyle="steps-post", color=INK, linewidth=1.8, label="Average")
    else:
        x, cdf = marks.steps(r.sample.sorted, limits)
        marks.ecdf_line(axes, r.sample.sorted, limits, label="ECDF")
        for half, colour, name, layer in (
            (normal_half_width(cdf, r.effective_n, r.level), MID, "Pointwise normal band", 1),
            (r.dkw_half_width, PALE, "DKW band", 0),
        ):
            low, high = np.clip([cdf - half, cdf + half], 0, 1)
            axes.fill_between(
                x, low, high, step="post", color=colour, linewidth=0, label=name, zorder=layer
            )
        marks.crosses(axes, r.sample.sorted, limits, "Data")
    if r.sample.population:
        marks.true_cdf(axes, r.sample.population, limits)
    named = not r.curves or r.by
    axes.set(xlabel=marks.variable(r.sample) if named else "Value", ylabel="Share at or below")


def present(r: Ecdf, look: Look) -> Parts:
    middle = float(r.sample.empirical.quantile(0.5))
    return Parts(
        {"main": _table(r, look)},
        {"main": partial(_figure, r)},
        {
            "middle": middle,
            "share": float(r.sample.empirical.cdf(middle)),
            "every_value": r.x.size <= EVERY_VALUE_UP_TO and not r.at_points,
            "remote": marks.remote(r.sample.sorted, look),
        },
    )
