"""The inputs of a model that learned from a table."""

from dataclasses import dataclass, field
from typing import ClassVar

from stockboost.data.schema import Schema


@dataclass(frozen=True)
class Columns:
    kind: ClassVar[str] = "columns"

    schema: Schema = field(default_factory=Schema)
