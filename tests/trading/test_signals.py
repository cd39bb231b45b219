import pytest

from stockboost.errors import StockboostError
from stockboost.trading.signals import read_signals
from tests.trading.markets import ready, spelt

DAYS, HOURS = ready(spelt(*[100] * 20)), ready(spelt(*[100] * 72, every="h"))


@pytest.fixture
def read(tmp_path):
    def read(text, bars=DAYS):
        (tmp_path / "mine.csv").write_text(text)
        signals, first = read_signals(tmp_path / "mine.csv", bars)
        return first, {bar: side for bar, side in enumerate(signals.tolist()) if side}

    return read


@pytest.mark.parametrize(
    "text",
    [
        "date,signal\n2024-01-02,0\n2024-01-03,1\n2024-01-15,-1\n",
        "Signal;Date\n-1;15.01.2024\n+1;03.01.2024\n;02.01.2024\n",
        "2024-01-02,0\n2024-01-03,1.0\n2024-01-03,1\n2024-01-15,-1\n",
        "date,close,signal\n20240102,5,Hold\n20240103,5,BUY\n20240115,5,short\n20250101,5,buy\n",
        "time,signal\n2024-01-02,0\n2024-01-03,1\n2024-01-15,-1\n",
    ],
)
def test_spellings_of_the_same_signals(read, text):
    assert read(text) == (1, {2: 1, 14: -1})


@pytest.mark.parametrize(
    "text",
    [
        "date,signal\n2024-01-01 00:00,1\n2024-01-02 00:00,-1\n",
        "<DATE>\t<TIME>\t<SIGNAL>\n2024.01.01\t00:00:00\t1\n2024.01.02\t00:00:00\t-1\n",
    ],
)
def test_signals_with_times(read, text):
    assert read(text, HOURS) == (0, {0: 1, 24: -1})


@pytest.mark.parametrize(
    ("rows", "bars", "message"),
    [
        ("2024-01-02,1\n2024-01-03,2", DAYS, "line 3: the signal is '2'"),
        ("2024-01-02,buy\n2024-01-03,maybe", DAYS, "line 3: the signal is 'maybe'"),
        ("2024-01-02,1\n2024-01-02,-1", DAYS, "line 3: .* two different signals"),
        ("2024-01-02,1\n,-1", DAYS, "line 3: no date"),
        ("2024-01-02 16:00,1", DAYS, "line 2: no bar is dated"),
        ("2023-01-02,1", DAYS, "no signal within the bars"),
        ("2024-01-01,1\n2024-01-02,1", HOURS, "gives days, but the bars are shorter"),
    ],
)
def test_what_cannot_be_laid_on_the_bars_is_refused(read, rows, bars, message):
    with pytest.raises(StockboostError, match=f"mine.csv.*{message}"):
        read(f"date,signal\n{rows}\n", bars)


def test_the_signal_column_must_be_clear(read):
    with pytest.raises(StockboostError, match="needs the columns date and signal"):
        read("date,a,b\n2024-01-02,1,1\n")
