"""How a table was read. A model keeps this, and reads later tables in the same way."""

from dataclasses import dataclass, field

from stockboost.data.options import ReadOptions


@dataclass(frozen=True)
class Schema:
    reading: ReadOptions = field(default_factory=ReadOptions)
