"""Running numbered tasks on this machine's cores, or on a Dask cluster if one is named."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from stockboost.errors import StockboostError
from stockboost.threads import in_parallel

T = TypeVar("T")

#: How long to wait for a scheduler, or for a cluster that has no worker.
PATIENCE_SECONDS = 10


def run_tasks(work: Callable[[int], T], count: int, jobs: int | None, scheduler: str | None) -> Iterator[T]:
    """`map(work, range(count))`, in that order."""
    return _on_cluster(work, count, scheduler) if scheduler else in_parallel(work, range(count), jobs)


def _on_cluster(work: Callable[[int], T], count: int, scheduler: str) -> Iterator[T]:
    with _connect(scheduler) as client:
        _wait_for_worker(client, scheduler)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # Scattered data dies with the worker that holds it. The result of a task is made again.
            shared = client.submit(lambda: work, pure=False)
            futures = client.map(_call, range(count), work=shared, pure=False)
        try:
            for future in futures:
                yield _result(future, client, scheduler)
        except StockboostError:
            raise
        except Exception as error:  # whatever went wrong, it did so on another machine
            raise StockboostError(
                f"The cluster at {scheduler} could not finish: {type(error).__name__}: {error}. Check that "
                "its workers are running, have enough memory, and have this version of stockboost."
            ) from error


def _result(future: Any, client: Any, scheduler: str) -> Any:
    """Dask waits for ever for a worker, so check periodically that the cluster still has one."""
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if future.done():
                return future.result()
            _wait_for_worker(client, scheduler)


def _wait_for_worker(client: Any, scheduler: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
    except TimeoutError as error:
        raise StockboostError(
            f"The scheduler at {scheduler} has had no workers for {PATIENCE_SECONDS} seconds. Start one: "
            "dask worker."
        ) from error


def _call(number: int, work: Callable[[int], T]) -> T:
    return work(number)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise StockboostError("--scheduler needs Dask: pip install 'dask[distributed]'.") from error
    try:
        return Client(scheduler, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StockboostError(
            f"No Dask scheduler answers at {scheduler}. Give its address as tcp://HOST:PORT."
        ) from error
