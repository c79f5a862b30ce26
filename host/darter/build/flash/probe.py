"""Flashing through a debug probe, by pyOCD."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from darter.build.boards import Board
from darter.build.flash.route import WRITING, Connection, Place, check_chip, tool
from darter.build.image import Image
from darter.errors import InputError, RunError
from darter.progress import Progress

DESCRIPTION = "a debug probe, through pyOCD"

_OPTIONS = {
    "auto_unlock": False,  # which would erase a locked chip on connecting
    "no_config": True,  # a stray pyocd.yaml could ask for a chip erase
    "cache.enable_memory": False,  # so that verifying reads the chip
}


class _Probe:
    def __init__(self, session: Any) -> None:
        self._session, self._target = session, session.target

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._target.read_memory_block8(address, size))

    def write(self, image: Image, progress: Progress) -> None:
        self._target.reset_and_halt()  # or the old firmware's DMA writes over the flash routine
        loader = tool("pyocd.flash.loader").MemoryLoader(
            self._session,
            progress=lambda share: progress(WRITING, round(100 * share), 100),
            chip_erase="sector",
        )
        loader.add_data(image.origin, image.data).commit()

    def start(self, image: Image) -> None:
        self._target.reset()


def _choose(unique_id: str | None) -> Any:
    helper = tool("pyocd.core.helpers").ConnectHelper
    probes = helper.get_all_connected_probes(blocking=False, unique_id=unique_id)
    if not probes:
        named = f" whose ID has {unique_id!r}" if unique_id else ""
        raise InputError(f"no debug probe{named} is connected: `darter doctor` lists them")
    if len(probes) > 1:
        ids = ", ".join(probe.unique_id for probe in probes)
        raise InputError(f"several probes are connected: pass --probe with one of {ids}")
    return probes[0]


@contextmanager
def connect(board: Board, place: Place) -> Iterator[Connection]:
    options = _OPTIONS | {"target_override": board.flashing.pyocd_target}
    try:
        with tool("pyocd.core.session").Session(_choose(place.probe), options=options) as session:
            if session.target.is_locked():
                raise InputError(
                    "the chip is locked against probes. Unlocking erases all of it, so darter "
                    f"leaves that to you: pyocd erase --mass --target {options['target_override']}"
                )
            if chip_id := board.flashing.chip_id:
                check_chip(board, session.target.read32(chip_id.address))
            yield _Probe(session)
    except tool("pyocd.core.exceptions").Error as error:
        raise RunError(f"pyOCD failed: {error}") from None
