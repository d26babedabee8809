"""The options that change how a result is shown, and never what it is."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from samplebook.analyses.errors import InputError
from samplebook.analyses.options import Bins, Finite, Span, Width

PARTS = ("prose", "table", "figure", "method")
# This marks an option that a cell spells as Quarto does, with a hyphen.
HYPHENATED = {"hyphenated": True}

Texts: TypeAlias = str | list[str | None] | None
Limits: TypeAlias = tuple[Finite | None, Finite | None] | None


@dataclass(frozen=True, kw_only=True)
class Look:
    label: Annotated[
        str,
        Meta(
            pattern=r"^[A-Za-z][A-Za-z0-9_-]*$",
            description="A name of letters, digits and hyphens, for inline values and references.",
        ),
    ] = ""
    show: Annotated[
        str | list[str],
        Meta(
            description="The parts to show, from [prose, table, figure, method], and any one table "
            "or figure by its name, such as intervals or fig-path; or none."
        ),
    ] = PARTS  # type: ignore[assignment]
    recommend: Annotated[
        bool, Meta(description="false leaves out the recommended interval, but not the cautions.")
    ] = True
    explain: Annotated[
        bool,
        Meta(description="false leaves out the notes that introduce the data and explain terms."),
    ] = True
    fig_cap: Annotated[
        Texts,
        Meta(
            description="The figure's caption, in Markdown; or a list, for the figures in turn.",
            extra=HYPHENATED,
        ),
    ] = None
    fig_alt: Annotated[
        Texts,
        Meta(description="The figure's text for a screen reader; or a list.", extra=HYPHENATED),
    ] = None
    tbl_cap: Annotated[
        Texts,
        Meta(
            description="The table's caption, in Markdown; or a list, for the tables in turn.",
            extra=HYPHENATED,
        ),
    ] = None
    digits: Annotated[
        Annotated[int, Meta(ge=0, le=15)] | None,
        Meta(
            description="Decimal places, from 0 to 15. Unless set, what the uncertainty supports."
        ),
    ] = None
    figures: Annotated[
        Literal["inline", "sheet"],
        Meta(description="inline, or sheet for one figure to a sheet with large type."),
    ] = "inline"
    title: Annotated[str, Meta(description="A title over the figure.")] = ""
    xlabel: Annotated[str, Meta(description="The first figure's horizontal label.")] = ""
    ylabel: Annotated[str, Meta(description="The first figure's vertical label.")] = ""
    xlim: Annotated[
        Limits, Meta(description="The first figure's horizontal limits: [low, high].")
    ] = None
    ylim: Annotated[
        Limits, Meta(description="The first figure's vertical limits: [low, high].")
    ] = None
    width: Width = None
    bins: Bins = None
    range: Span = None

    def __post_init__(self) -> None:
        for low, high in filter(None, (self.xlim, self.ylim)):
            if low is not None and high is not None and low >= high:
                raise InputError("xlim and ylim take [low, high], with low below high.")
