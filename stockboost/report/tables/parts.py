"""The parts of a learner's description as sections of a report: rules, curves, coefficients, components."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from stockboost.errors import StockboostError
from stockboost.learners.description import (
    Coefficients,
    Components,
    Note,
    OutOfBagScore,
    Part,
    Rounds,
    Scorecard,
    StumpRule,
    TreeRules,
    TreeScores,
    threshold_of,
)
from stockboost.learners.formulas import TermSum, WeightedVote
from stockboost.learners.model import Model
from stockboost.learners.projection import Projection
from stockboost.learners.tree import Tree
from stockboost.learners.voting.votes import simplified
from stockboost.messages import counted
from stockboost.report.document import Chart, Listing, Section, Table, number_text
from stockboost.report.tables.charts import scree_chart
from stockboost.report.tables.coefficients import coefficient_table, sigmoid_charts
from stockboost.report.tables.curves import curve_charts
from stockboost.report.tables.importances import importances
from stockboost.report.tables.rules import Wording, depth_within
from stockboost.report.tables.scorecard import full_scorecard, short_scorecard
from stockboost.tables.dataset import Dataset
from stockboost.tables.roles import label_horizon

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LOADINGS = 6
_STUMP_COLUMNS = ["if", "then", "else", "if missing"]


@dataclass(frozen=True)
class Detail:
    #: The most lines of a table or a tree, in a report for people.
    lines: int = 200
    #: The same, of the table of importances.
    importances: int = 200
    depth: int | None = None
    #: Which tree of an ensemble to print, from 1.
    tree: int | None = None
    #: Cut nothing short.
    full: bool = False
    #: The training rows, if they are at hand.
    dataset: Dataset | None = None


class DataOnly(NamedTuple):
    """What goes into JSON and CSV, but not into the report for people."""

    content: Any


#: A section with its key in JSON, which is empty if JSON leaves it out.
Keyed = tuple[str, Section | DataOnly]


def model_parts(model: Model, detail: Detail) -> Iterator[Keyed]:
    """The sections that explain a model, the chief one first."""
    if model.learner:
        if detail.tree and not isinstance(model.learner, Tree):
            yield from _member_rules(model, detail.tree, detail)
        for part in model.learner.describe():
            yield from _sections(model, part, detail)
        if decision := " ".join(_decision(model)):
            yield "", decision
        yield from importances(model)
    if model.projection:
        prefix = "reducer_" if model.learner else ""
        yield from ((key and prefix + key, section) for key, section in _components(model, model.projection))


def shortened(section: Section, lines: int) -> Section:
    if not isinstance(section, Table) or len(section.rows) <= lines:
        return section
    note = f"The first {lines} of {len(section.rows):,} lines; --format json has all. {section.note}"
    return replace(section, rows=section.rows[:lines], note=note.strip())


def _sections(model: Model, part: Part, detail: Detail) -> Iterator[Keyed]:
    match part:
        case Note(text):
            yield "", text
        case StumpRule(stump):
            yield "stumps", Table("Rule", _STUMP_COLUMNS, [Wording(model, detail.full).stump(stump)])
        case TreeRules(tree):
            yield from _rules(model, tree, "Rules", detail)
        case Rounds():
            yield from _rounds(model, part, detail)
        case Scorecard(formula):
            yield from _scorecard(model, formula, detail)
        case TreeScores(scores):
            yield from _tree_scores(model, scores, detail)
        case Coefficients():
            yield "coefficients", coefficient_table(model, part)
            if len(model.classes) == 2:
                yield from (("", chart) for chart in sigmoid_charts(model, detail.dataset))
        case Components(projection):
            yield from _components(model, projection)
        case OutOfBagScore(score):
            yield "", _out_of_bag(model, score)


def _decision(model: Model) -> Iterator[str]:
    if model.calibration:
        yield "Its probabilities are calibrated."
    if len(model.classes) == 2:
        threshold = number_text(threshold_of(model))
        yield f"It answers {model.classes[1]} when its probability exceeds {threshold}."
    elif model.class_weights:
        yield "It weighs rare classes more, and answers the class with the highest weighted probability."


def _member_rules(model: Model, number: int, detail: Detail) -> Iterator[Keyed]:
    trees = model.predictor.member_trees()
    if number > len(trees):
        raise StockboostError(f"There is no tree {number}: this model has {counted(len(trees), 'tree')}.")
    tree, title = trees[number - 1], f"Tree {number}"
    if model.classes and not tree.n_classes:
        outputs = getattr(model.predictor.formula(), "tree_outputs", None)
        label = model.classes[outputs[number - 1] if outputs and len(model.classes) > 2 else -1]
        title += f", which adds to the log-odds of {label}"
    yield from _rules(model, tree, title, detail)


def _rules(model: Model, tree: Tree, title: str, detail: Detail) -> Iterator[Keyed]:
    depth = detail.depth or (len(tree.feature) if detail.full else depth_within(tree, detail.lines))
    lines = list(Wording(model, detail.full).tree(tree, depth))
    yield "rules", Listing(title, lines)
    if len(lines) > 1:
        note = "* marks the branch for missing values."
        if len(lines) < len(tree.feature) - 1:
            note += " ... marks one that goes deeper; `stockboost show --depth N` prints more."
        yield "", note


def _rounds(model: Model, boosted: Rounds, detail: Detail) -> Iterator[Keyed]:
    """Stumps are shown merged into one curve for each column."""
    formula = simplified(WeightedVote(boosted.members, boosted.votes), len(model.classes))
    rounds = list(zip(range(1, len(boosted.votes) + 1), boosted.votes, boosted.errors, strict=True))
    formats = {"vote": ".3f", "error": ".3f"}
    if not isinstance(formula, TermSum):
        yield "rounds", Table("Rounds", ["round", "vote", "error"], rounds, formats)
        return
    rules = map(Wording(model, full=True).stump, boosted.members)
    rows = [(number, *rule, vote, error) for (number, vote, error), rule in zip(rounds, rules, strict=True)]
    stumps = Table("Stumps", ["round", *_STUMP_COLUMNS, "vote", "error"], rows, formats)
    yield "stumps", stumps if detail.full else DataOnly(stumps)
    yield from _scorecard(model, formula, detail)


def _scorecard(model: Model, formula: TermSum, detail: Detail) -> Iterator[Keyed]:
    every_step = full_scorecard(model, formula)
    yield "scorecard", every_step if detail.full else DataOnly(every_step)
    yield from (("", chart) for chart in curve_charts(model, formula))
    if not detail.full:
        yield "", short_scorecard(model, formula, detail.lines)


def _tree_scores(model: Model, scores: Sequence[float], detail: Detail) -> Iterator[Keyed]:
    measure, spec = ("accuracy", ".1%") if model.classes else ("R²", ".3f")
    yield "tree_scores", DataOnly(scores)
    if not (known := [score for score in scores if np.isfinite(score)]):
        return
    low, middle, high = (format(value, spec) for value in np.quantile(known, [0, 0.5, 1]))
    yield (
        "",
        (
            f"Alone, on rows that it did not see, a tree's {measure} has a median of {middle}, "
            f"and runs from {low} to {high}."
        ),
    )
    if detail.tree and np.isfinite(scores[detail.tree - 1]):
        yield "", f"That of tree {detail.tree} is {scores[detail.tree - 1]:{spec}}."

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.plot(range(1, len(scores) + 1), scores, "o", markersize=3)
        axes.set(xlabel="tree", ylabel=f"{measure} on rows left out")
        axes.grid(axis="y")

    yield "", Chart(f"Each tree's own {measure}", draw, height=2.4)


def _out_of_bag(model: Model, score: float) -> str:
    sentence = (
        f"The out-of-bag accuracy is {score:.1%}." if model.classes else f"The out-of-bag R² is {score:.3f}."
    )
    if model.training.date_column or label_horizon(model.target):
        return f"{sentence} It ignores time order, so it flatters."
    if model.projection and model.projection.kind == "lda":
        return f"{sentence} The projection saw every label, so it flatters."
    return sentence


def _components(model: Model, projection: Projection) -> Iterator[Keyed]:
    first_stage = projection is model.projection or not model.projection
    features = model.feature_names if first_stage else model.names.features
    names = projection.component_names
    with np.errstate(all="ignore"):
        shares = projection.explained
    labels = (f"{names[0][:2]}{number + 1}" for number in range(len(shares)))
    kept = ("yes" if number < len(names) else "no" for number in range(len(shares)))
    rows = list(zip(labels, projection.variances, shares, shares.cumsum(), kept, strict=True))
    title = "Variance explained" if projection.kind == "pca" else "Separation of the classes explained"
    columns = ["component", "variance", "share", "cumulative", "kept"]
    yield "components", Table(title, columns, rows, {"share": ".1%", "cumulative": ".1%"})
    yield "", scree_chart(projection)
    shown = names[:_MOST_LOADINGS]
    weights = [
        (name, *row) for name, row in zip(features, projection.components[: len(shown)].T, strict=True)
    ]
    note = f"The first {len(shown)} of {len(names)} components." if len(shown) < len(names) else ""
    if first_stage and model.preprocessing.scales is not None:
        note = f"Of the standardised features. {note}".strip()
    yield "loadings", Table("Loadings", ["feature", *shown], weights, dict.fromkeys(shown, ".3f"), note)
