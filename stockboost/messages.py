"""Small pieces of messages: lists, counts and places, in a few words however many there are."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np


class Origin(NamedTuple):
    """A file or a frame, as messages name it and its rows."""

    name: str
    unit: str = "line"

    def __str__(self) -> str:
        return self.name

    def at(self, *rows: object) -> str:
        """`prices.csv, line 7`, or `the frame, rows 7, 9`."""
        return f"{self.name}, {self.unit if len(rows) == 1 else self.unit + 's'} {some(rows)}"


def some(items: Collection[object], most: int = 5) -> str:
    """`A, B, C and 27 more`."""
    shown = ", ".join(_shortened(str(item)) for item in islice(items, most))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to append that names the closest known word, or nothing if none is close."""
    return "".join(f" Did you mean {near}?" for near in get_close_matches(typed, list(known), 1))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def moment(date: np.datetime64) -> str:
    return str(date.astype("datetime64[s]")).replace("T", " ").removesuffix(" 00:00:00")


def quoted(cell: object) -> str:
    return repr(_shortened(str(cell)))


def _shortened(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:39]}…"
