"""Runs after a plain `quarto render`, to make its pages part of the site.

They get the theme's files and a place on the front page, and the next build may replace them.
"""

import os
import sys
from pathlib import Path

from samplebook.analyses.errors import InputError
from samplebook.publishing import page, site
from samplebook.publishing.ledger import Bundle, Ledger, digest, lock
from samplebook.publishing.project import Project


def adopt(project: Project, folder: Path, outputs: list[Path]) -> None:
    changes = {}
    for stem in {path.relative_to(folder).with_suffix("").as_posix() for path in outputs}:
        pdf = folder / f"{stem}.pdf"
        bundle = Bundle({})
        if (folder / f"{stem}.html").exists():
            bundle = page.collect(folder, f"{stem}.html", None, pdf.exists())
        if pdf.exists():
            bundle.files[f"{stem}.pdf"] = pdf
        changes[f"{stem}.qmd"] = bundle
    with lock(folder):
        ledger = Ledger.read(folder)
        ledger.unsettled += [(p.relative_to(folder).as_posix(), digest(p)) for p in outputs]
        ledger.commit(folder, {**changes, site.SHARED: site.shared(project, ledger, changes)})


if __name__ == "__main__":
    output_folder = Path(os.environ["QUARTO_PROJECT_OUTPUT_DIR"]).resolve()
    paths = [Path(p).resolve() for p in os.environ["QUARTO_PROJECT_OUTPUT_FILES"].splitlines()]
    paths = [p for p in paths if p.suffix in (".html", ".pdf") and p.is_relative_to(output_folder)]
    try:
        adopt(Project.find(Path()), output_folder, paths)
    except InputError as error:
        print(error, file=sys.stderr)
