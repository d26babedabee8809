"""A folder of documents with a _quarto.yml: which are reports, and which files each one uses."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from samplebook.analyses.errors import InputError
from samplebook.publishing import frontmatter

CONFIG = "_quarto.yml"
HAND_IN = "_hand-in"
_SETTINGS = {CONFIG, "_metadata.yml", "_variables.yml", "_brand.yml", "_environment"}
_WORD = re.compile(r"""[^\s/\\"'`()<>\[\]{},:=#?]+""")
_INCLUDE = re.compile(r"""^\{\{<\s*include\s+["']?(.+?)["']?\s*>\}\}[ \t]*$""", re.MULTILINE)
_STUDY = re.compile(r"^[ \t]*`{3,}\s*\{study\}|`\{study\} ", re.MULTILINE)
_CELL = re.compile(r"^[ \t]*`{3,}\s*\{\w|`\{python\} ", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    name: str
    """The path inside the project, with forward slashes."""
    path: Path
    source: str
    fields: dict[str, Any]
    uses: tuple[Path, ...]
    """The project's files that Quarto may need, as paths inside the project."""
    insisted: tuple[str, ...] = ()
    """Its parameters that came from -P, each of which must have an effect."""

    def output(self, ending: str) -> str:
        return self.name.removesuffix(".qmd") + ending


def has_studies(source: str) -> bool:
    """The engine's test, which spares the import of the numerical libraries."""
    return bool(_STUDY.search(source))


def runs_code(source: str) -> bool:
    return not has_studies(source) and bool(_CELL.search(source))


@dataclass(frozen=True)
class Project:
    root: Path
    config_text: str

    @cached_property
    def config(self) -> dict[str, Any]:
        return frontmatter.parse(self.config_text, CONFIG, typed=True)

    @classmethod
    def find(cls, start: Path) -> Self:
        """The project in this folder, or the nearest one above it."""
        if not start.is_dir():
            raise InputError(f"There is no folder {start}. Make one with: samplebook new {start}")
        for root in (start.resolve(), *start.resolve().parents):
            if (root / CONFIG).is_file():
                return cls(root, _text(root / CONFIG).rstrip() + "\n")
        if (start / "source" / CONFIG).is_file():
            raise InputError(f"The project of these reports is in {start / 'source'}. Name that.")
        raise InputError(
            f"{start.resolve()} is not in a project: it has no {CONFIG}. "
            "Make one with: samplebook new DIR"
        )

    def setting(self, section: str, key: str) -> Any:
        fields = self.config.get(section)
        return fields.get(key) if isinstance(fields, dict) else None

    @property
    def title(self) -> str:
        return str(self.setting("website", "title") or "Statistics reports")

    @property
    def site(self) -> Path:
        return self.root / str(self.setting("project", "output-dir") or "_site")

    @property
    def styles(self) -> list[str]:
        """The project's own style sheets, for the front page."""
        named = self.config.get("css") or []
        names = [named] if isinstance(named, str) else named
        return [file.as_posix() for file in map(Path, names) if file in self.files]

    @cached_property
    def files(self) -> list[Path]:
        """Every file but the hidden ones, outputs and installed packages, inside the project."""
        found: list[Path] = []
        for folder, folders, names in os.walk(self.root, followlinks=True):
            here = Path(folder)
            foreign = {"pyvenv.cfg", "conda-meta", ".samplebook.json"} & {*names, *folders}
            loops = here.is_symlink() and here.parent.resolve().is_relative_to(here.resolve())
            if here != self.root and (foreign or loops or here == self.site):
                folders.clear()
                continue
            folders[:] = [f for f in folders if not re.match(r"\.|node_modules|__pycache__", f)]
            inside = here.relative_to(self.root)
            found += (inside / name for name in names if not name.startswith("."))
        return sorted(found)

    def names(self) -> list[str]:
        """The documents that `project: render:` selects. As in Quarto, _name.qmd is never one."""
        patterns = self.setting("project", "render") or ["**/*.qmd"]
        chosen: set[Path] = set()
        for pattern in [patterns] if isinstance(patterns, str) else map(str, patterns):
            paths = set(self.root.glob(pattern.lstrip("!/") or "*"))
            paths |= {path for folder in paths for path in folder.rglob("*.qmd")}
            chosen = chosen - paths if pattern.startswith("!") else chosen | paths
        return [
            file.as_posix()
            for file in self.files
            if file.suffix == ".qmd"
            and self.root / file in chosen
            and not any(part.startswith("_") for part in file.parts)
        ]

    def document(self, name: str) -> Document:
        path = self.root / name
        source = self._with_includes(path, path.parent)
        homes = set(Path(name).parents)
        settings = [f for f in self._settings if f.parent in homes]
        words = set(_WORD.findall(unquote(source)))
        for file in settings:
            words.update(_WORD.findall(_text(self.root / file)))
        # A program can open or import anything beside it, whatever its text mentions.
        near = Path(name).parent if runs_code(source) else None
        named = {file for word in words for file in self._by_word.get(word, ())}
        uses = {
            *settings,
            *(f for f in named if words.issuperset(_WORD.findall(_below(f, homes)))),
            *(f for f in self._resources if near and f.is_relative_to(near)),
            *self._extensions,
        }
        return Document(name, path, source, frontmatter.read(source, name), tuple(sorted(uses)))

    @cached_property
    def _resources(self) -> list[Path]:
        return [f for f in self.files if f.suffix not in (".qmd", ".local")]

    @cached_property
    def _settings(self) -> list[Path]:
        return [f for f in self.files if f.name in _SETTINGS]

    @cached_property
    def _extensions(self) -> list[Path]:
        return [f for f in self._resources if "_extensions" in f.parts]

    @cached_property
    def _by_word(self) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for file in self._resources:
            for word in _WORD.findall(file.name)[-1:]:
                index.setdefault(word, []).append(file)
        return index

    def _with_includes(self, path: Path, folder: Path, depth: int = 0) -> str:
        """Included text may hold studies, so it is put in place before they are computed."""
        if depth > 20:
            raise InputError(f"{path.name} includes itself. Remove the include.")

        def included(match: re.Match[str]) -> str:
            file = self.root / match[1][1:] if match[1].startswith("/") else folder / match[1]
            return self._with_includes(file, folder, depth + 1)

        return _INCLUDE.sub(included, _text(path))


def _below(file: Path, homes: set[Path]) -> str:
    """The part of the file's path that a document in one of these folders has to spell out."""
    return file.relative_to(next(p for p in file.parents if p in homes)).as_posix()


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again in that encoding.") from None
