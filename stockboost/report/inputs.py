"""What a strategy's model reads, with a formula for each input."""

from collections.abc import Sequence

from stockboost.inputs import Indicators
from stockboost.report.document import Table
from stockboost.trading.features import feature_formulas
from stockboost.trading.timeframes import timeframe_name


def indicator_table(inputs: Indicators, columns: Sequence[str]) -> Table:
    """`columns` are the model's, in its order."""
    formulas = feature_formulas(inputs.features)
    rows = [(at, column, formulas.get(column, "")) for at, column in enumerate(columns)]
    note = (
        f"Each is computed at the close of a {timeframe_name(inputs.bar_seconds)} bar. p is the bar's "
        f"{inputs.features.price}, and p[n] that of n bars ago."
    )
    return Table("Inputs", ["index", "name", "formula"], rows, note=note)
