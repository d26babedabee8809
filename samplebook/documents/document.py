"""Expands a document: its `{study}` cells become sections, and its inline values numbers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import indent
from typing import Any

from samplebook.analyses.errors import InputError, unknown
from samplebook.analyses.results import Caution, Result
from samplebook.display.look import Look
from samplebook.documents import card
from samplebook.documents.appendix import code
from samplebook.documents.cells import Piece, declared_params, options_in, pieces
from samplebook.documents.colophon import colophon
from samplebook.documents.inline import value_of
from samplebook.documents.parameters import Parameters
from samplebook.studies.options import check, options_of
from samplebook.studies.register import STUDIES, Study
from samplebook.studies.runner import Runner, file_options
from samplebook.studies.section import Section, section

CLOSING: dict[str, Callable[..., str]] = {"colophon": colophon, "code": code}


@dataclass(frozen=True)
class Expanded:
    """The finished Markdown, the files it links to, and what the front page says of it."""

    markdown: str
    files: dict[str, bytes]
    inputs: tuple[Path, ...]
    finding: str
    picture: str | None
    picture_alt: str
    samples: tuple[dict[str, str], ...]
    title: str | None


class _Document:
    def __init__(self, path: Path, parameters: Parameters) -> None:
        self.path, self.parameters = path, parameters
        self.runner = Runner(path.parent)
        self.results: dict[str, Result] = {}

    @contextmanager
    def at(self, line: int | None) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            where = f", line {line}" if line else ""
            raise InputError(f"{self.path.name}{where}: {error}") from None

    def run(self, name: str, own: dict[str, Any]) -> tuple[Result, Look]:
        if name not in STUDIES:
            raise unknown("study", name, [*STUDIES, *CLOSING])
        study, visual = Study(name), options_of(Look)
        takes = [*study.options, *visual, *file_options()]
        for option in own.keys() - set(takes):
            raise unknown(f"option of {name} named", option, dict.fromkeys(takes))
        options = self.parameters.for_cell(study, own)
        look = Look(**check(Look, {k: v for k, v in options.items() if k in visual}))
        given = {k: v for k, v in options.items() if k in study.options or k not in visual}
        result = self.runner.run(study, given)
        if look.label.replace("-", "_") in self.results:
            raise InputError(f"The label {look.label} is already taken. Choose another.")
        free = (
            f"{name}-{count}" if count > 1 else name for count in range(1, len(self.results) + 2)
        )
        label = look.label or next(n for n in free if n.replace("-", "_") not in self.results)
        self.results[label.replace("-", "_")] = result
        return result, replace(look, label=label)

    def lookup(self, name: str) -> Any:
        """A label; else the first cell of that study; else the study, run on the params."""
        if name == "params":
            return self.parameters.values
        if name in self.results:
            return self.results[name]
        study = name.replace("_", "-")
        if study not in STUDIES:
            raise unknown("label or study", name, dict.fromkeys([*self.results, *STUDIES]))
        cells = (result for result in self.results.values() if Study.of(result).name == study)
        return next(cells, None) or self.run(study, {})[0]


def expand(source: str, path: Path, params: Mapping[str, object], assets: str) -> Expanded:
    """`params` override the document's own; figures and CSVs are linked in the folder `assets`."""
    source = source.replace("\r\n", "\n")
    document = _Document(path, Parameters({}, {}))
    with document.at(None):
        declared = declared_params(source) or {}
        if not isinstance(declared, dict):
            raise InputError("params must hold lines of `name: value`.")
    parameters = document.parameters = Parameters(declared, params)
    found = list(pieces(source))
    ours = [piece for piece in found if isinstance(piece, Piece)]
    for line, language in (piece for piece in found if ours and not isinstance(piece, Piece)):
        with document.at(line):
            raise InputError(
                f"A {{{language}}} cell cannot run beside {{study}} cells. Use only {{study}} "
                "cells, or only {python} cells that call samplebook.summary(x) and the like."
            )

    runs, closing, texts = {}, {}, {}
    for cell in (piece for piece in ours if not piece.inline):
        with document.at(cell.line):
            options = options_in(cell)
            if (name := options.pop("study")) in CLOSING:
                closing[cell] = CLOSING[name], options
            else:
                runs[cell] = document.run(name, options)
    for piece in (piece for piece in ours if piece.inline):
        with document.at(piece.line):
            digits = check(Look, {"digits": parameters.values.get("digits")}).get("digits")
            texts[piece] = str(value_of(piece.text, document.lookup, digits))
    with document.at(None):
        parameters.check(source)
    sections: list[Section] = []
    told: set[Caution] = set()
    for cell, (result, look) in runs.items():
        with document.at(cell.line):
            sections.append(section(result, look, assets, told))
            texts[cell] = sections[-1].markdown
    for cell, (write, options) in closing.items():
        with document.at(cell.line):
            texts[cell] = write(
                document.runner, [*document.results.values()], **check(write, options)
            )

    markdown = source
    for piece in reversed(ours):
        text = texts[piece] if piece.inline else indent(f"\n{texts[piece]}\n", piece.indent)
        # A line that comes to nothing must not turn into a break between paragraphs.
        blank = (
            not text and source[piece.start - 1 : piece.start] == source[piece.end :][:1] == "\n"
        )
        markdown = markdown[: piece.start] + text + markdown[piece.end + blank :]
    picture, alt = card.picture(sections)
    return Expanded(
        markdown=markdown,
        files={name: content for s in sections for name, content in s.files.items()},
        inputs=tuple(
            {p: None for opened in document.runner.files.values() for p in opened.table.inputs}
        ),
        finding=card.finding(markdown, sections),
        picture=picture,
        picture_alt=alt,
        samples=card.samples(document.runner, [*document.results.values()]),
        title=str(parameters.values.get("title") or "") or card.title(document.runner),
    )
