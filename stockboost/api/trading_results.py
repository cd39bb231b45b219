"""What the results of `backtest` and `portfolio` have in common."""

from pathlib import Path

from stockboost.api.results import FilePath, Result
from stockboost.errors import notices
from stockboost.files import write_atomically
from stockboost.report.spreadsheet import to_csv


def write_tables(result: Result, **paths: FilePath | None) -> None:
    """Write each of the result's tables that is given a path, as in `trades="trades.csv"`."""
    for name, path in paths.items():
        if path:
            write_atomically(Path(path), to_csv(getattr(result, name)))
            notices.info(f"Wrote {path}.")
