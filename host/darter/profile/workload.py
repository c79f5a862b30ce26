"""The inputs on which a brain is profiled."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import count

import numpy as np

from darter.config import Config
from darter.hil.sources import open_source
from darter.hil.sources.base import Sample, Source
from darter.tables import Tables

NOISE = "noise"


def default_source(tables: Tables) -> str:
    return "sim" if tables.shape.steers else NOISE


def open_workload(
    source: str, tables: Tables, config: Config, seed: int
) -> AbstractContextManager[Source]:
    """Any source that `darter hil` takes, or random bytes, which suit every brain."""
    if source != NOISE:
        return open_source(source, tables, config, seed=seed)

    def noise() -> Iterator[Sample]:
        rng = np.random.default_rng(seed)
        return (Sample(frame, 0.0, rng.bytes(tables.shape.input_bytes)) for frame in count())

    return nullcontext(Source(noise(), config.camera.fps))


def describe(source: str, tables: Tables, config: Config, seed: int) -> str:
    shape = tables.shape
    size = f"{shape.width}×{shape.height}" if shape.width else f"{shape.input_bytes} bytes"
    if source == "sim":
        return f"{size}, closed-loop trials against {config.scene.background}, seed {seed}"
    return f"{size}, random bytes, seed {seed}" if source == NOISE else f"{size}, {source}"
