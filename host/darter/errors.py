"""The failures that darter explains. The command line prints them without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MOST_CHOICES = 12


class InputError(ValueError):
    """Something that the user gave or asked for cannot be used. Exit status 2."""


class RunError(RuntimeError):
    """A board, link or tool failed during the work. Exit status 1."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest choice or else a list."""
    known = sorted(choices)
    nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
    some = ", ".join(known[:_MOST_CHOICES]) + (", …" if len(known) > _MOST_CHOICES else "")
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {some}"
    return InputError(f"unknown {kind} {name!r}: {hint}")


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the import of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}: install darter's `{extra}` extra") from None
