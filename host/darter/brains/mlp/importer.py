"""From an ONNX file to tables, with their error against onnxruntime."""

from dataclasses import dataclass
from math import isqrt, prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from darter.brains import mlp
from darter.brains.mlp.coding import Coding, find_pixel_levels
from darter.brains.mlp.graph import check_operators, trace_output
from darter.brains.mlp.network import Floats, Layer
from darter.brains.mlp.onnx_model import OnnxModel
from darter.brains.mlp.packing import Role, pack
from darter.brains.mlp.quantize import quantize, widen
from darter.brains.mlp.samples import as_rows
from darter.config import Config
from darter.errors import InputError
from darter.progress import Progress, silent
from darter.tables import Tables

_SHARED_SCALE_LOSS = 4  # how much coarser a feature may be, to save 8 bytes of flash a feature
_LARGE_ERROR = 0.05  # of the outputs' range
_FEWEST_SAMPLES = 10  # different ones, for a calibration to show the inputs' range


@dataclass(frozen=True)
class Errors:
    """The C core's outputs against onnxruntime's, in the network's own units."""

    samples: int
    max_error: float
    rms_error: float
    output_range: float
    agreement: float | None
    """The share of samples on which the same output is largest, if there are several."""


@dataclass(frozen=True)
class Imported:
    tables: Tables
    layers: list[Layer]
    pixels: tuple[float, float] | None
    tested: Floats
    errors: Errors
    doubts: list[str]


def import_model(
    path: str | Path,
    calibration: NDArray[Any],
    *,
    test: NDArray[Any] | None = None,
    pixels: tuple[float, float] | None = None,
    steers: bool = False,
    output: str | None = None,
    config: Config | None = None,
    progress: Progress = silent,
) -> Imported:
    """Quantizes a network on a stack of its inputs, and measures it on `test` or else on those.

    `pixels` is what the network takes for black and for white, if its input is 8-bit pixels;
    uint8 samples are then grey levels, to be scaled to that range.
    With `steers` it maps a frame to yaw and pitch rates, within the configuration's turn limit.
    """
    config = config or Config.preset("dragonfly")
    calibration = np.asarray(calibration)
    if pixels and not (pixels[0] != pixels[1] and all(abs(v) < 1e30 for v in pixels)):
        raise InputError("black and white must be two different finite values")
    samples = as_rows(calibration, "calibration", pixels)
    if pixels is None:
        pixels = (0, 255) if calibration.dtype == np.uint8 else find_pixel_levels(samples)
    trial = samples if test is None else as_rows(np.asarray(test), "test", pixels)
    features = samples.shape[1]
    if trial.shape[1] != features:
        raise InputError(f"a test sample has {trial.shape[1]} values, not {features}")
    try:
        model = OnnxModel(Path(path), output)
        check_operators(model)
        batch_shape = model.batch_shape(calibration.shape[1:])
        trace = trace_output(model, batch_shape, features)
        layers = trace.network()
        progress("Running onnxruntime", 0, None)
        expected = model.run(trial, batch_shape, trace.places // trace.features)
        if not np.isfinite(expected).all():
            raise InputError("it overflows on these samples: are they in its units?")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    progress("Quantizing", 0, None)
    coding = _pixel_coding(samples, *pixels) if pixels else _word_coding(samples, layers[0])
    frame = _frame(features, [calibration.shape[1:], batch_shape], config) if pixels else (0, 0)
    role = Role(config.camera.fps, frame, config.body.turn_limit if steers else 0)
    if steers:
        _check_steering(layers[-1], coding, frame)
        expected = _commands(expected, role.turn_limit)
    tables = pack(quantize(layers, coding, samples), role)
    errors = _compare(mlp.Predictor(tables).predict(trial), expected)
    return Imported(tables, layers, pixels, trial, errors, _doubts(samples, errors))


def _doubts(calibration: Floats, errors: Errors) -> list[str]:
    doubts = []
    if (different := len({row.tobytes() for row in calibration})) < _FEWEST_SAMPLES:
        doubts.append(
            f"different samples in the calibration: only {different}. Other inputs may saturate, "
            "so give a few hundred typical ones."
        )
    if errors.max_error > _LARGE_ERROR * errors.output_range > 0:
        doubts.append(
            "the error is large. Look for steps near their threshold, outliers in the "
            "calibration, or test samples far outside it."
        )
    return doubts


def _pixel_coding(samples: Floats, black: float, white: float) -> Coding:
    low, high = sorted([black, white])
    slack = (high - low) / 255
    if samples.min() < low - slack or samples.max() > high + slack:
        raise InputError(
            f"the calibration runs from {samples.min():g} to {samples.max():g}, beyond black and "
            f"white at {black:g} and {white:g}: give the samples as the network takes them"
        )
    return Coding.pixels(samples.shape[1], black, white)


def _word_coding(samples: Floats, first: Layer) -> Coding:
    low, high = samples.min(axis=0), samples.max(axis=0)
    reach = widen((high - low) / 2, first.weights)
    shared = (high.max() - low.min()) / 2
    if 0 < shared <= _SHARED_SCALE_LOSS * reach.min():
        return Coding.words(len(low), np.array([low.min() + shared]), np.array([shared]))
    return Coding.words(len(low), (low + high) / 2, reach)


def _frame(features: int, shapes: list[tuple[int, ...]], config: Config) -> tuple[int, int]:
    """The width and height that the samples, the graph, the camera or else a square suggest."""
    for shape in [*shapes, (config.camera.height, config.camera.width), (isqrt(features),) * 2]:
        sides = [size for size in shape if size > 1]
        if len(sides) == 2 and prod(sides) == features:
            return sides[1], sides[0]
    return 0, 0


def _check_steering(last: Layer, coding: Coding, frame: tuple[int, int]) -> None:
    if len(last.bias) not in (2, 3) or last.activation == "softmax":
        raise InputError(
            "a network that steers gives yaw and pitch rates and perhaps a tracking score, "
            f"not {len(last.bias)} {last.activation} outputs"
        )
    if coding.feature_bytes != 1:
        raise InputError(
            "a network that steers takes 8-bit pixels: say what it takes for black and for white, "
            "as in --pixels 0 1"
        )
    if not frame[0]:
        raise InputError(
            f"{coding.features} pixels are not a frame of the camera: set camera.width and "
            "camera.height, or give a calibration of shape (n, height, width)"
        )


def _commands(outputs: Floats, turn_limit: float) -> Floats:
    """The rates that a steering network's float outputs stand for."""
    tracking = (outputs[:, 2:] > 0).all(axis=1, keepdims=True)
    return np.where(tracking, np.clip(outputs[:, :2], -turn_limit, turn_limit), 0)


def _compare(actual: Floats, expected: Floats) -> Errors:
    error = actual - expected
    chosen = np.take_along_axis(expected, actual.argmax(axis=1, keepdims=True), axis=1)
    agreement = float(np.mean(chosen[:, 0] == expected.max(axis=1)))
    return Errors(
        samples=len(error),
        max_error=float(np.abs(error).max()),
        rms_error=float(np.sqrt(np.mean(error**2))),
        output_range=float(np.ptp(expected)),
        agreement=agreement if expected.shape[1] > 1 else None,
    )
