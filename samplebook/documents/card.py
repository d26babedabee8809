"""What a study's run offers the front page: a title, a finding and a row of figures."""

from collections.abc import Iterable
from pathlib import PurePath

from samplebook.analyses.options import listed
from samplebook.analyses.studies.findings import Findings, findings
from samplebook.analyses.studies.summary import Summary
from samplebook.display.markup import plain
from samplebook.display.numbers import number, span
from samplebook.documents.notes import Note
from samplebook.documents.runs import Run
from samplebook.studies.register import Study
from samplebook.studies.section import Section


def title(run: Run) -> str | None:
    """For a document that has none: the sample's name, and its file's title."""
    sample = getattr(run.result, "sample", None)
    if sample is None or run.reading is None:
        return None
    table = run.reading.table
    whole = table.note.title or PurePath(table.file).stem
    if Study.of(run.result).name == "overview":
        return f"{whole}: overview"
    adds_nothing = not sample.name or sample.name.lower() in (
        "value",
        sample.units.lower(),
        *whole.lower().split(),
    )
    return whole if adds_nothing else f"{whole}: {sample.name}"


def note(run: Run, section: Section, runs: Iterable[Run]) -> Note:
    """It gives away no more than the section does, so a figure alone offers nothing."""
    shown, result = listed(run.look.show), run.result
    offered = Note()
    if "prose" in shown:
        offered.finding = section.finding
        if isinstance(result, Findings):
            opening = section.markdown.partition("\n")[2].partition("\n:::")[0]
            offered.finding = plain(opening.partition("\n\n")[0])
    if getattr(result, "groups", ()):  # A row on the front page would pool the groups.
        return offered
    has_figures = "prose" in shown or ("table" in shown and isinstance(result, Summary))
    if has_figures and run.reading and isinstance(result, Findings | Summary):
        known = (each.result for each in runs if isinstance(each.result, Findings))
        found = next((each for each in known if each.sample is result.sample), None)
        offered.sample = _row(found or findings(result.sample), run.reading.table.file)
    return offered


def _row(found: Findings, file: str) -> dict[str, str]:
    return {
        "name": found.sample.name,
        "file": file,
        "units": found.sample.units,
        "n": str(number(found.summary.n)),
        "mean": str(number(found.summary.mean, unit=found.summary.sd)),
        "sd": str(number(found.summary.sd)),
        "median": str(number(found.summary.median, unit=found.summary.sd)),
        "interval": str(span(found.mean_interval)),
    }
