import json

import numpy as np
import pytest

import stockboost as sb
from stockboost.course.choosing import Overrides, choose
from stockboost.course.model import margins
from stockboost.course.saving import BEST, save_keeping_old
from stockboost.errors import StockboostError
from stockboost.files import bundled
from stockboost.modelfile import load_model
from tests.course.markets import market


@pytest.mark.parametrize("features", ["all", "stocks"])
def test_a_loaded_model_gives_the_same_margins_to_the_last_bit(tmp_path, features):
    model, later = choose(market(), Overrides(features)).model, market(seed=1).returns
    save_keeping_old(model, tmp_path / "model.json")
    assert np.array_equal(margins(load_model(tmp_path / "model.json"), later), margins(model, later))


def test_every_different_model_that_is_replaced_is_kept(tmp_path):
    path, saved = tmp_path / "best.json", set()
    for rounds in (1, 1, 2, 3, 1):
        save_keeping_old(choose(market(days=40), Overrides(rounds=rounds)).model, path)
        saved.add(path.read_bytes())
        assert {file.read_bytes() for file in tmp_path.iterdir()} == saved
    assert len(saved) == 3


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model.pop("inputs"), "not made by `learn`"),
        (lambda model: model["inputs"].pop("baskets"), "'basket' is neither a stock nor a basket"),
        (lambda model: model["inputs"]["baskets"]["basket"].pop("AA"), "must give each ticker a weight"),
        (lambda model: model["inputs"]["baskets"]["basket"].update(AA="x"), "Expected float"),
        (lambda model: model["inputs"]["tickers"].append("AA"), "none twice"),
        (lambda model: model["classes"].reverse(), "answer down or up"),
        (lambda model: model["training"].update(last="soon"), "training.last must be a date"),
        (lambda model: model["training"].pop("score"), "the index and a score"),
        (lambda model: model["inputs"].update(reading={"decimal": 3}), "inputs.reading.decimal"),
    ],
)
def test_a_damaged_model_is_refused_by_name(tmp_path, edit, message):
    model = json.loads(bundled(BEST).read_text())
    del model["checksum"]
    edit(model)
    (tmp_path / "edited.json").write_text(json.dumps(model))
    with pytest.raises(StockboostError, match=f"edited.json.*{message}"):
        sb.testtraining(model=tmp_path / "edited.json")
