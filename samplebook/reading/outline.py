"""What the workbook library does not tell: a sheet's extent, and its hidden rows.

The library fills the whole rectangle up to the farthest cell, so the extent is checked first.
"""

import io
import re
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO
from xml.etree.ElementTree import fromstring
from xml.parsers import expat

import xlrd

from samplebook.analyses.errors import InputError
from samplebook.reading import limits

_FILLED = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})[^<>]*(?<!/)>""")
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
        with suppress(Exception):  # xlrd is stricter than the library that reads the cells.
            book = xlrd.open_workbook(None, io.StringIO(), file_contents=data, formatting_info=True)
            for each in book.sheets():
                found[each.name].hidden = [i + 1 for i, r in each.rowinfo_map.items() if r.hidden]
        return found
    archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(part.file_size for part in archive.infolist())
    limits.check(size, limits.WORKBOOK_BYTES, "bytes unpacked")
    parts = {name.lower(): name for name in archive.namelist()}
    if "content.xml" in parts:
        return _OdsScan(archive.open(parts["content.xml"])).outlines
    if "xl/workbook.xml" not in parts:
        raise InputError("The file is a zip archive or a document. Export its table as CSV.")
    hidden = {part.split("/")[-1]: _scan_xlsx(archive.open(name)) for part, name in parts.items()}
    links = fromstring(archive.read(parts["xl/_rels/workbook.xml.rels"]))
    files = {link.get("Id"): link.get("Target", "").lower().split("/")[-1] for link in links}
    for sheet in fromstring(archive.read(parts["xl/workbook.xml"])).iterfind(".//{*}sheet"):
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
        if cells := _FILLED.findall(text):
            letters, numbers = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            last = max(set(letters), key=lambda name: (len(name), name)).upper()
            number = sum((code - ord("A") + 1) * 26**i for i, code in enumerate(reversed(last)))
            columns = max(columns, number)
            filled += len(cells)
    limits.check_sheet(rows, columns, filled)
    return hidden


class _OdsScan:
    """Goes through an ods file, in which one element may stand for a million cells."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.outlines: dict[str, Outline] = defaultdict(Outline)
        self.sheet, self.hiding = Outline(), False
        self.rows = range(0)  # Those that the current element stands for, from 0.
        self.column = self.width = self.height = self.filled = self.earlier_rows = 0
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.ParseFile(stream)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        def count(what: str) -> int:
            return int(attributes.get(f"table:number-{what}", 1))

        if tag == "table:table":
            self.sheet = self.outlines[attributes.get("table:name", "")] = Outline(merged=[])
            self.rows, self.earlier_rows = range(0), self.height
        elif tag == "table:table-row":
            self.rows = range(self.rows.stop, self.rows.stop + count("rows-repeated"))
            self.column = 0
            self.hiding = attributes.get("table:visibility", "visible") != "visible"
        elif tag.endswith("table-cell"):
            corner = self.rows.start, self.column
            self.column += count("columns-repeated")
            if not any(name.startswith("office:") for name in attributes):
                return
            # The library loads all the sheets at once, so they are measured as if stacked.
            self.height = self.earlier_rows + self.rows.stop
            self.width = max(self.width, self.column)
            self.filled += len(self.rows) * count("columns-repeated")
            limits.check_sheet(self.height, self.width, self.filled)
            if self.hiding and self.sheet.hidden[-1:] != [self.rows.stop]:
                self.sheet.hidden += [row + 1 for row in self.rows]
            if (spanned := count("rows-spanned")) > 1 and self.sheet.merged is not None:
                self.sheet.merged.append((corner, (self.rows.start + spanned - 1, self.column - 1)))
