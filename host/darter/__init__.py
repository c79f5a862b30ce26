"""Insect brains on microcontrollers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from darter._core import Command
    from darter.config import Config
    from darter.controller import Controller
    from darter.errors import InputError
    from darter.tables import Tables

__all__ = ["Command", "Config", "Controller", "InputError", "Tables"]

# Imported on first use, which keeps `darter --help` from loading NumPy.
_HOMES = {
    "Command": "_core",
    "Config": "config",
    "Controller": "controller",
    "InputError": "errors",
    "Tables": "tables",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'darter' has no attribute {name!r}")
    return getattr(import_module(f"darter.{_HOMES[name]}"), name)
