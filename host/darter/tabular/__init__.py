"""The one reader of text tables, for files as people and spreadsheets save them."""

from darter.tabular.dialect import Column
from darter.tabular.reader import MAX_BYTES, Table
from darter.tabular.rows import Rows

__all__ = ["MAX_BYTES", "SECONDS", "Column", "Rows", "Table"]

SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9}
"""Units of time, for `Table.quantity`."""
