from dataclasses import replace

import numpy as np
import pytest

from stockboost.course.choosing import Candidate, Wishes, _pick, choose, lead_over
from stockboost.errors import StockboostError
from tests.course.markets import market


def test_the_estimate_is_what_learn_would_have_answered_before_each_block():
    days = market(days=100)
    choice = choose(days)
    assert len(choice.validation_days) == 60
    for start in (40, 55, 70, 85):
        past, block = days.take(slice(start)), days.take(slice(start, start + 15))
        assert np.array_equal(choice.unseen_hits[start - 40 :][:15], choose(past).ensemble.hits(block)[-1])


def test_later_days_change_no_earlier_answer_of_the_estimate():
    days, wishes = market(noise=0.02), Wishes(rounds=5)
    edited = days.index_returns.copy()
    edited[170:] *= -1
    before, after = choose(days, wishes), choose(replace(days, index_returns=edited), wishes)
    assert np.array_equal(before.unseen_hits[:90], after.unseen_hits[:90])
    assert np.array_equal(before.unseen_hits[90:], ~after.unseen_hits[90:])


def test_an_unrelated_index_is_memorised_but_the_estimate_says_chance():
    choices = [choose(market(days=120, noise=100, seed=seed)) for seed in range(5)]
    assert min(choice.chosen.training_accuracy for choice in choices) >= 0.99
    assert np.mean([choice.unseen_hits for choice in choices]) == pytest.approx(0.5, abs=0.07)


def pick(*rivals):
    """Each rival is (stumps, training accuracy, validation days missed of 100)."""
    candidates = [Candidate(None, None, None, stumps, training) for stumps, training, _ in rivals]
    return _pick(candidates, np.array([np.arange(100) >= missed for *_, missed in rivals]))


def test_the_preferred_fit_stands_until_it_is_three_standard_errors_behind():
    assert pick((80, 1.0, 18), (60, 1.0, 10)) == 0
    assert pick((80, 1.0, 19), (60, 1.0, 10)) == 1
    assert pick((80, 0.98, 5), (60, 1.0, 10)) == 1


def test_without_a_sound_fit_the_fewest_stumps_near_the_best_win():
    assert pick((80, 1.0, 30), (10, 0.9, 10), (1, 0.9, 11)) == 2
    assert pick((80, 1.0, 30), (10, 0.9, 10), (1, 0.9, 14)) == 1


def test_the_lead_counts_only_days_of_disagreement():
    hits, rival = np.array([1] * 7 + [0] * 2 + [1] * 50, bool), np.array([0] * 7 + [1] * 2 + [1] * 50, bool)
    assert lead_over(hits, rival) == pytest.approx(5 / 3)


def test_wishes_are_kept():
    choice = choose(market(), Wishes(stocks_only=True, rounds=7, learning_rate=0.3))
    assert len(choice.ensemble) == 7
    assert choice.chosen.options.learning_rate == 0.3
    assert all(name.endswith(".return") for name in choice.ensemble.names)


def test_names_order_and_the_indexs_sign_do_not_matter():
    days, later = market(), market(seed=1)
    mirrored = replace(days, returns=days.returns[:, ::-1], index_returns=-days.index_returns)
    answers = choose(days).ensemble.margins(later.returns) > 0
    assert np.mean(answers != (choose(mirrored).ensemble.margins(later.returns[:, ::-1]) > 0)) > 0.99


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("days", "stocks"), [(10, 30), (40, 1), (40, 2), (30, 100)])
def test_any_shape_of_market_is_learned(days, stocks):
    shaped = market(days, stocks)
    assert choose(shaped).ensemble.hits(shaped)[-1].mean() > 0.75


@pytest.mark.filterwarnings("error")
def test_a_start_of_one_class_twin_stocks_and_a_constant_stock_are_no_obstacle():
    days = market(days=50)
    days = replace(days.take(np.argsort(days.went_up)), dates=days.dates)
    days.returns[:, 4], days.returns[:, 5] = 0, days.returns[:, 0]
    assert choose(days).chosen.training_accuracy == 1


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (market(days=9), "at least 10 days"),
        (replace(market(), index_returns=np.ones(200)), "only one class"),
        (replace(market(), returns=np.zeros((200, 12))), "No stump does better than chance"),
    ],
)
def test_refusals(days, message):
    with pytest.raises(StockboostError, match=message):
        choose(days)
