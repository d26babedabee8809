"""Starts projects and documents from the templates. Nothing here replaces a file."""

import filecmp
import json
import re
import shutil
import unicodedata
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path

from samplebook.analyses.errors import InputError, unknown
from samplebook.publishing import TEMPLATES, frontmatter, settings
from samplebook.publishing.project import CONFIG, Project

# In a checkout and in an installed package alike, the worked reports lie beside the templates.
WORKED = TEMPLATES.parent / "reports"


def starters() -> dict[str, Path]:
    paths = [*sorted((TEMPLATES / "starters").glob("*.qmd")), *sorted(WORKED.glob("*.qmd"))]
    return {path.stem: path for path in paths}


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
    own = frontmatter.read(source, starter).get("params", {})
    params = dict(params)
    if data:
        if "data" not in own:
            raise InputError(f"The starter '{starter}' takes no data file. Leave out {data}.")
        params["column"] = _column(data, params)

    folder = project.root / "reports"
    for key, value in own.items():
        if key not in params and not (data and key == "data") and _is_example(value):
            params[key] = _adopt(WORKED / value, folder)
    if data:
        inside = data.resolve().is_relative_to(folder)
        params["data"] = (
            data.resolve().relative_to(folder).as_posix() if inside else _adopt(data, folder)
        )
    source = frontmatter.edit(source, {**fields, "params": params} if params else fields)
    for example in set(
        filter(_is_example, re.findall(r"data/[\w.-]+\w", frontmatter.split(source)[1]))
    ):
        source = source.replace(example, _adopt(WORKED / example, folder))

    if name is None and starter == "standard":
        name = Path(str(params["data"])).stem
    name = numbered(slug(name or starter), lambda n: not (folder / f"{n}.qmd").exists())
    folder.mkdir(exist_ok=True)
    with (folder / f"{name}.qmd").open("x", encoding="utf-8") as file:
        file.write(source)
    settings.refresh(project)
    return folder / f"{name}.qmd"


def _column(data: Path, params: Mapping[str, object]) -> str:
    """The column that was asked for, or else the first that holds measurements."""
    from samplebook.publishing.report import read_columns

    asked = [str(params["column"])] if "column" in params else []
    return read_columns(str(data), asked, params)[1][0]


def _is_example(value: object) -> bool:
    return isinstance(value, str) and value.startswith("data/") and (WORKED / value).is_file()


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
