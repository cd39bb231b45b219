import math

import pytest

from stockboost.errors import StockboostError
from stockboost.learners.forest import ForestSettings
from stockboost.learners.recipe import Recipe


def parse_settings(kind, typed):
    return Recipe.parse(kind, typed).settings


def test_settings_as_people_type_them():
    typed = {"Max-Depth": " 3", "max_features": "0.5", "bootstrap": "No", "criterion": "ENTROPY"}
    assert parse_settings("forest", typed) == ForestSettings("entropy", 3, max_features=0.5, bootstrap=False)
    assert math.isinf(parse_settings("logistic", {"c": "inf"}).C)


@pytest.mark.parametrize(
    ("kind", "key", "value", "message"),
    [
        ("tree", "maxdepth", "3", "Did you mean max_depth"),
        ("tree", "max_depth", "2.5", "whole number"),
        ("tree", "max_depth", "0", "max_depth must be"),
        ("tree", "max_features", "half", "sqrt, log2"),
        ("forest", "n_estimators", "1000000000", "from 1 to 100,000"),
        ("adaboost", "learning_rate", "nan", "learning_rate must be"),
        ("adaboost", "base", "forest", "stump, tree, logistic"),
        ("logistic", "threshold", "70", "from 0 to 1"),
        ("pca", "n_components", "most", "kaiser"),
        ("svm", "C", "1", "no learner called"),
    ],
)
def test_a_bad_setting_is_named(kind, key, value, message):
    with pytest.raises(StockboostError, match=message):
        parse_settings(kind, {key: value})
