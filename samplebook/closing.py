"""What is said of a whole document: its colophon, its code, its title and its headline figures."""

import inspect
import platform
from collections.abc import Callable
from importlib.metadata import version
from pathlib import PurePath
from textwrap import dedent
from typing import Any

from samplebook.analyses import classical, estimates, intervals, schemes
from samplebook.analyses.batches import Batch
from samplebook.analyses.bootstrap import Estimate
from samplebook.analyses.findings import Findings, findings
from samplebook.analyses.replicates import Replicates
from samplebook.analyses.results import Result
from samplebook.analyses.statistics import Statistic
from samplebook.analyses.summary import Summary
from samplebook.presenting.numbers import number, span
from samplebook.presenting.sections import environment
from samplebook.running import Runner
from samplebook.studies import Study

# For a statistic or an interval, its functions. Any other statistic's is named after it.
_BEHIND: dict[str, list[Any]] = {
    "mean": [Batch.mean],
    "proportion": [Batch.mean],
    "median": [estimates.position, estimates.quantile],
    "quantile": [estimates.position, estimates.quantile],
    "normal": [intervals.normal],
    "percentile": [intervals.percentile],
    "basic": [intervals.stretched, intervals.basic],
    "studentized": [intervals.studentized, vars(Replicates)["pivots"].func],
    "bc": [intervals.corrected],
    "bca": [intervals.corrected, vars(Replicates)["acceleration"].func],
    "expanded": [intervals.stretched, intervals.expanded],
    "block": [schemes.block_indices, intervals.stretched, intervals.expanded],
    "order": [classical.equal_tail_ranks, classical.between_ranks],
    "wilson": [classical.wilson],
    "endpoint": [classical.endpoint],
}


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


def _arithmetic(result: Result) -> list[Callable[..., object]]:
    """The functions behind a result: those of its statistics, its study and its intervals."""
    each = [*getattr(result, "statistics", {}).values()] or [result]
    holders = [*each, *getattr(result, "rows", ()), *getattr(result, "tracks", ())]
    used = [getattr(h, "definition", None) or getattr(h, "statistic", None) for h in holders]
    kinds = sorted({kind for s in used if isinstance(s, Statistic) for kind in s.kinds})
    estimated = [one for one in each if isinstance(one, Estimate)]
    methods = [i.method for e in estimated for i in (*e.intervals.values(), e.recommended) if i]
    named = (_BEHIND.get(name) or [getattr(estimates, name, None)] for name in (*kinds, *methods))
    return [*Study.of(result).presenter.CODE, *(f for found in named for f in found if f)]


def code(runner: Runner, results: list[Result]) -> str:
    """The source of the functions that did the arithmetic, as installed."""
    functions = {f: None for result in results for f in _arithmetic(result)}
    listing = "\n".join(
        f"# {f.__module__}: {f.__qualname__}\n{dedent(inspect.getsource(f))}" for f in functions
    )
    return environment().get_template("code.md").render() + f"\n\n```python\n{listing}```"


CLOSING: dict[str, Callable[..., str]] = {"colophon": colophon, "code": code}


def title(runner: Runner) -> str | None:
    """For a document that has none: the first sample's name, and its file's title."""
    for sample, opened in runner.samples.values():
        if opened:
            table = opened.table
            whole = table.note.title or PurePath(table.file).stem
            alone = sample.name.lower() in ("value", sample.units.lower(), *whole.lower().split())
            return whole if alone else f"{whole}: {sample.name}"
    return None


def headlines(runner: Runner, results: list[Result]) -> tuple[dict[str, str], ...]:
    """For each file's sample that is summarised, the figures that the front page compares."""
    files = {sample: opened.table.file for sample, opened in runner.samples.values() if opened}
    known = {r.sample: r for r in results if isinstance(r, Findings)}
    samples = dict.fromkeys(r.sample for r in results if isinstance(r, Findings | Summary))
    each = (known.get(sample) or findings(sample) for sample in samples if sample in files)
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
