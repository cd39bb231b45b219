import io
import json

import pandas as pd
import pytest

from tests.trading.markets import saved, spelt, wandering


@pytest.fixture
def bars(tmp_path):
    return saved(wandering(24 * 30, ticker="EURUSD", price=1.1), tmp_path / "bars.csv")


def table(result):
    return pd.read_csv(io.StringIO(result.stdout))


def test_every_bar_has_a_row_with_blanks_where_nothing_is_known(cli, bars):
    rows = table(cli("features", bars, "--horizon", 3))
    assert (len(rows), rows.columns[0], rows.columns[-1]) == (720, "date", "direction_next_3")
    assert rows.isna().sum()[["ama_vs_price", "adx", "direction_next_3"]].tolist() == [9, 27, 3]


def test_a_range_of_dates_is_cut_after_the_indicators_are_computed(cli, bars):
    whole, part = (
        table(cli("features", bars)),
        table(cli("features", bars, "--from", "2020-01-10", "--to", "2020-01-11")),
    )
    assert part[:-1].equals(whole[216:263].reset_index(drop=True))
    assert pd.isna(part["direction_next_1"].iloc[-1])  # its answer lies after --to


def test_one_indicator_on_three_bars(cli, tmp_path):
    path = saved(spelt(1, 2, 3), tmp_path / "three.csv")
    last = table(cli("features", path, "--indicators", "bands", "--bands", "3,2", "--levels")).iloc[-1]
    assert last[["bands_lower", "bands_middle"]].tolist() == pytest.approx([0.367007, 2], abs=1e-6)


def test_a_timeframe_and_a_dead_zone(cli, bars):
    rows = table(cli("features", bars, "--timeframe", "12h", "--dead-zone", "100pips"))
    assert (len(rows), set(rows["action_next_1"].dropna())) == (60, {"buy", "sell", "hold"})


def test_evaluate_takes_the_table_and_leaves_the_gap_unasked(cli, bars):
    cli("features", bars, "--horizon", 24, "-o", "table.csv")
    result = cli(
        "evaluate", "table.csv", "--target", "direction_next_24", "--learner", "lda", "--format", "json"
    )
    assert "walk-forward folds with a gap of 24" in json.dumps(json.loads(result.stdout))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--adx", 400], "bars.csv: ADX(400) needs at least 800 bars"),
        (["--bands", "20,2,2"], "not of the form bands:period:deviations"),
        (["--from", "2021-01-01"], "run from 2020-01-01 to 2020-01-30"),
        (["--horizon", 0], "--horizon"),
        (["-o", "bars.csv"], "is an input"),
    ],
)
def test_refusals(cli, bars, options, message):
    assert message in cli("features", bars, *options, fails=True).stderr
