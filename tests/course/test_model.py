import numpy as np
import pytest

from stockboost.course.days import DIRECTIONS
from stockboost.course.model import margins, vote_shares
from stockboost.inputs import Baskets
from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.model import Model
from stockboost.learners.stump import Stump
from stockboost.report.course.model import model_sections

INPUTS = Baskets(("A", "B"), {"both": {"B": 0.75, "A": 0.25}})
STUMPS = (Stump(1, 0.0, 1, 0, 0), Stump(0, 0.01, 0, 1, 0), Stump.constant(1))
MODEL = Model.over_columns(
    AdaBoost(STUMPS, (3, 1, 1), (0.1, 0.3, 0.3), 2), INPUTS.feature_names, "index", DIRECTIONS, inputs=INPUTS
)


def test_a_worked_vote():
    returns = np.array([[0.02, 0.02], [0.0, 0.0], [0.02, 0.0]])
    assert margins(MODEL, returns) == pytest.approx([(3 - 1 + 1) / 5, (-3 + 1 + 1) / 5, 1])


def test_a_baskets_vote_is_split_among_its_stocks():
    shares = vote_shares(MODEL)
    assert shares.own == pytest.approx([3 / 4, 0])
    assert shares.through_baskets == pytest.approx([0.25 / 4, 0.75 / 4])
    assert shares.net == pytest.approx([2.75 / 4, -0.75 / 4])


def test_the_rules_in_words():
    assert [row[1] for row in model_sections(MODEL)["stumps"].rows] == [
        "if A.return > +0.000% then up, else down",
        "if both > +1.000% then down, else up",
        "always up",
    ]


def test_features_are_the_matrix_product_and_do_not_depend_on_the_batch():
    returns = np.random.default_rng(0).normal(size=(20, 2))
    values = INPUTS.features(["B.return", "both"], returns)
    np.testing.assert_allclose(values, returns @ [[0, 0.25], [1, 0.75]], atol=1e-15)
    assert np.array_equal(INPUTS.features(["B.return", "both"], returns[7:8]), values[7:8])
