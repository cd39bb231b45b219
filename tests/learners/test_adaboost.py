import math
import tracemalloc

import numpy as np
import pytest
from sklearn import ensemble, naive_bayes, neighbors, tree

from stockboost.errors import StockboostError
from stockboost.learners.adaboost import AdaBoost, boost, fit_adaboost
from stockboost.learners.base import CannotBoostError, Examples
from stockboost.learners.interface import Names
from stockboost.learners.stump import Stump
from stockboost.learners.stumps import searches
from stockboost.learners.voting import regression
from stockboost.learners.voting.regression import boost_regression, weighted_median
from stockboost.learners.voting.weak import AdaBoostSettings, weak_learner
from tests.learners.brute_force import awkward_table, least_stump_error

SIX = Examples(np.arange(1.0, 7)[:, None], np.array([1, 1, 0, 1, 0, 0]), 2)


def rounds_of(examples, settings):
    loop = boost if examples.n_classes else boost_regression
    return loop(examples, weak_learner(examples, settings, seed=0, jobs=1), settings)


def test_three_rounds_worked_by_hand():
    """Round 1 misses x=4, whose weight goes to 1/2 and the others' to 1/10. Round 2 misses x=3, leaving
    1/18 each but 1/2 for x=3 and 5/18 for x=4. Round 3 gets those two right and misses 1, 2, 5 and 6."""
    model = fit_adaboost(SIX, AdaBoostSettings(3))
    assert [(stump.threshold, stump.above) for stump in model.members] == [(2.5, 0), (4.5, 0), (3.5, 1)]
    assert model.errors == pytest.approx([1 / 6, 1 / 10, 4 / 18])
    assert model.votes == pytest.approx(np.log([5, 9, 3.5]))
    assert (model.predict(SIX.features) == SIX.target).all()
    assert model.margins(SIX.features)[0] == pytest.approx(math.log(5 * 9 / 3.5) / math.log(5 * 9 * 3.5))


@pytest.mark.parametrize(("update", "divisor"), [("halved", 2), ("literal", 1)])
@pytest.mark.parametrize("rate", [0.3, 1])
def test_the_weights_follow_the_handouts_formula(update, divisor, rate):
    features, target, _ = awkward_table(3, 60, 4, 2)
    weights, y = np.full(60, 1 / 60), 2 * target - 1
    rounds = list(rounds_of(Examples(features, target, 2), AdaBoostSettings(6, rate, update=update)))
    assert len(rounds) == 6
    for stump, vote, error, _, weights_used in rounds:
        assert weights_used == pytest.approx(weights)
        h = 2 * stump.predict(features) - 1
        assert error == pytest.approx(weights[h != y].sum())
        assert vote == pytest.approx(rate * math.log((1 - error) / error))
        weights *= np.exp(-vote * y * h / divisor)
        weights /= weights.sum()


@pytest.mark.parametrize(("n_classes", "rate"), [(2, 1), (2, 1.9), (4, 1)])
def test_the_searches_still_find_the_best_stump_after_thousands_of_rounds(n_classes, rate):
    features, target, _ = awkward_table(5, 80, 5, n_classes)
    weights = np.full(80, 1 / 80)
    for number, done in enumerate(
        rounds_of(Examples(features, target, n_classes), AdaBoostSettings(2500, rate))
    ):
        assert (done.answers == done.member.predict(features)).all()
        if number % 97 == 0:
            assert done.error == pytest.approx(
                least_stump_error(features, target, weights, n_classes), abs=1e-9
            )
        weights *= np.exp(done.vote * (done.answers != target))
        weights /= weights.sum()
    assert number == 2499


def test_a_large_table_gives_the_same_model_on_one_thread_and_two(monkeypatch):
    monkeypatch.setattr(searches, "_MIN_CELLS_PER_THREAD", 1000)
    features, target, _ = awkward_table(1, 6000, 31, 3)
    one, two = (
        fit_adaboost(Examples(features, target, 3), AdaBoostSettings(20), jobs=jobs) for jobs in (1, 2)
    )
    assert one == two


def test_a_large_table_of_few_values_is_searched_exactly():
    features, target, _ = awkward_table(2, 40_000, 5, 2)
    features, weights = features.round(), np.full(40_000, 1 / 40_000)
    for done in rounds_of(Examples(features, target, 2), AdaBoostSettings(8)):
        assert done.error == pytest.approx(least_stump_error(features, target, weights, 2))
        weights *= np.exp(done.vote * (done.member.predict(features) != target))
        weights /= weights.sum()


