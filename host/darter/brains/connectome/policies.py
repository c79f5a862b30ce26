"""The float drivers: the connectome network as the science defines it, and the dense controls.

A policy holds what is frozen, and what learns is passed in as `parameters`. Functions of the
parameters take NumPy or JAX arrays, so training differentiates the formulas that drive.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from darter.brains import Bytes
from darter.brains.connectome._lanes import LANES, Lanes
from darter.brains.connectome.graph import Graph, Indices, Singles, are_indices
from darter.errors import InputError
from darter.sim.street import CRUISE, FRAME_SHAPE, MAX_STEERING

Array = Any
Parameters = dict[str, Array]
Shapes = dict[str, tuple[int, ...]]
Pilot = Callable[[Bytes], NDArray[np.float64]]
"""Takes a frame a car and gives a row a car: steering in rad and speed in m/s."""

PIXELS = FRAME_SHAPE[0] * FRAME_SHAPE[1]
READOUT_SPREAD = 0.5
HIDDEN_UNITS = 40

# A graph with few inputs spends none on the sky or on the asphalt under the bumper.
_ROAD_AHEAD = range(7 * FRAME_SHAPE[1], 23 * FRAME_SHAPE[1])


def _tanh(x: Array) -> Array:
    return x.__array_namespace__().tanh(x)


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * _tanh(x / 2)


def bounded(parameter: Array) -> Array:
    """A gain or a leak."""
    return 0.05 + 0.9 * _sigmoid(parameter)


def contrast(grey: Array) -> Array:
    return grey.astype(np.float32) * (2 / 255) - 1


def commands(sums: Array) -> Array:
    """Steering and speed from readouts on the last axis. With one readout the car cruises."""
    steering = MAX_STEERING * _tanh(sums[..., 0])
    xp = steering.__array_namespace__()
    speed = _sigmoid(sums[..., 1]) if sums.shape[-1] > 1 else xp.ones_like(steering)
    return xp.stack([steering, CRUISE * speed], axis=-1)


@dataclass(frozen=True)
class Network:
    graph: Graph
    pixels: Indices  # an input neuron each
    signs: Singles
    readout: Singles  # output neuron, command
    carry: bool

    def __post_init__(self) -> None:
        if not (
            are_indices(self.pixels, PIXELS)
            and self.pixels.shape == self.signs.shape == self.graph.inputs.shape
            and self.signs.dtype == self.readout.dtype == np.float32
            and self.readout.shape in [(len(self.graph.outputs), n) for n in (1, 2)]
        ):
            raise InputError("the pixel map and readouts do not fit the graph")

    @classmethod
    def random(cls, graph: Graph, readouts: int, carry: bool, rng: np.random.Generator) -> Self:
        count = len(graph.inputs)
        choices = _ROAD_AHEAD if count <= len(_ROAD_AHEAD) else range(PIXELS)
        pixels = np.resize(rng.permutation(choices), count).astype(np.int32)
        signs = rng.choice(np.array([-1, 1], np.float32), count)
        readout = rng.standard_normal((len(graph.outputs), readouts), np.float32)
        return cls(graph, pixels, signs, readout, carry)

    @property
    def shapes(self) -> Shapes:
        return {"gains": self.graph.sources.shape, "leaks": (self.graph.neurons,)}

    def untrained(self) -> Parameters:
        return {name: np.zeros(shape, np.float32) for name, shape in self.shapes.items()}

    def lanes(self, parameters: Parameters) -> Lanes:
        graph = self.graph
        lanes = Lanes(
            graph.neurons, graph.sources, graph.targets, graph.inputs, graph.outputs, self.carry
        )
        lanes.set(graph.shares() * bounded(parameters["gains"]), bounded(parameters["leaks"]))
        return lanes

    def rest(self) -> Singles:
        return np.zeros((self.graph.neurons, LANES), np.float32)

    def drives(self, grey: Array) -> Array:
        """From the grey levels of `pixels` by (decision, lane, input) to the kernel's order."""
        return (contrast(grey) * self.signs).swapaxes(1, 2)

    def sums(self, activity: Array) -> Array:
        """From the kernel's output to readouts by (decision, lane, command)."""
        return activity.swapaxes(1, 2) @ self.readout

    def calibrated(self, grey: Bytes) -> Self:
        """With each readout scaled to its set spread over these drives, before any training."""
        drives = np.ascontiguousarray(self.drives(grey))
        activity, _ = self.lanes(self.untrained()).forward(self.rest(), drives)
        spread = self.sums(activity[len(activity) // 2 :]).std((0, 1))
        return replace(self, readout=self.readout * READOUT_SPREAD / np.maximum(spread, 1e-6))

    def pilot(self, parameters: Parameters, cars: int) -> Pilot:
        lanes = self.lanes(parameters)
        states = [self.rest() for _ in range(0, cars, LANES)]
        grey = np.zeros((len(states), LANES, len(self.pixels)), np.uint8)

        def decide(frames: Bytes) -> NDArray[np.float64]:
            grey.reshape(-1, len(self.pixels))[:cars] = frames.reshape(cars, -1)[:, self.pixels]
            sums = []
            for group, drives in enumerate(np.ascontiguousarray(self.drives(grey))):
                activity, states[group] = lanes.forward(states[group], drives[None])
                sums.append(self.sums(activity)[0])
            return np.asarray(commands(np.concatenate(sums)[:cars]), np.float64)

        return decide


@dataclass(frozen=True)
class Dense:
    """A control without memory that sees every pixel: linear, or with one hidden layer."""

    hidden: bool
    readouts: int

    @property
    def pixels(self) -> Indices:
        return np.arange(PIXELS, dtype=np.int32)

    @property
    def shapes(self) -> Shapes:
        first = {"hidden": (PIXELS, HIDDEN_UNITS), "hidden_biases": (HIDDEN_UNITS,)}
        width = HIDDEN_UNITS if self.hidden else PIXELS
        last = {"readout": (width, self.readouts), "biases": (self.readouts,)}
        return first | last if self.hidden else last

    def untrained(self, rng: np.random.Generator) -> Parameters:
        return {
            name: rng.standard_normal(shape, np.float32) * (len(shape) > 1) * 0.3 / shape[0] ** 0.5
            for name, shape in self.shapes.items()
        }

    def rest(self) -> Singles:
        return np.zeros((0, LANES), np.float32)

    def sums(self, parameters: Parameters, grey: Array) -> Array:
        values = contrast(grey)
        if self.hidden:
            values = _tanh(values @ parameters["hidden"] + parameters["hidden_biases"])
        return values @ parameters["readout"] + parameters["biases"]

    def pilot(self, parameters: Parameters, cars: int) -> Pilot:
        return lambda frames: commands(self.sums(parameters, frames.reshape(cars, -1)))


Policy = Network | Dense
