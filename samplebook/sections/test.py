"""The tests side by side, the categories' counts, and the null distribution with its tails."""

from functools import partial

from samplebook.analyses.data.columns import UNNAMED
from samplebook.analyses.inference.under_null import implied
from samplebook.analyses.studies.test import Significance
from samplebook.display import marks
from samplebook.display.canvas import Canvas
from samplebook.display.look import Look
from samplebook.display.names import capital, title_of
from samplebook.display.nulls import DISTANCES, null_distribution
from samplebook.display.numbers import number
from samplebook.display.tables import Table, numbers, words
from samplebook.display.templates import Parts

# Each method's name, and what its null distribution is of.
_METHODS = {
    "studentized": ("Bootstrap t", "t: the estimate less the null, ÷ its standard error"),
    "sign": ("Signs, counted exactly", "Number of values above the null"),
    "binomial": ("Successes, counted exactly", "Number of successes"),
    "permutation": ("Permutation", "Association between the shuffled columns"),
    "multinomial": ("Multinomial simulation", "Pearson’s chi-square"),
    "rao-scott": ("Rao–Scott", "Pearson’s chi-square"),
    "monte-carlo": ("Monte Carlo", ""),
    "interval": ("Implied by the interval", ""),
}
LEAST_EXPECTED = 5


def _classical_name(r: Significance) -> str:
    method = r.classical.method if r.classical else ""
    return DISTANCES.get(method) or title_of(method)


def _label(r: Significance) -> str:
    if r.definition:
        return marks.statistic_label(r.definition, r.sample)
    return f"{DISTANCES.get(r.statistic)} distance"


def _tests(r: Significance, look: Look) -> Table:
    rows: list[tuple[str, float, float | str, float, float]] = []
    if r.method and (found := r.distribution):
        observed = int(found.observed) if found.chances is not None else found.observed
        rows.append((_METHODS[r.method][0], observed, "", found.p_value, found.p_value_error))
    if c := r.classical:
        rows.append(
            (f"Classical: {_classical_name(r)}", c.statistic, c.freedom or "", c.p_value, 0)
        )
    names, values, freedoms, p_values, errors = zip(*rows, strict=True)
    return Table(
        words("Test", names),
        numbers("Statistic", values, digits=look.digits),
        numbers("Degrees of freedom", freedoms),
        numbers("p-value", p_values, errors, figures=2, digits=look.digits),
        bold=[0] if r.method else [],
        terms=[f"{name} test" for name in names],
    )


def _categories(r: Significance, look: Look) -> Table:
    places = 1 if look.digits is None else look.digits
    return Table(
        words(
            "Category" if r.sample.name == UNNAMED else r.sample.name, (row.label for row in r.rows)
        ),
        numbers("Count", (row.count for row in r.rows)),
        numbers("Expected", (row.expected for row in r.rows), digits=places),
        numbers("Share (%)", (100 * row.share for row in r.rows), digits=places),
        numbers("Null (%)", (100 * row.null for row in r.rows), digits=places),
        numbers("Residual", (row.residual for row in r.rows), digits=look.digits or 2),
    )


def _figure(r: Significance, canvas: Canvas) -> None:
    assert r.method
    assert r.distribution
    [axes], found = canvas.panels(height=1.8), r.distribution
    if r.method == "interval" and r.inference and isinstance(r.null, float):
        found = implied(r.inference, r.null, r.alternative)
    null_distribution(axes, found, canvas.look)
    label = _METHODS[r.method][1] or capital(_label(r))
    if r.method == "sign" and isinstance(r.null, float):
        label = label.replace("the null", number(r.null, in_full=12))
    axes.set(xlabel=label)


def present(r: Significance, look: Look) -> Parts:
    tables = {"main": _tests(r, look)} if r.method or r.classical else {}
    if r.rows:
        tables["categories"] = _categories(r, look)
    facts = {
        "classical": _classical_name(r),
        "distance": DISTANCES.get(r.statistic),
        "farthest": max(r.rows, key=lambda row: abs(row.residual), default=None),
        "sparse": any(row.expected < LEAST_EXPECTED for row in r.rows),
        "equal": len({row.null for row in r.rows}) == 1,
        "ties": int((r.sample.x == r.null).sum()) if r.method == "sign" else 0,
        "at_floor": bool(r.resamples and r.p_value and r.p_value * (r.resamples + 1) < 2.001),
    }
    return Parts(tables, {"main": partial(_figure, r)}, facts)
