"""Expands a document: its `{study}` cells become sections, and its inline values numbers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any

from samplebook.analyses.errors import InputError, unknown
from samplebook.analyses.results import Caution
from samplebook.display.look import Look
from samplebook.display.markup import escape
from samplebook.documents import card, notes
from samplebook.documents.appendix import code
from samplebook.documents.cells import Piece, declared_params, mapping, options_in, pieces, split
from samplebook.documents.colophon import colophon
from samplebook.documents.inline import value_of
from samplebook.documents.parameters import Parameters
from samplebook.documents.runs import Run, Runs
from samplebook.documents.visibility import ALWAYS, Marks, if_shown
from samplebook.studies.options import check
from samplebook.studies.register import STUDIES
from samplebook.studies.section import Section, section

CLOSING: dict[str, Callable[..., str]] = {"colophon": colophon, "code": code}
"""Cells that describe the whole document, and so are written last."""


@dataclass(frozen=True)
class Expanded:
    """The finished Markdown, the files that it links to, and the data files that it read.

    The title, finding and samples come only from results that nothing can hide. `preamble` is
    Markdown to put before the body, which offers the rest to Quarto and to the front page.
    """

    markdown: str
    files: dict[str, bytes]
    inputs: tuple[Path, ...]
    title: str | None
    finding: str
    samples: list[dict[str, str]]
    preamble: str
    notices: tuple[str, ...]


def expand(source: str, path: Path, params: Mapping[str, object], assets: str) -> Expanded:
    """`params` override the document's own; figures and CSVs are linked in the folder `assets`."""
    source = source.replace("\r\n", "\n")
    with _located(path, None):
        declared = declared_params(source) or {}
        if not isinstance(declared, dict):
            raise InputError("params must hold lines of `name: value`.")
    document = _Document(source, path, Parameters(declared, params))
    document.run_cells()
    document.write_inline_values()
    with _located(path, None):
        document.parameters.check(source)
    sections = document.write_sections(assets)
    document.write_closing_cells()

    offered = [
        (document.marks.number(cell), card.note(document.cells[cell], each, document.runs))
        for cell, each in sections.items()
    ]
    certain = [note for number, note in offered if number == ALWAYS]
    title, other_titles = document.titles()
    return Expanded(
        markdown=document.markdown(),
        files={name: content for s in sections.values() for name, content in s.files.items()},
        inputs=document.runs.inputs,
        notices=tuple(notice for run in document.runs for notice in run.result.notices),
        title=title,
        finding=notes.first_finding(certain),
        samples=notes.samples(certain),
        preamble="\n\n".join([*other_titles, *(if_shown(n.markdown(), [by]) for by, n in offered)]),
    )


class _Document:
    def __init__(self, source: str, path: Path, parameters: Parameters) -> None:
        self.source, self.path, self.parameters = source, path, parameters
        self.runs, self.marks = Runs(path.parent, parameters), Marks(source)
        self.pieces = [piece for piece in pieces(source) if piece.language == "study"]
        self.cells: dict[Piece, Run] = {}
        self.closing: dict[Piece, tuple[Callable[..., str], dict[str, Any]]] = {}
        self.texts: dict[Piece, str] = {}

    def run_cells(self) -> None:
        for piece in pieces(self.source) if self.pieces else ():
            if piece.kind == "cell" and piece.language in ("python", "r", "julia"):
                with _located(self.path, piece):
                    raise InputError(
                        f"A {{{piece.language}}} cell cannot run beside {{study}} cells. Use only "
                        "{study} cells, or only {python} cells that call samplebook.summary(x) "
                        "and the like."
                    )
        for cell in (piece for piece in self.pieces if piece.kind == "cell"):
            with _located(self.path, cell):
                self._run_cell(cell)

    def _run_cell(self, cell: Piece) -> None:
        options = options_in(cell)
        name = options.pop("study")
        if name not in (*STUDIES, *CLOSING):
            raise unknown("study", name, [*STUDIES, *CLOSING])
        # Quarto's own options for a cell.
        evaluated, *shown = (_switch(options, key) for key in ("eval", "include", "output"))
        if name in CLOSING:
            if evaluated and all(shown):
                self.closing[cell] = CLOSING[name], options
        elif evaluated:
            run = self.runs.run(name, options)
            if all(shown) and run.look.show != "none":
                self.cells[cell] = run

    def write_inline_values(self) -> None:
        for piece in (piece for piece in self.pieces if piece.kind == "inline"):
            with _located(self.path, piece):
                self.texts[piece] = self._inline_value(piece)

    def _inline_value(self, piece: Piece) -> str:
        used: list[Run] = []

        def lookup(name: str) -> Any:
            if name == "params":
                return self.parameters.values
            used.append(self.runs.find(name))
            return used[-1].result

        digits = check(Look, {"digits": self.parameters.values.get("digits")}).get("digits")
        text = str(value_of(piece.text, lookup, digits))
        for run in used if text else ():
            run.shown_by.add(self.marks.number(piece))
        return text

    def write_sections(self, assets: str) -> dict[Piece, Section]:
        """A caution is explained once, but an explanation inside a div serves that div alone."""
        sections = {}
        told: dict[tuple[int, ...], set[Caution]] = {}
        for cell, run in self.cells.items():
            here = told.setdefault(cell.scope, set())
            for depth in range(len(cell.scope)):
                here.update(told.get(cell.scope[:depth], ()))
            with _located(self.path, cell):
                written = section(run.result, run.look, assets, here)
            if written.markdown:
                sections[cell], self.texts[cell] = written, written.markdown
                run.shown_by.add(self.marks.number(cell))
        return sections

    def write_closing_cells(self) -> None:
        shown = [run for run in self.runs if run.shown_by]
        for cell, (write, options) in self.closing.items():
            with _located(self.path, cell):
                self.texts[cell] = write(shown, **check(write, options))

    def titles(self) -> tuple[str | None, list[str]]:
        """The title that is safe to show, and Markdown for any that comes first if it is shown."""
        if mapping(split(self.source)[0], "title"):
            return None, []
        if given := self.parameters.values.get("title"):
            return str(given), []
        others: list[str] = []
        for run in self.runs:
            if run.shown_by and (title := card.title(run)):
                if ALWAYS in run.shown_by:
                    return title, others
                others.append(if_shown(f"[{escape(title)}]{{.title-from-data}}", run.shown_by))
        return None, others

    def markdown(self) -> str:
        parts, position = [], 0
        for piece in self.pieces:
            text = self.marks.marked(piece, self.texts.get(piece, ""))
            if piece.kind == "cell":
                text = indent(f"\n{text}\n", piece.indent)
            parts += [self.source[position : piece.start], text]
            position = piece.end
            # A line that comes to nothing must not turn into a break between paragraphs.
            before, after = self.source[piece.start - 1 : piece.start], self.source[position:][:1]
            if not text and before == after == "\n":
                position += 1
        return "".join([*parts, self.source[position:]])


def _switch(options: dict[str, Any], name: str) -> bool:
    """Takes out an option that is true unless it is set."""
    value = options.pop(name, True)
    if not isinstance(value, bool):
        raise InputError(f"{name} cannot be {value!r:.60}. It takes true or false.")
    return value


@contextmanager
def _located(path: Path, piece: Piece | None) -> Iterator[None]:
    """Starts an error's message with the document and the line."""
    try:
        yield
    except InputError as error:
        where = f", line {piece.line}" if piece else ""
        raise InputError(f"{path.name}{where}: {error}") from None
