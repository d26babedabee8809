"""Searches a table for the differences and relations that are real and large enough to matter.

Every possible comparison is first given a size, cheaply, on the scale of a correlation. Tests
follow only for the largest, but each is corrected for the number of all that were possible.
Measurements are replaced by their normal scores between groups, and by their ranks in correlations,
so that no outlier or long tail decides a test.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from math import comb, sqrt
from typing import Literal, TypeAlias

import numpy as np
from scipy import special

from ..data import names
from ..data.categories import default_success, in_own_order, indicator
from ..data.columns import Column
from ..data.designs import Series, Subjects, centred, p_of_drift
from ..data.sample import GroupedSample
from ..data.serial import autocorrelation
from ..data.tables import WholeTable
from ..results import Floats, Ints
from ..statistics.definition import define
from .association import correlating
from .cautions import heavy_tail
from .coefficients import Model, Term
from .contingency import cramers_v, cross_table, expected_counts, independence
from .difference import Difference
from .least_squares import Fit
from .one_sample import Inference
from .recommendation import Estimator

Family: TypeAlias = Literal["difference", "shares", "correlation", "reversal", "trend"]
# The chance of any false finding is shared among all the comparisons, in proportion to these
# weights (Bonferroni's method). A comparison of treatments is what its table is for, and gets more.
FALSE_ALARMS = 0.04
WEIGHTS: dict[Family, float] = {
    "difference": 6,
    "trend": 2,
    "shares": 1.5,
    "correlation": 1,
    "reversal": 0.03,
}
TREATMENT_WEIGHT = 4
# Tests on a series are approximate, and most so at small p. This held in benchmarks/findings.py.
SERIES_MARGIN = 8
# A series may be a random walk if n(1 - r) is below this, for its residuals' autocorrelation r.
WALK_CUTOFF, WALK_CORRELATION = 40, 0.7
# The least that matters: a fifth of a standard deviation between groups, and for shares a gap of
# ten points or a fifth of the smaller share.
LEAST_GAP, LEAST_SHARE_GAP, LEAST_SHARE_RATIO, LEAST_CORRELATION = 0.2, 0.1, 1.2, 0.15
SAME_INFORMATION = 0.995
GROUPS_COMPARED, FEWEST_IN_A_GROUP = 12, 3
SPLITTERS = 8


@dataclass(frozen=True)
class Candidate:
    """A possible finding. `columns` start with the outcome, or the pair, and end with any groups.

    `labels` are the two groups that differ most, and `success` the label whose share is compared.
    `looks` is how many comparisons the choice of those stood for.
    """

    family: Family
    columns: tuple[str, ...]
    size: float
    labels: tuple[str, ...] = ()
    success: str | None = None
    looks: int = 1
    naive_p: float = field(default=0.0, compare=False)
    """The p-value if the rows were independent."""


def normal_scores(column: Column) -> Column:
    counts = column.distinct[1]
    scores = special.ndtri((np.cumsum(counts) - counts / 2) / counts.sum())
    scores = scores - scores @ counts / counts.sum()
    scores /= sqrt(scores**2 @ counts / counts.sum()) or 1
    return Column(np.append(scores, np.nan)[column.codes], column.name)


def _ranks(column: Column) -> Column:
    counts = column.distinct[1]
    middles = (np.cumsum(counts) - counts / 2) / counts.sum() - 0.5
    return Column(np.append(middles, np.nan)[column.codes], column.name)


def _is_cut_from(values: Floats, codes: Ints) -> bool:
    """Whether the groups are only ranges of the values, as "low" and "high" would be."""
    low, high = np.full(codes.max() + 1, np.inf), np.full(codes.max() + 1, -np.inf)
    np.minimum.at(low, codes, values)
    np.maximum.at(high, codes, values)
    gaps = np.sort(low[np.isfinite(low)])[1:] - np.sort(high[np.isfinite(low)])[:-1]
    return values.size >= 30 and bool(np.all((gaps > 0) & (gaps < np.ptp(values) / 20)))


def largest_groups(column: Column) -> Column:
    """The column in its own order, with all but its largest groups left out."""
    column = in_own_order(column)
    sizes = column.distinct[1]
    kept = np.argsort(-sizes, kind="stable")[:GROUPS_COMPARED]
    is_kept = np.isin(column.values, kept[sizes[kept] >= FEWEST_IN_A_GROUP])
    return in_own_order(replace(column, values=np.where(is_kept, column.values, np.nan)))


def _correlations(scores: Floats) -> tuple[Floats, Floats]:
    """Each pair's correlation on the rows that have both, and the number of those rows."""
    known = (~np.isnan(scores)).astype(np.float64)
    z = np.nan_to_num(scores)
    n, sums, squares = known.T @ known, z.T @ known, (z * z).T @ known
    with np.errstate(all="ignore"):
        spreads = squares - sums**2 / n
        found = (z.T @ z - sums * sums.T / n) / np.sqrt(spreads * spreads.T)
    return np.clip(np.where((spreads > 1e-9 * n) & (1e-9 * n < spreads.T), found, 0), -1, 1), n


