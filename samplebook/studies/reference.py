"""Writes the reference: `python -m samplebook.studies.reference > docs/studies.md`."""

import inspect
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_type_hints

from samplebook.analyses.data.sample_options import RowOptions, SampleOptions
from samplebook.analyses.inference.experiment import PopulationOptions
from samplebook.analyses.statistics.builtin import BUILT_IN
from samplebook.display.look import Look
from samplebook.display.markup import Markdown
from samplebook.display.templates import environment
from samplebook.studies.options import Option, options_of
from samplebook.studies.register import STUDIES, Study, public_fields

# Records that many studies return. Their keys are not listed again under each one.
SHARED_RECORDS = ("Interval", "Caution", "Summary", "Design")


def _default(option: Option) -> str:
    if option.required:
        return "required"
    if option.default in (None, "") or isinstance(option.default, tuple):
        return ""
    return f"`{str(option.default).lower()}`"


def _table(options: dict[str, Option]) -> str:
    rows = (f"| `{o.name}` | {_default(o)} | {o.description} |" for o in options.values())
    return "\n".join(["| Option | Default | Takes |", "|---|---|---|", *rows])


def _record_within(hint: Any) -> Any:
    """The dataclass that a field holds, perhaps within a tuple, a mapping or a union."""
    return (
        hint
        if is_dataclass(hint)
        else next(filter(None, map(_record_within, get_args(hint))), None)
    )


def _keys(result: Any, seen: set[Any], path: str = "") -> Iterator[str]:
    """A line for the result's keys, then one for each kind of record that it holds."""
    seen.add(result)
    names = [*public_fields(result)]
    convention = inspect.cleandoc(result.__doc__).replace("\n", " ").replace("  ", " ")
    # A dataclass without a docstring has its signature as one.
    convention = "" if convention.startswith(f"{result.__name__}(") else f" {convention}"
    listed = ", ".join(f"`{name}`" for name in names if not name.endswith("_error"))
    opening = f"In `{path}`" if path else "Keys"
    yield f"- {opening}: {listed}.{convention}"
    hints = get_type_hints(result)
    for field in fields(result):
        inner = _record_within(hints[field.name]) if field.name in names else None
        if inner and inner not in seen and inner.__name__ not in SHARED_RECORDS:
            yield from _keys(inner, seen, field.name)


def _entry(study: Study, shared: set[str]) -> str:
    """A study's part of the page: its purpose, the options that are its own, and its keys."""
    own = {name: option for name, option in study.options.items() if name not in shared}
    keys = "\n".join(_keys(get_type_hints(study.analysis)["return"], set()))
    return f"### `{study.name}`\n\n{study.purpose}\n\n{_table(own)}\n\n{keys}"


def reference() -> str:
    of_samples, of_populations = (
        {*SampleOptions.__annotations__},
        {*PopulationOptions.__annotations__},
    )
    studies = [Study(name) for name in STUDIES]
    parts = {
        "sample_options": _table(
            {k: v for k, v in Study("summary").options.items() if k in of_samples}
        ),
        "population_options": _table(
            {k: v for k, v in Study("clt").options.items() if k in of_populations}
        ),
        "look_options": _table(options_of(Look)),
        "on_a_sample": "\n\n".join(_entry(s, of_samples) for s in studies if s.on_a_sample),
        "on_a_table": "\n\n".join(
            _entry(s, {*RowOptions.__annotations__})
            for s in studies
            if not (s.on_a_sample or s.on_a_population)
        ),
        "on_a_population": "\n\n".join(
            _entry(s, of_populations) for s in studies if s.on_a_population
        ),
        **{
            f"statistics_of_{columns}": ", ".join(
                f"`{name}({e.argument.name})`" if e.argument else f"`{name}`"
                for name, e in BUILT_IN.items()
                if e.columns == columns
            )
            for columns in (1, 2)
        },
    }
    template = environment().get_template("reference.md")
    return template.render({name: Markdown(text) for name, text in parts.items()}) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
