"""Finishes a document for Quarto: its studies computed, and its title block made ready."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from samplebook.display import fonts
from samplebook.display.markup import escape, unescape
from samplebook.publishing import frontmatter
from samplebook.publishing.ledger import Card
from samplebook.publishing.project import has_studies

_PRIVATE = ("student-id", "email")


@dataclass(frozen=True)
class Manuscript:
    markdown: str
    card: Card
    files: dict[str, bytes] = field(default_factory=dict)
    inputs: tuple[Path, ...] = ()


def finish(
    source: str, path: Path, params: Mapping[str, object], assets: str, *, hand_in: bool
) -> Manuscript:
    """`assets` is the folder, beside the document, in which its figures and tables will lie."""
    fields = frontmatter.read(source, path)
    changes = title_block(fields, hand_in=hand_in)
    title = unescape(str(fields.get("title", "")))
    card = Card(title=title or path.stem, order=str(fields.get("order", "")))
    files: dict[str, bytes] = {}
    inputs: tuple[Path, ...] = ()
    if has_studies(source):
        from samplebook.documents.document import expand

        result = expand(source, path, params, quote(assets))
        source, files, inputs = result.markdown, result.files, result.inputs
        card = replace(
            card,
            title=title or result.title or path.stem,
            finding=result.finding,
            picture=f"{assets}/{result.picture}" if result.picture else "",
            picture_alt=result.picture_alt,
            samples=list(result.samples),
        )
        # Pandoc would read the parameters, which are users' text, as Markdown.
        changes["params"] = None
    if not title:
        changes["title"] = str(escape(card.title))
    changes["other-scripts"] = [font.stem for font in fonts.covering(source + card.title)] or None
    return Manuscript(frontmatter.edit(source, changes), card, files, inputs)


def title_block(fields: Mapping[str, Any], *, hand_in: bool) -> dict[str, object]:
    """Changes that keep a student's details as typed, and out of all but a hand-in."""
    changes: dict[str, object] = {
        key: str(escape(fields[key])) if hand_in else "" for key in _PRIVATE if key in fields
    }
    # Quarto prints "Invalid Date" for "Autumn term", and reads 03/04/2027 as a day in March.
    if isinstance(date := fields.get("date"), str) and not _is_date(date):
        changes |= {"date": None, "dateline": date}
    return changes


def _is_date(text: str) -> bool:
    with suppress(ValueError):
        return text in ("today", "now", "last-modified") or bool(
            "-" in text and datetime.fromisoformat(text)
        )
    return False
