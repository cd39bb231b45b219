"""What a user can say about a file that the file cannot say for itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stockboost.checks import check_choice, names_in
from stockboost.errors import StockboostError

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_DECIMALS = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """Plain values, so that a model can store them."""

    #: Names for the columns in order (`date`, `open`, ...), or new names for some (`close=Ultimo`).
    columns: Sequence[str] | None = None
    #: Whether 01/02/2024 is in February. A file whose own dates settle this is believed instead.
    day_first: bool | None = None
    #: "." or ",". A column whose own numbers settle this is believed instead.
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    #: Columns of a table to keep as text, whatever they look like.
    text: Sequence[str] | None = None
    #: Whether the table has a row of column names.
    header: bool | None = None
    #: "first" or "last": which to keep of two different bars with one date.
    duplicates: str | None = None

    def __post_init__(self) -> None:
        """Take each option as the command line spells it too: `comma`, or `a,b,c` for a list."""
        separator = self.separator and _SEPARATORS.get(self.separator.lower(), self.separator)
        if separator is not None and not can_separate(separator):
            raise StockboostError("--separator takes comma, semicolon, tab, space, or one mark such as '|'.")
        check_choice("--decimal", self.decimal, [None, *_DECIMALS, *_DECIMALS.values()])
        check_choice("--duplicates", self.duplicates, [None, "first", "last"])
        object.__setattr__(self, "separator", separator)
        object.__setattr__(self, "decimal", _DECIMALS.get(self.decimal or "", self.decimal))
        if isinstance(self.columns, Mapping):  # as DataFrame.rename takes them
            object.__setattr__(self, "columns", [f"{new}={old}" for old, new in self.columns.items()])
        if isinstance(self.columns, str):  # an empty name keeps its column's own
            object.__setattr__(self, "columns", [name.strip() for name in self.columns.split(",")])
        object.__setattr__(self, "columns", tuple(map(str, self.columns)) if self.columns else None)
        object.__setattr__(self, "text", names_in(self.text) if self.text else None)


def can_separate(mark: str) -> bool:
    return len(mark) == 1 and mark.isascii() and not mark.isalnum() and mark not in '"\r\n.'


DEFAULTS = ReadOptions()
