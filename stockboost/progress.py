"""A progress bar for long work: on a terminal only, and only when the command line asks for it."""

import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

#: Off for library callers, and off inside a bar so that nested loops stay quiet.
bars_wanted = ContextVar("bars_wanted", default=False)


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `steps`, showing a bar once they have taken a second."""
    if not (bars_wanted.get() and sys.stderr.isatty()):
        yield from steps
        return
    from tqdm import tqdm

    bars_wanted.set(False)
    try:
        yield from tqdm(steps, desc=label, total=total, delay=1, leave=False, ncols=80)
    finally:
        bars_wanted.set(True)
