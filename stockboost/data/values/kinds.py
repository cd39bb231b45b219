"""What kind of value a cell holds, and what a sample of a column mostly holds."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

from stockboost.data.values.dates import is_clock, is_date
from stockboost.data.values.numbers import NO_NUMBER, is_number


class Kind(Enum):
    EMPTY = auto()
    NUMBER = auto()
    DATE = auto()
    CLOCK = auto()
    WORD = auto()


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    """Give a cell's shape rather than the cell, and the cache answers nearly every call."""
    if cell in NO_NUMBER:
        return Kind.EMPTY
    if is_number(cell) or cell.lstrip("-") in ("inf", "Inf"):
        return Kind.NUMBER
    if is_date(cell):
        return Kind.DATE
    return Kind.CLOCK if is_clock(cell) else Kind.WORD


def prevailing_kind(kinds: Sequence[Kind], majority: float = 0.5) -> Kind:
    """A column holds words, unless the `majority` of its filled cells are of one other kind."""
    filled = len(kinds) - kinds.count(Kind.EMPTY)
    if not filled:
        return Kind.EMPTY
    commonest = max(Kind.NUMBER, Kind.DATE, Kind.CLOCK, key=kinds.count)
    return commonest if kinds.count(commonest) >= majority * filled else Kind.WORD
