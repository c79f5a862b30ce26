"""Finished builds, kept in the user's cache folder under a hash of all that went into them."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from darter.errors import needs_extra

with needs_extra("firmware"):
    from platformdirs import user_cache_path


KEPT_FOR_S = 14 * 24 * 3600


def cached(ingredients: Iterable[bytes], make: Callable[[Path], bytes]) -> bytes:
    """The result of `make`, which gets an empty folder to work in.

    A result appears by one rename, so processes that race each see all of it or none.
    """
    key = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in ingredients))
    folder = Path(os.environ.get("DARTER_CACHE") or user_cache_path("darter")) / "firmware"
    entry = folder / f"{key.hexdigest()[:32]}.build"
    with suppress(FileNotFoundError):
        stored = entry.read_bytes()
        digest, content = stored[: key.digest_size], stored[key.digest_size :]
        if hashlib.sha256(content).digest() == digest:
            os.utime(entry)
            return content
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as work:
        content = make(Path(work))
        finished = Path(work, entry.name)
        finished.write_bytes(hashlib.sha256(content).digest() + content)
        finished.replace(entry)
    _forget_unused(folder)
    return content


def _forget_unused(folder: Path) -> None:
    for entry in folder.glob("*.build"):
        with suppress(FileNotFoundError):
            if entry.stat().st_mtime < time.time() - KEPT_FOR_S:
                entry.unlink()
