"""An additive model: boosted stumps collected into one step curve for each column, plus a few pairs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats
from stockboost.checks import check_number
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, as_shares, check_threshold, checked_features
from stockboost.learners.boosting import BoostingSettings, answers_from, boost_rounds, output_count
from stockboost.learners.description import Part, Scorecard, Threshold
from stockboost.learners.formulas import TermSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.scorecard import read_term, term_json
from stockboost.learners.terms import Axis, Term
from stockboost.messages import counted


@dataclass(frozen=True, eq=False)
class Additive(Fitted):
    """A row's score is the intercept plus its points in each term. Each term averages 0 on the training rows."""

    kind = "additive"

    #: Those of one column first, then the pairs.
    terms: tuple[Term, ...]
    #: (outputs,)
    intercepts: Floats
    n_features: int
    n_classes: int
    threshold: float = 0.5

    def scores(self, features: Floats, jobs: int | None = None) -> Floats:
        """(rows, outputs) values or log-odds."""
        features = checked_features(features, self.n_features)
        scores = np.tile(self.intercepts, (len(features), 1))
        for term in self.terms:
            scores += term.at(features)
        return scores

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        return answers_from(self.scores(features, jobs), self.n_classes, self.threshold)

    def importances(self, n_features: int) -> Floats:
        """Each feature's share of the terms' variances. A pair's is divided equally."""
        variances = np.zeros(n_features)
        for term in self.terms:
            variance = np.average((term.values**2).sum(axis=-1), weights=term.weights)
            variances[[axis.feature for axis in term.axes]] += variance / len(term.axes)
        return as_shares(variances)

    def summary(self) -> str:
        pairs = sum(len(term.axes) == 2 for term in self.terms)
        curves = f"An additive model of {counted(len(self.terms) - pairs, 'curve')}"
        return f"{curves} and {counted(pairs, 'pair')}" if pairs else curves

    def describe(self) -> Iterator[Part]:
        yield Scorecard(self.formula())
        yield Threshold(self.threshold)

    def formula(self) -> TermSum:
        return TermSum(self.terms, self.intercepts, "log-odds" if self.n_classes else "value")

    def to_json(self, names: Names) -> dict[str, Any]:
        terms = [term_json(term, names) for term in self.terms]
        return {"intercepts": self.intercepts, "threshold": self.threshold, "terms": terms}

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        outputs = output_count(len(names.classes))
        listed = [] if field["terms"].value == [] else field["terms"].items()
        return cls(
            tuple(read_term(term, names, outputs) for term in listed),
            field["intercepts"].floats((outputs,)),
            len(names.features),
            len(names.classes),
            field["threshold"].number(0, 1),
        )


@dataclass(frozen=True)
class AdditiveSettings(BoostingSettings):
    #: The most pairs of columns that get a term. They are kept only if they help on held-out rows.
    interactions: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("interactions", self.interactions, 0, 1000, whole=True)


def fit_additive(
    examples: Examples,
    settings: AdditiveSettings = AdditiveSettings(),
    *,
    seed: int = 0,
    jobs: int | None = None,
) -> Additive:
    examples = examples.learnable()
    check_threshold(settings.threshold, examples.n_classes)
    start, trees = boost_rounds(examples, settings, 1)
    terms, shares = [], []
    for feature in sorted({int(t.feature[0]) for t in trees} - {-1}):
        own = [(at, t) for at, t in enumerate(trees) if t.feature[0] == feature]
        axis = Axis(feature, np.unique([t.threshold[0] for _, t in own]))
        probes = np.append(axis.cuts, [np.inf, np.nan])
        values = np.zeros((len(probes), len(start)))
        for at, t in own:
            values[:, at % len(start)] += np.where(t.goes_left(0, probes), t.value[1, 0], t.value[2, 0])
        terms.append(Term((axis,), values, as_shares(np.bincount(axis.steps(examples.features), minlength=len(probes)))))
    return Additive(
        tuple(terms), start, examples.features.shape[1], examples.n_classes, settings.threshold
    )


LEARNER = Learner(AdditiveSettings, fit_additive, Additive, regresses=True)
