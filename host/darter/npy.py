"""Users' .npy files, mapped and not read, so that one of any size opens at once."""

from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from darter.errors import InputError

_ARCHIVE_OR_PICKLE = (b"PK\x03\x04", b"\x80")


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(np.lib.format.MAGIC_PREFIX))


def is_saved_array(path: Path) -> bool:
    """Whether it begins as anything that NumPy saves, including what `open_npy` refuses."""
    return _magic(path).startswith((np.lib.format.MAGIC_PREFIX, *_ARCHIVE_OR_PICKLE))


def open_npy(path: Path) -> NDArray[Any]:
    if _magic(path).startswith(_ARCHIVE_OR_PICKLE):
        raise InputError(f"{path}: this is an archive or a pickle; save one array with numpy.save")
    try:
        return np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError, OverflowError, SyntaxError, TypeError, TokenError):
        raise InputError(
            f"cannot read {path} as a .npy array: it is damaged, cut short, or holds objects and "
            "not numbers"
        ) from None
