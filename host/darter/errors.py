"""The failures that darter explains. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave or asked for cannot be used. Exit status 2."""


class RunError(RuntimeError):
    """A board, link or tool failed during the work. Exit status 1."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest choice or else all of them."""
    known = sorted(choices)
    nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
    return InputError(f"unknown {kind} {name!r}: {hint}")
