"""Updates of a policy's parameters by JAX and Optax, with the sparse kernel as an operation."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from darter.brains.connectome._lanes import LANES
from darter.brains.connectome.experience import Batch
from darter.brains.connectome.policies import (
    Array,
    Dense,
    Network,
    Parameters,
    Policy,
    bounded,
    commands,
)

Window = Callable[[Parameters, Array, Array], tuple[Array, Array]]
"""From parameters, a state and grey levels to readouts and the next state."""

# The errors in steering (rad) and in speed (m/s) that cost the same.
_UNIT_ERRORS = np.array([0.05, 4.0], np.float32)
_LASTING_SHARE = 0.9


def _singles(*shape: int) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(shape, np.float32)  # type: ignore[no-untyped-call]


def network_window(network: Network) -> Window:
    """No gradient flows into the state. Each backward pass must follow its own forward pass, whose
    activities the kernel keeps."""
    graph, lanes = network.graph, network.lanes(network.untrained())
    shares = graph.shares()

    def forward(weights: Array, leaks: Array, state: Array, drives: Array) -> Any:
        lanes.set(np.asarray(weights), np.asarray(leaks))
        return lanes.forward(np.asarray(state), np.asarray(drives))

    def run(weights: Array, leaks: Array, state: Array, drives: Array) -> Any:
        shapes = _singles(len(drives), len(graph.outputs), LANES), _singles(*state.shape)
        return jax.pure_callback(forward, shapes, weights, leaks, state, drives)

    def run_back(_: None, gradients: tuple[Array, Array]) -> Any:
        shapes = _singles(len(shares)), _singles(graph.neurons)
        found = jax.pure_callback(lambda d: lanes.backward(np.asarray(d)), shapes, gradients[0])
        return *found, None, None

    operation = jax.custom_vjp(run)
    operation.defvjp(lambda *arguments: (run(*arguments), None), run_back)

    def window(parameters: Parameters, state: Array, grey: Array) -> tuple[Array, Array]:
        weights, leaks = shares * bounded(parameters["gains"]), bounded(parameters["leaks"])
        activity, state = operation(weights, leaks, state, network.drives(grey))
        return network.sums(activity), state

    return window


def _dense_window(dense: Dense) -> Window:
    return lambda parameters, state, grey: (dense.sums(parameters, grey), state)


def _loss(errors: Array) -> Array:
    """A car smooths out a flicker of the wheel but follows a lasting error, so a window's mean
    error counts for most."""
    lasting, every = (jnp.square(e).sum(-1).mean() for e in (errors.mean(0), errors))
    return _LASTING_SHARE * lasting + (1 - _LASTING_SHARE) * every


class Learner:
    """Adam, with a rate that falls along a cosine. Without `moments` it starts afresh."""

    def __init__(
        self,
        policy: Policy,
        parameters: Parameters,
        moments: list[Array],
        rate: float,
        updates: int,
    ) -> None:
        window = network_window(policy) if isinstance(policy, Network) else _dense_window(policy)
        schedule = optax.cosine_decay_schedule(rate, updates, alpha=0.02)
        optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(schedule, b2=0.99))

        def loss(parameters: Parameters, batch: Batch) -> tuple[Array, Array]:
            sums, state = window(parameters, batch.state, batch.grey)
            errors = (commands(sums) - batch.wanted) / _UNIT_ERRORS
            return _loss(errors * batch.scored[..., None]), state

        def update(parameters: Parameters, moments: Any, batch: Batch) -> Any:
            (error, state), gradients = jax.value_and_grad(loss, has_aux=True)(parameters, batch)
            steps, moments = optimizer.update(gradients, moments)
            return optax.apply_updates(parameters, steps), moments, error, state

        self._update = jax.jit(update)
        self._parameters = parameters
        fresh, structure = jax.tree.flatten(optimizer.init(parameters))
        self._moments = jax.tree.unflatten(structure, moments or fresh)

    def update(self, batch: Batch) -> float:
        """Learns from one window, and gives its loss."""
        self._parameters, self._moments, error, batch.state[:] = self._update(
            self._parameters, self._moments, batch
        )
        return float(error)

    @property
    def parameters(self) -> Parameters:
        return {name: np.array(values) for name, values in self._parameters.items()}

    @property
    def moments(self) -> list[Array]:
        return [np.array(leaf) for leaf in jax.tree.leaves(self._moments)]
