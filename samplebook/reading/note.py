"""The optional NAME.yml beside a data file."""

from dataclasses import dataclass

OPTIONS = {
    "sheet": "The sheet of a workbook, by name or by position from 1.",
    "decimal": "The decimal mark: point or comma.",
    "missing": "Further cells that mean a missing value.",
}


@dataclass(frozen=True)
class Note:
    title: str = ""
    credit: str = ""
    units: str | dict[str, str] = ""
