"""The opening of a report: words only."""

from samplebook.analyses.findings import Findings
from samplebook.presenting.look import Look
from samplebook.presenting.sections import Parts

CODE = ()


def present(r: Findings, look: Look) -> Parts:
    return Parts(facts={"s": r.summary})
