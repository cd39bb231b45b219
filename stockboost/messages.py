"""Small pieces of messages: lists, counts and places, in a few words however many there are."""

from __future__ import annotations

from collections.abc import Collection
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np


def some(items: Collection[object], most: int = 5) -> str:
    """`A, B, C and 27 more`."""
    shown = ", ".join(_shortened(str(item)) for item in islice(items, most))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def lines(numbers: Collection[int]) -> str:
    """`line 7`, or `lines 7, 9`."""
    return f"{'lines' if len(numbers) > 1 else 'line'} {some(numbers)}"


def moment(date: np.datetime64) -> str:
    return str(date.astype("datetime64[s]")).replace("T", " ").removesuffix(" 00:00:00")


def quoted(cell: object) -> str:
    return repr(_shortened(str(cell)))


def _shortened(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:39]}…"
