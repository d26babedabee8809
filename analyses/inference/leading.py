"""Chooses the few findings that lead an overview, and gives each its size and its interval."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from ..data import names
from ..data.columns import Column
from ..data.designs import Series
from ..data.sample import Sample
from ..data.tables import WholeTable
from ..results import Interval, defined
from ..statistics.definition import define
from . import confirming
from .association import Method, correlating, correlation_of
from .candidates import candidates
from .confirming import excludes_zero
from .groups import Groups
from .pairwise import gap_within
from .screening import Candidate, Screen
from .stratified import StratifiedDifference

Kind: TypeAlias = Literal["difference", "association", "reversal", "trend", "quality"]
MOST_TESTS = 200
MOST_ALSO = 3
# A finding's rank is its size, times these: for each earlier finding on one of its columns, if it
# is about a treatment or an outcome, and if another category accounts for it.
REPEAT, TREATMENT, OUTCOME, ACCOUNTED_FOR = 0.85, 3.0, 1.5, 0.4
# Groups lead a correlation of the same size, since they often account for it.
BETWEEN_GROUPS = 1.2
# A reversal is surprising whatever its size, so it ranks as a correlation of about this does.
REVERSAL_RANK = 0.65
# Of several columns that differ nearly as much, the last in the table leads, as the likely outcome.
NEARLY_AS_LARGE = 0.8
# A category accounts for a difference if less than this share of it is left within its groups.
LEFT_WITHIN = 1 / 3
METHODS_DISAGREE = 0.15
# Columns share one finding if each pair of them has at least this share of its correlation.
CLUSTERED = 0.45
MOST_ROWS_KEPT = 500_000


@dataclass(frozen=True)
class Within:
    """A difference or a correlation within the groups of another `column`."""

    column: str
    estimate: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Evidence:
    """What a finding's figure is drawn from. That of a long table is made again, and not kept."""

    make: Callable[[], Any]
    kept: Any = None

    def __call__(self) -> Any:
        return self.kept or self.make()


@dataclass(frozen=True, kw_only=True)
class Finding:
    """`measure` says what the `estimate` is. For a difference, it is the first of the two `labels`
    less the second, whose own figures are `values`. `also` has like findings that it stands for.
    A slope is `per` a unit of time, a shift comes `after` a step, and a cycle has a `period`.
    If a series `drifts`, its correlation has no interval, and was tested on the changes.
    """

    kind: Kind
    columns: tuple[str, ...]
    measure: str
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    labels: tuple[str, ...] = ()
    values: tuple[float, ...] = ()
    success: str | None = None
    units: str = ""
    per: str | None = None
    after: str | None = None
    period: float | None = None
    within: Within | None = None
    drifts: bool = False
    also: tuple["Finding", ...] = ()
    evidence: Any = field(default=None, repr=False, compare=False, metadata={"internal": True})

    @property
    def interval(self) -> Interval:
        return Interval(self.measure, self.low, self.high)


