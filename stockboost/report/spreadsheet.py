"""CSV that is safe to open in a spreadsheet: text stays text, and numbers stay numbers."""

import re

import pandas as pd

_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)[-+=@\t\r]")


def to_csv(frame: pd.DataFrame) -> str:
    safe = frame.copy(deep=False)
    for at, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "f":
            safe.isetitem(at, column.astype(object))  # Python prints floats faster than numpy does
        elif column.dtype.kind == "O":
            risky = {text: _defuse(text) for text in column.unique() if _defuse(text) is not text}
            if risky:
                safe.isetitem(at, column.astype(object).replace(risky))
    return safe.to_csv(index=False, header=[_defuse(name) for name in frame.columns], lineterminator="\n")


def _defuse(value: object) -> object:
    """A leading apostrophe makes a spreadsheet show a would-be formula as the text it is."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
