"""The learners by name, and their settings from text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from typing import Any

from stockboost.errors import StockboostError
from stockboost.learners.adaboost import fit_adaboost
from stockboost.learners.forest import ForestSettings, fit_forest
from stockboost.learners.lda import LdaSettings, fit_lda
from stockboost.learners.logistic import LogisticSettings, fit_logistic
from stockboost.learners.pca import PcaSettings, fit_pca
from stockboost.learners.stump import StumpSettings, fit_stump
from stockboost.learners.tree import TreeSettings, fit_tree
from stockboost.learners.weak import AdaBoostSettings


@dataclass(frozen=True)
class Learner:
    settings: type
    #: `fit(examples, settings, *, seed, jobs)`
    fit: Callable[..., Any]
    #: Whether, with these settings, it only compares values with thresholds.
    by_thresholds: Callable[[Any], bool]
    regresses: bool = False

    def takes_missing(self, settings: Any) -> bool:
        return self.by_thresholds(settings)

    def wants_scaling(self, settings: Any) -> bool:
        return not self.by_thresholds(settings)


LEARNERS = {
    "stump": Learner(StumpSettings, fit_stump, lambda _: True),
    "tree": Learner(TreeSettings, fit_tree, lambda _: True, regresses=True),
    "forest": Learner(ForestSettings, fit_forest, lambda _: True, regresses=True),
    "adaboost": Learner(AdaBoostSettings, fit_adaboost, lambda s: s.base != "logistic", regresses=True),
    "logistic": Learner(LogisticSettings, fit_logistic, lambda _: False),
    "lda": Learner(LdaSettings, fit_lda, lambda _: False),
    "pca": Learner(PcaSettings, fit_pca, lambda _: False),
}

_WORDS = {"none": None, "true": True, "yes": True, "false": False, "no": False}


def learner_named(kind: str) -> Learner:
    if kind not in LEARNERS:
        raise StockboostError(f"There is no learner called {kind!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[kind]


def parse_settings(kind: str, texts: Mapping[str, str]) -> Any:
    """Settings from `{"max_depth": "3"}`. Keys may be in any letter case, with hyphens for underscores."""
    settings = learner_named(kind).settings
    known = {field.name.lower(): field.name for field in fields(settings)}
    values = {}
    for typed, text in texts.items():
        key = typed.strip().lower().replace("-", "_")
        if key not in known:
            guess = "".join(f" Did you mean {known[near]}?" for near in get_close_matches(key, known, 1))
            listed = ", ".join(known.values()) or "none"
            raise StockboostError(f"{kind} has no setting {typed!r}.{guess} Its settings: {listed}.")
        values[known[key]] = _parse_value(text.strip().lower())
    return settings(**values)


def _parse_value(text: str) -> Any:
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return _WORDS.get(text, text)
