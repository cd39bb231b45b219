"""A report, before it is given a form. `text` and `page` render these types and know no others."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    #: Format specs by column, such as `".1%"`, for people; CSV keeps the numbers whole.
    formats: Mapping[str, str] = field(default_factory=dict)
    note: str = ""
    page_only: bool = False

    def cells(self) -> list[list[str]]:
        """The rows as text. A missing number is a dash."""
        return [
            [_cell(value, self.formats.get(name)) for name, value in zip(self.columns, row, strict=True)]
            for row in self.rows
        ]

    def numeric_columns(self) -> list[bool]:
        return [not any(isinstance(row[at], str) for row in self.rows) for at in range(len(self.columns))]


@dataclass(frozen=True)
class Chart:
    """Drawn only when a page is asked for, so that other output never imports matplotlib."""

    title: str
    draw: Callable[[Figure], None]
    note: str = ""
    height: float = 3.4  # inches, at a width of 8


@dataclass(frozen=True)
class Listing:
    """Lines whose layout matters, such as a tree's rules."""

    title: str
    lines: Sequence[str]


#: A plain string is a paragraph.
Section = Table | Chart | Listing | str


@dataclass(frozen=True)
class Report:
    title: str
    #: What a reader in a hurry needs, one paragraph an item.
    verdict: Sequence[str]
    sections: Sequence[Section]
    #: The output of `--format json`.
    data: Mapping[str, Any]
    #: The output of `--format csv`.
    main_table: Table
    #: The files and periods behind the result, for the foot of the page.
    sources: Sequence[str] = ()


def printable(text: str) -> str:
    """Spell out control characters, which could steer a terminal, and which XML forbids."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def number_text(number: float, digits: int = 4) -> str:
    """To so many significant digits, as people write numbers: 37,650 and 0.00001234, not 3.765e+04.

    Whole digits are never rounded away, and only an extreme number gets an exponent.
    """
    if not 1e-7 <= abs(number) < 1e15:
        return f"{number + 0.0:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(number))), 0)
    text = f"{number:,.{decimals}f}"
    return text.rstrip("0").removesuffix(".") if decimals else text


def _cell(value: Any, spec: str | None) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, str):
        return printable(value)
    if spec is None:
        return number_text(value) if isinstance(value, float) else str(value)
    significant = re.fullmatch(r"\.(\d+)g", spec)
    return number_text(value, int(significant[1])) if significant else format(value, spec)
