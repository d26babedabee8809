"""The formulas of `where` and `derive`. They are parsed, and never run as Python."""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..results import Floats
from ..simulation import formulas
from .columns import Column
from .dates import SECONDS_A_DAY, parse_dates, to_seconds
from .frames import Frame

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_EXAMPLE = (
    'species == "Gentoo" and year >= 2008, or mass / 1000. Put backticks round a name with spaces'
)
_TOKEN = re.compile(
    r"""`([^`]+)`|"([^"]*)"|'([^']*)'|“([^”]*)”|([^\W\d]\w*)|(?<![<>=!])(=)(?!=)|([\d.]+(?:[eE][-+]?\d+)?)"""
)
_WORDS = {"and", "or", "not", "in", "sqrt", "log", "exp", "abs", "missing"}


class Expression:
    """A formula on a frame's columns. A condition is 1 where it holds, 0 where not, or NaN."""

    def __init__(self, text: str, frame: Frame) -> None:
        self._text, self._frame = text, frame
        # Names and quoted labels are set aside, so that they may hold anything, even a keyword.
        self._names: list[str] = []
        self._labels: list[str] = []
        try:
            self._tree = formulas.parse(_TOKEN.sub(self._set_aside, text))
        except InputError as error:
            raise self._bad() if "is not a formula" in str(error) else error from None

    def _set_aside(self, token: re.Match[str]) -> str:
        if token[6]:
            return "=="
        is_word = token[5] and token[5].lower() in _WORDS and token[5] not in self._frame.names
        if token[7] or is_word:
            return token[0].lower()
        if name := token[1] or token[5]:
            self._names.append(name)
            return f" name{len(self._names) - 1} "
        self._labels.append(token[2] or token[3] or token[4] or "")
        return f" label{len(self._labels) - 1} "

    def _bad(self) -> InputError:
        return InputError(f"'{self._text}' is not a formula. Write it like {_EXAMPLE}.")

    @property
    def is_condition(self) -> bool:
        return _is_condition(self._tree)

    def values(self) -> Floats:
        """NaN where a value that it needs is missing, or the result is undefined."""
        if not self._names:
            raise InputError(f"'{self._text}' names no column. Write it like {_EXAMPLE}.")
        with np.errstate(all="ignore"):
            found = np.asarray(self._number(self._tree), dtype=np.float64)
        return np.where(np.isfinite(found), found, np.nan)

    def rows(self) -> NDArray[np.intp]:
        """The rows for which the condition is known to hold."""
        if not self.is_condition:
            raise InputError(
                f"where needs a condition, such as year >= 2008, and not '{self._text}'."
            )
        return np.flatnonzero(self.values() == 1)

    def _set_aside_as(self, kind: str, node: ast.expr) -> str | None:
        if isinstance(node, ast.Name) and node.id.startswith(kind):
            return (self._names if kind == "name" else self._labels)[int(node.id[len(kind) :])]
        return None

    def _column(self, node: ast.expr) -> Column | None:
        if (name := self._set_aside_as("name", node)) is None:
            return None
        glance = self._frame.glance(name)
        return self._frame.times(name) if glance.is_date else self._frame.column(name)

    def _number(self, node: ast.expr) -> Any:
        return formulas.evaluate(node, self._leaf)

    def _leaf(self, node: ast.expr) -> Any:
        if column := self._column(node):
            if column.levels and not column.is_date:
                raise InputError(
                    f"{column.name} holds labels, which take no arithmetic. Compare it with one, "
                    f'as in {column.name} == "LABEL".'
                )
            return column.values
        match node:
            case ast.BoolOp(op, parts):
                return _connected([self._number(part) for part in parts], isinstance(op, ast.Or))
            case ast.UnaryOp(ast.Not(), inner):
                return 1 - np.abs(np.sign(self._number(inner)))
            case ast.Call(ast.Name("missing"), [inner], []) if column := self._column(inner):
                return np.isnan(column.values).astype(np.float64)
            case ast.Compare(first, ops, rest):
                steps = zip([first, *rest], ops, rest, strict=False)
                return _connected([self._compared(*step) for step in steps], any_of=False)
        raise self._bad()

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        if (
            isinstance(op, ast.In | ast.NotIn)
            and isinstance(right, ast.List | ast.Tuple)
            and right.elts
        ):
            found = _connected([self._compared(left, ast.Eq(), item) for item in right.elts], True)
            return found if isinstance(op, ast.In) else 1 - found
        if type(op) not in _COMPARISONS:
            raise self._bad()
        a, b = self._operands(left, right, ordered=not isinstance(op, ast.Eq | ast.NotEq))
        return np.where(np.isnan(a + 0 * b), np.nan, _COMPARISONS[type(op)](a, b))

    def _operands(self, left: ast.expr, right: ast.expr, *, ordered: bool) -> tuple[Any, Any]:
        """Both sides as numbers. A label or a date takes its meaning from the column beside it."""
        if self._set_aside_as("name", left) is None and self._set_aside_as("name", right):
            return self._operands(right, left, ordered=ordered)[::-1]
        column, label = self._column(left), self._set_aside_as("label", right)
        if column and column.is_date and label is not None:
            seconds = to_seconds(column.values)
            if ":" not in label:  # A date with no time stands for its whole day.
                seconds = seconds - seconds % SECONDS_A_DAY
            return seconds, _date(label, column)
        if not column or not (column.levels or label is not None):
            return self._number(left), self._number(right)
        if ordered:
            raise InputError(f"Labels have no order, so compare {column.name} with ==, != or in.")
        if (name := self._set_aside_as("name", right)) and name in self._frame.names:
            other = self._frame.labels(name)
            codes = np.array(
                [
                    *(column.levels.index(v) if v in column.levels else -1 for v in other.levels),
                    np.nan,
                ]
            )
            return column.values, codes[np.nan_to_num(other.values, nan=-1).astype(np.intp)]
        labels = self._frame.labels(column.name)
        text = label if label is not None else name or f"{formulas.number(right):.15g}"
        return labels.values, np.float64(labels.code(text))


def _is_condition(node: ast.expr) -> bool:
    match node:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()) | ast.Call(ast.Name("missing")):
            return True
    return False


def _connected(conditions: list[Any], any_of: bool) -> Any:
    """And or or, with SQL's logic: a missing value matters only if it could change the answer."""
    deciding = reduce(
        operator.or_, ((c != 0) & ~np.isnan(c) if any_of else c == 0 for c in conditions)
    )
    unknown = reduce(operator.or_, map(np.isnan, conditions))
    return np.where(deciding, float(any_of), np.where(unknown, np.nan, float(not any_of)))


def _date(text: str, column: Column) -> Any:
    import polars as pl  # Slow to import, and few formulas hold a date.

    found = parse_dates(pl.Series([text]))
    if found is None or found.swappable:
        raise InputError(f'{column.name} holds dates, so compare it with one such as "2030-01-31".')
    return to_seconds(found.years)[0]
