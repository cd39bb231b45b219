"""A backtest as a report: the verdict, then the figures, then the charts that only the page shows."""

from stockboost.report.backtest.assembly import backtest_report

__all__ = ["backtest_report"]
