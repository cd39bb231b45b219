from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from stockboost.errors import StockboostError
from stockboost.learners.additive import AdditiveSettings, fit_additive
from stockboost.learners.base import Examples
from stockboost.learners.boost import BoostSettings, fit_boost
from tests.learners.brute_force import awkward_table

PLAIN = BoostSettings(8, 0.3, early_stopping=False, max_depth=3)
BOTH = pytest.mark.parametrize("fit", [fit_boost, fit_additive])


def coarse_table(n_classes, rows=1500, seed=0):
    """Few enough different values that every library gives each its own bin."""
    random = np.random.default_rng(seed)
    features = random.integers(0, 40, (rows, 6)).astype(float)
    signal = features[:, 0] * features[:, 1] / 40 + features[:, 2] + 6 * random.normal(size=rows)
    features[random.random(rows) < 0.2, 2] = np.nan
    target = signal.argsort().argsort() * n_classes // rows if n_classes else signal
    return Examples(features, target, n_classes, random.uniform(0.5, 1.5, rows))


def output_of(model, features):
    predicted, probabilities = model.answer(features)
    return predicted if probabilities is None else probabilities


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("l2", [0.0, 5.0])
def test_plain_boosting_is_scikit_learns(n_classes, l2):
    examples = coarse_table(n_classes)
    peer = (HistGradientBoostingClassifier if n_classes else HistGradientBoostingRegressor)(
        max_iter=8, learning_rate=0.3, max_depth=3, l2_regularization=l2, early_stopping=False
    ).fit(examples.features, examples.target, examples.weights / examples.weights.mean())
    expected = (peer.predict_proba if n_classes else peer.predict)(examples.features)
    model = fit_boost(examples, replace(PLAIN, l2_regularization=l2))
    assert model.n_rounds == 8
    assert output_of(model, examples.features) == pytest.approx(expected, abs=1e-4)


def test_a_stage_is_the_fit_with_that_many_rounds():
    examples, settings = coarse_table(3), replace(PLAIN, n_estimators=45, subsample=0.5, max_features=0.5)
    stages = fit_boost(examples, settings).staged(examples.features, [3, 27])
    for rounds, (_, probabilities) in zip([3, 27], stages, strict=True):
        smaller = fit_boost(examples, replace(settings, n_estimators=rounds))
        assert probabilities == pytest.approx(smaller.probabilities(examples.features), abs=1e-12)
    assert settings.has_stages
    assert not BoostSettings().has_stages


def test_the_limits_hold_in_every_tree():
    settings = replace(PLAIN, subsample=0.5, max_features=0.34, min_samples_leaf=70, max_bins=4, max_depth=5)
    model = fit_boost(coarse_table(0), settings)
    for tree in model.member_trees():
        splits = np.flatnonzero(tree.feature >= 0)
        assert tree.weight[0] == pytest.approx(750, abs=70)
        assert tree.weight.min() >= 70
        assert (
            tree.weight[splits] == tree.weight[tree.left[splits]] + tree.weight[tree.left[splits] + 1]
        ).all()
        assert len(set(tree.feature[splits])) <= 2
    assert len(set(model.trees.nodes.threshold[model.trees.nodes.feature == 0])) <= 3


def test_rows_left_out_of_a_round_still_have_their_scores_updated():
    values = np.arange(400.0).repeat(5)[:, None] // 50
    model = fit_boost(Examples(values, values[:, 0] ** 2, 0), replace(PLAIN, n_estimators=80, subsample=0.3))
    assert model.predict(values) == pytest.approx(values[:, 0] ** 2, abs=1e-3)


@pytest.mark.parametrize("n_classes", [0, 3])
def test_threads_within_a_tree_change_nothing(monkeypatch, n_classes):
    examples, settings = (
        coarse_table(n_classes),
        replace(PLAIN, subsample=0.7, max_depth=5, min_samples_leaf=9),
    )
    expected = fit_boost(examples, settings).scores(examples.features)
    monkeypatch.setattr("stockboost.engine.grower._CELLS_FOR_A_THREAD", 100)
    one, two = (fit_boost(examples, settings, jobs=jobs) for jobs in (1, 2))
    assert (one.scores(examples.features) == expected).all()
    assert (one.trees.nodes.left == two.trees.nodes.left).all()
    assert (one.trees.nodes.value == two.trees.nodes.value).all()


def test_the_defaults_beat_scikit_learns():
    examples, unseen = coarse_table(0), coarse_table(0, seed=1)
    peer = HistGradientBoostingRegressor().fit(examples.features, examples.target)
    ours, theirs = (
        np.std(model.predict(unseen.features) - unseen.target) for model in (fit_boost(examples), peer)
    )
    assert ours < 0.97 * theirs


def test_stumps_join_in_only_where_columns_act_one_by_one():
    random = np.random.default_rng(0)
    features, noise = random.normal(size=(1500, 10)), random.normal(size=1500)

    def share_of_stumps(target, **settings):
        return np.mean(fit_boost(Examples(features, target, 0), BoostSettings(**settings)).trees.sizes <= 3)

    assert share_of_stumps(features.sum(axis=1) + 2 * noise) > 0.5
    assert share_of_stumps(features.sum(axis=1) + 2 * noise, max_depth=3) < 0.05
    assert share_of_stumps(features[:, 0] * features[:, 1] + noise / 9) < 0.05


