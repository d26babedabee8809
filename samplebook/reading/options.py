"""The options that settle what a file leaves open."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass

from samplebook.analyses.errors import InputError, unknown

OPTIONS = {
    "sheet": "The sheet of a workbook, by name or by position from 1.",
    "decimal": "The decimal mark: point or comma.",
    "missing": "The codes for a missing value, such as -999 or [absent, 9]; [] for no codes.",
    "separator": "What separates cells: comma, semicolon, tab, bar, space, or none (one column).",
    "header": "The number of the line that holds the column names, or none.",
    "lines": "The lines that hold the data, such as 5-120 or 5-end. All are used, even totals.",
    "layout": "How to read several numbers to a line: as columns, or as one list.",
    "encoding": "The encoding of a text file, such as utf-8 or cp1252.",
}
DECIMALS = {"point": ".", "comma": ","}
SEPARATORS = {"none": "", "tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}


@dataclass(frozen=True)
class Options:
    """None leaves the choice to the file; a `header` of 0 says that there is none."""

    sheet: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    detect_codes: bool = True  # False once `missing` is given, even as an empty list.
    separator: str | None = None
    header: int | None = None
    lines: range | None = None
    layout: str | None = None
    encoding: str | None = None
    wanted: tuple[str, ...] = ()


def checked(given: Mapping[str, object], wanted: tuple[str, ...]) -> Options:
    """Options from values as YAML types them."""
    for name in given.keys() - OPTIONS.keys():
        raise unknown("option", name, OPTIONS)
    text = {name: str(value) for name, value in given.items()}
    missing = given.get("missing", ())
    return Options(
        sheet=text.get("sheet"),
        decimal=_choice("decimal mark", text.get("decimal"), DECIMALS),
        missing=tuple(map(str, missing if isinstance(missing, list | tuple) else [missing])),
        detect_codes="missing" not in given,
        separator=_choice("separator", text.get("separator"), SEPARATORS),
        header=_header(text["header"]) if "header" in text else None,
        lines=_lines(text["lines"]) if "lines" in text else None,
        layout=_choice("layout", text.get("layout"), {"columns": "columns", "list": "list"}),
        encoding=_encoding(text["encoding"]) if "encoding" in text else None,
        wanted=wanted,
    )


def _choice(kind: str, word: str | None, choices: Mapping[str, str]) -> str | None:
    if word is None or word in choices.values():
        return word
    if word.lower() not in choices:
        raise unknown(kind, word, choices)
    return choices[word.lower()]


def _header(text: str) -> int:
    if text.lower() in ("none", "false", "no"):
        return 0
    if not re.fullmatch(r"\d{1,9}", text):
        raise InputError(f"The option 'header' takes a line number or 'none', not '{text}'.")
    return int(text)


def _lines(text: str) -> range:
    match = re.fullmatch(r"(\d{1,9}) *- *(?:(\d{1,9})|end)", text)
    if not match:
        raise InputError(f"The option 'lines' takes a range such as 5-120 or 5-end, not '{text}'.")
    return range(int(match[1]), int(match[2] or 2**31) + 1)


def _encoding(name: str) -> str:
    try:
        # Python also has codecs, such as idna and base64, that cannot decode a file's bytes.
        b"1,2\n\xe9".decode(name, "replace")
        if codecs.lookup(name).name not in ("punycode", "unicode-escape", "raw-unicode-escape"):
            return name
    except (LookupError, ValueError):
        pass
    raise InputError(f"There is no text encoding '{name}'. Try utf-8 or cp1252.")
