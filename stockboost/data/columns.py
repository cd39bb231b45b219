"""What one column of a table holds: numbers, dates or text."""

import unicodedata

import numpy as np
import pandas as pd

from stockboost.data.dates import parse_dates
from stockboost.data.layout import Kind, kind_of
from stockboost.data.names import role_of
from stockboost.data.numbers import MISSING, parse_numbers, unread
from stockboost.data.options import ReadOptions
from stockboost.data.shapes import shapes_of
from stockboost.errors import StockboostError, notices
from stockboost.messages import quoted, some

#: A column with a larger share of words than this is text, like the Titanic's ticket numbers.
_STRAY_SHARE = 0.1
#: With so few different whole numbers, a word among them is one more category: 1, 2, 3, more.
_FEW_NUMBERS = 10
_SHORT_WORDS = ("up", "no")


def typed(file: str, cells: pd.Series, decimal: str | None, options: ReadOptions) -> np.ndarray:
    if cells.dtype.kind == "M":
        return _dates(file, cells, options)
    if cells.dtype.kind != "O":
        return _numbers(file, cells, cells.to_numpy())
    codes, spellings = pd.factorize(cells.to_numpy())
    kinds = [kind_of(shape.strip()) for shape in shapes_of(spellings[:200])]
    most = (len(kinds) - kinds.count(Kind.EMPTY)) / 2
    if kinds.count(Kind.DATE) > most:
        return _dates(file, cells, options)
    if kinds.count(Kind.NUMBER) >= most:
        numbers = parse_numbers(file, cells, decimal)
        strays = unread(cells, np.isnan(numbers))
        if strays.empty:
            return _numbers(file, cells, numbers)
        if len(strays) <= max(1, _STRAY_SHARE * cells.count()):
            if _are_measurements(numbers[~np.isnan(numbers)]):
                raise _stray_error(file, strays, "a number")
            notices.info(f"{_place(file, strays)} is no number, so the column is read as text.")
    return _text(file, cells, codes, spellings)


def as_written(cells: pd.Series) -> np.ndarray:
    return cells.str.strip().to_numpy()


def _dates(file: str, cells: pd.Series, options: ReadOptions) -> np.ndarray:
    dates = parse_dates(file, cells, options.day_first)
    if not (strays := unread(cells, np.isnat(dates))).empty:
        raise _stray_error(file, strays, "a date")
    return dates


def _numbers(file: str, cells: pd.Series, numbers: np.ndarray) -> np.ndarray:
    """Whole numbers become integers, so that a label is 1 whether the file says 1 or 1.0."""
    if _is_called_date(str(cells.name)):
        dates = parse_dates(file, pd.Series(numbers), day_first=None)
        if np.isnat(dates).sum() == np.isnan(numbers).sum() < len(dates):
            return dates
    if numbers.dtype.kind != "f":
        return numbers
    if (infinite := np.isinf(numbers)).any():
        raise _stray_error(file, cells[infinite], "a finite number")
    is_whole = numbers[0].is_integer() and _are_whole(numbers)
    return numbers.astype(np.int64) if is_whole else numbers


def _is_called_date(name: str) -> bool:
    """Numbers are dates only under a name that leaves no doubt: `day` may count days."""
    return role_of(name) == "date" and name.casefold() not in ("day", "data", "dato")


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.all((values == np.trunc(values)) & (np.abs(values) < 2**53)))


def _are_measurements(numbers: np.ndarray) -> bool:
    return not _are_whole(numbers) or len(np.unique(numbers)) > _FEW_NUMBERS


def _place(file: str, strays: pd.Series) -> str:
    return f"{file}, line {strays.index[0]}: {quoted(strays.iloc[0])} in column {quoted(strays.name)}"


def _stray_error(file: str, strays: pd.Series, expected: str) -> StockboostError:
    others = f" (nor are {len(strays) - 1:,} more)" if len(strays) > 1 else ""
    return StockboostError(
        f"{_place(file, strays)} is not {expected}{others}. "
        f"Correct or empty the cell, or pass --text {quoted(strays.name)}."
    )


def _text(file: str, cells: pd.Series, codes: np.ndarray, spellings: np.ndarray) -> np.ndarray:
    """Labels that look alike all take the commonest spelling among them."""
    labels = [unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip()) for cell in spellings]
    counts = np.bincount(codes + 1, minlength=len(labels) + 1)[1:]
    likenesses = list(map(_likeness, labels))
    commonest: dict[str, str] = {}
    for at in np.argsort(-counts, kind="stable"):
        commonest.setdefault(likenesses[at], labels[at])
    unified = [commonest[likeness] for likeness in likenesses]
    if changes := {f"{old!r} as {new!r}": 0 for old, new in zip(labels, unified, strict=True) if old != new}:
        notices.info(f"{file}, column {quoted(cells.name)}: read {some(changes, 3)}.")
    missing = {""} if role_of(str(cells.name)) == "ticker" else MISSING  # NA is a ticker
    values = np.array([*(np.nan if label in missing else label for label in unified), np.nan], dtype=object)
    return values[codes]


def _likeness(label: str) -> str:
    """The label without letter case, full-width letters or a closing period."""
    folded = unicodedata.normalize("NFKC", label).casefold().removesuffix(".")
    # In a code of one or two letters, case is often the meaning: grades a and A, genotypes Aa and AA.
    return folded if len(folded) > 2 or folded in _SHORT_WORDS else label
