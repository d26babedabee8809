"""Writes CSV that a spreadsheet will not run as formulas."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

import yaml

from samplebook.reading.table import Table


def to_csv(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(tuple("=+-@")) else c for c in row]
        for row in (header, *rows)
    )
    return text.getvalue().encode()


def export(table: Table, columns: Sequence[str], path: Path) -> None:
    path.write_bytes(to_csv(columns, table.frame.select(columns).rows()))
    path.with_suffix(".yml").write_text(yaml.safe_dump(asdict(table.note)), encoding="utf-8")
