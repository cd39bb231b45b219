"""The tables and the JSON of a backtest, and the order of its report."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from stockboost.evaluation.folds import Fold
from stockboost.messages import counted
from stockboost.report.backtest import charts
from stockboost.report.backtest.verdict import span, terms, verdict
from stockboost.report.document import Report, Section, Table
from stockboost.trading.backtest import Backtest, Tuning
from stockboost.trading.bars import date_texts
from stockboost.trading.distances import Distance
from stockboost.trading.evidence import accuracy_of
from stockboost.trading.forecasts import Strategy

TRADES_ON_PAGE = 100

_MONEY, _SIGNED = ",.2f", "+,.2f"
_FIGURES = {
    "net_profit": ("Net profit", _SIGNED),
    "profit_without_costs": ("Without costs", _SIGNED),
    "gross_profit": ("Gross profit", _MONEY),
    "gross_loss": ("Gross loss", _MONEY),
    "profit_factor": ("Profit factor", ".2f"),
    "expected_payoff": ("Expected payoff", _SIGNED),
    "recovery_factor": ("Recovery factor", ".2f"),
    "long_trades": ("Long trades", ","),
    "short_trades": ("Short trades", ","),
    "win_rate": ("Win rate", ".1%"),
    "max_drawdown": ("Largest drawdown", _MONEY),
    "max_drawdown_share": ("Largest drawdown, %", ".1%"),
    "sharpe_ratio": ("Sharpe ratio", ".2f"),
    "exposure": ("Exposure", ".1%"),
}


def backtest_report(
    test: Backtest, strategy: Strategy | None, folds: Sequence[Fold], files: Sequence[Path]
) -> Report:
    """`strategy` and `folds` are those that made the signals, unless they came from a file."""
    trades, fold_rows = test.trade_list(), _fold_rows(test, strategy, folds) if strategy else []
    sections: list[Section] = [
        f"{_subject(test, strategy, folds, files)} {terms(test)}",
        _figures(test),
        charts.equity_chart(test),
    ]
    if len(trades):
        sections.append(charts.trades_chart(test))
    if test.tuning:
        sections.append(charts.heat_maps(test, test.tuning))
    if fold_rows:
        sections.append(_folds_table(fold_rows))
    if len(trades):
        sections.append(_latest_trades(trades))
    columns = list(trades.columns)
    rows = list(zip(*(trades[name].tolist() for name in columns), strict=True))
    data = _data(test) | {
        "folds": fold_rows,
        "trades": [dict(zip(columns, row, strict=True)) for row in rows],
    }
    sources = [f"Read from {' and '.join(map(str, files))}; traded from {span(test, test.period)}."]
    return Report(
        f"Backtest of {test.instrument.name}",
        verdict(test),
        sections,
        data,
        Table("Trades", columns, rows),
        sources,
    )


def _subject(test: Backtest, strategy: Strategy | None, folds: Sequence[Fold], files: Sequence[Path]) -> str:
    bars = f"{test.instrument.name}, {len(test.run.equity):,} bars from {span(test, test.period)}"
    if not strategy:
        return f"{bars}, with the signals of {files[-1].name}."
    learner = " then ".join(filter(None, [strategy.recipe.reduce, strategy.recipe.kind]))
    sure = f", trading at a confidence of {strategy.confidence:g} or more" * (strategy.confidence > 0)
    return f"{bars}, predicted by {learner} in {counted(len(folds), 'walk-forward fold')}{sure}."


def _all_figures(test: Backtest) -> dict[str, float]:
    return test.run.figures | {
        "profit_without_costs": test.without_costs.net,
        "net_profit_if_targets_first": test.net_if_targets_first,
    }


def _figures(test: Backtest) -> Table:
    """Two columns of figures side by side, to keep the whole on one screen."""
    figures = _all_figures(test)
    cells = [
        (title, format(value, spec) if math.isfinite(value := figures[key]) else "-")
        for key, (title, spec) in _FIGURES.items()
    ]
    half = len(cells) // 2
    ambiguous = test.run.figures["ambiguous_bars"]
    note = (
        f"Bars that touched both the stop and the target: {ambiguous:,}. They took the stop; had they "
        f"taken the target, the net result would be {test.net_if_targets_first:+,.2f}."
    )
    rows = [(*left, *right) for left, right in zip(cells[:half], cells[half:], strict=True)]
    return Table("Figures", ["Result", "", "Trades and risk", " "], rows, note=note if ambiguous else "")


def _fold_rows(test: Backtest, strategy: Strategy, folds: Sequence[Fold]) -> list[dict[str, Any]]:
    closes, horizon = test.bars["close"].to_numpy(), strategy.labelling.horizon
    dates = date_texts(test.bars, [bar for fold in folds for bar in (fold.train[-1], *fold.test[[0, -1]])])
    rows = []
    for (train, tested), (trained_to, first, last) in zip(folds, dates.reshape(-1, 3), strict=True):
        score = accuracy_of(test.signals, closes, slice(tested[0], tested[-1] + 1), horizon)
        scores = {"accuracy": score and score.value, "majority": score and score.majority}
        rows.append(
            {
                "training_bars": len(train),
                "trained_to": trained_to,
                "first": first,
                "last": last,
                "signals": score.bars if score else 0,
            }
            | scores
        )
    return rows


def _folds_table(rows: list[dict[str, Any]]) -> Table:
    columns = ["Training bars", "Trained to", "Predicted from", "To", "Signals", "Accuracy", "Majority"]
    formats = {"Training bars": ",", "Signals": ",", "Accuracy": ".1%", "Majority": ".1%"}
    to_the_minute = [[cell[:16] if isinstance(cell, str) else cell for cell in row.values()] for row in rows]
    return Table("Folds", columns, to_the_minute, formats, page_only=True)


def _latest_trades(trades: pd.DataFrame) -> Table:
    formats = {"Entry price": ".8g", "Exit price": ".8g", "Profit": _SIGNED}
    shown = trades.tail(TRADES_ON_PAGE).drop(columns=["units", "costs", "ambiguous"])
    note = f"The last {len(shown)} of {len(trades):,}. --trades FILE writes them all." * (
        len(shown) < len(trades)
    )
    columns = [name.replace("_", " ").capitalize() for name in shown.columns]
    return Table("Trades", columns, shown.to_numpy().tolist(), formats, note, page_only=True)


def _data(test: Backtest) -> dict[str, Any]:
    first, last = date_texts(test.bars, [test.period.start, test.period.stop - 1])
    return {
        "ticker": test.instrument.name,
        "first": first,
        "last": last,
        "edge": not test.doubts,
        "verdict": verdict(test)[0],
        "accuracy": test.accuracy and test.accuracy._asdict(),
        "deposit": test.plan.account.deposit,
        "stop_loss": _distance(test.exits.stop),
        "take_profit": _distance(test.exits.target),
        "figures": _all_figures(test),
        "buy_and_hold": test.buy_and_hold.figures,
        "mean_spread": _distance(test.mean_spread),
        "break_even_spread": _distance(test.break_even),
        "luck": test.luck._asdict() | {"chance": test.luck.chance},
        "out_of_margin": test.run.stopped is not None,
        "tuning": test.tuning and _tuning_data(test, test.tuning),
    }


def _tuning_data(test: Backtest, tuning: Tuning) -> dict[str, Any]:
    first, last = date_texts(test.bars, [tuning.period.start, tuning.period.stop - 1])
    earlier, later = (pd.DataFrame(figures).to_dict("records") for figures in (tuning.earlier, tuning.later))
    cells = [
        {"stop_loss": _distance(stop), "take_profit": _distance(target), "tuned": tuned, "later": traded}
        for (stop, target), tuned, traded in zip(test.plan.cells, earlier, later, strict=True)
    ]
    return {"first": first, "last": last, "chosen": tuning.chosen, "cells": cells}


def _distance(distance: Distance | None) -> dict[str, Any] | None:
    return {"amount": distance.amount, "unit": distance.unit or "price"} if distance else None
