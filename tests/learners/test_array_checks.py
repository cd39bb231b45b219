"""Whatever arrays a caller passes, every learner gives the right result or an error that names the fix."""

from dataclasses import fields
from functools import cache

import numpy as np
import pytest

from stockboost.errors import StockboostError
from stockboost.learners import base
from stockboost.learners.base import Examples
from stockboost.learners.registry import BUILT_IN, PROJECTIONS, learner_named, projector_named

ROWS = 60
FEATURES = np.random.default_rng(0).integers(0, 8, (ROWS, 3)).astype(float)
QUANTITY = FEATURES @ [1, -1, 0.5] + np.random.default_rng(1).integers(0, 3, ROWS)
CLASSES = (np.median(QUANTITY) < QUANTITY).astype(int)

#: Every learner, with each number of classes that it takes.
TASKS = [(kind, 2) for kind in BUILT_IN if learner_named(kind).classifies]
TASKS += [(kind, 0) for kind in BUILT_IN if learner_named(kind).regresses]
every_learner = pytest.mark.parametrize(("kind", "n_classes"), TASKS)


def fit(kind, n_classes, features=FEATURES, convert=np.asarray, **more):
    learner = learner_named(kind)
    few = {field.name: 5 for field in fields(learner.settings) if field.name == "n_estimators"}
    examples = Examples(convert(features), convert(CLASSES if n_classes else QUANTITY), n_classes, **more)
    return learner.fit(examples, learner.settings(**few), seed=0, jobs=1)


plain = cache(fit)


def scores(model, features=FEATURES):
    predicted, probabilities = model.answer(features)
    return predicted if probabilities is None else probabilities


def changed(array, place, value):
    array = np.array(array, float)
    array[place] = value
    return array


def read_only(array):
    return np.broadcast_to(array, array.shape)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"target": CLASSES * 2 - 1},
            r"is -1\. With n_classes=2, classes are numbered from 0 to 1: np.unique",
        ),
        ({"target": CLASSES + 1}, r"is 2\. With n_classes=2"),
        ({"target": changed(CLASSES, 7, 0.5)}, r"target\[7\] is 0.5"),
        ({"target": changed(CLASSES, 7, np.nan)}, r"target\[7\] is nan"),
        ({"target": np.where(CLASSES, "up", "down")}, "not text.*np.unique"),
        ({"target": CLASSES[:-1]}, r"shaped \(60,\).*not \(59,\)"),
        ({"target": QUANTITY[:-1], "n_classes": 0}, r"not \(59,\)"),
        ({"target": CLASSES[:, None]}, r"not \(60, 1\)"),
        ({"target": changed(QUANTITY, 3, np.nan), "n_classes": 0}, r"target\[3\] is nan"),
        ({"target": changed(QUANTITY, 3, -1e300), "n_classes": 0}, "rescale"),
        ({"n_classes": -1}, "n_classes must be a whole number"),
        ({"n_classes": 2.0}, "n_classes must be a whole number"),
        ({"features": FEATURES[:, 0]}, r"reshape\(-1, 1\)"),
        ({"features": FEATURES[:, :, None]}, r"shaped \(rows, columns\)"),
        ({"features": [[1, 2], [3]]}, "different lengths"),
        ({"features": FEATURES * 1j}, "not complex"),
        ({"weights": changed(np.ones(ROWS), 4, np.nan)}, r"weights\[4\] is nan"),
        ({"weights": changed(np.ones(ROWS), 4, -1)}, "not negative"),
        ({"weights": changed(np.ones(ROWS), 4, np.inf)}, "must be finite"),
        ({"weights": np.zeros(ROWS)}, "all zero"),
        ({"weights": np.ones(ROWS + 1)}, r"not \(61,\)"),
        ({"categories": [8, 0]}, r"shaped \(3,\)"),
        ({"categories": [-1, 0, 0]}, r"categories\[0\] is -1"),
        ({"categories": [0, 7, 0]}, r"features\[:, 1\].* is 7.0.*from 0 to 6"),
        ({"categories": [8, 0, 0], "features": changed(FEATURES, (2, 0), -1)}, "is -1.0"),
        ({"categories": [8, 0, 0], "features": changed(FEATURES, (2, 0), 1.5)}, "is 1.5"),
        ({"groups": CLASSES - 1}, "Number them from 0"),
        ({"times": CLASSES[1:]}, "times must be shaped"),
    ],
)
def test_arrays_that_no_learner_could_use_are_refused_at_once(arguments, message):
    with pytest.raises(StockboostError, match=message):
        Examples(**{"features": FEATURES, "target": CLASSES, "n_classes": 2} | arguments)


