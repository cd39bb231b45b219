"""The parts of a learner's description as sections of a report: rules, votes, coefficients, components."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stockboost.errors import StockboostError
from stockboost.learners.description import (
    Coefficients,
    Components,
    Note,
    OutOfBagScore,
    Part,
    Rounds,
    StumpRule,
    Threshold,
    TreeRules,
)
from stockboost.learners.model import Model
from stockboost.learners.projection import Projection
from stockboost.learners.stump import Stump
from stockboost.learners.tree import Tree
from stockboost.messages import counted
from stockboost.report.charts import bar_chart
from stockboost.report.document import Listing, Section, Table
from stockboost.report.tables.charts import scree_chart
from stockboost.report.tables.rules import Wording, depth_within
from stockboost.tables.roles import label_horizon

_MOST_BARS = 25
_MOST_LOADINGS = 6


@dataclass(frozen=True)
class Detail:
    #: The most lines of a table or a tree, in a report for people.
    lines: int = 200
    depth: int | None = None
    #: Which tree of an ensemble to print, from 1.
    tree: int | None = None


def model_parts(model: Model, detail: Detail) -> Iterator[tuple[str, Section]]:
    """The sections that explain a model, the chief one first, each with its key in JSON."""
    if model.learner:
        if detail.tree and not isinstance(model.learner, Tree):
            yield from _rules(model, _nth_tree(model, detail.tree), f"Tree {detail.tree}", detail)
        for part in model.learner.describe():
            yield from _sections(model, part, detail)
        yield from importances(model)
    if model.projection:
        prefix = "reducer_" if model.learner else ""
        yield from ((prefix + key, section) for key, section in _components(model, model.projection))


def _sections(model: Model, part: Part, detail: Detail) -> Iterator[tuple[str, Section]]:
    match part:
        case Note(text):
            yield "", text
        case StumpRule(stump):
            yield "stumps", Table("Rule", ["if", "then", "else", "if missing"], [Wording(model).stump(stump)])
        case TreeRules(tree):
            yield from _rules(model, tree, "Rules", detail)
        case Rounds():
            yield _votes(model, part)
        case Coefficients():
            yield "coefficients", _coefficients(model, part)
        case Components(projection):
            yield from _components(model, projection)
        case OutOfBagScore(score):
            yield "", _out_of_bag(model, score)
        case Threshold(probability) if len(model.classes) == 2:
            yield "", f"It answers {model.classes[1]} when the probability of that exceeds {probability:g}."


def shortened(section: Section, lines: int) -> Section:
    if not isinstance(section, Table) or len(section.rows) <= lines:
        return section
    note = f"The first {lines} of {len(section.rows):,} lines; --format json has all. {section.note}"
    return replace(section, rows=section.rows[:lines], note=note.strip())


def importances(model: Model) -> Iterator[tuple[str, Section]]:
    with np.errstate(all="ignore"):
        shares = model.predictor.importances(len(model.names.features))
    if shares is None:
        return
    rows = [(model.names.features[at], float(shares[at])) for at in np.argsort(-shares, kind="stable")]
    yield "importances", Table("Feature importance", ["feature", "importance"], rows, {"importance": ".1%"})
    names, values = zip(*rows[:_MOST_BARS], strict=True)
    yield "", bar_chart("The features that count most", names, values, "share of importance")


def _nth_tree(model: Model, number: int) -> Tree:
    trees = model.predictor.member_trees()
    if number > len(trees):
        raise StockboostError(f"There is no tree {number}: this model has {counted(len(trees), 'tree')}.")
    return trees[number - 1]


def _rules(model: Model, tree: Tree, title: str, detail: Detail) -> Iterator[tuple[str, Section]]:
    lines = list(Wording(model).tree(tree, detail.depth or depth_within(tree, detail.lines)))
    yield "rules", Listing(title, lines)
    cut = " ... marks one that goes deeper; `stockboost show --depth N` prints more."
    if len(lines) > 1:
        yield "", "* marks the branch for missing values." + cut * (len(lines) < len(tree.feature) - 1)


def _votes(model: Model, boosted: Rounds) -> tuple[str, Section]:
    wording, stumps = Wording(model), isinstance(boosted.members[0], Stump)
    rounds = enumerate(zip(boosted.members, boosted.votes, boosted.errors, strict=True), 1)
    rows = [
        (number, *(wording.stump(member) if isinstance(member, Stump) else ()), vote, error)
        for number, (member, vote, error) in rounds
    ]
    columns = ["round", *(["if", "then", "else", "if missing"] if stumps else []), "vote", "error"]
    formats = {"vote": ".3f", "error": ".3f"}
    return "stumps" if stumps else "rounds", Table("Stumps" if stumps else "Rounds", columns, rows, formats)


def _out_of_bag(model: Model, score: float) -> str:
    sentence = (
        f"The out-of-bag accuracy is {score:.1%}." if model.classes else f"The out-of-bag R² is {score:.3f}."
    )
    if model.training.date_column or label_horizon(model.target):
        return f"{sentence} It ignores time order, so it flatters."
    if model.projection and model.projection.kind == "lda":
        return f"{sentence} The projection saw every label, so it flatters."
    return sentence


def _coefficients(model: Model, linear: Coefficients) -> Table:
    """In the user's units, whatever scaling the solver saw."""
    steps, width = model.preprocessing, len(model.names.features)
    scaled = not model.projection and steps.scales is not None and steps.centres is not None
    centres, scales = (steps.centres, steps.scales) if scaled else (np.zeros(width), np.ones(width))
    rows = []
    with np.errstate(all="ignore"):
        for label, standard, intercept in zip(
            model.classes[-len(linear.intercepts) :],
            linear.slopes,
            linear.intercepts,
            strict=True,
        ):
            slopes = standard / scales
            rows.append((str(label), "(intercept)", intercept - slopes @ centres, None, None))
            for at in np.argsort(-np.abs(standard), kind="stable"):
                per_deviation = standard[at] if scaled else None
                rows.append(
                    (str(label), model.names.features[at], slopes[at], np.exp(slopes[at]), per_deviation)
                )
    note = "One more unit of a feature adds its coefficient to the class's log-odds"
    note += (
        ", and multiplies the odds by its odds ratio."
        if len(model.classes) == 2
        else " against the average class."
    )
    return Table(
        "Coefficients", ["class", "feature", "coefficient", "odds ratio", "per deviation"], rows, note=note
    )


def _components(model: Model, projection: Projection) -> Iterator[tuple[str, Section]]:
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
