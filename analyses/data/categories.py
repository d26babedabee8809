"""Columns of categories: choosing some of the labels, and counting one of them as a success."""

import re
from dataclasses import replace

import numpy as np

from .columns import Column

_AFFIRMATIVE = re.compile(
    r"y|yes|t|true|1|success|pass(ed)?|positive|present|correct|admitted|accepted|approved|"
    r"heads?|w[io]n|hit|agree|ja|oui|s[ií]"
)
_NEGATION = re.compile(r"(no[tn]?[ -]|non|un|in|dis|did not )(.+)")


def label_of(value: str | float | bool) -> str:
    """An option's value as a label, whatever type YAML gave it."""
    return value if isinstance(value, str) else f"{value:.15g}"


def default_success(levels: tuple[str, ...]) -> str:
    """The label that means yes or, failing that, the last in the alphabet, as in R.

    The order of the rows plays no part.
    """
    plain = {level.strip().casefold(): level for level in sorted(levels)}
    negated = {match[2] for match in map(_NEGATION.fullmatch, plain) if match}
    affirmative = (key for key in sorted(plain) if _AFFIRMATIVE.fullmatch(key) or key in negated)
    return plain[next(affirmative, max(plain))]


def restricted(column: Column, groups: list[str]) -> Column:
    """Only the named categories, in the order named. Other rows get the code -1."""
    column = column.categories()
    kept = [column.code(group) for group in groups]
    values = np.where(np.isnan(column.values), np.nan, -1.0)
    for new, old in enumerate(kept):
        values[column.values == old] = new
    return replace(column, values=values, levels=tuple(column.levels[code] for code in kept))


def indicator(column: Column, success: str) -> Column:
    """1 where the column has this label, and 0 elsewhere.

    A success that never occurs is taken for a typing mistake, unless it is a whole number among
    numbers, or the column has only one label.
    """
    may_be_absent = len(column.levels) == 1 or (
        not column.levels and success.lstrip("-").isdecimal()
    )
    column = column.categories()
    code = -1 if may_be_absent and not column.has(success) else column.code(success)
    values = np.where(np.isnan(column.values), np.nan, column.values == code)
    label = success if code < 0 else column.levels[code]
    return replace(column, values=values, levels=(label,), units="")
