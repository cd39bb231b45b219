"""What callers pass as `X`: frames of pandas and polars, sparse matrices, and arrays."""

from collections.abc import Container
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from stockboost.arrays import Floats
from stockboost.errors import StockboostError

#: The learners work on dense arrays. This many cells take 2 GB.
MAX_SPARSE_CELLS = 250_000_000
#: What pandas may find in a column of objects that is no text.
_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


def as_frame(X: Any, text_columns: Container[str] = ()) -> pd.DataFrame | None:
    """`X` as a pandas frame, or None if it is no frame. Numbers held as objects become floats."""
    if hasattr(X, "get_columns"):  # polars, whose `to_pandas` would need pyarrow
        X = pd.DataFrame({column.name: column.to_numpy() for column in X.get_columns()})
    if not isinstance(X, pd.DataFrame):
        return None
    for at, dtype in enumerate(X.dtypes.tolist()):
        may_be_numbers = dtype == np.object_ and X.columns[at] not in text_columns
        if may_be_numbers and pd.api.types.infer_dtype(X.iloc[:, at]) in _NUMBER_KINDS:
            X = X.copy(deep=False)
            X.isetitem(at, X.iloc[:, at].to_numpy(dtype=float, na_value=np.nan))
    return X


def refuse_dates(frame: pd.DataFrame) -> None:
    for name, dtype in frame.dtypes.items():
        if dtype.kind in "Mm":
            raise StockboostError(
                f"Column {name!r} holds dates or durations. Drop it, or turn it into numbers, such as days."
            )


def as_dense(features: Any) -> Floats:
    if not issparse(features):
        return features
    rows, columns = features.shape
    if rows * columns > MAX_SPARSE_CELLS:
        raise StockboostError(
            f"A sparse matrix is made dense, and {rows:,} × {columns:,} is over the limit of "
            f"{MAX_SPARSE_CELLS:,} cells. Pass fewer rows or columns, or text columns in place of 0/1 ones."
        )
    return features.toarray()


def is_valid_array(X: Any, columns: int, allow_nan: bool) -> bool:
    """Whether `X` needs none of scikit-learn's validation, which takes far longer than predicting a row."""
    return (
        type(X) is np.ndarray
        and X.dtype.kind in "fiu"
        and X.shape[1:] == (columns,)
        and len(X) > 0
        and bool(not np.isinf(X).any() if allow_nan else np.isfinite(X).all())
    )


def default_names(columns: int) -> tuple[str, ...]:
    return tuple(f"x{number}" for number in range(columns))
