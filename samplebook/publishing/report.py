"""The standard report on each column of some data files, with a project to edit beside them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from samplebook import reading
from samplebook.analyses.errors import InputError
from samplebook.display.markup import escape
from samplebook.publishing import TEMPLATES, frontmatter, scaffold, site
from samplebook.publishing.build import Summary, written
from samplebook.publishing.ledger import Bundle, Ledger
from samplebook.publishing.project import CONFIG, Project
from samplebook.publishing.rendering import render
from samplebook.publishing.stage import ENDINGS
from samplebook.studies.options import COLUMNS

MOST_COLUMNS = 12
"""Reports from one file, when no column is named."""
_PLACE = re.compile(r"\A\S+\.qmd(, line \d+)?: ")


def report(
    sources: Sequence[str],
    folder: Path,
    columns: Sequence[str],
    params: Mapping[str, object],
    fields: Mapping[str, object],
    formats: Sequence[str],
) -> Summary:
    """Reports already in the folder stay, unless these are their successors."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the reports with -o.")
    with TemporaryDirectory(prefix="samplebook-") as temporary:
        root = Path(temporary).resolve()
        (root / "reports" / "data").mkdir(parents=True)
        # An earlier run's settings are the user's to edit.
        kept = folder / "source" / CONFIG
        config = (
            kept.read_bytes() if kept.is_file() else scaffold.config("Statistics reports").encode()
        )
        (root / CONFIG).write_bytes(config)

        errors: list[str] = []
        warnings: list[str] = []
        labels = _labels(sources)
        for source in labels:
            try:
                warnings += _draft(root, folder, source, labels, columns, params, fields, errors)
            except InputError as error:
                errors.append(_about(labels[source], error))
        project = Project.find(root)
        typed = tuple(key for key in params if key not in reading.OPTIONS)
        documents = [replace(project.document(name), insisted=typed) for name in project.names()]
        # A format that an earlier run wrote is kept up to date, rather than removed or left stale.
        entries = Ledger.read(folder).entries
        earlier = {file for entry in entries.values() for file in entry.files}
        formats = [
            to
            for to, ending in ENDINGS.items()
            if to in formats or any(document.output(ending) in earlier for document in documents)
        ]
        outcome = render(project, documents, formats, hand_in=True)
        errors += _explained(outcome.errors, len(documents))

        changes: dict[str, Bundle | None] = {}
        for name, bundle in outcome.bundles.items():
            data = root / "reports" / "data" / Path(name).name
            for path in (root / name, data.with_suffix(".csv"), data.with_suffix(".yml")):
                if path.exists():
                    bundle.files[f"source/{path.relative_to(root).as_posix()}"] = path
            changes[name] = bundle
        if changes:
            ignored = TEMPLATES / "project" / "dot-gitignore"
            if not kept.exists():
                own = {f"source/{CONFIG}": config, "source/.gitignore": ignored.read_bytes()}
                changes["source"] = Bundle({**own})
            site.publish(project, folder, changes)
    others = sum(name not in changes and bool(entry.card) for name, entry in entries.items())
    return Summary(folder, written(changes), errors, warnings + outcome.warnings, others)


def _labels(sources: Sequence[str]) -> dict[str, str]:
    """What each file is called. Files of one name are numbered, since their folders are private."""
    labels: dict[str, str] = {}
    for source in dict.fromkeys(sources):
        name = "standard input" if source == "-" else Path(source).name
        alike = sum(Path(other).name == name for other in labels)
        labels[source] = f"{name} ({alike + 1})" if alike else name
    return labels


def _about(file: str, error: InputError) -> str:
    return str(error) if str(error).startswith(file) else f"{file}: {error}"


def _is_free(name: str, column: str, root: Path, folder: Path) -> bool:
    """A report that an earlier run left in the folder gives way only to one on the same column."""
    earlier = folder / "source" / "reports" / f"{name}.qmd"
    own = scaffold.parameters(earlier.read_text("utf-8", "replace")) if earlier.is_file() else {}
    return own.get("column", column) == column and not (root / "reports" / f"{name}.qmd").exists()


