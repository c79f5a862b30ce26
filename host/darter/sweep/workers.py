"""Flies batches of trials on this machine's cores, or on a Dask cluster."""

import hashlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from joblib import Parallel, delayed

from darter._core import Core
from darter.config import Config
from darter.controller import tables_for
from darter.errors import InputError, RunError, needs_extra
from darter.hunt import fly, world_for
from darter.hunt.crowd import fly_crowd
from darter.sim import Outcome
from darter.sim.backgrounds import list_backgrounds

_CONNECT_S = 10


class Batch(NamedTuple):
    fingerprint: str
    config: Config
    seed: int
    indices: list[int]


Flown = tuple[Batch, list[list[Outcome]]]


def fingerprint(config: Config, seed: int) -> str:
    """Changes with anything that can change a trial, the files that it reads included."""
    facts = (version("darter"), seed, tables_for(config).hash, config.model_dump_json())
    digest = hashlib.sha256(repr(facts).encode())
    for source in (config.prey.file, *list_backgrounds(config.scene.background)):
        if isinstance(source, Path):
            with source.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:24]


def fly_batch(batch: Batch) -> Flown:
    if fingerprint(batch.config, batch.seed) != batch.fingerprint:
        raise RunError("a worker has another version of darter, or of the scene's files")
    world, block = world_for(batch.config), tables_for(batch.config).block
    pilots = [Core(block) for _ in range(batch.config.scene.agents)]
    if len(pilots) > 1:
        return batch, [fly_crowd(world, pilots, batch.seed, index) for index in batch.indices]
    return batch, [[fly(world.trial(batch.seed, index), pilots[0])] for index in batch.indices]


def on_cores(batches: Sequence[Batch], jobs: int | None) -> Iterator[Flown]:
    workers = Parallel(jobs or -1, return_as="generator_unordered", batch_size=1)
    yield from workers(map(delayed(fly_batch), batches))


def on_cluster(batches: Sequence[Batch], address: str) -> Iterator[Flown]:
    with needs_extra("cluster"):
        from distributed import Client, as_completed
        from distributed.comm.addressing import get_address_host
    try:
        get_address_host(address)  # Client hangs on an address that it cannot parse
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address!r} is not a scheduler's address: {error}") from None
    except OSError:
        raise RunError(f"no Dask scheduler answers at {address}") from None
    with client:
        for future in as_completed(client.map(fly_batch, batches, pure=False), loop=client.loop):
            yield future.result()
