"""Running work on several cores. The kernels and numpy release the interpreter's lock, so threads suffice."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def core_count(jobs: int | None) -> int:
    """`jobs`, or every core that this process may use."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return available if jobs is None else min(jobs, available)


def in_parallel(work: Callable[[T], R], items: Iterable[T], jobs: int | None) -> Iterator[R]:
    """`map(work, items)` on `jobs` threads. An error or Ctrl-C drops the items that have not begun."""
    threads = core_count(jobs)
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
