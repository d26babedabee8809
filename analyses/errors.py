"""The one exception for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data or a bad option. The message names the cause and the fix."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices, with the nearest one suggested."""
    choices = list(choices)
    hint = "".join(f" Did you mean '{c}'?" for c in get_close_matches(str(name), choices, n=1))
    listed = ", ".join(choices[:40]) + (", ..." if len(choices) > 40 else "")
    return InputError(f"There is no {kind} '{name}'.{hint} Choose from: {listed}.")
