"""Reads a rendered page for its card, its text to search, and the files that it needs."""

import posixpath
import re
from html.parser import HTMLParser
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from samplebook.documents import notes
from samplebook.publishing.ledger import Bundle, Card, Section
from samplebook.publishing.transaction import Content
from samplebook.publishing.typography import typeset

_UNSEARCHED = {"script", "style", "annotation", "nav", "table", "pre", "summary"}
_BLOCKS = {"p", "li", "div", "figcaption", "dt", "dd", "br"}
_TALLEST_PICTURE = 250
"""In points. A taller figure is too small to read on a card."""


def collect(folder: Path, name: str, *, order: str, has_pdf: bool) -> Bundle:
    """The page and what it links to. Nothing else in the folder is published.

    Its card is read from the page alone, where Quarto has already removed what is hidden.
    """
    html, offered = notes.extract((folder / name).read_text(encoding="utf-8"))
    html = typeset(html, has_pdf=has_pdf)
    reader = _Reader()
    reader.feed(html)

    home = posixpath.dirname(name)
    linked = (unquote(re.split("[#?]", link)[0]) for link in reader.links if ":" not in link)
    names = {posixpath.normpath(posixpath.join(home, link)) for link in linked}
    libraries = (folder / f"{name.removesuffix('.html')}_files" / "libs").rglob("*")
    names |= {path.relative_to(folder).as_posix() for path in libraries}
    files: dict[str, Content] = {
        file: (folder / file).read_bytes()
        for file in sorted(names)
        if not file.startswith(("..", "/", "samplebook_files/"))
        and (folder / file).is_file()
        and not _is_page(folder / file)
    }

    sections = [
        Section(anchor, _joined(title), _joined(text)) for anchor, title, text in reader.parts
    ]
    opening = next((section.text for section in sections[1:] if section.text), "")
    finding = notes.shortened(_joined(reader.findings)) or notes.first_finding(offered)
    fitting = (
        (source, alt)
        for source, alt in reader.pictures
        if not _is_tall(files.get(posixpath.normpath(posixpath.join(home, source))))
    )
    picture, alt = next(chain(fitting, reader.pictures), ("", ""))
    card = Card(
        title=sections[0].title or Path(name).stem,
        order=order,
        finding=finding or reader.description or opening,
        picture=picture,
        picture_alt=alt,
        samples=notes.samples(offered),
        sections=sections,
    )
    return Bundle(files | {name: html.encode()}, card)


def _is_tall(image: Content | None) -> bool:
    found = isinstance(image, bytes) and re.search(rb'height="([\d.]+)pt"', image)
    return bool(found and float(found[1]) > _TALLEST_PICTURE)


def _is_page(path: Path) -> bool:
    """Another report's page, or the front page, which this one merely links to."""
    return path.suffix in (".html", ".pdf", ".qmd") and not path.is_symlink()


def _joined(pieces: list[str]) -> str:
    return " ".join("".join(pieces).split())


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []
        self.pictures: list[tuple[str, str]] = []
        self.description = ""
        self.findings: list[str] = []
        self.parts: list[tuple[str, list[str], list[str]]] = [("", [], [])]
        self._anchor = ""
        self._in_main = self._in_heading = self._in_findings = self._in_csv = False
        self._unsearched = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        fields = {key: value or "" for key, value in attrs}
        classes = fields.get("class", "").split()
        self.links += (fields[key] for key in ("src", "href", "poster") if key in fields)
        self._unsearched += tag in _UNSEARCHED
        self._in_main |= tag == "main"
        self._in_findings |= "findings" in classes and not _joined(self.findings)
        self._in_csv |= tag == "a" and bool({"csv", "pdf"} & set(classes))
        if tag == "meta" and fields.get("name") == "description":
            self.description = fields.get("content", "")
        elif tag == "section":
            self._anchor = fields.get("id", "")
        elif tag == "img" and not re.match("https?:|//", fields.get("src", "//")):
            self.pictures.append((unquote(fields["src"]), fields.get("alt", "")))
        elif tag in ("h1", "h2", "h3") and not self._unsearched:
            self._in_heading = True
            if "title" not in classes:
                self.parts.append((fields.get("id", self._anchor), [], []))
        elif tag in _BLOCKS:
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        self._unsearched -= tag in _UNSEARCHED
        self._in_main &= tag != "main"
        self._in_heading &= tag not in ("h1", "h2", "h3")
        # The card takes the first paragraph of the first findings.
        self._in_findings &= tag != "div" and not (tag == "p" and _joined(self.findings))
        self._in_csv &= tag != "a"

    def handle_data(self, data: str) -> None:
        if self._in_main and not self._unsearched and not self._in_csv:
            _, title, text = self.parts[-1]
            (title if self._in_heading else text).append(data)
            if self._in_findings:
                self.findings.append(data)
