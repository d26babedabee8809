"""Starts projects and documents from the templates. Nothing here replaces a file."""

import ast
import filecmp
import json
import os
import re
import shutil
import unicodedata
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from samplebook.analyses.errors import InputError, unknown
from samplebook.publishing import TEMPLATES, frontmatter, settings
from samplebook.publishing.project import CONFIG, Project, runs_code

# In a checkout and in an installed package alike, the worked reports lie beside the templates.
WORKED = TEMPLATES.parent / "reports"
_EXAMPLE = re.compile(r"data/[\w.-]+\w")
_ASSIGNMENT = re.compile(r"^(\w+) = (['\"].*)$", re.MULTILINE)


def starters() -> dict[str, Path]:
    paths = [*sorted((TEMPLATES / "starters").glob("*.qmd")), *sorted(WORKED.glob("*.qmd"))]
    # The showcase's report on the geyser is the standard starter with a title.
    return {path.stem: path for path in paths if path.stem != "old-faithful"}


def config(title: str) -> str:
    template = (TEMPLATES / "project" / CONFIG).read_text(encoding="utf-8")
    return frontmatter.edit_yaml(template, {"website": {"title": title}})


def slug(text: str) -> str:
    """A name that is safe in a path, a link and a command, in the text's own script."""
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in text.lower())
    name = unicodedata.normalize("NFC", "-".join("".join(kept).split()))
    return name.encode()[:80].decode(errors="ignore").strip("-") or "report"


def numbered(name: str, is_free: Callable[[str], bool]) -> str:
    """The first of name, name-2, name-3 and so on that is free."""
    return next(filter(is_free, (f"{name}-{n}" if n > 1 else name for n in count(1))))


def new(folder: Path) -> Project:
    """A project with one example report. Templates spell a leading dot as "dot-"."""
    template = TEMPLATES / "project"
    files = {
        path.relative_to(template).as_posix().replace("dot-", "."): path.read_text("utf-8")
        for path in template.rglob("*")
        if path.is_file()
    }
    files[CONFIG] = config("Statistics reports")
    files["requirements.txt"] += _requirement()
    if taken := [name for name in sorted(files) if (folder / name).exists()]:
        raise InputError(f"{folder} already has {', '.join(taken)}. Choose a new folder.")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    project = Project.find(folder)
    add(project, "standard", None, None, {}, {})
    return project


def add(
    project: Project,
    starter: str,
    data: Path | None,
    name: str | None,
    params: Mapping[str, object],
    fields: Mapping[str, object],
) -> Path:
    """A new document in reports/, with copies of the data files that it needs."""
    if starter not in starters():
        raise unknown("starter", starter, starters())
    source = starters()[starter].read_text(encoding="utf-8")
    own = parameters(source)
    params = dict(params)
    if data:
        if "data" not in own:
            raise InputError(f"The starter '{starter}' takes no data file. Leave out {data}.")
        params["column"] = _column(data, params, own.get("column"))
    if runs_code(source) and (extra := params.keys() - own.keys()):
        raise unknown("parameter", min(extra), own)

    folder = project.root / "reports"
    for example in set(_EXAMPLE.findall(source)):
        replaced = data and example == own["data"] and source.count(example) == 1
        if (WORKED / example).is_file() and not replaced:
            source = source.replace(example, _adopt(WORKED / example, folder))
    if data and data.resolve().is_relative_to(project.root):
        params["data"] = Path(os.path.relpath(data.resolve(), folder)).as_posix()
    elif data:
        params["data"] = _adopt(data, folder)
    source = frontmatter.edit(_with_parameters(source, params), fields)

    if name is None and starter == "standard":
        name = Path(parameters(source)["data"]).stem
    name = numbered(slug(name or starter), lambda n: not (folder / f"{n}.qmd").exists())
    folder.mkdir(exist_ok=True)
    with (folder / f"{name}.qmd").open("x", encoding="utf-8") as file:
        file.write(source)
    settings.refresh(project)
    return folder / f"{name}.qmd"


def parameters(source: str) -> dict[str, Any]:
    """A document's own. One with Python cells keeps them as assignments in its first cell."""
    if runs_code(source):
        return {key: ast.literal_eval(value) for key, value in _ASSIGNMENT.findall(source)}
    return dict(frontmatter.read(source, "The starter").get("params", {}))


def _with_parameters(source: str, params: Mapping[str, object]) -> str:
    if runs_code(source):
        return _ASSIGNMENT.sub(
            lambda m: f"{m[1]} = {params[m[1]]!r}" if m[1] in params else m[0], source
        )
    return frontmatter.edit(source, {"params": params}) if params else source


def _column(data: Path, params: Mapping[str, object], own: object) -> str | list[str]:
    """The columns that were asked for, or else as many as the starter has, from the left."""
    from samplebook.publishing.report import read_columns

    asked = params.get("column", [])
    asked = [str(name) for name in asked] if isinstance(asked, list) else [str(asked)]
    table, columns = read_columns(str(data), asked, params)
    wanted = len(asked) or (len(own) if isinstance(own, list) else 1)
    names = [table.numbers(column).name for column in columns[:wanted]]
    return names if len(names) > 1 else names[0]


def _adopt(data: Path, folder: Path) -> str:
    """Copy a data file and its note into folder/data, unless the very same are there."""

    def pairs(stem: str) -> list[tuple[Path, Path]]:
        return [
            (p, folder / "data" / f"{stem}{p.suffix}") for p in (data, data.with_suffix(".yml"))
        ]

    def is_free(stem: str) -> bool:
        return all(
            not copy.exists() or (path.exists() and filecmp.cmp(path, copy, shallow=False))
            for path, copy in pairs(stem)
        )

    stem = numbered(data.stem, is_free)
    (folder / "data").mkdir(parents=True, exist_ok=True)
    for path, copy in pairs(stem):
        if path.exists() and not copy.exists():
            shutil.copyfile(path, copy)
    return f"data/{stem}{data.suffix}"


def _requirement() -> str:
    """This very version, if it came from a public git address, with no password in it."""
    from importlib.metadata import distribution

    origin = json.loads(distribution("samplebook").read_text("direct_url.json") or "{}")
    if "vcs_info" in origin and re.fullmatch(r"https://[^@]+", origin["url"]):
        return f"samplebook @ git+{origin['url']}@{origin['vcs_info']['commit_id']}\n"
    return ""
