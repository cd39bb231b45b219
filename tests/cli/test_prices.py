from pathlib import Path

import pytest

from stockboost.files import bundled

CLEAN = "date,ticker,open,high,low,close,volume\n2024-02-01,KO,1.995,2.1,1.9,2.05,1200\n"


def test_the_output_is_clean_csv_that_reads_back_to_itself(cli):
    Path("ko.csv").write_text(
        "Fecha;Último;Apertura;Máximo;Mínimo;Vol.\n2024-02-01;2,05;1,995;2,1;1,9;1,2K\n", "utf-8"
    )
    assert cli("prices", "ko.csv").stdout == CLEAN
    cli("prices", "ko.csv", "-o", "clean.csv")
    assert cli("prices", "clean.csv").stdout == CLEAN


def test_every_reading_option_reaches_the_reader(cli):
    Path("ko.csv").write_bytes("é~b~c~d~e~f\n01/02/2024~1,995~2,100~1,900~2,050~1200\n".encode("cp1252"))
    options = "--encoding cp1252 --separator ~ --decimal comma --day-first"
    assert (
        cli("prices", "ko.csv", *options.split(), "--columns", "date,open,high,low,close,volume").stdout
        == CLEAN
    )


def test_the_training_year_of_the_dow(cli):
    result = cli("prices", bundled("data/sp500.txt"), "--tickers", "dow-2013")
    assert result.stdout.count("\n") == 1 + 253 * 30
    assert result.stderr == ""


def test_a_ticker_like_a_formula_stays_text(cli):
    Path("day.txt").write_text("20240201,=1+1,1,3,1,2,5\n")
    assert ",'=1+1," in cli("prices", "day.txt").stdout


@pytest.mark.parametrize(
    ("arguments", "message"), [(["-o", "ko.csv"], "is an input"), (["--separator", "and"], "takes comma")]
)
def test_refusals(cli, arguments, message):
    Path("ko.csv").write_text(CLEAN)
    assert message in cli("prices", "ko.csv", *arguments, fails=True).stderr
    assert Path("ko.csv").read_text() == CLEAN
