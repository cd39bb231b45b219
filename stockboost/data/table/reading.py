"""Reading a table for the first time, which settles its schema, and reading another by that schema."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from stockboost.data.names import given_names, renamed
from stockboost.data.options import DEFAULTS, ReadOptions
from stockboost.data.schema import ColumnType, Schema
from stockboost.data.sources.in_memory import FrameTable, as_pandas
from stockboost.data.sources.opening import open_table
from stockboost.data.sources.raw import Expectations, RawTable
from stockboost.data.table.column_names import distinct, names_as_trained, own_names
from stockboost.data.table.column_types import ColumnReader, verbatim
from stockboost.data.values.kinds import Kind, kind_of, prevailing_kind
from stockboost.data.values.labels import label_key, positions_in
from stockboost.data.values.numbers import parse_numbers
from stockboost.errors import StockboostError, notices

#: A polars frame, a pyarrow table or an array serves as well.
TableLike: TypeAlias = pd.DataFrame | str | PathLike[str]

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|totale|итого|合计):?", re.IGNORECASE)


def read_table(table: TableLike, options: ReadOptions = DEFAULTS) -> pd.DataFrame:
    """The table in a file or a frame. The index holds a file's line numbers, or is the frame's own."""
    return with_plain_text(settle_schema(table, options)[0].copy())  # its columns may be read-only views


def with_plain_text(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with pandas' usual strings in place of categories of text."""
    for at, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.inferred_type in ("string", "empty"):
            frame.isetitem(at, dtype.categories.array.take(frame.iloc[:, at].array.codes, allow_fill=True))
    return frame


def settle_schema(table: TableLike, options: ReadOptions) -> tuple[pd.DataFrame, Schema]:
    """The table, with repeating text as categories, and how it was read."""
    table = _path_or_frame(table)
    in_order, renames = given_names(options.columns)
    expected = Expectations(_among([*in_order, *renames]))
    raw = open_table(table, options, expected, whole_index=False)
    given = renamed(raw.origin.name, own_names(raw), options.columns)
    names = distinct(given)
    if not raw.names and not any(given):
        notices.info(
            f"{raw.origin} has no header, so its columns are column_1 and so on. --columns names them."
        )
    as_text = set(positions_in(names, options.text or ()))
    rows = read_rows(raw, names, as_text)

    reader = column_reader(raw, options)
    typed = {
        name: verbatim(cells) if at in as_text else reader.infer(cells)
        for at, (name, cells) in enumerate(rows.items())
        if given[at] or cells.count()  # a separator at the end of every line makes no column
    }
    while names and names[-1] not in typed:
        names.pop()
    schema = Schema(
        types={name: typed[name].type if name in typed else "text" for name in names},
        has_header=raw.names is not None,
        renames={old: new for old, new in zip(distinct(raw.names or []), names, strict=False) if old != new},
        encoding=options.encoding,
        separator=raw.separator,
        decimal=reader.decimal,
        column_decimals={
            name: column.decimal
            for name, column in typed.items()
            if column.decimal not in (None, reader.decimal)
        },
        day_first={name: column.day_first for name, column in typed.items() if column.day_first is not None},
    )
    return _frame_of({name: column.values for name, column in typed.items()}, rows, table), schema


