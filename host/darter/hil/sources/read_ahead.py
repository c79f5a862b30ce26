"""Decodes a file in a thread, so that in real time a slow frame neither leaves late nor keeps an
answer waiting."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace

from darter.hil.sources.base import Item, Source

_DEPTH = 64


@contextmanager
def read_ahead(source: Source) -> Iterator[Source]:
    """A camera or a closed loop has no future to read, and is left as it is."""
    if source.endless or source.steer:
        yield source
        return
    pool = ThreadPoolExecutor(1)

    def fetch() -> Item:
        return next(source.items, None)

    def items() -> Iterator[Item]:
        while (item := queue.popleft().result()) is not None:
            queue.append(pool.submit(fetch))
            yield item

    try:
        queue = deque(pool.submit(fetch) for _ in range(_DEPTH))
        wait(queue)
        yield replace(source, items=items())
    finally:
        pool.shutdown(cancel_futures=True)
