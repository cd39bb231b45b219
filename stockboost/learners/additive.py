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
from stockboost.learners.boosting import BoostingSettings, X, Boosting, Stage, random_columns, answers_from, output_count
from stockboost.learners.description import Part, Scorecard, Threshold
from stockboost.learners.formulas import TermSum
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.curves import collect_terms
from stockboost.learners import pairs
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

    def scores(self, features: Floats, jobs: int | None = None) -> Floats:
        """(rows, outputs) values or log-odds."""
        features = checked_features(features, self.n_features)
        scores = np.tile(self.intercepts, (len(features), 1))
        for term in self.terms:
            scores += term.at(features)
        return scores

    def answer(self, features: Floats, jobs: int | None = None) -> Answers:
        return answers_from(self.scores(features, jobs), self.n_classes)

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

    def formula(self) -> TermSum:
        return TermSum(self.terms, self.intercepts, "log-odds" if self.n_classes else "value")

    def to_json(self, names: Names) -> dict[str, Any]:
        terms = [term_json(term, names) for term in self.terms]
        return {"intercepts": self.intercepts, "terms": terms}

    @classmethod
    def from_json(cls, field: Field, names: Names) -> Self:
        outputs = output_count(len(names.classes))
        listed = [] if field["terms"].value == [] else field["terms"].items()
        return cls(
            tuple(read_term(term, names, outputs) for term in listed),
            field["intercepts"].floats((outputs,)),
            len(names.features),
            len(names.classes),
        )


@dataclass(frozen=True)
class AdditiveSettings(BoostingSettings):
    readable = True

    #: The most pairs of columns that get a term. They are kept only if they help on held-out rows.
    interactions: int = 25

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
    from stockboost.engine.booster import Rule
    from stockboost.engine.splits import Limits
    examples = examples.learnable()
    b = Boosting(examples, settings, settings.n_fits or X.get("fits", 6), seed, jobs)
    n, p = examples.features.shape
    leaf = X.get("leaf", 3)
    width = max(round(p * X.get("cols", .2)), min(p, X.get("mincols", 2)))
    width = p if settings.n_estimators < 200 else width
    def rule(d, lr, cuts): return Rule(Limits(d, 2 * leaf, leaf), lr, X.get("l2", 3), X.get("sub", .8), cuts)
    b.run(Stage(rule(1, settings.learning_rate or max(X.get("lr", .1), min(.5, 5 / settings.n_estimators)), X.get("cuts", 8)), random_columns(np.arange(p), width), settings.n_estimators, X.get("pat", 50), X.get("bins", 64)))
    if b.stops_early and settings.interactions:
        rows = np.arange(n)[:: -(-n // pairs.MAX_ROWS)]
        found, strengths = pairs.strongest_pairs(b.features[rows], b.categories.split_by_sets, b.residuals(rows), settings.interactions)
        if len(found):
            b.run(Stage(rule(X.get("pd", 3), X.get("plr", .1), X.get("pcuts", 8)), lambda r, t: r.choice(found, t, p=as_shares(strengths)), settings.n_estimators, X.get("pat", 50), X.get("pbins", 24)))
    terms, constant = collect_terms(b.average(), len(b.intercepts), examples)
    return Additive(tuple(terms), b.intercepts + constant, p, examples.n_classes)


LEARNER = Learner(AdditiveSettings, fit_additive, Additive, regresses=True)
