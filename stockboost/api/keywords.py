"""Sorting a public function's keywords into the groups of options that several commands share."""

from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from stockboost.errors import StockboostError
from stockboost.messages import did_you_mean

T = TypeVar("T")


class Keywords:
    """Hands out dataclasses of the keywords that were given. None means that one was not."""

    def __init__(self, given: Mapping[str, Any], *groups: type) -> None:
        known = [field.name for group in groups for field in fields(group)]
        for name in given:
            if name not in known:
                raise StockboostError(f"There is no option {name!r}.{did_you_mean(name, known)}")
        self._given = {name: value for name, value in given.items() if value is not None}

    def __getitem__(self, group: type[T]) -> T:
        names = {field.name for field in fields(group)}  # type: ignore[arg-type]
        return group(**{name: value for name, value in self._given.items() if name in names})


def paths_among(*arguments: object) -> list[Path]:
    """The arguments that name files, rather than being frames, models or None."""
    return [Path(argument) for argument in arguments if isinstance(argument, str | PathLike)]
