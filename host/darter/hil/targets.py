"""Targets: anything that runs a brain behind the link, from this process to a real board."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from darter import layout
from darter._core import Command, decode_command, encode_sense
from darter._node import DesktopBoard, node_memory
from darter.errors import InputError, RunError
from darter.hil import ports
from darter.hil.client import Answer, Client, Silence
from darter.hil.messages import CHUNK_BYTES, NO_SENSE, SPAN, Identity, Reply, step_packet_bytes
from darter.progress import Progress, silent
from darter.tables import Tables

if TYPE_CHECKING:
    from darter.config import Config


class Rebooted(RunError):
    """The board started afresh, and so lost its brain's state."""


class Target:
    """A board that has the given tables in force, and whose brain has just been reset."""

    def __init__(
        self, name: str, client: Client, identity: Identity, tables: Tables, load: bool = False
    ) -> None:
        self.name = name
        self.client = client
        self.identity = identity
        self.tables = tables
        self.warnings: list[str] = []
        if identity.hash != tables.hash and not load:
            raise InputError(
                f"{name} holds other tables ({_summary(identity)}) than these "
                f"({_summary(tables)}): give the configuration that it was built with, "
                "flash it again, or send these with --load-tables (`darter hil`)"
            )
        self.restart()

    def restart(self) -> None:
        """Puts the tables in force if they are not, as after a reboot, and resets the brain."""
        if self.identity.hash != self.tables.hash:
            self._load_tables()
        self.client.usual_answer_bytes = step_packet_bytes(self.tables.shape)[1]
        self.reset()

    def identify(self) -> Identity:
        """Asks again, for fresh fault counters and stack depth."""
        self.identity = self.client.identify()
        return self.identity

    def reset(self) -> None:
        self._ask("reset", layout.pack("darter_reset", {"hash": self.tables.hash}))

    def exchange(self, data: bytes, sense: bytes = NO_SENSE) -> Reply:
        """Steps any brain on one input, exactly once however often the link has to retry."""
        if len(data) != self.tables.shape.input_bytes:
            raise InputError(
                f"the brain takes {self.tables.shape.input_bytes} bytes, not {len(data)}"
            )
        request = self.client.send("step", sense + data)
        *_, answer = self.client.insist(request)
        return self.reply(answer, request.sent_s)

    def reply(self, answer: Answer, sent_s: float) -> Reply:
        return Reply.parse(self._body(answer), self.tables.shape, answer.received_s - sent_s)

    def step(
        self, frame: ArrayLike, gyro: Iterable[float] | None = None, dt: float | None = None
    ) -> Command:
        return decode_command(self.exchange(self.pixels(frame), encode_sense(gyro, dt)).output)

    def pixels(self, frame: ArrayLike) -> bytes:
        """The input bytes of a frame that suits the brain."""
        array, shape = np.asarray(frame), self.tables.shape
        if not shape.steers:
            raise InputError(f"the {self.tables.brain} brain does not steer: use exchange()")
        if array.dtype != np.uint8 or array.shape != (shape.height, shape.width):
            raise InputError(
                f"a frame must be uint8 of shape ({shape.height}, {shape.width}), "
                f"not {array.dtype} of shape {array.shape}"
            )
        return array.tobytes()

    def read_learned(self) -> bytes:
        size = self.tables.shape.learned_bytes
        spans = (SPAN.pack(at, min(CHUNK_BYTES, size - at)) for at in range(0, size, CHUNK_BYTES))
        return b"".join(self._ask("read_learned", span) for span in spans)

    def write_learned(self, learned: bytes) -> None:
        size = self.tables.shape.learned_bytes
        if len(learned) != size:
            raise InputError(f"the brain has {size} learned bytes, not {len(learned)}")
        self._send_pieces("write_learned", learned)

    def _load_tables(self) -> None:
        block = self.tables.block
        if len(block) > self.identity.room_bytes:
            raise InputError(
                f"these tables take {len(block):,} bytes and {self.name} has room for "
                f"{self.identity.room_bytes:,} in RAM: flash them with `darter flash`"
            )
        self._send_pieces("stage_tables", block)
        self._ask("adopt_tables", SPAN.pack(0, len(block)))
        self.identify()

    def _send_pieces(self, kind: str, data: bytes) -> None:
        for offset in range(0, len(data), CHUNK_BYTES):
            piece = data[offset : offset + CHUNK_BYTES]
            self._ask(kind, SPAN.pack(offset, len(piece)) + piece)

    def _ask(self, kind: str, body: bytes) -> bytes:
        return self._body(self.client.ask(kind, body))

    def _body(self, answer: Answer) -> bytes:
        if answer.verdict == "done":
            return answer.body
        if answer.verdict in ("not_reset", "other_tables"):
            raise Rebooted(f"{self.name} restarted (cause: {self.identify().boot_story})")
        if answer.verdict == "no_room":
            raise InputError(f"{self.name} has too little RAM to run these tables")
        if answer.verdict == "bad_tables":
            status = layout.enum("darter_tables_status").get(int.from_bytes(answer.body), "unknown")
            raise RunError(
                f"{self.name} kept its {self.identity.brain} tables and refused the new "
                f"{self.tables.brain} ones ({status.replace('_', ' ')}): use `darter flash`"
            )
        raise RunError(f"{self.name} refused a request ({answer.verdict.replace('_', ' ')})")


def _summary(held: Identity | Tables) -> str:
    size = f" {held.shape.width}×{held.shape.height}" if held.shape.width else ""
    return f"{held.brain}{size}, hash {held.hash:08x}" if held.brain else "none"


@contextmanager
def _greet_port(name: str, baud: int) -> Iterator[tuple[Client, Identity]]:
    with closing(ports.open_port(name, baud)) as port:
        client = Client(port, baud)
        try:
            identity = client.identify()
        except Silence:
            raise ports.diagnose_silence(name, port, client) from None
        yield client, identity


def identify(port: str, baud: int = ports.DEFAULT_BAUD) -> Identity:
    """Who is on a serial port or pyserial URL. It changes nothing on the board."""
    with _greet_port(port, baud) as (_, identity):
        return identity


@contextmanager
def open_target(
    spec: str,
    tables: Tables,
    config: "Config | None" = None,
    *,
    baud: int = ports.DEFAULT_BAUD,
    load: bool = False,
    progress: Progress = silent,
) -> Iterator[Target]:
    """Connects to `desktop`, `emu:BOARD`, a serial port or a pyserial URL.

    A board that holds other tables is refused, unless `load` allows sending it these."""
    if spec == "desktop":
        client = Client(DesktopBoard(tables.block, node_memory(tables.shape)))
        yield Target(spec, client, client.identify(), tables)
    elif spec.startswith("emu:"):
        from darter.hil.emulator import open_board

        board = open_board(spec.removeprefix("emu:"), tables, config, progress=progress)
        with closing(board):
            client = Client(board)
            yield Target(spec, client, client.identify(), tables)
    else:
        with _greet_port(spec, baud) as (client, identity):
            target = Target(spec, client, identity, tables, load)
            target.warnings += ports.latency_warnings(spec, client)
            yield target