@pytest.mark.parametrize("rate", [1, 3, 100])
@pytest.mark.parametrize("update", ["halved", "literal"])
def test_every_number_stays_finite(rate, update):
    model = fit_adaboost(SIX, AdaBoostSettings(5000, rate, update=update))
    assert np.isfinite([model.votes, model.errors]).all()
    assert np.isfinite(model.probabilities(SIX.features)).all()
    assert len(model.members) == 5000 or model.stopped


def test_xor_is_refused_with_the_way_out():
    xor = Examples(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0]), 2)
    with pytest.raises(CannotBoostError, match=r"no better than chance.*max_depth=2"):
        fit_adaboost(xor)
    assert (fit_adaboost(xor, AdaBoostSettings(max_depth=2)).predict(xor.features) == xor.target).all()


def test_a_flawless_stump_ends_training_with_a_finite_vote():
    examples = Examples(np.arange(1.0, 5)[:, None], np.array([0, 0, 1, 1]), 2)
    model = fit_adaboost(examples)
    assert len(model.members) == 1
    assert math.isfinite(model.votes[0])
    assert "fits every training row" in model.stopped
    assert [predicted.tolist() for predicted, _ in model.staged(examples.features, [1, 3])] == [
        [0, 0, 1, 1]
    ] * 2


@pytest.mark.parametrize("n_classes", [2, 4])
def test_samme_over_trees_is_scikit_learns(n_classes):
    features, target, _ = awkward_table(0, 400, 1, n_classes)
    features = (
        np.column_stack([features, np.random.default_rng(1).normal(size=400)]).astype("f4").astype(float)
    )
    ours = fit_adaboost(Examples(features, target, n_classes), AdaBoostSettings(12, 0.7, "tree", max_depth=1))
    peer = ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=1), n_estimators=12)
    peer.set_params(learning_rate=0.7).fit(features, target)
    assert ours.votes == pytest.approx(peer.estimator_weights_)
    assert ours.probabilities(features) == pytest.approx(peer.predict_proba(features))


@pytest.mark.parametrize(
    ("loss", "shape"), [("linear", abs), ("square", np.square), ("exponential", lambda x: 1 - np.exp(-x))]
)
def test_regression_follows_druckers_formulas(loss, shape):
    features, target, _ = awkward_table(0, 200, 3, 0)
    weights = np.full(200, 1 / 200)
    rounds = list(rounds_of(Examples(features, target, 0), AdaBoostSettings(5, loss=loss)))
    assert len(rounds) == 5
    for done in rounds:
        misses = abs(done.member.predict(features) - target)
        losses = shape(misses / misses.max())
        beta = (weights @ losses) / (1 - weights @ losses)
        assert done.vote == pytest.approx(math.log(1 / beta))
        weights *= beta ** (1 - losses)
        weights /= weights.sum()


def test_the_weighted_median():
    answers = np.array([[10.0, 30, 20], [3, 2, 1]])
    assert weighted_median(answers, np.array([1, 1, 1.0])).tolist() == [20, 2]
    assert weighted_median(answers, np.array([5, 1, 1.0])).tolist() == [10, 3]


@pytest.mark.parametrize("n_classes", [0, 3])
def test_each_stage_is_the_model_of_that_size(n_classes):
    features, target, _ = awkward_table(0, 200, 3, n_classes)
    examples, sizes = Examples(features, target, n_classes), [1, 4, 9]
    stages = fit_adaboost(examples, AdaBoostSettings(9)).staged(features, sizes)
    for size, (predicted, _) in zip(sizes, stages, strict=True):
        assert (predicted == fit_adaboost(examples, AdaBoostSettings(size)).predict(features)).all()


@pytest.mark.parametrize("base", ["stump", "tree", "logistic"])
def test_resampling_survives_samples_of_one_class_and_unlucky_draws(base):
    features, target = np.arange(12.0)[:, None], np.array([0] * 11 + [1])
    for seed in range(20):
        model = fit_adaboost(
            Examples(features, target, 2), AdaBoostSettings(base=base, resample=True), seed=seed
        )
        assert (model.predict(features) == target).mean() >= 11 / 12


