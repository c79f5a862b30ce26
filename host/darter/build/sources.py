"""Which C files make up a build."""

from pathlib import Path

from darter.build.boards import Board
from darter.layout import FIRMWARE

CORE = FIRMWARE / "core"


def core_sources(brain: str) -> list[Path]:
    """The core with one brain, and without the flight code."""
    return [*sorted(CORE.glob("*.c")), *sorted((CORE / "brains" / brain).rglob("*.c"))]


def core_flags(brain: str) -> list[str]:
    return [f"-I{CORE}", f"-DDARTER_BRAINS(X)=X({brain})"]


def board_sources(board: Board) -> list[Path]:
    return sorted({path for pattern in board.sources for path in FIRMWARE.glob(pattern)})
