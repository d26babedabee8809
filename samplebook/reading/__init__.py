"""Finds the table in a data file, and the numbers in its columns.

A format's module turns bytes into rows of cells, `layout` finds the header among them, `body`
leaves out what is not data, and `numbers` converts a column when it is asked for.
"""

from samplebook.reading.kinds import NotNumeric
from samplebook.reading.note import Note
from samplebook.reading.numbers import Numbers
from samplebook.reading.options import OPTIONS
from samplebook.reading.source import read
from samplebook.reading.table import Labels, Table

__all__ = [
    "OPTIONS",
    "Labels",
    "NotNumeric",
    "Note",
    "Numbers",
    "Table",
    "read",
]
