"""Statistics reports from data files. Each study is a function here: `samplebook.summary(x)`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samplebook.analyses.errors import InputError

__all__ = [
    "InputError",
    "bootstrap",
    "clt",
    "compare",
    "coverage",
    "density",
    "ecdf",
    "ecdf_convergence",
    "estimators",
    "findings",
    "kde_tradeoff",
    "mse",
    "order",
    "pmf",
    "quantile",
    "regression",
    "resamples",
    "show",
    "summary",
    "to_dict",
]

if TYPE_CHECKING:
    from samplebook.api import (
        bootstrap,
        clt,
        compare,
        coverage,
        density,
        ecdf,
        ecdf_convergence,
        estimators,
        findings,
        kde_tradeoff,
        mse,
        order,
        pmf,
        quantile,
        regression,
        resamples,
        show,
        summary,
        to_dict,
    )
else:

    def __getattr__(name: str) -> Any:
        """The studies load on first use, so that the command line starts quickly."""
        if name not in __all__:
            raise AttributeError(f"module 'samplebook' has no attribute '{name}'")
        return getattr(import_module("samplebook.api"), name)

    def __dir__() -> list[str]:
        return __all__
