"""AdaBoost over decision stumps, and the learners and trading tools around it.

Each command that computes is a function here, whose keywords are the command's options:

    import stockboost as sb

    model = sb.fit("titanic.csv", "Survived", learner="forest")
    model.predict(passengers)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stockboost.errors import StockboostError as StockboostError
from stockboost.notifying import prints_notices

__version__ = "2.0.0"

#: Each function's module in `stockboost.api`. It is imported on first use, so that `--help` stays instant.
_MODULES = {
    "fit": "tables",
    "evaluate": "tables",
    "tune": "tables",
    "compare": "tables",
    "load": "models",
    "predict": "models",
    "show": "models",
    "export": "models",
    "learn": "course",
    "testtraining": "course",
    "testoneday": "course",
    "study": "course",
    "read_table": "reading",
    "read_prices": "reading",
    "download": "downloading",
    "features": "features",
    "backtest": "backtest",
    "portfolio": "portfolio",
}

__all__ = ["StockboostError", *_MODULES]

if TYPE_CHECKING:
    from stockboost.api.backtest import backtest as backtest
    from stockboost.api.course import learn as learn
    from stockboost.api.course import study as study
    from stockboost.api.course import testoneday as testoneday
    from stockboost.api.course import testtraining as testtraining
    from stockboost.api.downloading import download as download
    from stockboost.api.features import features as features
    from stockboost.api.models import export as export
    from stockboost.api.models import load as load
    from stockboost.api.models import predict as predict
    from stockboost.api.models import show as show
    from stockboost.api.portfolio import portfolio as portfolio
    from stockboost.api.reading import read_prices as read_prices
    from stockboost.api.reading import read_table as read_table
    from stockboost.api.tables import compare as compare
    from stockboost.api.tables import evaluate as evaluate
    from stockboost.api.tables import fit as fit
    from stockboost.api.tables import tune as tune


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'stockboost' has no attribute {name!r}")
    return prints_notices(getattr(import_module(f"stockboost.api.{_MODULES[name]}"), name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
