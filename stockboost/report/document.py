"""A report, before it is given a form. `text` and `page` render these types and know no others."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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


def _cell(value: Any, spec: str | None) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, str):
        return value
    return format(value, spec or (".4g" if isinstance(value, float) else ""))
