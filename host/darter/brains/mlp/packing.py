"""An integer network as the bytes that firmware/core/brains/mlp/mlp.h describes."""

from dataclasses import dataclass

import numpy as np

from darter import layout
from darter.brains import Bytes
from darter.brains.mlp.coding import Coding
from darter.brains.mlp.network import Floats
from darter.brains.mlp.quantize import IntegerLayer, IntegerNetwork
from darter.errors import InputError
from darter.tables import Tables

_HEADER = "darter_mlp_header"
_ZERO = layout.constant("DARTER_MLP_WEIGHT_ZERO")


@dataclass(frozen=True)
class Role:
    """What a network is for. The frame is (width, height); with a turn limit, it steers."""

    fps: float
    frame: tuple[int, int] = (0, 0)
    turn_limit: float = 0


def pack(network: IntegerNetwork, role: Role) -> Tables:
    coding, layers = network.coding, network.layers
    quads = [[-(-count // 4) for count in layer.weights.shape] for layer in layers]
    header = {
        "layers": len(layers),
        "feature_bytes": coding.feature_bytes,
        "width": role.frame[0],
        "height": role.frame[1],
        "interval_us": 1e6 / role.fps,
        "input_quads": max(inputs for inputs, _ in quads),
        "output_quads": max(outputs for _, outputs in quads),
        "codings": len(coding.zero),
        "output_bits": network.output_bits,
    }
    if role.turn_limit:
        rate_one = layout.constant("DARTER_RATE_ONE")
        header["rate_limit"] = role.turn_limit * rate_one
        header["rate_multiplier"] = rate_one * 2.0 ** (
            layout.constant("DARTER_MLP_MULTIPLIER_BITS") - network.output_bits
        )
    parts = [
        layout.pack(_HEADER, header),
        np.column_stack([coding.zero, coding.step]).astype("<f4").tobytes(),
        _pack_layer(layers[0], from_bytes=coding.feature_bytes == 1),
        *(_pack_layer(layer, from_bytes=False) for layer in layers[1:]),
    ]
    return Tables.wrap("mlp", layout.constant("DARTER_MLP_VERSION"), b"".join(parts))


def _pack_layer(layer: IntegerLayer, *, from_bytes: bool) -> bytes:
    inputs, outputs = layer.weights.shape
    padded = np.pad(layer.weights, [(0, -inputs % 4), (0, -outputs % 4)]).astype(np.int16)
    tiles = padded.T.reshape(-1, 4, len(padded) // 4, 4).swapaxes(1, 2) + _ZERO
    if not from_bytes:  # the core stages bytes in this order too, and the two cancel
        tiles = tiles[..., [0, 2, 1, 3]]
    products = tiles[..., 0::2].astype(np.int32) * tiles[..., 1::2] - _ZERO**2
    known = products.sum(axis=(1, 3), dtype=np.int64).ravel()[:outputs]
    neurons = np.empty(outputs, layout.struct("darter_mlp_neuron"))
    neurons["bias"] = (layer.bias.astype(np.int64) - known) % 2**32
    neurons["multiplier"] = layer.multiplier
    finish, curve = "DARTER_MLP_CLAMP", b""
    if layer.curve is not None:
        finish = "DARTER_MLP_SOFTMAX" if layer.activation == "softmax" else "DARTER_MLP_CURVE"
        curve = layout.pack("darter_mlp_curve", {"points": layer.curve})
    low, high = layer.clamp
    fields = {"inputs": inputs, "outputs": outputs, "low": low, "high": high}
    head = layout.pack("darter_mlp_layer", fields | {"finish": layout.constant(finish)})
    return head + neurons.tobytes() + curve + tiles.astype(np.uint8).tobytes()


def coding_of(tables: Tables) -> Coding:
    header, start = _header(tables)
    pairs = np.frombuffer(tables.block, "<f4", 2 * int(header["codings"]), start)
    zero, step = pairs.reshape(-1, 2).T
    if not np.isfinite(pairs).all() or not step.all():
        raise InputError("the tables are damaged: the scale of their input is unusable")
    feature_bytes = int(header["feature_bytes"])
    return Coding(tables.shape.input_bytes // feature_bytes, feature_bytes, zero, step)


def output_values(tables: Tables, outputs: Bytes) -> Floats:
    """Rows of output bytes from a network that does not steer, in its own units."""
    counts = np.ascontiguousarray(outputs).view("<i4").astype(float)
    values: Floats = np.ldexp(counts, -int(_header(tables)[0]["output_bits"]))
    return values


def _header(tables: Tables) -> tuple[np.void, int]:
    """The header and where it ends in the block, found without copying the weights."""
    start = layout.struct("darter_tables_header").itemsize
    return layout.unpack(_HEADER, tables.block, start), start + layout.struct(_HEADER).itemsize
