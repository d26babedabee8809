"""Learns which files a document's {python} cells read, with the help of kernel_startup.py."""

import os
import site
import sys
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path

from platformdirs import user_cache_path, user_config_path

from samplebook.publishing import PACKAGE, TEMPLATES

_LOG = ".reads"
_SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/share", "/Library", "/System")


def variables(stage: Path) -> dict[str, str]:
    """Environment variables that make a Jupyter kernel log, in this folder, the files it reads."""
    return {
        "PYTHONSTARTUP": str(Path(__file__).with_name("kernel_startup.py")),
        "SAMPLEBOOK_READS": str(stage / _LOG),
        "SAMPLEBOOK_PROCESS": str(os.getpid()),
    }


def files_read(stage: Path) -> set[Path]:
    """The author's own files and folders: none of Python's, the system's or the stage's."""
    if not (stage / _LOG).exists():
        return set()
    installed = [sys.prefix, sys.base_prefix, site.getusersitepackages(), *_SYSTEM]
    installed += map(str, (PACKAGE, PACKAGE.parent / "analyses", TEMPLATES, stage.parent))
    installed += map(str, (user_cache_path(), user_config_path(), Path.home() / ".ipython"))
    prefixes = tuple(folder + os.sep for folder in installed)
    found = set()
    for name in set(os.fsdecode((stage / _LOG).read_bytes()).split("\0")[:-1]):
        if name.endswith(".pyc"):
            with suppress(ValueError):
                name = source_from_cache(name)
        path = os.path.normpath(name)
        if not (path + os.sep).startswith(prefixes) and "__pycache__" not in path:
            found.add(Path(path))
    return {path for path in found if path.is_file() or path.is_dir()}