@BOTH
@pytest.mark.parametrize("in_time_order", [False, True])
def test_noise_gives_no_confidence(fit, in_time_order):
    random = np.random.default_rng(0)
    features, unseen = random.normal(size=(2, 2000, 10))
    times = np.arange(2000) if in_time_order else None
    model = fit(Examples(features, random.integers(0, 2, 2000), 2, times=times))
    assert np.abs(model.probabilities(unseen)[:, 1] - 0.5).mean() < 0.03


@BOTH
def test_what_only_identifies_a_group_is_not_learned(fit):
    random = np.random.default_rng(0)
    groups = np.arange(150).repeat(10)
    examples = Examples(random.normal(size=(150, 4))[groups], random.integers(0, 2, 150)[groups], 2)
    loose, grouped = (
        fit(rows).probabilities(rows.features)[:, 1].std()
        for rows in (examples, replace(examples, groups=groups))
    )
    assert grouped < 0.15 < 0.3 < loose


@BOTH
def test_in_time_order_the_latest_rows_decide_when_to_stop_and_are_learned_too(fit):
    values, times = np.random.default_rng(0).normal(size=(1000, 1)), np.arange(1000)
    reversed_lately = fit(Examples(values, np.where(times < 800, 1, -1) * values[:, 0], 0, times=times))
    assert reversed_lately.predict(values).std() < 0.2
    features = np.column_stack([values, times >= 900])
    shifted_lately = fit(Examples(features, features @ [1, 3], 0, times=times))
    assert np.diff(shifted_lately.predict(np.array([[0.0, 0], [0, 1]]))) > 0.5


@BOTH
@pytest.mark.parametrize("scale", [1e-300, 1e130])
def test_the_units_of_the_target_and_the_weights_do_not_matter(fit, scale):
    features, target, _ = awkward_table(0, 200, 3, 0)
    scaled = fit(Examples(features, target * scale, 0, np.full(200, scale))).predict(features)
    assert scaled / scale == pytest.approx(fit(Examples(features, target, 0)).predict(features), abs=1e-3)


@BOTH
@pytest.mark.parametrize("target", [[0, 1], [0, 1, 2], [0] * 20 + [1] * 20 + [2]])
def test_tiny_tables_and_classes_of_one_row(fit, target):
    values = np.array(target, float)[:, None]
    assert fit(Examples(values, np.array(target), max(target) + 1)).predict(values)[[0, -2]].tolist() == [
        0,
        target[-2],
    ]


@BOTH
def test_nothing_to_split_on_gives_the_weighted_mean(fit):
    model = fit(Examples(np.ones((40, 2)), np.arange(40) % 2 * 1.0, 0, 1.0 + np.arange(40) % 2 * 2))
    assert model.predict(np.zeros((1, 2))) == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_thousands_of_long_steps_stay_finite(n_classes):
    values = np.arange(30.0)[:, None]
    settings = BoostSettings(3000, 2.0, l2_regularization=0, min_samples_leaf=1, early_stopping=False)
    model = fit_boost(Examples(values, np.arange(30) % n_classes, n_classes), settings)
    assert model.probabilities(values).sum(axis=1) == pytest.approx(1)


def test_too_many_classes_are_refused_at_once():
    with pytest.raises(StockboostError, match=r"1,000 classes.*at most 200"):
        fit_boost(Examples(np.zeros((2000, 1)), np.arange(2000) % 1000, 1000))


@pytest.mark.parametrize("settings", [BoostSettings, AdditiveSettings])
@pytest.mark.parametrize(
    "wrong", [{"subsample": 0}, {"max_bins": 256}, {"learning_rate": "fast"}, {"n_fits": 1.5}]
)
def test_a_wrong_setting_is_named(settings, wrong):
    with pytest.raises(StockboostError, match=next(iter(wrong))):
        settings(**wrong)


def test_the_first_fit_has_not_learned_the_rows_that_it_held_out():
    examples = coarse_table(0)
    first, unseen = fit_boost(examples).held_out_fit()
    misses, fresh = first.predict(examples.features) - examples.target, coarse_table(0, seed=1)
    assert misses[unseen].std() == pytest.approx(
        np.std(first.predict(fresh.features) - fresh.target), rel=0.1
    )
    assert np.delete(misses, unseen).std() < misses[unseen].std() < 0.7 * examples.target.std()
    assert fit_boost(examples, PLAIN).held_out_fit() is None
    assert fit_boost(replace(examples, times=np.arange(1500))).held_out_fit() is None


def test_overlapping_labels_on_a_random_walk_give_no_confidence():
    confident = 0
    for seed in range(12):
        walk = np.random.default_rng(seed).normal(size=2100).cumsum()
        features = np.column_stack([walk[50:-50] - walk[50 - lag : -50 - lag] for lag in (20, 35, 50)])
        examples = Examples(
            features, (walk[100:] > walk[50:-50]).astype(int), 2, times=np.arange(2000), horizon=50
        )
        confident += fit_boost(examples).probabilities(features)[:, 1].std() > 0.04
    assert confident == 0


@BOTH
@pytest.mark.parametrize("small_group", [10, 40])
def test_a_group_that_is_most_of_the_table_is_learned_from(fit, small_group):
    random = np.random.default_rng(0)
    features, unseen = random.normal(size=(2, 600, 4))
    target = 2 * features[:, 0] + features[:, 1] + random.normal(0, 0.3, 600)
    model = fit(Examples(features, target, 0, groups=np.arange(600) < small_group))
    assert np.std(model.predict(unseen) - 2 * unseen[:, 0] - unseen[:, 1]) < 0.5  # a constant gives 2.2
