"""Backtests as reports: the verdict, then the figures, then the charts that only the page shows."""
