"""The libraries of the `drone` extra are imported only where they are used."""

from collections.abc import Iterator
from contextlib import contextmanager

from darter.errors import InputError


@contextmanager
def drone_extra(purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"{purpose} needs {error.name}: pip install 'darter[drone]'") from None
