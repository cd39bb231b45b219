import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import stockboost as sb
from stockboost.files import bundled
from tests.awkward import VERSION_1
from tests.generated import orchard


def trained(cli, table, learner="tree"):
    Path("train.csv").write_text(table)
    cli("fit", "train.csv", "--target", "y", "--learner", learner, "--model", "m.json")


def predicted(cli, table, *arguments):
    Path("new.csv").write_text(table)
    return cli("predict", "new.csv", "--model", "m.json", *arguments)


def test_rows_keep_their_order_and_kept_columns_their_spelling(cli):
    trained(cli, "date,x,y\n2024-01-02,1,down\n2024-01-03,2,down\n2024-01-04,3,up\n")
    result = predicted(cli, "id,date,x\n007,2024-03-01,9\n003,2024-02-01,0\n", "--keep", "id")
    assert (
        result.stdout == "id,prediction,probability_down,probability_up\n007,up,0.0,1.0\n003,down,1.0,0.0\n"
    )


def test_text_stays_text_where_it_looks_like_numbers(cli):
    trained(cli, "code,y\n" + "01,a\n1,b\nx,c\ny,c\nz,c\n" * 2)
    assert [line[0] for line in predicted(cli, "code,n\n01,0\n1,0\n").stdout.splitlines()[1:]] == ["a", "b"]


def test_a_missing_category_is_missing_however_it_is_spelt(cli):
    trained(cli, "n,port,y\n" + "0,Cork,a\n0,Hull,a\n0,Oslo,a\n0,NA,b\n" * 2)
    result = predicted(cli, "n,port\n0,NA\n0,\n0,n/a\n0,CORK\n0,Rome\n")
    assert [line[0] for line in result.stdout.splitlines()[1:]] == list("bbbab")  # unknown is missing too
    assert "no feature for: Rome." in result.stderr


def test_a_missing_column_and_a_word_among_numbers_are_named(cli):
    trained(cli, "x,z,y\n1,5,a\n2,6,b\n")
    for table, message in (("x,w\n1,2\n", "no column 'z'"), ("x,z\n1,2\n2,many\n", "Line 3 has 'many'")):
        Path("new.csv").write_text(table)
        assert message in cli("predict", "new.csv", "--model", "m.json", fails=True).stderr


def test_pca_gives_scikit_learns_projection(cli):
    frame = orchard().dropna()[["weight", "sugar", "price"]]
    frame.to_csv("fruit.csv", index=False)
    cli("fit", "fruit.csv", "--learner", "pca", "--set", "n_components=2", "--model", "m.json")
    projection = pd.read_csv(io.StringIO(cli("predict", "fruit.csv", "--model", "m.json").stdout))
    assert list(projection) == ["PC1", "PC2"]
    assert projection.to_numpy() == pytest.approx(PCA(2).fit_transform(scale(frame)))


@pytest.mark.parametrize("output", ["m.json", "train.csv"])
def test_no_input_is_written_over(cli, output):
    trained(cli, "x,y\n1,a\n2,b\n")
    assert "is an input" in cli("predict", "train.csv", "--model", "m.json", "-o", output, fails=True).stderr


def test_the_assignments_model_points_to_its_own_commands(cli):
    Path("new.csv").write_text("x,y\n1,a\n")
    model = Path(__file__).parents[2] / "models" / "best.json"
    assert "testoneday" in cli("predict", "new.csv", "--model", model, fails=True).stderr


def test_explain_adds_contributions_and_says_what_they_add_up_to(cli):
    orchard().drop(columns=["variety", "price"]).to_csv("fruit.csv", index=False)
    cli("fit", "fruit.csv", "--target", "ripe", "--learner", "logistic", "--model", "m.json")
    for option, label in ((["--explain"], "yes"), (["--explain-class", "no"], "no")):
        result = cli("predict", "fruit.csv", "--model", "m.json", *option)
        table = pd.read_csv(io.StringIO(result.stdout))
        total = table.filter(like="contribution_").sum(axis=1)
        assert (1 / (1 + np.exp(-total))).to_numpy() == pytest.approx(
            table[f"probability_{label}"].to_numpy()
        )
        assert f"log-odds of class {label}" in result.stderr


def test_a_strategy_explains_its_signal_from_a_frame_of_bars():
    bars = sb.read_prices(bundled("data/dow30-history.txt.gz"))
    [row] = sb.load(VERSION_1 / "strategy.json").explain(bars).to_dict("records")
    assert row["date"] == "2012-09-12"
    assert sum(value for name, value in row.items() if "contribution_" in name) == pytest.approx(row["score"])


def test_a_strategys_options_are_refused_for_a_table(cli):
    trained(cli, "x,y\n1,a\n2,b\n")
    assert (
        "a strategy"
        in cli("predict", "train.csv", "--model", "m.json", "--with", "train.csv", fails=True).stderr
    )