class Leading:
    def __init__(self, screen: Screen, level: float, trending: Collection[str]) -> None:
        """Only the `trending` columns may have a trend: in the others, a line is a poor account."""
        self._trending = trending
        self.screen, self.table, self.level = screen, screen.table, level
        self._is_short = self.table.cases <= MOST_ROWS_KEPT
        self._tested: dict[Candidate, Finding | None] = {}

    def findings(self, most: int) -> list[Finding]:
        """The real findings, most important first, and spread over the table's columns."""
        ranks = {
            candidate: _rank(candidate)
            for candidate in candidates(self.screen)
            if candidate.family != "trend" or candidate.columns[0] in self._trending
        }
        chosen: list[Finding] = []
        lowered: set[Candidate] = set()
        while ranks and len(chosen) < most and len(self._tested) < MOST_TESTS:
            best = max(ranks, key=lambda candidate: ranks[candidate])
            finding = self._finding(best)
            if finding is None:
                del ranks[best]
            elif finding.within and finding.kind != "reversal" and best not in lowered:
                ranks[best] *= ACCOUNTED_FOR
                lowered.add(best)
            else:
                if reversal := self._reversal_of(best, ranks):
                    best = reversal
                gather = (
                    self._with_its_cluster if best.family == "correlation" else self._with_its_like
                )
                chosen.append(gather(best, ranks))
                own = set(chosen[-1].columns[:2])
                for other in ranks:
                    ranks[other] *= REPEAT ** len(own.intersection(other.columns[:2]))
        return chosen

    def _reversal_of(self, candidate: Candidate, ranks: dict[Candidate, float]) -> Candidate | None:
        """A correlation that reverses within groups must not be told alone. Nor need each reversal
        by the same groups, so this gives the one whose columns have had least said of them."""
        turned = [
            c for c in ranks if c.family == "reversal" and c.columns[:2] == candidate.columns[:2]
        ]
        real = next((c for c in turned if self._finding(c)), None)
        if candidate.family != "correlation" or real is None:
            return None
        alike = sorted((c for c in ranks if _are_alike(c, real)), key=lambda c: -ranks[c])
        return next(c for c in alike if self._finding(c))

    def _with_its_like(self, best: Candidate, ranks: dict[Candidate, float]) -> Finding:
        """The finding, with a few of those that differ from it only in their measurement."""
        alike = sorted(
            (c for c in ranks if c != best and _are_alike(c, best)), key=lambda c: -c.size
        )
        real = [best]
        for candidate in alike[: 2 * MOST_ALSO]:
            found = self._finding(candidate) if len(real) <= MOST_ALSO else None
            if found and (found.kind == "reversal" or not found.within):
                real.append(candidate)
        if best.family == "difference":
            order = list(self.screen.measurements)
            large = [c for c in real if c.size >= NEARLY_AS_LARGE * best.size]
            lead = max(
                large, key=lambda c: (names.names_outcome(c.columns[0]), order.index(c.columns[0]))
            )
            real = [lead, *(c for c in real if c != lead)]
        told = {c.columns[:2] for c in (best, *alike)} if best.family == "reversal" else set()
        for candidate in [c for c in ranks if c == best or c in alike or c.columns[:2] in told]:
            del ranks[candidate]
        first, *others = filter(None, map(self._finding, real))
        return replace(first, also=tuple(others))

    def _with_its_cluster(self, best: Candidate, ranks: dict[Candidate, float]) -> Finding:
        """A correlation, with the other columns that are well correlated with all those before."""
        reversed_pairs = {c.columns[:2] for c in ranks if c.family == "reversal"}
        links = {
            frozenset(c.columns): c
            for c in ranks
            if c.family == "correlation"
            and c.columns not in reversed_pairs
            and c.size >= CLUSTERED * best.size
        }
        members, also = list(best.columns), []
        for name in self.screen.measurements:
            ties = [links.get(frozenset((name, member))) for member in members]
            if all(ties) and (
                found := self._finding(max(filter(None, ties), key=lambda c: c.size))
            ):
                also.append(
                    replace(found, columns=tuple(sorted(found.columns, key=lambda c: c != name)))
                )
                members.append(name)
        for candidate in [
            c for c in ranks if c.family == "correlation" and {*c.columns} <= {*members}
        ]:
            del ranks[candidate]
        lead = self._finding(best)
        assert lead
        return replace(lead, also=tuple(also))

    def _finding(self, candidate: Candidate) -> Finding | None:
        if candidate not in self._tested:
            describe = {
                "difference": self._difference,
                "shares": self._difference,
                "trend": self._trend,
                "correlation": self._correlation,
                "reversal": self._correlation,
            }
            is_real = confirming.is_real(self.screen, candidate)
            self._tested[candidate] = describe[candidate.family](candidate) if is_real else None
        return self._tested[candidate]

    def _difference(self, candidate: Candidate) -> Finding | None:
        """Of means or, if those have no interval that excludes 0, of medians."""
        outcome, groups = (
            self.screen.outcome(candidate),
            self.screen.categories[candidate.columns[1]],
        )
        for measure in ["proportion"] if candidate.success else ["mean", "median"]:
            compare = partial(_compared, self.screen, candidate, measure, self.level)
            compared = compare()
            high, low = (compared.names.index(label) for label in candidate.labels)
            # The pair is taken in the groups' own order, as `compare` takes it, and then turned.
            difference, sign = (
                compared.difference(min(high, low), max(high, low)),
                1 if high < low else -1,
            )
            found = difference.recommended
            if not (excludes_zero(difference) and sign * difference.estimate > 0):
                continue
            ends = sorted(sign * (end or 0) for end in (found.low, found.high))
            gap = sign * difference.estimate
            within = (
                self._accounted_for(outcome, groups, candidate.labels, gap)
                if measure != "median"
                else None
            )
            reverses = bool(within and within.high is not None and within.high < 0)
            return Finding(
                kind="reversal"
                if reverses
                else "association"
                if candidate.success
                else "difference",
                columns=(*candidate.columns, within.column)
                if within and reverses
                else candidate.columns,
                measure=measure,
                estimate=gap,
                low=ends[0],
                high=ends[1],
                labels=candidate.labels,
                values=(compared.each[high].estimate, compared.each[low].estimate),
                success=candidate.success,
                units=outcome.units or names.units_in(outcome.name),
                within=within,
                evidence=Evidence(compare, compared if self._is_short else None),
            )
        return None

    def _accounted_for(
        self, outcome: Column, groups: Column, labels: tuple[str, ...], gap: float
    ) -> Within | None:
        """The category within which least of the gap is left, if that is surely little."""
        if names.names_treatment(groups.name):  # Other columns may be its effects.
            return None
        sides = np.full(len(groups.levels), np.nan)
        sides[[groups.code(label) for label in labels]] = 1, 0
        in_first = Column(groups.recoded(sides))
        found = []
        for strata in self.screen.splitters:
            if strata.name in (outcome.name, groups.name) or names.names_outcome(strata.name):
                continue
            if not gap_within(outcome, in_first, strata) < LEFT_WITHIN * gap:
                continue
            sample = self.table.sample([outcome, in_first, strata])
            inside = StratifiedDifference(
                sample.only(0), sample.columns[1], sample.columns[2].astype(np.intp), self.level
            )
            if (interval := inside.recommended).bounded and (interval.high or 0) < gap / 2:
                found.append(Within(strata.name, inside.estimate, interval.low, interval.high))
        return min(found, key=lambda within: within.estimate, default=None)

    def _correlation(self, candidate: Candidate) -> Finding | None:
        """Pearson's, unless outliers or a bend make it a poor summary, or leave it no interval."""
        pair = [self.screen.measurements[name] for name in candidate.columns[:2]]
        sample, own = self.table.sample(pair), candidate.columns[:2]
        pearson, spearman = (correlating(sample, m, self.level) for m in ("pearson", "spearman"))
        gap = (defined(pearson.estimate) or 0) - (defined(spearman.estimate) or 0)
        is_apt = abs(gap) < METHODS_DISAGREE and (
            excludes_zero(pearson) or not spearman.recommended.bounded
        )
        method: Method = "pearson" if is_apt else "spearman"
        chosen, within, groups = pearson if is_apt else spearman, None, None
        estimate, found = defined(chosen.estimate), chosen.recommended
        if found.holds(0):
            return None
        if candidate.family == "reversal":
            groups = self.screen.categories[candidate.columns[2]]
            centred = self.table.sample([confirming.within(column, groups) for column in pair])
            inside = correlation_of(centred, own, method, self.level)
            if not (inside.estimate or 0) * (estimate or 0) < 0:
                return None
            within = Within(groups.name, inside.estimate or 0, inside.low, inside.high)
        return Finding(
            kind="reversal" if within else "association",
            columns=candidate.columns,
            measure=method,
            estimate=estimate,
            low=found.low,
            high=found.high,
            within=within,
            drifts=not found.bounded
            and confirming.change_together(self.screen, own, estimate or 0),
            evidence=Evidence(partial(_scattered, self.table, pair, groups)),
        )

    def _trend(self, candidate: Candidate) -> Finding | None:
        column, clock = self.screen.measurements[candidate.columns[0]], self.screen.clock
        assert clock
        sample = self.table.sample([column])
        if isinstance(sample.design, Series):
            if (trend := sample.design.trend(sample.x, self.level)) is None:
                return None
            slope, found = trend.estimate, Interval("block", trend.low, trend.high)
        else:
            term = confirming.slope(self.screen, column, self.level)
            slope, found = term.estimate, term.recommended
        if found.holds(0):
            return None
        return Finding(
            kind="trend",
            columns=(column.name, *self.screen.clock_sources),
            measure="slope",
            estimate=slope,
            low=found.low,
            high=found.high,
            units=column.units or names.units_in(column.name),
            per=clock.unit,
        )