def test_extreme_weights_get_a_mean_of_one_and_others_are_left_as_counts():
    def kept(weights):
        return Examples(FEATURES[:2], [0, 1], 2, weights).weights

    assert kept([1e300, 3e300]) == pytest.approx([0.5, 1.5])
    assert kept([10, 30]).tolist() == [10, 30]


def test_folds_and_rounds_are_not_checked_again(monkeypatch):
    examples = Examples(FEATURES, CLASSES, 2, groups=np.arange(ROWS))
    monkeypatch.delattr(base, "checked_features")
    part = examples.with_weights(np.arange(60.0)).take(np.array([5, 9]))
    assert (part.weights.tolist(), part.groups.tolist(), examples.weights) == ([5, 9], [5, 9], None)


@every_learner
def test_an_infinite_feature_is_named(kind, n_classes):
    with pytest.raises(StockboostError, match=r"features\[5, 1\] is infinite"):
        fit(kind, n_classes, changed(FEATURES, (5, 1), -np.inf))


@pytest.mark.parametrize("kind", [kind for kind, n_classes in TASKS if not n_classes])
def test_an_empty_target_is_refused(kind):
    with pytest.raises(StockboostError, match="target is empty"):
        learner_named(kind).fit(Examples(FEATURES, [], 0), learner_named(kind).settings())


@every_learner
@pytest.mark.parametrize(
    "convert",
    [np.ndarray.tolist, np.float32, np.asfortranarray, read_only, lambda array: array.repeat(2, axis=0)[::2]],
    ids=["lists", "float32", "by column", "read-only", "strided"],
)
def test_any_form_of_array_gives_the_same_answers(kind, n_classes, convert):
    model = fit(kind, n_classes, convert=convert)
    assert scores(model, convert(FEATURES)) == pytest.approx(scores(plain(kind, n_classes)))


@every_learner
@pytest.mark.parametrize("weight", [1e307, 1e-320, 1])
def test_uniform_weights_give_the_unweighted_model(kind, n_classes, weight):
    model = fit(kind, n_classes, weights=np.full(ROWS, weight))
    assert np.array_equal(scores(model), scores(plain(kind, n_classes)))


@every_learner
def test_weights_are_used_and_extreme_ones_keep_their_proportions(kind, n_classes):
    weights = np.where(FEATURES[:, 2] > 3, 64.0, 1.0) * np.where(CLASSES, 4, 1)
    huge, tiny = (fit(kind, n_classes, weights=weights * scale) for scale in (2.0**1010, 2.0**-1060))
    new_rows = FEATURES[:, ::-1]
    assert np.array_equal(scores(huge, new_rows), scores(tiny, new_rows))
    assert not np.allclose(scores(huge, new_rows), scores(plain(kind, n_classes), new_rows))


@every_learner
@pytest.mark.parametrize(
    "features", [FEATURES[:, :2], np.hstack([FEATURES] * 2), FEATURES[0]], ids=["fewer", "more", "flat"]
)
def test_predicting_from_other_columns_is_refused(kind, n_classes, features):
    model = plain(kind, n_classes)
    for method in (model.predict, model.answer, *([model.probabilities] if n_classes else [])):
        with pytest.raises(StockboostError, match=r"trained on 3 columns|reshape"):
            method(features)


@pytest.mark.parametrize(
    ("kind", "n_classes"), [task for task in TASKS if learner_named(task[0]).settings().takes_categories]
)
def test_codes_outside_the_categories_predict_as_missing_values(kind, n_classes):
    model = fit(kind, n_classes, categories=[8, 8, 0])
    expected = scores(model, changed(FEATURES, (..., 0), np.nan))
    for code in (-1, 8, 1e9, 1e300, np.inf, -np.inf):
        assert np.array_equal(scores(model, changed(FEATURES, (..., 0), code)), expected)


@pytest.mark.parametrize("kind", PROJECTIONS)
def test_projecting_other_columns_is_refused(kind):
    projector = projector_named(kind)
    with pytest.raises(StockboostError, match="trained on 3 columns"):
        projector.fit(Examples(FEATURES, CLASSES, 2), projector.settings()).transform(FEATURES[:, :1])
