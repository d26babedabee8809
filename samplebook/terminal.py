"""What the commands show while they work, and when they have finished."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from samplebook.analyses import progress

if TYPE_CHECKING:
    from samplebook.publishing.build import Summary


@contextmanager
def progress_bars() -> Iterator[None]:
    """A bar for each piece of work under way, if a person is watching."""
    if not sys.stderr.isatty():
        yield
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}

    def show(label: str, done: int, total: int) -> None:
        # Started late, so as not to draw over the bars of a first installation.
        bars.start()
        if label not in tasks:
            tasks[label] = bars.add_task(label)
        bars.update(tasks[label], completed=done, total=total, visible=done < total)

    try:
        with progress.watched_by(show):
            yield
    finally:
        if tasks:
            bars.stop()


def short(path: Path) -> str:
    inside = path.resolve().is_relative_to(Path.cwd())
    return os.path.relpath(path.resolve()) if inside else str(path)


def complain(message: object, kind: str = "Error") -> None:
    # A file's own text may be quoted, and must not drive the terminal.
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in str(message))
    click.echo(f"{click.style(kind, bold=True)}: {text}", err=True)


def summarise(summary: "Summary", *, front_page: bool = True) -> None:
    for file in summary.written:
        click.echo(f"Wrote {short(summary.folder / file)}")
    if summary.removed:
        click.echo(f"Removed reports: {summary.removed}")
    if summary.unchanged:
        click.echo(f"Unchanged reports, kept from before: {summary.unchanged}")
    usable = summary.written or not summary.errors
    if front_page and usable and (summary.folder / "index.html").exists():
        click.echo(f"Open {short(summary.folder / 'index.html')}")
    for warning in dict.fromkeys(summary.warnings):
        complain(warning, "Warning")
    for error in dict.fromkeys(summary.errors):
        complain(error)