def _compared(screen: Screen, candidate: Candidate, measure: str, level: float) -> Groups:
    groups = screen.categories[candidate.columns[1]]
    grouped = screen.table.grouped(screen.outcome(candidate), groups)
    return Groups(grouped, define(measure, grouped.whole), level)


def _scattered(
    table: WholeTable, pair: list[Column], groups: Column | None
) -> tuple[Sample, tuple[str, ...]]:
    return (table.sample([*pair, groups]), groups.levels) if groups else (table.sample(pair), ())


def _rank(candidate: Candidate) -> float:
    if candidate.family == "reversal":
        return REVERSAL_RANK + candidate.size / 10
    rank = candidate.size * (OUTCOME if any(map(names.names_outcome, candidate.columns)) else 1)
    if candidate.labels and names.names_treatment(candidate.columns[1]):
        return 1 + rank * TREATMENT
    if candidate.family == "difference":
        return rank * BETWEEN_GROUPS
    return 1 + rank if candidate.family == "trend" and candidate.size > 0.5 else rank


def _are_alike(one: Candidate, other: Candidate) -> bool:
    """Whether two findings can share a sentence: they are about the same groups, or both trends."""
    if one.family != other.family or one.family in ("correlation", "shares"):
        return False
    return one.family == "trend" or one.columns[-1] == other.columns[-1]
