"""Finds a suitable Quarto, or installs one."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from samplebook import conda

SERIES = "1.9"


@cache
def locate() -> tuple[str, dict[str, str]]:
    """Quarto's program, and the environment to run it in."""
    environment = os.environ | python_variables()
    if (program := shutil.which("quarto")) and _is_suitable(program):
        return program, environment

    advice = (
        f"Connect to the internet, or install Quarto {SERIES} from https://quarto.org/download."
    )
    prefix = conda.provide(f"quarto-{SERIES}", f"quarto {SERIES}.*", advice)
    if os.name == "nt":
        prefix /= "Library"

    def tool(name: str) -> str:
        return str(shutil.which(name, path=prefix / "bin"))

    # What activating the conda environment would set, but for its wrong path to deno_dom.
    return tool("quarto"), environment | {
        "QUARTO_DENO": tool("deno"),
        "QUARTO_PANDOC": tool("pandoc"),
        "QUARTO_TYPST": tool("typst"),
        "QUARTO_ESBUILD": tool("esbuild"),
        "QUARTO_DART_SASS": tool("sass"),
        "QUARTO_SHARE_PATH": str(prefix / "share" / "quarto"),
        "QUARTO_DENO_DOM": str(next(prefix.glob("lib/*deno_dom*"), "")),
    }


def python_variables() -> dict[str, str]:
    """Points the engine and Jupyter at this Python and its own kernel."""
    return {
        "SAMPLEBOOK_PYTHON": sys.executable,
        "QUARTO_PYTHON": sys.executable,
        "JUPYTER_PATH": str(Path(sys.prefix, "share", "jupyter")),
    }


def _is_suitable(program: str) -> bool:
    # An inactive conda environment's Quarto cannot tell its version, and could not render either.
    version = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    return version.startswith(f"{SERIES}.")
