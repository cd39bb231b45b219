"""JSON laid out for reading: a list or object of plain values, such as a stump, takes one line."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from stockboost.jsonio.packing import pack

#: Nobody reads more numbers than this, so a larger model's arrays are packed, which loads ten times faster.
MOST_NUMBERS_LISTED = 100_000

_NESTED = (Mapping, list, tuple, np.ndarray)
_one_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=lambda number: number.item()).encode


def lay_out(document: Mapping[str, Any]) -> str:
    return "".join(_pieces(document, "\n", packed=_numbers_in(document) > MOST_NUMBERS_LISTED))


def _pieces(value: Any, margin: str, packed: bool) -> Iterator[str]:
    if isinstance(value, np.ndarray):
        value = pack(value) if packed else value.tolist()
    if not any(isinstance(item, _NESTED) for item in _items(value)) or _is_narrow_table(value):
        yield _one_line(value)
        return
    named = isinstance(value, Mapping)
    keys = [f"{_one_line(str(key))}: " for key in value] if named else [""] * len(value)
    yield "{" if named else "["
    for at, (key, item) in enumerate(zip(keys, _items(value), strict=True)):
        yield f"{',' if at else ''}{margin}  {key}"
        yield from _pieces(item, f"{margin}  ", packed)
    yield margin + ("}" if named else "]")


def _is_narrow_table(value: Any) -> bool:
    """Such as a tree's class shares, which would otherwise take a line a node."""
    return isinstance(value, list) and all(type(row) is list and len(row) <= 3 for row in value)


def _items(value: Any) -> Any:
    if isinstance(value, Mapping):
        return value.values()
    return value if isinstance(value, list | tuple) else ()


def _numbers_in(value: Any) -> int:
    return value.size if isinstance(value, np.ndarray) else sum(map(_numbers_in, _items(value)))
