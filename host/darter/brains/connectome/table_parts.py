"""The driver's tables as the arrays that connectome.h lays out."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from darter import layout
from darter.errors import InputError
from darter.tables import Tables

Records = NDArray[Any]

_ARRAYS = ("neuron", "input", "output", "bundle", "slice", "type")


def constant(name: str) -> int:
    return layout.constant(f"DARTER_CONNECTOME_{name}")


def records(name: str, /, **fields: Any) -> Records:
    """An array of one of the header's structs. Floats are rounded."""
    array = np.zeros(len(next(iter(fields.values()))), layout.struct(f"darter_connectome_{name}"))
    for field, values in fields.items():
        array[field] = np.rint(values) if values.dtype.kind == "f" else values
    return array


def wrap(settings: dict[str, Any], **arrays: Records) -> Tables:
    """Tables from the header's settings and each array, named as its count is."""
    counts = {name: len(array) for name, array in arrays.items()}
    header = layout.pack("darter_connectome_header", settings | counts)
    body = b"".join([header, *(arrays[f"{name}s"].data for name in _ARRAYS)])
    return Tables.wrap("connectome", constant("VERSION"), body)


class Parts(NamedTuple):
    header: np.void
    neurons: Records
    inputs: Records
    outputs: Records
    bundles: Records
    slices: Records
    types: Records

    @classmethod
    def of(cls, tables: Tables) -> Self:
        if tables.brain != "connectome":
            raise InputError(f"these tables are for the {tables.brain} brain, not the driver")
        offset = layout.struct("darter_tables_header").itemsize
        header = layout.unpack("darter_connectome_header", tables.block, offset)
        offset += header.nbytes
        arrays = []
        for name in _ARRAYS:
            record = layout.struct(f"darter_connectome_{name}")
            arrays.append(np.frombuffer(tables.block, record, int(header[f"{name}s"]), offset))
            offset += arrays[-1].nbytes
        return cls(header, *arrays)

    @property
    def type_names(self) -> list[str]:
        return [name.decode(errors="ignore") for name in self.types["name"]]

    def edges(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32]]:
        """Sources, targets and real weights, without the spare places."""
        bundles = np.repeat(self.bundles, self.bundles["slices"])
        used = self.slices["weights"] != 0
        sources = (self.slices["sources"] + bundles["first_source"][:, None])[used]
        targets = np.repeat(bundles["targets"], 2, axis=1)[used]
        scales = constant("ONE") * np.exp2(self.neurons["shift"].astype(np.float32))
        weights = self.slices["weights"][used] / scales[targets]
        return sources.astype(np.int64), targets.astype(np.int64), weights
