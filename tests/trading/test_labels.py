import numpy as np
import pytest
from numpy.testing import assert_allclose

import stockboost as sb
from stockboost.tables.roles import label_horizon
from stockboost.trading.distances import Distance
from stockboost.trading.labels import Labelling, label_bars
from tests.trading.markets import ready, spelt


def labels(labelling, *closes):
    return [
        label if isinstance(label, str) else None
        for label in label_bars(ready(spelt(*closes)), labelling).column()
    ]


def test_a_direction_looks_ahead_by_the_horizon_that_its_name_states():
    assert labels(Labelling(), 10, 11, 11, 9) == ["up", "down", "down", None]
    assert labels(Labelling(2), 10, 9, 11, 8.5) == ["up", "down", None, None]
    assert labels(Labelling(5), 10, 11) == [None, None]
    assert label_horizon(Labelling(24).name) == label_horizon(Labelling(24, Distance(1)).name) == 24


def test_a_move_of_just_the_dead_zone_is_a_hold():
    assert labels(Labelling(1, Distance(0.1)), 1.0, 1.1, 1.25, 1.1) == ["hold", "buy", "sell", None]
    assert labels(Labelling(1, Distance(2, "%")), 100, 102, 105, 102) == ["hold", "buy", "sell", None]


def test_a_split_is_no_fall_and_leaves_the_dead_zone_in_traded_prices():
    assert labels(Labelling(1, Distance(1.5)), 400, 404, 101, 102) == ["buy", "hold", "hold", None]


def test_a_return_is_over_the_horizon_and_ends_there():
    name, target, classes, ends = label_bars(ready(spelt(10, 11, 12, 11)), Labelling(2, kind="return"))
    assert (name, classes, ends.tolist()) == ("return_next_2", (), [2, 3, 4, 4])
    assert_allclose(target, [0.2, 0, np.nan, np.nan])


@pytest.mark.parametrize(
    ("later", "label", "end"),
    [
        (["100/106/94/101"], "stop", 2),
        (["107/108/94/96"], "target", 2),
        (["88/106/86/89"], "stop", 2),
        (["100/101/95/99"], "stop", 2),
        (["100/105/99/104"], "target", 2),
        ([100, "100/106/94/100"], "time", 3),
        ([100, 106], "target", 3),
        ([100], None, 3),
    ],
)
def test_a_barrier_is_met_by_the_fill_rules_from_the_next_open(later, label, end):
    labelling = Labelling(2, kind="barrier", stop=Distance(5), target=Distance(5, "%"))
    assert labels(labelling, 90, 100, *later)[0] == label
    assert (
        label_bars(ready(spelt(90, 100, *later)), labelling).ends[0] == end <= label_horizon(labelling.name)
    )


@pytest.mark.parametrize("given", [{}, {"max_bars": 5}, {"stop_loss": "1%", "take_profit": "1%"}])
def test_a_barrier_needs_all_three(given):
    with pytest.raises(sb.StockboostError, match="--label barrier needs"):
        sb.features(spelt(*range(100, 140)), label="barrier", **given)
