import numpy as np
import pytest

from stockboost.evaluation.intervals import wilson_interval
from stockboost.trading.account import Account, Exits
from stockboost.trading.bars import prepare_bars
from stockboost.trading.distances import Distance
from stockboost.trading.evidence import accuracy_of, break_even_spread
from stockboost.trading.tester import Tester
from tests.trading.markets import wandering

TRADED = wandering(1200)
CLOSES = TRADED["close"].to_numpy()
FORESIGHT = np.sign(np.diff(CLOSES, append=0)).astype(int)


def trader(traded=TRADED, **terms):
    return Tester(*prepare_bars(traded), Account(**terms))


def test_accuracy_and_its_baselines_are_taken_on_the_same_bars():
    closes, signals = np.array([10.0, 11, 12, 11, 12, 13, 14]), np.array([1, 1, 0, -1, 1, 1, 1])
    score = accuracy_of(signals, closes, slice(1, 7), 1)
    assert (score.bars, score.value, score.majority, score.opposite_of_last_bar) == (4, 0.75, 1, 0.25)
    assert (score.low, score.high) == wilson_interval(0.75, 4)
    assert accuracy_of(signals * 0, closes, slice(1, 7), 1) is None


@pytest.mark.parametrize(("every", "trials"), [(1, 1 + 1175 / 24), (48, 25)])
def test_overlapping_labels_count_as_fewer_trials(every, trials):
    score = accuracy_of((np.arange(1200) % every == 0).astype(int), CLOSES, slice(0, 1200), 24)
    assert (score.low, score.high) == pytest.approx(wilson_interval(score.value, trials))


@pytest.mark.parametrize(("lots", "unit"), [(None, "%"), (5, "")])
def test_the_break_even_spread_breaks_even(lots, unit):
    exits = Exits(Distance(0.5))
    even = break_even_spread(trader(lots=lots), FORESIGHT, exits, unit)
    assert even.amount > 0.1
    assert trader(lots=lots, spread=even).run(FORESIGHT, exits).net == pytest.approx(0, abs=0.01)
    assert break_even_spread(trader(lots=lots), -FORESIGHT, exits, unit) is None
