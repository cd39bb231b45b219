import numba
import numpy as np
import pytest

from stockboost.engine.histograms import GROUP, new_histograms, probe_rows, update

update_from_python = numba.njit(update.py_func)


@pytest.mark.parametrize("rows", [50, 40_000])
def test_patched_sums_stay_equal_to_fresh_ones(rows):
    """Most rows grow in each round, yet each row shrinks overall: the worst case for old rounding errors."""
    random = np.random.default_rng(0)
    codes, classes = random.integers(6, size=(3, rows), dtype=np.uint8), np.arange(rows, dtype=np.uint8) % 2
    state = new_histograms(np.zeros((1, 2, 6 * GROUP)), probe_rows(classes, 2), rows)
    weights, predicted, factors = np.full(rows, 1 / rows), classes, (0.0, 0.0)
    for _ in range(200):
        update_from_python(state, codes, classes, predicted, weights, *factors)
        wrong = random.random(rows) < 0.7
        predicted, factors = classes ^ wrong, (0.01, 1.4)
        held, weights = weights, weights * np.where(wrong, factors[1], factors[0])
    for column in range(3):
        fresh = np.bincount(classes * 6 + codes[column], held, 12).reshape(2, 6)
        assert state.sums[0, :, column::GROUP] == pytest.approx(fresh, abs=1e-12)
