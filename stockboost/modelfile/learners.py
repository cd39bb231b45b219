"""Each kind of fitted learner as JSON values, and back."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, cast

import numpy as np

from stockboost.learners.adaboost import AdaBoost
from stockboost.learners.cells import Label
from stockboost.learners.forest import Forest
from stockboost.learners.lda import Lda
from stockboost.learners.logistic import Logistic
from stockboost.learners.pca import Pca
from stockboost.learners.pipeline import Fitted, kind_of
from stockboost.learners.stump import Stump
from stockboost.learners.tree import Tree
from stockboost.learners.weak import Member
from stockboost.modelfile.fields import LARGEST, Field

_AXES, _SCORER = ["mean", "components", "variances"], ["coefficients", "intercepts", "threshold"]
_LINEAR_KEYS = {"pca": _AXES, "logistic": _SCORER, "lda": _AXES + _SCORER}


class Names:
    """The features that a learner reads and the classes that it answers, by number and by name."""

    def __init__(self, features: Sequence[str], classes: Sequence[Label]) -> None:
        self.features, self.classes = features, classes
        self.feature_numbers = {name: at for at, name in enumerate(features)}
        self.class_numbers = {label: at for at, label in enumerate(classes)}


def write_learner(fitted: Fitted, names: Names) -> dict[str, Any]:
    return {"kind": kind_of(fitted), **_write(fitted, names)}


def read_learner(field: Field, names: Names, kinds: Collection[str] | None = None) -> Fitted:
    return _reader(field["kind"], names, kinds or _READERS)(field, names)


def _write(fitted: Fitted, names: Names) -> dict[str, Any]:
    match fitted:
        case Stump():
            return {
                "feature": names.features[fitted.feature],
                "above": _finite(fitted.threshold),
                "then": names.classes[fitted.above],
                "else": names.classes[fitted.below],
                "missing": names.classes[fitted.missing],
            }
        case Tree():
            return {
                "criterion": fitted.criterion,
                "feature": fitted.feature,
                "threshold": _finite(fitted.threshold),
                "left": fitted.left,
                "missing_left": fitted.missing_left.astype(np.int8),
                "node_weight": fitted.weight,
                "value": fitted.value,
            }
        case Forest():
            voting = {"voting": fitted.voting, "threshold": fitted.threshold, "oob_score": fitted.oob_score}
            return voting | {"trees": [_write(tree, names) for tree in fitted.trees]}
        case AdaBoost():
            rounds = zip(fitted.members, fitted.votes, fitted.errors, strict=True)
            members = [
                _write(member, names) | {"weight": vote, "error": error} for member, vote, error in rounds
            ]
            return {"base": kind_of(fitted.members[0]), "stopped": fitted.stopped, "members": members}
        case _:
            return {key: getattr(fitted, key) for key in _LINEAR_KEYS[kind_of(fitted)]}


def _finite(threshold: Any) -> Any:
    """JSON has no infinity. The largest float parts the same finite values."""
    return np.clip(threshold, -LARGEST, LARGEST)


def _reader(kind: Field, names: Names, kinds: Collection[str]) -> Callable[[Field, Names], Fitted]:
    if kind.choice(kinds) in ("stump", "logistic", "lda") and not names.classes:
        kind.refuse("be able to predict a quantity, as the model names no classes")
    if kind.value != "pca" and len(names.classes) == 1:
        kind.refuse("be pca, as the model names only one class")
    return _READERS[kind.value]


def _read_stump(field: Field, names: Names) -> Stump:
    above, below, missing = (field[key].look_up(names.class_numbers) for key in ("then", "else", "missing"))
    feature = field["feature"].look_up(names.feature_numbers)
    return Stump(feature, field["above"].number(), above, below, missing, len(names.classes))


def _read_tree(field: Field, names: Names) -> Tree:
    """The kernels that walk a tree check no bounds, so every index is proved sound here."""
    nodes, n_classes = field["feature"].count(), len(names.classes)
    feature = field["feature"].ints(nodes, -1, len(names.features) - 1)
    left = field["left"].ints(nodes, 0, max(nodes - 2, 0))
    splits = np.flatnonzero(feature >= 0)
    children = left[splits]
    # Children follow their parent, so no path loops; and each pair has one parent, so no paths merge.
    if nodes != 2 * len(splits) + 1 or (children <= splits).any() or not _is_each_pair_once(children, nodes):
        field["left"].refuse("give every node but the first one parent, which comes before it")
    shares = (0.0, 1 + 1e-9) if n_classes else (-LARGEST, LARGEST)
    return Tree(
        feature,
        field["threshold"].floats((nodes,)),
        left,
        field["missing_left"].ints(nodes, 0, 1).astype(bool),
        field["node_weight"].floats((nodes,), least=0),
        field["value"].floats((nodes, n_classes or 1), *shares),
        n_classes,
        field["criterion"].choice(["gini", "entropy"] if n_classes else ["squared_error"]),
    )


def _is_each_pair_once(left_children: np.ndarray, nodes: int) -> bool:
    reached = np.zeros(nodes, bool)
    reached[left_children] = True
    return bool(reached[1::2].all())


def _read_forest(field: Field, names: Names) -> Forest:
    oob_score = field.optional("oob_score")
    return Forest(
        tuple(_read_tree(tree, names) for tree in field["trees"].items()),
        field["voting"].choice(["soft", "hard"] if names.classes else ["soft"]),
        field["threshold"].number(0, 1),
        oob_score.number() if oob_score else None,
    )


def _read_adaboost(field: Field, names: Names) -> AdaBoost:
    read_member = _reader(field["base"], names, ["stump", "tree", "logistic"])
    members, stopped = field["members"].items(), field.optional("stopped")
    return AdaBoost(
        tuple(cast(Member, read_member(member, names)) for member in members),
        tuple(member["weight"].number(1e-100, 1e100) for member in members),
        tuple(member["error"].number(0, 1) for member in members),
        len(names.classes),
        stopped.text() if stopped else None,
    )


def _read_logistic(field: Field, names: Names) -> Logistic:
    return Logistic(*_read_scorer(field, names, 1 if len(names.classes) == 2 else len(names.classes)))


def _read_lda(field: Field, names: Names) -> Lda:
    return Lda(*_read_axes(field, names), *_read_scorer(field, names, len(names.classes)))


def _read_pca(field: Field, names: Names) -> Pca:
    return Pca(*_read_axes(field, names))


def _read_scorer(field: Field, names: Names, outputs: int) -> tuple[np.ndarray, np.ndarray, float]:
    coefficients = field["coefficients"].floats((outputs, len(names.features)))
    return coefficients, field["intercepts"].floats((outputs,)), field["threshold"].number(0, 1)


def _read_axes(field: Field, names: Names) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    width = len(names.features)
    components = field["components"].floats((field["components"].count() // width, width))
    variances = field["variances"].floats((max(field["variances"].count(), len(components)),), least=0)
    return field["mean"].floats((width,)), components, variances


_READERS: dict[str, Callable[[Field, Names], Fitted]] = {
    "stump": _read_stump,
    "tree": _read_tree,
    "forest": _read_forest,
    "adaboost": _read_adaboost,
    "logistic": _read_logistic,
    "lda": _read_lda,
    "pca": _read_pca,
}
