from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from stockboost.report.trading_parts import EquityCurve, equity_chart, outline
from tests.trading.markets import saved, spelt, wandering


def test_thinning_keeps_the_ends_and_the_extremes():
    values = np.random.default_rng(0).normal(size=50_001)
    kept = outline(values)
    assert len(kept) <= 1002
    assert {0, 50_000, values.argmin(), values.argmax()} <= set(kept)
    assert outline(values[:7]).tolist() == list(range(7))


@pytest.mark.parametrize(("last", "scale"), [(300, "linear"), (5000, "log"), (-5, "linear")])
def test_equity_that_spans_decades_is_on_a_log_scale(last, scale):
    figure, dates = Figure(), np.arange("2000", "2003", dtype="datetime64[Y]")
    equity_chart(dates, [EquityCurve("Strategy", np.array([100.0, 200, last]))]).draw(figure)
    assert figure.axes[0].get_yscale() == scale


def test_the_page_of_50000_bars_is_light_and_whole(cli, browser, tmp_path):
    bars = saved(wandering(50_000, ticker="<script>$x^$"), tmp_path / "bars.csv")
    cli(
        "backtest",
        bars,
        "--learner",
        "logistic",
        "--stop-loss",
        "1:5:1%",
        "--take-profit",
        "1:5:1%",
        "--html",
        "out.html",
    )
    page = browser("out.html")
    assert Path("out.html").stat().st_size < 600_000
    assert page.charts == [
        "Equity and drawdown",
        "What the model relied on",
        "Trades on the price chart",
        "Stop-loss and take-profit",
    ]
    assert (page.broken_charts, page.scripts, page.overflows) == (0, 0, False)
    assert "Backtest of <SCRIPT>$X^$" in page.text
    assert all(title in page.text for title in ("Folds", "Returns by year", "By side", "By hour of entry"))


def test_a_page_with_no_trades_has_only_the_equity(cli, tmp_path):
    Path("none.csv").write_text("date,signal\n2024-01-01,0\n")
    cli(
        "backtest",
        saved(spelt(100, 101, 102), tmp_path / "bars.csv"),
        "--signals",
        "none.csv",
        "--html",
        "out.html",
    )
    assert Path("out.html").read_text().count("<img") == 1
