import json

import stockboost as sb
from stockboost.modelfile import load_model
from tests.generated import orchard

TUNE = ["tune", "fruit.csv", "--target", "variety", "--learner", "forest", "--set", "min_samples_leaf=2"]
GRID = ["--grid", "n_estimators=1,15", "--grid", "max_depth=1,none"]


def test_the_winner_is_fitted_on_every_row_and_remembers_its_held_out_score(cli):
    orchard(300).to_csv("fruit.csv", index=False)
    report = json.loads(cli(*TUNE, *GRID, "--model", "m.json", "--format", "json").stdout)
    training = vars(load_model("m.json").training)
    assert report["best"] == {"n_estimators": "15", "max_depth": "none"}
    assert (report["held_out"]["rows"], training["rows"]) == (75, 300)
    assert (training["settings"]["n_estimators"], training["settings"]["min_samples_leaf"]) == (15, 2)
    assert f"Accuracy {report['held_out']['score']:.1%}" in cli("show", "m.json").stdout


def test_mistakes_in_the_grid_are_named(cli):
    orchard().to_csv("fruit.csv", index=False)
    assert "no setting 'trees'" in cli(*TUNE, "--grid", "trees=1,2", fails=True).stderr
    assert "not 'many'" in cli(*TUNE, "--grid", "n_estimators=1,many", fails=True).stderr
    assert "r2 cannot score these 3 classes" in cli(*TUNE, *GRID, "--metric", "r2", fails=True).stderr


def test_python_gets_its_own_values_back_with_the_ranking_and_the_winner():
    result = sb.tune(orchard(300), "variety", learner="tree", grid={"max_depth": [1, None]})
    assert result.best == {"max_depth": None}
    assert result.ranking.max_depth.tolist() == [None, 1]
    assert result.model.model.training.score == result.score
    assert len(result.model.predict(orchard(5))) == 5
