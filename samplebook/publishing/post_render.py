"""Runs after a plain `quarto render`, to make its pages part of the site.

They get the theme's files and a place on the front page, and the next build may replace them.
Drafts are taken off the site, as are the figures of content that the page hides.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from samplebook.analyses.errors import InputError
from samplebook.publishing import page, site, transaction
from samplebook.publishing.drafts import is_draft
from samplebook.publishing.ledger import Bundle, Ledger, digest
from samplebook.publishing.project import Project


def add_to_site(project: Project, folder: Path, outputs: Sequence[Path]) -> None:
    """`outputs` are the pages and PDFs that Quarto has just put in the folder."""
    changes: dict[str, Bundle | None] = {}
    from_quarto = set(outputs)
    with transaction.lock(folder):
        ledger = Ledger.read(folder)
        for stem in {path.relative_to(folder).with_suffix("").as_posix() for path in outputs}:
            earlier = ledger.entries.get(f"{stem}.qmd")
            formats = [folder / f"{stem}.html", folder / f"{stem}.pdf"]
            # A format that was not rendered just now is kept, unless another profile made it.
            if earlier and earlier.profiles != project.profiles:
                formats = [path for path in formats if path in outputs]
            bundle = _collect(folder, stem, [path.suffix for path in formats if path.exists()])
            bundle.profiles = project.profiles
            changes[f"{stem}.qmd"] = bundle
            if folder != project.root:
                from_quarto.update(_copied_by_quarto(project, folder, stem, bundle))
        if folder == project.site.resolve():
            for name in {*changes, *site.built_documents(ledger)}:
                if is_draft(project, name):
                    print(f"{name} is a draft, so it is left off the site.", file=sys.stderr)
                    changes[name] = None
        # The commit removes those of these files that no bundle holds.
        ledger.unsettled += [(p.relative_to(folder).as_posix(), digest(p)) for p in from_quarto]
        site.commit(project, folder, ledger, changes)


def _collect(folder: Path, stem: str, endings: Sequence[str]) -> Bundle:
    bundle = Bundle({})
    if ".html" in endings:
        bundle = page.collect(folder, f"{stem}.html", order="", has_pdf=".pdf" in endings)
    if ".pdf" in endings:
        bundle.files[f"{stem}.pdf"] = folder / f"{stem}.pdf"
    return bundle


def _copied_by_quarto(project: Project, folder: Path, stem: str, bundle: Bundle) -> list[Path]:
    """All of a document's figures and tables, and the project's files that its page links to."""
    linked = [
        n for n, content in bundle.files.items() if digest(project.root / n) == digest(content)
    ]
    figures = filter(Path.is_file, (folder / f"{stem}_files").rglob("*"))
    return [*figures, *(folder / name for name in linked)]


if __name__ == "__main__":
    output_folder = Path(os.environ["QUARTO_PROJECT_OUTPUT_DIR"]).resolve()
    paths = [Path(p).resolve() for p in os.environ["QUARTO_PROJECT_OUTPUT_FILES"].splitlines()]
    paths = [p for p in paths if p.suffix in (".html", ".pdf") and p.is_relative_to(output_folder)]
    try:
        add_to_site(Project.find(Path()), output_folder, paths)
    except InputError as error:
        print(error, file=sys.stderr)
