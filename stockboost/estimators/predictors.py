"""The bases of the classifiers and the regressors."""

from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets

from stockboost.arrays import Floats
from stockboost.checks import check_number
from stockboost.errors import StockboostError
from stockboost.estimators.adapter import Adapter
from stockboost.evaluation.explanation import training_importances
from stockboost.learners.base import Examples, check_threshold
from stockboost.learners.interface import Answers
from stockboost.learners.model import Model
from stockboost.learners.recipe import plain_settings
from stockboost.learners.record import TrainingRecord
from stockboost.learners.registry import learner_named
from stockboost.tables.frames import Label
from stockboost.threads import core_count


class Predictor(Adapter):
    #: The learner's name in the registry.
    _kind: ClassVar[str]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if y is None:
            raise StockboostError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        settings, seed = self._settings(), self._seed()
        preprocessing, features = self._fit_preprocessing(X, settings)
        labels = column_or_1d(y, warn=True)
        assert_all_finite(labels, input_name="y")
        target, classes = self._encode_target(labels)
        if np.isscalar(sample_weight):
            sample_weight = np.full(len(labels), sample_weight)
        examples = Examples(features, target, len(classes), sample_weight, preprocessing.category_counts)
        examples = self._with_class_weights(examples, labels)
        threshold = self._threshold(len(classes))

        learner = learner_named(self._kind).fit(examples, settings, seed=seed, jobs=self._jobs())
        record = TrainingRecord(
            rows=len(features), learner=self._kind, settings=plain_settings(settings), seed=seed
        )
        name = y.name if isinstance(getattr(y, "name", None), str) and y.name else "target"
        return self._adopt(
            Model(preprocessing, None, learner, name, classes, training=record, threshold=threshold)
        )

    def _encode_target(self, labels: np.ndarray) -> tuple[np.ndarray, tuple[Label, ...]]:
        return labels, ()

    def _with_class_weights(self, examples: Examples, labels: np.ndarray) -> Examples:
        return examples

    def _threshold(self, n_classes: int) -> float | None:
        """None for the usual one, which leaves the choice of class to the learner."""
        threshold = getattr(self, "threshold", 0.5)
        check_number("threshold", threshold, 0, 1)
        check_threshold(threshold, n_classes)
        return None if threshold == 0.5 else float(threshold)

    def _answers(self, X: Any) -> Answers:
        """With the calibration and the threshold of a loaded model."""
        return self._model.answer_features(self._transformed(X), self._jobs())

    @property
    def _learner(self) -> Any:
        return self._model.learner

    def _seed(self) -> int:
        state = getattr(self, "random_state", 0)
        return int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31))

    def _jobs(self) -> int | None:
        jobs = getattr(self, "n_jobs", None)
        return max(core_count(None) + 1 + jobs, 1) if jobs and jobs < 0 else jobs or None


class Regressor(RegressorMixin, Predictor):
    def predict(self, X: Any) -> Floats:
        return self._answers(X).predicted


class Classifier(ClassifierMixin, Predictor):
    """`classes_` is sorted, as scikit-learn's metrics assume, though a loaded model's classes may not be."""

    def predict(self, X: Any) -> np.ndarray:
        predicted = self._answers(X).predicted
        return self._labels[predicted]

    def predict_proba(self, X: Any) -> Floats:
        return self._sorted_probabilities(self._answers(X))

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def _encode_target(self, labels: np.ndarray) -> tuple[np.ndarray, tuple[Label, ...]]:
        if labels.dtype.kind in "fO":
            check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        return self.classes_.searchsorted(labels), tuple(self.classes_.tolist())

    def _with_class_weights(self, examples: Examples, labels: np.ndarray) -> Examples:
        if (class_weight := getattr(self, "class_weight", None)) is None:
            return examples
        if class_weight in ("balanced", "balanced_subsample"):
            totals = self._class_totals(examples)
            factors = (totals.mean() / np.where(totals > 0, totals, np.inf))[examples.target]
        else:
            factors = compute_sample_weight(class_weight, labels)
        return replace(examples, weights=examples.row_weights() * factors)

    def _class_totals(self, examples: Examples) -> np.ndarray:
        """What `class_weight="balanced"` makes equal."""
        return np.bincount(examples.target, examples.weights)

    def _adopt(self, model: Model) -> Self:
        if not hasattr(self, "classes_"):
            self.classes_ = np.sort(model.classes)
        #: The model's number for each of `classes_`, and the label of each of its numbers.
        self._order = np.argsort(model.classes)
        self._labels = self.classes_[self._order.argsort()]
        return super()._adopt(model)

    @classmethod
    def _recorded_settings(cls, model: Model) -> dict[str, Any]:
        settings = model.training.settings
        threshold = settings.get("threshold") if model.threshold is None else model.threshold
        swapped = np.argsort(model.classes)[0] != 0
        return settings | {"threshold": 1 - threshold if swapped and threshold is not None else threshold}

    def _sorted_probabilities(self, answers: Answers) -> Floats:
        assert answers.probabilities is not None
        return answers.probabilities.take(self._order, axis=1)

    def _sorted_outputs(self, scores: Floats) -> Floats:
        """(outputs, ...) scores in the order of `classes_`. Two classes have one, in favour of the second."""
        if len(self._order) > 2:
            return scores[self._order]
        lead = scores if len(scores) == 1 else np.diff(scores, axis=0)
        return -lead if self._order[0] else lead

    def _decision(self, scores: Floats) -> Floats:
        """(outputs, rows) scores in the shape of scikit-learn's `decision_function`."""
        scores = self._sorted_outputs(scores)
        return scores[0] if len(scores) == 1 else scores.T


class HasImportances(Predictor):
    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of what the splits gained in training, in the order of `feature_names_in_`."""
        if (shares := training_importances(self._model)) is None:
            raise AttributeError("feature_importances_ needs an estimator that has them itself.")
        return shares
