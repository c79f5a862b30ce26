"""Writes a checked image to a checked board, reads it back, and greets it."""

from collections.abc import Sequence
from typing import NamedTuple

from darter.build.boards import Board
from darter.build.flash import dfu, probe, serial, uf2
from darter.build.flash.occupant import check_occupant
from darter.build.flash.route import Place
from darter.build.image import Image
from darter.errors import InputError, RunError
from darter.hil.targets import identify
from darter.progress import Progress, silent

__all__ = ["ROUTES", "Flashed", "Place", "choose_route", "flash", "plan"]

ROUTES = {"probe": probe, "serial": serial, "dfu": dfu, "uf2": uf2}


class Flashed(NamedTuple):
    replaced: str
    verified: bool
    """By reading every byte back."""
    confirmed: bool
    """By a handshake with the running firmware."""


def choose_route(board: Board, asked: str | None, place: Place) -> str:
    routes = board.flashing.routes
    if not routes:
        raise InputError(
            f"darter cannot flash {board.name}: build it, and use the board's own tool"
        )
    name = asked or ("probe" if place.probe else "uf2" if place.drive else routes[0])
    if name not in routes:
        raise InputError(f"{board.name} is flashed by {' or '.join(routes)}, not {name}")
    return name


def plan(board: Board, image: Image, route: str, place: Place) -> Sequence[str]:
    """What `flash` would do."""
    steps = [f"Connect by {ROUTES[route].DESCRIPTION}, and check that the chip is right."]
    if route != "uf2":
        steps.append("Stop if the flash holds a bootloader, or other firmware without --overwrite.")
    steps.append(
        f"Write {len(image.data):,} bytes at {image.origin:#010x} "
        f"({board.name}, tables {image.label.tables_hash:08x}), erasing only their sectors."
    )
    if route != "uf2":
        steps.append("Read them back and compare, then start the firmware.")
    if place.port:
        steps.append(f"Confirm by a handshake on {place.port} at {image.label.baud} baud.")
    return steps


def flash(
    board: Board,
    image: Image,
    route: str,
    place: Place,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Flashed:
    with ROUTES[route].connect(board, place) as connection:
        replaced = check_occupant(board, connection, overwrite)
        connection.write(image, progress)
        progress("Verifying", 0, None)
        held = connection.read(image.origin, len(image.data))
        if held is not None and held != image.data:
            same = next((i for i, byte in enumerate(held) if byte != image.data[i]), len(held))
            raise RunError(
                f"the flash differs from the image at {image.origin + same:#010x}, "
                "so it was not started: flash it again"
            )
        connection.start(image)
    if place.port:
        _confirm(board, image, place.port)
    return Flashed(replaced, verified=held is not None, confirmed=bool(place.port))


def _confirm(board: Board, image: Image, port: str) -> None:
    try:
        identity = identify(port, image.label.baud)
    except (InputError, RunError) as error:
        raise RunError(f"the image was written, but the handshake failed: {error}") from None
    if (identity.board, identity.hash) != (board.name, image.label.tables_hash):
        raise RunError(
            f"the image was written, but {port} answers as {identity.board} with tables "
            f"{identity.hash:08x}, not {image.label.tables_hash:08x}: is it another board's port?"
        )
