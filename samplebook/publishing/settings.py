"""The configuration that ties a Quarto project to this installation's engine and theme."""

import os
import sys
from pathlib import Path
from typing import Any

import yaml

from samplebook.display import fonts
from samplebook.display.markup import escape
from samplebook.publishing import TEMPLATES, THEME, frontmatter, quarto
from samplebook.publishing.project import Project

LOCAL = "_quarto.yml.local"
_NOTICE = "# Rewritten by samplebook for this computer. Put your own settings in _quarto.yml.\n"


def local(project: Project, root: Path) -> dict[str, Any]:
    """The theme's defaults, less those that the project sets: Quarto lets a local file win."""
    formats = yaml.safe_load((THEME / "formats.yml").read_text(encoding="utf-8"))
    formats["html"]["template"] = str(THEME / "page.html")
    formats["typst"]["template"] = str(THEME / "report.typ")
    # Quarto takes a font path with a leading slash to start at the project's root.
    formats["typst"]["font-paths"] = [
        f"/{os.path.relpath(folder, root)}" if os.name == "posix" else str(folder)
        for folder in (THEME / "fonts", fonts.bundled_folder(), fonts.cut_folder())
    ]
    for name, defaults in formats.items():
        own = project.setting("format", name)
        for key in (*project.config, *(own if isinstance(own, dict) else ())):
            if key != "font-paths":
                defaults.pop(key, None)
    return {
        "engines": [{"path": str(TEMPLATES / "engine.js")}],
        "filters": [{"at": "pre-ast", "path": str(THEME / "parts.lua")}],
        "execute": {"daemon": False},
        "site-title": str(escape(project.title)),
        "format": formats,
    }


def refresh(project: Project, *, as_website: bool = False) -> None:
    """Write the two git-ignored files that let plain Quarto render the project.

    `quarto publish` takes only a website, but rendering one would empty the site's folder first.
    """
    path = project.root / LOCAL
    if path.exists() and not path.read_bytes().startswith(_NOTICE.encode()):
        print(f"{LOCAL} is yours, so plain Quarto will not run studies here.", file=sys.stderr)
        return
    own = {"post-render": [f'"{sys.executable}" -P -m samplebook.publishing.adoption']}
    own_type = {"type": "website"} if as_website else {}
    variables = quarto.python_variables()
    environment = project.root / "_environment.local"
    lines = environment.read_text(encoding="utf-8").splitlines() if environment.exists() else []
    lines = [line for line in lines if line.partition("=")[0] not in variables]
    lines += [f"{name}='{value}'" for name, value in variables.items()]
    for file, text in (
        (
            path,
            _NOTICE + frontmatter.dump({"project": own | own_type} | local(project, project.root)),
        ),
        (environment, "\n".join(lines) + "\n"),
    ):
        if not file.exists() or file.read_text(encoding="utf-8") != text:
            file.write_text(text, encoding="utf-8")
