"""The coefficients and their intervals, the fit with its band, and the residuals."""

import re
from functools import partial

import numpy as np

from samplebook.analyses.inference.intervals import tails
from samplebook.analyses.studies.regression import Coefficient, Regression
from samplebook.display import estimates, marks
from samplebook.display.canvas import DASHED, GREY, PALE, WARM, Canvas
from samplebook.display.look import Look
from samplebook.display.panel import Panel
from samplebook.display.tables import Table, numbers, simulated, words
from samplebook.display.templates import Parts

RECOMMENDS = True


def _formulas(r: Regression) -> dict[str, Coefficient]:
    """Under the names that are printed, which are never those of the other rows."""
    found = {}
    for name, estimate in r.formulas.items():
        printed = name.replace("`", "").replace("*", "×")
        printed = re.sub(r"(?<!\w)-", "−", printed)
        found[f"{printed} (formula)" if printed in r.coefficients else printed] = estimate
    return found


def _table(r: Regression, look: Look) -> Table:
    named = r.coefficients | _formulas(r)
    terms = list(named.values())
    rows = [*terms, r.r_squared]
    column = partial(numbers, digits=look.digits)
    return Table(
        words("Term", [*named, "R²"]),
        estimates.estimate_column(rows, look),
        simulated(rows, "Bias", "bias", digits=look.digits),
        column("Bootstrap se", (row.se for row in rows), (row.se_error for row in rows)),
        column("Ideal se", [*(term.ideal_se for term in terms), ""]),
        column("Classical se", [*(term.classical_se for term in terms), ""]),
    )


def _figure(r: Regression, canvas: Canvas) -> None:
    left, right = canvas.panels(2)
    y, fitted = r.sample.x, r.sample.x - r.fit.residuals
    if len(r.sample.columns) == 2 and not r.baselines:
        x = r.sample.columns[1]
        grid = np.linspace(x.min(), x.max(), 60)
        design = np.vander(grid, r.degree + 1, increasing=True)
        lines = design @ np.array([c.replicates.values[:5_000] for c in r.coefficients.values()])
        if (lines := lines[:, np.isfinite(lines).all(axis=0)]).size:
            band = np.quantile(lines, tails(r.level), axis=1)
            left.fill_between(grid, *band, color=PALE, label="Pointwise percentile band")
        marks.dots(left, x, y)
        left.plot(grid, design @ r.fit.coefficients, color=WARM, label="Least-squares fit")
        left.set(xlabel=marks.variable(r.sample, 1))
    else:
        marks.dots(left, fitted, y)
        ends = [fitted.min(), fitted.max()]
        left.plot(ends, ends, color=WARM, label="A perfect fit")
        left.set(xlabel="Fitted value")
    left.set(ylabel=marks.variable(r.sample))
    _against_fitted(right, r)


def _against_fitted(axes: Panel, r: Regression) -> None:
    axes.level_line(0, color=GREY, linewidth=0.7)
    marks.dots(axes, r.sample.x - r.fit.residuals, r.fit.residuals)
    axes.set(xlabel="Fitted value", ylabel="Residual")


def _residuals(r: Regression, canvas: Canvas) -> None:
    [axes] = canvas.panels()
    _against_fitted(axes, r)


def _qq(r: Regression, canvas: Canvas) -> None:
    [axes] = canvas.panels()
    z, residuals = r.normal_plot()
    axes.plot(z[[0, -1]], z[[0, -1]], color=WARM, linewidth=1, linestyle=DASHED)
    marks.dots(axes, z, residuals)
    axes.set(xlabel="Normal quantile", ylabel="Standardised residual")


def _categories(r: Regression) -> dict[str, tuple[str, str]]:
    """For each coefficient of a category, the category's name and the label."""
    return {
        term: (name, term[len(name) + 1 : -1])
        for name in r.baselines
        for term in r.coefficients
        if term.startswith(f"{name}[")
    }


def present(r: Regression, look: Look) -> Parts:
    named = {**r.coefficients, **_formulas(r), "R²": r.r_squared}
    return Parts(
        {"main": _table(r, look), "intervals": estimates.interval_table(named, look)},
        {"main": partial(_figure, r), "residuals": partial(_residuals, r), "qq": partial(_qq, r)},
        {
            "gaps": estimates.gaps(named),
            "distrusted": estimates.distrusted(named),
            "formulas": _formulas(r),
            "slopes": list(r.coefficients.items())[1:],
            "categories": _categories(r),
        },
    )
