"""Finds the rows that sum up a table. A label only suggests one: the arithmetic must agree."""

import re
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from samplebook.reading.cells import is_number, kind
from samplebook.reading.grid import LINE, Row, rows_of
from samplebook.reading.kinds import loose_numbers

END_ROWS = 100  # Totals and notes are looked for in this many rows at each end.
_MOST_COLUMNS = 10  # Checking more than these would only add matches by chance.
_FEWEST_TERMS = 8  # Fewer counts often add up to the next one by chance.
TOTAL = r"(sub-?)?tota+l[set]?|(ins)?gesamt|summ?[ae]?|somme|soma|итого|всего|合计|总计|合計|합계"
_TOTAL_LABEL = rf"(?i)(\b|_)({TOTAL}|overall)\b|^\W*all\b"
_STATISTICS: dict[str, Callable[[Any], Any]] = {
    rf"{TOTAL}|all|overall": np.sum,
    "mean|average|avg|all|overall|mittelwert|durchschnitt|moyenne|m[eé]dia|promedio|平均": np.mean,
    "median": np.median,
    r"s\.?d|std|st\.? ?dev\w*|deviation": lambda x: [x.std(ddof=1), x.std()],
    "var(iance)?": lambda x: [x.var(ddof=1), x.var()],
    r"s\.?e|sem|standard error": lambda x: x.std(ddof=1) / np.sqrt(len(x)),
    "min(imum)?|lowest": np.min,
    "max(imum)?|highest": np.max,
    "range": np.ptp,
    "count|n": len,
    "mode": lambda x: x,
}
# One such row alone proves nothing: a pupil named Max may well share the top mark.
_WEAK_LABEL = re.compile(r"(?i)min|max|n|mode|range")


def label_of(row: Row) -> str:
    return next((cell for cell in row.cells if kind(cell) == "text"), "")


def summary_lines(frame: pl.DataFrame, value_columns: list[int]) -> list[int]:
    """The lines of the totals, subtotals, means and the like."""
    with np.errstate(all="ignore"):
        totals = _labelled_totals(frame, value_columns)
        rest = frame.filter(~pl.col(LINE).is_in(totals)) if totals else frame
        return totals + _statistics_at_foot(rest, value_columns)


def _filled(rows: list[Row], value_columns: list[int]) -> list[int]:
    return [i for i in value_columns if any(is_number(r.cell(i)) for r in rows)][:_MOST_COLUMNS]


def _last_digit(cell: str) -> float:
    """What the last printed digit is worth: 0.01 for 11.25."""
    decimals = re.search(r"[.,](\d+)\D*$", cell)
    return 10.0 ** -len(decimals[1]) if decimals else 1.0


def _labelled_totals(frame: pl.DataFrame, value_columns: list[int]) -> list[int]:
    """Rows labelled as totals that are the sum of the table, or of their part of it."""
    ends = rows_of(frame.head(END_ROWS)) + rows_of(frame.tail(END_ROWS))
    is_total = re.compile(_TOTAL_LABEL).search
    found = [(row, str(i)) for row in ends for i, cell in enumerate(row.cells) if is_total(cell)]
    if not found or not value_columns:
        return []
    labels = []
    for key in sorted({key for _, key in found}):
        texts = frame[key].unique()
        named = pl.col(key).is_in(texts.filter(texts.str.contains(_TOTAL_LABEL)).implode())
        labels.append(pl.when(named).then(key))
    # `terms` will hold the most values that each row has been found to be the sum of.
    table = frame.with_columns(label=pl.coalesce(labels), terms=0)
    named, value = pl.col("label").is_not_null(), pl.col("value")
    # A total may cover all rows, those above or below it, or those that share a cell with it.
    runs = [named.cum_sum() - named, named.cum_sum()]
    parts = [None, *runs, *map(pl.col, frame.columns[1:4])]
    for part, i in product(parts, _filled([row for row, _ in found], value_columns)):
        total, count = value.filter(~named).sum(), value.filter(~named).count()
        if part is not None:
            total, count = total.over(part), count.over(part)
        # Rounding errors grow as the root of the number of terms. Allow twice their sd.
        digit = min(_last_digit(row.cell(i)) for row in ends)
        rounding = pl.min_horizontal(0.6 * digit * count.sqrt(), 0.01 * value.abs())
        evidence = pl.when(value != 0).then(count).otherwise(1)  # A sum of 0 shows little.
        terms = pl.when((total - value).abs() <= rounding + 1e-9).then(evidence)
        table = table.with_columns(value=pl.Series(loose_numbers(frame[str(i)]), nan_to_null=True))
        table = table.with_columns(terms=pl.max_horizontal("terms", terms))
        if (table.filter(named)["terms"] > 1).all():
            break
    # If some rows with a label are no sums, then it is a category, such as a total hip operation.
    rows = table.filter(named).filter(pl.col("terms").min().over("label") > 0)
    return rows[LINE].to_list() if (rows["terms"] > 1).any() else []


def _statistics_at_foot(frame: pl.DataFrame, value_columns: list[int]) -> list[int]:
    """The last rows, from the first of them that is the statistic which its label names."""
    tail = rows_of(frame.tail(END_ROWS))
    labels = [label_of(row) for row in tail]
    start = len(tail)
    for index in range(len(tail) - 1, 1, -1):
        row, label, count = tail[index], labels[index], len(tail) - index
        named = [f for name, f in _STATISTICS.items() if re.search(rf"(?i)\b({name})\b", label)]
        apart = row.is_apart_from(tail[index - 1])
        if apart and not label and not row.cell(0):
            named = [np.sum, np.mean]
        # A label that other rows have too is a category.
        if not named or (label and labels.count(label) > 1):
            break
        for i in _filled([row], value_columns):
            values = loose_numbers(frame[str(i)])
            data = values[:-count][~np.isnan(values[:-count])]
            results = [statistic(data) for statistic in named if len(data) > 1]
            tolerance = _last_digit(row.cell(i)) / 2
            if any(np.isclose(each, values[-count], 1e-9, tolerance).any() for each in results):
                alone = count == 1 and not apart and _WEAK_LABEL.fullmatch(label)
                start = start if alone else index
    if start == len(tail) > _FEWEST_TERMS and _is_sum_of_many(frame, tail[-1], value_columns):
        start -= 1
    return [row.line for row in tail[start:]]


def _is_sum_of_many(frame: pl.DataFrame, last: Row, value_columns: list[int]) -> bool:
    """Whether each number in the last row, whatever its label, is the sum of many above it."""
    columns = [frame[str(i)] for i in _filled([last], value_columns)]
    for cells in columns:
        # A first look at the last rows spares a large file the work.
        *recent, value = loose_numbers(cells.tail(END_ROWS))
        if (np.abs(recent) > value / 2).any():
            return False
        terms = loose_numbers(cells)[:-1]
        if (terms > 0).sum() < _FEWEST_TERMS or not np.isclose(np.nansum(terms), value, 1e-9, 0):
            return False
    return bool(columns)
