"""Each form of formula as operators: from the learner's features to (rows, outputs) scores."""

from typing import cast

import numpy as np

from stockboost.learners.formulas import Formula, LinearSum, TermSum, TreeSum, WeightedVote
from stockboost.learners.voting.votes import by_class, member_ballots
from stockboost.modelfile.onnx.graph import INT32, Graph, Tensor
from stockboost.modelfile.onnx.terms import sum_of_terms
from stockboost.modelfile.onnx.trees import TreeInputs, TreeTables


def scores_of(graph: Graph, formula: Formula, features: Tensor, n_classes: int) -> Tensor:
    match formula:
        case LinearSum(slopes, intercepts):
            return graph.affine(features, slopes, intercepts)
        case TermSum():
            return _of_terms(graph, formula, features)
        case TreeSum():
            scores = graph.each_row(formula.intercepts, features)
            if not formula.trees:
                return scores
            return graph.op("Add", scores, _of_trees(graph, formula, features))
        case WeightedVote() if n_classes:
            return _of_linear_votes(graph, formula, features, n_classes)
        case _:
            return _weighted_median(graph, formula, features)


def _of_terms(graph: Graph, formula: TermSum, features: Tensor) -> Tensor:
    scores = graph.each_row(formula.intercepts, features)
    for n_axes in (1, 2):
        if terms := [term for term in formula.terms if len(term.axes) == n_axes]:
            scores = graph.op("Add", scores, sum_of_terms(graph, features, terms))
    return scores


def _of_trees(graph: Graph, formula: TreeSum, features: Tensor) -> Tensor:
    inputs = TreeInputs(graph, features, formula.trees[0].categories)
    if formula.tree_outputs is None:
        return TreeTables(inputs, formula.trees, formula.node_values).total()
    columns = []
    for output in range(len(formula.intercepts)):
        trees, node_values = formula.trees_of(output)
        columns.append(
            TreeTables(inputs, trees, [values[:, np.newaxis] for values in node_values]).total()
            if trees
            else graph.each_row(np.zeros(1), features)
        )
    return graph.op("Concat", *columns, axis=1)


def _of_linear_votes(graph: Graph, vote: WeightedVote, features: Tensor, n_classes: int) -> Tensor:
    all_ballots = member_ballots(vote, n_classes)
    scores = graph.each_row(np.zeros(all_ballots.shape[2]), features)
    for member, ballots in zip(vote.members, all_ballots, strict=True):
        slopes, intercepts, _ = by_class(cast(LinearSum, member.formula()))
        chosen = graph.op("ArgMax", graph.affine(features, slopes, intercepts), axis=1, keepdims=0)
        scores = graph.op("Add", scores, graph.op("Gather", ballots, chosen))
    return scores


def _weighted_median(graph: Graph, vote: WeightedVote, features: Tensor) -> Tensor:
    """The least answer that has half of the vote at or below it."""
    members = [cast(TreeSum, member.formula()) for member in vote.members]
    trees, node_values = [m.trees[0] for m in members], [m.node_values[0] for m in members]
    tables = TreeTables(TreeInputs(graph, features, trees[0].categories), trees, node_values)
    answers = graph.op("Squeeze", tables.each(), [2])
    ascending, order = graph.op_with_outputs(2, "TopK", answers, [len(members)], largest=0)
    vote_so_far = graph.op("CumSum", graph.op("Gather", np.array(vote.votes), order), 1)
    half = graph.op("Div", graph.columns(vote_so_far, [len(members) - 1]), 2.0)
    middle = graph.op("ArgMin", graph.op("Cast", graph.op("Less", vote_so_far, half), to=INT32), axis=1)
    return graph.op("GatherElements", ascending, middle, axis=1)
