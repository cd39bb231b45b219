"""Which spellings are one label. Training merges them, and predicting matches them, by the same key."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

#: Ways to write a missing value, in any column.
MISSING = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "<NA>"])

_TYPED_ALIKE = str.maketrans("_‘’“”–", " ''\"\"-")
_SHORT_WORDS = ("up", "no")
_REGIONS = frozenset(["EU", "EMEA", "APAC", "LATAM"])


def clean_label(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip())


def label_key(label: object) -> str | float:
    """Equal for `male`, `Male` and `male.`, for `sepal_length` and `Sepal Length`, and for 1, 1.0 and "1"."""
    text = unicodedata.normalize("NFKC", str(label)).translate(_TYPED_ALIKE)
    text = " ".join(text.split()).casefold().removesuffix(".")
    try:
        return float(text) if text[-1:].isdigit() else text
    except ValueError:
        return text


def positions_in(known: Sequence[Any], values: Sequence[Any]) -> list[int]:
    """Where each value stands in `known`, or -1. Failing an exact match, the only one with its key serves."""
    exact = {value: at for at, value in enumerate(known)}
    if all(value in exact for value in values):
        return [exact[value] for value in values]
    loose: dict[str | float, int] = {}
    for value, at in exact.items():
        key = label_key(value)
        loose[key] = -1 if key in loose else at
    return [exact[value] if value in exact else loose.get(label_key(value), -1) for value in values]


def merge_spellings(labels: Sequence[str], counts: Sequence[int]) -> list[str]:
    """Each label as the commonest of its spellings."""
    keys = list(map(_merging_key, labels))
    commonest: dict[str, str] = {}
    for at in sorted(range(len(labels)), key=lambda at: (-counts[at], labels[at])):
        commonest.setdefault(keys[at], labels[at])
    return [commonest[key] for key in keys]


def _merging_key(label: str) -> str:
    """Codes keep their spelling, which is often their meaning: a and A, Aa and AA, 1.1 and 1.10."""
    key = label_key(label)
    if isinstance(key, float):
        return label.removesuffix(".0")
    return key if label not in MISSING and (len(key) > 2 or key in _SHORT_WORDS) else label


def na_is_label(labels: Collection[str]) -> bool:
    """Whether NA stands among codes like itself, as North America beside EU, or Namibia beside ZA."""
    others = set(labels) - MISSING
    codes = [label for label in others if len(label) == 2 and label.isalpha() and label.isupper()]
    return "NA" in labels and (2 * len(codes) > len(others) or not _REGIONS.isdisjoint(others))
