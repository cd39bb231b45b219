"""Any table as a tidy frame: numbers as numbers, dates as dates, the rest as text."""

from stockboost.data.table.reading import TableLike, read_table, read_with_schema, settle_schema

__all__ = ["TableLike", "read_table", "read_with_schema", "settle_schema"]
