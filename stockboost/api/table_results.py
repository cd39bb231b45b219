"""What `evaluate`, `tune` and `compare` return: their report, and the frames and models behind it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import pandas as pd

from stockboost.api.models import TrainedModel
from stockboost.api.results import Result
from stockboost.evaluation.applying import answer_columns
from stockboost.evaluation.comparison import Comparison
from stockboost.evaluation.search import Search
from stockboost.evaluation.validation import Evaluation
from stockboost.learners.interface import Answers
from stockboost.learners.record import Score
from stockboost.report.document import Report
from stockboost.report.tables.comparison import comparison_report, standing_records
from stockboost.report.tables.evaluation import evaluation_report
from stockboost.report.tables.search import search_report
from stockboost.tables.dataset import Dataset
from stockboost.tables.loading import LoadedTable


class EvaluationResult(Result):
    """`score` has the headline's `metric`, `value`, `low`, `high` and `baseline`."""

    def __init__(self, evaluation: Evaluation, dataset: Dataset, table: LoadedTable) -> None:
        super().__init__(lambda: evaluation_report(evaluation, dataset, table.name))
        self.score = evaluation.score
        self._evaluation, self._positions, self._index = evaluation, dataset.positions, table.frame.index

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each row of the table, as `predict` gives them. A row that was not scored is empty."""
        assert self._positions is not None
        scored = self._evaluation.predictions
        columns = answer_columns(scored.classes, Answers(scored.predicted, scored.probabilities))
        frame = pd.DataFrame(columns, index=self._positions[self._evaluation.tested])
        return frame.reindex(range(len(self._index))).set_axis(self._index)


class _Ranking(Result):
    def __init__(
        self, make_report: Callable[[], Report], score: Score, fit: Callable[[], TrainedModel]
    ) -> None:
        super().__init__(make_report)
        #: The winner's, on rows that did not choose it.
        self.score = score
        self._fit = fit

    @cached_property
    def model(self) -> TrainedModel:
        """The winner, fitted on every row when it is first asked for."""
        return self._fit()


class SearchResult(_Ranking):
    """`best` has the winning settings, and `ranking` a row for each combination, the best first."""

    def __init__(self, search: Search, source: str, fit: Callable[[], TrainedModel]) -> None:
        super().__init__(lambda: search_report(search, source), search.held_out.score, fit)
        self.best: dict[str, Any] = dict(search.best.settings)
        settings = pd.DataFrame([ranked.candidate.settings for ranked in search.ranking], dtype=object)
        _, means, deviations = zip(*search.ranking, strict=True)
        self.ranking = settings.assign(**{search.metric: means, "deviation": deviations})


class ComparisonResult(_Ranking):
    """`best` names the winner, and `ranking` has a row for each learner, the best first."""

    def __init__(self, comparison: Comparison, source: str, fit: Callable[[], TrainedModel]) -> None:
        super().__init__(lambda: comparison_report(comparison, source), comparison.score, fit)
        self.best = comparison.winner.name
        self.ranking = pd.DataFrame(standing_records(comparison))
