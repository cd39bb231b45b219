"""Recognising columns that say which row, person or thing this is, and so describe nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from stockboost.tables.frames import is_text
from stockboost.tables.time_order import PERIOD_NAME

if TYPE_CHECKING:
    import pandas as pd

_ENTITY = (
    "account|animal|client|customer|cust|device|employee|family|household|individual|member|participant"
    "|patient|person|player|pupil|respondent|session|speaker|student|subject|subj|user"
)
#: `id` must be a word of its own, or follow a noun: `amount_paid` and `acid` are measurements.
_ID = (
    r"(?i:(^|[\W_])(id|uuid|guid))\Z|[a-z]I[dD]\Z"
    rf"|(?i:({_ENTITY}|case|item|order|passenger|product|record|row|sample|transaction|^[cpsu])id)\Z"
)
_ROW_NAME = re.compile(
    rf"{_ID}|(?i:(^|[\W_])(key|no\.?|nr\.?|#)|[\W_]number|^(index|idx|obs|row|serial|unnamed: 0))\Z"
)
_R_ROW_NAMES = re.compile(r"row[\W_]?names?", re.IGNORECASE)
_GROUP_NAME = re.compile(rf"{_ID}|(?i:^(nr|({_ENTITY})[\W_]?(no|nr|num|number|code|key|name)?)\.?)\Z")
_PERSON_NAME = re.compile(r"individual|participant|patient|person|respondent|subj", re.IGNORECASE)
#: A table may hold one row for each value of these, so that they count the rows.
_MEASUREMENT_NAME = re.compile(rf"{PERIOD_NAME.pattern}|age|depth|distance|dose|temperature", re.IGNORECASE)

#: In a shorter table, a real measurement may well run 1, 2, 3, and a real category may never repeat.
_ROWS_TO_JUDGE = 20
#: With fewer values than this, a column such as `store_id` is a category. Numbered people never are.
_MIN_GROUPS, _MIN_PEOPLE = 15, 5


def is_named_as_identifier(name: str, frame: pd.DataFrame) -> bool:
    # pandas and R write their row names under an empty heading, which the reader calls column_1.
    unnamed = name == "column_1" and "column_2" not in frame.columns
    return unnamed or bool(_ROW_NAME.search(name) or _R_ROW_NAMES.fullmatch(name))


def identifies_rows(frame: pd.DataFrame, name: str) -> bool:
    if _R_ROW_NAMES.fullmatch(name):
        return True
    column, named_so = frame[name], is_named_as_identifier(name, frame)
    if column.dtype.kind == "f" and not named_so:
        return False
    present = column.dropna()
    if is_text(column.dtype):
        return (named_so or len(present) >= _ROWS_TO_JUDGE) and present.nunique() > len(present) / 2
    if named_so:
        return bool((present % 1 == 0).all()) and present.nunique() > len(present) / 2
    return not _MEASUREMENT_NAME.fullmatch(name) and _counts_rows(present)


def repeated_identifiers(frame: pd.DataFrame, candidates: Sequence[str], *, dated: bool) -> list[str]:
    """The columns that tie several rows to one person or thing, the best one to group by first.

    They are known by name or, in a table without dates, by the layout of repeated measurements.
    """
    dtypes = frame.dtypes.to_dict()

    def ties_rows(name: str) -> bool:
        if _GROUP_NAME.search(name):
            return _repeats(frame[name])
        if dated or dtypes[name].kind == "f" or _MEASUREMENT_NAME.fullmatch(name):
            return False
        return _heads_repeated_measures(frame, name)

    found = list(filter(ties_rows, candidates))
    # An order number that one row repeats must not displace the customer.
    return sorted(found, key=lambda name: ((count := frame[name].nunique()) > len(frame) / 2, -count))


def _counts_rows(column: pd.Series) -> bool:
    """Whole numbers that never repeat, and that run on like row numbers."""
    if column.dtype.kind not in "iu" or len(column) < _ROWS_TO_JUDGE:
        return False
    span = int(column.max()) - int(column.min()) + 1
    in_order = column.is_monotonic_increasing or column.is_monotonic_decreasing
    return (span == len(column) or (in_order and span < 2 * len(column))) and column.is_unique


def _repeats(column: pd.Series) -> bool:
    present = column.dropna()
    whole = is_text(column.dtype) or (column.dtype.kind in "iuf" and bool((present % 1 == 0).all()))
    values = present.unique()
    # A `subject` may also be algebra.
    numbered_people = _PERSON_NAME.match(column.name) and all(
        re.search(r"\d", str(value)) for value in values
    )
    fewest = _MIN_PEOPLE if numbered_people else _MIN_GROUPS
    return whole and len(present) > len(column) / 2 and fewest <= len(values) < len(present)


def _heads_repeated_measures(frame: pd.DataFrame, name: str) -> bool:
    """Each value has one run of rows, the runs are mostly equally long, and another column is fixed in each.

    Without that other column, such as a sex or a treatment, it could be a dose that was tried several times.
    """
    codes = frame[name].factorize()[0]
    starts = _run_starts(codes)
    lengths = np.diff(starts, append=len(codes))
    if not _MIN_GROUPS <= len(starts) == codes.max() + 1 <= len(codes) / 2:
        return False
    if np.bincount(lengths).max() < 0.8 * len(starts):
        return False
    others = (column.factorize()[0] for other, column in frame.items() if other != name)
    return any(
        1 <= other.max() < len(starts) / 2 and np.isin(_run_starts(other), starts).all() for other in others
    )


def _run_starts(codes: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(codes, prepend=-2))
