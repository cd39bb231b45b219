"""Reading values out of untrusted JSON. Each accessor checks its value, and names its place if wrong."""

from __future__ import annotations

import math
import sys
from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any, NoReturn, TypeVar

import msgspec
import numpy as np

from stockboost.jsonio.packing import TYPES, unpack
from stockboost.messages import quoted, some

T = TypeVar("T")

LARGEST = sys.float_info.max


class CorruptModelError(Exception):
    """What is wrong with a model file, without the file's name."""


class Field:
    def __init__(self, value: Any, place: str = "") -> None:
        self.value, self.place = value, place

    def __getitem__(self, key: str) -> Field:
        field = self.optional(key)
        if field is None:
            raise CorruptModelError(f"{self._child(key)} is missing")
        return field

    def optional(self, key: str) -> Field | None:
        value = self.mapping().get(key)
        return None if value is None else Field(value, self._child(key))

    def refuse(self, expected: str) -> NoReturn:
        found = "" if isinstance(self.value, list | dict) else f", not {quoted(self.value)}"
        raise CorruptModelError(f"{self.place} must {expected}{found}")

    def decode(self, dataclass: type[T]) -> T:
        """An instance whose fields are checked against their annotations. An absent one takes its default."""
        try:
            return msgspec.convert(self.value, dataclass, str_keys=True)
        except msgspec.ValidationError as error:
            fault, _, inside = str(error).replace("`", "").partition(" - at $")
            raise CorruptModelError(f"{self.place}{inside} is wrong: {fault.rstrip('.')}") from None

    def mapping(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else self.refuse("be an object")

    def items(self) -> list[Field]:
        if not isinstance(self.value, list) or not self.value:
            self.refuse("be a list that is not empty")
        return [Field(item, f"{self.place}[{at}]") for at, item in enumerate(self.value)]

    def text(self) -> str:
        return self.value if isinstance(self.value, str) else self.refuse("be text")

    def names(self) -> tuple[str, ...]:
        names = tuple(item.text() for item in self.items())
        return names if len(set(names)) == len(names) else self.refuse("not hold a name twice")

    def choice(self, choices: Collection[T]) -> T:
        if isinstance(self.value, list | dict) or self.value not in choices:
            self.refuse(f"be one of {some(choices)}")
        return self.value

    def look_up(self, places: Mapping[Any, T]) -> T:
        return places[self.choice(places)]

    def whole(self, least: int = 0) -> int:
        if type(self.value) is not int or self.value < least:
            self.refuse(f"be a whole number of at least {least}")
        return self.value

    def number(self, least: float = -LARGEST, most: float = LARGEST) -> float:
        if type(self.value) not in (int, float) or not least <= self.value <= most:
            self.refuse(f"be a finite number{_bounds(least, most)}")
        return float(self.value)

    def floats(self, shape: tuple[int, ...], least: float = -LARGEST, most: float = LARGEST) -> np.ndarray:
        return self._array(shape, least, most).astype(float, copy=False)

    def ints(self, count: int, least: int, most: int) -> np.ndarray:
        array = self._array((count,), least, most)
        if array.dtype.kind == "f" and (array % 1).any():
            self.refuse("hold whole numbers")
        return array.astype(np.int32)

    def count(self) -> int:
        """How many numbers an array holds, listed or packed."""
        if isinstance(self.value, dict):
            return self["count"].whole(1)
        if not isinstance(self.value, list) or not self.value:
            self.refuse("be a list that is not empty")
        return len(self.value) * (len(self.value[0]) if isinstance(self.value[0], list) else 1)

    def check_plain(self, depth: int) -> None:
        """Refuse deep nesting, and what Python's parser lets through though JSON has no such thing."""
        level = [self.value]
        for _ in range(depth):
            texts = [value for value in level if type(value) is str and not value.isascii()]
            if any("\ud800" <= character <= "\udfff" for character in set("".join(texts))):
                raise CorruptModelError("it holds text that is not valid Unicode")
            if not all(math.isfinite(value) for value in level if type(value) is float):
                raise CorruptModelError("it holds a number that is not finite")
            lists = (value for value in level if type(value) is list)
            objects = (chain(value, value.values()) for value in level if type(value) is dict)
            level = [*chain.from_iterable(lists), *chain.from_iterable(objects)]
        if level:
            raise CorruptModelError(f"it is nested more than {depth} deep")

    def _array(self, shape: tuple[int, ...], least: float, most: float) -> np.ndarray:
        wanted = f"hold {' × '.join(map(str, shape))} numbers"
        if self.count() != math.prod(shape) or not all(shape):
            self.refuse(wanted)
        try:
            array = self._unpacked() if isinstance(self.value, dict) else _from_lists(self.value, shape)
        except (ValueError, OverflowError):
            self.refuse(wanted)
        if not least <= float(array.min()) <= float(array.max()) <= most:
            self.refuse(f"hold finite numbers{_bounds(least, most)}")
        return array.reshape(shape)

    def _unpacked(self) -> np.ndarray:
        return unpack(self.count(), self["type"].choice(TYPES), self["nonzero"].text(), self["data"].text())

    def _child(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key


def encode(instance: Any) -> dict[str, Any]:
    """The inverse of `Field.decode`, less the fields that are None or empty."""
    values = msgspec.to_builtins(instance, str_keys=True, enc_hook=lambda number: number.item())
    return {key: value for key, value in values.items() if value not in (None, (), [], {})}


def finite_threshold(threshold: Any) -> Any:
    """JSON has no infinity. The largest float parts the same finite values."""
    return np.clip(threshold, -LARGEST, LARGEST)


def _from_lists(numbers: list[Any], shape: tuple[int, ...]) -> np.ndarray:
    if len(shape) == 2:
        if not all(type(row) is list and len(row) == shape[1] for row in numbers):
            raise ValueError("rows of the wrong length")
        numbers = list(chain.from_iterable(numbers))
    if not set(map(type, numbers)) <= {int, float}:
        raise ValueError("not numbers")
    return np.array(numbers, float)


def _bounds(least: float, most: float) -> str:
    if most < LARGEST:
        return f" from {least:g} to {most:g}"
    return f" of at least {least:g}" if least > -LARGEST else ""
