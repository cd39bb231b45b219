"""A learner defined wholly here works through every command. docs/architecture.md quotes its recipe."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stockboost as sb
from stockboost.files import bundled
from stockboost.learners import registry
from stockboost.learners.base import softmax
from stockboost.learners.description import Note
from stockboost.learners.interface import Answers, Fitted, Learner, Settings
from tests.generated import FEATURES, orchard


# recipe: start
@dataclass(frozen=True)
class CentroidSettings(Settings):
    has_stages = True  # the first n members are what n_estimators=n would give

    n_estimators: int = 10


@dataclass(frozen=True)
class Centroids(Fitted):
    """Each member knows the class means of a few rows, and the nearest mean gets its vote."""

    kind = "centroids"

    means: np.ndarray  # (members, classes, features)

    def answer(self, features, jobs=None):
        return next(self.staged(features, [len(self.means)]))

    def staged(self, features, sizes, jobs=None):
        distances = ((features - self.means[:, :, np.newaxis]) ** 2).sum(axis=3)
        for size in sizes:
            probabilities = softmax(-distances[:size].mean(axis=0) / 2)
            yield Answers(probabilities.argmax(axis=1), probabilities)

    def summary(self):
        return f"An ensemble of {len(self.means)} sets of class means"

    def describe(self):
        yield Note("The class with the nearest means wins.")

    def to_json(self, names):
        return {"members": list(self.means)}

    @classmethod
    def from_json(cls, field, names):
        shape = (len(names.classes), len(names.features))
        return cls(np.array([member.floats(shape) for member in field["members"].items()]))


def fit_centroids(examples, settings, *, seed=0, jobs=None):
    random = np.random.default_rng(seed)
    classes = [examples.features[examples.target == label] for label in range(examples.n_classes)]
    members = [
        [random.choice(rows, 3).mean(axis=0) for rows in classes] for _ in range(settings.n_estimators)
    ]
    return Centroids(np.array(members))


CENTROIDS = Learner(CentroidSettings, fit_centroids, Centroids)
# recipe: end

FRUIT = orchard(400)[[*FEATURES, "ripe"]]
LEARN = ["fruit.csv", "--target", "ripe", "--learner", "centroids"]


@pytest.fixture(autouse=True)
def registered(cli, monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
    registry.register(CENTROIDS)
    FRUIT.to_csv("fruit.csv", index=False)


def test_it_is_fitted_saved_shown_and_asked(cli):
    assert "An ensemble of 10 sets" in cli("fit", *LEARN, "--model", "m.json", "--html", "m.html").stdout
    assert "nearest means wins" in cli("show", "m.json").stdout
    cli("predict", "fruit.csv", "--model", "m.json", "-o", "answers.csv")
    unsaved = sb.fit(FRUIT, "ripe", learner="centroids").predict(FRUIT)
    pd.testing.assert_frame_equal(pd.read_csv("answers.csv"), unsaved, check_dtype=False)


def test_it_is_evaluated_and_compared(cli):
    assert "centroids" in sb.compare(FRUIT, "ripe").ranking["learner"].tolist()
    report = json.loads(cli("evaluate", *LEARN, "--format", "json", "--html", "e.html").stdout)
    assert report["interval"][0] > report["baseline"]


@pytest.mark.parametrize("has_stages", [True, False])
def test_tuning_scores_each_size_as_a_fit_of_that_size(monkeypatch, has_stages):
    def scores(*sizes):
        result = sb.tune(FRUIT, "ripe", learner="centroids", grid={"n_estimators": sizes}, metric="log_loss")
        return {int(row["settings"]["n_estimators"]): row["mean"] for row in result.to_dict()["ranking"]}

    monkeypatch.setattr(CentroidSettings, "has_stages", has_stages)
    together = scores(1, 4, 30)
    assert together == pytest.approx(scores(1) | scores(4) | scores(30))
    assert together[1] > together[30]


def test_it_trades(cli):
    prices = bundled("data/nasdaq.csv")
    assert "edge" in cli("backtest", prices, "--learner", "centroids", "--model", "s.json").stdout
    assert "signal" in cli("predict", prices, "--model", "s.json").stdout


def test_what_it_cannot_do_is_refused_plainly(cli):
    assert "needs classes" in cli("fit", *LEARN, "--target", "sugar", fails=True).stderr


def test_the_documented_recipe_is_this_one():
    recipe = Path(__file__).read_text().partition("# recipe: start\n")[2].partition("# recipe: end")[0]
    assert recipe in (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
