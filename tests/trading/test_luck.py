import numpy as np
import pytest

from benchmarks import verdict_power
from stockboost.trading.luck import Luck, luck_of_each, shift_test, shifted_scores

RANDOM = np.random.default_rng(0)
RETURNS, POSITIONS = RANDOM.normal(size=(101, 3)), RANDOM.choice([-1.0, 0, 1], (101, 3))


def test_every_shift_is_counted_as_by_rolling_the_positions():
    def score(shift):
        gains = np.roll(POSITIONS - POSITIONS.mean(axis=0), shift, axis=0) * (RETURNS - RETURNS.mean(axis=0))
        return gains.sum() / np.sqrt((gains**2).sum())

    assert shift_test(POSITIONS, RETURNS) == (82, sum(score(shift) >= score(0) for shift in range(10, 92)))


def test_trading_only_in_wild_times_is_seldom_taken_for_timing():
    is_wild, alarms = np.arange(1000)[:, np.newaxis] < 50, 0
    for random in map(np.random.default_rng, range(100)):
        returns = random.normal(0, np.where(is_wild, 0.05, 0.01))
        alarms += shift_test(is_wild * random.choice([-1.0, 1], returns.shape), returns).ruled_out
    assert alarms <= 6


def test_luck_never_matches_foresight_and_always_matches_holding():
    assert shift_test(np.sign(RETURNS), RETURNS).as_good == 0
    assert shift_test(np.ones_like(RETURNS), RETURNS + 1).chance == 1


def test_luck_is_ruled_out_at_one_time_in_thirty():
    assert Luck(299, 9).ruled_out
    assert not Luck(299, 10).ruled_out


def test_each_of_many_is_compared_with_the_best_under_the_same_shift():
    scores = [shifted_scores(POSITIONS[:, [at]], RETURNS[:, [at]]) for at in range(3)]
    best = np.max(scores, axis=0)[10:92]
    assert luck_of_each(scores) == [(82, (best >= own[0]).sum()) for own in scores]
    assert luck_of_each([scores[0]] * 5) == luck_of_each(scores[:1]) * 5  # copies are one try


def test_a_shorter_period_takes_part_in_every_shift():
    long, short = np.array([1, np.nan, 0, 0, 0, 0, 0, np.nan]), np.array([5, np.nan, 2, np.nan])
    assert luck_of_each([long, short]) == [(5, 5), (5, 0)]


@pytest.mark.parametrize(
    ("experiment", "least", "most"),
    [
        (verdict_power.learner_on_a_random_walk, 0, 1),
        (verdict_power.autocorrelation, 12, 20),
        (verdict_power.right_on_large_days, 17, 20),
        (verdict_power.cross_only_at_crosses, 16, 20),
    ],
)
def test_the_verdict_finds_planted_edges_and_few_others(experiment, least, most):
    assert least <= verdict_power.edges_found(experiment, 20) <= most
