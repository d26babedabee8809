"""The record of what we wrote in an output folder. Only that is ever replaced or removed."""

import hashlib
import os
import shutil
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import msgspec

from samplebook import conda
from samplebook.analyses.errors import InputError

NAME = ".samplebook.json"


class Section(msgspec.Struct, array_like=True):
    anchor: str
    title: str
    text: str


class Card(msgspec.Struct):
    """What the front page and the search know of a report. `picture` is relative to its page."""

    title: str = ""
    order: str = ""
    finding: str = ""
    picture: str = ""
    picture_alt: str = ""
    samples: list[dict[str, Any]] = []
    sections: list[Section] = []


@dataclass
class Bundle:
    """Files that are published together, by their paths inside the output folder."""

    files: dict[str, bytes | Path]
    card: Card | None = None
    stamp: str = ""
    """A digest of all that they were made from."""


class Entry(msgspec.Struct):
    files: dict[str, str]
    card: Card | None
    stamp: str


class Ledger(msgspec.Struct):
    """It is published with the site, so it holds only digests and what the pages show."""

    entries: dict[str, Entry] = {}
    unsettled: list[tuple[str, str]] = []
    """Files, with their digests, that a killed run may have put in place."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return msgspec.json.decode((folder / NAME).read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return cls()

    def commit(self, folder: Path, changes: Mapping[str, Bundle | None]) -> None:
        """Put bundles in place, or withdraw them, all or none. Hold `lock` since `read`."""
        contents = {n: c for bundle in changes.values() if bundle for n, c in bundle.files.items()}
        digests = {name: digest(content) for name, content in contents.items()}
        ours = {*self.unsettled, *(p for e in self.entries.values() for p in e.files.items())}
        present = {name: digest(folder / name) for name in contents}
        changed = [name for name in contents if present[name] != digests[name]]
        if theirs := [n for n in changed if present[n] and (n, present[n]) not in ours]:
            raise InputError(
                f"Nothing was written, because {folder} holds files that samplebook did not write, "
                f"or that were edited since: {', '.join(theirs[:5])}"
                f"{', ...' if theirs[5:] else ''}. Move them away, or choose another folder."
            )

        entries = {key: entry for key, entry in self.entries.items() if key not in changes}
        for key, bundle in changes.items():
            if bundle:
                files = {name: digests[name] for name in bundle.files}
                entries[key] = Entry(files, bundle.card, bundle.stamp)
        kept = {name for entry in entries.values() for name in entry.files}

        folder.mkdir(parents=True, exist_ok=True)
        # Writing, which can fail, is done aside. What is left is a series of renames.
        with TemporaryDirectory(prefix=".samplebook-", dir=folder) as aside:
            during = Ledger(self.entries, [*self.unsettled, *digests.items()])
            after = Ledger(dict(sorted(entries.items())))
            steps = [
                (NAME, msgspec.json.encode(during)),
                *((name, contents[name]) for name in changed),
                (NAME, msgspec.json.encode(after)),
            ]
            for index, (name, content) in enumerate(steps):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, Path):
                    shutil.copyfile(content, Path(aside, str(index)))
                else:
                    Path(aside, str(index)).write_bytes(content)
            with _uninterrupted():
                for name, known in ours:
                    if name not in kept:
                        _withdraw(folder, name, known)
                for index, (name, _) in enumerate(steps):
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    Path(aside, str(index)).replace(folder / name)


def digest(content: bytes | Path) -> str:
    """Empty for a file that is not there."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    try:
        with content.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable" if os.path.lexists(content) else ""


@contextmanager
def lock(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    locks = conda.cache() / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    # A few shared locks, so that the cache does not gain a file for every folder ever written.
    with FileLock(locks / digest(bytes(folder.resolve()))[:2]):
        yield


def _withdraw(folder: Path, name: str, known: str) -> None:
    path = folder / name
    if path.resolve().is_relative_to(folder.resolve()) and digest(path) == known:
        path.unlink()
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and a request to stop take effect afterwards."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if caught:
        signal.raise_signal(caught[0])