def test_an_unlucky_sample_is_drawn_again_and_does_not_end_the_boosting():
    features, target, _ = awkward_table(0, 40, 1, 2)
    assert len(fit_adaboost(Examples(features, target, 2), AdaBoostSettings(40, resample=True)).members) == 40


def test_a_band_is_fitted_with_the_help_of_a_constant_stump(cases):
    x, y = np.loadtxt(cases / "band.csv", str, delimiter=",", skiprows=1).T
    features, target = x.astype(float)[:, None], (y == "up").astype(int)
    model = fit_adaboost(Examples(features, target, 2), AdaBoostSettings(3))
    assert (model.predict(features) == target).all()
    assert sum(stump.is_constant for stump in model.members) == 1


def test_importances_are_shares_of_the_vote():
    stumps = (Stump(0, 0.5, 1, 0, 0), Stump(2, 0.5, 1, 0, 0), Stump.constant(1), Stump(2, 1.5, 0, 1, 0))
    model = AdaBoost(stumps, (3.0, 0.75, 9.0, 0.25), (0.1,) * 4, 2)
    assert model.importances(3) == pytest.approx([0.75, 0, 0.25])


@pytest.mark.parametrize("n_classes", [0, 2])
def test_rows_with_another_number_of_columns_are_refused(n_classes):
    features, target, _ = awkward_table(0, 50, 3, n_classes)
    model = fit_adaboost(Examples(features, target, n_classes), AdaBoostSettings(3))
    with pytest.raises(StockboostError, match="trained on 3 columns, but these rows have 4"):
        model.predict(np.ones((2, 4)))


@pytest.mark.parametrize(
    "settings",
    [
        {"base": "stump", "min_samples_leaf": 2},
        {"base": "stump", "criterion": "gini"},
        {"base": "stump", "max_depth": 2},
        {"base": "logistic", "min_samples_split": 5},
        {"base": naive_bayes.GaussianNB(), "max_depth": 2},
        {"base": "tree", "C": 2},
        {"loss": "square"},
    ],
)
def test_a_setting_that_would_not_apply_is_refused(settings):
    with pytest.raises(StockboostError, match=f"^{list(settings)[-1]} applies to"):
        fit_adaboost(SIX, AdaBoostSettings(**settings))


def test_regression_predicts_in_blocks(monkeypatch):
    features, target, _ = awkward_table(0, 300, 1, 0)
    model = fit_adaboost(Examples(features, target, 0), AdaBoostSettings(60, 0.05))
    rows, sizes = np.random.default_rng(0).normal(size=(8000, 1)), [1, 2, 30, 60]
    answers = np.column_stack([member.predict(rows) for member in model.members])
    assert answers.shape == (8000, 60)
    monkeypatch.setattr(regression, "_BLOCK", 20_000)
    tracemalloc.start()
    stages = [predicted for predicted, _ in model.staged(rows, sizes)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < answers.nbytes / 2
    for size, predicted in zip(sizes, stages, strict=True):
        assert (predicted == weighted_median(answers[:, :size], np.array(model.votes[:size]))).all()


def test_a_scikit_learn_classifier_is_boosted_as_scikit_learn_boosts_it_but_not_saved():
    features, target, _ = awkward_table(0, 200, 1, 3)
    ours = fit_adaboost(Examples(features, target, 3), AdaBoostSettings(5, base=naive_bayes.GaussianNB()))
    peer = ensemble.AdaBoostClassifier(naive_bayes.GaussianNB(), n_estimators=5).fit(features, target)
    assert ours.votes == pytest.approx(peer.estimator_weights_[: len(peer.estimators_)])
    assert (ours.predict(features) == peer.predict(features)).all()
    assert ours.summary() == f"AdaBoost over {len(peer.estimators_)} GaussianNB models"
    with pytest.raises(StockboostError, match="GaussianNB cannot be saved"):
        ours.to_json(Names(["x"], "abc"))


def test_a_classifier_that_takes_no_weights_needs_resampling():
    features, target, _ = awkward_table(0, 200, 1, 2)
    examples, base = Examples(features, target, 2), neighbors.KNeighborsClassifier()
    with pytest.raises(StockboostError, match="sample_weight"):
        fit_adaboost(examples, AdaBoostSettings(3, base=base))
    assert len(fit_adaboost(examples, AdaBoostSettings(3, base=base, resample=True)).members) == 3
