import json
from pathlib import Path

import pandas as pd
import pytest
from sklearn import metrics

import stockboost as sb
from tests.generated import orchard, random_walk


def evaluated(cli, frame, *arguments):
    frame.to_csv("table.csv", index=False)
    return json.loads(cli("evaluate", "table.csv", *arguments, "--format", "json").stdout)


def save(cli, frame, target, learner="logistic"):
    frame.to_csv("train.csv", index=False)
    cli("fit", "train.csv", "--target", target, "--learner", learner, "--model", "m.json")


def test_a_saved_models_report_agrees_with_scikit_learn_on_its_predictions(cli):
    save(cli, orchard(), "variety")
    later = orchard(seed=1)
    report = evaluated(cli, later, "--model", "m.json")
    cli("predict", "table.csv", "--model", "m.json", "-o", "answers.csv")
    answers = pd.read_csv("answers.csv")
    expected = metrics.classification_report(later.variety, answers.prediction, output_dict=True)
    for row in report["per_class"]:
        theirs = expected[row["class"].replace("mean", "avg")]
        assert [row[key] for key in ("precision", "recall", "f1", "support")] == pytest.approx(
            [*theirs.values()]
        )
    assert report["log_loss"] == pytest.approx(metrics.log_loss(later.variety, answers.iloc[:, 1:]))
    assert report["baseline"] == later.variety.value_counts(normalize=True).max()
    assert report["interval"][0] < report["accuracy"] < report["interval"][1]
    assert report["caveat"] is None


def test_a_regression_reports_its_four_scores(cli):
    report = evaluated(cli, orchard(), "--target", "price", "--learner", "forest", "--test-size", "0.3")
    assert report["rows"] == 36
    assert 0.5 < report["adjusted_r2"] < report["r2"] < 1
    assert 0 < report["mae"] < report["rmse"]


def test_newest_first_scores_the_same_as_oldest_first(cli):
    arguments = ["--target", "direction_next_24", "--learner", "forest", "--set", "n_estimators=10"]
    report = evaluated(cli, random_walk(), *arguments)
    assert "5 walk-forward folds with a gap of 24 dates" in report["scored_on"]
    assert evaluated(cli, random_walk().iloc[::-1], *arguments) == report


def test_a_saved_model_on_its_own_training_file_says_so(cli):
    save(cli, orchard(), "ripe")
    assert "the file that trained the model" in evaluated(cli, orchard(), "--model", "m.json")["caveat"]


def test_a_saved_model_is_scored_only_on_dates_clear_of_its_training(cli):
    bars = random_walk()
    save(cli, bars.head(1000), "direction_next_24")
    assert evaluated(cli, bars, "--model", "m.json")["rows"] == len(bars) - 1000 - 24
    assert "has seen this period" in evaluated(cli, bars.head(500), "--model", "m.json")["caveat"]


def test_a_test_file_may_hold_one_class_or_a_new_one(cli):
    save(cli, orchard(), "ripe")
    later = orchard(seed=1)
    assert evaluated(cli, later[later.ripe == "yes"], "--model", "m.json")["roc_auc"] is None
    later.loc[:9, "ripe"] = "rotten"
    report = evaluated(cli, later, "--model", "m.json", "--html", "page.html")
    assert report["classes"] == ["no", "yes", "rotten"]
    assert (sum(report["confusion"][2]), report["confusion"][2][2]) == (10, 0)


def test_many_classes_still_fit_the_line(cli):
    orchard(600).assign(ripe=[f"grade {number % 40}" for number in range(600)]).to_csv(
        "table.csv", index=False
    )
    text = cli("evaluate", "table.csv", "--target", "ripe", "--learner", "lda").stdout
    assert "The commonest mistakes" in text
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--learner tree --model m.json", "Give either --model"),
        ("--model m.json --folds 3", "scored as it is"),
        ("--model m.json --target variety", "but the model answers no, yes"),
        ("--target ripe --learner pca", "--reduce pca"),
        ("--target ripe --learner tree --test-size 30", "such as 0.3"),
        ("--target ripe --learner tree --test-size 0.3 --folds 3", "only one kind"),
        ("--model m.json --html m.json", "is an input"),
    ],
)
def test_a_mistake_gets_its_fix(cli, arguments, message):
    Path("m.json").write_bytes((Path(__file__).parents[1] / "modelfile/version_1/logistic.json").read_bytes())
    orchard().to_csv("table.csv", index=False)
    assert message in cli("evaluate", "table.csv", *arguments.split(), fails=True).stderr


def test_out_of_fold_answers_come_in_the_tables_order(cli):
    frame = orchard(200).assign(ripe=lambda f: f.ripe.mask(f.index == 3))
    report = evaluated(cli, frame, "--target", "ripe", "--learner", "logistic", "--predictions", "oof.csv")
    answers = pd.read_csv("oof.csv")
    assert list(answers) == ["prediction", "probability_no", "probability_yes"]
    assert answers.prediction.isna().tolist() == frame.ripe.isna().tolist()
    assert metrics.log_loss(frame.ripe.dropna(), answers.dropna().iloc[:, 1:]) == pytest.approx(
        report["log_loss"]
    )


def test_out_of_fold_answers_of_a_frame_keep_its_index_whatever_its_order_in_time():
    frame = random_walk().sample(frac=1, random_state=0).rename(index=lambda row: row // 2)
    result = sb.evaluate(frame, "direction_next_24", learner="logistic")
    scored = result.predictions.prediction.notna().to_numpy()
    assert result.predictions.index.equals(frame.index)
    assert frame.date[~scored].max() < frame.date[scored].min()
    right = result.predictions.prediction[scored].to_numpy() == frame.direction_next_24[scored].to_numpy()
    assert right.mean() == result.score.value


def test_weights_count_in_the_score(cli):
    frame = orchard(200).assign(w=lambda f: 1 + 2 * (f.ripe == "yes"))
    arguments = ["--target", "ripe", "--learner", "lda", "--weight", "w", "--metric", "accuracy"]
    report = evaluated(cli, frame, *arguments, "--predictions", "oof.csv")
    expected = metrics.accuracy_score(frame.ripe, pd.read_csv("oof.csv").prediction, sample_weight=frame.w)
    assert report["score"] == pytest.approx(expected)
