"""The opening of a report: words only."""

from samplebook.analyses.studies.findings import Findings
from samplebook.display.look import Look
from samplebook.display.templates import Parts

CODE = ()


def present(r: Findings, look: Look) -> Parts:
    return Parts(facts={"s": r.summary})