def _p_of_correlation(r: float, freedom: float) -> float:
    return float(special.betainc(freedom / 2, 0.5, 1 - r * r)) if freedom >= 1 else 1.0


def _widest_pair(means: Floats, sizes: Floats) -> tuple[int, int, float]:
    """The higher and the lower of the two groups that are most surely apart, and their distance."""
    with np.errstate(all="ignore"):
        distances = np.nan_to_num(
            (means[:, None] - means) / np.sqrt(1 / sizes[:, None] + 1 / sizes)
        )
    distances[sizes < FEWEST_IN_A_GROUP] = distances[:, sizes < FEWEST_IN_A_GROUP] = 0
    high, low = np.unravel_index(distances.argmax(), distances.shape)
    return int(high), int(low), float(distances[high, low])


def _fisher_p(a: float, of_a: float, b: float, of_b: float) -> float:
    """Twice the hypergeometric chance that the first group has `a` or more of the successes."""
    k = np.arange(max(a + b - of_b, 0), min(of_a, a + b) + 1)
    log_ways = -special.betaln(k + 1, of_a - k + 1) - special.betaln(
        a + b - k + 1, of_b - a - b + k + 1
    )
    chances = special.softmax(log_ways)
    return float(min(2 * chances[k >= a].sum() - chances[k == a].sum(), 1))  # The mid-p value.


