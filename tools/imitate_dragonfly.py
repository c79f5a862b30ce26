"""Trains a three-layer network to imitate the dragonfly, imports it, and compares the two.

    python tools/imitate_dragonfly.py OUT

It needs the `learn` and `firmware` extras, and leaves student.onnx, frames.npy and student.tables
in OUT, a new folder. The student sees one frame at a time. After the first round it flies the
trials itself, and learns what the dragonfly would have done in its place (DAgger).
"""

import sys
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.ndimage import gaussian_filter

from darter import Config, Controller, Tables
from darter._core import encode_sense
from darter.brains.mlp.importer import import_model
from darter.brains.mlp.network import Layer, activate
from darter.brains.mlp.onnx_writer import write_onnx
from darter.controller import tables_for
from darter.hunt import Score, run_trials
from darter.profile.counts import count_steps
from darter.sim import World

HIDDEN = [64, 32]
ROUNDS, TRIALS_A_ROUND, UPDATES_A_ROUND, BATCH = 3, 300, 2500, 128
TRAINING_SEED, TEST_SEED, TEST_TRIALS = 100, 0, 300


def contrast(images: np.ndarray) -> np.ndarray:
    """Removes the smooth sky, which speeds learning. This is linear and symmetric, so applying it
    to the first layer's weights afterwards gives a network that takes plain pixels."""
    blurred = gaussian_filter(images, 2.0, axes=(1, 2), output=np.float32)
    return (images - blurred).reshape(len(images), -1) / 20


class Lesson:
    """A pilot that notes the teacher's answer to each frame, whoever is flying."""

    def __init__(self, teacher: Controller) -> None:
        self.teacher, self.student = teacher, None
        self.frames, self.rates = [], []

    def reset(self) -> None:
        self.teacher.reset()

    def step(self, frame, gyro=None, dt=None):
        answer = self.teacher.step(frame, gyro, dt)
        if answer.tracking:
            self.frames.append(frame.copy())
            self.rates.append((answer.yaw_rate, answer.pitch_rate))
        return self.student.step(frame) if self.student else answer


class FloatPilot:
    """The trained network before it is quantized."""

    def __init__(self, layers: list[Layer]) -> None:
        self.layers = layers

    def reset(self) -> None:
        pass

    def step(self, frame, gyro=None, dt=None):
        values = frame.ravel()
        for layer in self.layers:
            values = activate(layer.activation, values @ layer.weights + layer.bias)
        return SimpleNamespace(yaw_rate=values[0], pitch_rate=values[1], prey=None)


def loss(parameters, inputs, rates):
    *hidden, (weights, bias) = parameters
    for hidden_weights, hidden_bias in hidden:
        inputs = jax.nn.relu(inputs @ hidden_weights + hidden_bias)
    return optax.huber_loss(inputs @ weights + bias, rates).mean()


def train(parameters, lesson: Lesson, rng: np.random.Generator):
    inputs, rates = contrast(np.array(lesson.frames)), np.array(lesson.rates, np.float32)
    optimizer = optax.adamw(optax.cosine_decay_schedule(3e-3, UPDATES_A_ROUND), weight_decay=0.1)

    @jax.jit
    def update(parameters, state, *batch):
        changes, state = optimizer.update(jax.grad(loss)(parameters, *batch), state, parameters)
        return optax.apply_updates(parameters, changes), state

    state = optimizer.init(parameters)
    for batch in rng.integers(len(inputs), size=(UPDATES_A_ROUND, BATCH)):
        parameters, state = update(parameters, state, inputs[batch], rates[batch])
    print(f"{len(inputs):,} frames, loss {loss(parameters, inputs[-2000:], rates[-2000:]):.3f}")
    return parameters


def as_layers(parameters, frame_shape: tuple[int, int]) -> list[Layer]:
    (first, first_bias), *rest = jax.tree.map(np.asarray, parameters)
    plain = contrast(first.T.reshape(-1, *frame_shape)).T
    activations = ["relu"] * len(HIDDEN) + ["linear"]
    return [
        Layer(*pair, a) for pair, a in zip([(plain, first_bias), *rest], activations, strict=True)
    ]


def teach(config: Config, world: World) -> tuple[list[Layer], np.ndarray]:
    rng = np.random.default_rng(0)
    frame_shape = config.camera.height, config.camera.width
    widths = [np.prod(frame_shape), *HIDDEN, 2]
    parameters = [
        (jnp.array(rng.normal(0, n**-0.5, (n, m))), jnp.zeros(m)) for n, m in pairwise(widths)
    ]
    lesson = Lesson(Controller(config))
    for round_ in range(ROUNDS):
        run_trials(world, lesson, TRAINING_SEED + round_, range(TRIALS_A_ROUND))
        parameters = train(parameters, lesson, rng)
        lesson.student = FloatPilot(as_layers(parameters, frame_shape))
    return lesson.student.layers, np.array(lesson.frames[:: len(lesson.frames) // 2000])


def capture_rate(world: World, pilot) -> str:
    score = Score.of(run_trials(world, pilot, TEST_SEED, range(TEST_TRIALS)))
    return "caught {:6.1%} ({:.0%} to {:.0%})".format(score.capture_rate, *score.interval)


def cost(world: World, tables: Tables) -> str:
    """On an emulated STM32F405, over the frames of one of its own flights."""
    pilot, trial, senses, frames = Controller(tables), world.trial(TEST_SEED, 0), [], []
    while not trial.done and len(frames) < 100:
        frame, gyro = trial.sense()
        senses.append(np.frombuffer(encode_sense(gyro), np.uint8))
        frames.append(frame.flatten())
        command = pilot.step(frame, gyro)
        trial.advance(command.yaw_rate, command.pitch_rate)
    counts = count_steps("stm32f405", tables, np.array(senses), np.array(frames))
    instructions = counts.instructions["total"].mean()
    return f"{instructions:9,.0f} instructions a frame, {len(tables.block):7,} bytes of tables"


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    config = Config.preset("dragonfly")
    world = World(config)
    layers, frames = teach(config, world)
    write_onnx(layers, folder / "student.onnx")
    np.save(folder / "frames.npy", frames)
    imported = import_model(folder / "student.onnx", frames, steers=True, config=config)
    imported.tables.save(folder / "student.tables")
    print(f"Quantizing moves the rates by {imported.errors.rms_error:.3f} rad/s (RMS)")

    print(f"{'student, float':18}", capture_rate(world, FloatPilot(layers)))
    for name, tables in {
        "student, imported": imported.tables,
        "dragonfly": tables_for(config),
        "pursuit": tables_for(config.updated({"brain": {"controller": "pursuit"}})),
    }.items():
        print(f"{name:18}", capture_rate(world, Controller(tables)), cost(world, tables))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
