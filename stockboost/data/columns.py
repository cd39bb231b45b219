"""What one column of a table holds: numbers, dates or text. A few strays never change the answer."""

import unicodedata

import numpy as np
import pandas as pd

from stockboost.data.dates import is_date, parse_dates
from stockboost.data.messages import quoted, some
from stockboost.data.names import role_of
from stockboost.data.numbers import MISSING, NO_NUMBER, is_number, parse_numbers
from stockboost.data.options import ReadOptions
from stockboost.errors import StockboostError, notices

#: A column with a larger share of words than this is text, like the Titanic's ticket numbers.
_STRAY_SHARE = 0.1
#: With so few different numbers, a word among them is one more category: 1, 2, 3, more.
_FEW_NUMBERS = 10


def typed(file: str, cells: pd.Series, decimal: str | None, options: ReadOptions) -> pd.Series:
    if cells.dtype.kind == "O":
        codes, spellings = pd.factorize(cells.to_numpy())
        sample = [cell for cell in spellings[:200] if cell.strip() not in NO_NUMBER]
        if 2 * sum(map(is_date, sample)) > len(sample) > sum(map(is_number, sample)) * 2:
            return _dates(file, cells, options)
        if 2 * sum(map(is_number, sample)) < len(sample):
            return _text(file, cells, codes, spellings)
        numbers = parse_numbers(file, cells, decimal)
        strays = _strays(cells, numbers)
        if not strays.empty:
            if len(strays) > _STRAY_SHARE * cells.count() or numbers.nunique() <= _FEW_NUMBERS:
                return _text(file, cells, codes, spellings)
            raise _stray_error(file, strays, "a number")
        cells = numbers
    return _numbered_dates(file, cells) if _is_called_date(str(cells.name)) else _numbers(file, cells)


def as_written(cells: pd.Series) -> pd.Series:
    return cells.str.strip().infer_objects() if cells.count() else cells


def _is_called_date(name: str) -> bool:
    """Numbers are dates only under a name that leaves no doubt: `day` may count days."""
    return role_of(name) == "date" and name.casefold() not in ("day", "data", "dato")


def _numbered_dates(file: str, numbers: pd.Series) -> pd.Series:
    dates = parse_dates(file, numbers, day_first=None)
    return dates if dates.count() == numbers.count() > 0 else _numbers(file, numbers)


def _dates(file: str, cells: pd.Series, options: ReadOptions) -> pd.Series:
    dates = parse_dates(file, cells, options.day_first)
    if not (strays := _strays(cells, dates)).empty:
        raise _stray_error(file, strays, "a date")
    return dates


def _numbers(file: str, numbers: pd.Series) -> pd.Series:
    """Whole numbers become integers, so that a label is 1 whether the file says 1 or 1.0."""
    values = numbers.to_numpy()
    if values.dtype.kind != "f":
        return numbers
    if (infinite := np.isinf(values)).any():
        raise _stray_error(file, numbers[infinite], "a finite number")
    return numbers.astype(np.int64) if _are_whole(values[:100]) and _are_whole(values) else numbers


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.all((values == np.trunc(values)) & (np.abs(values) < 2**53)))


def _strays(cells: pd.Series, parsed: pd.Series) -> pd.Series:
    """The cells that were not understood, and do not just say that there is no value."""
    failed = cells[parsed.isna().to_numpy()].dropna()
    return failed.loc[[cell.strip() not in NO_NUMBER for cell in failed]]


def _stray_error(file: str, strays: pd.Series, expected: str) -> StockboostError:
    others = f" (nor are {len(strays) - 1:,} more)" if len(strays) > 1 else ""
    return StockboostError(
        f"{file}, line {strays.index[0]}: {quoted(strays.iloc[0])} in column {quoted(strays.name)} is not "
        f"{expected}{others}. Correct or empty the cell, or pass --text {quoted(strays.name)}."
    )


def _text(file: str, cells: pd.Series, codes: np.ndarray, spellings: np.ndarray) -> pd.Series:
    """One spelling for what looks the same: outer spaces, split accents and letter case do not count."""
    labels = [unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip()) for cell in spellings]
    counts = np.bincount(codes + 1, minlength=len(labels) + 1)[1:]
    commonest: dict[str, str] = {}
    for at in np.argsort(-counts, kind="stable"):
        commonest.setdefault(_caseless(labels[at]), labels[at])
    unified = [commonest[_caseless(label)] for label in labels]
    if changes := {f"{old!r} as {new!r}": 0 for old, new in zip(labels, unified, strict=True) if old != new}:
        notices.info(f"{file}, column {quoted(cells.name)}: read {some(changes, 3)}.")
    missing = {""} if role_of(str(cells.name)) == "ticker" else MISSING  # NA is a ticker
    values = np.array([*(np.nan if label in missing else label for label in unified), np.nan], dtype=object)
    return pd.Series(values[codes], cells.index, name=cells.name)


def _caseless(label: str) -> str:
    """In a code of one or two letters, case is often the meaning: grades a and A, genotypes Aa and AA."""
    return label.casefold() if len(label) > 2 or label.casefold() in ("up", "no") else label
