import numpy as np
import pytest

from stockboost.engine.histograms import Histograms

ALL = slice(None)


def table(rows):
    codes = np.random.default_rng(0).integers(6, size=(3, rows), dtype=np.uint8)
    classes = np.arange(rows, dtype=np.uint8) % 2
    return codes, classes, Histograms(codes, np.full(3, 5), classes, 2)


@pytest.mark.parametrize("rows", [50, 5000])
@pytest.mark.parametrize(("if_right", "if_wrong"), [(0.01, 1.4), (0.9, 1.04), (0, 2)])
def test_updated_sums_stay_equal_to_fresh_ones(rows, if_right, if_wrong):
    """Most rows grow in each round, yet each row shrinks overall: the worst case for old rounding errors."""
    (codes, classes, histograms), random = table(rows), np.random.default_rng(1)
    weights = np.full(rows, 1 / rows)
    for _ in range(200):
        weights = weights * np.where(random.random(rows) < 0.7, if_wrong, if_right)
        histograms.apply(histograms.changes_for(weights), ALL)
    for column in range(3):
        fresh = np.bincount(classes * 6 + codes[column], weights, 12).reshape(2, 6)
        assert histograms.sums[column] == pytest.approx(fresh, abs=1e-12)


def test_only_the_rows_that_changed_unlike_their_class_are_visited():
    _, classes, histograms = table(999)
    weights = np.random.default_rng(1).random(999)
    histograms.apply(histograms.changes_for(weights), ALL)
    wrong = classes == 1
    wrong[[10, 11]] = [True, False]
    assert histograms.changes_for(weights * np.where(wrong, 1.3, 0.8)).rows.tolist() == [10, 11]
