"""The options that say which rows a study takes, and what they are."""

from typing import Annotated, Any, TypedDict

from msgspec import Meta

from ..options import (
    LABELS,
    NUMBERS,
    VERBATIM,
    ColumnNames,
    Derive,
    PopulationName,
    Seed,
    Size,
    Values,
    Weights,
    Where,
)
from .kinds import Kind

VIEW_OPTIONS = ("where", "derive", "kinds", "values")
DESIGN_OPTIONS = ("weights", "strata", "cluster", "time")


class RowOptions(TypedDict, total=False):
    """The options that say which rows there are, and what they are."""

    where: Where
    derive: Derive
    kinds: Annotated[
        dict[str, Kind],
        Meta(
            description="Overrules what columns hold, as in {status: category}. The kinds are "
            "measurement, category, time, subject, weight, identifier, text and constant."
        ),
    ]
    values: Values
    weights: Weights
    cluster: Annotated[
        Any,
        Meta(
            description="The column that names subjects or clusters, which are resampled whole. "
            "Found from the table, unless set.",
            extra=LABELS,
        ),
    ]
    time: Annotated[
        Any,
        Meta(
            description="The column of dates or times that makes the rows a series. Found from "
            "the table, unless set.",
            extra=NUMBERS,
        ),
    ]
    independent: Annotated[
        bool | None,
        Meta(
            description="true takes the rows as independent, and false as a series. Decided from "
            "the table, unless set."
        ),
    ]
    seed: Seed


class SampleOptions(RowOptions, total=False):
    """The options that say what the sample is. Every study of a sample takes them."""

    column: ColumnNames
    strata: Annotated[
        Any, Meta(description="The column that names strata, resampled apart.", extra=LABELS)
    ]
    success: Annotated[
        str | float | bool | None,
        Meta(
            description="The category that counts as a success. Unless set, the one that means "
            "yes, or else the last in the alphabet.",
            extra=VERBATIM,
        ),
    ]
    groups: Annotated[
        list[str | float | bool] | None,
        Meta(
            description="The categories to compare, in order, such as [treatment, control].",
            extra=VERBATIM,
        ),
    ]
    discrete: Annotated[
        bool | None,
        Meta(description="true or false. Unless set: at most 20 distinct values, some repeated."),
    ]
    population: PopulationName
    n: Size
    name: Annotated[
        str, Meta(description="What to call the variable. The column's name.", extra=VERBATIM)
    ]
    units: Annotated[
        str, Meta(description="The variable's units, such as minutes.", extra=VERBATIM)
    ]
