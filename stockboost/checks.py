"""Checking one setting or option, with messages that name it."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, cast

from stockboost.errors import StockboostError


def check_number(name: str, value: Any, least: float, most: float = math.inf, *, whole: bool = False) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral if whole else Real)
        or not least <= cast(float, value) <= most
    ):
        bounds = f"of at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise StockboostError(f"{name} must be a {'whole ' if whole else ''}number {bounds}, not {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in choices:
        listed = ", ".join(str(choice).lower() for choice in choices)
        raise StockboostError(f"{name} must be one of {listed}, not {value!r}.")


def names_in(listed: str | Iterable[str]) -> tuple[str, ...]:
    """Names from a list, or from text with commas as on the command line."""
    names = listed.split(",") if isinstance(listed, str) else map(str, listed)
    return tuple(name.strip() for name in names if name.strip())
