"""A wiring diagram: who synapses onto whom, and which neurons face the world."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from darter import layout
from darter.errors import InputError

Indices = NDArray[np.int32]
Singles = NDArray[np.float32]

MAX_NEURONS = layout.constant("DARTER_CONNECTOME_MAX_NEURONS")
MAX_EDGES = 100_000_000
_REWIRING_PASSES = 30


@dataclass(frozen=True)
class Graph:
    """Edges are in order of target, and neuron i's are starts[i]:starts[i + 1]."""

    starts: Indices
    sources: Indices
    counts: Singles  # synapses
    inputs: Indices
    outputs: Indices
    cell_types: Indices  # positions in type_names
    type_names: NDArray[np.str_]

    def __post_init__(self) -> None:
        """The kernels index without checks, and a graph may come from a file."""
        limits = [
            (self.starts, len(self.sources) + 1),
            (self.sources, self.neurons),
            (self.inputs, self.neurons),
            (self.outputs, self.neurons),
            (self.cell_types, len(self.type_names)),
        ]
        if not (
            all(are_indices(indices, limit) for indices, limit in limits)
            and len(self.starts) == self.neurons + 1 <= MAX_NEURONS + 1
            and np.all(np.diff(self.starts) >= 0)
            and self.counts.shape == self.sources.shape == (self.starts[-1] - self.starts[0],)
            and self.counts.dtype == np.float32
            and self.counts.min() > 0
        ):
            raise InputError("the graph's neurons and edges do not fit together")

    @property
    def neurons(self) -> int:
        return len(self.cell_types)

    @property
    def targets(self) -> Indices:
        return np.repeat(np.arange(self.neurons, dtype=np.int32), np.diff(self.starts))

    def shares(self) -> Singles:
        """Each edge's part of all the synapses onto its target."""
        degrees = np.diff(self.starts)
        totals = np.add.reduceat(self.counts, self.starts[:-1][degrees > 0])
        shares: Singles = self.counts / np.repeat(totals, degrees[degrees > 0])
        return shares

    def reachable_outputs(self) -> int:
        """How many output neurons a signal from the inputs can get to."""
        targets = self.targets
        reached = np.zeros(self.neurons, np.bool_)
        reached[self.inputs] = True
        count = 0
        while count < reached.sum() and not reached[self.outputs].all():
            count = int(reached.sum())
            reached[targets[reached[self.sources]]] = True
        return int(reached[self.outputs].sum())

    def rewired(self, rng: np.random.Generator) -> Self:
        """Random pairs of edges swap sources, unless that would double an edge. Each neuron keeps
        its number of edges in and out, and the counts of those coming in."""
        sources, rows = self.sources.copy(), self.targets.astype(np.int64) * self.neurons
        for _ in range(_REWIRING_PASSES):
            pairs = rng.permutation(len(sources))[: len(sources) // 2 * 2].reshape(2, -1)
            proposed = rows[pairs] + sources[pairs[::-1]]
            every = np.append(proposed, rows + sources)
            _, which, copies = np.unique(every, return_inverse=True, return_counts=True)
            pairs = pairs[:, (copies[which[: pairs.size]] == 1).reshape(2, -1).all(0)]
            sources[pairs] = sources[pairs[::-1]]
        return replace(self, sources=sources)


def are_indices(array: Indices, limit: int) -> bool:
    """Whether this is a list, not empty, of positions below the limit."""
    listed = array.dtype == np.int32 and array.ndim == 1 and len(array) > 0
    return listed and bool(array.min() >= 0 and array.max() < limit)
