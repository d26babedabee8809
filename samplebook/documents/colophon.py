"""A document's closing note."""

import platform
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TYPE_CHECKING

from markupsafe import Markup

from samplebook.display.templates import environment
from samplebook.documents.runs import Run
from samplebook.documents.visibility import ALWAYS, if_shown

if TYPE_CHECKING:
    from samplebook.reading import Table


@dataclass
class _File:
    """A file, and the reader's sentences on its columns, with the pieces that show each."""

    table: "Table"
    shown_by: set[int] = field(default_factory=set)
    sentences: dict[tuple[str, str], set[int]] = field(default_factory=dict)


def colophon(runs: list[Run]) -> str:
    """How each file was read, with its fingerprint, the seed and the versions."""
    files: dict[Table, _File] = {}
    seeds: dict[str, set[int]] = {}
    for run in runs:
        seed = getattr(getattr(run.result, "sample", run.result), "seed", None)
        if seed is not None:
            seeds.setdefault(str(seed), set()).update(run.shown_by)
        for reading in run.readings:
            file = files.setdefault(reading.table, _File(reading.table))
            file.shown_by |= run.shown_by
            for column, account in reading.columns.items():
                for sentence in account:
                    file.sentences.setdefault((column, sentence), set()).update(run.shown_by)
    return (
        environment()
        .get_template("colophon.md")
        .render(
            files=list(files.values()),
            seeds=sorted(seed for seed in seeds if ALWAYS in seeds[seed]),
            other_seeds={seed: by for seed, by in sorted(seeds.items()) if ALWAYS not in by},
            if_shown=lambda by, caller, **how: Markup(if_shown(caller().strip(), by, **how)),
            versions=[
                f"samplebook {version('samplebook')}",
                f"Python {platform.python_version()}",
                *(f"{name} {version(name.lower())}" for name in ("NumPy", "SciPy", "Matplotlib")),
            ],
        )
    )
