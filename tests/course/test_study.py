import numpy as np
import pytest

from stockboost.course.choosing import choose
from stockboost.course.model import hits
from stockboost.course.study import USUAL, run_study
from stockboost.errors import StockboostError
from tests.course.markets import market

DAYS = market(days=80, stocks=6)


@pytest.fixture(scope="module")
def study():
    return run_study(DAYS)


def test_each_window_learns_afresh_from_the_days_before_its_block(study):
    expected = [
        hits(choose(DAYS.take(slice(start - 40, start))).model, DAYS.take(slice(start, start + 20)))
        for start in (40, 60)
    ]
    assert np.array_equal(study.learned().unseen_hits, np.concatenate(expected))
    assert np.array_equal(study.unseen_days.dates, DAYS.dates[40:])


def test_the_best_single_stock_stump_is_the_best_by_brute_force(study):
    accuracies = [np.mean((column > cut) == DAYS.went_up) for column in DAYS.returns.T for cut in column]
    best = pytest.approx(max(max(accuracies), 1 - min(accuracies)))
    assert study.year.training[USUAL["stocks"]][0] == best
    assert study.stocks_by_year[2020].accuracy.max() == best


def test_too_short_a_history_is_refused():
    with pytest.raises(StockboostError, match="at least 20 days"):
        run_study(market(days=19))
