"""AdaBoost: find the best stump, give it a vote, make the rows it got wrong weigh more, and repeat.

Labels `y` and a stump's answers `h` are +1 or -1 (stored as the classes 1 and 0), so `y·h` is +1 on a row
that the stump gets right and -1 on a row that it gets wrong. Each round of `boost` computes

    error    e = the sum of the weights of the wrong rows
    vote     z = learning_rate · log((1 - e) / e)
    weights  w ← w · exp(-z·y·h / 2), scaled to sum to 1

and the model answers the sign of the sum of `z·h`. The assignment's handout has `exp(-z·y·h)`, twice the
step; `update="literal"` follows it. The same loop boosts more than two classes (SAMME), and other weak
learners than the stump.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from stockboost.arrays import Bools, Floats
from stockboost.engine.deferred import compiled_on_first_call
from stockboost.learners.base import Examples, as_shares, checked_features, softmax
from stockboost.learners.interface import Answers, Learner
from stockboost.learners.voting.committee import Committee, Round
from stockboost.learners.voting.regression import boost_regression, staged_medians
from stockboost.learners.voting.weak import (
    LEAST_ERROR,
    LEAST_WEIGHT,
    AdaBoostSettings,
    WeakLearner,
    weak_learner,
)
from stockboost.progress import progress

#: Keeps `exp` finite under any learning rate.
LARGEST_STEP = -math.log(LEAST_WEIGHT)


def boost(examples: Examples, best_stump: WeakLearner, settings: AdaBoostSettings) -> Iterator[Round]:
    """Yield each round, until one stump is flawless or none does better than chance."""
    labels = examples.target.astype(np.min_scalar_type(examples.n_classes))
    weights = as_shares(examples.row_weights())  # equal, unless the rows came with weights
    other_classes = examples.n_classes - 1  # 1 for up and down

    for _ in range(settings.n_estimators):
        # 1. The stump with the least weighted error: see `search` in stump.py.
        stump, answers = best_stump(weights)

        # 2. Its weighted error, e. Of two classes, chance is e = 1/2.
        wrong = answers != labels
        error = weighted_error(weights, wrong)
        if error >= other_classes / examples.n_classes - LEAST_ERROR:
            return

        # 3. Its vote: of two classes, z = learning_rate · log((1 - e) / e).
        vote = settings.learning_rate * math.log(other_classes * (1 - error) / max(error, LEAST_ERROR))
        yield Round(stump, vote, error, answers, weights)
        if error == 0:
            return

        # 4. The new weights: w · exp(-z·y·h / 2), divided by their sum.
        step = min(vote if settings.update == "literal" else vote / 2, LARGEST_STEP)
        if_right = math.exp(-step)  # y·h = +1
        if_wrong = math.exp(+step)  # y·h = -1
        total = (1 - error) * if_right + error * if_wrong
        weights = updated_weights(weights, wrong, if_right / total, if_wrong / total)


@compiled_on_first_call
def weighted_error(weights: Floats, wrong: Bools) -> float:
    error = 0.0
    for row in range(len(weights)):
        error += weights[row] * wrong[row]
    return error


@compiled_on_first_call
def updated_weights(weights: Floats, wrong: Bools, if_right: float, if_wrong: float) -> Floats:
    updated = np.empty(len(weights))
    for row in range(len(weights)):
        updated[row] = max(weights[row] * (if_wrong if wrong[row] else if_right), LEAST_WEIGHT)
    return updated


@dataclass(frozen=True)
class AdaBoost(Committee):
    """The boosted model. Its `members` are the stumps, and each adds its entry in `votes` to the class that
    it answers. The class with the most wins. `Committee` only saves and describes the model.
    """

    def tallies(self, features: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
        """(classes, rows): the votes that each class gets from the first `size` members, for each size."""
        features = checked_features(features, self.n_features)
        classes = np.arange(self.n_classes)[:, np.newaxis]
        tally = np.zeros((self.n_classes, len(features)))
        voters = zip(self.members, self.votes, strict=True)
        for done, size in zip([0, *sizes], sizes, strict=False):
            for member, vote in islice(voters, size - done):
                tally += vote * (member.predict(features) == classes)
            yield tally.copy()

    def vote_shares(self, features: Floats) -> Floats:
        """(classes, rows): the part of the whole vote that each class wins. The largest is the answer."""
        tally = next(self.tallies(features, [len(self.members)]))
        return tally / tally.sum(axis=0)

    def margins(self, features: Floats) -> Floats:
        """Of two classes, the sum of `z·h` as a part of the whole vote: from -1 to +1."""
        minus, plus = self.vote_shares(features)
        return plus - minus

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        return next(self.staged(features, [len(self.members)]))

    def staged(self, features: Floats, sizes: Sequence[int], jobs: int | None = None) -> Iterator[Answers]:
        if not self.n_classes:
            yield from staged_medians(self, features, sizes)
            return
        for tally in self.tallies(features, sizes):
            shares = tally / tally.sum(axis=0)
            # scikit-learn's formula for probabilities. It ranks rows by their margin, but is not calibrated.
            yield Answers(shares.argmax(axis=0), softmax(shares * self.n_classes / (self.n_classes - 1) ** 2))


def fit_adaboost(
    examples: Examples,
    settings: AdaBoostSettings = AdaBoostSettings(),
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> AdaBoost:
    examples = examples.learnable()
    loop = boost if examples.n_classes else boost_regression
    rounds = loop(examples, weak_learner(examples, settings, seed, jobs), settings)
    return AdaBoost.of(progress(rounds, "Boosting", settings.n_estimators), examples, settings.n_estimators)


LEARNER = Learner(AdaBoostSettings, fit_adaboost, AdaBoost, regresses=True)
