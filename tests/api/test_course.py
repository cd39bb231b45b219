import json
from datetime import date

import pandas as pd
import pytest

import stockboost as sb
from stockboost.files import bundled
from tests.course.markets import market, write_market

DAYS = market(days=60, stocks=4)


def test_learn_writes_nothing_until_asked_and_then_the_commands_model(cli, tmp_path):
    learned = sb.learn()
    assert not list(tmp_path.iterdir())
    assert "Training days: 100.0% right" in str(learned)
    assert repr(learned).startswith("<LearnedModel: Learned ")
    learned.save("mine.json")
    assert learned.to_dict() == json.loads(cli("learn", "--format", "json").stdout) | {"model": None}
    assert (tmp_path / "mine.json").read_bytes() == (tmp_path / "models/best.json").read_bytes()


def test_a_learned_model_is_scored_without_a_file():
    learned = sb.learn(features="stocks", rounds=1)
    assert sb.testtraining(model=learned).accuracy == pytest.approx(206 / 253)
    answer = sb.testoneday(bundled("data/days/2012-09-10.txt"), model=learned)
    assert (answer.predicted, answer.margin) == ("down", -1)


def test_frames_give_the_same_stumps_as_files(tmp_path):
    write_market(DAYS, tmp_path)
    files = [tmp_path / "prices.csv", tmp_path / "index.csv"]
    prices, index = map(pd.read_csv, files)
    learned = sb.learn(prices, index, tickers=DAYS.tickers, last=str(DAYS.dates[49]))
    from_files = sb.learn(*files, tickers=DAYS.tickers, last=DAYS.dates[49].astype(date))
    assert learned.to_dict() == from_files.to_dict()

    scored = sb.testtraining(prices, index, model=learned, first=str(DAYS.dates[50]).replace("-", ""))
    assert scored.days["date"].tolist() == list(map(str, DAYS.dates[50:]))
    assert sb.testoneday(prices.tail(4), model=learned).margin == scored.days["margin"].iloc[-1]
    with pytest.raises(sb.StockboostError, match="learned from a frame"):
        sb.testtraining(model=learned)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"features": "patched"}, "features must be one of all, stocks"),
        ({"learning_rate": 1.5}, "learning_rate must be a number from 0.001 to 1"),
        ({"rounds": 0}, "rounds must be a whole number"),
        ({"first": "soon"}, "first must be a date"),
        ({"round": 3}, "no option 'round'"),
    ],
)
def test_a_wrong_keyword_is_refused(keywords, message):
    with pytest.raises(sb.StockboostError, match=message):
        sb.learn(**keywords)
