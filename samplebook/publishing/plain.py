"""Runs Quarto on the user's own arguments, with the project made ready for it."""

import subprocess
from collections.abc import Callable, Sequence
from itertools import takewhile
from pathlib import Path

from samplebook.analyses.errors import InputError
from samplebook.publishing import quarto, settings
from samplebook.publishing.project import Project, has_studies


def run(arguments: Sequence[str], build: Callable[[Project], None]) -> int:
    """Quarto's exit status. What `publish` sends is the site as `build` makes it."""
    program, environment = quarto.locate()
    project = _project(arguments)
    if project is None:
        return subprocess.call([program, *arguments], env=environment)

    # To Quarto, pdf means LaTeX; samplebook's PDFs are set by Typst.
    arguments = [{"pdf": "typst", "--to=pdf": "--to=typst"}.get(word, word) for word in arguments]
    publishing = arguments[0] == "publish"
    if publishing:
        build(project)
        arguments = [*(word for word in arguments if word != "--no-render"), "--no-render"]
    try:
        settings.refresh(project, as_website=publishing)
        return subprocess.call([program, *arguments], env=environment)
    finally:
        settings.refresh(project)


def _project(arguments: Sequence[str]) -> Project | None:
    """The project that these arguments render, if any."""
    command, *rest = arguments or [""]
    if command not in ("render", "preview", "publish") or {"-h", "--help", "accounts"} & {*rest}:
        return None
    # The target comes before any option, whose value may be a path too.
    words = takewhile(lambda word: not word.startswith("-"), rest)
    target = next(filter(Path.exists, map(Path, words)), Path())
    try:
        return Project.find(target if target.is_dir() else target.parent)
    except InputError:
        # Outside a project, Quarto would print the studies' cells, and call that a success.
        if target.is_dir() or has_studies(target.read_text("utf-8", errors="replace")):
            raise
        return None
