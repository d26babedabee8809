"""The optional NAME.yml beside a data file."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import yaml

from samplebook.analyses.errors import InputError, unknown
from samplebook.reading import limits
from samplebook.reading.options import OPTIONS


@dataclass(frozen=True)
class ColumnOrigin:
    account: tuple[str, ...] = ()
    sorted_by_other: bool = False
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Origin:
    """What an exported CSV cannot show of its source. It holds while the CSV is `exported`."""

    exported: str
    file: str
    fingerprint: str
    account: tuple[str, ...]
    in_time_order: bool
    columns: dict[str, ColumnOrigin]


@dataclass(frozen=True)
class Note:
    title: str = ""
    credit: str = ""
    units: str | dict[str, str] = ""
    options: dict[str, str | list[str]] = field(default_factory=dict)
    origin: Origin | None = None


def read_note(path: Path) -> Note:
    """The note at the path, or an empty one if there is none."""
    if not path.is_file():
        return Note()
    try:
        if path.stat().st_size > limits.NOTE_BYTES:
            raise InputError(f"It is larger than the limit of {limits.NOTE_BYTES:,} bytes.")
        # BaseLoader keeps every scalar as text: a column named 007, a title of 1984.
        entries = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
        if not isinstance(entries, dict):
            raise InputError("It should hold lines such as 'title: Waiting times'.")
        keys = ["title", "credit", "units", *OPTIONS]
        for key in entries:
            if key not in (*keys, "origin"):
                raise unknown("key", key, keys)
        options = {name: entries.pop(name) for name in OPTIONS if name in entries}
        return msgspec.convert({**entries, "options": options}, Note, strict=False)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"Line {line} is not YAML: {error.problem}. Put text that has a colon in quotes."
    except (yaml.YAMLError, OSError, RecursionError):
        cause = "Save it as YAML text in UTF-8."
    except (InputError, msgspec.ValidationError) as error:
        cause = str(error)
    raise InputError(f"The note {path.name} cannot be used. {cause}")
