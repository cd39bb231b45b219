import math

import numpy as np
import pytest
from sklearn import metrics as peer

from stockboost.evaluation import metrics


@pytest.mark.parametrize("n_classes", [2, 5])
def test_class_scores_match_scikit_learn(n_classes):
    random = np.random.default_rng(n_classes)
    actual = random.integers(n_classes, size=300)
    votes = random.integers(1, 4, (300, n_classes)) + np.eye(n_classes)[actual]  # few values, so many ties
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    predicted = probabilities.argmax(axis=1)

    confusion = metrics.confusion_matrix(actual, predicted, n_classes)
    scores = metrics.class_scores(confusion)
    assert confusion.tolist() == peer.confusion_matrix(actual, predicted).tolist()
    np.testing.assert_allclose(
        [scores.precision, scores.recall, scores.f1, scores.support],
        peer.precision_recall_fscore_support(actual, predicted),
    )
    assert scores.specificity[1] == pytest.approx(peer.recall_score(actual != 1, predicted != 1))
    assert metrics.accuracy(actual, predicted) == peer.accuracy_score(actual, predicted)
    assert metrics.macro_f1(actual, predicted) == pytest.approx(
        peer.f1_score(actual, predicted, average="macro")
    )
    assert metrics.log_loss(actual, probabilities) == pytest.approx(peer.log_loss(actual, probabilities))
    ranked = probabilities[:, 1] if n_classes == 2 else probabilities
    assert metrics.roc_auc(actual, probabilities) == pytest.approx(
        peer.roc_auc_score(actual, ranked, multi_class="ovr")
    )


def test_regression_scores_match_scikit_learn():
    actual, predicted = np.random.default_rng(0).normal(size=(2, 50))
    assert metrics.r_squared(actual, predicted) == pytest.approx(peer.r2_score(actual, predicted))
    assert metrics.mean_absolute_error(actual, predicted) == pytest.approx(
        peer.mean_absolute_error(actual, predicted)
    )
    assert metrics.root_mean_squared_error(actual, predicted) == pytest.approx(
        peer.root_mean_squared_error(actual, predicted)
    )
    assert metrics.adjusted_r_squared(0.8, rows=21, n_features=4) == pytest.approx(0.75)


def test_a_score_with_no_meaning_is_nan():
    assert math.isnan(metrics.roc_auc(np.array([1, 1]), np.full((2, 2), 0.5)))
    assert math.isnan(metrics.r_squared(np.ones(3), np.zeros(3)))
    assert math.isnan(metrics.r_squared(np.array([1e-300, 2e-300]), np.zeros(2)))
    assert math.isnan(metrics.adjusted_r_squared(0.9, rows=5, n_features=4))
