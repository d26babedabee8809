"""The `compute` command: one study's result as JSON, and its help."""

import json
from collections.abc import Mapping
from pathlib import Path

from samplebook.analyses.results import Result
from samplebook.studies.register import STUDIES, Study, as_data
from samplebook.studies.runner import Runner


def compute(study: str, data: str | None, params: Mapping[str, object]) -> Result:
    """Runs one study on a file in the current folder, or on none."""
    return Runner(Path()).run(Study(study), {**({"data": data} if data else {}), **params})


def as_json(result: Result) -> str:
    """Strict JSON, with null for anything undefined."""
    return json.dumps(as_data(result), allow_nan=False, ensure_ascii=False, indent=2)


def describe(study: str | None) -> str:
    """The list of studies, or one study's options, as plain text."""
    if study is None:
        return "\n".join(f"{name:17} {Study(name).purpose}" for name in STUDIES)
    found = Study(study)
    lines = [f"{option.name:16} {option.description}" for option in found.options.values()]
    return "\n".join([found.purpose, "", "Options, each given as -P name:value", *lines])
