"""Putting a model's files and its score on its record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stockboost.learners.model import Model
from stockboost.learners.record import Score, SourceFile


def with_record(model: Model, sources: Sequence[Path], score: Score | None) -> Model:
    files = tuple(map(SourceFile.of, sources))
    return replace(model, training=replace(model.training, files=files, score=score))
