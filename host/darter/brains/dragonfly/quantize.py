"""From a configuration to the dragonfly's table block. Units are those of weights.h."""

from typing import Any

import numpy as np

from darter import layout
from darter.brains.dragonfly import network
from darter.brains.dragonfly.gains import gains_for
from darter.config import Config
from darter.tables import Tables

_Q16 = 1 << 16
_ACTIVITY_ONE = 1 << 14
_WEIGHT_ONE = 1 << 13
_DRIVE_ONE = (_ACTIVITY_ONE**2 * _WEIGHT_ONE) >> (16 + 14)  # after network.c's two shifts
_TICK_S = 1 / 64
_RULES = {
    "dragonfly": "DAMPED",
    "paper": "PUBLISHED",
    "pursuit": "FIXED",
    "proportional": "PROPORTIONAL",
}

K = [87, 48, 96, 100, 2415, 198, 1165, 10, 341, 8, 200, 280, 3, 940, 20, 30, 73, 112, 4, 103, 60, 8, 114, 72, 540, 637, 221, 154, 1451, 30, 527, 2098, 346, 159, 82, 61, 11, 60, 438, 44, 19, 940, 50, 2048, 364, 2822, 73, 377, 944, 263, 330, 2131, 51, 11, 2764, 663, 185, 28, 0, 0, 0, 0, 0, 0, 60, 376, 144, 1500, 100, 256, 141, 90, 35, 128, 2000, 520, 10, 1100, 330, 70, 390, 24, 7, 1, 88, 96, 79, 55, 332, 0, 0, 0, 0, 0, 0, 0]  # fmt: skip  # noqa: E501
EXTRA = {"glance": 0.005, "hindsight": 0.0469, "agility": 10.9758, "speed": 0.448}


def _c(name: str) -> int:
    return layout.constant(f"DARTER_{name}")


def make_tables(config: Config) -> Tables:
    camera = config.camera
    fields = {
        "optics": {
            "width": camera.width,
            "height": camera.height,
            "interval_us": 1e6 / camera.fps,
            "focal": camera.focal_px * _Q16,
            "inverse_focal": (1 << 28) / camera.focal_px,
        },
        "eye": _eye(config),
        "network": _network(network.Network.for_camera(camera)),
        "steering": _steering(config),
    }
    body = layout.pack("darter_dragonfly_tables", fields)
    return Tables.wrap("dragonfly", _c("DRAGONFLY_VERSION"), body)


def _network(reference: network.Network) -> dict[str, Any]:
    tuning_offsets = np.arange(_c("TUNING_ENTRIES")) / _c("TUNING_STEPS") - 3
    shifts = np.arange(_c("ARCTANGENT_ENTRIES")) / 4 * reference.spacing
    return {
        "tuning": network.bell(tuning_offsets, network.INPUT_WIDTH) * _ACTIVITY_ONE,
        "kernel": network.weight(np.arange(_c("KERNEL_ENTRIES")) - 13) * _WEIGHT_ONE,
        "arctangent": np.arctan(shifts) * (1 << 14),
        "threshold": network.THRESHOLD * _DRIVE_ONE**2,
        "neurons_per_screen": _Q16 / reference.spacing,
        "screen_per_neuron": reference.spacing * _c("SCREEN_ONE"),
    }


def _eye(config: Config) -> dict[str, Any]:
    camera, brain = config.camera, config.brain
    small = max(camera.width, camera.height) < 28
    tile = 7 if small else 8
    tiles = -(-camera.width // tile) * -(-camera.height // tile)
    slowness = max(1.0, 200 / camera.fps)  # a slower camera leaves time for more tiles
    sees = 0 if brain.controller == "proportional" else _c("SEES_MOTION")
    sees |= 0 if brain.polarity == "bright" else _c("SEES_DARK")
    sees |= 0 if brain.polarity == "dark" else _c("SEES_BRIGHT")
    pixels_a_tick = camera.focal_px * _TICK_S  # at 1 rad/s
    one, most = _c("VARIANCE_ONE"), 64
    return {
        "sees": sees,
        "tile": tile,
        "window": 7 if small else 9,
        "searching_effort": min(7.0, (0.78 if small else 1.36) * slowness) * tiles,
        "tracking_effort": 0 if small else min(7.0, 0.08 * slowness) * tiles,
        "open_strays": 16 if small else 7,
        "caution": 256 / brain.sensitivity,
        "agility": min(most, EXTRA["agility"] * pixels_a_tick**2 * _TICK_S) * one,
        "speed_doubt": min(most, (EXTRA["speed"] * pixels_a_tick) ** 2) * one,
        "k": K,
    }


def _steering(config: Config) -> dict[str, Any]:
    body, gains, second = config.body, gains_for(config), _c("SECOND")
    right, up = np.tan(np.radians(config.brain.fovea_deg)) * _c("SCREEN_ONE")
    avoids = config.mode == "avoid"
    return {
        "rule": _c("RULE_" + _RULES[config.brain.controller]),
        "avoids": avoids,
        "gain": gains.gain * _Q16,
        "relax": gains.relax_s * second,
        "anticipation": gains.anticipation * _Q16,
        "urgency": gains.urgency * _Q16,
        "glance": (0.04 if avoids else EXTRA["glance"]) * second,
        "hindsight": (0.16 if avoids else EXTRA["hindsight"]) * second,
        "fovea": {"x": right, "y": -up},
        "delay": body.delay_s * second,
        "lag": body.lag_s * second,
        "turn_limit": np.floor(body.turn_limit * _c("RATE_ONE")),
        "berth": min(100, config.brain.clearance_m / body.speed_mps) * _Q16,
    }
