"""Why a model answers as it does: how much each of the user's columns counts, overall and in each row."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from stockboost.arrays import Floats, Ints
from stockboost.errors import StockboostError
from stockboost.learners.base import as_shares, finite, softmax
from stockboost.learners.calibration import Calibration
from stockboost.learners.contributions import Explainer
from stockboost.learners.formulas import Scale, scale_of
from stockboost.learners.model import Model
from stockboost.learners.voting.votes import simplified
from stockboost.messages import quoted, some
from stockboost.tables.frames import Label, positions_in
from stockboost.tables.preprocessing import Preprocessing

#: Rows are explained in blocks of about this many cells, which bounds the memory of one-hot columns.
_BLOCK_CELLS = 2_000_000
#: A score closer than this to the base is scaled by the calibration's slope there, to avoid 0 / 0.
_NEAR_BASE = 1e-7


class Explanation:
    """It explains the class `label`: by default the positive one of two, or each row's predicted one."""

    def __init__(self, model: Model, label: Label | None = None, jobs: int | None = None) -> None:
        self._model, self._jobs, steps = model, jobs, model.preprocessing
        n_classes = len(model.classes)
        formula = simplified(model.predictor.formula(), n_classes)
        mean_row = np.zeros(len(steps.sources)) if steps.fills is None else steps.finish(steps.fills)
        self._explainer = Explainer(formula, model.projection, mean_row, n_classes, jobs)
        self._scale = scale_of(formula, n_classes)
        self._calibration = model.calibration if n_classes == 2 else None
        #: None for each row's predicted class, and 0 for a quantity.
        self._class = _class_number(model, label) if label is not None else {0: 0, 2: 1}.get(n_classes)

    def unit(self) -> str:
        """What the score is, and how it leads to the answer, as a sentence."""
        model = self._model
        if not model.classes:
            return "The score is the prediction."
        name = "the predicted class" if self._class is None else f"class {model.classes[self._class]}"
        if self._calibration or (len(model.classes) == 2 and self._scale == "log-odds"):
            return f"The score is the log-odds of {name}: its probability is 1 / (1 + exp(-score))."
        before = " before calibration" if model.calibration else ""
        if self._scale == "probability":
            return f"The score is the probability of {name}{before}."
        return (
            f"The score is that of {name}: its probability{before} is its share of every class's exp(score)."
        )

    def table(self, frame: pd.DataFrame, taken: Collection[str] = ()) -> pd.DataFrame:
        """`score`, and what adds up to it: `contribution_base`, and one contribution for each column."""
        answers = self._model.answer(frame, self._jobs)
        classes = answers.predicted if self._class is None else np.full(len(frame), self._class)
        with np.errstate(all="ignore"):
            parts = self._base_and_contributions(frame, classes)
            if self._calibration and answers.probabilities is not None:
                self._calibrate(parts, self._calibration, answers.probabilities)
        names = _headings(self._model.preprocessing.columns, taken)
        # Adding zero turns -0.0 into 0.0.
        return pd.DataFrame(finite(np.column_stack([parts.sum(axis=1), parts])) + 0.0, frame.index, names)

    def _base_and_contributions(self, frame: pd.DataFrame, classes: Ints) -> Floats:
        """(rows, 1 + columns)"""
        steps = self._model.preprocessing
        parts, block = np.empty((len(frame), 1 + len(steps.columns))), _BLOCK_CELLS // len(steps.sources) + 1
        # The only output is then the second class's log-odds, and the first's are their negative.
        one_output = len(self._model.classes) == 2 and self._scale == "log-odds"
        for number in np.unique(classes):
            of_class = np.flatnonzero(classes == number)
            for rows in np.split(of_class, range(block, len(of_class), block)):
                features = steps.apply(frame.iloc[rows])
                base, by_feature = self._explainer.explain(features, 0 if one_output else number)
                parts[rows, 0], parts[rows, 1:] = base, _by_column(steps, by_feature)
        return -parts if one_output and self._class == 0 else parts

    def _calibrate(self, parts: Floats, calibration: Calibration, probabilities: Floats) -> None:
        """Scale each row's contributions alike, to reach the log-odds of its calibrated probability."""
        base, distance = parts[0, 0], parts[:, 1:].sum(axis=1)
        order = [0, 1] if self._class else [1, 0]
        nearby = _as_probabilities(base + np.array([0, _NEAR_BASE]), self._scale)[:, order]
        new_base, beside = _log_odds(calibration.apply(nearby)[:, order])
        scaling = (_log_odds(probabilities[:, order]) - new_base) / distance
        scaling[np.abs(distance) < _NEAR_BASE] = (beside - new_base) / _NEAR_BASE
        parts[:, 0] = new_base
        parts[:, 1:] *= scaling[:, np.newaxis]


def column_importances(model: Model) -> dict[str, float]:
    """Largest first. They are those of the record, or else the learner's own; empty if it has none."""
    columns = model.preprocessing.columns
    if recorded := model.training.importances:
        values = [recorded.get(column, 0.0) for column in columns]
    elif (shares := training_importances(model)) is not None:
        values = shares.tolist()
    else:
        return {}
    return dict(sorted(zip(columns, values, strict=True), key=lambda pair: -pair[1]))


def training_importances(model: Model) -> Floats | None:
    """(columns,): the learner's own gains. A component's go to the features by their squared loadings."""
    with np.errstate(all="ignore"):
        shares = model.predictor.importances(len(model.names.features))
        if shares is None and (own := model.predictor.projection()):
            shares = _spread(own.explained[: len(own.components)], own.components)
        if shares is not None and model.projection:
            shares = _spread(shares, model.projection.components)
    return None if shares is None else _by_column(model.preprocessing, shares)


def _spread(shares: Floats, components: Floats) -> Floats:
    return as_shares(shares @ np.array([as_shares(loadings**2) for loadings in components]))


def _by_column(steps: Preprocessing, by_feature: Floats) -> Floats:
    """Sum the last axis over the features that came from each of the user's columns."""
    numbers = {column: at for at, column in enumerate(steps.columns)}
    sums = np.zeros((len(numbers), *by_feature.shape[:-1]))
    for (column, _), amounts in zip(steps.sources, by_feature.T, strict=True):
        sums[numbers[column]] += amounts
    return sums.T


def _class_number(model: Model, label: Label) -> int:
    if not model.classes:
        raise StockboostError("This model predicts a quantity, so it has no class to explain.")
    [number] = positions_in(model.classes, [label])
    if number < 0:
        raise StockboostError(
            f"There is no class {quoted(label)}. The classes are: {some(model.classes, 30)}."
        )
    return number


def _as_probabilities(scores: Floats, scale: Scale) -> Floats:
    """(rows, 2), of which the second class is the one scored."""
    if scale == "probability":
        return np.column_stack([1 - scores, scores])
    return softmax(np.vstack([np.zeros_like(scores), scores]))


def _log_odds(probabilities: Floats) -> Floats:
    against, in_favour = np.log(np.maximum(probabilities, np.finfo(float).tiny)).T
    return in_favour - against


def _headings(columns: Sequence[str], taken: Collection[str]) -> list[str]:
    """A heading that is taken, as by a column called `base`, gains trailing underscores."""
    wanted = ["score", "contribution_base", *(f"contribution_{column}" for column in columns)]
    used, plain, headings = set(taken), set(wanted), []
    for first_choice in wanted:
        heading = first_choice
        while heading in used or (heading != first_choice and heading in plain):
            heading += "_"
        used.add(heading)
        headings.append(heading)
    return headings
