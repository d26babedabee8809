"""What the workbook library does not tell: a sheet's extent, and its hidden rows.

The library fills the whole rectangle up to the farthest cell, so the extent is checked first.
"""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from samplebook.analyses.errors import InputError
from samplebook.reading import limits

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})[^<>]*(?<!/)>"""
)
_HIDDEN_ROW = re.compile(rb"""row(?=\s[^<>]*hidden=["'][1t])[^<>]*?\sr=["'](\d{1,9})["']""")


@dataclass
class Outline:
    hidden: list[int] = field(default_factory=list)  # Row numbers, from 1.
    # The corners of merged cells, as (row, column) from 0. None where the library finds them.
    merged: list[tuple[tuple[int, int], tuple[int, int]]] | None = None


def outlines(data: bytes) -> dict[str, Outline]:
    """The outline of each sheet, by its name."""
    found: dict[str, Outline] = defaultdict(Outline)
    if not data.startswith(b"PK"):
        import xlrd

        try:
            book = xlrd.open_workbook(
                file_contents=data, formatting_info=True, logfile=io.StringIO()
            )
        except Exception:  # xlrd is stricter than the library that reads the cells.
            return found
        for sheet in book.sheets():
            found[sheet.name].hidden = [i + 1 for i, row in sheet.rowinfo_map.items() if row.hidden]
        return found
    archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(part.file_size for part in archive.infolist())
    limits.check(size, limits.WORKBOOK_BYTES, "bytes unpacked")
    parts = {name.lower(): name for name in archive.namelist()}
    if "content.xml" in parts:
        return _OdsScan(archive.open(parts["content.xml"])).outlines
    if "xl/workbook.xml" not in parts:
        raise InputError(
            "The file is a zip archive or a document, not an xlsx or ods workbook. "
            "Unpack it, or export its table as CSV."
        )
    hidden = {part.split("/")[-1]: _scan_xlsx(archive.open(name)) for part, name in parts.items()}
    links = ElementTree.fromstring(archive.read(parts["xl/_rels/workbook.xml.rels"]))
    files = {link.get("Id"): link.get("Target", "").lower().split("/")[-1] for link in links}
    for sheet in ElementTree.fromstring(archive.read(parts["xl/workbook.xml"])).iterfind(
        ".//{*}sheet"
    ):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        found[sheet.attrib["name"]].hidden = hidden.get(files.get(link, ""), [])
    return found


def _scan_xlsx(stream: IO[bytes]) -> list[int]:
    """Checks the extent of one part of the archive, and returns its hidden rows."""
    rows = columns = filled = 0
    hidden: list[int] = []
    text = b""
    while chunk := stream.read(1 << 20):
        text = text[-500:] + chunk  # A tag may straddle two chunks.
        if b"hidden" in text:
            hidden += map(int, _HIDDEN_ROW.findall(text))
        if cells := _FILLED_CELL.findall(text):
            letters, numbers = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(_column_number, set(letters)))
            filled += len(cells)
    limits.check_sheet(rows, columns, filled)
    return hidden


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1]))


class _OdsScan:
    """Goes through an ods file, in which one element may stand for a million cells."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.outlines: dict[str, Outline] = defaultdict(Outline)
        self.sheet, self.hiding = Outline(), False
        self.rows = range(0)  # Those that the current element stands for, from 0.
        self.column = self.width = self.filled = self.extent = self.earlier = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.ParseFile(stream)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        def count(what: str) -> int:
            return int(attributes.get(f"table:number-{what}", 1))

        if tag == "table:table":
            self.sheet = self.outlines[attributes.get("table:name", "")] = Outline(merged=[])
            self.rows, self.width, self.earlier = range(0), 0, self.extent
        elif tag == "table:table-row":
            self.rows, self.column = (
                range(self.rows.stop, self.rows.stop + count("rows-repeated")),
                0,
            )
            self.hiding = attributes.get("table:visibility", "visible") != "visible"
        elif tag.endswith("table-cell"):
            corner = self.rows.start, self.column
            self.column += count("columns-repeated")
            if any(name.startswith("office:") for name in attributes):
                self.width = max(self.width, self.column)
                self.filled += len(self.rows) * count("columns-repeated")
                limits.check_sheet(self.rows.stop, self.width, self.filled)
                # The library loads every sheet of an ods file at once.
                self.extent = self.earlier + self.rows.stop * self.width
                limits.check(self.extent, limits.WORKBOOK_CELLS, "cells up to its sheets' last")
                if self.hiding:
                    self.sheet.hidden += [row + 1 for row in self.rows]
                    self.hiding = False
                if count("rows-spanned") > 1 and self.sheet.merged is not None:
                    bottom = self.rows.start + count("rows-spanned") - 1
                    self.sheet.merged.append((corner, (bottom, self.column - 1)))
