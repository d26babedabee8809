"""A table against an earlier one: which columns moved, by how much, and which came or went."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, Unpack, cast

import numpy as np
from msgspec import Meta

from ..data.categories import default_success, in_own_order
from ..data.columns import Column
from ..data.designs import Design
from ..data.frames import frame_of
from ..data.inputs import Data, frame_for, is_name
from ..data.kinds import PRIVATE, Kind
from ..data.sample_options import RowOptions
from ..data.tables import WholeTable, whole_table
from ..errors import InputError, unknown
from ..inference.movement import Move, Side, design_effect, of_measurements, of_shares
from ..inference.timeline import extent
from ..options import Level
from ..results import Floats, Result, internal

# This marks an option that gives a second table: a file's path or, in Python, the table itself.
DATA_FILE = {"file": True}
# Only this many of a column's commonest labels are compared. Any other has under 1% of the rows.
MOST_LABELS = 100
POINTS_KEPT = 500
# A column has stopped or begun varying if chance would hold it to one value this rarely.
CONSTANT_CHANCE = 1e-4


@dataclass(frozen=True)
class Tally:
    """A column in one table. `first` and `last` are the range of a time."""

    kind: Kind
    distinct: int
    missing: int
    first: str | None
    last: str | None


@dataclass(frozen=True)
class ColumnChange:
    """`status` is kept, added or removed; retyped, if it went between numbers, dates and text; or
    fixed, freed or replaced, if it stopped varying, began to, or has another single value. A
    column is `changed` if it is not simply kept, or if any of its `moves` is. A label that came or
    went is a change only if its share is. A private column has no move but that of its missing
    values.
    """

    name: str
    changed: bool
    status: Literal["kept", "added", "removed", "retyped", "fixed", "freed", "replaced"]
    before: Tally | None
    after: Tally | None
    moves: tuple[Move, ...]
    new_labels: tuple[str, ...]
    lost_labels: tuple[str, ...]
    units: str = internal()
    quantiles: tuple[Floats, ...] = internal()
    """Evenly spaced values of a measurement, in order, before and after."""

    @property
    def size(self) -> float:
        return max((move.size for move in self.moves if move.changed), default=0.0)


@dataclass(frozen=True)
class Change(Result):
    """`columns` has this table's in order, and then those that only the earlier one has. With
    confidence `level`, the intervals of all the `comparisons` hold together.
    """

    changed: bool
    rows: int
    earlier_rows: int
    columns: tuple[ColumnChange, ...]
    comparisons: int
    level: float
    design: Design
    earlier_design: Design
    sentences: tuple[str, ...] = internal()

    @property
    def notices(self) -> tuple[str, ...]:
        return self.sentences


@dataclass(frozen=True)
class _Plan:
    """What to compare of a column. The level is not known until every plan has been counted."""

    count: int
    moves: Callable[[float], list[Move]]
    new_labels: tuple[str, ...] = ()
    lost_labels: tuple[str, ...] = ()


Tables = tuple[WholeTable, WholeTable]


def _tables(data: Data, against: Data, options: RowOptions) -> Tables:
    """The earlier table and this one. `kinds` may name a column that only one of them has."""
    if isinstance(against, str):
        raise InputError("In Python, against takes the earlier table itself, such as a data frame.")
    for option in ("cluster", "time", "weights"):
        if (given := options.get(option)) is not None and not is_name(given):
            raise InputError(f"{option} applies to both tables, so it takes a column's name.")
    own: dict[str, Any] = {"values": options["values"]} if "values" in options else {}
    frames = frame_of(against), frame_for(data, own)
    rest = {name: value for name, value in options.items() if name not in own}
    known = [{*frame.names, *options.get("derive", ())} for frame in frames]
    kinds = options.get("kinds") or {}

    def table(at: int) -> WholeTable:
        mine = {
            name: kind
            for name, kind in kinds.items()
            if name in known[at] or name not in known[1 - at]
        }
        return whole_table(frames[at], cast(RowOptions, rest | {"kinds": mine}))

    now = table(1)
    try:
        earlier = table(0)
    except InputError as error:
        raise InputError(f"In the earlier table (against): {error}") from None
    if not earlier.kinds.keys() & now.kinds.keys():
        hint = unknown("column", next(iter(now.kinds)), earlier.kinds)
        raise InputError(f"The two tables have no column in common. In the earlier one: {hint}")
    return earlier, now


def _labels(table: WholeTable, name: str) -> Column:
    """Numbers are spelt one way, so that 1.0 in one file is 1 in the other."""
    column = in_own_order(table.frame.labels(name))
    try:
        levels = tuple(f"{float(level):.15g}" for level in column.levels)
    except ValueError:
        return column
    return Column(
        column.values, name, levels=levels if len({*levels}) == len(levels) else column.levels
    )


def _read(table: WholeTable, name: str, kind: Kind | None) -> Column:
    if kind == "category":
        return _labels(table, name)
    return table.frame.column(name) if kind == "measurement" else table.frame.glance(name)


def _tally(table: WholeTable, column: Column, kind: Kind | None) -> Tally:
    first, last = extent(column) if kind == "time" else (None, None)
    missing = column.values.size - column.present.size
    return Tally(table.kinds[column.name], column.distinct[0].size, missing, first, last)


def _sides(tables: Tables, values: list[Floats]) -> tuple[Side, Side]:
    return Side.of(values[0], tables[0].design), Side.of(values[1], tables[1].design)


def _of_labels(tables: Tables, columns: list[Column]) -> _Plan:
    old, new = (dict(zip(c.levels, c.distinct[1] / c.present.size, strict=True)) for c in columns)
    labels = list(dict.fromkeys([*new, *old]))
    commonest = sorted(labels, key=lambda label: -max(old.get(label, 0), new.get(label, 0)))
    compared = [label for label in labels if label in commonest[:MOST_LABELS]]
    if len(labels) == 2:  # One share says it all.
        compared = [default_success(tuple(labels))]
    coded = _sides(tables, [column.values for column in columns])

    def move(label: str, level: float) -> Move:
        before, after = (
            Side(
                np.asarray(
                    side.values == (c.levels.index(label) if label in c.levels else -1), np.float64
                ),
                side.design,
            )
            for side, c in zip(coded, columns, strict=True)
        )
        return of_shares((before, after), "share", label, level)

    return _Plan(
        len(compared),
        lambda level: [move(label, level) for label in compared],
        tuple(label for label in new if label not in old),
        tuple(label for label in old if label not in new),
    )


def _plans(tables: Tables, columns: list[Column], kind: Kind | None) -> list[_Plan]:
    plans = []
    if all(column.present.size for column in columns):
        if kind == "category":
            plans.append(_of_labels(tables, columns))
        elif kind == "measurement":
            sides = _sides(tables, [column.values for column in columns])
            plans.append(_Plan(2, partial(of_measurements, sides)))
    if any(column.present.size < column.values.size for column in columns):
        gaps = _sides(tables, [np.isnan(column.values).astype(np.float64) for column in columns])
        plans.append(_Plan(1, lambda level: [of_shares(gaps, "missing", None, level)]))
    return plans


def _shared_kind(tables: Tables, name: str) -> Kind | None:
    """How both tables' columns are compared, or None if only their counts may be."""
    kinds = {table.kinds.get(name) for table in tables}
    if None in kinds or kinds & {*PRIVATE, "weight"}:
        return None
    if len(kinds) == 1:
        return kinds.pop()
    if len({_form(table.frame.glance(name)) for table in tables}) > 1:
        return None
    # Whole numbers may pass for codes in one table, and for measurements in the other.
    return "time" if "time" in kinds else "measurement"


