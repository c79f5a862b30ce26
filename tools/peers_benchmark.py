"""The dragonfly network beside its peers, in one run.

Needs arm-none-eabi-gcc and `pip install emx-onnx-cgen`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import onnxruntime

from darter import Config, Controller, layout
from darter.brains.dragonfly import Network, onnx_graph
from darter.hil.emulator.program import Program
from darter.sim import World

CORE = layout.FIRMWARE / "core"
ROUNDS = 7
WRAPPER = """
#include "brains/dragonfly/network.h"
void run(const darter_dragonfly_tables *tables, const darter_point *in, darter_turn *out)
{
    *out = darter_network_step(&tables->network, in[0], in[1]);
}
"""


def hunted(config, seed, frames=2000):
    """What the controller is given in closed-loop trials, a list a trial."""
    world, controller, trials = World(config), Controller(config), []
    while sum(map(len, trials)) < frames:
        trial, senses = world.trial(seed, len(trials)), []
        controller.reset()
        while not trial.done:
            frame, gyro = trial.sense()
            senses.append((frame.copy(), gyro))
            command = controller.step(frame, gyro)
            trial.advance(command.yaw_rate, command.pitch_rate)
        trials.append(senses)
    return trials


def controller_job(config, seed):
    controller, trials = Controller(config), hunted(config, seed)

    def job():
        for senses in trials:
            controller.reset()
            for frame, gyro in senses:
                controller.step(frame, gyro)
        return sum(map(len, trials))

    return job


def onnxruntime_jobs(model, places):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    feeds = [{"prey": pair[:1], "fovea": pair[1:]} for pair in places]
    batch = {"prey": places[:, 0].copy(), "fovea": places[:, 1].copy()}
    held, turn = places[0].copy(), np.zeros((1, 2), np.float32)
    binding = session.io_binding()
    binding.bind_cpu_input("prey", held[:1])
    binding.bind_cpu_input("fovea", held[1:])
    binding.bind_output("turn", "cpu", 0, np.float32, turn.shape, turn.ctypes.data)

    def bound():
        for pair in places:
            held[:] = pair
            session.run_with_iobinding(binding)
        assert np.allclose(turn, session.run(["turn"], feeds[-1])[0])
        return len(places)

    return {
        "onnxruntime, run": lambda: len([session.run(["turn"], feed) for feed in feeds]),
        "onnxruntime, bound buffers": bound,
        f"onnxruntime, batch of {len(places)}": lambda: len(session.run(["turn"], batch)[0]),
    }


def desktop(config, network, model, places, seed):
    weights = network.dense_weights()
    jobs = {
        "dense NumPy": lambda: len([network.step_dense(*pair, weights) for pair in places[:3]]),
        "factored NumPy": lambda: len([network.step(*pair) for pair in places[:300]]),
        **onnxruntime_jobs(model, places),
    }
    for side, background in ((21, "sky"), (21, "clutter"), (64, "sky"), (64, "clutter")):
        changes = {"camera": {"width": side, "height": side}, "scene": {"background": background}}
        name = f"Controller.step, {side}×{side}, {background}"
        jobs[name] = controller_job(config.updated(changes), seed)
    times = {name: [] for name in jobs}
    for _ in range(ROUNDS):  # interleaved, so that a busy machine slows them all alike
        for name, job in jobs.items():
            start = time.process_time()
            steps = job()
            times[name].append(1e6 * (time.process_time() - start) / steps)
    print(f"Desktop, µs of CPU a step, median of {ROUNDS}. Only Controller.step includes an eye.")
    for name, spent in times.items():
        print(f"  {name:38}{np.median(spent):12,.2f}")


def ours_on_m4(tables, places, work, toolchain):
    (work / "wrapper.c").write_text(WRAPPER)
    sources = [work / "wrapper.c", CORE / "brains/dragonfly/network.c", CORE / "fixed.c"]
    program = Program.compile(sources, ["run"], toolchain=toolchain, flags=[f"-I{CORE}"])
    body, given, out = (program.put(data) for data in (tables.body, bytes(16), bytes(16)))
    for pair in places:
        screen = np.rint(pair * layout.constant("DARTER_SCREEN_ONE")).astype("<i4")
        program.write(given, screen.tobytes())
        cost = program.call("run", body, given, out)
        angle = np.frombuffer(program.read(out, 16), "<i4")[2:]
        yield cost, angle / layout.constant("DARTER_RADIAN")


def peer_on_m4(model, places, work, flags):
    (work / "peer.onnx").write_bytes(model.SerializeToString())
    options = ["--model-name", "peer", "--input-dim", "batch=1", "--large-temp-threshold", "0"]
    command = [sys.executable, "-m", "emx_onnx_cgen", "compile", *options, work / "peer.onnx"]
    subprocess.run(command, check=True, capture_output=True)
    program = Program.compile([work / "peer.c"], ["peer"], toolchain="gcc", flags=flags)
    given, turn, shift, motor = (program.put(bytes(size)) for size in (16, 8, 8, 4 * 441))
    for pair in places:
        program.write(given, pair.tobytes())
        cost = program.call("peer", given, given + 8, turn, shift, motor)
        yield cost, np.frombuffer(program.read(turn, 8), "<f4")


def cortex_m4(tables, network, model, places):
    expected = [network.step(*pair).turn for pair in places]
    print("Cortex-M4, the network alone. Instructions are counted, and cycles estimated.")
    print(f"  {'':38}{'mean':>12}{'worst':>9}{'cycles':>9}{'error °':>10}")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        runs = {
            "emx-onnx-cgen, GCC -O2": peer_on_m4(model, places, work, []),
            "emx-onnx-cgen, GCC -O3 -ffast-math": peer_on_m4(
                model, places, work, ["-O3", "-ffast-math"]
            ),
            "darter, GCC -O2": ours_on_m4(tables, places, work, "gcc"),
            "darter, zig -O2": ours_on_m4(tables, places, work, "zig"),
        }
        for name, run in runs.items():
            costs, turns = zip(*run, strict=True)
            _, counts, cycles = np.array(costs).T
            error = np.degrees(np.abs(np.subtract(turns, expected)).max())
            print(f"  {name:38}{counts.mean():12,.0f}{counts.max():9,}", end="")
            print(f"{cycles.mean():9,.0f}{error:10.4f}")


@click.command(help=__doc__)
@click.option("--seed", default=9001, show_default=True)
def main(seed):
    config = Config.preset("dragonfly")
    tables, network = Controller(config).tables, Network.for_camera(config.camera)
    model = onnx_graph.build(tables)
    edge = config.camera.width / 2 / config.camera.focal_px
    places = np.random.default_rng(seed).uniform(-edge, edge, (1000, 2, 2)).astype(np.float32)
    desktop(config, network, model, places, seed)
    cortex_m4(tables, network, model, places[:200])


if __name__ == "__main__":
    main()