def read_with_schema(
    table: TableLike,
    options: ReadOptions,
    schema: Schema,
    labels: Mapping[str, Sequence[object]],
    copied: Sequence[str] = (),
    target: str | None = None,
) -> pd.DataFrame:
    """A table read as the training table was, unless its own cells or the options say otherwise.

    `labels` are the values that each text column had, and the columns in `copied` stay as they are.
    """
    table = _path_or_frame(table)
    types: dict[str, ColumnType] = {**schema.types, **dict.fromkeys(labels, "text")}
    is_name = _among([*types, *schema.renames])
    has_header = schema.has_header if schema.types else None
    expected = Expectations(is_name, has_header, schema.encoding, schema.separator, schema.decimal)
    raw = open_table(table, options, expected, whole_index=True)
    names = names_as_trained(raw, options, schema, target)
    trained_as = dict(zip(positions_in(names, list(types)), types, strict=True))
    as_written = set(positions_in(names, [*copied, *(options.text or ())]))
    as_text = as_written | {at for at, name in trained_as.items() if types[name] == "text"}
    rows = read_rows(raw, names, as_text, keep_blank=True)

    reader = replace(column_reader(raw, options), whole_percents=schema.whole_percents)
    decimal = reader.decimal if raw.separator else reader.decimal or schema.decimal
    column_decimals = (
        schema.column_decimals if decimal in (None, schema.decimal) and not options.decimal else {}
    )
    columns = {}
    for at, (name, cells) in enumerate(rows.items()):
        known = trained_as.get(at, "")
        if at in as_written and known not in labels:
            columns[name] = raw.frame[at] if isinstance(raw, FrameTable) else verbatim(cells).values
            continue
        day_first = schema.day_first.get(known) if options.day_first is None else options.day_first
        as_trained = replace(reader, decimal=column_decimals.get(known, decimal), day_first=day_first)
        columns[name] = as_trained.convert(cells, types.get(known), labels.get(known, ()))
    return _frame_of(columns, rows, table)


def column_reader(raw: RawTable, options: ReadOptions) -> ColumnReader:
    return ColumnReader(
        raw.origin, raw.decimal or options.decimal, options.day_first, from_frame=raw.separator is None
    )


def read_rows(
    raw: RawTable, names: list[str], as_text: Collection[int], *, keep_blank: bool = False
) -> pd.DataFrame:
    """The raw cells of every row of data, under these names. Each line that is left out is reported.

    With `keep_blank`, a line of separators alone is a row of missing values, so that no later row shifts.
    """
    if raw.captions:
        notices.info(f"{raw.origin.at(*raw.captions)}: left out as a title or units.")
    frame, short, blank = raw.read(as_text)
    if short:
        raise StockboostError(
            f"{raw.origin.at(*short)}: fewer cells than the table's {len(names)} columns. "
            "An empty cell needs its separator too."
        )
    if frame.empty:
        raise StockboostError(f"{raw.origin} has no rows of data.")
    if raw.separator and _ends_in_totals(raw, frame):
        notices.info(f"{raw.origin.at(frame.index[-1])}: left out as a row of totals.")
        frame = frame.iloc[:-1]
        blank = [line for line in blank if line < frame.index[-1]]
    if blank:
        fate = "read as missing values" if keep_blank else "left out"
        notices.info(f"{raw.origin.at(*blank)}: {fate}, as every cell is empty.")
        frame = frame.reindex(frame.index.union(blank)) if keep_blank else frame
    frame = frame.copy(deep=False)
    frame.columns = pd.Index(names)
    return frame


def _ends_in_totals(raw: RawTable, frame: pd.DataFrame) -> bool:
    """A last row headed Total is data after all, if it has numbers and each is like those above it."""
    heading = frame[0].iloc[-1]
    if len(frame) < 2 or not (isinstance(heading, str) and _TOTAL.fullmatch(heading.strip())):
        return False
    if (frame[0] == heading).sum() > 1:
        return False
    if prevailing_kind([kind_of(cell) for cell in raw.sample(0)[: len(frame) - 1]]) is not Kind.WORD:
        return True
    numbers = [
        parse_numbers(raw.origin, frame[at], raw.decimal or ".").values
        for at, kind in enumerate(raw.kinds)
        if kind is Kind.NUMBER
    ]
    sums = [
        np.isclose(column[-1], np.nansum(column[:-1]), rtol=0.01) for column in numbers if column[-1] != 0
    ]
    return any(sums) or frame.iloc[-1].count() <= frame.shape[1] / 2


def _among(names: Collection[str]) -> Callable[[str], bool]:
    """A test for these names in any spelling. Numbers such as 0 and 1 may as well be data."""
    keys = {key for name in names if name and isinstance(key := label_key(name), str)}
    return lambda cell: bool(keys) and label_key(cell) in keys


def _path_or_frame(table: TableLike) -> TableLike:
    return table if isinstance(table, str | PathLike) else as_pandas(table)


def _frame_of(columns: dict[str, Any], rows: pd.DataFrame, table: TableLike) -> pd.DataFrame:
    frame = pd.DataFrame(columns, rows.index, copy=False)
    if isinstance(table, pd.DataFrame):
        frame.index = table.index
    return frame