def _form(column: Column) -> str:
    return "text" if column.levels else "dates" if column.is_date else "numbers"


def _only_value(column: Column) -> str | float:
    value = float(column.present[0])
    return column.levels[int(value)] if column.levels else value


def _status(tables: Tables, name: str, kind: Kind | None) -> Any:
    """What became of a column that both tables have."""
    columns = [table.frame.glance(name) for table in tables]
    if kind or not all(column.present.size for column in columns):
        return "kept"
    if _form(columns[0]) != _form(columns[1]):
        return "retyped"
    is_constant = [column.distinct[0].size == 1 for column in columns]
    if columns[0].is_date or not any(is_constant) or "time" in (t.kinds[name] for t in tables):
        return "kept"
    if all(is_constant):
        differs = _only_value(columns[0]) != _only_value(columns[1])
        return "replaced" if differs and min(c.present.size for c in columns) > 2 else "kept"
    at = is_constant.index(False)
    values, counts = columns[at].distinct
    varying = Side.of(columns[at].values, tables[at].design)
    commonest = Side(
        np.asarray(varying.values == values[counts.argmax()], np.float64), varying.design
    )
    rows = columns[1 - at].present.size / design_effect((commonest, commonest), 0.95)
    if float(commonest.values.mean()) ** (rows - 1) > CONSTANT_CHANCE:
        return "kept"
    return "freed" if at else "fixed"


