"""Flies the same trials with the integer network, and with the float reference in its place.

python tools/quantization_cost.py
"""

import argparse
import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from darter import Config, Controller, layout
from darter._core import decode_command, encode_sense
from darter.brains.dragonfly import Network
from darter.hunt import Score, run_trials
from darter.sim import World

# The linker sends the core's call of the network here, and this hands it to Python.
SHIM = """
#include "brains/dragonfly/network.h"
extern const darter_brain darter_brain_dragonfly;
void (*reference)(const darter_point *places, darter_turn *turn);
darter_turn __wrap_darter_network_step(const void *tables, darter_point prey, darter_point fovea)
{
    darter_turn turn;
    reference((darter_point[]){prey, fovea}, &turn);
    return turn;
}
void brain_reset(const void *tables, void *state) { darter_brain_dragonfly.reset(tables, state); }
void brain_step(const void *tables, void *state, const void *sense, const void *frame, void *out)
{
    darter_brain_dragonfly.step(tables, state, sense, frame, out, 0);
}
"""
Words = ctypes.POINTER(ctypes.c_int32)


class FloatPilot:
    def __init__(self, config: Config, folder: Path) -> None:
        core, library = layout.FIRMWARE / "core", folder / "core.so"
        (folder / "shim.c").write_text(SHIM)
        sources = [folder / "shim.c", core / "fixed.c", *(core / "brains/dragonfly").glob("*.c")]
        flags = ["-O2", "-shared", "-fPIC", f"-I{core}", "-Wl,--wrap=darter_network_step"]
        subprocess.run(["cc", *flags, *sources, "-o", library], check=True)
        self.core, self.network = ctypes.CDLL(str(library)), Network.for_camera(config.camera)
        self.callback = ctypes.CFUNCTYPE(None, Words, Words)(self.turn)
        pointer = ctypes.cast(self.callback, ctypes.c_void_p).value
        ctypes.c_void_p.in_dll(self.core, "reference").value = pointer
        tables = Controller(config).tables
        self.tables, self.state = tables.body, ctypes.create_string_buffer(tables.shape.state_bytes)
        self.output = ctypes.create_string_buffer(tables.shape.output_bytes)
        self.turns = 0

    def turn(self, places, turn) -> None:
        screen, radian = layout.constant("DARTER_SCREEN_ONE"), layout.constant("DARTER_RADIAN")
        edge = layout.constant("DARTER_SCREEN_NEURONS") * self.network.spacing
        layers = self.network.step(*np.clip(np.reshape(places[:4], (2, 2)) / screen, -edge, edge))
        for i, value in enumerate([*layers.shift * screen, *layers.turn * radian]):
            turn[i] = round(value)
        self.turns += 1

    def reset(self) -> None:
        self.core.brain_reset(self.tables, self.state)

    def step(self, frame, gyro=None, dt=None):
        sense = encode_sense(gyro, dt)
        self.core.brain_step(self.tables, self.state, sense, frame.tobytes(), self.output)
        return decode_command(self.output.raw)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=77)
    options = parser.parse_args()
    config = Config.preset("dragonfly")
    with tempfile.TemporaryDirectory() as folder:
        floating = FloatPilot(config, Path(folder))
        for name, pilot in (("integer", Controller(config)), ("float", floating)):
            outcomes = run_trials(World(config), pilot, options.seed, range(options.trials))
            print(f"{name}: {Score.of(outcomes).capture_rate:.1%}")
    print(f"The float network made {floating.turns:,} turns.")


if __name__ == "__main__":
    main()
