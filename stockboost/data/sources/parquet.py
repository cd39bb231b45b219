"""Parquet files, through pyarrow."""

import io

import pandas as pd

from stockboost.data import limits
from stockboost.data.sources.containers import File
from stockboost.errors import StockboostError


def is_parquet(content: bytes) -> bool:
    return content.startswith(b"PAR1\x15")


def read_parquet(file: File) -> pd.DataFrame:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise StockboostError(
            f"{file.name} is a Parquet file, which needs the extra `parquet`: pip install pyarrow"
        ) from error
    try:
        stored = parquet.ParquetFile(io.BytesIO(file.content))
        rows, columns = stored.metadata.num_rows, stored.metadata.num_columns
        if rows > limits.MAX_LINES or columns > limits.MAX_COLUMNS or rows * columns > limits.MAX_CELLS:
            raise StockboostError(
                f"{file.name} has {rows:,} rows of {columns:,} columns. The limits are {limits.MAX_LINES:,} "
                f"rows, {limits.MAX_COLUMNS:,} columns and {limits.MAX_CELLS:,} cells. Split it."
            )
        table = stored.read(use_pandas_metadata=True)
        table.validate(full=True)  # or damaged text would fail only when it is used
        return table.to_pandas()
    except (StockboostError, MemoryError):
        raise
    except Exception as error:  # pyarrow's own, and whatever damaged notes on pandas' types lead to
        raise StockboostError(f"{file.name} is cut short or damaged. Download or save it again.") from error
