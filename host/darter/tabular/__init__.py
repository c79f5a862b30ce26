"""The one reader of text tables, for files as people and spreadsheets save them."""

from darter.tabular.dialect import Column
from darter.tabular.reader import MAX_BYTES, Table
from darter.tabular.rows import Rows

__all__ = ["MAX_BYTES", "Column", "Rows", "Table"]
