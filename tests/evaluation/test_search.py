from dataclasses import replace

import numpy as np
import pytest

from stockboost.errors import StockboostError
from stockboost.evaluation import validation
from stockboost.evaluation.search import search
from stockboost.evaluation.splitting import SplitPlan, split_rows
from stockboost.learners.recipe import Recipe
from stockboost.tables.dataset import Roles
from tests.evaluation.tables import rare_events
from tests.generated import FEATURES, orchard, random_walk

GRID = {"n_estimators": ["12", "1", "5"], "max_depth": ["1", "2"]}


def dataset_of(target):
    return Recipe("tree").dataset(orchard(), target, Roles(use=FEATURES))


@pytest.fixture
def fitted_rows(monkeypatch):
    """The line numbers that each fit was given."""
    fits, fit = [], validation.fit_dataset

    def spy(dataset, *arguments, **options):
        fits.append(set(dataset.frame.index))
        return fit(dataset, *arguments, **options)

    monkeypatch.setattr(validation, "fit_dataset", spy)
    return fits


@pytest.mark.parametrize("kind", ["adaboost", "forest"])
@pytest.mark.parametrize("target", ["variety", "price"])
def test_sizes_scored_from_one_fit_score_as_if_each_were_fitted(kind, target):
    dataset = dataset_of(target)
    result = search(dataset, Recipe(kind), GRID, SplitPlan(folds=3))
    choosing = dataset.take(split_rows(dataset, SplitPlan("holdout"), seed=0).folds[0].train)
    for candidate, mean, _ in result.ranking:
        alone = validation.cross_validate(choosing, replace(candidate.recipe, calibrate=False), result.split)
        assert mean == pytest.approx(np.mean(alone.score.folds))
    means = [ranked.mean for ranked in result.ranking]
    assert means == pytest.approx(sorted(means, reverse=True))


def test_there_is_one_fit_a_fold_and_setting_and_none_sees_the_holdout(fitted_rows):
    result = search(dataset_of("ripe"), Recipe("adaboost"), GRID, SplitPlan(folds=3))
    assert len(fitted_rows) == 2 * 3 + 1
    assert len(set().union(*fitted_rows)) + result.held_out.score.rows == 120


def test_the_holdout_of_a_dated_table_is_its_end_beyond_the_labels_reach(fitted_rows):
    frame = random_walk()
    dataset = Recipe("tree").dataset(frame, "direction_next_24")
    result = search(dataset, Recipe("tree"), {"max_depth": ["1", "2"]}, SplitPlan())
    assert max(map(max, fitted_rows)) + 24 == len(frame) - result.held_out.score.rows - 1


def test_a_loss_ranks_the_lowest_first():
    result = search(dataset_of("ripe"), Recipe("logistic"), {"C": ["1e-6", "1"]}, SplitPlan(), "log_loss")
    assert result.best.settings == {"C": "1"}


def test_the_result_does_not_depend_on_the_cores():
    one, two = (
        search(dataset_of("price"), Recipe("forest"), GRID, SplitPlan(), jobs=jobs) for jobs in (1, 2)
    )
    assert one.ranking == two.ranking


def test_a_setting_that_cannot_be_fitted_comes_last_and_stops_no_other():
    recipe = Recipe("tree", reduce="pca")
    result = search(dataset_of("ripe"), recipe, {"n_components": ["99", "2"]}, SplitPlan())
    assert [np.isnan(ranked.mean) for ranked in result.ranking] == [False, True]
    with pytest.raises(StockboostError, match="n_components is 99"):
        search(dataset_of("ripe"), recipe, {"n_components": ["99"]}, SplitPlan())


def test_an_absurd_grid_is_refused_before_any_work():
    values = [str(number) for number in range(2, 1002)]
    grid = {"max_depth": values, "min_samples_leaf": values, "min_samples_split": values}
    with pytest.raises(StockboostError, match="1,000,000,000 settings"):
        search(dataset_of("ripe"), Recipe("tree"), grid, SplitPlan())


@pytest.mark.parametrize(
    ("metric", "grid"),
    [("log_loss", {"n_estimators": [2, 20]}), ("f1", {"n_estimators": [2, 20], "threshold": [0.2, 0.7]})],
)
def test_where_probabilities_count_each_candidate_is_scored_as_calibrated(metric, grid):
    dataset = dataset_of("ripe")
    result = search(dataset, Recipe("adaboost"), grid, SplitPlan(folds=3), metric)
    choosing = dataset.take(split_rows(dataset, SplitPlan("holdout"), seed=0).folds[0].train)
    for candidate, mean, _ in result.ranking:
        alone = validation.cross_validate(choosing, candidate.recipe, result.split, metric)
        assert mean == pytest.approx(np.mean(alone.score.folds))


def test_a_rare_classes_threshold_is_chosen_by_f1_from_one_fit_a_fold(fitted_rows):
    dataset = Recipe("logistic").dataset(rare_events(), "y")
    result = search(dataset, Recipe("logistic"), {"threshold": "auto"}, SplitPlan())
    assert (result.metric, len(fitted_rows)) == ("f1", 5 + 1)
    assert 0.05 < result.best.settings["threshold"] < 0.4
    with pytest.raises(StockboostError, match="Every threshold has the same roc_auc"):
        search(dataset, Recipe("logistic"), {"threshold": [0.1, 0.5]}, SplitPlan(), "roc_auc")
