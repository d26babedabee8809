"""Finds the table in a data file, and the numbers in its columns."""

from samplebook.reading.exporting import export, to_csv
from samplebook.reading.note import OPTIONS, Note
from samplebook.reading.table import Column, Labels, NotNumeric, Table, read

__all__ = [
    "OPTIONS",
    "Column",
    "Labels",
    "NotNumeric",
    "Note",
    "Table",
    "export",
    "read",
    "to_csv",
]
