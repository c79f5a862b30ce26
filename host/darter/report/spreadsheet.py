"""Users' text in the CSV files that darter writes."""

import re

_FORMULA = re.compile(r"[=@]|[-+](?![\d.]+(e[-+]?\d+)?$).", re.I | re.S)


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running a cell that begins like a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
