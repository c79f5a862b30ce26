"""Cells that have been read, and their conversion to numbers or text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from darter.errors import InputError
from darter.tabular.dialect import DECIMAL_COMMA, MISSING, Column

_PADDING = ' \t\xa0"'
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_EXACT_FLOATS = 2**53


class Rows:
    """Some rows of a table. `start` counts the rows of data before them."""

    def __init__(self, path: Path, cells: pa.Table, start: int, decimal_comma: bool) -> None:
        self.start = start
        self._path = path
        self._cells = cells
        self._decimal_comma = decimal_comma

    def __len__(self) -> int:
        return int(self._cells.num_rows)

    def error(self, column: Column, row: int, problem: str) -> InputError:
        """An error that names one cell, and says that it "is not a number" or the like."""
        value = self._trimmed(column)[row].as_py()
        shown = repr(value[:40]) if value else "an empty cell"
        where = f"data row {self.start + row + 1}, {column}"
        return InputError(f"{self._path}: {where}: {shown} {problem}")

    def text(self, column: Column) -> NDArray[np.object_]:
        """Strings, without the spaces around them."""
        return np.asarray(self._trimmed(column).to_numpy(), object)

    def categories(self, column: Column) -> tuple[list[str], NDArray[np.int32]]:
        """The distinct strings in order of appearance, and each row's position among them."""
        encoded = self._trimmed(column).combine_chunks().dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    def is_numeric(self, column: Column) -> bool:
        """Whether numbers outnumber words, so that a word is a fault and not a label."""
        valid = pc.match_substring_regex(self._plain(column), _NUMBER).drop_null()
        return bool(2 * pc.sum(valid, min_count=0).as_py() > len(valid))

    def numbers(self, column: Column, *, missing: bool = False) -> NDArray[np.float64]:
        """Finite floats. With `missing`, empty, NA and infinite cells are NaN and not errors."""
        values = self._floats(column)
        finite = np.isfinite(values)
        if finite.all():
            return values
        if not missing:
            raise self.error(column, int(finite.argmin()), "is not a finite number")
        return np.where(finite, values, np.nan)

    def integers(self, column: Column) -> NDArray[np.int64]:
        """Whole numbers, exact over all of int64."""
        try:
            return np.asarray(self._trimmed(column).cast(pa.int64()).to_numpy())
        except pa.ArrowInvalid:  # perhaps only written as 12.0 or 1.2e1
            values = self.numbers(column)
        inexact = (values != np.rint(values)) | (np.abs(values) >= _EXACT_FLOATS)
        if inexact.any():
            raise self.error(column, int(inexact.argmax()), "is not an exact whole number")
        return values.astype(np.int64)

    def matrix(self, columns: Sequence[Column], *, missing: bool = False) -> NDArray[np.float64]:
        """`numbers` for each column, side by side."""
        return np.stack([self.numbers(column, missing=missing) for column in columns], axis=1)

    def _trimmed(self, column: Column) -> pa.ChunkedArray:
        return pc.utf8_trim(self._cells[str(column.index)], _PADDING)

    def _plain(self, column: Column) -> pa.ChunkedArray:
        """The cells with a decimal point and an ASCII minus, and null where missing."""
        cells = pc.replace_substring(pc.utf8_lower(self._trimmed(column)), "\u2212", "-")
        if self._decimal_comma or _shows_decimal_commas(cells):
            # Among decimal commas, a point that may group thousands must not read as a decimal.
            cells = pc.replace_substring_regex(cells, r"^([-+]?[1-9]\d{0,2}\.\d{3})$", r"\1?")
            cells = pc.replace_substring(cells, ",", ".")
        return pc.if_else(pc.is_in(cells, pa.array(MISSING)), None, cells)

    def _floats(self, column: Column) -> NDArray[np.float64]:
        if not self._decimal_comma:
            try:
                return np.array(self._cells[str(column.index)].cast(pa.float64()).to_numpy())
            except pa.ArrowInvalid:
                pass
        cells = self._plain(column)
        try:
            return np.array(cells.cast(pa.float64()).to_numpy())
        except pa.ArrowInvalid:
            row = pc.index(pc.match_substring_regex(cells, _NUMBER), False).as_py()
        grouped = any(mark in cells[row].as_py() for mark in ",?")
        hint = ": write it with one decimal mark and no thousands separator" if grouped else ""
        raise self.error(column, row, f"is not a number{hint}")


def _shows_decimal_commas(cells: pa.ChunkedArray) -> bool:
    """The first lines, from which the dialect is known, may hold only whole numbers."""
    return bool(pc.any(pc.match_substring_regex(cells, DECIMAL_COMMA.pattern)).as_py())
