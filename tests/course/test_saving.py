import json

import numpy as np
import pytest

from stockboost.course.choosing import Wishes, choose
from stockboost.course.saving import BEST, load_stumps, save_choice
from stockboost.course.source import Source
from stockboost.errors import StockboostError
from stockboost.files import bundled
from tests.course.markets import market


@pytest.mark.parametrize("wishes", [Wishes(), Wishes(stocks_only=True)])
def test_a_loaded_model_gives_the_same_margins_to_the_last_bit(tmp_path, wishes):
    choice, later = choose(market(), wishes), market(seed=1).returns
    save_choice(choice, Source(), tmp_path / "model.json")
    ensemble, training = load_stumps(tmp_path / "model.json")
    assert np.array_equal(ensemble.margins(later), choice.ensemble.margins(later))
    assert training.covers(choice.days).all()


def test_every_different_model_that_is_replaced_is_kept(tmp_path):
    path, saved = tmp_path / "best.json", set()
    for rounds in (1, 1, 2, 3, 1):
        save_choice(choose(market(days=40), Wishes(rounds=rounds)), Source(), path)
        saved.add(path.read_bytes())
        assert {file.read_bytes() for file in tmp_path.iterdir()} == saved
    assert len(saved) == 3


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model.pop("inputs"), "not made by `learn`"),
        (lambda model: model["inputs"]["baskets"].pop("basket"), "inputs.baskets.basket is missing"),
        (
            lambda model: model["inputs"]["baskets"]["basket"].update(AA="x"),
            "inputs.baskets.* is wrong: Expected float",
        ),
        (lambda model: model["classes"].reverse(), "answer down or up"),
        (lambda model: model["training"].update(last="soon"), "training.last must be a date"),
        (lambda model: model["inputs"].update(reading={"decimal": 3}), "inputs.reading.decimal"),
    ],
)
def test_a_damaged_model_is_refused_by_name(tmp_path, edit, message):
    model = json.loads(bundled(BEST).read_text())
    del model["checksum"]
    edit(model)
    (tmp_path / "edited.json").write_text(json.dumps(model))
    with pytest.raises(StockboostError, match=f"edited.json.*{message}"):
        load_stumps(tmp_path / "edited.json")
