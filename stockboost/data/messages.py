"""Pointing at places in a file, in a few words however many there are."""

from collections.abc import Collection
from itertools import islice

import numpy as np

from stockboost.errors import StockboostError


class NoTableError(StockboostError):
    """The file is something else altogether, which in a folder is no reason to stop."""


def some(items: Collection[object], most: int = 5) -> str:
    """`A, B, C and 27 more`."""
    shown = ", ".join(_shortened(str(item)) for item in islice(items, most))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def lines(numbers: Collection[int]) -> str:
    """`line 7`, or `lines 7, 9`."""
    return f"line{'s' * (len(numbers) > 1)} {some(numbers)}"


def moment(date: np.datetime64) -> str:
    return str(date.astype("datetime64[s]")).replace("T", " ").removesuffix(" 00:00:00")


def quoted(cell: object) -> str:
    return repr(_shortened(str(cell)))


def _shortened(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:39]}…"
