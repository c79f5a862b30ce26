"""MothNet, which learns classes of images or odours from a few examples of each."""

from typing import Any

from numpy.typing import NDArray

from darter.brains import Bytes, Columns
from darter.brains.moth.anatomy import Anatomy
from darter.brains.moth.learner import Moth
from darter.brains.moth.outputs import Outputs
from darter.tables import Tables

__all__ = ["Moth", "decode", "encode"]


def encode(tables: Tables, samples: NDArray[Any]) -> Bytes:
    return Anatomy.of(tables).encode(samples)


def decode(tables: Tables, outputs: Bytes) -> Columns:
    """`winner` counts classes in the order that they were first taught, and is -1 for none."""
    parsed = Outputs.parse(Anatomy.of(tables), outputs)
    scores = {f"score_{label}": column for label, column in enumerate(parsed.scores.T)}
    return {"winner": parsed.winners} | scores
