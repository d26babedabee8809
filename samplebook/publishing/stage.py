"""One Quarto process, rendering one format in a private copy of the project."""

import contextlib
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from samplebook import platforms
from samplebook.documents.cells import split
from samplebook.documents.source import read_text
from samplebook.files import version
from samplebook.publishing import frontmatter, messages, quarto, settings, styles
from samplebook.publishing.configuration import CONFIG, LOCAL
from samplebook.publishing.document import Document
from samplebook.publishing.ledger import Ledger
from samplebook.publishing.manuscript import Manuscript, header_for_quarto, title_block
from samplebook.publishing.website import Website

_LARGEST_COPIED = 2**20
"""In bytes. A larger file is linked. Quarto edits only small ones, such as style sheets."""
_LARGEST_AWAITED = 2**29
"""In bytes. A waiting Quarto holds 0.3 GB, which a study of a larger file may need for a minute."""


class Stage:
    """Quarto deletes files where it renders, and two renders in one folder collide."""

    def __init__(self, site: Website, documents: Sequence[Document], to: str, folder: Path) -> None:
        self.site, self.documents, self.to, self.folder = site, list(documents), to, folder
        self.is_website = to == "html" and not site.project.single_pages
        self.has_every_page = self.is_website and site.is_interlinked
        self.inputs = list(site.documents if self.has_every_page else documents)
        self.output_folder = folder / "_site" if self.is_website else folder
        self.process: subprocess.Popen[bytes] | None = None
        self.titles: dict[str, str] = {}

    @property
    def can_start_early(self) -> bool:
        """A sidebar or a listing shows titles, and those may come from the data."""
        files = (self.site.project.root / file for d in self.documents for file in d.uses)
        if any(file.is_file() and file.stat().st_size > _LARGEST_AWAITED for file in files):
            return False
        return not self.has_every_page or all("title" in d.fields for d in self.documents)

    def signature(self) -> object:
        """All that `start` gives Quarto. The bodies of our documents come later."""
        project = self.site.project
        used = (project.root / file for d in self.inputs for file in d.uses)
        files = [*project.profile_files, *(file for file in used if file.suffix != ".qmd")]
        files += (project.folder / name for name in self._kept())
        return (
            [self.to, self.site.outline, project.config_text, project.profiles],
            [document.name for document in self.documents],
            [(d.uses, split(d.source)[0] if d.is_ours else d.source) for d in self.inputs],
            [(file, version(file)) for file in files],
        )

    def take_over(self, planned: "Stage") -> None:
        """Does the work of a stage with the same signature."""
        self.site, self.documents, self.inputs = planned.site, planned.documents, planned.inputs
        for document in self.documents:
            self._write_document(document)

    def start(self) -> None:
        """Quarto reads the headers, and then waits for `supply`."""
        project = self.site.project
        for file in project.profile_files:
            self._write_config(file.name, read_text(file))
        self._write_config(CONFIG, project.config_text)
        self._copy({file for document in self.inputs for file in document.uses})
        if self.has_every_page:
            self._recall_published_pages()
        for document in self.inputs:
            self._write_document(document)
            if self.has_every_page and "html" not in document.formats:
                self.supply(document, None)
        self._run(self.documents)

    def supply(self, document: Document, manuscript: Manuscript | None) -> None:
        """Give the waiting engine its Markdown. None lets it pass over a document that failed."""
        for name, content in manuscript.expanded.files.items() if manuscript else ():
            self._write(f"{document.stem}_files/{name}", content)
        finished = manuscript.for_engine() if manuscript else {"markdown": "", "cells": []}
        self._write(f"{document.name}.finished", msgspec.json.encode(finished))
        if manuscript:
            self.titles[document.name] = manuscript.card.title
        if self.process and self.process.stdin:
            with contextlib.suppress(OSError):
                self.process.stdin.write(b"\n")

    def wait(self) -> tuple[dict[str, str], list[str]]:
        """Quarto's error for each document that it could not render, and its warnings."""
        return self._outcome(self.documents)

    def stop(self) -> None:
        if self.process is None:
            return
        if self.process.poll() is None:
            platforms.kill_group(self.process)
        self.process.communicate()
        self.process = None

    def output(self, document: Document) -> Path:
        return self.output_folder / document.output(self.to)

    def _run(self, documents: Sequence[Document]) -> None:
        project, program = self.site.project, quarto.locate()
        inputs = self.inputs if self.has_every_page else documents
        drafts = self.site.drafts if self.has_every_page else []
        own = {"render": [f"/{_as_pattern(n)}" for n in (*(d.name for d in inputs), *drafts)]}
        config = settings.local(project, self.folder) | {"project": own}
        if self.is_website:
            resources = project.setting("project", "resources") or []
            config["project"] |= {"type": "website", "output-dir": "_site", "resources": resources}
            config["website"] = settings.for_website(project)
        else:
            config["site-title"] = project.title
        self._write(LOCAL, frontmatter.dump(config))

        command = [*program.command, "render"]
        if any("html" in d.formats and d not in documents for d in inputs):
            # A listing reads the pages that it lists, so it comes after them.
            ordered = sorted(documents, key=lambda document: "listing" in document.fields)
            command += (f"./{_as_pattern(document.name)}" for document in ordered)
        environment = program.environment | {
            # Quarto's temporary files go with the stage, even if it is killed.
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self.folder.parent)),
            "QUARTO_PROFILE": ",".join(project.profiles),
            "SAMPLEBOOK_HAND_IN": str(project.hand_in),
            "SAMPLEBOOK_SOLUTIONS": str(project.solutions),
            "SAMPLEBOOK_STAGED": "every page" if self.has_every_page else "some pages",
            "NO_COLOR": "1",
        }
        if self.is_website:
            environment |= styles.restore(self.folder, {f for d in self.inputs for f in d.uses})
        with (self.folder / ".log").open("wb") as log:
            self.process = platforms.start_group(
                [*command, "--to", self.to, "--no-clean"],
                cwd=self.folder,
                env=environment,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )

    def _outcome(self, documents: Sequence[Document]) -> tuple[dict[str, str], list[str]]:
        if self.process is None:
            self._run(documents)
        assert self.process is not None
        failed = self.process.wait() != 0
        self.stop()
        log = messages.tidied(self.folder / ".log")
        missing = [document for document in documents if not self.output(document).exists()]
        said = messages.warnings(log, documents)
        if not failed and not missing:
            if self.is_website:
                styles.keep(self.folder)
            return {}, said
        if len(documents) == 1 or not missing:
            log = log or f"Quarto wrote no {documents[0].output(self.to)}."
            return {document.name: messages.error(log, document) for document in documents}, []
        # Quarto stops at the first error. If the log does not end with the first missing document,
        # render that alone to get its message.
        errors: dict[str, str]
        if failed and (last := messages.last_part(log, missing[0])):
            errors, warnings = {missing[0].name: messages.error(last, missing[0])}, list[str]()
        else:
            errors, warnings = self._outcome(missing[:1])
        # The rest follow, with those whose listings and redirects it never finished.
        rest = [d for d in (documents if self.has_every_page else missing) if d is not missing[0]]
        for document in rest:
            self.output(document).unlink(missing_ok=True)
        more_errors, more_warnings = self._outcome(rest) if rest else ({}, [])
        return errors | more_errors, said + warnings + more_warnings

    def _recall_published_pages(self) -> None:
        """Listings and the sitemap build on the pages that are not rendered again."""
        folder = self.site.project.folder
        entries = Ledger.read(folder).entries
        for name, entry in entries.items():
            if entry.card:
                self.titles.setdefault(name, entry.card.title)
        for name in self._kept():
            if (folder / name).is_file():
                self._write(f"_site/{name}", (folder / name).read_bytes())
        for name in self.site.drafts:
            self._write(name, "---\ntitle: Draft\ndraft: true\n---\n" if name[-2:] == "md" else "")

    def _kept(self) -> list[str]:
        pages = [d.output("html") for d in self.inputs if d not in self.documents]
        return [*pages, "sitemap.xml", "listings.json"] if pages else []

    def _copy(self, files: set[Path]) -> None:
        root = self.site.project.root
        assets = [f"{document.stem}_files" for document in self.inputs]
        written = self.site.outputs | {f"{document.stem}.typ" for document in self.inputs}
        for file in files:
            copy = self.folder / file
            if file.as_posix() in written or any(map(file.is_relative_to, assets)):
                continue
            if copy.exists() or str((root / file).resolve()) in self.site.rosters:
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            if (root / file).stat().st_size > _LARGEST_COPIED and file.suffix != ".css":
                platforms.link_or_copy(root / file, copy)
            else:
                shutil.copyfile(root / file, copy)

    def _write_config(self, name: str, text: str) -> None:
        """A copy of a file of settings, without `project:`, which the local file then gives."""
        fields = frontmatter.parse(text, name, typed=False)
        changes: Mapping[str, object] = title_block(fields, hand_in=self.site.project.hand_in)
        text = frontmatter.edit_yaml(text.rstrip() + "\n", {**changes, "project": None})
        self._write(name, f"{text}project: {{}}\n")

    def _write_document(self, document: Document) -> None:
        project = self.site.project
        if document.is_ours:
            title = self.titles.get(document.name, "")
            self._write(document.name, header_for_quarto(project, document, {}, title))
            self._write(f"{document.name}.waiting", document.source)  # For `code-tools`.
        elif document.path.suffix == ".ipynb":
            self._write(document.name, document.path.read_bytes())
        else:
            self._write(document.name, document.source)
        with contextlib.suppress(OSError):  # For `date: last-modified`.
            shutil.copystat(project.root / document.origin.name, self.folder / document.name)

    def _write(self, name: str, content: str | bytes) -> None:
        """In one step, because Quarto may be looking for the file."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.folder / ".partial"
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)


def _as_pattern(name: str) -> str:
    """Quarto takes every name as a pattern."""
    return re.sub(r"[][*{}()!|]", "?", name)
