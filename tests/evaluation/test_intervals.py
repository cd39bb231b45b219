import numpy as np
import pytest
from scipy.stats import binomtest

from stockboost.evaluation.intervals import r_squared_interval, wilson_interval


@pytest.mark.parametrize(("hits", "rows"), [(0, 10), (8, 10), (250, 250), (720, 891)])
def test_wilsons_interval_matches_scipy(hits, rows):
    expected = binomtest(hits, rows).proportion_ci(method="wilson")
    assert wilson_interval(hits / rows, rows) == pytest.approx(tuple(expected), abs=1e-12)


def test_the_interval_of_r_squared_covers_the_truth_nineteen_times_in_twenty():
    random, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        signal, noise = random.normal(size=(2, 300))
        low, high = r_squared_interval(2 * signal + noise, 2 * signal, 300)
        covered += low <= 0.8 <= high
    assert 925 <= covered <= 970
