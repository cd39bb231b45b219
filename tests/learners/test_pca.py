import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA

from stockboost.learners.base import Examples
from stockboost.learners.pca import PcaSettings, fit_pca
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe

WINE = load_wine().data
STANDARD = (WINE - WINE.mean(axis=0)) / WINE.std(axis=0)


def pca(features, rule=None):
    return fit_pca(Examples(features, np.empty(0), 0), PcaSettings(rule))


@pytest.mark.parametrize(
    "features", [WINE, WINE + 1e8, WINE[:8]], ids=["tall", "far from the origin", "wide"]
)
def test_the_projection_is_scikit_learns(features):
    ours, peer = pca(features, 4), PCA(4, svd_solver="full").fit(features)
    assert ours.transform(features) == pytest.approx(peer.transform(features), abs=1e-6)
    assert ours.explained[:4] == pytest.approx(peer.explained_variance_ratio_)


@pytest.mark.parametrize(("rule", "kept"), [(None, 13), (2, 2), (0.8, 5), (1.0, 13), ("kaiser", 3)])
def test_the_number_of_components(rule, kept):
    """Standardised, wine's variances begin 4.73, 2.51, 1.45, 0.92, 0.86, of 13.07 in all."""
    assert len(pca(STANDARD, rule).components) == kept


@pytest.mark.parametrize("features", [STANDARD, STANDARD[:, :2]], ids=["many columns", "loadings that tie"])
def test_reversed_rows_give_the_same_signs(features):
    assert pca(features[::-1]).components == pytest.approx(pca(features).components)


def test_a_column_that_differs_by_rounding_has_no_variance():
    assert pca(np.array([[0.3], [0.1 + 0.2], [0.3]])).variances.tolist() == [0]


@pytest.mark.parametrize("factors", [1, 2, 4])
def test_the_elbow_finds_how_many_factors_there_are(factors):
    features = np.random.default_rng(0).normal(size=(500, 12)) * np.where(np.arange(12) < factors, 5, 1)
    assert len(pca(features, "elbow").components) == factors


@pytest.mark.parametrize("rows", [178, 8], ids=["tall", "wide"])
def test_weights_give_numpys_weighted_covariance(rows):
    weights = np.random.default_rng(0).uniform(0, 1, rows)
    ours = fit_pca(Examples(STANDARD[:rows], [], 0, weights))
    expected = np.linalg.eigvalsh(np.cov(STANDARD[:rows].T, aweights=weights))[::-1]
    assert ours.variances[:5] == pytest.approx(expected[:5])


def test_columns_that_cancel_give_an_empty_component_but_a_small_unit_does_not():
    assert not pca(np.column_stack([WINE[:, :2], WINE[:, :2].sum(axis=1)])).components[-1].any()
    assert pca(WINE[:, :2] * [1e10, 1]).components[-1] == pytest.approx([0, 1], abs=1e-6)


def test_values_that_differ_only_by_rounding_are_equal_for_training():
    """Categories of equal size give components that are 0, but for rounding, on every other category."""
    one_hot = np.eye(12)[np.repeat(np.arange(12), [2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5])]
    projection = pca(one_hot)
    exact, rounded = projection.transform(one_hot), projection.transform_for_training(one_hot)
    gaps_before, gaps = (np.diff(np.sort(values, axis=0), axis=0) for values in (exact, rounded))
    assert gaps_before[gaps_before > 0].min() < 1e-14 < gaps[gaps > 0].min()
    assert rounded == pytest.approx(exact, abs=1e-10)


def test_a_tree_on_components_answers_a_row_alike_alone_and_among_others():
    random = np.random.default_rng(0)
    towns = np.repeat([f"town {number}" for number in range(30)], np.repeat([3, 4, 5], 10))
    table = pd.DataFrame({"town": towns, "x": random.normal(size=120), "y": random.normal(size=120)})
    model = fit_model(table, "y", Recipe.parse("tree", {}, reduce="pca"))
    alone = [model.answer(table[row : row + 1]).predicted[0] for row in range(len(table))]
    assert alone == model.answer(table).predicted.tolist()
