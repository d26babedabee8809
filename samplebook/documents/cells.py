"""Finds the header, the `{study}` cells and the inline values in a Quarto document."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from samplebook.analyses.errors import InputError
from samplebook.studies.options import NAMES

_HEADER = re.compile(r"\A\ufeff?\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
# Comments, other fenced blocks and doubled backticks are matched too, so that they hide cells.
_PIECES = re.compile(
    r"<!--.*?-->"
    r"|^(?P<indent>[ \t]*)(?P<fence>`{3,}|~{3,})(?P<info>[^`\n]*)\n"
    r"(?P<body>.*?)(?:(?P<closed>^[ \t]*(?P=fence)[`~]*[ \t]*$)|\Z)"
    r"|``[^\n]*?``"
    r"|`\{study\}\s+(?P<value>[^`]+)`",
    re.S | re.M,
)


@dataclass(frozen=True)
class Piece:
    """A stretch of the source that is to be replaced: a cell, or an inline value."""

    start: int
    end: int
    line: int
    text: str
    inline: bool
    indent: str = ""


def mapping(text: str, *path: str) -> Any:
    """YAML, in which names stay as they were typed."""
    try:
        typed, untyped = yaml.safe_load(text), yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError) as error:
        problem = getattr(error, "problem", error)
        raise InputError(
            f"This is not valid YAML ({problem}). Write one `name: value` to a line, and put "
            "quotes round a value that holds a colon or starts with a symbol."
        ) from None
    for key in path:
        typed, untyped = (v.get(key) if isinstance(v, dict) else None for v in (typed, untyped))
    if not isinstance(typed, dict):
        return typed
    return {
        str(key): untyped[key] if key in NAMES and value is not None else value
        for key, value in typed.items()
    }


def split(source: str) -> tuple[str, str]:
    """The header, without its fences, and the body."""
    match = _HEADER.match(source)
    return (match[1] or "", source[match.end() :]) if match else ("", source)


def declared_params(source: str) -> Any:
    return mapping(split(source)[0], "params")


def pieces(source: str) -> Iterator[Piece | tuple[int, str]]:
    """The pieces in order and, as (line, language), any cell for another engine."""
    start = len(source) - len(split(source)[1])
    for match in _PIECES.finditer(source, start):
        line = source.count("\n", 0, match.start()) + 1
        language = re.match(r"\s*\{(\w+)", match["info"] or "")
        if match["value"]:
            yield Piece(*match.span(), line, " ".join(match["value"].split()), inline=True)
        elif language and language[1] == "study":
            body = match["body"] if match["closed"] else "```"
            yield Piece(*match.span(), line, body, inline=False, indent=match["indent"])
        elif language and language[1] in ("python", "r", "julia"):
            yield line, language[1]


def options_in(cell: Piece) -> dict[str, Any]:
    """A cell's options, its study among them. The first line may be just the study's name."""
    if cell.text == "```":
        raise InputError("This cell is never closed. End it with a line of three backticks.")
    lines = [line.removeprefix(cell.indent).removeprefix("#| ") for line in cell.text.splitlines()]
    text = re.sub(r"(?m)^([\w-]+)[ \t]*$", r"study: \1", "\n".join(lines), count=1)
    options = mapping(text)
    if not isinstance(options, dict) or not isinstance(options.get("study"), str):
        raise InputError("This cell names no study. Start it with one, as in `study: summary`.")
    return options
