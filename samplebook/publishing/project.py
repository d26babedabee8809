"""A folder of documents with a _quarto.yml: which are reports, and which files each one uses."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from samplebook.analyses.errors import InputError
from samplebook.documents.cells import replace_includes, runs_code
from samplebook.publishing import configuration, frontmatter
from samplebook.publishing.configuration import CONFIG, as_list, read_text

HAND_IN = "_hand-in"
_SETTINGS = re.compile(r"_(metadata|variables|brand)\.ya?ml|_environment(-.+|\.local)?")
_NAMES_OTHER_FILES = (".yml", ".yaml", ".css", ".lua", ".typ")
_WORD = re.compile(r"""[^\s/\\"'`()<>\[\]{},:=#?]+""")


@dataclass(frozen=True)
class Document:
    name: str
    """The path inside the project, with forward slashes."""
    path: Path
    source: str
    fields: dict[str, Any]
    uses: tuple[Path, ...]
    """The project's files that Quarto may need, as paths inside the project."""
    overrides: tuple[str, ...] = ()
    """Its parameters that came from -P, each of which must have an effect."""

    def output(self, ending: str) -> str:
        return self.name.removesuffix(".qmd") + ending


@dataclass(frozen=True)
class Project:
    root: Path
    config_text: str
    _sources: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def profiles(self) -> list[str]:
        """The Quarto profiles that are active. The first has the last word."""
        return configuration.active_profiles(self.root, self._base_config)

    @cached_property
    def profile_files(self) -> list[Path]:
        files = (configuration.yaml_file(self.root, f"_quarto-{name}") for name in self.profiles)
        return [file for file in files if file]

    @cached_property
    def config(self) -> dict[str, Any]:
        """_quarto.yml, merged with the active profiles' files and the metadata files they name."""
        layers = [self._base_config, *map(configuration.read_yaml, reversed(self.profile_files))]
        return configuration.with_metadata_files(configuration.merge(layers), self.root)

    @cached_property
    def _base_config(self) -> dict[str, Any]:
        return frontmatter.parse(self.config_text, CONFIG, typed=True)

    @classmethod
    def find(cls, start: Path) -> Self:
        """The project in this folder, or the nearest one above it."""
        if not start.is_dir():
            raise InputError(f"There is no folder {start}. Make one with: samplebook new {start}")
        for root in (start.resolve(), *start.resolve().parents):
            if (root / CONFIG).is_file():
                return cls(root, read_text(root / CONFIG).rstrip() + "\n")
        if (start / "source" / CONFIG).is_file():
            raise InputError(f"The project of these reports is in {start / 'source'}. Name that.")
        raise InputError(
            f"{start.resolve()} is not in a project: it has no {CONFIG}. "
            "Make one with: samplebook new DIR"
        )

    def setting(self, section: str, key: str) -> Any:
        return configuration.nested(self.config, section, key)

    @property
    def title(self) -> str:
        return str(self.setting("website", "title") or "Statistics reports")

    @property
    def site(self) -> Path:
        return self.root / str(self.setting("project", "output-dir") or "_site")

    @property
    def styles(self) -> list[str]:
        """The project's own style sheets, for the front page."""
        files = (Path(str(name)) for name in as_list(self.config.get("css")))
        return [file.as_posix() for file in files if file in self.files]

    @cached_property
    def files(self) -> list[Path]:
        return self.list_files()

    def list_files(self) -> list[Path]:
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
        documents = [
            file
            for file in self.files
            if file.suffix == ".qmd" and not any(part.startswith("_") for part in file.parts)
        ]
        chosen = configuration.selected(documents, self.setting("project", "render"))
        return [file.as_posix() for file in chosen]

    def source(self, name: str) -> str:
        """A document's text, with its includes in place."""
        if name not in self._sources:
            self._sources[name] = self._with_includes(self.root / name, (self.root / name).parent)
        return self._sources[name]

    def document(self, name: str) -> Document:
        source = self.source(name)
        fields = frontmatter.read(source, name)
        homes = set(Path(name).parents)
        uses = {file for file in self._settings if file.parent in homes}
        words = set(_WORD.findall(unquote(source)))
        # Settings, style sheets and filters name further files, which may name others in turn.
        unread = set(uses)
        while unread:
            for file in unread:
                words.update(self._words_in(file))
            mentioned = {file for word in words for file in self._by_word.get(word, ())} - uses
            found = {f for f in mentioned if words.issuperset(_WORD.findall(_below(f, homes)))}
            uses |= found
            unread = {file for file in found if file.suffix in _NAMES_OTHER_FILES}
        if runs_code(source):
            # A program can open or import anything beside it, whatever its text mentions.
            uses.update(file for file in self._resources if file.is_relative_to(Path(name).parent))
        uses.update(self._extensions)
        return Document(name, self.root / name, source, fields, tuple(sorted(uses)))

    def _words_in(self, file: Path) -> list[str]:
        if file.name.startswith("_metadata."):
            # Quarto would expand its aliases without limit, and blame no file for an error.
            configuration.read_yaml(self.root / file)
        text = (self.root / file).read_text(encoding="utf-8", errors="replace")
        return _WORD.findall(text)

    @cached_property
    def _resources(self) -> list[Path]:
        return [f for f in self.files if f.suffix not in (".qmd", ".local")]

    @cached_property
    def _settings(self) -> list[Path]:
        configs = [Path(CONFIG), *(Path(file.name) for file in self.profile_files)]
        return configs + [file for file in self.files if _SETTINGS.fullmatch(file.name)]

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

        def included(name: str) -> str:
            file = self.root / name[1:] if name.startswith("/") else folder / name
            return self._with_includes(file, folder, depth + 1)

        return replace_includes(read_text(path), included)


def _below(file: Path, homes: set[Path]) -> str:
    """The part of the file's path that a document in one of these folders has to spell out."""
    return file.relative_to(next(p for p in file.parents if p in homes)).as_posix()
