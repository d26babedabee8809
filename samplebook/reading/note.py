"""The optional NAME.yml beside a data file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from samplebook import yamltext
from samplebook.analyses.errors import InputError, unknown
from samplebook.reading import limits
from samplebook.reading.options import OPTIONS


@dataclass(frozen=True)
class ColumnOrigin:
    account: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredDesign:
    """What the source's rows were found to be.

    The exported columns of subjects and sites keep their names, `column` and `within`. That of
    `times` holds the time since the first row, in this `unit`.
    """

    kind: Literal["independent", "subjects", "series"]
    column: str | None = None
    within: str | None = None
    times: str | None = None
    unit: str = ""


@dataclass(frozen=True)
class Origin:
    """What an exported CSV cannot show of its source. It holds while the CSV is `exported`."""

    exported: str
    file: str
    fingerprint: str
    account: tuple[str, ...]
    columns: dict[str, ColumnOrigin]
    design: StoredDesign | None = None
    notices: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()


@dataclass(frozen=True)
class Note:
    title: str = ""
    credit: str = ""
    units: str | dict[str, str] = ""
    kinds: dict[str, str] = field(default_factory=dict)
    options: dict[str, str | list[str]] = field(default_factory=dict)
    origin: Origin | None = None


def _migrate(origin: Any) -> None:
    """Format 1 had no design. It marked the columns whose rows were sorted by another column."""
    if isinstance(origin, dict) and isinstance(columns := origin.get("columns"), dict):
        first = next(iter(columns.values()), None)
        if isinstance(first, dict) and first.get("sorted_by_other") == "true":
            origin.setdefault("design", {"kind": "independent"})


def read_note(path: Path) -> Note:
    """The note at the path, or an empty one if there is none."""
    if not path.is_file():
        return Note()
    try:
        if path.stat().st_size > limits.NOTE_BYTES:
            raise InputError(f"It is larger than the limit of {limits.NOTE_BYTES:,} bytes.")
        # Every scalar is kept as text: a column named 007, a title of 1984.
        entries = yamltext.load(path.read_bytes(), typed=False) or {}
        if not isinstance(entries, dict):
            raise InputError("It should hold lines such as 'title: Waiting times'.")
        keys = ["title", "credit", "units", "kinds", *OPTIONS]
        for key in entries:
            if key not in (*keys, "origin"):
                raise unknown("key", key, keys)
        _migrate(entries.get("origin"))
        options = {name: entries.pop(name) for name in OPTIONS if name in entries}
        return msgspec.convert({**entries, "options": options}, Note, strict=False)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"Line {line} is not YAML: {error.problem}. Put text that has a colon in quotes."
    except (yaml.reader.ReaderError, OSError):
        cause = "Save it as YAML text in UTF-8."
    except yaml.YAMLError as error:
        cause = f"{str(error).capitalize()}."
    except (InputError, msgspec.ValidationError) as error:
        cause = str(error)
    raise InputError(f"The note {path.name} cannot be used. {cause}")
