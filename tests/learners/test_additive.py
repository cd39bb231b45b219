import json
import math

import numpy as np
import pandas as pd
import pytest

from stockboost.errors import StockboostError
from stockboost.learners.additive import AdditiveSettings, fit_additive
from stockboost.learners.base import Examples
from stockboost.learners.boost import BoostSettings, fit_boost
from stockboost.learners.pipeline import fit_model
from stockboost.learners.recipe import Recipe
from stockboost.modelfile import load_model, save_model
from tests.learners.brute_force import awkward_table


def shop(rows=1500, seed=0):
    """Size and colour act together. The town is one of many, and some sizes are missing."""
    random = np.random.default_rng(seed)
    size, colour, town = random.normal(size=rows), random.integers(0, 3, rows), random.integers(0, 80, rows)
    price = size * (colour - 1) + town % 2 + random.normal(0, 0.1, rows)
    return pd.DataFrame(
        {
            "size": np.where(random.random(rows) < 0.05, np.nan, size.round(2)),
            "colour": np.array(["red", "green", "blue"])[colour],
            "town": [f"town {number}" for number in town],
            "price": price,
        }
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("additive") / "model.json"
    save_model(fit_model(shop(), "price", Recipe("additive")), path)
    return path


def step_of(axis, row):
    value = row[axis["column"]]
    for at, step in enumerate(axis["steps"][:-1]):
        if "categories" in step:
            if value in step["categories"]:
                return at
        elif step.get("over", -math.inf) < value <= step.get("up_to", math.inf):
            return at
    return -1  # missing


def test_the_file_adds_up_by_hand(saved):
    card, rows = json.loads(saved.read_text())["learner"], shop(60, seed=1)
    rows.loc[0, "town"] = "a new town"
    assert any("down" in term for term in card["terms"])
    by_hand = [
        card["intercepts"][0]
        + sum(
            term["points"][step_of(term["down"], row)][step_of(term["across"], row)]
            if "down" in term
            else term["steps"][step_of(term, row)]["points"]
            for term in card["terms"]
        )
        for row in rows.to_dict("records")
    ]
    model = load_model(saved)
    assert by_hand == pytest.approx(model.answer(rows).predicted)
    assert np.std(by_hand - rows.price) < 0.35


@pytest.mark.parametrize(
    ("column", "step", "change", "message"),
    [("size", 1, {"up_to": -99}, "ascend"), ("colour", 0, {"categories": ["pink"]}, "categories once")],
)
def test_a_damaged_scorecard_is_refused(saved, tmp_path, column, step, change, message):
    document = json.loads(saved.read_text())
    next(term for term in document["learner"]["terms"] if term.get("column") == column)["steps"][step] |= (
        change
    )
    (tmp_path / "model.json").write_text(json.dumps(document))
    with pytest.raises(StockboostError, match=message):
        load_model(tmp_path / "model.json")


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_curves_are_the_boosted_stumps_each_centred(n_classes, seed):
    features, target, weights = awkward_table(seed, 300, 5, n_classes)
    examples, shared = (
        Examples(features, target, n_classes, weights),
        {"early_stopping": False, "max_bins": 30},
    )
    model = fit_additive(examples, AdditiveSettings(40, **shared))
    stumps = fit_boost(examples, BoostSettings(40, max_depth=1, **shared))
    assert model.scores(features) == pytest.approx(stumps.scores(features), abs=1e-4)
    for term in model.terms:
        assert np.average(term.at(features), axis=0, weights=weights) == pytest.approx(0, abs=1e-5)


def pairs_in(model):
    return [tuple(axis.feature for axis in term.axes) for term in model.terms if len(term.axes) == 2]


def test_a_pair_with_no_effect_of_its_own_columns_is_found():
    features, unseen = np.random.default_rng(0).normal(size=(2, 1500, 20))
    examples = Examples(features, (features[:, 4] * features[:, 17] > 0).astype(int), 2)
    model = fit_additive(examples, AdditiveSettings(interactions=1))
    assert pairs_in(model) == [(4, 17)]
    assert np.mean(model.predict(unseen) == (unseen[:, 4] * unseen[:, 17] > 0)) > 0.95
    assert model.importances(20)[[4, 17]].sum() > 0.95
    assert not pairs_in(fit_additive(examples, AdditiveSettings(interactions=0)))


def test_columns_that_act_one_by_one_get_no_pairs():
    random = np.random.default_rng(0)
    features = random.normal(size=(1500, 6))
    assert not pairs_in(
        fit_additive(Examples(features, np.sin(features).sum(axis=1) + random.normal(size=1500), 0))
    )


@pytest.mark.parametrize("seed", range(3))
def test_one_real_pair_brings_few_others_with_it(seed):
    random = np.random.default_rng(seed)
    features = random.normal(size=(333, 7))
    target = features.sum(axis=1) + 2 * features[:, 1] * features[:, 5] + random.normal(size=333)
    pairs = pairs_in(fit_additive(Examples(features, target, 0)))
    assert (1, 5) in pairs
    assert len(pairs) <= 3  # of 21
