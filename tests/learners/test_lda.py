import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from stockboost.errors import StockboostError
from stockboost.learners.base import Examples
from stockboost.learners.lda import LdaSettings, fit_lda

FEATURES, TARGET = load_wine(return_X_y=True)
WINE = Examples(FEATURES, TARGET, 3)


def test_probabilities_and_projection_are_scikit_learns():
    ours = fit_lda(WINE)
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(FEATURES, TARGET)
    assert ours.probabilities(FEATURES) == pytest.approx(peer.predict_proba(FEATURES), abs=1e-9)
    assert abs(ours.axes.components) == pytest.approx(abs(peer.scalings_[:, :2].T))
    assert ours.axes.explained == pytest.approx(peer.explained_variance_ratio_)


@pytest.mark.parametrize(("rule", "kept"), [(None, 2), (1, 1), (0.6, 1), (0.9, 2), ("kaiser", 1)])
def test_the_number_of_components(rule, kept):
    assert fit_lda(WINE, LdaSettings(rule)).axes.transform(FEATURES).shape == (178, kept)


def test_more_components_than_classes_allow_are_refused():
    with pytest.raises(StockboostError, match="at most 2"):
        fit_lda(WINE, LdaSettings(3))


def test_no_spread_within_the_classes():
    model = fit_lda(Examples(np.array([[2.0], [2], [5], [5]]), np.array([0, 0, 1, 1]), 2))
    assert model.predict(np.array([[2], [3.4], [3.6], [5]])).tolist() == [0, 0, 1, 1]
    assert np.isfinite(model.axes.components).all()


@pytest.mark.parametrize(
    "extra",
    [FEATURES[:, 0], (FEATURES[:, 0] + FEATURES[:, 1]) / 2, np.where(TARGET, 0.3, 0.1 + 0.2)],
    ids=["a twin", "a middle band", "constant but for rounding"],
)
def test_a_column_with_nothing_new_changes_nothing(extra):
    wider = np.column_stack([FEATURES, extra])
    expected = fit_lda(WINE).probabilities(FEATURES)
    assert fit_lda(Examples(wider, TARGET, 3)).probabilities(wider) == pytest.approx(expected, abs=1e-6)


def test_ten_rows_of_thirty_columns_still_generalise():
    target = np.arange(1000) % 2
    features = np.random.default_rng(0).normal(size=(1000, 30)) + target[:, None]
    model = fit_lda(Examples(features[:10], target[:10], 2))
    assert (model.predict(features) == target).mean() > 0.93


@pytest.mark.parametrize("rows", [12, 178])
def test_shrinkage_pulls_correlations_towards_none(rows):
    some = WINE.take(np.linspace(0, 177, rows).astype(int))
    means = np.array([some.features[some.target == label].mean(axis=0) for label in range(3)])
    within = np.cov((some.features - means[some.target]).T, bias=True)
    shrunk = 0.7 * within + 0.3 * np.diag(within.diagonal())
    expected = np.linalg.solve(shrunk, (means - some.features.mean(axis=0)).T).T
    assert fit_lda(some, LdaSettings(shrinkage=0.3)).coefficients == pytest.approx(expected)


def test_units_and_origin_do_not_matter():
    moved = FEATURES * np.logspace(-6, 6, 13) + 1e6 * np.logspace(-6, 6, 13)
    expected = fit_lda(WINE).probabilities(FEATURES)
    assert fit_lda(Examples(moved, TARGET, 3)).probabilities(moved) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("step", [1, 45], ids=["tall", "wide"])
def test_a_weight_counts_as_repeated_rows(step):
    some, settings = WINE.take(np.arange(0, 178, step).repeat(2)), LdaSettings(shrinkage=0.2)
    features = some.features + np.random.default_rng(0).normal(size=some.features.shape)
    repeats = np.random.default_rng(0).integers(1, 5, len(features))
    weighted = fit_lda(Examples(features, some.target, 3, repeats), settings)
    repeated = fit_lda(Examples(features.repeat(repeats, axis=0), some.target.repeat(repeats), 3), settings)
    assert weighted.scores(FEATURES) == pytest.approx(repeated.scores(FEATURES))
    assert weighted.axes.components == pytest.approx(repeated.axes.components)
