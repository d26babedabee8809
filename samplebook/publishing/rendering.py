"""Renders a batch: Python computes each document once, while Quarto typesets the one before."""

import os
import re
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from samplebook.analyses import progress
from samplebook.analyses.errors import InputError
from samplebook.documents.cells import declared_params
from samplebook.publishing import page, quarto
from samplebook.publishing.ledger import Bundle
from samplebook.publishing.manuscript import Manuscript, finish
from samplebook.publishing.project import Document, Project, runs_code
from samplebook.publishing.stage import Stage


@dataclass
class Outcome:
    """Each mapping is keyed by the document's name."""

    bundles: dict[str, Bundle] = field(default_factory=dict)
    inputs: dict[str, tuple[Path, ...]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def render(
    project: Project, documents: Sequence[Document], formats: Sequence[str], *, hand_in: bool
) -> Outcome:
    outcome = Outcome()
    steps = count()

    def advance() -> None:
        # The last step, which ends the bar, is Quarto's.
        progress.report("Reports", next(steps), len(documents) + 1)

    if documents:
        quarto.locate()  # Its installation draws bars of its own.
    advance()
    for batch in _batches(documents):
        with ExitStack() as cleanup:
            _render(project, batch, formats, hand_in, outcome, advance, cleanup)
    advance()
    return outcome


def _lanes(documents: int) -> int:
    """A lane keeps three cores busy, with Python and two Quartos, and costs a second to start."""
    return max(1, min((os.cpu_count() or 1) // 3, documents // 2, 4))


def _batches(documents: Sequence[Document]) -> Iterator[list[Document]]:
    """Each document with code of its own goes alone, since it runs in its own folder."""
    if studies := [document for document in documents if not runs_code(document.source)]:
        yield studies
    yield from ([document] for document in documents if runs_code(document.source))


def _render(
    project: Project,
    documents: list[Document],
    formats: Sequence[str],
    hand_in: bool,
    outcome: Outcome,
    advance: Callable[[], None],
    cleanup: ExitStack,
) -> None:
    folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="samplebook-"))).resolve()
    lanes = _lanes(len(documents))
    stages = [
        {
            to: Stage(project, documents[lane::lanes], to, folder / f"{to}{lane}", hand_in)
            for to in formats
        }
        for lane in range(lanes)
    ]
    all_stages = [stage for lane in stages for stage in lane.values()]
    for stage in all_stages:
        cleanup.callback(stage.stop)
        if not runs_code(documents[0].source):
            stage.start(stage.documents)

    finished: dict[str, Manuscript] = {}
    results = _mapper(lanes, cleanup)(partial(_finish, hand_in=hand_in), documents)
    for index, (document, result) in enumerate(zip(documents, results, strict=True)):
        if isinstance(result, Manuscript):
            finished[document.name] = result
        else:
            outcome.errors[document.name] = result
        for stage in stages[index % lanes].values():
            stage.supply(document, finished.get(document.name))
        advance()
    if not finished:
        return

    for stage in all_stages:
        if stage.process is None:
            stage.start(stage.documents)
    for stage in all_stages:
        errors, warnings = stage.wait()
        outcome.warnings += warnings
        for name, log in errors.items():
            source = next(document.source for document in documents if document.name == name)
            outcome.errors.setdefault(
                name, f"Quarto could not render {name}{_line(source, log)}:\n{log}"
            )
    for index, document in enumerate(documents):
        if document.name not in outcome.errors:
            manuscript = finished[document.name]
            outcome.bundles[document.name] = _collect(document, manuscript, stages[index % lanes])
            outcome.inputs[document.name] = manuscript.inputs


def _line(source: str, log: str) -> str:
    """Where in the document lies the line of Python that a traceback points at."""
    pointed = re.search(r"^-+> *\d+ (.+)", log, re.MULTILINE)
    at = source.find(f"{pointed[1]}\n") if pointed else -1
    return f", line {len(source[: at + 1].splitlines())}" if at >= 0 else ""


def _mapper(lanes: int, cleanup: ExitStack) -> Callable[..., Iterator[Manuscript | str]]:
    if lanes == 1:
        return map

    import signal
    from multiprocessing import get_context

    # Ctrl-C is for this process to handle; leaving the pool ends the workers.
    pool = get_context("spawn").Pool(lanes, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    return cleanup.enter_context(pool).imap


def _finish(document: Document, *, hand_in: bool) -> Manuscript | str:
    try:
        assets = f"{document.path.stem}_files"
        own = declared_params(document.source) if document.insisted else {}
        params = {key: own[key] for key in document.insisted}
        return finish(document.source, document.path, params, assets, hand_in=hand_in)
    except InputError as error:
        return str(error)
    except Exception:
        # A fault of ours on one report must not cost the user the others.
        return f"samplebook itself failed on {document.name}.\n{traceback.format_exc()}"


def _collect(document: Document, manuscript: Manuscript, stages: dict[str, Stage]) -> Bundle:
    bundle = Bundle({}, manuscript.card)
    if "html" in stages:
        folder = stages["html"].folder
        bundle = page.collect(folder, document.output(".html"), bundle.card, "typst" in stages)
    if "typst" in stages:
        bundle.files[document.output(".pdf")] = stages["typst"].output(document).read_bytes()
    return bundle
