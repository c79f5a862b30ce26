"""The operator, at a terminal. A held key repeats, so an enable arrives only while it is held."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from darter.errors import InputError, needs_extra

if TYPE_CHECKING:
    from prompt_toolkit.input import Input

HELP = (
    "Hold SPACE to take off and fly; let go to hover and land.\n"
    "Arrows move it, W and S climb and sink, A and D turn. Ctrl-C lands. BACKSPACE cuts the motors."
)

_STICKS = {
    "up": (1, 0, 0, 0),
    "down": (-1, 0, 0, 0),
    "right": (0, 1, 0, 0),
    "left": (0, -1, 0, 0),
    "s": (0, 0, 1, 0),
    "w": (0, 0, -1, 0),
    "d": (0, 0, 0, 1),
    "a": (0, 0, 0, -1),
}
_QUIT, _KILL = "c-c", "c-h"


class Orders(NamedTuple):
    enable: bool | None = None  # None while no key has come
    sticks: tuple[int, int, int, int] | None = None
    quit: bool = False
    kill: bool = False


class Keyboard:
    def __init__(self, terminal: "Input") -> None:
        self._terminal = terminal

    def read(self) -> Orders:
        """What has been typed since the last call. Any key but the space bar ends the enable."""
        presses = self._terminal.read_keys()
        keys = [getattr(press.key, "value", press.key).lower() for press in presses]
        sticks = [_STICKS[key] for key in keys if key in _STICKS]
        return Orders(
            enable=set(keys) == {" "} if keys else None,
            sticks=sticks[-1] if sticks else None,
            quit=_QUIT in keys or self._terminal.closed,
            kill=_KILL in keys,
        )


@contextmanager
def open_keyboard() -> Iterator[Keyboard]:
    if not sys.stdin.isatty():
        raise InputError("flying needs an operator at the keyboard, and this input is no terminal")
    with needs_extra("drone"):
        from prompt_toolkit.input import create_input

    terminal = create_input()
    with terminal.raw_mode():
        yield Keyboard(terminal)
