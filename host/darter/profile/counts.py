"""Instructions and cycles of a brain's steps, by stage, inside a board's own image."""

import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from darter.build.boards import check_takes_inputs
from darter.build.firmware import Firmware, build_firmware
from darter.errors import InputError
from darter.hil.emulator import chip_of
from darter.hil.emulator.program import Program
from darter.hil.messages import NO_SENSE, STAGES
from darter.tables import Tables

Bytes = NDArray[np.uint8]

_BRAIN = struct.Struct("<12xII")  # reset and step, of a darter_brain with 32-bit pointers


@dataclass(frozen=True)
class Counts:
    outputs: Bytes
    instructions: dict[str, NDArray[np.int64]]
    """For each step, by stage and as the "total". Counted exactly."""
    cycles: dict[str, NDArray[np.int64]]
    """Likewise, but estimated."""
    peak_stack: int
    by_function: Counter[str]
    """Instructions over all steps."""


class StepCounter:
    """Calls the brain that is linked into some firmware, without the link around it."""

    def __init__(self, firmware: Firmware, tables: Tables) -> None:
        self._program = program = Program(firmware.elf, firmware.board.cpu)
        chip_of(firmware.board).attach_arithmetic(program.machine)
        self._hooks, self._shape = program.machine.hooks, tables.shape
        brain = program.read(program.address(f"darter_brain_{tables.brain}"), _BRAIN.size)
        self._reset, self._step = _BRAIN.unpack(brain)
        header_bytes = len(tables.block) - len(tables.body)
        self._tables = program.address("darter_embedded_tables") + header_bytes
        self._state = program.put(bytes(tables.shape.state_bytes))
        self._sense = program.put(NO_SENSE)
        self._input = program.put(bytes(tables.shape.input_bytes))
        self._output = program.put(bytes(tables.shape.output_bytes))
        self._probe = program.put(struct.pack("<II", *program.callback(self._stage_ended)))
        self._outputs: list[bytes] = []
        self._costs: list[list[list[int]]] = []
        self._outside_steps: Counter[str] = Counter()
        self.reset()

    def reset(self) -> None:
        before = self._program.by_function()
        self._program.call(self._reset, self._tables, self._state)
        self._outside_steps += self._program.by_function() - before

    def step(self, sense: bytes, sample: bytes) -> bytes:
        program = self._program
        program.write(self._sense, sense)
        program.write(self._input, sample)
        self._costs.append([[0, 0] for _ in STAGES])
        self._stage_start = self._hooks.instructions, self._hooks.cycles
        places = (self._tables, self._state, self._sense, self._input, self._output, self._probe)
        cost = program.call(self._step, *places)
        self._costs[-1].append([cost.instructions, cost.cycles])
        self._outputs.append(program.read(self._output, self._shape.output_bytes))
        return self._outputs[-1]

    def _stage_ended(self, stage: int) -> None:
        now = self._hooks.instructions, self._hooks.cycles
        for unit in range(2):
            self._costs[-1][stage][unit] += now[unit] - self._stage_start[unit]
        self._stage_start = now

    def counts(self) -> Counts:
        """Of every step so far."""
        names = (*STAGES, "total")
        costs = np.array(self._costs, np.int64).reshape(-1, len(names), 2)
        outputs = np.frombuffer(b"".join(self._outputs), np.uint8)
        return Counts(
            outputs.reshape(-1, self._shape.output_bytes),
            dict(zip(names, costs[:, :, 0].T, strict=True)),
            dict(zip(names, costs[:, :, 1].T, strict=True)),
            self._program.peak_stack,
            self._program.by_function() - self._outside_steps,
        )


def count_steps(
    board_name: str,
    tables: Tables,
    senses: Bytes | None,
    inputs: Bytes,
    *,
    toolchain: str = "zig",
    defines: Sequence[str] = (),
) -> Counts:
    """Steps a brain from reset through rows of input bytes. Without senses, they are all zero."""
    sense_bytes = len(NO_SENSE)
    if senses is None:
        senses = np.zeros((len(inputs), sense_bytes), np.uint8)
    if inputs.nbytes != len(inputs) * tables.shape.input_bytes:
        raise InputError(f"each input must be {tables.shape.input_bytes} bytes")
    if senses.nbytes != len(inputs) * sense_bytes:
        raise InputError(f"each input needs a sense of {sense_bytes} bytes")
    check_takes_inputs(board_name)
    firmware = build_firmware(board_name, tables, toolchain=toolchain, defines=defines)
    counter = StepCounter(firmware, tables)
    for sense, sample in zip(senses, inputs, strict=True):
        counter.step(sense.tobytes(), sample.tobytes())
    return counter.counts()
