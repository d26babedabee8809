"""Chooses the columns of a data file that get a report."""

from collections.abc import Mapping, Sequence
from typing import Any

from samplebook import reading
from samplebook.analyses.errors import InputError


def read_columns(
    source: str, asked: Sequence[str], params: Mapping[str, Any], others: Sequence[str] = ()
) -> tuple[reading.Table, list[str]]:
    """The table, and the columns that were asked for or else all that hold measurements."""
    options = {key: value for key, value in params.items() if key in reading.OPTIONS}
    table = reading.read(source, wanted=[*asked, *others] if asked else (), **options)
    if len(asked) == 1:
        return table, [table.numbers(asked[0]).name]
    if not (columns := list(dict.fromkeys(asked)) or table.default_columns()):
        raise InputError(
            f"{table.file} has no column of numbers. Check that it is the right file, "
            "and write any times such as 12:30 as numbers of one unit."
        )
    return table, columns
