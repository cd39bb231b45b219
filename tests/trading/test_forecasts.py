import numpy as np
import pytest

from stockboost.errors import StockboostError
from stockboost.inputs.features import FeatureSettings
from stockboost.learners.recipe import Recipe
from stockboost.trading.distances import Distance
from stockboost.trading.evidence import accuracy_of
from stockboost.trading.forecasts import Strategy, walk_forward_signals
from stockboost.trading.labels import Labelling
from tests.trading.markets import ready, wandering

BARS = ready(wandering(900, momentum=0.6))
LDA = Recipe("lda")


def ends(folds):
    return [(train[0], train[-1], test[0], test[-1]) for train, test in folds]


def test_models_are_refitted_as_the_history_grows_by_half_and_leave_a_gap():
    signals, folds = walk_forward_signals(BARS, Strategy(LDA, labelling=Labelling(10)))
    assert ends(folds) == [(27, 276, 287, 416), (27, 406, 417, 611), (27, 601, 612, 899)]
    assert not signals[:287].any()
    assert signals[287:].all()


def test_equal_folds_and_a_window():
    folds = walk_forward_signals(BARS, Strategy(LDA, folds=2, window=100)).folds
    assert ends(folds) == [(217, 316, 318, 608), (508, 607, 609, 899)]


def test_a_later_start_changes_no_signal():
    whole, late = (walk_forward_signals(BARS, Strategy(LDA), start) for start in (0, 700))
    assert (late.folds[0].test[0], late.signals[700:].tolist()) == (700, whole.signals[700:].tolist())


@pytest.mark.parametrize("reduce", [None, "lda", "pca"])
@pytest.mark.parametrize("kind", ["stump", "tree", "forest", "adaboost", "logistic", "lda"])
def test_every_learner_finds_momentum_that_is_there(kind, reduce):
    signals = walk_forward_signals(BARS, Strategy(Recipe(kind, reduce=reduce))).signals
    assert accuracy_of(signals, BARS["close"].to_numpy(), slice(0, 900), 1).low > 0.5


def test_a_random_walk_with_a_distant_label_is_about_chance():
    bars = ready(wandering(6000, 3))
    strategy = Strategy(
        Recipe.parse("forest", {"n_estimators": "20"}), FeatureSettings(levels=True), Labelling(24)
    )
    score = accuracy_of(
        walk_forward_signals(bars, strategy).signals, bars["close"].to_numpy(), slice(0, 6000), 24
    )
    assert score.low < 0.5 < score.high < 0.62


def test_confidence_and_a_dead_zone_keep_it_out_of_the_market():
    always = walk_forward_signals(BARS, Strategy(LDA)).signals
    sure = walk_forward_signals(BARS, Strategy(LDA, confidence=0.7)).signals
    assert 0 < np.count_nonzero(sure) < np.count_nonzero(always)
    assert (sure == always)[sure != 0].all()
    zoned = walk_forward_signals(BARS, Strategy(LDA, labelling=Labelling(1, Distance(0.3, "%")))).signals
    assert set(zoned[278:]) == {1, 0, -1}


def test_what_cannot_be_learnt_is_refused():
    with pytest.raises(StockboostError, match="needs at least 280 bars, and there are 279"):
        walk_forward_signals(BARS[:279], Strategy(LDA))
    with pytest.raises(StockboostError, match="the same label"):
        walk_forward_signals(BARS, Strategy(LDA, labelling=Labelling(1, Distance(50, "%"))))
    with pytest.raises(StockboostError, match="pca predicts nothing"):
        Strategy(Recipe.parse("pca", {}))
