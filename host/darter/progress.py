"""Progress of long work. Library code reports to a callback; the command line draws it."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Takes what is being done, how many steps are finished, and their total if it is known."""


def silent(task: str, done: int, total: int | None) -> None:
    """The default, which shows nothing."""
