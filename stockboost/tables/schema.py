"""Moved to `stockboost.data.schema`."""

from stockboost.data.schema import Schema

__all__ = ["Schema"]
