"""Running work on several cores. The kernels and numpy release the interpreter's lock, so threads suffice."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

#: Batches shrink until each thread gets this many, so that the threads finish together.
_BATCHES_A_THREAD = 5


def core_count(jobs: int | None) -> int:
    """`jobs`, or every core that this process may use."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return available if jobs is None else min(jobs, available)


def in_parallel(work: Callable[[T], R], items: Sequence[T], jobs: int | None, batch: int = 1) -> Iterator[R]:
    """`map(work, items)` on `jobs` threads. An error or Ctrl-C drops the items that have not begun.

    Handing over a task takes some 50 microseconds, so items not much longer than that should go in a `batch`.
    """
    threads = min(core_count(jobs), len(items))
    if threads <= 1:
        yield from map(work, items)
        return
    batch = max(1, min(batch, len(items) // (_BATCHES_A_THREAD * threads)))
    batches = (items[at : at + batch] for at in range(0, len(items), batch))
    pool = ThreadPoolExecutor(threads)
    try:
        for results in pool.map(lambda some: [work(item) for item in some], batches):
            yield from results
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
