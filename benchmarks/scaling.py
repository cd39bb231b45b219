"""How boosting's time and memory grow with the rows, and how near its inner loop is to the memory's speed."""

import time
import tracemalloc
from collections.abc import Callable
from itertools import cycle

import numpy as np

from benchmarks.harness import THREADS
from benchmarks.tables import Generated
from stockboost.engine.histograms import Histograms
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
    random = np.random.default_rng(0)
    codes = random.integers(256, size=(COLUMNS, rows), dtype=np.uint8)
    classes, weights = random.integers(2, size=rows, dtype=np.uint8), random.random(rows)
    histograms = Histograms(codes, np.full(COLUMNS, 255), classes, 2)
    in_turn = cycle([weights, weights * np.where(random.random(rows) < 0.2, 1.1, 0.9)])
    seconds = best_seconds(lambda: histograms.apply(histograms.changes_for(next(in_turn)), slice(None)))
    ours = (codes.nbytes + classes.nbytes + 2 * weights.nbytes) / seconds / 1e9
    large = np.ones(50_000_000, np.int64)
    limit = large.nbytes / best_seconds(large.max) / 1e9
    print(f"On one thread the inner loop reads {ours:.1f} GB/s, {ours / limit:.0%} of a scan's {limit:.1f}")


if __name__ == "__main__":
    small, large = boosting(100_000), boosting(1_000_000)
    print(f"Ten times the rows take {large / small:.1f} times as long")
    inner_loop()
