"""CSV that is safe to open in a spreadsheet: text stays text, and numbers stay numbers."""

import re

import pandas as pd

#: A sign with something to evaluate after it. `+`, `--` and `+/-` have nothing.
_FORMULA = re.compile(r"""\s*[-+=@].*?[\w"'{]""", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"\s*[-+][$€£]?[\d.,]+([eE][-+]?\d+)?\s*%?\s*")


def to_csv(frame: pd.DataFrame) -> str:
    safe = frame.copy(deep=False)
    for at, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "f":
            safe.isetitem(at, column.astype(object))  # Python prints floats faster than numpy does
        elif column.dtype.kind in "OU" and any(map(_is_formula, column.unique())):
            safe.isetitem(at, column.astype(object).map(_as_text))
    return safe.to_csv(index=False, header=[_as_text(name) for name in frame.columns], lineterminator="\n")


def _is_formula(value: object) -> bool:
    return isinstance(value, str) and bool(_FORMULA.match(value)) and not _SIGNED_NUMBER.fullmatch(value)


def _as_text(value: object) -> object:
    """A leading apostrophe makes a spreadsheet show a would-be formula as the text it is."""
    return f"'{value}" if _is_formula(value) else value
