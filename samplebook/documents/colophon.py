"""A document's closing note."""

import platform
from importlib.metadata import version

from samplebook.analyses.results import Result
from samplebook.display.templates import environment
from samplebook.studies.runner import Runner


def colophon(runner: Runner, results: list[Result]) -> str:
    """How each file was read, with its fingerprint, the seed and the versions."""
    seeds = {getattr(getattr(result, "sample", result), "seed", None) for result in results}
    return (
        environment()
        .get_template("colophon.md")
        .render(
            files=list(runner.files.values()),
            seeds=sorted(str(seed) for seed in seeds if seed is not None),
            versions=[
                f"samplebook {version('samplebook')}",
                f"Python {platform.python_version()}",
                *(f"{name} {version(name.lower())}" for name in ("NumPy", "SciPy", "Matplotlib")),
            ],
        )
    )
