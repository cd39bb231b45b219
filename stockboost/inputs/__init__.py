"""What a model reads: a table's columns, a day's stocks, or one instrument's bars.

These are plain values, saved and checked by their annotations. Give a new field a default, and every saved
model still opens.
"""

from stockboost.inputs.baskets import Baskets
from stockboost.inputs.columns import Columns
from stockboost.inputs.indicators import Indicators

__all__ = ["INPUT_KINDS", "Baskets", "Columns", "Indicators", "Inputs"]

Inputs = Columns | Baskets | Indicators

INPUT_KINDS: dict[str, type[Inputs]] = {inputs.kind: inputs for inputs in (Columns, Baskets, Indicators)}
