from stockboost.tables.roles import label_horizon
from stockboost.trading.distances import Distance
from stockboost.trading.labels import Labelling
from tests.trading.markets import ready, spelt


def labels(labelling, *closes):
    return [label if isinstance(label, str) else None for label in labelling.labels(ready(spelt(*closes)))]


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