def _quantiles(column: Column) -> Floats:
    ordered = np.sort(column.present)
    return ordered[
        np.linspace(0, ordered.size - 1, min(ordered.size, POINTS_KEPT)).round().astype(np.intp)
    ]


def _sentences(table: WholeTable, columns: list[Column]) -> list[str]:
    notices = (notice for column in columns for notice in column.notices)
    return list(dict.fromkeys([*table.frame.scope, *table.frame.notices, *notices]))


def change(
    data: Data = None,
    *,
    against: Annotated[
        Any,
        Meta(
            description="The earlier table: a file, which is read as data is, or in Python a data "
            "frame.",
            extra=DATA_FILE,
        ),
    ],
    level: Level = 0.95,
    **options: Unpack[RowOptions],
) -> Change:
    """Which columns differ from an earlier table, in centre, spread, shares or missing values.

    Use it for this month's export against last month's, or for a new wave of a survey. A change is
    reported only if it survives the number of comparisons, and is large enough to matter.

    >>> old = {"mass": [3.1, 3.4, 2.9, 3.3, 3.0, 3.6], "tag": list("abcdef")}
    >>> new = {"mass": [4.2, 4.4, 4.0, 4.7, 4.1, 4.3], "tag": list("ghijkl")}
    >>> [(column.name, column.changed) for column in samplebook.change(new, against=old).columns]
    [('mass', True), ('tag', False)]
    """
    earlier, now = tables = _tables(data, against, options)
    kinds = {name: _shared_kind(tables, name) for name in (*now.kinds, *earlier.kinds)}
    read = [{name: _read(t, name, kinds[name]) for name in t.kinds} for t in tables]
    plans = {
        name: _plans(tables, [each[name] for each in read], kinds[name])
        for name in now.kinds
        if name in earlier.kinds
    }
    comparisons = sum(plan.count for own in plans.values() for plan in own)
    each_level = 1 - (1 - level) / max(comparisons, 1)  # Bonferroni's correction.

    def compared(name: str) -> ColumnChange:
        kind, own = kinds[name], plans.get(name, [])
        before, after = (
            _tally(table, each[name], kind) if name in each else None
            for table, each in zip(tables, read, strict=True)
        )
        status = (
            _status(tables, name, kind) if before and after else "added" if after else "removed"
        )
        moves = tuple(move for plan in own for move in plan.moves(each_level))
        is_measured = any(move.aspect == "centre" for move in moves)
        return ColumnChange(
            name=name,
            changed=status != "kept" or any(move.changed for move in moves),
            status=cast(Any, status),
            before=before,
            after=after,
            moves=moves,
            new_labels=own[0].new_labels if own else (),
            lost_labels=own[0].lost_labels if own else (),
            units=read[1][name].units if is_measured else "",
            quantiles=tuple(_quantiles(each[name]) for each in read) if is_measured else (),
        )

    columns = tuple(map(compared, kinds))
    old, new = (_sentences(t, [*each.values()]) for t, each in zip(tables, read, strict=True))
    return Change(
        changed=any(column.changed for column in columns),
        rows=now.cases,
        earlier_rows=earlier.cases,
        columns=columns,
        comparisons=comparisons,
        level=level,
        design=now.design,
        earlier_design=earlier.design,
        sentences=(*new, *(f"In the earlier table: {text[:1].lower()}{text[1:]}" for text in old)),
    )
