from dataclasses import replace

import numpy as np
import pytest

from stockboost.course.ensemble import Ensemble, Options, fit_ensemble
from stockboost.course.features import FAMILIES
from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.stump import Stump
from tests.course.markets import market


def fitted(days, family, rate=1.0, rounds=None):
    return fit_ensemble(days, FAMILIES[family](days), Options(family, rate), rounds)


def test_a_worked_vote():
    stumps = (Stump(0, 0.0, 1, 0, 0), Stump(1, 0.01, 0, 1, 0))
    ensemble = Ensemble(
        ("A", "B"), ("A.return", "both"), np.array([[1, 0], [0.5, 0.5]]), stumps, (3, 1), (0.1, 0.3)
    )
    returns = np.array([[0.02, 0.02], [0.0, 0.0], [0.01, -0.01]])
    assert ensemble.ballots(returns).tolist() == [[3, -3, 3], [-1, 1, 1]]
    assert ensemble.margins(returns).tolist() == [0.5, -0.5, 1.0]
    np.testing.assert_allclose(ensemble.influences(), [2.5 / 3, -0.5 / 3])


@pytest.mark.parametrize("family", FAMILIES)
def test_boosting_stops_as_soon_as_every_day_is_right(family):
    days = market(stocks=30)
    all_right = fitted(days, family).hits(days).all(axis=1)
    assert all_right[-1]
    assert not all_right[:-1].any()


@pytest.mark.parametrize("family", FAMILIES)
def test_the_saved_errors_and_votes_follow_the_assignments_formulas(family):
    days = market()
    ensemble = fitted(days, family, rounds=15)
    labels, weights = np.where(days.went_up, 1, -1), np.ones(len(days))
    assert len(ensemble) == 15
    for answers, vote, error in zip(
        np.sign(ensemble.ballots(days.returns)), ensemble.votes, ensemble.errors, strict=True
    ):
        assert error == pytest.approx(np.average(answers != labels, weights=weights), rel=1e-4)
        assert vote == pytest.approx(np.log((1 - error) / error), rel=1e-3)
        weights *= np.exp(-vote * labels * answers / 2)


def test_margins_agree_with_the_general_model():
    days, later = market(), market(seed=1)
    ensemble = fitted(days, "tilted")
    general = AdaBoost(ensemble.stumps, ensemble.votes, ensemble.errors, 2)
    np.testing.assert_allclose(
        ensemble.margins(later.returns), general.margins(later.returns @ ensemble.weights.T)
    )


def test_patches_leave_unseen_days_as_the_main_basket_has_them():
    days, later = market(stocks=30), market(days=2000, stocks=30, seed=1)
    with_patches, tilted = (fitted(days, family, 1.5).hits(later) for family in ("patched", "tilted"))
    assert np.mean(with_patches[-1] != with_patches[1]) < 0.02 < np.mean(tilted[-1] != tilted[1])


@pytest.mark.parametrize("family", FAMILIES)
def test_days_that_teach_nothing_give_no_stumps(family):
    days = market()
    assert not fitted(replace(days, returns=0 * days.returns), family)
    assert not fitted(replace(days, index_returns=np.abs(days.index_returns)), family)
