"""The live view in a terminal: the eye, the prey, and how the link is doing.

It writes escape codes itself. A widget library takes tens of milliseconds to style this many
cells, and would hold the interpreter for several frames each time."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

import click
import numpy as np
from numpy.typing import NDArray

from darter._core import Shape, decode_command
from darter.hil.recorder import Recorder

_REFRESH_S = 0.125
_DARKEST, _GREYS, _PREY, _FOVEA = 232, 24, 202, 37  # in the 256-colour palette
_UPPER = np.array([f"\x1b[38;5;{colour};" for colour in range(256)], object)
_LOWER = np.array([f"48;5;{colour}m▀" for colour in range(256)], object)
_CLEAR_BELOW, _CLEAR_RIGHT, _PLAIN = "\x1b[J", "\x1b[K", "\x1b[0m"
_TEXT_ROWS = 4


def eye_colours(shape: Shape, data: bytes, output: bytes, shrink: int) -> NDArray[np.intp]:
    """The frame as palette colours, with a cross about the prey and a dot at the fovea."""
    frame = np.frombuffer(data, np.uint8).reshape(shape.height, shape.width)
    rows, columns = shape.height // shrink, shape.width // shrink
    blocks = frame[: rows * shrink, : columns * shrink].reshape(rows, shrink, columns, shrink)
    colours: NDArray[np.intp] = _DARKEST + (blocks.mean((1, 3)) * _GREYS / 256).astype(np.intp)
    command = decode_command(output) if shape.steers else None
    if command and command.prey and command.fovea:
        marks = [(command.fovea, 0, 0, _FOVEA)]
        for reach in (-3, -2, 2, 3):
            marks += [(command.prey, reach, 0, _PREY), (command.prey, 0, reach, _PREY)]
        for (x, y), right, down, colour in marks:
            row, column = int((y + 0.5) // shrink) + down, int((x + 0.5) // shrink) + right
            if 0 <= row < rows and 0 <= column < columns:
                colours[row, column] = colour
    return colours


def draw(recorder: Recorder, fps: float, columns: int, rows: int) -> list[str]:
    """The lines of one view, fitted to a terminal of this size."""
    if recorder.latest is None:
        return ["waiting for the first frame"]
    sample, reply = recorder.latest
    shape, tally = recorder.target.tables.shape, recorder.tally
    lines, text = [], []
    if shape.width * shape.height == shape.input_bytes:
        room = 2 * max(1, rows - _TEXT_ROWS)
        shrink = max(-(-shape.width // columns), -(-shape.height // room))
        colours = eye_colours(shape, sample.data, reply.output, shrink)
        pairs = len(colours) // 2 * 2
        cells = _UPPER[colours[0:pairs:2]] + _LOWER[colours[1:pairs:2]]
        lines = ["".join(row) + _PLAIN for row in cells.tolist()]
    if shape.steers:
        command = decode_command(reply.output)
        prey = "prey at {:.1f}, {:.1f}".format(*command.prey) if command.prey else "no prey"
        text.append(f"{prey}   yaw {command.yaw_rate:+.2f}  pitch {command.pitch_rate:+.2f} rad/s")
    text += [
        f"frame {sample.frame}   {fps:.0f} frames/s   latency {reply.round_trip_s * 1e3:.1f} ms",
        f"dropped {tally.dropped}   late {tally.late}   mismatches {tally.mismatches}",
    ]
    return lines + [line[:columns] for line in text]


@contextmanager
def live_view(recorder: Recorder) -> Iterator[None]:
    """Redraws on standard error from a thread, so that a slow terminal delays no frame."""
    stop = threading.Event()

    def show() -> None:
        back, then, counted = "", perf_counter(), 0
        while not stop.wait(_REFRESH_S):
            now, frames = perf_counter(), recorder.tally.frames
            lines = draw(recorder, (frames - counted) / (now - then), *shutil.get_terminal_size())
            view = "".join(f"{line}{_CLEAR_RIGHT}\n" for line in lines)
            click.echo(back + view + _CLEAR_BELOW, nl=False, err=True, color=True)
            back = f"\r\x1b[{len(lines)}A"
            if now > then + 1:
                then, counted = now, frames
        click.echo(back + _CLEAR_BELOW, nl=False, err=True, color=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
