"""Refuses an inline value's arithmetic before it makes a number or a text of absurd size."""

import math
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from samplebook.analyses.errors import InputError

MOST_CHARACTERS = 10_000
"""In any text or list that an expression makes."""

# Filters with a number for an argument that sets how much they make.
_SIZED = ("batch", "center", "indent", "percent", "round", "slice", "tojson")
_WIDE_FORMAT = re.compile(r"%(\([^)]*\))?[-+ #0]*(\d*\.)?(\*|\d{4})")


def check_operation(operator: str, left: Any, right: Any) -> None:
    if operator == "%":
        _refuse_if(isinstance(left, str) and bool(_WIDE_FORMAT.search(left)))
    elif isinstance(left, int) and isinstance(right, int):
        # Python's integers never overflow, so they are held to the range of its floats.
        bits = math.log2(abs(left) or 1)
        if operator == "**":
            _refuse_if(bits > 0 and right > sys.float_info.max_exp / bits)
        else:
            _refuse_if(bits + math.log2(abs(right) or 1) > sys.float_info.max_exp)
    elif operator == "*":
        for repeated, times in ((left, right), (right, left)):
            if isinstance(repeated, str | list | tuple) and isinstance(times, int):
                _refuse_if(len(str(repeated)) * times > MOST_CHARACTERS)


def limited(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """The Jinja filter of this name, with its arguments and its result checked."""

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        # Jinja passes some filters a context first, and then the value that is filtered.
        value, *settings = arguments[1:] if hasattr(function, "jinja_pass_arg") else arguments
        if name in _SIZED:
            sizes = (each for each in (*settings, *keywords.values()) if isinstance(each, int))
            _refuse_if(any(abs(size) > MOST_CHARACTERS for size in sizes))
        elif name == "format":
            check_operation("%", str(value), settings)
        result = function(*arguments, **keywords)
        _refuse_if(isinstance(result, str) and len(result) > MOST_CHARACTERS)
        return result

    return checked


def _refuse_if(is_too_large: bool) -> None:
    if is_too_large:
        raise InputError(
            "This value would be too large to print. Numbers may reach about 1e308, "
            f"and texts and lists {MOST_CHARACTERS:,} characters."
        )
