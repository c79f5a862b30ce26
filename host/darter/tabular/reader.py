"""Opens a table, finds its columns by name, and streams its rows through Arrow."""

import codecs
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from darter.errors import InputError
from darter.tabular.dialect import Column, is_aligned, sniff
from darter.tabular.rows import Rows

MAX_BYTES = 1 << 30

_HEAD_BYTES = 1 << 19
_BLOCK_BYTES = 1 << 21
_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"


class Table:
    """A text table on disk, plain or gzipped. Opening it reads only its first lines.

    `columns` are in file order; a file without a header has blank titles. `data_columns` leaves
    out the row numbers that R and pandas write under a blank title. `preamble` holds the cells of
    the lines above the header. `max_bytes` bounds the text, after decompression.
    """

    def __init__(self, path: str | Path, max_bytes: int = MAX_BYTES) -> None:
        self.path = Path(path)
        self._max_bytes = max_bytes
        self._check_size(self.path.stat().st_size)
        with self._stream() as stream:
            head = stream.read(_HEAD_BYTES)
            if head.startswith(_ZIP):
                raise self.error("this is a workbook or an archive: save the table as CSV")
            utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            self._encoding = "utf-16" if utf16 else "utf-8"
            if b"\0" in head and not utf16:
                raise self.error("this is not a text table")
            text = codecs.getincrementaldecoder(self._encoding)().decode(head)
        if "\0" in text:
            raise self.error("this is not UTF-8 text: save it as CSV UTF-8")
        if len(head) == _HEAD_BYTES:
            text = text[: max(text.rfind("\n"), text.rfind("\r")) + 1]
        if is_aligned(text):
            raise self.error("its columns are lined up with spaces: separate them with commas")
        dialect = sniff(text.removeprefix("\ufeff"))
        if dialect is None:
            raise self.error("found no rows")
        self._dialect = dialect
        self.columns = dialect.columns
        self.data_columns = [column for column in self.columns if column.title] or self.columns
        self.has_header = dialect.has_header
        self.commented_header = dialect.commented_header
        self.preamble = dialect.preamble

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}: {problem}")

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that any answers to. Two are an error."""
        for name in names:
            found = [c for c in self.columns if c.answers_to(name)]
            if len(found) > 1:
                first, second = (column.index + 1 for column in found[:2])
                raise self.error(f"columns {first} and {second} are both named {name!r}")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> Column:
        column = self.find(*names)
        if column is None:
            wanted = " or ".join(map(repr, names[:3]))
            raise self.error(f"no column named {wanted}: {self.describe_header()}")
        return column

    def quantity(
        self, names: Sequence[str], units: Mapping[str, float]
    ) -> tuple[Column, float | None]:
        """A column titled like `x (mm)`, `x_mm` or `x`, and the value in `units` (whose keys are
        lower case) of the unit that it names, if it names one."""
        for name in names:
            for unit, scale in units.items():
                column = self.find(f"{name}_{unit}")
                if column and not column.title.isalpha():  # "times" is not time in s
                    return column, scale
        column = self.require(*names)
        return column, self.scale(column, units)

    def scale(self, column: Column, units: Mapping[str, float]) -> float | None:
        unit = column.unit.casefold()
        if unit and unit not in units:
            raise self.error(f"{column} is in {column.unit!r}: use {', '.join(units)}")
        return units.get(unit)

    def describe_header(self) -> str:
        """For a message about a column that was not found."""
        titles = ", ".join(repr(column.title[:30]) for column in self.columns[:10])
        more = ", ..." if len(self.columns) > 10 else ""
        return f"the header has {titles}{more}" if self.has_header else "the file has no header"

    def read(self, columns: Sequence[Column] | None = None) -> Rows:
        """Every row at once, of these columns or all."""
        cells = pa.concat_tables(self._blocks(columns))
        return Rows(self.path, cells, 0, self._dialect.decimal_comma)

    def batches(self, columns: Sequence[Column] | None = None) -> Iterator[Rows]:
        """The rows in order, about 2 MiB of text at a time."""
        start = 0
        for cells in self._blocks(columns):
            yield Rows(self.path, cells, start, self._dialect.decimal_comma)
            start += cells.num_rows

    def _check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise self.error(f"larger than the limit of {self._max_bytes / 2**20:,.0f} MiB")

    @contextmanager
    def _stream(self) -> Iterator[pa.NativeFile]:
        with self.path.open("rb") as file:
            compression = "gzip" if file.read(len(_GZIP)) == _GZIP else None
        try:
            with pa.input_stream(str(self.path), compression) as stream:
                yield stream
        except (OSError, UnicodeError, pa.ArrowInvalid) as error:
            if isinstance(error, UnicodeError) or "UTF8" in str(error):
                raise self.error("this is not UTF-8 text: save it as CSV UTF-8") from None
            raise self.error(str(error).splitlines()[0][:200]) from None

    def _blocks(self, columns: Sequence[Column] | None) -> Iterator[pa.Table]:
        dialect = self._dialect
        names = [str(index) for index in range(dialect.width)]
        wanted = list(dict.fromkeys(str(column.index) for column in columns or self.columns))
        size = rows = 0
        with self._stream() as stream:
            reader = csv.open_csv(
                stream,
                csv.ReadOptions(
                    column_names=names,
                    skip_rows=dialect.lines_above,
                    block_size=_BLOCK_BYTES,
                    encoding=self._encoding,
                    use_threads=False,
                ),
                csv.ParseOptions(
                    delimiter=dialect.separator,
                    newlines_in_values=True,
                    invalid_row_handler=_skip_filler,
                ),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), include_columns=wanted
                ),
            )
            for batch in reader:
                size += sum(cells.buffers()[2].size + len(cells) for cells in batch.columns)
                self._check_size(size)
                cells = _without_empty_rows(pa.Table.from_batches([batch]))
                rows += cells.num_rows
                if cells.num_rows:
                    yield cells
        if not rows:
            raise self.error("found no rows under the header")


def _skip_filler(row: csv.InvalidRow) -> str:
    """Of the rows with the wrong number of cells, blank ones and comments are harmless."""
    text = row.text.strip(" \t,;|")
    return "skip" if not text or text.startswith(("#", "```")) else "error"


def _without_empty_rows(cells: pa.Table) -> pa.Table:
    empty = pa.scalar(True)
    for column in cells.columns:
        empty = pc.and_(empty, pc.equal(pc.ascii_trim_whitespace(column), ""))
        if not pc.any(empty).as_py():
            return cells
    return cells.filter(pc.invert(empty))
