"""The desktop controller: the firmware's C core on the firmware's tables."""

from darter._core import Core
from darter.brains.dragonfly import make_tables as tables_for
from darter.config import Config
from darter.tables import Tables

__all__ = ["Controller", "tables_for"]


class Controller(Core):
    """Turns frames into commands with `step`, or `run` for a stack. `reset` starts afresh."""

    def __init__(self, source: Config | Tables) -> None:
        self.tables = source if isinstance(source, Tables) else tables_for(source)
        super().__init__(self.tables.block)
