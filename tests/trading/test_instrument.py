import pytest

from stockboost.trading.instrument import Instrument


@pytest.mark.parametrize(
    ("name", "pip", "account", "converts"),
    [
        ("EURUSD", 0.0001, "USD", False),
        ("EURUSD60", 0.0001, "USD", False),
        ("DAT_MT_GBPUSD_M1", 0.0001, "USD", False),
        ("USD/JPY", 0.01, "USD", True),
        ("USDMXN=X", 0.0001, "USD", True),
        ("JPY=X", 0.01, "USD", True),
        ("EURJPYM", 0.01, "EUR", True),
    ],
)
def test_a_pair_is_known_by_its_name(name, pip, account, converts):
    pair = Instrument(name, 20)
    assert (pair.pip, pair.account_currency, pair.needs_conversion) == (pip, account, converts)
    assert (pair.usual_contract, pair.usual_leverage) == (100_000, 100)


def test_anything_else_is_traded_by_the_unit_and_told_its_pip(caplog):
    caplog.set_level("INFO")
    share = Instrument("KO", 60)
    assert (share.usual_contract, share.usual_leverage, share.account_currency) == (1, 1, None)
    assert (share.pip, Instrument("BARS", 1.1).pip, Instrument("US30", 1800, 0.1).pip) == (
        0.01,
        0.0001,
        0.1,
    )
    assert "a pip is taken as 0.01" in caplog.text
