"""A model as JSON values, and back: its names, its preprocessing and its records."""

from dataclasses import replace
from typing import Any

import numpy as np

from stockboost.inputs import INPUT_KINDS, Columns
from stockboost.jsonio.fields import Field, encode
from stockboost.learners.calibration import Calibration
from stockboost.learners.interface import Fitted, Names
from stockboost.learners.model import Model
from stockboost.learners.projection import Projection
from stockboost.learners.record import TrainingRecord
from stockboost.learners.registry import learner_named, learner_names
from stockboost.tables.frames import Label
from stockboost.tables.preprocessing import MAX_CATEGORIES, Preprocessing


def write_model(model: Model) -> dict[str, Any]:
    document = {
        "target": model.target,
        "classes": model.classes,
        "features": model.feature_names,
        "preprocessing": _write_preprocessing(model.preprocessing),
        "projection": model.projection and model.projection.to_json(),
        "learner": model.learner and {"kind": model.learner.kind, **model.learner.to_json(model.names)},
        "calibration": model.calibration and encode(model.calibration),
        "threshold": model.threshold,
        "class_weights": model.class_weights,
        "inputs": {"kind": model.inputs.kind, **encode(model.inputs)},
        "training": encode(model.training),
    }
    return {key: value for key, value in document.items() if value or value == 0}


def read_model(document: Field) -> Model:
    features = document["features"].names()
    target, projection, inputs, training = map(
        document.optional, ("target", "projection", "inputs", "training")
    )
    model = Model(
        _read_preprocessing(document.optional("preprocessing"), features),
        Projection.from_json(projection, len(features)) if projection else None,
        None,
        target.text() if target else None,
        _read_classes(document.optional("classes")),
        inputs.decode(inputs["kind"].look_up(INPUT_KINDS)) if inputs else Columns(),
        training.decode(TrainingRecord) if training else TrainingRecord(),
    )
    if projection and not document.optional("learner"):
        return model
    return _with_decision(replace(model, learner=_read_learner(document["learner"], model.names)), document)


def _with_decision(model: Model, document: Field) -> Model:
    """Add the calibration, and the threshold or the class weights."""
    n_classes = len(model.classes)
    if field := document.optional("calibration"):
        field["intercepts"].floats((n_classes,))
        model = replace(model, calibration=field.decode(Calibration))
    if field := document.optional("threshold"):
        if n_classes != 2:
            field.refuse("be absent, as the model does not name two classes")
        model = replace(model, threshold=field.number(0, 1))
    if field := document.optional("class_weights"):
        model = replace(model, class_weights=tuple(field.floats((n_classes,), least=0).tolist()))
    return model


def _read_learner(field: Field, names: Names) -> Fitted:
    learner = learner_named(field["kind"].choice(learner_names()))
    if len(names.classes) == 1:
        field.refuse("be absent, as the model names only one class")
    if not names.classes and not learner.regresses:
        field["kind"].refuse("be able to predict a quantity, as the model names no classes")
    if names.classes and not learner.classifies:
        field["kind"].refuse("be able to predict classes, as the model names some")
    return learner.fitted.from_json(field, names)


def _read_classes(field: Field | None) -> tuple[Label, ...]:
    if field is None:
        return ()
    labels = tuple(item.value for item in field.items())
    if not all(isinstance(label, Label) for label in labels) or len(set(labels)) < len(labels):
        field.refuse("hold different labels, each text, a number, true or false")
    if any(isinstance(label, int) and label.bit_length() > 64 for label in labels):
        field.refuse("hold no whole number of over 64 bits")
    return labels


def _write_preprocessing(steps: Preprocessing) -> dict[str, Any]:
    text = {"columns": steps.columns, "categories": dict(steps.categories), "one_hot": steps.one_hot}
    encoding = text if steps.categories else {}
    arrays = {"fill": steps.fills, "centre": steps.centres, "scale": steps.scales}
    return encoding | {key: array for key, array in arrays.items() if array is not None}


def _read_preprocessing(field: Field | None, features: tuple[str, ...]) -> Preprocessing:
    steps, shape = Preprocessing(features), (len(features),)
    if field is None:
        return steps
    if categories := field.optional("categories"):
        known = {column: categories[column].names() for column in categories.mapping()}
        one_hot = given.choice([True, False]) if (given := field.optional("one_hot")) else True
        steps = Preprocessing(field["columns"].names(), known, one_hot=one_hot)
        too_wide = one_hot and any(len(values) > MAX_CATEGORIES for values in known.values())
        if too_wide or not known.keys() <= set(steps.columns) or steps.feature_names != features:
            field.refuse("have the columns and categories that give the features")
    if fills := field.optional("fill"):
        steps = replace(steps, fills=fills.floats(shape))
    if field.optional("centre") or field.optional("scale"):
        scales = field["scale"].floats(shape, least=float(np.finfo(float).tiny))
        steps = replace(steps, centres=field["centre"].floats(shape), scales=scales)
    return steps
