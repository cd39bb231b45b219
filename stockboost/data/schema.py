"""How a table was read. A model keeps this, and reads later tables in the same way."""

from dataclasses import dataclass, field
from typing import Literal

from stockboost.data.options import can_separate

ColumnType = Literal["number", "date", "boolean", "text"]


@dataclass(frozen=True)
class Schema:
    """Labels' spellings need no list: the model has the labels, and `label_key` matches any spelling."""

    #: Every column, in the table's order.
    types: dict[str, ColumnType] = field(default_factory=dict)
    has_header: bool = True
    #: The names that `--columns` gave, by the header's own.
    renames: dict[str, str] = field(default_factory=dict)
    encoding: str | None = None
    separator: str | None = None
    #: The file's decimal mark, and that of each column which has the other.
    decimal: str | None = None
    column_decimals: dict[str, str] = field(default_factory=dict)
    #: By date column, if its dates could be written either way.
    day_first: dict[str, bool] = field(default_factory=dict)
    #: Whether 3% is 3 rather than 0.03, as it is for the models of format version 1.
    whole_percents: bool = False

    def __post_init__(self) -> None:
        if not {self.decimal, *self.column_decimals.values()} <= {None, ".", ","}:
            raise ValueError("a decimal mark must be a point or a comma")
        if self.separator is not None and not can_separate(self.separator):
            raise ValueError("the separator must be one mark")
