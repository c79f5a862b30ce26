"""From a configuration to the dragonfly's table block. Units are those of weights.h."""

from typing import Any

import numpy as np

from darter import layout
from darter.brains.dragonfly import network
from darter.brains.dragonfly.gains import for_body, gains_for, latency_s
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

_MOST_VARIANCE = 64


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
    # Effort a tile: what fits the budgets at 200 frames/s, and more when frames leave more time.
    searching, tracking = np.minimum(
        np.multiply((0.78, 0) if small else (1.36, 0.08), max(1, 200 / camera.fps)), 8
    )
    sees = 0 if brain.controller == "proportional" else _c("SEES_MOTION")
    sees |= 0 if brain.polarity == "bright" else _c("SEES_DARK")
    sees |= 0 if brain.polarity == "dark" else _c("SEES_BRIGHT")
    tick_pixels = camera.focal_px * _TICK_S  # at 1 rad/s
    agility = for_body(config, 1.15, 0.25)  # a slow body only hunts calm prey
    variances = {
        "agility": 7 * agility * tick_pixels**2 * _TICK_S,  # from 7 rad²/s³
        "agility_per_area": 0.06 * agility,
        "speed_doubt": (1.2 * tick_pixels) ** 2,  # from 1.2 rad/s
    }
    return {
        "sees": sees,
        "tile": tile,
        "window": 7 if small else 9,
        "searching_effort": searching * tiles,
        "tracking_effort": tracking and max(tracking * tiles, _c("VISIT_EFFORT")),
        "open_strays": 16 if small else 7,
        # An obstacle shows only by its growth, and must be seen to loom before it causes a turn.
        "caution": (210 if config.mode == "avoid" else 256) / brain.sensitivity,
        "coast": for_body(config, 0.11, 0.14) * _c("SECOND"),
        **{name: min(v, _MOST_VARIANCE) * _c("VARIANCE_ONE") for name, v in variances.items()},
    }


def _steering(config: Config) -> dict[str, Any]:
    body, gains, second = config.body, gains_for(config), _c("SECOND")
    right, up = np.tan(np.radians(config.brain.fovea_deg)) * _c("SCREEN_ONE")
    avoids = config.mode == "avoid"
    # A steady turn always has some of itself pending, which anticipation subtracts. Make that up.
    gain = gains.gain * (1 + gains.anticipation * latency_s(config))
    # An obstacle is judged from further off, where its growth takes longer to show.
    glance_s, hindsight_s = (0.04, 0.16) if avoids else (0.005, 0.045)
    return {
        "rule": _c("RULE_" + _RULES[config.brain.controller]),
        "avoids": avoids,
        "gain": min(200, gain) * _Q16,
        "relax": gains.relax_s * second,
        "anticipation": gains.anticipation * _Q16,
        "urgency": gains.urgency * _Q16,
        "glance": glance_s * second,
        "hindsight": hindsight_s * second,
        "fovea": {"x": right, "y": -up},
        "delay": body.delay_s * second,
        "lag": body.lag_s * second,
        "turn_limit": np.floor(body.turn_limit * _c("RATE_ONE")),
        "berth": min(100, config.brain.clearance_m / body.speed_mps) * _Q16,
    }
