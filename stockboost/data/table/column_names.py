"""The names of a table's columns: the header's, the user's, or those of the training table."""

from collections import Counter

from stockboost.data.names import renamed
from stockboost.data.options import ReadOptions
from stockboost.data.schema import Schema
from stockboost.data.sources.raw import RawTable
from stockboost.errors import notices


def own_names(raw: RawTable) -> list[str]:
    """The header's names; empty ones without a header."""
    return raw.names or [""] * len(raw.kinds)


def distinct(names: list[str]) -> list[str]:
    """A column without a name, or with an earlier one's, is known by its position."""
    everyone, taken = Counter(names), dict[str, None]()
    for position, given in enumerate(names, start=1):
        name = given
        while not name or name in taken or (name != given and everyone[name]):
            name = f"{name or 'column'}_{position}"
        taken[name] = None
    return list(taken)


def names_as_trained(raw: RawTable, options: ReadOptions, schema: Schema, target: str | None) -> list[str]:
    """With a header, columns are renamed as in training. Without one, they are in the training order."""
    own, trained = own_names(raw), _trained_names(raw, schema, target)
    given = renamed(raw.origin.name, own, options.columns)
    return distinct(
        [new if new != old else known for new, old, known in zip(given, own, trained, strict=True)]
    )


def _trained_names(raw: RawTable, schema: Schema, target: str | None) -> list[str]:
    own = own_names(raw)
    if raw.names:
        present = distinct(own)
        # A header that has the given names already must not be renamed a second time.
        new_names = set(schema.renames.values()) - schema.renames.keys()
        renames = schema.renames if new_names.isdisjoint(present) else {}
        return [renames.get(name, name) for name in present]
    names = [] if schema.has_header else list(schema.types)
    if len(own) == len(names) - 1 and target in names[:-1]:
        notices.info(f"{raw.origin} has one column fewer than the training table, taken to be {target}.")
        names.remove(target)
    return (names + own)[: len(own)]
