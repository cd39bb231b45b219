"""The assignment from Python: `learn`, `testtraining`, `testoneday` and `study`.

Prices and the index are frames of bars, files or folders. `first` and `last` are the options `--from` and
`--to`. Other keywords say how to read the files, as in `read_prices`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from stockboost.api.keywords import Keywords
from stockboost.api.models import ModelLike, TrainedModel
from stockboost.api.results import FilePath, Result
from stockboost.course.days import DIRECTIONS
from stockboost.course.model import inputs_of, margins
from stockboost.course.saving import check_made_by_learn, find_model, save_keeping_old
from stockboost.course.selection import (
    DOW,
    HISTORY,
    NASDAQ,
    TRAINING_YEAR,
    DaySelection,
    OneDay,
    as_day,
    as_prices,
    read_days,
    read_one_day,
)
from stockboost.course.training import days_to_score, recorded_model
from stockboost.data.options import ReadOptions
from stockboost.data.prices import PricesLike
from stockboost.data.tickers import resolve_tickers
from stockboost.files import refuse_overwriting
from stockboost.learners.model import Model
from stockboost.modelfile import load_model
from stockboost.report.course.testoneday import day_report
from stockboost.report.document import Report

if TYPE_CHECKING:
    from stockboost.course.fitting import Features, Update

Day = str | date | None


class LearnedModel(TrainedModel):
    """What `learn` made. It displays as the command's report, and `save` writes it."""

    def __init__(self, model: Model, make_report: Callable[[], Report]) -> None:
        super().__init__(model)
        self._make_report = make_report


class ScoredDays(Result):
    def __init__(self, make_report: Callable[[], Report], files: Sequence[Path | None]) -> None:
        super().__init__(make_report)
        #: Those that were read: the model's, the prices' and the index's.
        self.files = [path for path in files if path]

    @property
    def days(self) -> pd.DataFrame:
        """A row a day, as `--format csv` prints it."""
        table = self.report.main_table
        return pd.DataFrame(list(table.rows), columns=list(table.columns))

    @property
    def accuracy(self) -> float:
        return float(self.report.data["accuracy"])


class DayAnswer(Result):
    def __init__(self, model: Model, day: OneDay, explain: bool) -> None:
        super().__init__(lambda: day_report(model, day, explain=explain))
        #: The votes for up less those for down, as a part of the whole vote.
        self.margin = float(margins(model, day.returns)[0])
        #: "up" or "down"
        self.predicted = DIRECTIONS[self.margin > 0]


def learn(
    prices: PricesLike | None = None,
    index: PricesLike | None = None,
    *,
    tickers: str | Sequence[str] = "dow-2013",
    first: Day = None,
    last: Day = None,
    features: Features = "all",
    rounds: int | None = None,
    learning_rate: float | None = None,
    update: Update = "halved",
    trace: bool = False,
    model: FilePath | None = None,
    **reading: Any,
) -> LearnedModel:
    """Learn stumps that tell from a day's stocks whether the index rose, by default on the bundled year.

    Unlike the command, this writes no file unless `model` names one.
    """
    from stockboost.course.choosing import Overrides, choose
    from stockboost.report.course.learn import learn_report

    overrides, path = Overrides(features, rounds, learning_rate, update), _path(model)
    selection = _selection(prices, index, resolve_tickers(tickers), first, last, reading)
    refuse_overwriting(selection.files, [path])
    choice = choose(read_days(selection), overrides)
    learned = recorded_model(choice, selection)
    if path:
        save_keeping_old(learned, path)
    return LearnedModel(learned, lambda: learn_report(choice, selection, path, with_trace=trace))


def testtraining(
    prices: PricesLike | None = None,
    index: PricesLike | None = None,
    *,
    model: ModelLike | None = None,
    first: Day = None,
    last: Day = None,
    **reading: Any,
) -> ScoredDays:
    """Score a model of `learn` on its training days, or on the days given.

    The model is by default models/best.json under the current folder, else the bundled one.
    """
    from stockboost.report.course.testtraining import training_report

    learned, path = _learned(model)
    given = _selection(prices, index, DOW, first, last, reading)
    selection = days_to_score(learned, given, own_prices=_is_absent(prices), own_index=_is_absent(index))
    days = read_days(selection)
    return ScoredDays(lambda: training_report(learned, selection, days), [path, *selection.files])


def testoneday(
    file: PricesLike, *, model: ModelLike | None = None, explain: bool = False, **reading: Any
) -> DayAnswer:
    """Up or down for the index, from one day's bars of the model's stocks. `explain` adds each vote."""
    learned, _ = _learned(model)
    options = Keywords(reading, ReadOptions)[ReadOptions]
    return DayAnswer(learned, read_one_day(as_prices(file), inputs_of(learned).tickers, options), explain)


def study(
    prices: PricesLike | None = None,
    index: PricesLike | None = None,
    *,
    tickers: str | Sequence[str] = "dow-2013",
    first: Day = None,
    last: Day = None,
    refresh: FilePath | None = None,
    **reading: Any,
) -> Result:
    """Compare the options for stumps, by default on the bundled history. `refresh` updates an essay."""
    from stockboost.course.study import run_study
    from stockboost.report.course.discussion import refresh_essay
    from stockboost.report.course.study import study_report

    stocks, year = resolve_tickers(tickers), None
    if _is_absent(prices) and set(stocks) <= set(DOW):
        prices = HISTORY
        if index is None and first is None and last is None:
            year = read_days(DaySelection(tickers=stocks))
    selection = _selection(prices, index, stocks, first, last, reading)
    refuse_overwriting(selection.files, [_path(refresh)])
    result = run_study(read_days(selection), year)
    if refresh:
        refresh_essay(Path(refresh), result)
    return Result(lambda: study_report(result, selection))


def _selection(
    prices: Any, index: Any, tickers: tuple[str, ...], first: Day, last: Day, reading: dict[str, Any]
) -> DaySelection:
    return DaySelection(
        as_prices(TRAINING_YEAR if _is_absent(prices) else prices),
        as_prices(NASDAQ if _is_absent(index) else index),
        tickers,
        as_day("first", first),
        as_day("last", last),
        Keywords(reading, ReadOptions)[ReadOptions],
    )


def _learned(model: ModelLike | None) -> tuple[Model, Path | None]:
    """A model of `learn`, and its file if it came from one."""
    if isinstance(model, TrainedModel):
        check_made_by_learn(model.model, "The model")
        return model.model, None
    path = find_model(_path(model))
    loaded = load_model(path)
    check_made_by_learn(loaded, path)
    return loaded, path


def _is_absent(prices: PricesLike | None) -> bool:
    return prices is None or (isinstance(prices, tuple | list) and not prices)


def _path(given: FilePath | None) -> Path | None:
    return None if given is None else Path(given)
