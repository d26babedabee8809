"""Turns each column of a data file into a document and a clean CSV, ready to be named."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from samplebook import reading
from samplebook.analyses.errors import InputError
from samplebook.display.markup import escape
from samplebook.publishing import frontmatter, naming, scaffold
from samplebook.publishing.columns import columns_of_numbers, open_file
from samplebook.publishing.exporting import export
from samplebook.publishing.ledger import Subject
from samplebook.studies.files import FileFrame
from samplebook.studies.options import COLUMNS

MOST_COLUMNS = 12
"""Reports from one file, when no column is named."""
_MOST_LISTED = 20


@dataclass(frozen=True)
class Draft:
    request: naming.Request
    fields: Mapping[str, object]
    params: Mapping[str, object]

    def write(self, folder: Path, name: str) -> None:
        """Writes NAME.qmd in the folder, with its CSV and the CSV's note in data/."""
        for ending in (".csv", ".yml"):
            original, copy = self.request.data.with_suffix(ending), folder / f"data/{name}{ending}"
            try:
                copy.hardlink_to(original)
            except OSError:
                shutil.copyfile(original, copy)
        params = {**self.params, "data": f"data/{name}.csv", "column": self.request.subject.column}
        starter = scaffold.starters()["standard"].read_text(encoding="utf-8")
        source = frontmatter.edit(starter, {**self.fields, "params": params})
        (folder / f"{name}.qmd").write_text(source, encoding="utf-8")


@dataclass
class Drafter:
    """Drafts into `temporary` the reports meant for `folder`, and notes what to tell the user."""

    temporary: Path
    folder: Path
    asked: Sequence[str]
    params: Mapping[str, object]
    fields: Mapping[str, object]
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _drafts: list[Draft] = field(default_factory=list)

    @property
    def overrides(self) -> tuple[str, ...]:
        """The parameters that are for the studies, and not for the reader."""
        return tuple(key for key in self.params if key not in reading.OPTIONS)

    def draft(self, sources: Sequence[str]) -> list[Draft]:
        """A bad file or column is noted among the errors, and the others are drafted."""
        labels = _labels(sources)
        for source, label in labels.items():
            try:
                self._draft_file(source, label, among_others=len(labels) > 1)
            except InputError as error:
                self._note_error(label, error)
        return self._drafts

    def _draft_file(self, source: str, label: str, *, among_others: bool) -> None:
        params = {key: self.params[key] for key in self.overrides}
        named = _named_columns(params)
        file = open_file(
            source, self.params, [*self.asked, *chain(*named.values())] if self.asked else ()
        )
        table, columns = file.table, list(dict.fromkeys(self.asked)) or columns_of_numbers(file)
        # A position would point elsewhere in the clean CSV, so the document gets names.
        others: list[str] = []
        for key, given in named.items():
            names = [table.name(column) for column in given]
            params[key] = names if isinstance(params[key], list) else names[0]
            others += names
        if not self.asked:
            columns = [column for column in columns if column not in others] or columns
            unused = [n for n in table.numeric_columns() if n not in (*columns, *others)]
            self._note_left_out(label, "as times or identifiers", unused)
            self._note_left_out(label, f"after the first {MOST_COLUMNS}", columns[MOST_COLUMNS:])
            columns = columns[:MOST_COLUMNS]

        for wanted in columns:
            try:
                request = self._export(file, source, table.numbers(wanted).name, params)
            except InputError as error:
                self._note_error(label, error)
                continue
            column, fields = request.subject.column, dict(self.fields)
            differences = [label] if among_others else []
            if len(columns) > 1:
                differences.append(column)
            if differences and "title" in fields:
                fields["title"] = f"{fields['title']}: {escape(', '.join(differences))}"
            elif label not in (Path(source).name, "standard input"):
                fields["title"] = str(escape(f"{label}: {column}"))
            self._drafts.append(Draft(request, fields, params))

    def _export(
        self, file: FileFrame, source: str, column: str, params: Mapping[str, object]
    ) -> naming.Request:
        path = self.temporary / f"{len(self._drafts)}.csv"
        table = file.table
        export(file, [column, *chain(*_named_columns(params).values())], path, params)
        stem = "data" if source == "-" else Path(source).stem
        return naming.Request(
            preferred=naming.slug(f"{stem} {column}" if len(table.names) > 1 else stem),
            subject=Subject(table.file, column, naming.location(source, self.params, self.folder)),
            data=path,
            fingerprint=table.fingerprint,
            account=" ".join(table.account),
        )

    def _note_error(self, label: str, error: InputError) -> None:
        self.errors.append(str(error) if str(error).startswith(label) else f"{label}: {error}")

    def _note_left_out(self, label: str, reason: str, names: Sequence[str]) -> None:
        if names:
            listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if names[_MOST_LISTED:] else "")
            self.warnings.append(f"{label}: left out {reason}: {listed}. Choose any with --column.")


def _labels(sources: Sequence[str]) -> dict[str, str]:
    """What each file is called. Files of one name are numbered, since their folders are private."""
    labels: dict[str, str] = {}
    for source in dict.fromkeys(sources):
        name = "standard input" if source == "-" else Path(source).name
        alike = sum(Path(other).name == name for other in labels)
        labels[source] = f"{name} ({alike + 1})" if alike else name
    return labels


def _named_columns(params: Mapping[str, object]) -> dict[str, list[str]]:
    """The further columns that parameters such as `weights` name."""
    given = {key: params[key] for key in COLUMNS if params.get(key) is not None}
    return {key: [*map(str, v if isinstance(v, list) else [v])] for key, v in given.items()}
