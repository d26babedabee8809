"""Finds the rows that sum up a table: its totals, subtotals, means and the like."""

import re
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
import polars as pl

from samplebook.reading.cells import is_number, kind
from samplebook.reading.grid import LINE, Row, rows_of
from samplebook.reading.layout import Layout
from samplebook.reading.numbers import loose_numbers

ENDS = 100
_SUMS = "totals?|totale|totaal|totalt|gesamt|insgesamt|summe|итого|всего|合计|总计|合計|합계"
_TOTAL = rf"(?i)^\s*(grand |sub[- ]?)?({_SUMS})\s*:?\s*$"
_SUMMARY = re.compile(
    rf"((grand |sub[- ]?)?({_SUMS})\b.*|.* total|sum|suma|somme|soma|all|overall|mean|average|avg"
    r"|median|mode|min(imum)?|max(imum)?|range|count|n|s\.?[de]\.?|sem|st(andar)?d?[. ]*(dev\w*)?"
    r"|var(iance)?|mittelwert|durchschnitt|moyenne|media|média|promedio|平均)\.? ?[:=]?",
    re.IGNORECASE,
)
_WHOLE = re.compile(rf"(?i)(all|{_SUMS})\b.*|overall|.* total")
# Words that make a longer label, such as "Class average", a summary if its number is one.
_MENTION = (
    rf"(?i)\b({_SUMS}|sum|mean|average|avg|median|minimum|maximum|highest|lowest|variance"
    r"|std|stdev|deviation)\b"
)


def _label(row: Row) -> tuple[int, str]:
    """A row's first words, and their position."""
    return next(((i, cell) for i, cell in enumerate(row.cells) if kind(cell) == "text"), (0, ""))


def recurs(frame: pl.DataFrame, row: Row, layout: Layout) -> bool:
    """Whether a row's label is a category that other rows have too."""
    index, label = _label(row)
    cells = frame[str(index)]
    return index not in layout.valued and cells.dtype == pl.String and (cells == label).sum() > 1


def totals(frame: pl.DataFrame, layout: Layout) -> pl.Expr | None:
    """Rows named Total anywhere, and other summaries at the foot of the table."""
    if not layout.valued:
        return None
    tail = rows_of(frame.tail(ENDS))
    start = None
    for above, row in reversed([*pairwise(tail)]):
        label = _label(row)[1]
        bare = not label and not row.cell(0) and row.line > above.last_line + 1
        if not (bare or _SUMMARY.fullmatch(label) or re.search(_MENTION, label)):
            break
        # "Max" is a name and "Average" a grade; as summaries they come in company.
        if recurs(frame, row, layout) and not bare:
            break
        if _summarises(frame, row, layout):
            start = row.line
    if start:
        return pl.col(LINE) >= start
    ends = [_label(row) for row in rows_of(frame.head(ENDS)) + tail]
    named = [str(i) for i, label in ends if re.match(_TOTAL, label)]
    named = [key for key in named if 2 * frame[key].null_count() < frame.height]
    if named and 2 * len(named) <= len(ends):
        return pl.any_horizontal(pl.col(sorted(set(named))).str.contains(_TOTAL))
    if lines := _subtotals(frame, {i for i, label in ends if _WHOLE.fullmatch(label)}, layout):
        return pl.col(LINE).is_in(lines)
    for row in (*rows_of(frame.head(1)), tail[-1]):
        if _WHOLE.fullmatch(_label(row)[1]) and _is_sum(frame, row, layout):
            return pl.col(LINE) == row.line
    if frame.height > 8 and _adds_up(frame, tail, layout):
        return pl.col(LINE) == tail[-1].line
    return None


def _subtotals(frame: pl.DataFrame, columns: set[int], layout: Layout) -> list[int]:
    """The lines of rows such as "North Total", if each is the sum of the run of rows above it."""
    for column, valued in product(sorted(columns), layout.valued):
        named = frame[str(column)].cast(pl.String).str.contains(rf"(?i)\b(sub)?({_SUMS})\b")
        at = np.flatnonzero(named.fill_null(False).to_numpy())
        values = np.nan_to_num(loose_numbers(frame[str(valued)]), posinf=0, neginf=0)
        with np.errstate(all="ignore"):
            runs = np.diff(np.cumsum(values)[at], prepend=0) - values[at]
            if at.size and values[at].any() and np.allclose(runs, values[at], 1e-9, 0):
                return frame[LINE].gather(at).to_list()
    return []


def _is_sum(frame: pl.DataFrame, row: Row, layout: Layout) -> bool:
    """Whether one of a row's numbers is the sum of the rest of its column."""
    with np.errstate(all="ignore"):
        return any(
            value and np.isclose(np.nansum(loose_numbers(frame[str(i)])), 2 * value, 1e-9, 0)
            for i in layout.valued
            for value in loose_numbers(pl.Series([row.cell(i)]))
        )


def _summarises(frame: pl.DataFrame, row: Row, layout: Layout) -> bool:
    """Whether a row with a summary's label is one: "Max" may be a pupil, "N" a direction."""
    index, label = _label(row)
    if label and (index in layout.valued or re.match(_TOTAL, label) or label[-1] in ":="):
        return True
    if label.lower() in ("mean", "average", "avg", "median", "sum", "overall", "variance"):
        return frame.height > 6 or _matches_statistic(frame, row, layout)
    return _matches_statistic(frame, row, layout)


def _matches_statistic(frame: pl.DataFrame, row: Row, layout: Layout) -> bool:
    """Whether a row's first number is a statistic of the data above it, as far as it is printed."""
    index = next((i for i in layout.valued if is_number(row.cell(i))), None)
    if index is None:
        return False
    label = frame[str(_label(row)[0])].cast(pl.String).str.strip_chars()
    summaries = label.str.contains(f"(?i)^({_SUMMARY.pattern})$|{_MENTION}").fill_null(False)
    summaries |= frame[LINE] >= row.line
    values = loose_numbers(frame.filter(~summaries)[str(index)])
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return False
    with np.errstate(all="ignore"):
        sd = values.std(ddof=1)
        statistics = [values.sum(), values.mean(), np.median(values), values.min(), values.max()]
        statistics += [len(values), sd, sd**2, sd / len(values) ** 0.5, np.ptp(values)]
        decimals = re.search(r"[.,](\d+)$", row.cell(index))
        step = 10.0 ** -len(decimals[1]) if decimals else 0
        value = loose_numbers(pl.Series([row.cell(index)]))
        return bool(np.isclose(statistics, value, rtol=1e-9, atol=step / 2).any())


def _adds_up(frame: pl.DataFrame, tail: Sequence[Row], layout: Layout) -> bool:
    """Whether the last row has no label, and each of its numbers is the sum of its column."""
    last = tail[-1]
    columns = [str(i) for i, cell in enumerate(last.cells) if cell]
    if not columns or not all(map(is_number, last.filled)):
        return False
    for key in columns:
        recent = loose_numbers(frame[key].tail(ENDS))
        if (np.abs(recent[:-1]) > recent[-1] / 2).any():
            return False
        values = loose_numbers(frame[key])
        with np.errstate(all="ignore"):
            if not np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-9, atol=0):
                return False
        # A few counts add up by chance.
        if (values[:-1] > 0).sum() < 8:
            return False
    return True
