"""Renders the documents of a project that have changed since it was last built."""

import json
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import unquote

from samplebook.analyses.errors import InputError
from samplebook.publishing import PACKAGE, TEMPLATES, settings, site
from samplebook.publishing.ledger import Bundle, Ledger, digest, lock
from samplebook.publishing.project import HAND_IN, Document, Project


@dataclass(frozen=True)
class Summary:
    folder: Path
    written: list[str]
    """The new pages and PDFs, by their paths inside the folder."""
    errors: list[str]
    warnings: list[str]
    unchanged: int = 0
    removed: int = 0


def build(project: Project, *, hand_in: bool = False) -> Summary:
    """A document that fails keeps its last good page. A hand-in is PDFs alone, outside the site."""
    started = time.time_ns()
    settings.refresh(project)
    folder = project.root / HAND_IN if hand_in else project.site
    formats = ["typst"] if hand_in else ["html", "typst"]
    entries = Ledger.read(folder).entries
    inputs = known_inputs(project)

    documents, errors = [], {}
    for name in project.names():
        try:
            if name == "index.qmd":
                raise InputError(
                    "index.qmd would replace the front page. Rename it, and give the front page "
                    "its words under 'website: description:' in _quarto.yml."
                )
            document = project.document(name)
            if hand_in or str(document.fields.get("draft")).lower() not in (
                "true",
                "yes",
                "on",
                "y",
            ):
                documents.append(document)
        except InputError as error:
            errors[name] = str(error)

    def is_whole(name: str) -> bool:
        return name in entries and all((folder / file).exists() for file in entries[name].files)

    stale = [
        d
        for d in documents
        if not is_whole(d.name)
        or entries[d.name].stamp != _stamp(project, d, inputs.get(d.name, ()))
    ]
    gone = entries.keys() - {site.SHARED, *errors, *(d.name for d in documents)}
    changes: dict[str, Bundle | None] = dict.fromkeys(gone)
    warnings: list[str] = []
    if stale:
        from samplebook.publishing.rendering import render

        outcome = render(project, stale, formats, hand_in=hand_in)
        errors, warnings = errors | outcome.errors, outcome.warnings + _dead_links(stale)
        for document in stale:
            if bundle := outcome.bundles.get(document.name):
                used = inputs[document.name] = [str(p) for p in outcome.inputs[document.name]]
                # A file saved during the render may be newer than the page, which stays stale.
                if not _saved_since(started, _files(project, document, used)):
                    bundle.stamp = _stamp(project, document, used)
                changes[document.name] = bundle
        _inputs_file(project).parent.mkdir(exist_ok=True)
        _inputs_file(project).write_text(json.dumps(inputs), encoding="utf-8")

    if hand_in and changes:
        with lock(folder):
            Ledger.read(folder).commit(folder, changes)
    elif not hand_in and (changes or not (errors or (documents and is_whole(site.SHARED)))):
        site.publish(project, folder, changes)
    return Summary(
        folder,
        written(changes),
        list(errors.values()),
        warnings,
        unchanged=len(documents) - len(stale),
        removed=len(gone),
    )


def _dead_links(documents: Iterable[Document]) -> list[str]:
    return [
        f"{document.name}: the link to {target} leads nowhere."
        for document in documents
        for target in re.findall(r"\]\(([^/:)\s][^:)\s]*\.qmd)[#)]", document.source)
        if not (document.path.parent / unquote(target)).exists()
    ]


def written(changes: dict[str, Bundle | None]) -> list[str]:
    return [
        file
        for name, bundle in changes.items()
        for file in (bundle.files if bundle else ())
        if file in (name.removesuffix(".qmd") + ending for ending in (".html", ".pdf"))
    ]


def known_inputs(project: Project) -> dict[str, list[str]]:
    """The data files that each document read. Their paths are private, and so not in the ledger."""
    with suppress(OSError, ValueError):
        return dict(json.loads(_inputs_file(project).read_bytes()))
    return {}


def version(path: Path) -> tuple[int, int]:
    """When the file was last changed in any way, and its size."""
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return max(status.st_mtime_ns, status.st_ctime_ns), status.st_size


def _inputs_file(project: Project) -> Path:
    return project.root / ".quarto" / "samplebook-inputs.json"


def _files(project: Project, document: Document, inputs: Iterable[str]) -> list[Path]:
    return [*(project.root / file for file in document.uses), *map(Path, inputs)]


def _saved_since(started: int, files: Sequence[Path]) -> bool:
    now = time.time_ns()
    return any(started <= version(file)[0] <= now for file in files)


def _stamp(project: Project, document: Document, inputs: Iterable[str]) -> str:
    contents = [_digest(file, version(file)) for file in _files(project, document, inputs)]
    today = time.strftime("%F") if document.fields.get("date") in ("today", "now") else ""
    return digest(json.dumps([_installation(), document.source, contents, today]).encode())


@lru_cache(maxsize=4096)
def _digest(path: Path, version: tuple[int, int]) -> str:
    return digest(path)


@cache
def _installation() -> str:
    """Changes when samplebook's code or templates do."""
    code = [*PACKAGE.rglob("*.py"), *(PACKAGE / "analyses").rglob("*.py"), *TEMPLATES.rglob("*")]
    return digest(str(sorted(version(file) for file in code if file.is_file())).encode())
