"""Publishes reports with what they share: the front page, the search index and the theme."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import msgspec

from samplebook.publishing import THEME, transaction
from samplebook.publishing.ledger import Bundle, Card, Ledger
from samplebook.publishing.project import Project
from samplebook.publishing.typography import typeset

SHARED = "index.html"
"""The ledger's key for the shared files."""
SOURCE = "source"
"""The ledger's key for the settings of a report folder's source/."""


@dataclass(frozen=True)
class _Report:
    card: Card
    page: str
    pdf: str
    picture: str

    def place(self) -> tuple[object, ...]:
        """By `order:`, then by title, with Homework 2 ahead of Homework 10."""
        words = f"{self.card.order} {self.card.title.casefold()}"
        return not self.card.order, re.sub(r"\d+", lambda digits: digits[0].zfill(12), words)


def publish(project: Project, folder: Path, changes: Mapping[str, Bundle | None]) -> None:
    with transaction.lock(folder):
        commit(project, folder, Ledger.read(folder), changes)


def commit(
    project: Project, folder: Path, ledger: Ledger, changes: Mapping[str, Bundle | None]
) -> None:
    """As `publish`, for a caller that has held the folder's lock since it read the ledger."""
    ledger.commit(folder, {**changes, SHARED: _shared(project, ledger, changes)})


def built_documents(ledger: Ledger) -> set[str]:
    """The project's documents that have outputs here. What `report` wrote is not among them."""
    return {
        key
        for key, entry in ledger.entries.items()
        if key not in (SHARED, SOURCE) and f"{SOURCE}/{key}" not in entry.files
    }


def _shared(project: Project, ledger: Ledger, changes: Mapping[str, Bundle | None]) -> Bundle:
    """The shared files, as they should be after these changes."""
    reports = []
    for name, entry in sorted({**ledger.entries, **changes}.items()):
        if entry and entry.card:
            stem = name.removesuffix(".qmd")
            picture = posixpath.normpath(posixpath.join(name, "..", entry.card.picture))
            links = (f"{stem}.html", f"{stem}.pdf", picture)
            page, pdf, picture = (quote(link) if link in entry.files else "" for link in links)
            if entry.card.picture.startswith("data:"):
                picture = entry.card.picture
            reports.append(_Report(entry.card, page, pdf, picture))
    reports.sort(key=_Report.place)

    index = [(r.page, r.card.title, r.card.sections) for r in reports if r.page]
    theme = [THEME / name for name in ("page.css", "page.js", "icon.svg")]
    theme += sorted((THEME / "fonts").iterdir())
    return Bundle(
        {
            **{name: project.root / name for name in project.styles},
            "index.html": _front_page(project, reports).encode(),
            # A script and not JSON, which a page opened from a file may not fetch.
            "samplebook_files/search.js": b"window.searchIndex=%s" % msgspec.json.encode(index),
            **{f"samplebook_files/{file.relative_to(THEME).as_posix()}": file for file in theme},
        }
    )


def _front_page(project: Project, reports: list[_Report]) -> str:
    from jinja2 import StrictUndefined, Template

    # A sample that several reports study is listed once.
    samples: dict[bytes, tuple[dict[str, str], str]] = {}
    for report in reports:
        for sample in report.card.samples:
            key = msgspec.json.encode([sample[k] for k in ("name", "file", "n", "mean", "sd")])
            samples.setdefault(key, (sample, report.page or report.pdf))
    source = (THEME / "front.html").read_text(encoding="utf-8")
    html: str = Template(source, autoescape=True, undefined=StrictUndefined).render(
        title=project.title,
        description=project.setting("website", "description") or "",
        styles=project.styles,
        lang=project.config.get("lang", "en"),
        reports=reports,
        samples=list(samples.values()),
    )
    return typeset(html)
