"""Works out from a table's first lines how it is written: separator, header and decimal mark."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Self

SEPARATORS = "\t;|, "  # on a tie the earlier wins: a comma may be a decimal mark
MISSING = ("", "na", "n/a", "#n/a", "nan", "-nan", "null", "none")
SAMPLE_ROWS = 400

_NUMBER = re.compile(r"[-+\u2212]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.I)
# 1,234 may be a thousand, so it proves nothing; 0,234 and 1,23 do.
DECIMAL_COMMA = re.compile(r"(?i)^[-+]?((0\d*|\d{4,})?,\d+|\d+,(\d\d?|\d{4,}|\d+e[-+]?\d+))$")
_NAME_AND_UNIT = re.compile(r"(.*?)\s*[(\[]([^()\[\]]*)[)\]]")
_UNIT = re.compile(r"[(\[].*[)\]]|[numkcµμ]?[sAVWJCgm](/s)?|Hz|%|-|units?|")


@dataclass(frozen=True)
class Column:
    """`title` is the header's cell, as in "Current (mA)"; `name` and `unit` are its parts."""

    index: int
    title: str
    name: str
    unit: str

    @classmethod
    def titled(cls, index: int, title: str, unit: str = "") -> Self:
        """`unit` is the cell under the title, if the table has a row of units."""
        parts = _NAME_AND_UNIT.fullmatch(title)
        name, unit = parts.groups() if parts else (title, unit.strip("()[]-"))
        return cls(index, title, name, unit.strip())

    def answers_to(self, name: str) -> bool:
        """Case, spacing, `_.-/` and a bracketed unit are ignored."""
        return _key(name) in (_key(self.name), _key(self.title))

    def __str__(self) -> str:
        return f"column {self.title!r}" if self.title else f"column {self.index + 1}"


@dataclass(frozen=True)
class Dialect:
    separator: str
    decimal_comma: bool
    width: int
    lines_above: int
    has_header: bool
    commented_header: bool
    columns: list[Column]
    preamble: list[list[str]]


@dataclass(frozen=True)
class _Row:
    last_line: int
    cells: list[str]


def sniff(text: str) -> Dialect | None:
    """None if the text has no rows."""
    splits = {separator: _split(text, separator) for separator in SEPARATORS}
    separator = max(splits, key=lambda s: _agreement(splits[s]))
    if not _agreement(splits[separator]):
        separator = "\t"
    rows = splits[separator]
    if not rows:
        return None
    width = _width(rows)
    header, first = _find_header(rows, width)
    body = [row.cells for row in rows[first:] if len(row.cells) == width]
    titles = [] if header is None else _titles(rows[header].cells, body, width)
    units = rows[first - 1].cells if header is not None and first > header + 1 else []
    blanks = [""] * width
    columns = list(map(Column.titled, range(width), titles + blanks, units + blanks))
    while columns and not columns[-1].title and not any(c[len(columns) - 1] for c in body):
        columns.pop()
    return Dialect(
        separator=separator,
        decimal_comma=any(DECIMAL_COMMA.fullmatch(c) for row in body for c in row if "," in c),
        width=width,
        lines_above=rows[first - 1].last_line if first else 0,
        has_header=header is not None,
        commented_header=header is not None and rows[header].cells[0].startswith("#"),
        columns=columns,
        preamble=[row.cells for row in rows[: first if header is None else header]],
    )


def is_aligned(text: str) -> bool:
    """Whether the last lines line their columns up with runs of spaces, which no one separator
    splits."""
    lines = text.strip().splitlines()[-3:]
    padded = (re.search(r"\S  +\S", line) and not re.search(r"[\t;|,]", line) for line in lines)
    return bool(lines) and all(padded)


def _split(text: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    rows = []
    try:
        for cells in islice(reader, SAMPLE_ROWS):
            stripped = [cell.strip(' \t\xa0"') for cell in cells]
            if any(stripped):
                rows.append(_Row(reader.line_num, stripped))
    except csv.Error:  # under the wrong separator, a long line is one oversized cell
        return []
    return rows


def _width(rows: list[_Row]) -> int:
    """The width of the table proper, which holds more cells than the titles above it."""
    counts = Counter(len(row.cells) for row in rows if not row.cells[0].startswith("#"))
    return max(counts, key=lambda width: width * counts[width], default=len(rows[-1].cells))


def _agreement(rows: list[_Row]) -> int:
    """How many rows the separator splits alike, if that is usual at the end of the sample."""
    width = _width(rows) if rows else 1
    alike = [len(row.cells) == width for row in rows]
    return sum(alike) if width > 1 and any(alike[-3:]) else 0


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not _is_number(cell)


def _find_header(rows: list[_Row], width: int) -> tuple[int | None, int]:
    """The positions of the header, if there is one, and of the first row of data."""
    full = [i for i, row in enumerate(rows) if len(row.cells) == width] or [0]
    tail = [rows[i].cells for i in full[len(full) // 2 :][-20:]]
    numeric = [
        index
        for index, cells in enumerate(zip(*tail, strict=True))
        if sum(map(_is_number, cells)) > sum(map(_is_word, cells))
    ]
    if not numeric:
        header = next((i for i in full if 2 * sum(map(bool, rows[i].cells)) > width), full[0])
        return header, header + 1

    def tally(cells: list[str]) -> tuple[int, int]:
        held = [cells[index] for index in numeric if index < len(cells)]
        return sum(map(_is_word, held)), sum(map(_is_number, held))

    worded: list[int] = []
    for i, row in enumerate(rows):
        words, numbers = tally(row.cells)
        if len(row.cells) == width and numbers and not words:
            break
        # A column may be named by a number, but under a header such a row is faulty data.
        named = 2 * words > len(numeric) or (words and _counts_up(row.cells, least=2))
        if named and not (numbers and worded) and len(row.cells) >= max(width - 1, 1):
            worded.append(i)
    if not worded:
        first = next(i for i in full if tally(rows[i].cells)[1])
        return (first, first + 1) if _counts_up(rows[first].cells, least=8) else (None, first)
    last = worded[-1]
    under_names = last - 1 in worded and all(map(_UNIT.fullmatch, rows[last].cells))
    return last - under_names, last + 1


def _counts_up(cells: list[str], least: int) -> bool:
    """Whether this is a header of column numbers, as pandas writes for an array."""
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    stepwise = all(b == a + 1 for a, b in pairwise(numbers))
    return stepwise and len(numbers) >= max(len(cells) - 2, least)


def _titles(cells: list[str], body: list[list[str]], width: int) -> list[str]:
    titles = [cells[0].lstrip("#").strip(), *cells[1:]]
    if cells[0] == "#" and len(cells) > width:  # numpy.savetxt's "# a b c"
        return titles[1:]
    if len(cells) < width and any(row[-1] for row in body):  # R leaves row names untitled
        return ["", *titles]
    return titles


def _key(name: str) -> str:
    return re.sub(r"[\s_./-]+", "", name.casefold())
