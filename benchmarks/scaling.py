"""How boosting's time and memory grow with the rows, and how near its inner loop is to the memory's speed."""

import time
import tracemalloc
from collections.abc import Callable

import numba
import numpy as np

from benchmarks.harness import THREADS
from benchmarks.tables import Generated
from stockboost.engine.histograms import GROUP, new_histograms, probe_rows, update
from stockboost.estimators import AdaBoostClassifier

COLUMNS = 50


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def boosting(rows: int) -> float:
    features, target = Generated(rows, COLUMNS).load()[:2]
    model = AdaBoostClassifier(n_estimators=200, n_jobs=THREADS)
    seconds = best_seconds(lambda: model.fit(features, target))
    tracemalloc.start()  # sees numpy's and numba's arrays
    model.fit(features, target)
    peak = 1 + tracemalloc.get_traced_memory()[1] / features.nbytes
    tracemalloc.stop()
    print(f"200 stumps on {rows:,} × {COLUMNS}: {seconds:.2f} s; peak memory {peak:.2f}x the input, with it")
    return seconds


def inner_loop(rows: int = 1_000_000) -> None:
    """One round's update, with a fifth of the rows changed. That touches every cache line."""
    random, groups = np.random.default_rng(0), -(-COLUMNS // GROUP)
    codes = random.integers(256, size=(COLUMNS, rows), dtype=np.uint8)
    classes, weights = random.integers(2, size=rows, dtype=np.uint8), random.random(rows)
    predicted = classes ^ (random.random(rows) < 0.2)
    state = new_histograms(np.zeros((groups, 2, 256 * GROUP)), probe_rows(classes, 2), rows)
    one_round = numba.njit(update.py_func)
    seconds = best_seconds(lambda: one_round(state, codes, classes, predicted, weights, 0.9, 1.1))
    ours = (codes.nbytes + classes.nbytes + predicted.nbytes + weights.nbytes) / seconds / 1e9
    large = np.ones(50_000_000, np.int64)
    limit = large.nbytes / best_seconds(large.max) / 1e9
    print(f"On one thread the inner loop reads {ours:.1f} GB/s, {ours / limit:.0%} of a scan's {limit:.1f}")


if __name__ == "__main__":
    small, large = boosting(100_000), boosting(1_000_000)
    print(f"Ten times the rows take {large / small:.1f} times as long")
    inner_loop()
