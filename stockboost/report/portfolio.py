"""The report of a portfolio: the verdict, the figures beside the baseline's, and how well a model ranked."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stockboost.evaluation.explanation import column_importances
from stockboost.messages import counted, moment, some
from stockboost.report import trading_parts as parts
from stockboost.report.charts import BLUE, GREY, bar_chart
from stockboost.report.document import Chart, Report, Section, Table
from stockboost.trading.performance import returns_by_year
from stockboost.trading.portfolio.assessment import Assessment
from stockboost.trading.portfolio.ranking import Ranking
from stockboost.trading.portfolio.skill import RankCorrelation, rank_correlation, returns_by_fifth

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TICKERS_DRAWN = 20
SURVIVORSHIP = (
    "A list of tickers chosen today flatters the past: it lacks those that failed, and holds the survivors "
    "from before anyone knew them."
)
_FIFTHS = ("Lowest", "2nd", "3rd", "4th", "Highest")


def portfolio_report(assessment: Assessment, ranking: Ranking | None, files: Sequence[str]) -> Report:
    """`ranking` is what made the weights, unless they were the user's own."""
    accounts = assessment.accounts
    dates, market = accounts.dates, accounts.market
    curves = [
        parts.EquityCurve("Portfolio", accounts.equity),
        parts.EquityCurve("All held equally", assessment.baseline.equity),
        parts.EquityCurve("Without costs", assessment.equity_without_costs),
    ]
    verdict, latest = _verdict(assessment), _latest_weights(assessment)
    sections: list[Section] = [parts.comparison_table(dates, curves), parts.equity_chart(dates, curves)]
    data: dict[str, Any] = {
        "tickers": market.tickers,
        "first": moment(dates[0]),
        "last": moment(dates[-1]),
        "edge": not assessment.doubts,
        "verdict": verdict[0],
        "deposit": market.deposit,
        "figures": accounts.figures
        | {"profit_without_costs": assessment.equity_without_costs[-1] - market.deposit},
        "buy_and_hold": assessment.baseline.figures,
        "luck": parts.luck_data(assessment.luck),
        "years": parts.yearly_data(dates, curves),
        "profit_by_ticker": accounts.profits_by_ticker().to_dict(),
        "latest_weights": latest.to_dict(),
    }
    if ranking:
        correlation = rank_correlation(ranking.scores, ranking.outcomes)
        fifths = returns_by_fifth(ranking.scores, ranking.outcomes)
        verdict.append(_correlation_line(correlation))
        sections += [_fifths_table(fifths, ranking), _fifths_chart(fifths, ranking)]
        sections += parts.reliance(column_importances(ranking.forecast.model))
        data |= {
            "rank_correlation": correlation._asdict(),
            "returns_by_fifth": fifths,
            "folds": _folds(ranking),
            "leaks": ranking.leaks,
        }
    sections += [
        parts.yearly_table(dates, curves, page_only=True),
        *_profits_chart(accounts.profits_by_ticker()),
        _latest_line(assessment, latest),
        _terms(assessment, ranking),
    ]
    # Where there seems to be an edge, this is the likeliest other explanation, so it stands in the verdict.
    (sections if assessment.doubts else verdict).append(SURVIVORSHIP)
    equity = zip(map(moment, dates), accounts.equity, assessment.baseline.equity, strict=True)
    return Report(
        f"Portfolio of {counted(len(market.tickers), 'ticker')}",
        verdict,
        sections,
        data,
        Table("Equity", ["date", "equity", "buy_and_hold"], list(equity)),
        [f"Read from {some(files)}."] if files else [],
    )


def _verdict(assessment: Assessment) -> list[str]:
    own, baseline = assessment.accounts.figures, assessment.baseline.figures
    is_beaten = baseline["net_profit"] > own["net_profit"]
    return [
        parts.headline(assessment.doubts, ", though holding every ticker made more" if is_beaten else ""),
        f"Net result {own['net_profit']:+,.2f} ({own['net_return']:+.1%}) after costs of "
        f"{own['costs']:,.2f}; all the tickers held equally made {baseline['net_return']:+.1%}.",
        parts.luck_line(assessment.luck, "weights"),
        *_cautions(assessment),
    ]


