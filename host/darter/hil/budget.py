"""Whether a wire can carry a brain's inputs and outputs in real time."""

from bisect import bisect_right

from darter._core import Shape
from darter.errors import InputError
from darter.hil.client import BITS_PER_BYTE
from darter.hil.messages import step_packet_bytes
from darter.hil.ports import COMMON_BAUDS

_SIDES = range(21, 121)


def highest_fps(shape: Shape, baud: int) -> float:
    """For the worst inputs. The two directions have a wire each."""
    return baud / (BITS_PER_BYTE * max(step_packet_bytes(shape)))


def check_budget(shape: Shape, baud: int, fps: float) -> None:
    """Refuses what cannot fit, saying what would. A baud of 0 means that there is no wire."""
    if not baud or fps <= highest_fps(shape, baud):
        return
    needed = fps / highest_fps(shape, 1)
    fits = [f"{int(highest_fps(shape, baud) * 10) / 10:g} frames/s"]
    if shape.steers:
        sides = bisect_right(
            _SIDES, -fps, key=lambda side: -highest_fps(shape._replace(input_bytes=side**2), baud)
        )
        if sides:
            side = _SIDES[sides - 1]
            fits.append(f"{side}×{side} (--set camera.width={side} --set camera.height={side})")
    if faster := next((rate for rate in COMMON_BAUDS if rate >= needed), None):
        fits.append(f"firmware built with --baud {faster}")
    size = f"{shape.width}×{shape.height}" if shape.width else f"{shape.input_bytes} bytes"
    raise InputError(
        f"{size} at {fps:.4g} frames/s needs {needed:,.0f} baud, and the link has {baud:,}.\n"
        f"What would fit: {'; '.join(fits)}; or lock-step, without --realtime"
    )
