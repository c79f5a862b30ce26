"""A clear message in place of a failed import of an optional library."""

from collections.abc import Iterator
from contextlib import contextmanager

from darter.errors import InputError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}: install darter's `{extra}` extra") from None
