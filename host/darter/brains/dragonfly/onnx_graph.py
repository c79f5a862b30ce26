"""The factored network as a standard ONNX graph that takes batches."""

import math

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser

from darter import layout
from darter.brains.dragonfly.network import INPUT_WIDTH, SIDE, THRESHOLD, Network
from darter.config.sections import Camera
from darter.tables import Tables

_DOC = (
    "Chance's dragonfly network, factored. prey and fovea are (x, y) on the screen: "
    "(pixel - centre_px) / focal_px. turn is radians right and down, and shift is its tangent."
)

# The hidden layer's product of prey and fovea is taken an axis at a time, in `drives`.
_GRAPH = f"""
<ir_version: 8, opset_import: ["" : 17], producer_name: "darter">
dragonfly (float[batch, 2] prey, float[batch, 2] fovea)
    => (float[batch, 2] turn, float[batch, 2] shift, float[batch, {SIDE}, {SIDE}] motor)
<
    int64[1] rows = {{1}}, int64[1] columns = {{2}},
    int64[4] by_axis = {{0, 2, {SIDE}, {SIDE}}}, int64[3] as_column = {{0, {SIDE}, 1}},
    int64[2] flat = {{0, {SIDE**2}}}
>
{{
    prey_place = Unsqueeze(prey, columns)
    prey_offset = Sub(prey_place, places)
    prey_square = Mul(prey_offset, prey_offset)
    prey_exponent = Mul(prey_square, sharpness)
    prey_code = Exp(prey_exponent)

    fovea_place = Unsqueeze(fovea, columns)
    fovea_offset = Sub(fovea_place, places)
    fovea_square = Mul(fovea_offset, fovea_offset)
    fovea_exponent = Mul(fovea_square, sharpness)
    fovea_code = Exp(fovea_exponent)

    contracted = MatMul(fovea_code, weights)
    gated = Reshape(contracted, by_axis)
    prey_row = Unsqueeze(prey_code, columns)
    drives = MatMul(prey_row, gated)
    across, down = Split<axis = 1>(drives)
    across_row = Squeeze(across, rows)
    down_column = Reshape(down, as_column)
    drive = Mul(down_column, across_row)
    excess = Sub(drive, threshold)
    motor = Relu(excess)

    neurons = Reshape(motor, flat)
    votes = MatMul(neurons, preferred_shifts)
    total = ReduceSum(neurons, rows)
    divisor = Max(total, tiny)
    shift = Div(votes, divisor)
    turn = Atan(shift)
}}
"""


def build(tables: Tables) -> onnx.ModelProto:
    """The float network for the camera that some tables were made for."""
    camera = _camera(tables)
    network = Network.for_camera(camera)
    shifts = np.meshgrid(network.preferred_shifts, network.preferred_shifts)
    constants = {
        "places": network.places,
        "sharpness": -0.5 / (INPUT_WIDTH * network.spacing) ** 2,
        "weights": network.tensor.T.reshape(SIDE, -1),  # fovea, then prey and motor
        "threshold": THRESHOLD,
        "preferred_shifts": np.stack(shifts, axis=-1).reshape(-1, 2),
        "tiny": np.finfo(np.float32).tiny,
    }
    model = parser.parse_model(_GRAPH)
    model.doc_string = _DOC
    for name, values in constants.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(values, "f4"), name))
    centre = "{},{}".format(*camera.centre_px)
    helper.set_model_props(model, {"focal_px": f"{camera.focal_px:.5f}", "centre_px": centre})
    return model


def _camera(tables: Tables) -> Camera:
    optics = layout.unpack("darter_dragonfly_tables", tables.body)["optics"]
    width, focal_px = int(optics["width"]), optics["focal"] / layout.constant("DARTER_Q16")
    fov_deg = math.degrees(2 * math.atan2(width / 2, focal_px))
    return Camera.model_construct(width=width, height=int(optics["height"]), fov_deg=fov_deg)
