import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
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
    assert quoted < best - 0.03
    assert quoted == pytest.approx(0.5, abs=0.06)
