"""What the PX4Flow's firmware is told at build time: its flight plan and its camera's timing."""

from darter.config import Config
from darter.config.sections import Camera
from darter.errors import InputError
from darter.flight.plan import plan_initializer
from darter.hunt import check_fit
from darter.tables import Tables

_CLOCK_HZ = 21e6
_BINNING = 4
_COLUMNS, _ROWS = 188, 120  # after binning
_LEAST_BLANK_CLOCKS = 91
# The board's own firmware finds that anything less than these distorts the picture.
_LEAST_ROW_CLOCKS, _LEAST_BLANK_ROWS = 772, 10


def sensor_settings(camera: Camera) -> dict[str, int]:
    """The largest window of the frame's proportions, with the blanking that gives its rate."""
    scale = min(_COLUMNS / camera.width, _ROWS / camera.height)
    columns, rows = (2 * round(side * scale / 2) for side in (camera.width, camera.height))
    shortest_row = max(_LEAST_ROW_CLOCKS, _BINNING * columns + _LEAST_BLANK_CLOCKS)
    frame_clocks = _CLOCK_HZ / camera.fps
    all_rows = int(frame_clocks / shortest_row)
    if all_rows < rows + _LEAST_BLANK_ROWS:
        fastest = int(_CLOCK_HZ / shortest_row / (rows + _LEAST_BLANK_ROWS))
        raise InputError(
            f"camera.fps is {camera.fps:g}, and the PX4Flow gives at most {fastest} frames/s "
            f"at {camera.width}×{camera.height}"
        )
    return {
        "COLUMNS": columns,
        "ROWS": rows,
        "ROW_CLOCKS": round(frame_clocks / all_rows),
        "BLANK_ROWS": all_rows - rows,
    }


def generated_sources(config: Config | None, tables: Tables) -> dict[str, str]:
    if config is None:
        raise InputError("px4flow's firmware holds the guard's limits, so it needs a configuration")
    check_fit(config, tables)
    macros = {f"SENSOR_{name}": value for name, value in sensor_settings(config.camera).items()}
    lines = [f"#define {name} {value}\n" for name, value in macros.items()]
    return {
        "flight_settings.h": f"#define FLIGHT_PLAN {plan_initializer(config)}\n" + "".join(lines)
    }
