"""Packs episodes for the page's player: frames as sprite sheets, and the rest as short lists."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from darter.hil.log import Stretch
from darter.report.episodes import Episode, outputs, paths, true_images
from darter.report.layers import layer_activity
from darter.report.page import Page, data_uri

_PIXELS = 4_000_000  # on a page; noisy frames take about half a byte each
_FRAMES = 300  # in an episode
_MARKS = ("prey_x", "prey_y", "fovea_x", "fovea_y", "prey_radius")
_SERIES = 4


def add_player(page: Page, episodes: Sequence[Episode]) -> None:
    pixels = sum(len(e.frames) * e.frames.log.tables.shape.input_bytes for e in episodes)
    packed = []
    for episode in episodes:
        stride = math.ceil(max(pixels / _PIXELS, len(episode.frames) / _FRAMES))
        last = len(episode.frames) - 1
        packed.append({"title": episode.title} | _pack(episode.frames[last % stride :: stride]))
    page.template("player.html.j2", episodes=packed)


def _pack(frames: Stretch) -> dict[str, Any]:
    commands = frames.commands
    packed: dict[str, Any] = {
        "frames": commands["frame"].tolist(),
        "times": _short(frames.time_s),
        "eye": _sheet(frames.inputs),
        "series": [
            {"name": name, "unit": unit, "values": _short(values)}
            for name, unit, values in outputs(frames)[:_SERIES]
        ],
    }
    if (flown := paths(frames)) is not None:
        packed["paths"] = _short(flown)
        if frames.log.config:
            images = true_images(frames, frames.log.config.camera)
            packed["truth"] = [_short(xy) if np.isfinite(xy).all() else None for xy in images]
    if frames.log.tables.shape.steers:
        marks = _short(np.stack([commands[name] for name in _MARKS], axis=1))
        packed["marks"] = [
            m if on else None for m, on in zip(marks, commands["tracking"], strict=True)
        ]
    if layers := layer_activity(frames):
        packed["layers"] = [_sheet(np.rint(255 * layer).astype(np.uint8)) for layer in layers]
    return packed


def _short(values: NDArray[Any]) -> list[Any]:
    return list(np.nan_to_num(values.astype(np.float64)).round(4).tolist())


def _sheet(tiles: NDArray[np.uint8]) -> dict[str, Any]:
    count, height, width = tiles.shape
    across = math.ceil(math.sqrt(count))
    padded = np.pad(tiles, ((0, -count % across), (0, 0), (0, 0)))
    image = padded.reshape(-1, across, height, width).swapaxes(1, 2).reshape(-1, across * width)
    png = cv2.imencode(".png", image, [cv2.IMWRITE_PNG_COMPRESSION, 4])[1].tobytes()
    return {"uri": data_uri("image/png", png), "width": width, "height": height, "across": across}
