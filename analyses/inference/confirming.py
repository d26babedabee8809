"""Tests a table's candidate findings, allowing for what its rows are and for the search."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from ..data.columns import Column
from ..data.designs import Series, centred, p_of_drift
from ..data.sample import GroupedSample
from ..data.serial import autocorrelation
from ..results import Floats
from ..statistics.definition import define
from .association import correlating
from .cautions import heavy_tail
from .coefficients import Model, Term
from .contingency import independence
from .difference import Difference
from .least_squares import Fit
from .one_sample import Inference
from .pairwise import centred_ranks, normal_scores
from .recommendation import Estimator
from .screening import Candidate, Screen

# A series may be a random walk if n(1 - r) is below this, for its residuals' autocorrelation r.
WALK_CUTOFF, WALK_CORRELATION = 40, 0.7
# One step of a long series may be mostly noise, so changes are taken over this share of its length.
SHARE_IN_A_CHANGE = 1 / 500


def within(column: Column, groups: Column) -> Column:
    """The column less its group's mean."""
    known = ~np.isnan(column.values + groups.values)
    values = np.full(known.size, np.nan)
    values[known] = centred(column.values[known], groups.values[known].astype(np.intp))
    return replace(column, values=values)


def slope(screen: Screen, column: Column, level: float) -> Estimator:
    """The change for each unit of time, with subjects as the units of chance."""
    assert screen.clock
    sample = screen.table.sample([column, Column(screen.clock.times)])
    return Term(Model(Fit.of(sample.columns[1][:, None], sample.x), sample, "case", 0), 1, level)


def has_trend(screen: Screen, times: Floats, values: Floats) -> bool:
    """Whether the steps of a series, with any cycle taken out, surely rise or fall."""
    steps = Series.of(times, None, "").of_rows(slice(None))
    values = normal_scores(Column(values)).column().values if heavy_tail(values) else values
    if not (trend := steps.trend(values)):
        return False
    r = float(autocorrelation(values - trend.estimate * times, 1)[1])
    may_walk = r > WALK_CORRELATION and values.size * (1 - r) < WALK_CUTOFF
    return max(trend.p_value, p_of_drift(values) if may_walk else 0) < screen.family_alpha("trend")


def _rao_scott_p(screen: Screen, candidate: Candidate) -> float:
    groups = screen.categories[candidate.columns[1]]
    grouped = screen.table.grouped(screen.outcome(candidate), groups, candidate.labels)
    whole = grouped.whole
    test = independence(grouped.by.codes, whole.x.astype(np.intp), whole.design, whole.seed)
    return test.p_value if test else 1.0


def is_real(screen: Screen, candidate: Candidate) -> bool:
    """Whether it passes a test that allows for what the rows are, and for unequal spreads."""
    alpha, table = screen.alpha(candidate), screen.table
    level, first = 1 - max(alpha, 1e-14), candidate.columns[0]
    estimators: list[Estimator]
    if candidate.family in ("difference", "shares"):
        if candidate.family == "shares":  # For independent rows, its p-value was exact already.
            return table.design.independent or _rao_scott_p(screen, candidate) < alpha
        outcome = normal_scores(screen.measurements[first]).column()
        grouped = table.grouped(outcome, screen.categories[candidate.columns[1]])
        estimators = [_gap(grouped, candidate.labels, level)]
    elif candidate.family == "trend":
        if isinstance(table.design, Series):
            return True  # `has_trend` has tested it, once its cycles were known.
        estimators = [slope(screen, normal_scores(screen.measurements[first]).column(), level)]
    else:
        pair = [screen.ranks(name).column() for name in candidate.columns[:2]]
        estimators = [
            correlating(table.sample(pair), "pearson", 1 - screen.family_alpha("correlation"))
        ]
        if candidate.family == "correlation" and {"trend", "wandering"} & estimators[0].codes:
            return change_together(screen, candidate.columns, estimators[0].estimate)
        if candidate.family == "reversal":
            inside = [within(c, screen.categories[candidate.columns[2]]) for c in pair]
            estimators.append(correlating(table.sample(inside), "pearson", level))
    return all(excludes_zero(estimator) or _is_perfect(estimator) for estimator in estimators)


def change_together(screen: Screen, names: Sequence[str], overall: float) -> bool:
    """Whether two series' changes surely have a correlation with the sign of their `overall` one.

    Unrelated series that drift are often correlated, but their changes are not.
    """
    sample = screen.table.sample([screen.measurements[name] for name in names])
    design, lag = sample.design, ceil(sample.n * SHARE_IN_A_CHANGE)
    if not isinstance(design, Series) or design.units != sample.n:  # Rows share their steps.
        return False
    changes = (Column(x[lag:] - x[:-lag]) for x in sample.columns)
    steps = replace(
        sample,
        columns=tuple(centred_ranks(each).column().values for each in changes),
        design=design.of_rows(slice(lag, None)).simplified(),
    )
    found = correlating(steps, "pearson", 1 - screen.family_alpha("correlation"))
    return excludes_zero(found) and found.estimate * overall > 0


def excludes_zero(estimator: Estimator) -> bool:
    return estimator.recommended.bounded and not estimator.recommended.holds(0)


def _is_perfect(estimator: Estimator) -> bool:
    """Independent rows whose ranks agree exactly leave no error to make an interval from."""
    is_correlation = isinstance(estimator, Inference) and estimator.sample.design.independent
    return is_correlation and abs(estimator.estimate) > 1 - 1e-9


def _gap(grouped: GroupedSample, labels: Sequence[str], level: float) -> Difference:
    mean, rows = define("mean", grouped.whole), [grouped.rows[label] for label in labels]
    a, b = (Inference(grouped.whole.of_rows(each), mean, level, quick=True) for each in rows)
    return Difference(a, b, grouped.whole, rows, level)