def _cautions(assessment: Assessment) -> Iterator[str]:
    accounts = assessment.accounts
    if accounts.is_ruined:
        yield f"The account lost everything on {moment(accounts.dates[(accounts.equity <= 0).argmax()])}."
    if assessment.doubts:
        return
    if (spread := assessment.spread_that_ends_the_lead) is not None:
        yield f"A further spread of about {spread:.2%} would use up its lead over holding every ticker."
    by_ticker = accounts.profits_by_ticker()
    if len(by_ticker) > 3 and by_ticker.iloc[0] > by_ticker.sum() / 2:
        yield f"Most of the profit comes from one ticker, {by_ticker.index[0]}."
    growth = np.log1p(returns_by_year(accounts.dates, accounts.equity))
    if len(growth) > 3 and growth.max() > growth.sum() / 2:
        yield f"Most of the profit comes from one year, {growth.idxmax()}."


def _correlation_line(correlation: RankCorrelation) -> str:
    if math.isnan(correlation.low):
        return "Rank correlation of score and outcome: there are too few rebalances to tell."
    return (
        f"Rank correlation of score and outcome: {correlation.value:+.3f} "
        f"(95% interval {correlation.low:+.3f} to {correlation.high:+.3f}); "
        + ("that may be chance." if correlation.low <= 0 <= correlation.high else "chance gives 0.")
    )


def _terms(assessment: Assessment, ranking: Ranking | None) -> str:
    accounts = assessment.accounts
    market, figures = accounts.market, accounts.figures
    source = "held at your weights"
    if ranking:
        strategy = ranking.strategy
        source = f"ranked every {strategy.interval} by {ranking.forecast.describe(strategy.recipe)}"
    sentences = [
        f"{counted(len(market.tickers), 'ticker')} from {moment(accounts.dates[0])} to "
        f"{moment(accounts.dates[-1])}, {source}.",
        f"Turnover is {figures['turnover']:.0%} a rebalance, or {figures['yearly_turnover']:,.0%} a year.",
        parts.dividends_line(market.with_dividends, len(market.tickers)),
    ]
    weights = accounts.targets.weights
    if (weights < 0).any() or weights.sum(axis=1).max() > 1.01:
        sentences.append("Nothing is charged for borrowing shares or money.")
    if unreached := accounts.unreached_weights():
        sentences.append(f"{counted(unreached, 'weight')} could not be reached, as the ticker had no bar.")
    return " ".join(sentences)


def _latest_weights(assessment: Assessment) -> pd.Series:
    weights = pd.Series(assessment.targets.weights[-1], assessment.accounts.market.tickers)
    return weights[weights != 0].sort_values(ascending=False, kind="stable")


def _latest_line(assessment: Assessment, latest: pd.Series) -> str:
    date = moment(assessment.accounts.market.dates[assessment.targets.bars[-1]])
    sides = {"long": latest.index[latest > 0], "short": latest.index[latest < 0]}
    held = "; ".join(f"{side} {some(tickers, 12)}" for side, tickers in sides.items() if len(tickers))
    return f"The latest weights, of {date}: {held or 'all cash'}."


def _fifths_table(fifths: Sequence[float], ranking: Ranking) -> Table:
    row = [f"Mean return in {_a_period(ranking)}", *fifths]
    return Table("", ["Fifth of the score", *_FIFTHS], [row], dict.fromkeys(_FIFTHS, "+.2%"))


def _fifths_chart(fifths: Sequence[float], ranking: Ranking) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.bar(_FIFTHS, 100 * np.array(fifths), color=BLUE)
        axes.axhline(0, color=GREY, linewidth=1)
        axes.set(xlabel="fifth of the score", ylabel=f"mean return in {_a_period(ranking)}, %")
        axes.grid(axis="y")

    return Chart("Returns by fifth", draw, "Before costs. A model that ranks well makes a staircase.", 2.8)


def _a_period(ranking: Ranking) -> str:
    interval = ranking.strategy.interval
    return f"one {interval}" if interval.count == 1 else str(interval)


def _profits_chart(profits: pd.Series) -> Iterator[Chart]:
    half, note = TICKERS_DRAWN // 2, "Before costs."
    if len(profits) > TICKERS_DRAWN:
        note += f" The best and the worst {half} of {len(profits):,}."
        profits = pd.concat([profits.head(half), profits.tail(half)])
    if len(profits):
        yield bar_chart("Profit by ticker", list(profits.index), list(profits), "profit", note)


def _folds(ranking: Ranking) -> list[dict[str, Any]]:
    return [
        {"training_rows": refit.training_rows, "trained_to": moment(refit.trained_to), "idle": refit.idle}
        for refit in ranking.forecast.refits
    ]
