"""What a user can say about a file that the file cannot say for itself."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """Plain values, so that a model can store them and read its files the same way again."""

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


DEFAULTS = ReadOptions()