def _explained(errors: Mapping[str, str], documents: int) -> list[str]:
    """The user has no document to look in, so a message names the report, if it is about one."""
    bare = {Path(name).stem: _PLACE.sub("", text) for name, text in errors.items()}
    if len(bare) == documents and len(set(bare.values())) == 1:
        return list(set(bare.values()))
    return [f"{name}: {text}" for name, text in bare.items()]


def read_columns(
    source: str, asked: Sequence[str], params: Mapping[str, Any], others: Sequence[str] = ()
) -> tuple[reading.Table, list[str]]:
    """The table, and the columns that were asked for or else all that hold measurements."""
    options = {key: value for key, value in params.items() if key in reading.OPTIONS}
    table = reading.read(source, wanted=[*asked, *others] if asked else (), **options)
    if len(asked) == 1:
        return table, [table.numbers(asked[0]).name]
    if not (columns := list(dict.fromkeys(asked)) or table.default_columns()):
        raise InputError(
            f"{table.file} has no column of numbers. Check that it is the right file, "
            "and write any times such as 12:30 as numbers of one unit."
        )
    return table, columns


def _named_columns(params: Mapping[str, object]) -> dict[str, list[str]]:
    """The further columns that parameters such as `weights` name."""
    given = {key: params[key] for key in COLUMNS if params.get(key) is not None}
    return {key: [*map(str, v if isinstance(v, list) else [v])] for key, v in given.items()}


def _draft(
    root: Path,
    folder: Path,
    source: str,
    labels: Mapping[str, str],
    asked: Sequence[str],
    params: Mapping[str, object],
    fields: Mapping[str, object],
    errors: list[str],
) -> list[str]:
    """Write a document and a clean CSV for each column. Returns what the user should be told."""
    studied = {key: value for key, value in params.items() if key not in reading.OPTIONS}
    named = _named_columns(studied)
    table, columns = read_columns(source, asked, params, [*chain(*named.values())])
    # A position would point elsewhere in the clean CSV, so the document gets names.
    others: list[str] = []
    for key, given in named.items():
        names = [table.name(column) for column in given]
        studied[key] = names if isinstance(studied[key], list) else names[0]
        others += names
    if not asked:
        columns = [column for column in columns if column not in others] or columns
    left_out = [] if asked else columns[MOST_COLUMNS:]
    starter = scaffold.starters()["standard"].read_text(encoding="utf-8")
    stem = "data" if source == "-" else Path(source).stem
    for wanted in columns[: len(columns) - len(left_out)]:
        try:
            column = table.numbers(wanted).name
            name = scaffold.numbered(
                scaffold.slug(f"{stem} {column}" if len(table.names) > 1 else stem),
                partial(_is_free, column=column, root=root, folder=folder),
            )
            reading.export(table, [column, *others], root / "reports" / "data" / f"{name}.csv")
        except InputError as error:
            errors.append(_about(labels[source], error))
            continue
        own = {**fields, "params": {**studied, "data": f"data/{name}.csv", "column": column}}
        which = [labels[source]] * (len(labels) > 1) + [column] * (len(columns) > 1)
        if which and "title" in fields:
            own["title"] = f"{fields['title']}: {escape(', '.join(which))}"
        elif labels[source] not in (Path(source).name, "standard input"):
            own["title"] = str(escape(f"{labels[source]}: {column}"))
        (root / "reports" / f"{name}.qmd").write_text(frontmatter.edit(starter, own), "utf-8")
    passed = [] if asked else [n for n in table.numeric_columns() if n not in (*columns, *others)]
    reasons = {"as times or identifiers": passed, f"after the first {MOST_COLUMNS}": left_out}
    return [
        f"{labels[source]}: left out {reason}: {', '.join(names[:20])}"
        f"{', ...' * bool(names[20:])}. Choose any with --column."
        for reason, names in reasons.items()
        if names
    ]
