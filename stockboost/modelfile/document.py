"""A model as JSON values, and back: its names, its preprocessing and its records."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from stockboost.learners.cells import Label
from stockboost.learners.pipeline import Model, Projection, component_names
from stockboost.learners.preprocessing import MAX_CATEGORIES, Preprocessing
from stockboost.modelfile.fields import Field
from stockboost.modelfile.learners import Names, read_learner, write_learner


def write_model(model: Model) -> dict[str, Any]:
    document = {
        "target": model.target,
        "classes": model.classes,
        "features": model.feature_names,
        "preprocessing": _write_preprocessing(model.preprocessing),
        "reducer": model.reducer and write_learner(model.reducer, Names(model.feature_names, model.classes)),
        "learner": write_learner(model.learner, Names(model.input_names, model.classes)),
        "training": dict(model.training),
        "derived": dict(model.derived),
    }
    return {key: value for key, value in document.items() if value}


def read_model(document: Field) -> Model:
    classes, features = _read_classes(document.optional("classes")), document["features"].names()
    preprocessing = _read_preprocessing(document.optional("preprocessing"), features)
    reducer = None
    if field := document.optional("reducer"):
        reducer = cast(Projection, read_learner(field, Names(features, classes), ["pca", "lda"]))
    learner = read_learner(
        document["learner"], Names(component_names(reducer) if reducer else features, classes)
    )
    target, training, derived = map(document.optional, ("target", "training", "derived"))
    return Model(
        preprocessing,
        reducer,
        learner,
        target.text() if target else None,
        classes,
        training.mapping() if training else {},
        derived.mapping() if derived else {},
    )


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
    encoding = {"columns": steps.columns, "categories": dict(steps.categories)} if steps.categories else {}
    arrays = {"fill": steps.fills, "centre": steps.centres, "scale": steps.scales}
    return encoding | {key: array for key, array in arrays.items() if array is not None}


def _read_preprocessing(field: Field | None, features: tuple[str, ...]) -> Preprocessing:
    steps, shape = Preprocessing(features), (len(features),)
    if field is None:
        return steps
    if categories := field.optional("categories"):
        known = {column: categories[column].names() for column in categories.mapping()}
        steps = Preprocessing(field["columns"].names(), known)
        sound = known.keys() <= set(steps.columns) and all(len(v) <= MAX_CATEGORIES for v in known.values())
        if not sound or steps.feature_names != features:
            field.refuse("have the columns and categories that give the features")
    if fills := field.optional("fill"):
        steps = replace(steps, fills=fills.floats(shape))
    if field.optional("centre") or field.optional("scale"):
        scales = field["scale"].floats(shape, least=float(np.finfo(float).tiny))
        steps = replace(steps, centres=field["centre"].floats(shape), scales=scales)
    return steps
