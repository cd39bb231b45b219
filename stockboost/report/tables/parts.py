"""What there is to say about each kind of learner: rules, votes, coefficients, importances, components."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stockboost.errors import StockboostError
from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.columns import label_horizon
from stockboost.learners.forest import Forest
from stockboost.learners.lda import Lda
from stockboost.learners.logistic import Logistic
from stockboost.learners.pca import Pca
from stockboost.learners.pipeline import Model, Projection, component_names
from stockboost.learners.stump import Stump
from stockboost.learners.tree import Tree
from stockboost.report.charts import bar_chart
from stockboost.report.document import Listing, Section, Table, counted
from stockboost.report.tables.charts import scree_chart
from stockboost.report.tables.rules import Wording, depth_within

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
    learner = model.learner
    if detail.tree and not isinstance(learner, Tree):
        yield from _rules(model, _nth_tree(model, detail.tree), f"Tree {detail.tree}", detail)
    match learner:
        case Stump():
            yield (
                "stumps",
                Table("Rule", ["if", "then", "else", "if missing"], [Wording(model).stump(learner)]),
            )
        case Tree():
            yield from _rules(model, learner, "Rules", detail)
        case AdaBoost():
            yield from _votes(model, learner)
        case Forest():
            yield from _voting(model, learner)
        case Logistic():
            yield "coefficients", _coefficients(model, learner)
        case _:
            yield from _components(model, learner)
    if isinstance(learner, Tree | Forest | AdaBoost):
        yield from importances(model)
    if isinstance(learner, Logistic | Lda):
        yield from _threshold(model, learner.threshold)
    if model.reducer:
        yield from ((f"reducer_{key}", part) for key, part in _components(model, model.reducer))


def shortened(section: Section, lines: int) -> Section:
    if not isinstance(section, Table) or len(section.rows) <= lines:
        return section
    note = f"The first {lines} of {len(section.rows):,} lines; --format json has all. {section.note}"
    return replace(section, rows=section.rows[:lines], note=note.strip())


def importances(model: Model) -> Iterator[tuple[str, Section]]:
    if isinstance(model.learner, Projection):
        return
    with np.errstate(all="ignore"):
        shares = model.learner.importances(len(model.input_names))
    rows = [(model.input_names[at], float(shares[at])) for at in np.argsort(-shares, kind="stable")]
    yield "importances", Table("Feature importance", ["feature", "importance"], rows, {"importance": ".1%"})
    names, values = zip(*rows[:_MOST_BARS], strict=True)
    yield "", bar_chart("The features that count most", names, values, "share of importance")


def _nth_tree(model: Model, number: int) -> Tree:
    learner = model.learner
    members = learner.trees if isinstance(learner, Forest) else getattr(learner, "members", ())
    trees = [member for member in members if isinstance(member, Tree)]
    if number > len(trees):
        raise StockboostError(f"There is no tree {number}: this model has {counted(len(trees), 'tree')}.")
    return trees[number - 1]


def _rules(model: Model, tree: Tree, title: str, detail: Detail) -> Iterator[tuple[str, Section]]:
    lines = list(Wording(model).tree(tree, detail.depth or depth_within(tree, detail.lines)))
    yield "rules", Listing(title, lines)
    cut = " ... marks one that goes deeper; `stockboost show --depth N` prints more."
    if len(lines) > 1:
        yield "", "* marks the branch for missing values." + cut * (len(lines) < len(tree.feature) - 1)


def _votes(model: Model, boosted: AdaBoost) -> Iterator[tuple[str, Section]]:
    wording, stumps = Wording(model), isinstance(boosted.members[0], Stump)
    rounds = enumerate(zip(boosted.members, boosted.votes, boosted.errors, strict=True), 1)
    rows = [
        (number, *(wording.stump(member) if isinstance(member, Stump) else ()), vote, error)
        for number, (member, vote, error) in rounds
    ]
    columns = ["round", *(["if", "then", "else", "if missing"] if stumps else []), "vote", "error"]
    formats = {"vote": ".3f", "error": ".3f"}
    yield "stumps" if stumps else "rounds", Table("Stumps" if stumps else "Rounds", columns, rows, formats)
    if boosted.stopped:
        yield "", f"Boosting stopped after {counted(len(rows), 'round')}: {boosted.stopped}."


def _voting(model: Model, forest: Forest) -> Iterator[tuple[str, Section]]:
    nodes = sum(len(tree.feature) for tree in forest.trees)
    voting = "Their votes are counted." if forest.voting == "hard" else "Their answers are averaged."
    summary = f"The trees have {counted(nodes, 'node')}. {voting}"
    if forest.oob_score is not None:
        score = f"accuracy is {forest.oob_score:.1%}" if model.classes else f"R² is {forest.oob_score:.3f}"
        summary += f" The out-of-bag {score}."
        if "date_column" in model.training or label_horizon(model.target):
            summary += " It ignores time order, so it flatters."
        elif isinstance(model.reducer, Lda):
            summary += " The projection saw every label, so it flatters."
    yield "", summary
    yield from _threshold(model, forest.threshold)


def _threshold(model: Model, threshold: float) -> Iterator[tuple[str, Section]]:
    if len(model.classes) == 2:
        yield "", f"It answers {model.classes[1]} when the probability of that exceeds {threshold:g}."


def _coefficients(model: Model, logistic: Logistic) -> Table:
    """In the user's units, whatever scaling the solver saw."""
    steps, width = model.preprocessing, len(model.input_names)
    scaled = not model.reducer and steps.scales is not None and steps.centres is not None
    centres, scales = (steps.centres, steps.scales) if scaled else (np.zeros(width), np.ones(width))
    rows = []
    with np.errstate(all="ignore"):
        for label, standard, intercept in zip(
            model.classes[-len(logistic.intercepts) :],
            logistic.coefficients,
            logistic.intercepts,
            strict=True,
        ):
            slopes = standard / scales
            rows.append((str(label), "(intercept)", intercept - slopes @ centres, None, None))
            for at in np.argsort(-np.abs(standard), kind="stable"):
                per_deviation = standard[at] if scaled else None
                rows.append(
                    (str(label), model.input_names[at], slopes[at], np.exp(slopes[at]), per_deviation)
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
    first_stage = projection is (model.reducer or model.learner)
    features = model.feature_names if first_stage else model.input_names
    names = component_names(projection)
    with np.errstate(all="ignore"):
        shares = projection.explained
    labels = (f"{names[0][:2]}{number + 1}" for number in range(len(shares)))
    kept = ("yes" if number < len(names) else "no" for number in range(len(shares)))
    rows = list(zip(labels, projection.variances, shares, shares.cumsum(), kept, strict=True))
    title = "Variance explained" if isinstance(projection, Pca) else "Separation of the classes explained"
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
