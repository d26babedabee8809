"""The correlation of every pair of columns, overall and within groups."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, Unpack

import numpy as np
from msgspec import Meta

from ..data.categories import in_own_order
from ..data.designs import Design
from ..data.grouping import require_few
from ..data.inputs import Data
from ..data.sample import Sample
from ..data.sample_options import RowOptions
from ..data.tables import whole_table
from ..errors import InputError
from ..inference.association import Correlation, Method, correlation_of
from ..options import NUMBERS, By, Level, listed
from ..results import Result, internal

MAX_COLUMNS = 40


@dataclass(frozen=True)
class Group:
    name: str
    n: int
    rows: tuple[Correlation, ...]


@dataclass(frozen=True)
class Correlations(Result):
    """`rows` has a row for each pair of `columns`. With `by`, each of the `groups` has its own."""

    columns: tuple[str, ...]
    method: str
    rows: tuple[Correlation, ...]
    by: str | None
    groups: tuple[Group, ...]
    level: float
    design: Design
    sample: Sample = internal()


def correlations(
    data: Data = None,
    *,
    column: Annotated[
        Any,
        Meta(
            description="A list of 2 to 40 columns. Unless set, every measurement.", extra=NUMBERS
        ),
    ] = None,
    method: Annotated[
        Method, Meta(description="pearson, or spearman for the correlation of the ranks.")
    ] = "pearson",
    by: By = None,
    level: Level = 0.95,
    **options: Unpack[RowOptions],
) -> Correlations:
    """The correlation of every pair of columns, with its interval; with by, within groups too.

    Use it to see which measurements move together. Spearman's method suits curved relations, and
    columns with outliers.

    >>> table = {"a": [3, 1, 4, 1, 5, 9, 2, 6], "b": [2, 1, 5, 2, 4, 8, 3, 7]}
    >>> round(samplebook.correlations(table).rows[0].estimate, 3)
    0.933
    """
    table = whole_table(data, options, by)
    frame, design = table.frame, table.design
    grouping = None if table.by is None else in_own_order(table.by)
    names = (
        listed(column)
        if column is not None
        else [n for n in table.of_kind("measurement") if not grouping or n != grouping.name]
    )
    if column is None and len(names) < 2 == len(frame.names):
        names = list(frame.names)
    if not 2 <= len(names) <= MAX_COLUMNS:
        raise InputError(
            f"correlations takes 2 to {MAX_COLUMNS} columns of numbers, but has {len(names):,}. "
            "Choose them with column: [A, B]."
        )
    columns = [frame.column(name) for name in names]
    for each in columns:
        if each.levels:
            raise InputError(f"{each.name} holds text. Choose columns of numbers, or use counts.")

    def pairs(chosen: np.ndarray) -> tuple[Correlation, ...]:
        found = []
        for a, b in combinations(columns, 2):
            rows = np.flatnonzero(chosen & ~np.isnan(a.values + b.values))
            if not rows.size:
                nothing = Sample((a.values[:0], b.values[:0]))
                found.append(
                    Correlation(
                        a.name, b.name, 0, None, None, None, "no row has both values", nothing
                    )
                )
                continue
            found.append(
                correlation_of(table.sample([a, b], rows), (a.name, b.name), method, level)
            )
        return tuple(found)

    groups = []
    if grouping:
        require_few(grouping.name, len(grouping.levels))
        for code, name in enumerate(grouping.levels):
            members = grouping.values == code
            groups.append(Group(name, int(members.sum()), pairs(members)))
    return Correlations(
        columns=tuple(each.name for each in columns),
        method=method,
        rows=pairs(np.ones(table.cases, dtype=bool)),
        by=grouping.name if grouping else None,
        groups=tuple(groups),
        level=level,
        design=design,
        sample=table.sample(columns, np.arange(table.cases)),
    )
