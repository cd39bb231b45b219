"""Showing notices on standard error, each once, while a command or a public function runs."""

import functools
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from stockboost.errors import notices

P = ParamSpec("P")
R = TypeVar("R")


class _OncePrinter(logging.StreamHandler):
    """A notice from fitting would otherwise repeat for every fold."""

    def __init__(self, lay_out: Callable[[str], str]) -> None:
        super().__init__()
        self._lay_out, self._shown = lay_out, set[str]()

    def format(self, record: logging.LogRecord) -> str:
        return self._lay_out(record.getMessage())

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self._shown:
            self._shown.add(record.getMessage())
            super().emit(record)


@contextmanager
def printing_notices(lay_out: Callable[[str], str] = str) -> Iterator[None]:
    printer, level = _OncePrinter(lay_out), notices.level
    notices.addHandler(printer)
    notices.setLevel(level or logging.INFO)
    try:
        yield
    finally:
        notices.setLevel(level)
        notices.removeHandler(printer)


def prints_notices(function: Callable[P, R]) -> Callable[P, R]:
    """Python hides notices by default, so print them, unless the program has set up logging itself."""

    @functools.wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> R:
        if notices.hasHandlers():
            return function(*arguments, **keywords)
        with printing_notices():
            return function(*arguments, **keywords)

    return call
