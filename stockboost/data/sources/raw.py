"""What every source gives to the table reader and the price reader."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, Protocol

import pandas as pd

from stockboost.data.values.kinds import Kind
from stockboost.messages import Origin

_UNIX_TIME = re.compile(r"1\d{9}(\d{3}){0,3}")


class Cells(NamedTuple):
    #: Columns by position, rows by number. A column holds numbers, booleans, timestamps or text.
    frame: pd.DataFrame
    #: Rows with too few cells, some of which may therefore be under the wrong name.
    short: Sequence[int] = ()
    #: Lines of separators alone, which `frame` lacks: rows of missing values, or a spreadsheet's empty rows.
    blank: Sequence[int] = ()


class Expectations(NamedTuple):
    """What a reader knows of a table before it sees it. The table's own content outranks all of it."""

    #: Whether a cell is a name that the header is likely to have.
    is_name: Callable[[str], bool] = lambda cell: False
    has_header: bool | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None


class RawTable(Protocol):
    @property
    def origin(self) -> Origin: ...

    @property
    def names(self) -> list[str] | None:
        """One for each column, or None if there is no header."""

    @property
    def captions(self) -> dict[int, list[str]]:
        """The other rows above the data, by line: titles, units, or a row of tickers."""

    @property
    def separator(self) -> str | None:
        """None for a frame, whose columns have types of their own."""

    @property
    def decimal(self) -> str | None: ...

    @property
    def kinds(self) -> list[Kind]:
        """What each column mostly holds."""

    def sample(self, at: int) -> list[str]:
        """A column's first cells, as written."""

    def read(self, as_text: Collection[int]) -> Cells:
        """Every row of data. The columns at `as_text` are text, even NA and 007."""


def locate_dates(found: dict[str, list[int]], raw: RawTable) -> None:
    """Complete the columns that `find_roles` found by name, from what they hold.

    A column called `time` may hold whole dates, and pandas leaves its dates under no name, or under `Price`.
    Times of day that follow the dates belong to them, in any language.
    """
    if "time" in found and not _holds_clocks(raw, found["time"][0]):
        times = found.pop("time")
        if "date" not in found or _holds_instants(raw, times[0]):
            found["date"] = times
    if "date" not in found and Kind.DATE in raw.kinds:
        at = raw.kinds.index(Kind.DATE)
        for role in [role for role, columns in found.items() if columns == [at]]:
            del found[role]
        found["date"] = [at]
    if "date" not in found:
        named = {at for columns in found.values() for at in columns}
        if unix := [at for at in range(len(raw.kinds)) if at not in named and _holds_unix_times(raw, at)]:
            found["date"] = unix[:1]
    if "date" in found and "time" not in found and Kind.CLOCK in raw.kinds:
        at = raw.kinds.index(Kind.CLOCK)
        if at == found["date"][0] + 1 or not raw.names:
            found["time"] = [at]


def _holds_unix_times(raw: RawTable, at: int) -> bool:
    """Whatever an exchange calls them (t, ts, start), they have the digits of Unix time and are in order."""
    cells = raw.sample(at)
    in_order = sorted(cells) in (cells, cells[::-1])
    return len(set(cells)) > 1 and in_order and all(map(_UNIX_TIME.fullmatch, cells))


def _holds_instants(raw: RawTable, at: int) -> bool:
    has_clocks = raw.kinds[at] is Kind.DATE and any(":" in cell for cell in raw.sample(at))
    return has_clocks or _holds_unix_times(raw, at)


def _holds_clocks(raw: RawTable, at: int) -> bool:
    return raw.kinds[at] is Kind.CLOCK or max(map(len, raw.sample(at)), default=0) <= len("093000")
