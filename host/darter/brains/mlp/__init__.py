"""Feed-forward networks imported from ONNX. `importer.import_model` makes their tables."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from darter import brains
from darter._core import Core, encode_sense
from darter.brains import Bytes, Columns
from darter.brains.mlp import packing
from darter.errors import InputError
from darter.tables import Tables


def encode(tables: Tables, samples: NDArray[Any]) -> Bytes:
    """Samples in the units that the network was trained on, as rows of input bytes."""
    return packing.coding_of(tables).encode(samples).view(np.uint8)


def decode(tables: Tables, outputs: Bytes) -> Columns:
    """A column for each output and, if there are several, one that says which is largest."""
    values = packing.output_values(tables, outputs)
    columns: Columns = {f"output_{index}": column for index, column in enumerate(values.T)}
    if len(columns) > 1:
        columns["argmax"] = values.argmax(axis=1)
    return columns


class Predictor:
    """An imported network, on the C core."""

    def __init__(self, tables: Tables) -> None:
        if tables.brain != "mlp":
            raise InputError(f"these tables hold the {tables.brain} brain, not an imported network")
        self._tables = tables
        self._coding = packing.coding_of(tables)
        self._core = Core(tables.block)
        self._sense_bytes = len(encode_sense())

    def run(self, inputs: Bytes) -> Bytes:
        """Rows of output bytes from rows of input bytes."""
        return self._core.run_raw(np.zeros((len(inputs), self._sense_bytes), np.uint8), inputs)

    def predict(self, samples: ArrayLike) -> NDArray[np.float64]:
        """A row of outputs a sample. Those of a steering network are its two rates."""
        outputs = self.run(self._coding.encode(np.asarray(samples)).view(np.uint8))
        if not self._tables.shape.steers:
            return packing.output_values(self._tables, outputs)
        commands = brains.decode(self._tables, outputs)
        return np.column_stack([commands["yaw_rate"], commands["pitch_rate"]])
