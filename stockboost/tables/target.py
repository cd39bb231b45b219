"""Reading the target column: as classes or as a quantity, and which class is the positive one."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.errors import notices
from stockboost.messages import some
from stockboost.tables.frames import Label, TableError, as_numbers, distinct_values, is_text, positions_in

if TYPE_CHECKING:
    import pandas as pd

Task = Literal["classify", "regress"]

#: Whole numbers with more distinct values than this are taken for a quantity.
MOST_NUMBERED_CLASSES = 20
MAX_CLASSES = 1000

_POSITIVE_NAME = re.compile(r"yes|true|up|positive|pos|present|\+")
_NEGATIVE_NAME = re.compile(r"no|false|down|negative|neg|absent|none|-|0|-1|(no|not|non)[\W_].*")
#: A single letter means this only beside its opposite.
_LETTER_PAIRS = ({"y": "yes", "n": "no"}, {"t": "true", "f": "false"})


def read_target(
    column: pd.Series, task: Task | None, positive: Label | None, *, prefer_classes: bool
) -> tuple[Ints | Floats, tuple[Label, ...]]:
    """The class numbers and the classes, or else the values and no classes."""
    if column.dtype.kind == "M":
        raise TableError(f"Column {column.name!r} holds dates. The target must be classes or numbers.")
    if task == "regress" or not is_text(column.dtype):
        numbers = as_numbers(column.to_frame())[:, 0]
        if (task or _task_of(numbers, column.name, prefer_classes)) == "regress":
            if np.abs(numbers).max() > 1e100:
                raise TableError(
                    f"Column {column.name!r} holds numbers too large to square. Use a larger unit."
                )
            return numbers, ()
        if column.dtype.kind == "f" and (numbers % 1 == 0).all() and np.abs(numbers).max() < 2**53:
            column = column.astype(np.int64)  # one empty cell makes a column of 0 and 1 read as 0.0 and 1.0
    return _number_classes(column, positive)


def _task_of(numbers: Floats, name: str, prefer_classes: bool) -> Task:
    distinct = np.unique(numbers)
    if len(distinct) <= 2:
        return "classify"
    repeating = len(distinct) <= len(numbers) / 2
    if (distinct % 1 != 0).any() or not repeating:
        return "regress"
    if prefer_classes:
        return "classify"
    if len(distinct) > MOST_NUMBERED_CLASSES:
        return "regress"
    notices.info(f"Taking the {len(distinct)} values of {name} for classes; --task regress takes a quantity.")
    return "classify"


def _number_classes(column: pd.Series, positive: Label | None) -> tuple[Ints, tuple[Label, ...]]:
    codes, values = distinct_values(column)
    if len(values) > MAX_CLASSES:
        raise TableError(
            f"Column {column.name!r} has {len(values):,} different values, and the limit is "
            f"{MAX_CLASSES:,} classes. Check --target."
        )
    classes = sorted(values, key=lambda label: (isinstance(label, str), label))
    if positive is not None:
        [at] = positions_in(classes, [positive])
        if at < 0 or len(classes) > 2:
            raise TableError(
                f"--positive must name one of two classes, but {column.name!r} holds: {some(classes)}."
            )
        classes.append(classes.pop(at))
    elif len(classes) == 2:
        counts = np.bincount(codes)[positions_in(values, classes)]
        classes.append(classes.pop(_positive_class(classes, counts.tolist())))
    return np.array(positions_in(classes, values))[codes], tuple(classes)


def _positive_class(classes: Sequence[Label], counts: Sequence[int]) -> int:
    """Of two classes, the one that their names mark, such as yes, true, up or 1 beside 0; else the rarer."""
    names = [str(label).strip().lower() for label in classes]
    for words in _LETTER_PAIRS:
        if set(names) == words.keys():
            names = [words[name] for name in names]
    marks = [bool(_POSITIVE_NAME.fullmatch(name)) - bool(_NEGATIVE_NAME.fullmatch(name)) for name in names]
    if marks[0] != marks[1]:
        return marks.index(max(marks))
    return 0 if counts[0] < counts[1] else 1
