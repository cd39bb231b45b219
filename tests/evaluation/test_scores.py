import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as peer

from stockboost.evaluation.intervals import t_95
from stockboost.evaluation.predictions import Predictions
from stockboost.evaluation.scores import METRICS, choose_metric, score_of
from stockboost.evaluation.splitting import blocks_of
from stockboost.learners.record import Score
from stockboost.report.tables.verdict import score_sentences
from stockboost.tables.dataset import Dataset


def two_classes(random, rows, groups=None, shift=0.0):
    """Predictions, and the dataset that they are of. `shift` makes each row easier or harder."""
    actual = (random.random(rows) < 0.3).astype(int)
    positive = 1 / (1 + np.exp(-(2 * actual - 1) * (0.8 + shift) - random.normal(size=rows)))
    predictions = Predictions((0, 1), actual, (positive > 0.5) * 1, np.column_stack([1 - positive, positive]))
    return predictions, Dataset(pd.DataFrame(index=range(rows)), "y", actual, (0, 1), None, groups=groups)


def scored(predictions, dataset, metric, folds=()):
    return score_of(predictions, metric, blocks_of(dataset, np.arange(len(dataset))), "rows", folds)


@pytest.mark.parametrize(
    ("metric", "measure"),
    [
        ("accuracy", peer.accuracy_score),
        ("balanced_accuracy", peer.balanced_accuracy_score),
        ("f1", peer.f1_score),
        ("log_loss", peer.log_loss),
        ("brier", peer.brier_score_loss),
        ("roc_auc", peer.roc_auc_score),
        ("average_precision", peer.average_precision_score),
        ("r2", peer.r2_score),
        ("mae", peer.mean_absolute_error),
        ("rmse", peer.root_mean_squared_error),
    ],
)
def test_weighted_metrics_match_scikit_learn(metric, measure):
    random = np.random.default_rng(0)
    actual, weights = random.integers(0, 2, 200), random.uniform(0.1, 3, 200)
    positive = (0.1 + 0.2 * actual + 0.6 * random.random(200)).round(1)  # with ties
    predicted = (positive > 0.5) * 1
    predictions = Predictions(
        (0, 1), actual, predicted, np.column_stack([1 - positive, positive]), None, weights
    )
    answers = positive if METRICS[metric].needs_probabilities else predicted
    assert METRICS[metric].of(predictions) == pytest.approx(measure(actual, answers, sample_weight=weights))


@pytest.mark.parametrize("degrees", [1, 3, 4, 9, 29])
def test_students_t_matches_scipy(degrees):
    from scipy.stats import t

    assert t_95(degrees) == pytest.approx(t.ppf(0.975, degrees), rel=0.01)


@pytest.mark.parametrize(("metric", "grouped"), [("accuracy", True), ("roc_auc", False), ("log_loss", True)])
def test_an_interval_covers_the_truth_nineteen_times_in_twenty(metric, grouped):
    random, groups = np.random.default_rng(0), np.arange(40).repeat(15) if grouped else None
    shifts = (random.normal(size=40)[groups] if grouped else 0.0 for _ in range(150))
    scores = [scored(*two_classes(random, 600, groups, shift), metric) for shift in shifts]
    truth = np.mean([score.value for score in scores])
    assert 0.9 <= np.mean([score.low <= truth <= score.high for score in scores]) < 0.995


def test_folds_widen_the_interval_only_if_they_disagree():
    for shift, odd_fold in ((0.0, None), (-1.5, 2)):
        predictions, dataset = two_classes(
            np.random.default_rng(0), 1000, shift=np.repeat([0, shift, 0, 0, 0], 200)
        )
        folds = [predictions.take(rows) for rows in np.split(np.arange(1000), 5)]
        alone, with_folds = (scored(predictions, dataset, "accuracy", parts) for parts in ((), folds))
        assert with_folds.odd_fold == odd_fold
        assert (with_folds.low < alone.low - 0.1) == bool(odd_fold)


@pytest.mark.parametrize(
    ("metric", "baseline", "ending"),
    [
        ("accuracy", 0.35, "the model does better."),
        ("accuracy", 0.45, "do not show that the model does better."),
        ("accuracy", 0.55, "do not show that the model does better."),
        ("accuracy", 0.65, "the model does worse."),
        ("log_loss", 0.35, "the model does worse."),
        ("log_loss", 0.45, "do not show that the model does better."),
        ("log_loss", 0.55, "do not show that the model does better."),
        ("log_loss", 0.65, "the model does better."),
    ],
)
def test_the_verdict_needs_the_whole_interval_on_one_side(metric, baseline, ending):
    standing = score_sentences(Score(metric, 0.5, 0.4, 0.6, baseline, "no", 100, "rows"))[1].split(": ")[1]
    assert standing.removeprefix("these rows ") == ending


def test_each_metric_has_the_best_baseline_for_it():
    values = Predictions((), np.array([0.0, 0, 0, 8]), np.zeros(4), None)
    assert (METRICS["mae"].baseline(values), METRICS["r2"].baseline(values)) == (
        ("the median", 2),
        ("the mean", 0),
    )
    classes = Predictions(("no", "yes"), np.array([0, 0, 0, 1]), np.zeros(4, int), np.full((4, 2), 0.5))
    assert (METRICS["accuracy"].baseline(classes), METRICS["f1"].baseline(classes)) == (
        ("no", 0.75),
        ("yes", 0.4),
    )


@pytest.mark.parametrize(("rare", "metric"), [(25, "accuracy"), (15, "average_precision"), (85, "roc_auc")])
def test_the_default_metric_suits_the_target(rare, metric):
    dataset = Dataset(pd.DataFrame(index=range(100)), "y", (np.arange(100) < rare) * 1, (0, 1), None)
    assert choose_metric(None, dataset) == metric
    assert choose_metric(None, dataset, balance=True) == "balanced_accuracy"
    assert choose_metric("ROC-AUC", dataset) == "roc_auc"
