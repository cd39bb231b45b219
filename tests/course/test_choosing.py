from dataclasses import replace

import numpy as np
import pytest

from stockboost.course import choosing
from stockboost.course.choosing import Overrides, choose, lead_over, pick
from stockboost.course.model import hits, margins, stumps_of
from stockboost.errors import StockboostError
from tests.course.markets import market


def test_the_estimate_is_what_learn_would_have_answered_before_each_block():
    days = market(days=100)
    choice = choose(days)
    assert len(choice.validation_days) == 60
    for start in (40, 55, 70, 85):
        past, block = days.take(slice(start)), days.take(slice(start, start + 15))
        assert np.array_equal(choice.unseen_hits[start - 40 :][:15], hits(choose(past).model, block))


@pytest.mark.parametrize("seed", range(3))
def test_no_block_has_a_say_in_the_choice_that_is_scored_on_it(monkeypatch, seed):
    """Reverse the labels from one block on: the answers up to its end must stay as they were."""
    monkeypatch.setattr(choosing, "CLEAR_LEAD", 0.01)  # so that any evidence that leaks changes the choice
    days = market(days=100, noise=0.02, seed=seed)
    before = choose(days).unseen_hits
    for start in (0, 15, 30, 45):
        edited = days.index_returns.copy()
        edited[40 + start :] *= -1
        after = choose(replace(days, index_returns=edited)).unseen_hits
        assert np.array_equal(after[:start], before[:start])
        assert np.array_equal(after[start : start + 15], ~before[start : start + 15])


def test_an_unrelated_index_is_memorised_but_the_estimate_says_chance():
    choices = [choose(market(days=120, noise=100, seed=seed)) for seed in range(5)]
    assert min(hits(choice.model, choice.days).mean() for choice in choices) >= 0.99
    assert np.mean([choice.unseen_hits for choice in choices]) == pytest.approx(0.5, abs=0.07)


def test_the_preferred_candidate_stands_until_it_is_three_standard_errors_behind():
    def picked(*days_missed):
        return pick(np.array([np.arange(100) >= missed for missed in days_missed]))

    assert picked(18, 10) == 0
    assert picked(19, 10) == 1
    assert picked(30, 25, 12, 10) == 2


def test_a_rival_that_is_clearly_better_on_later_days_is_chosen(monkeypatch):
    monkeypatch.setattr(choosing, "CLEAR_LEAD", 0.01)
    choice = choose(market(days=100, noise=0.02))
    best = choice.validation.mean(axis=1).argmax()
    assert best > 0
    assert choice.chosen is choice.candidates[best]
    assert choice.validation_curve[-1] == pytest.approx(choice.validation[best].mean(), abs=0.05)


def test_the_lead_counts_only_days_of_disagreement():
    own, rival = np.array([1] * 7 + [0] * 2 + [1] * 50, bool), np.array([0] * 7 + [1] * 2 + [1] * 50, bool)
    assert lead_over(own, rival) == pytest.approx(5 / 3)


def test_overrides_are_kept():
    choice = choose(market(), Overrides("stocks", rounds=7, learning_rate=0.3))
    assert len(stumps_of(choice.model)) == 7
    assert choice.chosen.options.learning_rate == 0.3
    assert all(name.endswith(".return") for name in choice.model.feature_names)


def test_names_order_and_the_indexs_sign_do_not_matter():
    days, later = market(), market(seed=1)
    mirrored = replace(days, returns=days.returns[:, ::-1], index_returns=-days.index_returns)
    answers = margins(choose(days).model, later.returns) > 0
    assert np.mean(answers != (margins(choose(mirrored).model, later.returns[:, ::-1]) > 0)) > 0.99


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("days", "stocks"), [(10, 30), (40, 1), (40, 2), (30, 100)])
def test_any_shape_of_market_is_learned(days, stocks):
    shaped = market(days, stocks)
    assert hits(choose(shaped).model, shaped).mean() > 0.75


@pytest.mark.filterwarnings("error")
def test_a_start_of_one_class_twin_stocks_and_a_constant_stock_are_no_obstacle():
    days = market(days=50)
    days = replace(days.take(np.argsort(days.went_up)), dates=days.dates)
    days.returns[:, 4], days.returns[:, 5] = 0, days.returns[:, 0]
    assert hits(choose(days).model, days).all()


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
