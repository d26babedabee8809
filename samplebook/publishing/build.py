"""Renders the documents of a project that have changed since it was last built."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from samplebook.analyses.errors import InputError
from samplebook.publishing import scratch, settings, site, stamps, transaction
from samplebook.publishing.drafts import is_draft
from samplebook.publishing.ledger import Bundle, Ledger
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
    folder = project.root / HAND_IN if hand_in else project.site
    scratch.remove_abandoned()
    transaction.remove_leftovers(folder)
    settings.refresh(project)
    ledger = Ledger.read(folder)
    inputs = stamps.known_inputs(project)

    names = [name for name in project.names() if hand_in or not is_draft(project, name)]
    documents, errors = _read(project, names)
    stale = [
        d
        for d in documents
        if not ledger.is_intact(folder, d.name)
        or ledger.entries[d.name].stamp != stamps.stamp(project, d, inputs.get(d.name, ()))
    ]
    changes: dict[str, Bundle | None] = {}
    warnings: list[str] = []
    if stale:
        from samplebook.publishing.rendering import render

        formats = ["typst"] if hand_in else ["html", "typst"]
        outcome = render(project, stale, formats, hand_in=hand_in)
        errors, warnings = errors | outcome.errors, outcome.warnings + _dead_links(stale)
        for document in stale:
            if bundle := outcome.bundles.get(document.name):
                used = inputs[document.name] = [str(p) for p in outcome.inputs[document.name]]
                # A file saved during the render may be newer than the page, which stays stale.
                if not stamps.saved_since(started, project, document, used):
                    bundle.stamp = stamps.stamp(project, document, used)
                bundle.profiles = project.profiles
                if hand_in:
                    bundle.card = None
                changes[document.name] = bundle
        stamps.remember_inputs(project, inputs)

    # The last good page of another profile may show what this profile hides.
    gone = [
        name
        for name in sorted(site.built_documents(ledger))
        if name not in names
        or (name in errors and ledger.entries[name].profiles != project.profiles)
    ]
    changes |= dict.fromkeys(gone)
    if hand_in:
        if changes or ledger.unsettled:
            with transaction.lock(folder):
                Ledger.read(folder).commit(folder, changes)
    elif changes or ledger.unsettled or _front_page_is_due(ledger, folder, names, errors):
        site.publish(project, folder, changes)
    return Summary(
        folder,
        written(changes),
        list(errors.values()),
        warnings,
        unchanged=len(documents) - len(stale),
        removed=len(gone),
    )


def _read(project: Project, names: Sequence[str]) -> tuple[list[Document], dict[str, str]]:
    """The documents that can be read, and the error of each that cannot."""
    documents, errors = [], {}
    for name in names:
        try:
            if name == "index.qmd":
                raise InputError(
                    "index.qmd would replace the front page. Rename it, and give the front page "
                    "its words under 'website: description:' in _quarto.yml."
                )
            documents.append(project.document(name))
        except InputError as error:
            errors[name] = str(error)
    return documents, errors


def _front_page_is_due(
    ledger: Ledger, folder: Path, names: Sequence[str], errors: dict[str, str]
) -> bool:
    """Whether to write the shared files although no report has changed."""
    if site.SHARED not in ledger.entries:
        return not errors
    # With no report to go stale, nothing else would notice a change of the site's title.
    return not names or not ledger.is_intact(folder, site.SHARED)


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
