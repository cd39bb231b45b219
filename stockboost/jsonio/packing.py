"""A long array as base64: one bit a number to say whether it is zero, then the numbers that are not.

Half of a tree's thresholds and most of its class shares are zeros.
"""

from binascii import a2b_base64, b2a_base64
from typing import Any

import numpy as np

TYPES = {"int8": "<i1", "int16": "<i2", "int32": "<i4", "float64": "<f8"}


def pack(array: np.ndarray) -> dict[str, Any]:
    flat = array.ravel()
    nonzero = flat != 0
    numbers = flat.compress(nonzero)
    kind = _narrowest_type(numbers)
    return {
        "count": flat.size,
        "type": kind,
        "nonzero": b2a_base64(np.packbits(nonzero).data, newline=False).decode(),
        "data": b2a_base64(numbers.astype(TYPES[kind]).data, newline=False).decode(),
    }


def unpack(count: int, kind: str, nonzero: str, data: str) -> np.ndarray:
    """Raises ValueError if the parts do not agree."""
    bits = np.frombuffer(a2b_base64(nonzero, strict_mode=True), np.uint8)
    numbers = np.frombuffer(a2b_base64(data, strict_mode=True), TYPES[kind])
    if len(bits) != (count + 7) // 8 or np.bitwise_count(bits).sum() != len(numbers):
        raise ValueError("the sizes disagree")
    array = np.zeros(count, numbers.dtype)
    array[np.flatnonzero(np.unpackbits(bits, count=count).view(bool))] = numbers
    return array


def _narrowest_type(numbers: np.ndarray) -> str:
    if numbers.dtype.kind == "f" and (numbers != np.rint(numbers)).any():
        return "float64"
    largest = max(float(numbers.max(initial=0)), -float(numbers.min(initial=0)))
    return next((kind for kind in ("int8", "int16", "int32") if largest <= np.iinfo(kind).max), "float64")
