"""Runs a study of one sample on each group of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ..errors import InputError
from ..results import Result
from .sample import GroupedSample, Sample

MOST_GROUPS_SHOWN = 24


@dataclass(frozen=True, kw_only=True)
class Groupable(Result):
    """With `by`, `groups` has each group's result, with its `name`. The rest is for all rows."""

    by: str | None = None
    name: str | None = None
    groups: tuple[Any, ...] = ()


R = TypeVar("R", bound=Groupable)


def require_few(name: str, count: int) -> None:
    if count > MOST_GROUPS_SHOWN:
        raise InputError(
            f"{name} has {count:,} groups, and the limit is {MOST_GROUPS_SHOWN}. "
            "Choose another column, or some of its labels with where or groups."
        )


def by_group(study: Callable[[Sample], R], grouped: GroupedSample, whole: R | None = None) -> R:
    """`whole` is the result for all the rows, if that is known already."""
    require_few(grouped.by.name, len(grouped.rows))
    groups = []
    for name, sample in zip(grouped.rows, grouped.groups, strict=True):
        try:
            groups.append(replace(study(sample), name=name))
        except InputError as error:
            raise InputError(f"In the group {name} of {grouped.by.name}: {error}") from None
    return replace(whole or study(grouped.whole), by=grouped.by.name, groups=tuple(groups))
