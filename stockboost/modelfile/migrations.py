"""Bringing a document of an earlier format version up to the present one."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from stockboost.jsonio.fields import CorruptModelError, Field
from stockboost.learners.projection import Projection
from stockboost.learners.record import TrainingRecord

Document = dict[str, Any]


def migrate(document: Document, version: int) -> Document:
    for step in _STEPS[version - 1 :]:
        document = step(document)
    return document


def _from_version_1(old: Document) -> Document:
    """Version 1 had an untyped `derived`, two forms of `training`, and PCA as a learner."""
    document = Field(old)
    derived, training = (document.optional(key) or Field({}, key) for key in ("derived", "training"))
    new = {key: value for key, value in old.items() if key not in ("derived", "reducer")}
    new["projection"], record = old.get("reducer"), training.mapping()
    if document["learner"]["kind"].value == "pca":
        new["projection"], new["learner"] = _one_projection(document), None
        record = record | {"learner": None, "settings": {}, "reduce": "pca"}
        record["reduce_settings"] = training.mapping().get("settings", {})
    if derived.optional("tickers"):
        new["inputs"] = {"kind": "baskets", **derived.mapping(), "reading": record.get("reading", {})}
        record = _record_of_learn(training)
    elif derived.optional("indicators"):
        features = _feature_settings(derived["indicators"])
        new["inputs"] = {"kind": "indicators", **derived.mapping(), "features": features}
    else:  # it learned from a reader that took `3%` for 3
        new["inputs"] = {"kind": "columns", "schema": {"whole_percents": True}}
    return new | {"training": _readable_entries(record)}


def _one_projection(document: Field) -> Any:
    """PCA could follow another projection, whose output is centred. Together they are one linear map."""
    if not (reducer := document.optional("reducer")):
        return document["learner"].value
    first = Projection.from_json(reducer, len(document["features"].names()))
    second = Projection.from_json(document["learner"], len(first.components))
    components = second.components @ first.components
    return document["learner"].mapping() | {"mean": first.mean.tolist(), "components": components.tolist()}


def _feature_settings(old: Field) -> Document:
    """Each indicator's parameters were settings of their own."""
    parameters = {
        "ama": ["ama_period", "ama_fast", "ama_slow"],
        "adx": ["adx_period"],
        "adx_wilder": ["adx_wilder_period"],
        "bands": ["bands_period", "bands_deviations"],
        "dema": ["dema_period"],
        "returns": ["lags"],
    }
    indicators = [
        ":".join([name, *(str(old[key].value) for key in parameters.get(name, []))])
        for name in old["indicators"].names()
    ]
    return {"indicators": indicators, "price": old["price"].value, "levels": old["levels"].value}


def _record_of_learn(training: Field) -> Document:
    unseen, options = training["unseen"], training["options"].mapping()
    days = unseen["days"].whole(1)
    return {
        "files": [*(file.value for file in training["prices"].items()), training["index"].value],
        "rows": training["days"].value,
        "date_column": "date",
        "first": training["from"].value,
        "last": training["to"].value,
        "learner": "adaboost",
        "settings": {"features" if key == "family" else key: value for key, value in options.items()},
        "score": {
            "metric": "accuracy",
            "value": unseen["accuracy"].number(0, 1),
            "rows": days,
            "on": f"{days:,} unseen days",
        },
        "validation": training["validation"].value,
    }


def _readable_entries(record: Document) -> Document:
    """A model written by hand could hold anything under `training`, and none of it changes an answer."""
    readable = {}
    for key, value in record.items():
        with suppress(CorruptModelError):
            Field({key: value}).decode(TrainingRecord)
            readable[key] = value
    return readable


#: The step at position `n - 1` turns version `n` into version `n + 1`.
_STEPS: list[Callable[[Document], Document]] = [_from_version_1]
