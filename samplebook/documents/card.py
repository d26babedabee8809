"""What the front page says of a document: its title, finding, picture and figures."""

import re
from itertools import accumulate
from pathlib import PurePath

from samplebook.analyses.results import Result
from samplebook.analyses.studies.findings import Findings, findings
from samplebook.analyses.studies.summary import Summary
from samplebook.display.markup import plain
from samplebook.display.numbers import number, span
from samplebook.studies.runner import Runner
from samplebook.studies.section import Section

_FINDINGS = re.compile(r"^:::+ *\{?\.?findings\}? *\n(.*?)(?:\n\n|\n:::)", re.S | re.M)


def finding(markdown: str, sections: list[Section]) -> str:
    """The opening findings, or else the first section's, in as many sentences as fit a card."""
    opening = _FINDINGS.search(markdown)
    text = plain(opening[1]) if opening else sections[0].finding if sections else ""
    first, *rest = re.split(r"(?<=[.?]) (?=[A-Z])", text)
    return max(
        accumulate(rest, "{} {}".format, initial=first), key=lambda t: len(t) * (len(t) < 260)
    )


def picture(sections: list[Section]) -> tuple[str | None, str]:
    """The first figure that is not too tall for a card, and its description."""

    def tall(image: bytes) -> bool:
        found = re.search(rb'height="([\d.]+)pt"', image)
        return bool(found and float(found[1]) > 250)

    figures = [(tall(s.files[name]), name, alt) for s in sections for name, alt in s.alts.items()]
    return min(figures, key=lambda figure: figure[0])[1:] if figures else (None, "")


def title(runner: Runner) -> str | None:
    """For a document that has none: the first sample's name, and its file's title."""
    for sample, opened in runner.samples.values():
        if opened:
            table = opened.table
            whole = table.note.title or PurePath(table.file).stem
            alone = sample.name.lower() in ("value", sample.units.lower(), *whole.lower().split())
            return whole if alone else f"{whole}: {sample.name}"
    return None


def samples(runner: Runner, results: list[Result]) -> tuple[dict[str, str], ...]:
    """For each file's sample that is summarised, the figures that the front page compares."""
    files = {sample: opened.table.file for sample, opened in runner.samples.values() if opened}
    known = {r.sample: r for r in results if isinstance(r, Findings)}
    summarised = dict.fromkeys(r.sample for r in results if isinstance(r, Findings | Summary))
    each = (known.get(sample) or findings(sample) for sample in summarised if sample in files)
    return tuple(
        {
            "name": found.sample.name,
            "file": files[found.sample],
            "units": found.sample.units,
            "n": str(number(found.summary.n)),
            "mean": str(number(found.summary.mean, unit=found.summary.sd)),
            "sd": str(number(found.summary.sd)),
            "median": str(number(found.summary.median, unit=found.summary.sd)),
            "interval": str(span(found.mean_interval)),
        }
        for found in each
    )
