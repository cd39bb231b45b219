"""Timing a job beside its peers, each in a process of its own, on two threads, under time and memory caps."""

import multiprocessing
import os
import resource
import sys
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

THREADS = 2
SECONDS_CAP = 240
MEMORY_CAP = 12 * 2**30
#: A contestant runs again and again until it has used this long, and its best time counts.
SECONDS_OF_REPEATS = 3
#: After a first run this long, warming up makes no difference worth a second run.
SECONDS_FOR_ONE_RUN = 8


class Trial(NamedTuple):
    run: Callable[[], Any]  #: the work that is timed
    score: Callable[[Any], float] | None = None  #: held-out score of what `run` returned
    in_child: bool = False  #: `run` waits for a process and returns its resource usage


#: Makes the data and does the imports, untimed. It must pickle: a module's function, or a `partial` of one.
Contestant = Callable[[], Trial]


@dataclass(frozen=True)
class Race:
    """Our time against the fastest of some peers, and how many times faster we mean to be."""

    peers: Mapping[str, Contestant]
    target: float


@dataclass(frozen=True)
class Job:
    title: str
    ours: Contestant
    races: list[Race]


class Result(NamedTuple):
    seconds: float
    megabytes: float
    score: float | None


def measure(contestant: Contestant) -> Result | str:
    """The contestant's result, or why there is none."""
    for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{pool}_NUM_THREADS"] = str(THREADS)
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_compete, args=(contestant, sender))
    process.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(SECONDS_CAP) else f"over {SECONDS_CAP} s"
    except EOFError:
        return "crashed"
    finally:
        process.join(2)
        process.kill()


def _compete(contestant: Contestant, sender: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    warnings.simplefilter("ignore")
    try:
        trial = contestant()
    except ModuleNotFoundError as error:
        sender.send(f"{error.name} is not installed")
        return
    first, outcome = _timed(trial.run)
    usage = outcome if trial.in_child else resource.getrusage(resource.RUSAGE_SELF)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    may_have_compiled = trial.in_child or "numba" in sys.modules
    times = [first] if first > SECONDS_FOR_ONE_RUN and not may_have_compiled else []
    while (
        not times or sum(times) < SECONDS_OF_REPEATS or (len(times) < 3 and sum(times) < SECONDS_FOR_ONE_RUN)
    ):
        times.append(_timed(trial.run)[0])
    sender.send(Result(min(times), megabytes, trial.score(outcome) if trial.score else None))


def _timed(run: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    outcome = run()
    return time.perf_counter() - start, outcome
