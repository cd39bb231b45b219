import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost.learners import registry
from stockboost.learners.interface import Answers, Fitted, Learner, Settings
from stockboost.modelfile import load_model
from tests.generated import orchard


def test_it_ranks_every_learner_as_evaluate_scores_it_and_saves_the_winner(cli):
    orchard(200).to_csv("fruit.csv", index=False)
    table = ["fruit.csv", "--target", "ripe", "--metric", "log_loss", "--format", "json"]
    report = json.loads(cli("compare", *table, "--model", "m.json", "--html", "page.html").stdout)
    learners = {row["learner"]: row for row in report["learners"]}
    assert {"boost", "additive", "adaboost", "forest", "tree", "stump", "logistic", "lda"} < set(learners)
    assert {"lda + tree (depth 4)", "pca + logistic"} < set(learners) and "linear" not in learners
    scores = [row["score"] for row in learners.values()]
    assert scores == sorted(scores)
    for name in (report["best"], "lda + tree (depth 4)"):
        alone = json.loads(cli("evaluate", *table, *learners[name]["options"].split()).stdout)
        assert alone["score"] == learners[name]["score"]
    record = load_model("m.json").training
    assert (record.rows, record.score.value) == (200, report["score"])
    assert record.importances and report["score"] >= scores[0]
    assert "Scores and their 95% intervals" in Path("page.html").read_text()


def numbers(rows, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 4)), columns=list("abcd"))


def test_a_readable_model_is_recommended_only_when_it_is_as_good():
    frame = numbers(500)
    straight = sb.compare(frame.assign(y=frame.a + frame.b + frame.d).drop(columns="d"), "y")
    assert "linear" in straight.best and straight.to_dict()["readable"] == "linear"
    assert straight.ranking.set_index("learner").clearly_worse.tree
    twisted = sb.compare(
        frame.assign(y=np.sign(frame.a * frame.b * frame.c) + 0.1 * frame.d).drop(columns="d"), "y"
    )
    assert twisted.to_dict()["readable"] is None
    assert not twisted.ranking.clearly_worse[0]


def test_the_quoted_score_is_not_flattered_by_the_choice():
    results = [sb.compare(numbers(60, seed).assign(y=["p", "q"] * 30), "y") for seed in range(5)]
    best, quoted = np.mean([(result.ranking.score[0], result.score.value) for result in results], axis=0)
    assert np.mean([result.ranking.clearly_worse.mean() for result in results]) < 0.4
    assert quoted < best - 0.03
    assert quoted == pytest.approx(0.5, abs=0.06)


def test_a_cluster_gives_the_same_ranking():
    distributed = pytest.importorskip("distributed")
    frame, local = orchard(60), {"processes": False, "n_workers": 1, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp", **local) as cluster:
        on_cluster = sb.compare(frame, "price", folds=2, scheduler=cluster.scheduler_address)
    assert on_cluster.ranking.score.equals(sb.compare(frame, "price", folds=2).ranking.score)


def test_a_registered_learner_takes_part_and_one_that_fails_is_left_out(monkeypatch):
    class Mean(Fitted):
        kind = "mean"

        def __init__(self, value):
            self.value = value

        def answer(self, features, jobs=None):
            return Answers(np.full(len(features), self.value), None)

        def summary(self):
            return "The mean"

        to_json = from_json = None

    def refuse(*_, **__):
        raise sb.StockboostError("It never fits.")

    def fit_mean(examples, settings, **_):
        return Mean(examples.target.mean())

    learners = {
        name: Learner(Settings, fit, Mean, regresses=True)
        for name, fit in (("mean", fit_mean), ("broken", refuse))
    }
    monkeypatch.setattr(registry, "_registered", learners)
    result = sb.compare(orchard(60), "price", folds=2)
    assert result.ranking.learner.iloc[-1] == "mean"
    assert "It never fits." in result.to_dict()["failures"]["broken"]
