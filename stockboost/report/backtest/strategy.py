"""A saved strategy's rules in words, for `show`."""

from stockboost.inputs import Indicators
from stockboost.messages import counted


def strategy_sentences(inputs: Indicators) -> list[str]:
    clauses = {
        f"stop-loss {inputs.stop_loss or 'none'}": True,
        f"take-profit {inputs.take_profit or 'none'}": True,
        f"at most {counted(inputs.max_bars or 0, 'bar')} a trade": inputs.max_bars,
        "long only": inputs.long_only,
        "opposite signals ignored": inputs.hold,
        f"a confidence of {inputs.confidence:g} or more": inputs.confidence,
        f"a dead zone of {inputs.dead_zone}": inputs.dead_zone,
    }
    return [
        f"It trades on these terms: {'; '.join(clause for clause, applies in clauses.items() if applies)}.",
        "stockboost backtest BARS --model FILE tests it on the bars after its training.",
    ]
