"""An additive model: boosted stumps collected into one step curve for each column, plus a few pairs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stockboost.arrays import Floats, Ints
from stockboost.checks import check_number
from stockboost.jsonio.fields import Field
from stockboost.learners.base import Examples, as_shares, checked_features
from stockboost.learners.description import Part, Scorecard
from stockboost.learners.formulas import TermSum
from stockboost.learners.gradient.boosting import Boosted, Boosting, Stage, answers_from
from stockboost.learners.gradient.curves import collect_terms
from stockboost.learners.gradient.pairs import strongest_pairs
from stockboost.learners.gradient.scorecard import read_term, term_json
from stockboost.learners.gradient.settings import BoostingSettings, output_count, stump_rate
from stockboost.learners.interface import Answers, Fitted, Learner, Names
from stockboost.learners.terms import Term
from stockboost.messages import counted

_PAIR_RATE = 0.2
#: A stump chooses among this fraction of the columns, but at least this many.
_COLUMN_FRACTION, _MIN_COLUMNS = 0.3, 2
#: The most steps in a curve, and along each side of a pair: few enough to read.
_CURVE_BINS, _PAIR_BINS = 64, 32
_PAIR_DEPTH = 3
#: Pairs are harder to read than curves, so they must lower the held-out loss by this fraction.
_PAIR_GAIN = 0.01
#: A small table gets at most one pair for this many rows.
_ROWS_PER_PAIR = 30
#: More would only slow the search for pairs.
_PAIR_SEARCH_ROWS, _PAIR_SEARCH_COLUMNS = 20_000, 64


@dataclass(frozen=True, eq=False)
class Additive(Fitted):
    """A row's score is the intercept plus its points in each term. A term averages 0 in training."""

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
    examples = examples.learnable()
    boosting, outputs = Boosting(examples, settings, seed, jobs), output_count(examples.n_classes)
    columns = boosting.random_columns(_COLUMN_FRACTION, _MIN_COLUMNS)
    max_bins = settings.max_bins or _CURVE_BINS
    stumps = Stage(1, stump_rate(len(examples.target)), max_bins, columns, settings.n_estimators)
    boosted = boosting.run(stumps)
    if boosting.stops_early and settings.interactions:
        boosted = _add_pairs(boosting, boosted, stumps, settings.interactions)
    terms, constant = collect_terms(boosting.average([(boosted, 1.0)]), outputs, examples)
    return Additive(
        tuple(terms), boosting.intercepts + constant, examples.features.shape[1], examples.n_classes
    )


def _add_pairs(boosting: Boosting, curves: Boosted, stumps: Stage, most: int) -> Boosted:
    """Boost on the strongest pairs, then halve their number while the held-out loss is no worse."""
    pairs, strengths = _candidate_pairs(boosting, curves, most)
    max_bins = min(stumps.max_bins, _PAIR_BINS)

    def boost_strongest(count: int) -> Boosted:
        if not count:
            return curves

        def draw(random: np.random.Generator, trees: int) -> Ints:
            return random.choice(pairs[:count], trees, p=as_shares(strengths[:count]))

        stage = Stage(_PAIR_DEPTH, _PAIR_RATE, max_bins, draw, stumps.max_rounds, _PAIR_GAIN)
        with_pairs = boosting.run(stage, after=curves)
        # Boost the curves again: they can improve once the interactions are out of the residuals.
        # Otherwise useless pairs would get the credit for that improvement.
        return curves if with_pairs is curves else boosting.run(stumps, after=with_pairs)

    count, kept = len(pairs), boost_strongest(len(pairs))
    least_losses = boosting.held_out_losses(kept)
    while kept is not curves:
        count //= 2
        fewer = boost_strongest(count)
        losses = boosting.held_out_losses(fewer)
        if _is_worse(losses, least_losses):
            break
        kept, least_losses = fewer, min(least_losses, losses, key=np.sum)
    return kept


def _is_worse(losses: Floats, others: Floats) -> bool:
    """Is the mean loss higher, on the same rows, by more than the standard error of the difference?"""
    excess = losses - others
    return bool(excess.mean() > excess.std() / math.sqrt(len(excess)))


def _candidate_pairs(boosting: Boosting, curves: Boosted, most: int) -> tuple[Ints, Floats]:
    """The strongest pairs among the columns that stumps split most often, on evenly spaced rows."""
    n_rows, n_columns = boosting.features.shape
    rows, feature = np.arange(0, n_rows, math.ceil(n_rows / _PAIR_SEARCH_ROWS)), curves[0].nodes.feature
    picks = np.bincount(feature[feature >= 0], minlength=n_columns)
    columns = np.sort(np.argsort(-picks, kind="stable")[:_PAIR_SEARCH_COLUMNS])
    features, by_set = boosting.features[np.ix_(rows, columns)], boosting.categories.split_by_sets[columns]
    most = min(most, math.ceil(n_rows / _ROWS_PER_PAIR))
    pairs, strengths = strongest_pairs(features, by_set, boosting.residuals(curves, rows), most)
    return columns[pairs], strengths


LEARNER = Learner(AdditiveSettings, fit_additive, Additive, regresses=True)
