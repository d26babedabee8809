"""What templates/engine.js runs under plain Quarto: a JSON request in, a JSON answer out."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from samplebook.analyses.errors import InputError
from samplebook.documents.cells import runs_code
from samplebook.publishing import settings
from samplebook.publishing.manuscript import finish
from samplebook.publishing.project import Project


def claims(path: str) -> dict[str, object]:
    """For this document and the project's others, whether it is ours and not another engine's."""
    project = Project.find(Path(path).parent)
    settings.require_current(project)
    ours = {}
    for file in (Path(path), *(project.root / name for name in project.names())):
        ours[str(file)] = True  # Rendering a document that cannot be read reports why.
        with suppress(InputError):
            ours[str(file)] = not runs_code(project.source(str(file)))
    return {"claims": ours}


def markdown(path: str, params: dict[str, object], assets: str) -> dict[str, object]:
    source = Project.find(Path(path).parent).source(path)
    manuscript = finish(source, Path(path), params, assets, hand_in=False)
    return {"markdown": manuscript.markdown, "files": manuscript.files}


if __name__ == "__main__":
    questions: dict[str, Callable[..., object]] = {"claims": claims, "markdown": markdown}
    try:
        answer = questions[sys.argv[1]](**msgspec.json.decode(Path(sys.argv[2]).read_bytes()))
    except InputError as error:
        answer = {"error": str(error)}
    sys.stdout.buffer.write(msgspec.json.encode(answer))
