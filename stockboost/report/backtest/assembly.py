"""The tables and the JSON of a backtest, and the order of its report."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from stockboost.report import trading_parts as parts
from stockboost.report.backtest import charts
from stockboost.report.backtest.verdict import judgement, span, terms, verdict
from stockboost.report.document import Report, Section, Table
from stockboost.trading.backtest import Backtest, Tuning
from stockboost.trading.bars import counts_dividends, date_texts
from stockboost.trading.breakdown import by_hour, by_side, concentrations
from stockboost.trading.distances import Distance

ROWS_ON_PAGE = 100

_MONEY, _SIGNED = ",.2f", "+,.2f"
_FIGURES = {
    "profit_without_costs": ("Without costs", _SIGNED),
    "costs": ("Costs", _MONEY),
    "gross_profit": ("Gross profit", _MONEY),
    "gross_loss": ("Gross loss", _MONEY),
    "expected_payoff": ("Expected payoff", _SIGNED),
    "profit_factor": ("Profit factor", ".2f"),
    "win_rate": ("Win rate", ".1%"),
    "max_drawdown": ("Largest drawdown", _MONEY),
    "recovery_factor": ("Recovery factor", ".2f"),
    "exposure": ("Exposure", ".1%"),
}


def backtest_report(test: Backtest, sources: Sequence[str]) -> Report:
    """`sources` name what was read."""
    trades, folds, hours = test.trade_list(), _fold_rows(test), by_hour(test)
    curves = [
        parts.EquityCurve("Strategy", test.run.equity),
        parts.EquityCurve("Buy-and-hold", test.buy_and_hold.equity),
    ]
    sections: list[Section] = [
        f"{test.instrument.name}, {len(test.dates):,} bars from {span(test, test.period)}, "
        f"{test.signals.source}. {terms(test)}",
        parts.comparison_table(test.dates, curves),
        parts.equity_chart(
            test.dates,
            [*curves, parts.EquityCurve("Without costs", test.without_costs.equity)],
            "At each close. Without costs is the same signals with no spread, slippage or commission.",
        ),
    ]
    if len(trades):
        sections += [
            _figures(test),
            _breakdown("By side", by_side(test)),
            parts.yearly_table(test.dates, curves),
        ]
        if hours is not None:
            sections.append(
                parts.folded(
                    _breakdown("By hour of entry", hours.assign(hour=hours["hour"].map("{:02}:00".format)))
                )
            )
        sections += [*parts.reliance(test.signals.importances), charts.trades_chart(test)]
    if test.tuning:
        sections.append(charts.heat_maps(test, test.tuning))
    if folds:
        sections.append(_folds_table(folds))
    if len(trades):
        sections.append(_latest_trades(trades))
    columns = list(trades.columns)
    rows = list(zip(*(trades[name].tolist() for name in columns), strict=True))
    data = summary_data(test) | {
        "deposit": test.plan.account.deposit,
        "figures": _all_figures(test),
        "mean_spread": _distance(test.spread_paid),
        "break_even_spread": _distance(test.break_even),
        "max_bars": test.plan.rules.max_bars,
        "long_only": test.plan.rules.long_only,
        "possible_swaps": test.possible_swaps,
        "concentration": concentrations(test),
        "by_year": parts.yearly_data(test.dates, curves),
        "by_side": by_side(test).to_dict("records"),
        "by_hour": None if hours is None else hours.to_dict("records"),
        "importances": [
            {"feature": name, "importance": share} for name, share in test.signals.importances.items()
        ],
        "tuning": test.tuning and _tuning_data(test, test.tuning),
        "folds": folds,
        "trades": [dict(zip(columns, row, strict=True)) for row in rows],
    }
    read = f"Read from {' and '.join(sources)}; traded from {span(test, test.period)}."
    return Report(
        f"Backtest of {test.instrument.name}",
        verdict(test),
        sections,
        data,
        Table("Trades", columns, rows),
        [read],
    )


def summary_data(test: Backtest) -> dict[str, Any]:
    """What is reported of each of many backtests."""
    first, last = date_texts(test.bars, [test.period.start, test.period.stop - 1])
    return {
        "ticker": test.instrument.name,
        "first": first,
        "last": last,
        "edge": not test.doubts,
        "verdict": judgement(test),
        "looks_ahead": test.looks_ahead,
        "accuracy": test.accuracy and test.accuracy._asdict(),
        "stop_loss": _distance(test.exits.stop),
        "take_profit": _distance(test.exits.target),
        "dividends_counted": counts_dividends(test.bars),
        "figures": test.run.figures,
        "buy_and_hold": test.buy_and_hold.figures,
        "luck": parts.luck_data(test.luck),
        "out_of_margin": test.run.stopped is not None,
    }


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
    return Table("Figures", ["Profit", "", "Risk", " "], rows, note=note if ambiguous else "")


def _breakdown(title: str, totals: pd.DataFrame) -> Table:
    formats = {"Trades": ",", "Win rate": ".1%", "Net profit": _SIGNED}
    return Table(title, _headings(totals), totals.to_numpy().tolist(), formats)


def _fold_rows(test: Backtest) -> list[dict[str, Any]]:
    refits = test.signals.refits
    trained_to = (
        test.bars["date"].to_numpy().searchsorted([refit.trained_to for refit in refits]) if refits else []
    )
    places = [
        (last, refit.rows.start, refit.rows.stop - 1) for last, refit in zip(trained_to, refits, strict=True)
    ]
    dates = date_texts(test.bars, [bar for three in places for bar in three]).reshape(-1, 3)
    rows = []
    for refit, (trained, first, last) in zip(refits, dates, strict=True):
        score = test.accuracy_in(refit.rows)
        rows.append(
            {
                "training_bars": refit.training_rows,
                "trained_to": trained,
                "first": first,
                "last": last,
                "signals": score.bars if score else 0,
                "accuracy": score and score.value,
                "majority": score and score.majority,
            }
        )
    return rows


def _folds_table(folds: list[dict[str, Any]]) -> Table:
    columns = ["Training bars", "Trained to", "Predicted from", "To", "Signals", "Accuracy", "Majority"]
    formats = {"Training bars": ",", "Signals": ",", "Accuracy": ".1%", "Majority": ".1%"}
    to_the_minute = [
        [cell[:16] if isinstance(cell, str) else cell for cell in fold.values()]
        for fold in folds[-ROWS_ON_PAGE:]
    ]
    return Table(
        "Folds", columns, to_the_minute, formats, _shortened(len(folds), "--format json"), page_only=True
    )


def _latest_trades(trades: pd.DataFrame) -> Table:
    formats = {"Entry price": ".8g", "Exit price": ".8g", "Profit": _SIGNED}
    shown = trades.tail(ROWS_ON_PAGE).drop(columns=["units", "costs", "ambiguous", "dividends"])
    note = _shortened(len(trades), "--trades FILE")
    return Table("Trades", _headings(shown), shown.to_numpy().tolist(), formats, note, page_only=True)


def _shortened(count: int, option: str) -> str:
    return f"The last {ROWS_ON_PAGE} of {count:,}. {option} gives them all." if count > ROWS_ON_PAGE else ""


def _headings(frame: pd.DataFrame) -> list[str]:
    return [name.replace("_", " ").capitalize() for name in frame.columns]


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
