"""What one column of a table holds: numbers, dates or text."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from stockboost.arrays import Ints
from stockboost.data.names import is_date_name, role_of
from stockboost.data.schema import ColumnType
from stockboost.data.values.dates import parse_dates
from stockboost.data.values.kinds import Kind, kind_of, prevailing_kind
from stockboost.data.values.labels import MISSING, clean_label, label_key, merge_spellings, na_is_label
from stockboost.data.values.numbers import Numbers, parse_numbers, unparsed
from stockboost.data.values.spellings import shapes_of, spellings_of
from stockboost.data.values.zones import on_one_clock
from stockboost.errors import StockboostError, notices
from stockboost.messages import Origin, quoted, some

#: A column with a larger share of words than this is text, like the Titanic's ticket numbers.
_STRAY_SHARE = 0.1
#: With so few different whole numbers, a word among them is one more category: 1, 2, 3, more.
_FEW_NUMBERS = 10
#: More different texts than this, if they seldom repeat, are names or notes rather than labels.
_MANY_TEXTS = 100
#: One such cell shows that a column holds no dates: 1960-64 is years, 18.00.00 a time and 1234M56 a code.
_LIKE_A_DATE = re.compile(r"\d{4}-(1[3-9]|[2-9]\d)|\d\d?\.00?\.\d\d|(?!1[789]|20)\d{4}[QM]\d+")
_BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, 1.0: 1.0, 0.0: 0.0}


class TypedColumn(NamedTuple):
    values: Any  #: an array, of numpy or pandas
    type: ColumnType
    decimal: str | None = None
    day_first: bool | None = None


@dataclass(frozen=True)
class ColumnReader:
    """Reads columns, given how to take what their own cells leave in doubt."""

    origin: Origin
    decimal: str | None = None
    day_first: bool | None = None
    whole_percents: bool = False
    #: In a frame, a category or a string of digits is text because the user made it so.
    from_frame: bool = False

    def infer(self, cells: pd.Series) -> TypedColumn:
        """The column as the type that its cells show."""
        kind = cells.dtype.kind
        if kind == "b":
            return TypedColumn(cells.array, "boolean")
        if kind == "M":
            return self._dates(cells)
        if kind != "O":
            return self._numbers(cells, Numbers(cells.to_numpy()))
        if self.from_frame and isinstance(cells.dtype, pd.CategoricalDtype):
            return TypedColumn(cells.array, "text")
        codes, spellings = spellings_of(cells)
        held = prevailing_kind([kind_of(shape.strip()) for shape in shapes_of(spellings[:200])])
        if held is Kind.DATE and not any(map(_LIKE_A_DATE.fullmatch, spellings[:200])):
            return self._dates(cells)
        is_code = self.from_frame and all(map(str.isdigit, spellings)) and not is_date_name(str(cells.name))
        if held in (Kind.NUMBER, Kind.EMPTY) and not is_code:
            numbers = self._parsed_numbers(cells, spellings)
            strays = unparsed(cells, np.isnan(numbers.values))
            if strays.empty:
                return self._numbers(cells, numbers)
            if len(strays) <= max(1, _STRAY_SHARE * cells.count()):
                if self._are_measurements(numbers.values[~np.isnan(numbers.values)]):
                    raise self._stray_error(strays, "a number")
                notices.info(f"{self._place(strays)} is no number, so the column is read as text.")
        return self._labels(str(cells.name), codes, spellings)

    def convert(self, cells: pd.Series, type: ColumnType | None, labels: Collection[object] = ()) -> Any:
        """The column as the `type` that it had in training, where its values were `labels`.

        A cell that does not fit stays as it is, since the model may have no use for this column.
        """
        if type == "text":
            codes, spellings = spellings_of(cells)
            return _text_array(codes, list(map(clean_label, spellings)), MISSING.difference(labels))
        if type in ("number", "boolean") and cells.dtype.kind == "O":
            return self._numbers_among_strays(cells, type)
        if type in ("number", "boolean"):
            return cells.array
        try:
            return (self._dates if type == "date" else self.infer)(cells).values
        except StockboostError:
            return cells.array

    def _dates(self, cells: pd.Series) -> TypedColumn:
        local, offsets, day_first = parse_dates(self.origin, cells, self.day_first)
        if not (strays := unparsed(cells, np.isnat(local))).empty:
            raise self._stray_error(strays, "a date")
        if offsets is not None:
            local, _ = on_one_clock(f"{self.origin}, column {quoted(cells.name)}", local, offsets)
        return TypedColumn(local, "date", day_first=day_first)

    def _parsed_numbers(self, cells: pd.Series, spellings: np.ndarray) -> Numbers:
        if not any("%" in spelling for spelling in spellings):
            return parse_numbers(self.origin, cells, self.decimal)
        if self.whole_percents:
            return parse_numbers(self.origin, cells.str.replace("%", ""), self.decimal)
        numbers = parse_numbers(self.origin, cells, self.decimal)
        marked = cells.str.contains("%", na=False).to_numpy(bool)
        bare = ~marked & (np.abs(numbers.values) > 1)
        if bare.any() and not np.isnan(numbers.values[marked]).all():
            raise StockboostError(
                f"{self._place(cells[bare])} has no % sign, but {quoted(cells[marked].iloc[0])} has, and is "
                "read in hundredths. Write the sign in every cell or in none."
            )
        return numbers

    def _numbers(self, cells: pd.Series, numbers: Numbers) -> TypedColumn:
        """Whole numbers become integers, so that a label is 1 whether the file says 1 or 1.0."""
        values = numbers.values
        if is_date_name(str(cells.name)):
            dates = parse_dates(self.origin, pd.Series(values), day_first=None).local
            if np.isnat(dates).sum() == np.isnan(values).sum() < len(dates):
                return TypedColumn(dates, "date")
        if values.dtype.kind == "f" and not self.from_frame:
            if (infinite := np.isinf(values)).any():
                raise self._stray_error(cells[infinite], "a finite number")
            if float(values[0]).is_integer() and _are_whole(values):
                values = values.astype(np.int64)
        return TypedColumn(values, "number", numbers.decimal)

    def _numbers_among_strays(self, cells: pd.Series, type: ColumnType) -> Any:
        codes, spellings = spellings_of(cells)
        if type == "boolean":
            values = np.array([*(_BOOLEANS.get(label_key(cell), np.nan) for cell in spellings), np.nan])[
                codes
            ]
        else:
            values = self._parsed_numbers(cells, spellings).values
        if (strays := unparsed(cells, np.isnan(values))).empty:
            return values
        return np.where(cells.index.isin(strays.index), cells.to_numpy(object), values)

    def _labels(self, name: str, codes: Ints, spellings: np.ndarray) -> TypedColumn:
        labels = merged = list(map(clean_label, spellings))
        if not _seldom_repeat(codes, labels):
            merged = merge_spellings(labels, np.bincount(codes + 1, minlength=len(labels) + 1)[1:].tolist())
            changes = {
                f"{old!r} as {new!r}": 0 for old, new in zip(labels, merged, strict=True) if old != new
            }
            if changes:
                notices.info(f"{self.origin}, column {quoted(name)}: read {some(changes, 3)}.")
        missing = MISSING
        if role_of(name) == "ticker":
            missing = frozenset([""])
        elif self.from_frame:
            missing = MISSING - {"NA"}
        elif na_is_label(merged):
            notices.info(f"{self.origin}, column {quoted(name)}: NA is read as a code like the others.")
            missing = MISSING - {"NA"}
        return TypedColumn(_text_array(codes, merged, missing), "text")

    def _are_measurements(self, numbers: np.ndarray) -> bool:
        return not _are_whole(numbers) or (not self.from_frame and len(np.unique(numbers)) > _FEW_NUMBERS)

    def _place(self, strays: pd.Series) -> str:
        return f"{self.origin.at(strays.index[0])}: {quoted(strays.iloc[0])} in column {quoted(strays.name)}"

    def _stray_error(self, strays: pd.Series, expected: str) -> StockboostError:
        others = f" (nor are {len(strays) - 1:,} more)" if len(strays) > 1 else ""
        return StockboostError(
            f"{self._place(strays)} is not {expected}{others}. "
            f"Correct or empty the cell, or pass --text {quoted(strays.name)}."
        )


def verbatim(cells: pd.Series) -> TypedColumn:
    codes, spellings = spellings_of(cells)
    return TypedColumn(_text_array(codes, [cell.strip() for cell in spellings], {""}), "text")


def _text_array(codes: Ints, labels: list[str], missing: Collection[str]) -> Any:
    """Labels as categories, which take a byte or two a row; names and notes as plain strings."""
    texts = np.array([np.nan if text in missing else text for text in labels], dtype=object)
    if _seldom_repeat(codes, labels):
        return pd.Series(np.append(texts, np.nan)[codes]).array
    places, distinct = pd.factorize(texts)
    return pd.Categorical.from_codes(np.append(places, -1)[codes], pd.Index(distinct), validate=False)


def _seldom_repeat(codes: Ints, labels: list[str]) -> bool:
    return len(labels) > max(_MANY_TEXTS, len(codes) / 2)


def _are_whole(values: np.ndarray) -> bool:
    return bool(np.all((values == np.trunc(values)) & (np.abs(values) < 2**53)))
