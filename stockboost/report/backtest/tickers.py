"""One strategy on each of many instruments, as one table."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING

from stockboost.messages import counted, some
from stockboost.report.backtest.assembly import summary_data
from stockboost.report.charts import BLUE, GREEN, GREY
from stockboost.report.document import Chart, Report, Section, Table
from stockboost.report.trading_parts import dividends_line
from stockboost.trading.backtest import Backtest
from stockboost.trading.bars import counts_dividends
from stockboost.trading.experiment import Trials
from stockboost.trading.luck import Luck, luck_of_each

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED_IN_CHART = 40
#: The heading and the format of each column, by its name in CSV.
_COLUMNS = {
    "ticker": ("Ticker", ""),
    "trades": ("Trades", ","),
    "net_return": ("Return", "+,.1%"),
    "buy_and_hold": ("Buy-and-hold", "+,.1%"),
    "sharpe_ratio": ("Sharpe", ".2f"),
    "max_drawdown_share": ("Drawdown", ".1%"),
    "luck_alone": ("Luck", ".1%"),
    "luck_corrected": ("Corrected", ".1%"),
    "edge": ("Edge", ""),
}


def tickers_report(trials: Trials, sources: Sequence[str]) -> Report:
    tests = sorted(trials.tests.values(), key=lambda test: (bool(test.doubts), -test.run.net))
    alone = [luck_of_each([test.luck_scores])[0] for test in tests]
    rows = [_row(test, luck) for test, luck in zip(tests, alone, strict=True)]
    note = (
        "Luck is how often the ticker's own positions, shifted in time, did as well. Corrected is how "
        "often the best of all the tickers did, under the same shift. "
        + dividends_line(sum(counts_dividends(test.bars) for test in tests), len(tests))
    )
    headings = [heading for heading, _ in _COLUMNS.values()]
    for_people = [[*row[:-1], "yes" if row[-1] else "no"] for row in rows]
    sections: list[Section] = [
        Table("Results", headings, for_people, dict(_COLUMNS.values()), note),
        _chart(tests),
    ]
    if trials.failures:
        sections.append(Table("Not tested", ["Ticker", "Why"], list(trials.failures.items())))
    results = [
        summary_data(test) | {"chance_alone": luck.chance} for test, luck in zip(tests, alone, strict=True)
    ]
    results += [
        {"ticker": ticker, "edge": False, "error": reason} for ticker, reason in trials.failures.items()
    ]
    return Report(
        f"Backtests of {counted(len(tests), 'ticker')}",
        _verdict(tests, alone),
        sections,
        {"edge": any(not test.doubts for test in tests), "results": results},
        Table("Results", list(_COLUMNS), rows),
        [f"Read from {' and '.join(sources)}."],
    )


def _row(test: Backtest, alone: Luck) -> list[object]:
    values = test.run.figures | {
        "ticker": test.instrument.name,
        "buy_and_hold": test.buy_and_hold.figures["net_return"],
        "luck_alone": alone.chance,
        "luck_corrected": test.luck.chance,
        "edge": not test.doubts,
    }
    return [values[name] for name in _COLUMNS]


def _verdict(tests: Sequence[Backtest], alone: Sequence[Luck]) -> list[str]:
    tried, edges = counted(len(tests), "ticker"), [test.instrument.name for test in tests if not test.doubts]
    found = f"Some evidence of an edge on {some(edges)}, of" if edges else "No evidence of an edge on any of"
    own, held = (
        median(run.figures["net_return"] for run in runs)
        for runs in ([test.run for test in tests], [test.buy_and_hold for test in tests])
    )
    lines = [
        f"{found} {tried}, with luck corrected for the number tried.",
        f"It made money on {sum(test.run.net > 0 for test in tests):,} and beat buy-and-hold on "
        f"{sum(test.run.net > test.buy_and_hold.net for test in tests):,}. The median net "
        f"return is {own:+,.1%}; buy-and-hold's is {held:+,.1%}.",
    ]
    lucky = [
        test.instrument.name
        for test, luck in zip(tests, alone, strict=True)
        if luck.ruled_out and not test.luck.ruled_out
    ]
    if lucky:
        lines.append(f"Alone, {some(lucky)} would pass the luck test; among {tried}, that can be chance.")
    if suspects := [test.instrument.name for test in tests if test.looks_ahead]:
        lines.append(f"The signals seem to look ahead on {some(suspects)}.")
    return lines


def _chart(tests: Sequence[Backtest]) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        held = [100 * test.buy_and_hold.figures["growth_rate"] for test in tests]
        own = [100 * test.run.figures["growth_rate"] for test in tests]
        axes.scatter(held, own, s=14, color=[BLUE if test.doubts else GREEN for test in tests])
        axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
        if len(tests) <= _MOST_NAMED_IN_CHART:
            for test, point in zip(tests, zip(held, own, strict=True), strict=True):
                axes.annotate(
                    test.instrument.name, point, (3, 3), textcoords="offset points", fontsize="x-small"
                )
        axes.set(xlabel="buy-and-hold, % a year", ylabel="strategy, % a year")
        axes.grid()

    note = "Above the line, the strategy beat buy-and-hold. Green marks some evidence of an edge."
    return Chart("Growth beside buy-and-hold", draw, note, height=4.4)