class Screen:
    def __init__(self, table: WholeTable) -> None:
        self.table, frame = table, table.frame
        self.measurements = {name: frame.column(name) for name in table.of_kind("measurement")}
        self.scores = {name: normal_scores(column) for name, column in self.measurements.items()}
        self.ranks = {name: _ranks(column) for name, column in self.measurements.items()}
        # A time with a few values, such as three years, names groups, unless it is the clock.
        few_times = [
            name
            for name in table.of_kind("time")
            if frame.glance(name).distinct[0].size <= GROUPS_COMPARED
            and not (self.clock and name in self.clock_sources)
        ]
        labelled = (
            name for name in frame.names if name in (*table.of_kind("category"), *few_times)
        )
        categories = (largest_groups(frame.labels(name)) for name in labelled)
        self.categories = {column.name: column for column in categories if len(column.levels) > 1}

    @cached_property
    def clock(self) -> Series | None:
        """The times of the rows, if they are a series or subjects who are followed over time."""
        design = self.table.design
        if isinstance(design, Series):
            return design if design.column else None
        clocks = self.table.frame.structure.clocks if isinstance(design, Subjects) else []
        timed = (c for c in clocks if all(self.table.kinds[name] == "time" for name in c.sources))
        return next((clock.series() for clock in timed), None)

    @cached_property
    def clock_sources(self) -> tuple[str, ...]:
        name = self.clock.column if self.clock else None
        clocks = self.table.frame.structure.clocks
        return next((clock.sources for clock in clocks if clock.times.name == name), (name or "",))

    @cached_property
    def _rank_table(self) -> Floats:
        columns = [column.values for column in self.ranks.values()]
        return np.column_stack(columns) if columns else np.empty((self.table.cases, 0))

    @cached_property
    def correlations(self) -> tuple[Floats, Floats]:
        return _correlations(self._rank_table)

    def pearson(self, columns: Sequence[Column]) -> Floats:
        """The correlations of these measurements themselves, and not of their scores."""
        scaled = [(c.values - c.present.mean()) / (c.present.std() or 1) for c in columns]
        return _correlations(np.column_stack(scaled))[0]

    @cached_property
    def copies(self) -> dict[str, str]:
        """The columns that say the same as an earlier one, and which one that is."""
        found: dict[str, str] = {}
        (r, n), measured = self.correlations, list(self.measurements)
        drifts = isinstance(self.table.design, Series)  # Any two steady trends have the same ranks.
        for i, j in zip(
            *np.nonzero(np.triu((np.abs(r) > SAME_INFORMATION) & (n >= 20), 1)), strict=True
        ):
            a, b = (self.measurements[measured[at]].values for at in (i, j))
            known = ~np.isnan(a + b)
            if not drifts and abs(np.corrcoef(a[known], b[known])[0, 1]) > 0.9999:
                found.setdefault(measured[j], measured[i])
        for (a_name, b_name), table in self._cross_tables.items():
            one_to_one = all(np.all(np.count_nonzero(table, axis=axis) == 1) for axis in (0, 1))
            if table.sum() >= 20 and len(table) > 1 and one_to_one:
                found.setdefault(b_name, a_name)
        return found

    @cached_property
    def _cross_tables(self) -> dict[tuple[str, str], Floats]:
        found = {}
        for a, b in combinations(self.categories.values(), 2):
            known = ~np.isnan(a.values + b.values)
            if known.any():
                found[a.name, b.name] = cross_table(
                    *(c.values[known].astype(np.intp) for c in (a, b))
                )
        return found

    @cached_property
    def possible(self) -> dict[Family, int]:
        """How many comparisons of each family the table allows."""
        measured, labelled = len(self.measurements), len(self.categories)
        return {
            "difference": measured * labelled,
            "shares": comb(labelled, 2),
            "correlation": comb(measured, 2),
            "reversal": comb(measured, 2) * min(labelled, SPLITTERS),
            "trend": 3 * measured if self.clock else 0,  # A slope, a cycle and a shift.
        }

    @cached_property
    def _total_weight(self) -> float:
        treatments = sum(map(names.names_treatment, self.categories))
        beside = WEIGHTS["difference"] * len(self.measurements) + WEIGHTS["shares"] * (
            len(self.categories) - 1
        )
        plain = sum(WEIGHTS[family] * count for family, count in self.possible.items())
        return plain + (TREATMENT_WEIGHT - 1) * treatments * beside

    def family_alpha(self, family: Family) -> float:
        margin = SERIES_MARGIN if isinstance(self.table.design, Series) else 1
        return FALSE_ALARMS * WEIGHTS[family] / self._total_weight / margin

    def alpha(self, candidate: Candidate) -> float:
        """The p-value that it must beat."""
        is_treatment = candidate.labels and names.names_treatment(candidate.columns[1])
        return (
            self.family_alpha(candidate.family)
            * (TREATMENT_WEIGHT if is_treatment else 1)
            / candidate.looks
        )

    def candidates(self) -> list[Candidate]:
        """Those that are large enough to matter, and that could pass their test."""
        found = [*self._differences(), *self._shares(), *self._pairs(), *self.trends()]
        # Pairing can make a difference between groups far surer than independent rows would.
        may_pair = not self.table.design.independent
        return [
            candidate
            for candidate in found
            if self.copies.keys().isdisjoint(candidate.columns)
            and (
                candidate.naive_p < self.alpha(candidate)
                or (may_pair and candidate.family == "difference")
            )
        ]

    def _differences(self) -> Iterator[Candidate]:
        for groups in self.categories.values():
            count = len(groups.levels)
            for outcome in self.scores.values():
                known = ~np.isnan(groups.values + outcome.values)
                codes, z = groups.values[known].astype(np.intp), outcome.values[known]
                if z.size <= count or not (total := float(z.var() * z.size)):
                    continue
                sizes = np.bincount(codes, minlength=count).astype(np.float64)
                means = np.bincount(codes, z, count) / np.maximum(sizes, 1)
                between = float(sizes @ (means - z.mean()) ** 2)
                high, low, distance = _widest_pair(means, sizes)
                if between > total / 3 and _is_cut_from(
                    self.measurements[outcome.name].values[known], codes
                ):
                    continue
                if distance and means[high] - means[low] >= LEAST_GAP:
                    error = sqrt(max(total - between, 1e-12) / (z.size - count))
                    yield Candidate(
                        "difference",
                        (outcome.name, groups.name),
                        sqrt(between / total),
                        (groups.levels[high], groups.levels[low]),
                        looks=comb(count, 2),
                        naive_p=float(2 * special.stdtr(z.size - count, -distance / error)),
                    )

    def _shares(self) -> Iterator[Candidate]:
        for (first, second), table in self._cross_tables.items():
            groups, outcome = self.categories[first], self.categories[second]
            if _is_likelier_outcome(groups, outcome):
                groups, outcome, table = outcome, groups, table.T
            if min(table.shape) < 2:
                continue
            if len(outcome.levels) == 2:
                success = outcome.levels.index(default_success(outcome.levels))
            else:
                expected = np.maximum(expected_counts(table), 1e-9)
                success = int(((table - expected) ** 2 / expected).sum(axis=0).argmax())
            sizes, hits = table.sum(axis=1), table[:, success]
            shares = hits / np.maximum(sizes, 1)
            high, low, distance = _widest_pair(shares, sizes)
            gap, smaller = shares[high] - shares[low], min(shares[low], 1 - shares[high])
            if distance and (gap >= LEAST_SHARE_GAP or gap >= (LEAST_SHARE_RATIO - 1) * smaller):
                yield Candidate(
                    "shares",
                    (outcome.name, groups.name),
                    cramers_v(table),
                    (groups.levels[high], groups.levels[low]),
                    outcome.levels[success],
                    looks=comb(len(groups.levels), 2)
                    * (1 if len(outcome.levels) == 2 else len(outcome.levels)),
                    naive_p=_fisher_p(hits[high], sizes[high], hits[low], sizes[low]),
                )

    @cached_property
    def splitters(self) -> list[Column]:
        """The categories within which relations are examined: those with the fewest groups."""
        columns = (column for name, column in self.categories.items() if name not in self.copies)
        return sorted(columns, key=lambda column: len(column.levels))[:SPLITTERS]

    def within(self, column: Column, groups: Column) -> Column:
        """The column less its group's mean."""
        known = ~np.isnan(column.values + groups.values)
        values = np.full(known.size, np.nan)
        values[known] = centred(column.values[known], groups.values[known].astype(np.intp))
        return replace(column, values=values)

    def _pairs(self) -> Iterator[Candidate]:
        (r, n), measured = self.correlations, list(self.measurements)
        large = list(zip(*np.nonzero(np.triu(np.abs(r) >= LEAST_CORRELATION, 1)), strict=True))
        overall = {(i, j): _p_of_correlation(r[i, j], n[i, j] - 2) for i, j in large}
        for (i, j), p in overall.items():
            yield Candidate("correlation", (measured[i], measured[j]), abs(r[i, j]), naive_p=p)
        for groups in self.splitters if large else ():
            parts = [self.within(column, groups).values for column in self.ranks.values()]
            inside, rows = _correlations(np.column_stack(parts))
            for (i, j), p in overall.items():
                if inside[i, j] * np.sign(r[i, j]) <= -LEAST_CORRELATION and p < self.family_alpha(
                    "correlation"
                ):
                    p_inside = _p_of_correlation(inside[i, j], rows[i, j] - len(groups.levels) - 1)
                    columns = (measured[i], measured[j], groups.name)
                    yield Candidate("reversal", columns, abs(inside[i, j]), naive_p=p_inside)

    def trends(self) -> Iterator[Candidate]:
        for name, column in self.scores.items() if self.clock else ():
            assert self.clock
            r, n = _correlations(
                np.column_stack([self.clock.times / (np.ptp(self.clock.times) or 1), column.values])
            )
            if abs(r[0, 1]) >= LEAST_CORRELATION:
                yield Candidate(
                    "trend", (name,), abs(r[0, 1]), naive_p=_p_of_correlation(r[0, 1], n[0, 1] - 2)
                )

    def outcome(self, candidate: Candidate) -> Column:
        """The measurement that it is about or, for shares, 1 for the success and 0 for the rest."""
        name = candidate.columns[0]
        if candidate.success is None:
            return self.measurements[name]
        return replace(indicator(self.table.frame.labels(name), candidate.success), levels=())

    def slope(self, column: Column, level: float) -> Estimator:
        """The change for each unit of time, with subjects as the units of chance."""
        assert self.clock
        sample = self.table.sample([column, Column(self.clock.times)])
        return Term(
            Model(Fit.of(sample.columns[1][:, None], sample.x), sample, "case", 0), 1, level
        )

    def has_trend(self, times: Floats, values: Floats) -> bool:
        """Whether the steps of a series, with any cycle taken out, surely rise or fall."""
        steps = Series.of(times, None, "").of_rows(slice(None))
        values = normal_scores(Column(values)).values if heavy_tail(values) else values
        if not (trend := steps.trend(values)):
            return False
        r = float(autocorrelation(values - trend.estimate * times, 1)[1])
        may_walk = r > WALK_CORRELATION and values.size * (1 - r) < WALK_CUTOFF
        return max(trend.p_value, p_of_drift(values) if may_walk else 0) < self.family_alpha(
            "trend"
        )

    def _rao_scott_p(self, candidate: Candidate) -> float:
        groups = self.categories[candidate.columns[1]]
        grouped = self.table.grouped(self.outcome(candidate), groups, candidate.labels)
        whole = grouped.whole
        test = independence(grouped.by.codes, whole.x.astype(np.intp), whole.design, whole.seed)
        return test.p_value if test else 1.0

    def is_real(self, candidate: Candidate) -> bool:
        """Whether it passes a test that allows for what the rows are, and for unequal spreads."""
        alpha, table = self.alpha(candidate), self.table
        level, first = 1 - max(alpha, 1e-14), candidate.columns[0]
        estimators: list[Estimator]
        if candidate.family in ("difference", "shares"):
            if candidate.family == "shares":  # For independent rows, its p-value was exact already.
                return table.design.independent or self._rao_scott_p(candidate) < alpha
            outcome = self.scores[first]
            grouped = table.grouped(outcome, self.categories[candidate.columns[1]])
            estimators = [_gap(grouped, candidate.labels, level)]
        elif candidate.family == "trend":
            if isinstance(table.design, Series):
                return True  # `has_trend` has tested it, once its cycles were known.
            estimators = [self.slope(self.scores[first], level)]
        else:
            pair = [self.ranks[name] for name in candidate.columns[:2]]
            estimators = [
                correlating(table.sample(pair), "pearson", 1 - self.family_alpha("correlation"))
            ]
            if candidate.family == "reversal":
                inside = [self.within(c, self.categories[candidate.columns[2]]) for c in pair]
                estimators.append(correlating(table.sample(inside), "pearson", level))
        return all(excludes_zero(estimator) or _is_perfect(estimator) for estimator in estimators)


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


def _is_likelier_outcome(earlier: Column, later: Column) -> bool:
    """Tables tend to end with their outcome. But names, or a plain yes or no, say more."""

    def marks(column: Column) -> tuple[bool, bool, bool]:
        name = column.name
        return not names.names_treatment(name), names.names_outcome(name), len(column.levels) == 2

    return marks(earlier) > marks(later)
