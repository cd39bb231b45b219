import numpy as np
import pytest

from stockboost.course.choosing import Overrides, choose
from stockboost.course.fitting import BoostingOptions, fit_stumps
from stockboost.course.model import adaboost_of, features_of, hits_by_size, stumps_of
from stockboost.course.trace import error_bounds, trace
from tests.course.markets import market
from tests.learners.brute_force import least_stump_error


@pytest.mark.parametrize("features", ["all", "stocks"])
def test_boosting_stops_as_soon_as_every_day_is_right(features):
    days = market(stocks=30)
    all_right = hits_by_size(fit_stumps(days, BoostingOptions(features, 0.5)), days).all(axis=1)
    assert all_right[-1]
    assert not all_right[:-1].any()


@pytest.mark.parametrize(("update", "divisor"), [("halved", 2), ("literal", 1)])
def test_the_saved_stumps_errors_and_votes_follow_the_assignments_formulas(update, divisor):
    days = market(days=60, stocks=4, noise=0.01)
    model = fit_stumps(days, BoostingOptions("all", 0.5, update), rounds=8)
    boosted, features, weights = adaboost_of(model), features_of(model, days.returns), np.full(60, 1 / 60)
    assert len(boosted.members) == 8
    for stump, vote, error in zip(boosted.members, boosted.votes, boosted.errors, strict=True):
        answers = 2 * stump.predict(features) - 1
        assert error == pytest.approx(weights[answers != days.labels].sum(), rel=1e-4)
        assert error == pytest.approx(least_stump_error(features, days.went_up * 1, weights, 2), rel=1e-4)
        assert vote == pytest.approx(0.5 * np.log((1 - error) / error), rel=1e-3)
        weights *= np.exp(-vote * days.labels * answers / divisor)
        weights /= weights.sum()


def test_the_search_is_exact_however_many_days_there_are():
    days = market(days=6000, stocks=1, noise=0)
    assert hits_by_size(fit_stumps(days, BoostingOptions("stocks", 1), rounds=1), days).all()


@pytest.mark.parametrize(("update", "divisor"), [("halved", 2), ("literal", 1)])
def test_the_trace_is_of_the_saved_model_and_its_bound_is_the_exponential_loss(update, divisor):
    days = market(days=80, stocks=5, noise=0.01)
    choice = choose(days, Overrides(rounds=12, update=update))
    rounds, features = trace(choice), features_of(choice.model, days.returns)
    assert [done.stump for done in rounds] == list(stumps_of(choice.model))
    tallies = np.cumsum([done.vote * (2 * done.stump.predict(features) - 1) for done in rounds], axis=0)
    losses = np.exp(-days.labels * tallies / divisor)
    assert error_bounds(rounds, literal=update == "literal") == pytest.approx(losses.mean(axis=1))
    for done, loss in zip(rounds, losses, strict=True):
        assert done.next_weights == pytest.approx(loss / loss.sum())
        errors = [done.error, *(error for _, error in done.runners_up)]
        assert np.diff(errors).min(initial=0) > -1e-9
        assert all(rival != done.stump for rival, _ in done.runners_up)
