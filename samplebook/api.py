"""Each study as a Python function, whose result displays as its section."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import wraps
from itertools import count
from typing import Any, ParamSpec, TypeVar

from samplebook.analyses.errors import InputError
from samplebook.analyses.results import Result
from samplebook.analyses.studies import bootstrap as _bootstrap
from samplebook.analyses.studies import clt as _clt
from samplebook.analyses.studies import compare as _compare
from samplebook.analyses.studies import coverage as _coverage
from samplebook.analyses.studies import density as _density
from samplebook.analyses.studies import ecdf as _ecdf
from samplebook.analyses.studies import ecdf_convergence as _ecdf_convergence
from samplebook.analyses.studies import estimators as _estimators
from samplebook.analyses.studies import findings as _findings
from samplebook.analyses.studies import kde_tradeoff as _kde_tradeoff
from samplebook.analyses.studies import mse as _mse
from samplebook.analyses.studies import order as _order
from samplebook.analyses.studies import pmf as _pmf
from samplebook.analyses.studies import quantile as _quantile
from samplebook.analyses.studies import regression as _regression
from samplebook.analyses.studies import resamples as _resamples
from samplebook.analyses.studies import summary as _summary
from samplebook.display.look import Look
from samplebook.studies.options import check
from samplebook.studies.register import Study, as_data

P = ParamSpec("P")
R = TypeVar("R")
_shown: dict[str, "count[int]"] = {}


def _checked(analysis: Callable[P, R]) -> Callable[P, R]:
    @wraps(analysis)
    def study(*data: Any, **options: Any) -> R:
        data += (options.pop("data"),) if "data" in options else ()
        if len(data) > 1:
            raise InputError("Give several columns as one list, as in compare([a, b]).")
        return analysis(*data, **check(analysis, options))

    return study


@dataclass(frozen=True)
class Shown:
    """A section, ready to display."""

    markdown: str

    def __repr__(self) -> str:
        return "<samplebook section>"

    def _repr_markdown_(self) -> str:
        return self.markdown


def show(result: Result, **look: Any) -> Shown:
    """A result's section, with a cell's options for its look: label, show, digits, xlim..."""
    from samplebook.studies.section import section

    chosen, name = Look(**check(Look, look)), Study.of(result).name
    if not chosen.label:  # Each section needs a label of its own, for its references.
        turn = next(_shown.setdefault(name, count(1)))
        chosen = replace(chosen, label=name if turn == 1 else f"{name}-{turn}")
    return Shown(section(result, chosen, None, set()).markdown)


def to_dict(result: Result) -> dict[str, Any]:
    """A result as the dicts, lists and numbers of its JSON."""
    data: dict[str, Any] = as_data(result)
    return data


Result.display = lambda result: show(result).markdown

findings = _checked(_findings.findings)
summary = _checked(_summary.summary)
ecdf = _checked(_ecdf.ecdf)
pmf = _checked(_pmf.pmf)
mse = _checked(_mse.mse)
bootstrap = _checked(_bootstrap.bootstrap)
resamples = _checked(_resamples.resamples)
quantile = _checked(_quantile.quantile)
density = _checked(_density.density)
regression = _checked(_regression.regression)
compare = _checked(_compare.compare)
estimators = _checked(_estimators.estimators)
coverage = _checked(_coverage.coverage)
clt = _checked(_clt.clt)
order = _checked(_order.order)
ecdf_convergence = _checked(_ecdf_convergence.ecdf_convergence)
kde_tradeoff = _checked(_kde_tradeoff.kde_tradeoff)
